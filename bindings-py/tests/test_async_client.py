"""What only the asyncio client has. The tests of `Client` run on it too, through an adapter."""

import asyncio
import contextlib
import inspect
import random
import sys
import threading
import time

import pytest

from support import mock_http, plain_blocks
from support.clients import on_a_loop
from support.process import run
from tightwire import Error
from tightwire.clickhouse import AsyncClient, Client, encode_rows

INSERT = "INSERT INTO t FORMAT TSV"
ROWS = b"1\tone\n2\ttwo\n"
DONE = (200,)
OLD = "18.16.1"
DESCRIPTION = encode_rows(
    "name String, type String, default_type String, default_expression String",
    [("id", "UInt32", "", "")],
)
DESCRIBED = (200, plain_blocks.compress(DESCRIPTION), {"X-ClickHouse-Timezone": "UTC"})


async def happened(event):
    assert await asyncio.to_thread(event.wait, 60)


class Stall:
    """A step that falls silent, after `rows` if there are any."""

    def __init__(self, rows=None):
        self.rows = rows
        self.begun, self.dropped = threading.Event(), threading.Event()

    def __call__(self, exchange):
        if self.rows:
            exchange.begin()
            exchange.send_chunk(plain_blocks.compress(self.rows))
        self.begun.set()
        try:
            exchange.stall()
        finally:
            self.dropped.set()


async def cancel(task):
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


async def drain(items):
    return [item async for item in items]


def test_it_has_every_call_and_option_of_the_client():
    def options(method):
        return [
            (it.name, it.kind, it.default) for it in inspect.signature(method).parameters.values()
        ]

    for name in ["__init__", *(name for name in dir(Client) if not name.startswith("_"))]:
        assert options(getattr(AsyncClient, name)) == options(getattr(Client, name)), name


def test_aiohttp_is_needed_only_to_make_one():
    program = """
import sys
sys.modules["aiohttp"] = None
from tightwire.clickhouse import *
Client("http://127.0.0.1")
try:
    AsyncClient("http://127.0.0.1")
except ImportError as error:
    print(error)
"""
    assert b'needs aiohttp: pip install "tightwire[async]"' in run([sys.executable, "-c", program])


@on_a_loop
async def test_async_sources_give_the_same_body():
    data = random.Random(1).randbytes(9 << 20)

    async def pieces(data, size):
        for start in range(0, len(data), size):
            yield data[start : start + size]

    async def one_buffer():
        buffer = bytearray()
        async for piece in pieces(data, 1 << 20):
            buffer[:] = piece
            yield buffer

    reader = asyncio.StreamReader()
    reader.feed_data(data.replace(b"\n", b" "))
    reader.feed_eof()
    sources = [(pieces(data, 1000), data), (one_buffer(), data), (data, data)]
    sources += [(reader, data.replace(b"\n", b" ")), (pieces("é😀", 1), "é😀".encode())]
    with mock_http.scripted(DONE) as server:
        async with AsyncClient(server.url) as client:
            for source, expected in sources:
                assert (await client.insert(INSERT, source)).raw_bytes == len(expected)
                assert plain_blocks.decompress(server.requests[-1].body) == expected


@on_a_loop
async def test_async_rows_are_read_in_the_callers_task_and_may_be_one_dict():
    async def rows():
        row = {}
        for row["id"] in range(3000):
            tasks.add(asyncio.current_task())
            yield row

    tasks = set()
    with mock_http.scripted(DESCRIBED, DONE) as server:
        await AsyncClient(server.url).insert_rows("t", rows())
    expected = encode_rows("id UInt32", [(id,) for id in range(3000)])
    assert plain_blocks.decompress(server.requests[-1].body) == expected
    assert tasks == {asyncio.current_task()}


@on_a_loop
async def test_an_async_source_that_fails_sends_nothing():
    async def failing(first, then=None):
        yield first
        yield then or 1 / 0

    with mock_http.scripted(DESCRIBED) as server:
        client = AsyncClient(server.url)
        with pytest.raises(ZeroDivisionError):
            await client.insert(INSERT, failing(ROWS))
        with pytest.raises(TypeError, match="expected a chunk"):
            await client.insert(INSERT, failing(ROWS, 1))
        with pytest.raises(ZeroDivisionError):
            await client.insert_rows("t", failing((1,)))
        with pytest.raises(Error, match="INVALID_ROW") as raised:
            await client.insert_rows("t", failing((1,), (-1,)))
    assert raised.value.row == 1
    assert all(request.body.startswith(b"DESCRIBE") for request in server.requests)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("call", ["insert", "insert_rows"])
