"""The threaded inserter in its process: threads, callbacks, Ctrl-C, fork and exit."""

import concurrent.futures
import gc
import subprocess
import sys
import textwrap
import threading
import weakref

import pytest

from support import mock_http
from support.batches import TIMEOUT, Flushes, bodies, gated
from tightwire import Error
from tightwire.clickhouse import Client

PREAMBLE = """
import os, signal, sys, threading
from tightwire import clickhouse
client = clickhouse.Client(sys.argv[1], retries=0)
def lines(**options):
    return client.inserter("t", format="TSV", max_age=None, **options)
"""


@pytest.fixture
def server():
    with mock_http.scripted((200,)) as server:
        yield server


def lines(url, **options):
    return Client(url, retries=0).inserter("t", format="TSV", max_age=None, **options)


def run(url, program):
    # From Python 3.12, a fork in a process with threads has a DeprecationWarning.
    python = [sys.executable, "-Wignore::DeprecationWarning"]
    command = [*python, "-c", PREAMBLE + textwrap.dedent(program), url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def test_threads_share_an_inserter(server):
    def add_and_flush(thread):
        for number in range(500):
            inserter.add(f"{thread}-{number}", mark=f"{thread}-{number}")
        inserter.flush()
        assert any(f"{thread}-499" in marks for marks in flushes.marks)

    flushes = Flushes()
    with (
        lines(server.url, max_rows=64, on_flush=flushes) as inserter,
        concurrent.futures.ThreadPoolExecutor(6) as pool,
    ):
        list(pool.map(add_and_flush, range(6)))
    assert [body.decode().split() for body in bodies(server)] == flushes.marks
    assert max(map(len, flushes.marks)) == 64
    marks = [mark for batch in flushes.marks for mark in batch]
    for thread in range(6):
        own = [mark for mark in marks if mark.startswith(f"{thread}-")]
        assert own == [f"{thread}-{number}" for number in range(500)]


def test_on_flush_may_add_but_not_wait(server):
    def add_more(result, marks):
        if marks:
            for method in (inserter.flush, inserter.close):
                with pytest.raises(Error, match="would wait for itself"):
                    method()
            for row in "bcd":
                inserter.add(row)

    with lines(server.url, max_rows=1, on_flush=add_more) as inserter:
        inserter.add("a", mark=1)
        inserter.flush()
    assert bodies(server) == [b"a\n", b"b\nc\nd\n"]


def test_a_failure_keeps_its_marks_when_it_stops_a_second_inserter(server):
    with mock_http.refusing() as url:
        inner = lines(url)
        inner.add("a", mark="inner")
        outer = lines(server.url, on_flush=lambda *_: inner.flush())
        outer.add("b", mark="outer")
        for inserter, unsent in [(outer, []), (inner, ["inner"])]:
            with pytest.raises(Error) as raised:
                inserter.close()
            assert (raised.value.code, raised.value.marks_unsent) == ("CONNECTION_FAILED", unsent)


def test_an_async_on_flush_is_refused(server):
    async def commit(result, marks):
        pass

    with pytest.raises(TypeError, match="AsyncClient"):
        lines(server.url, on_flush=commit)


def test_a_block_that_raises_still_flushes(server):
    with pytest.raises(KeyError), lines(server.url) as inserter:
        inserter.add("a")
        raise KeyError
    assert bodies(server) == [b"a\n"]


def test_a_dropped_inserter_warns_sends_its_rows_and_ends_its_thread(server):
    before = set(threading.enumerate())
    inserter = lines(server.url)
    (thread,) = set(threading.enumerate()) - before
    inserter.add("a")
    with pytest.warns(RuntimeWarning, match="dropped with 1 row not"):
        del inserter
    thread.join(TIMEOUT)
    assert not thread.is_alive() and bodies(server) == [b"a\n"]


def test_an_inserter_whose_failure_was_raised_is_freed_in_silence(recwarn):
    with mock_http.refusing() as url:
        before = set(threading.enumerate())
        inserter = lines(url)
        (thread,) = set(threading.enumerate()) - before
        inserter.add("a")
        with pytest.raises(Error):
            inserter.flush()
    thread.join(TIMEOUT)
    reference = weakref.ref(inserter)
    del inserter
    gc.collect()
    assert reference() is None
    assert not [warning for warning in recwarn if warning.category is RuntimeWarning]


def test_an_idle_inserter_lets_the_process_end_in_silence(server):
    assert run(server.url, "kept = lines(); kept.add('a'); kept.flush(); lines()") == ("", "")


@pytest.mark.parametrize("ending", ["", "del kept"])
def test_rows_that_are_left_at_exit_are_sent_with_a_warning(server, ending):
    _, warned = run(server.url, f"kept = lines(); kept.add('a'); kept.add('b'); {ending}")
    assert warned.count("dropped with 2 rows") == 1
    assert bodies(server) == [b"a\nb\n"]


def test_a_failure_that_no_call_raised_is_a_warning():
    with mock_http.refusing() as url:
        _, warned = run(url, "kept = lines(max_rows=1); kept.add('a')")
    assert warned.count("CONNECTION_FAILED") == 1


def test_a_silent_server_does_not_hold_up_the_exit():
    program = "kept = lines(); kept.add('a'); clickhouse._inserter.EXIT_WAIT = 0.1"
    with gated() as (server, _):
        assert "dropped with 1 row" in run(server.url, program)[1]


def test_ctrl_c_ends_a_wait_and_loses_nothing(server):
    program = """
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        may_return = threading.Event()
        inserter = lines(max_rows=1, on_flush=lambda *_: may_return.wait())
        inserter.add("a")
        inserter.add("b")
        for wait in (lambda: inserter.add("interrupted"), inserter.flush, inserter.close):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                wait()
            except KeyboardInterrupt:
                print("interrupted")
        may_return.set()
        inserter.close()
    """
    assert run(server.url, program) == ("interrupted\n" * 3, "")
    assert bodies(server) == [b"a\n", b"b\n"]


def test_a_forked_child_starts_empty_and_has_tokens_of_its_own(server):
    program = """
        inserter = lines(dedup=True, on_flush=lambda _, marks: print(marks, flush=True))
        add = inserter.add
        add("parent", mark="parent")
        for name in ("first", "second", None):
            if os.fork() == 0:
                if name:
                    add("child", mark=name)
                    inserter.close()
                sys.exit()
            assert os.wait()[1] == 0
        inserter.close()
    """
    assert run(server.url, program) == ("['first']\n['second']\n['parent']\n", "")
    assert bodies(server) == [b"child\n", b"child\n", b"parent\n"]
    assert len({it.parameters["insert_deduplication_token"] for it in server.requests}) == 3
