"""What only the asyncio inserter has. The tests of every inserter run on it through an adapter."""

import asyncio
import gc
import sys

import pytest

from support import mock_http
from support.batches import TIMEOUT, bodies, gated
from support.clients import on_a_loop
from support.process import run
from tightwire import Error
from tightwire.clickhouse import AsyncClient


@pytest.fixture
def server():
    with mock_http.scripted((200,)) as server:
        yield server


def lines(url, **options):
    return AsyncClient(url).inserter("t", **{"format": "TSV", "max_age": None} | options)


async def cancel_once_it_waits(work):
    task = asyncio.create_task(work)
    assert not (await asyncio.wait([task], timeout=0.05))[0]
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


@on_a_loop
async def test_tasks_share_an_inserter_and_on_flush_is_awaited_in_turn(server):
    async def on_flush(result, marks):
        count = len(server.requests)
        await asyncio.sleep(0.005)
        assert len(server.requests) == count
        reported.extend(marks)

    reported = []
    async with lines(server.url, max_rows=100, on_flush=on_flush) as inserter:
        await asyncio.gather(*(inserter.add(b"%d" % n, mark=n) for n in range(1000)))
    assert sorted(reported) == list(range(1000))
    assert list(map(int, b"".join(bodies(server)).split())) == reported


@on_a_loop
async def test_a_caller_that_never_waits_lets_an_old_batch_leave(server):
    flushes = []
    options = {"max_age": 0.01, "max_rows": 2**31, "max_bytes": 2**30}
    async with lines(server.url, on_flush=lambda *it: flushes.append(it), **options) as inserter:
        while not flushes:
            await inserter.add(b"1")
    assert flushes[0][0].raw_bytes < 2**29


@on_a_loop
async def test_a_cancelled_add_adds_nothing_and_a_cancelled_flush_goes_on():
    with gated() as (server, gate):
        async with lines(server.url, max_rows=1) as inserter:
            await inserter.add(b"0")
            await inserter.add(b"1")
            await cancel_once_it_waits(inserter.add(b"2"))
            await cancel_once_it_waits(inserter.flush())
            gate.open()
    assert bodies(server) == [b"0\n", b"1\n"]


@on_a_loop
async def test_a_cancelled_task_flushes_on_its_way_out(server):
    async def consume():
        async with lines(server.url) as inserter:
            await inserter.add(b"0")
            await asyncio.Event().wait()

    await cancel_once_it_waits(consume())
    assert bodies(server) == [b"0\n"]


@on_a_loop
async def test_on_flush_may_add_but_not_flush_even_from_another_task(server):
    async def on_flush(result, marks):
        if marks:
            await asyncio.gather(inserter.add(b"1"), inserter.add(b"2"))
            with pytest.raises(Error, match="would wait for itself"):
                await asyncio.create_task(inserter.flush())

    async with lines(server.url, max_rows=1, on_flush=on_flush) as inserter:
        await inserter.add(b"0", mark=0)
        await inserter.flush()
    assert bodies(server) == [b"0\n", b"1\n2\n"]


@on_a_loop
async def test_an_idle_inserter_has_no_task_and_a_cancelled_sender_is_a_failure():
    with gated() as (server, gate):
        inserter = await lines(server.url, max_rows=2)
        await inserter.add(b"0", mark=0)
        await asyncio.sleep(0.01)
        assert asyncio.all_tasks() == {asyncio.current_task()}
        for number in (1, 2):
            await inserter.add(b"1", mark=number)
        await asyncio.to_thread(gate.wait_for_request)
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()
        with pytest.raises(Error, match=r"OUTCOME_UNKNOWN.*cancelled") as raised:
            await inserter.close()
        gate.open()
    assert (raised.value.marks_in_doubt, raised.value.marks_unsent) == ([0, 1], [2])


@on_a_loop
async def test_one_that_is_dropped_warns_and_still_sends(server):
    stored = asyncio.Event()
    inserter = lines(server.url, on_flush=lambda *_: stored.set())
    await inserter.add(b"0")
    with pytest.warns(RuntimeWarning, match="dropped with 1 row"):
        del inserter
        gc.collect()
    await stored.wait()
    assert bodies(server) == [b"0\n"]


PROGRAM = """
import asyncio, os, sys
from tightwire.clickhouse import AsyncClient

sys.stderr = sys.stdout
inserter = AsyncClient(sys.argv[1]).inserter("t", format="TSV", max_age=3600)

async def store(row):
    await inserter.add(row)
    await inserter.flush()

asyncio.run(inserter.add("parent"))
if os.fork() == 0:
    asyncio.run(store("child"))
    sys.exit()
os.wait()
asyncio.run(store("later"))
asyncio.run(inserter.add("left"))
"""


def test_it_outlives_a_loop_starts_empty_in_a_fork_and_warns_at_exit(server):
    printed = run([sys.executable, "-c", PROGRAM, server.url])
    assert bodies(server) == [b"child\n", b"parent\nlater\n"]
    assert printed.count(b"Warning:") == 1 and b"dropped with 1 row" in printed


CLOSED_LOOP = """
import asyncio, sys
from tightwire import Error, clickhouse

async def hold(result, marks):
    loop.stop()
    await asyncio.Event().wait()

async def start():
    for mark in (1, 2):
        await inserter.add("row", mark)

client = clickhouse.AsyncClient(sys.argv[1])
inserter = client.inserter("t", format="TSV", max_rows=1, on_flush=hold)
loop = asyncio.new_event_loop()
task = loop.create_task(start())
loop.run_forever()
loop.close()
try:
    asyncio.run(inserter.close())
except Error as error:
    print(error.code, error.marks_in_doubt, error.marks_unsent)
"""


def test_a_loop_that_is_closed_under_the_sender_is_a_failure_and_no_hang(server):
    printed = run([sys.executable, "-c", CLOSED_LOOP, server.url], timeout=TIMEOUT)
    assert printed.strip() == b"OUTCOME_UNKNOWN [] [2]"