@on_a_loop
async def test_an_endless_source_lets_the_loop_run_and_stops_when_cancelled(call, is_async):
    def source():
        while True:
            begun.set()
            yield item

    async def async_source():
        for item in source():
            yield item

    begun, threads = threading.Event(), set(threading.enumerate())
    target, item = (INSERT, ROWS) if call == "insert" else ("t", (1,))
    with mock_http.scripted(DESCRIBED) as server:
        insert = getattr(AsyncClient(server.url), call)
        task = asyncio.create_task(insert(target, async_source() if is_async else source()))
        await happened(begun)
        await cancel(task)
    for thread in set(threading.enumerate()) - threads:
        if thread.name == "tightwire":
            await asyncio.to_thread(thread.join)
    assert all(request.body.startswith(b"DESCRIBE") for request in server.requests)


@on_a_loop
async def test_a_source_that_blocks_delays_neither_the_loop_nor_a_cancellation():
    def blocking():
        begun.set()
        released.wait()
        yield ROWS

    begun, released = threading.Event(), threading.Event()
    with mock_http.scripted(DONE) as server:
        task = asyncio.create_task(AsyncClient(server.url).insert(INSERT, blocking()))
        await happened(begun)
        await cancel(task)
        released.set()
    assert server.requests == []


READS = ["query", "query_rows", "query_arrow", "query_df", "stream", "stream_rows", "stream_arrow"]


@pytest.mark.parametrize("call", READS)
@pytest.mark.parametrize("rows", [0, 3000], ids=["before the reply", "within it"])
@on_a_loop
async def test_a_cancelled_read_drops_its_connection_and_is_killed(call, rows):
    stall = Stall(rows and encode_rows("id UInt32", [(id,) for id in range(rows)]))
    with mock_http.scripted(stall, DONE) as server:
        async with AsyncClient(server.url) as client:
            read = getattr(client, call)("SELECT 1")
            task = asyncio.create_task(drain(read) if "stream" in call else read)
            await happened(stall.begun)
            await cancel(task)
            await happened(stall.dropped)
            assert await client.query("SELECT 1") == b""
        (kill,) = server.kills
    assert server.requests[0].parameters["query_id"].encode() in kill.body


@on_a_loop
async def test_a_cancellation_does_not_wait_for_the_kill():
    def answer(exchange):
        if exchange.read_body() == b"SELECT version()":
            return exchange.reply(body=b"26.11.1")
        next(stalls)(exchange)

    query, kill = Stall(), Stall()
    stalls = iter([query, kill])
    with mock_http.serving(answer) as server:
        task = asyncio.create_task(AsyncClient(server.url).query("SELECT 1"))
        await happened(query.begun)
        await cancel(task)
        assert not kill.dropped.is_set()
        await happened(kill.begun)


@pytest.mark.parametrize("is_cancelled", [True, False], ids=["cancelled", "timed out"])
@on_a_loop
async def test_an_upload_that_nobody_reads_is_cut_off(is_cancelled):
    def answer(exchange):
        begun.set()
        ended.wait()
        with contextlib.suppress(OSError):
            received.append(len(exchange.read_body()))
        exchange.close_connection = True
        read.set()

    begun, ended, read, received = threading.Event(), threading.Event(), threading.Event(), []
    with mock_http.serving(answer) as server:
        client = AsyncClient(server.url, method="none", timeout=None if is_cancelled else 0.5)
        task = asyncio.create_task(client.insert(INSERT, bytes(40 << 20)))
        await happened(begun)
        if is_cancelled:
            await cancel(task)
        else:
            with pytest.raises(Error, match=r"OUTCOME_UNKNOWN.*timed out"):
                await task
        ended.set()
        await happened(read)
    assert sum(received) < 40 << 20


