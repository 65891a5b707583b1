"""When an inserter sends, waits and fails, against a stand-in that answers on cue."""

import concurrent.futures
import dataclasses

import pytest

from support import mock_http
from support.batches import Flushes, bodies, gated
from tightwire import Error

OK = (200,)
REFUSAL = (500, b"Code: 60. DB::Exception: No table.", {"X-ClickHouse-Exception-Code": "60"})


@pytest.fixture
def server():
    with mock_http.scripted(OK) as server:
        yield server


def lines(client, **options):
    return client.inserter("t", **{"format": "TSV", "max_age": None} | options)


def add_each(inserter, numbers):
    for number in numbers:
        inserter.add(b"%d" % number, mark=number)


def failure(work, *arguments, **options):
    with pytest.raises(Error) as raised:
        work(*arguments, **options)
    return raised.value


@pytest.mark.parametrize("limit", [{"max_rows": 3}, {"max_bytes": 5}])
def test_a_full_batch_leaves_and_close_sends_the_rest(Client, server, limit):
    flushes = Flushes()
    with lines(Client(server.url), on_flush=flushes, **limit) as inserter:
        add_each(inserter, range(3))
        flushes.wait()
        add_each(inserter, range(3, 6))
        inserter.add("6")
    assert bodies(server) == [b"0\n1\n2\n", b"3\n4\n5\n", b"6\n"]
    assert flushes.marks == [[0, 1, 2], [3, 4, 5], []]
    result, request = flushes.results[0], server.requests[0]
    assert (result.rows, result.raw_bytes, result.attempts) == (3, 6, 1)
    assert result.wire_bytes == len(request.body)
    assert result.query_id == request.parameters["query_id"]
    assert result.elapsed > 0


@pytest.mark.parametrize("max_age", [0, 0.02])
def test_an_old_batch_leaves_while_no_row_arrives(Client, server, max_age):
    flushes = Flushes()
    with lines(Client(server.url), max_age=max_age, on_flush=flushes) as inserter:
        for number in range(2):
            add_each(inserter, [number])
            flushes.wait()
    assert flushes.marks == [[0], [1]]


def test_an_empty_inserter_sends_nothing_and_a_closed_one_takes_nothing(Client, server):
    inserter = lines(Client(server.url))
    inserter.flush()
    inserter.close()
    inserter.close()
    assert failure(inserter.add, b"1").message == "the inserter is closed"
    assert server.requests == []


def test_add_waits_once_a_batch_is_in_flight_and_the_next_is_full(Client):
    with gated() as (server, gate), concurrent.futures.ThreadPoolExecutor() as pool:
        with lines(Client(server.url), max_rows=2) as inserter:
            add_each(inserter, range(4))
            gate.wait_for_request()
            fifth = pool.submit(inserter.add, b"4")
            assert not concurrent.futures.wait([fifth], timeout=0.1).done
            assert len(server.requests) == 1
            gate.open()
            fifth.result()
        assert bodies(server) == [b"0\n1\n", b"2\n3\n", b"4\n"]


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (REFUSAL, "SERVER_ERROR"),
        ((504, b"Too slow"), "OUTCOME_UNKNOWN"),
        ((200, b"", {"X-ClickHouse-Summary": '{"written_rows":"1"}'}), "OUTCOME_UNKNOWN"),
    ],
)
def test_after_a_failure_nothing_is_sent_or_reported(Client, reply, code):
    flushes = Flushes()
    with gated(*reply) as (server, gate):
        inserter = lines(Client(server.url), max_rows=2, on_flush=flushes)
        add_each(inserter, range(4))
        gate.open()
        error = failure(inserter.add, b"4", mark=4)
        assert (error.code, error.marks_in_doubt, error.marks_unsent) == (code, [0, 1], [2, 3])
        assert error.query_id == server.requests[0].parameters["query_id"]
        assert failure(inserter.flush) is failure(inserter.close) is error
    assert (len(server.requests), flushes.marks) == (1, [])


def test_a_batch_that_never_connected_is_not_in_doubt(Client):
    with mock_http.refusing() as url:
        inserter = lines(Client(url, retries=0))
        add_each(inserter, range(2))
        error = failure(inserter.close)
    assert error.code == "CONNECTION_FAILED"
    assert (error.marks_in_doubt, error.marks_unsent) == ([], [0, 1])


def test_an_exception_of_on_flush_stops_the_inserter(Client):
    @dataclasses.dataclass(frozen=True)
    class CommitFailed(Exception):
        pass

    def commit(result, marks):
        raise CommitFailed

    with gated() as (server, gate):
        inserter = lines(Client(server.url), max_rows=2, on_flush=commit)
        add_each(inserter, range(3))
        gate.open()
        with pytest.raises(CommitFailed) as raised:
            inserter.close()
    assert (raised.value.marks_in_doubt, raised.value.marks_unsent) == ([], [2])
    assert bodies(server) == [b"0\n1\n"]


def test_a_retry_repeats_the_body_and_the_token_and_no_other_batch_has_it(Client):
    flushes = Flushes()
    with mock_http.scripted((504, b"Too slow"), OK) as server:
        for _ in range(2):
            with lines(Client(server.url), max_rows=1, dedup=True, on_flush=flushes) as inserter:
                add_each(inserter, [7, 7])
    tokens = [request.parameters["insert_deduplication_token"] for request in server.requests]
    assert tokens[0] == tokens[1] and len(set(tokens)) == 4
    assert server.requests[0].body == server.requests[1].body
    assert [result.attempts for result in flushes.results] == [2, 1, 1, 1]


@pytest.mark.parametrize(
    ("format", "good", "bad"),
    [
        ("JSONEachRow", b"{}\n", [b"", " \r\n", None, {"id": 1}, "\ud800", b"\xef\xbb\xbf"]),
        ("TSV", b"a\\\\\n", [b"a\\", b"a\\\n", b"\\\\\\", 1]),
        ("RowBinary", b"\x01", [b"", "text", [1]]),
    ],
)
def test_a_refused_row_leaves_no_byte_and_no_mark(Client, server, format, good, bad):
    flushes = Flushes()
    with lines(Client(server.url), format=format, on_flush=flushes) as inserter:
        inserter.add(bytearray(good), mark="first")
        for number, row in enumerate(bad, 1):
            error = failure(inserter.add, row, mark="bad")
            assert (error.code, error.row, error.marks_unsent) == ("INVALID_ROW", number, None)
        inserter.add(memoryview(good), mark=0)
    assert (bodies(server), flushes.marks) == ([good * 2], [["first", 0]])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_rows": 0}, "max_rows"),
        ({"max_rows": -1}, "max_rows"),
        ({"max_bytes": 2**40}, "max_bytes"),
        ({"max_age": -1}, "max_age"),
        ({"max_age": float("nan")}, "max_age"),
        ({"format": "CSVWithNames"}, "rows can be joined"),
        ({"format": "TSV; DROP TABLE t"}, "rows can be joined"),
        ({"columns": []}, "columns"),
        ({"settings": {"insert_deduplication_token": "a"}}, "every batch but the first"),
        ({"settings": {"async_insert": True, "wait_for_async_insert": False}}, "wait_for_async"),
    ],
)
def test_a_bad_option_is_refused_at_once(Client, server, options, words):
    error = failure(lines, Client(server.url), **options)
    assert error.code == "INVALID_ARGUMENT" and words in error.message