@on_a_loop
async def test_leaving_a_stream_kills_its_query_before_the_client_has_closed():
    with mock_http.scripted(Stall(ROWS)) as server:
        async with AsyncClient(server.url) as client:
            async for _ in client.stream("SELECT 1"):
                break
        assert len(server.kills) == 1


@pytest.mark.parametrize("is_secure", [False, True], ids=["http", "https"])
@on_a_loop
async def test_a_slow_reader_loses_nothing_when_the_server_closes(is_secure, tmp_path):
    def answer(exchange):
        exchange.begin(headers={"Connection": "close"})
        for _ in range(4):
            exchange.send_chunk(plain_blocks.compress(rows))
        if is_cut := len(server.requests) == 1:
            exchange.send_chunk(plain_blocks.compress(b"Code: 395. DB::Exception: Too late.\n"))
        exchange.end(cut=is_cut)

    async def read_slowly():
        chunks.clear()
        async for chunk in client.stream("SELECT 1"):
            chunks.append(chunk)
            await asyncio.sleep(0.02)

    rows, chunks = random.Random(1).randbytes(100_000).hex().encode() + b"\n", []
    tls, files = mock_http.mutually_certified("127.0.0.1", tmp_path) if is_secure else (None, {})
    with mock_http.scripted(answer, tls=tls) as server:
        client = AsyncClient(server.url, **files)
        with pytest.raises(Error, match="SERVER_ERROR: Code: 395"):
            await read_slowly()
        await read_slowly()
    assert b"".join(chunks) == rows * 4


@on_a_loop
async def test_the_time_that_a_reader_takes_is_not_the_servers_silence():
    def answer(exchange):
        exchange.begin()
        exchange.send_chunk(plain_blocks.compress(ROWS))
        time.sleep(0.05)
        exchange.send_chunk(plain_blocks.compress(ROWS))
        exchange.end()

    with mock_http.scripted(answer) as server:
        chunks = AsyncClient(server.url, timeout=1).stream("SELECT 1")
        first = await anext(chunks)
        await asyncio.sleep(1.1)
        assert b"".join([first, *await drain(chunks)]) == ROWS * 2


@on_a_loop
async def test_an_encoding_without_a_decoder_is_named():
    with mock_http.scripted((200, ROWS, {"Content-Encoding": "br"}), version=OLD) as server:
        with pytest.raises(Error, match="no decoder for the Content-Encoding 'br'"):
            await AsyncClient(server.url, retries=0).query("SELECT 1")
        assert server.requests[0].headers["Accept-Encoding"] == "identity"


@on_a_loop
async def test_many_tasks_share_a_client():
    def answer(exchange):
        together.wait(60)
        number = int(exchange.body.split()[1])
        exchange.reply(body=plain_blocks.compress(encode_rows("n UInt8", [(number,)] * 5000)))

    # There are more of them than threads in the loop's executor.
    together = threading.Barrier(40)
    with mock_http.scripted(answer) as server:
        async with AsyncClient(server.url) as client:
            reads = (client.stream_rows(f"SELECT {n}", tuples=True) for n in range(40))
            results = await asyncio.gather(*map(drain, reads))
    assert results == [[(n,)] * 5000 for n in range(40)]


LEAVES_ALL_OPEN = """
import asyncio, sys
from tightwire.clickhouse import AsyncClient

sys.stderr = sys.stdout
client = AsyncClient(sys.argv[1])

async def main():
    global stream, task
    await client.insert("INSERT INTO t FORMAT TSV", "1")
    stream = client.stream("SELECT 1")
    await anext(stream)
    task = asyncio.create_task(client.query_arrow("SELECT 1"))
    await AsyncClient(sys.argv[1]).insert("INSERT INTO t FORMAT TSV", "1")
    await asyncio.sleep(0.1)

asyncio.run(main())
asyncio.run(main())
print("done")
"""


def test_a_client_outlives_its_loop_and_ends_quietly_without_close():
    def answer(exchange):
        Stall(b"\1")(exchange) if exchange.body == b"SELECT 1" else exchange.reply()

    with mock_http.scripted(answer) as server:
        assert run([sys.executable, "-X", "dev", "-c", LEAVES_ALL_OPEN, server.url]) == b"done\n"
