"""AsyncClient beside clickhouse-connect's, with the bytes on the wire and the loop's longest stall.

Arguments name the calls to measure. TIGHTWIRE_BENCH_MIB sets the size.
"""

import asyncio
import contextlib
import gc
import os
import sys
import time
import urllib.parse

import clickhouse_connect
import pyarrow

from measure import print_table, sample
from support import clickhouse_server
from tightwire import clickhouse

ROUNDS = 3
MIB = int(os.environ.get("TIGHTWIRE_BENCH_MIB", "256"))
COLUMNS = "id UInt64, value Float64, name String, text String"
ROW_BYTES = 128
SELECT = f"""SELECT number AS id, number / 7 AS value, leftPad(toString(number % 999), 10) AS name,
    repeat(leftPad(toString(cityHash64(number)), 20), 5) AS text
    FROM numbers({(MIB << 20) // ROW_BYTES})"""


async def measured(call):
    """The CPU and wall seconds of a call, and the longest gap between the ticks of a 1 ms timer."""

    async def tick():
        nonlocal longest
        while True:
            before = time.perf_counter()
            await asyncio.sleep(0.001)
            longest = max(longest, time.perf_counter() - before)

    longest = 0
    gc.collect()
    ticker = asyncio.create_task(tick())
    await asyncio.sleep(0.002)
    cpu, wall = time.process_time(), time.perf_counter()
    result = await call()
    spent = time.process_time() - cpu, time.perf_counter() - wall
    await asyncio.sleep(0.002)
    ticker.cancel()
    del result
    return *spent, longest


@contextlib.asynccontextmanager
async def counting_relay(url):
    """Yields a URL that leads to `url`, and a list of the sizes of what passes in either way."""

    async def copy(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            while chunk := await reader.read(1 << 20):
                sizes.append(len(chunk))
                writer.write(chunk)
                await writer.drain()

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection(target.hostname, target.port)
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.gather(copy(from_client, to_server), copy(from_server, to_client))

    sizes, target = [], urllib.parse.urlsplit(url)
    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", sizes


async def drain(items):
    async for _ in items:
        pass


async def contenders(name, table, ours, theirs):
    """Our call and theirs. Only the data of the call that is being measured is in memory."""

    async def drain_theirs(opening):
        async with await opening as items:
            await drain(items)

    match name:
        case "insert":
            data = (sample("json") * (MIB // 32 + 1))[: MIB << 20]
            return (
                lambda: ours.insert(f"INSERT INTO {table} (text) FORMAT LineAsString", data),
                lambda: theirs.raw_insert(table, ["text"], data, fmt="LineAsString"),
            )
        case "insert_rows":
            rows = await ours.query_rows(SELECT, tuples=True)
            return lambda: ours.insert_rows(table, rows), lambda: theirs.insert(table, rows)
        case "inserter":
            rows = await ours.query_rows(SELECT, tuples=True)

            async def add_each():
                async with ours.inserter(table) as inserter:
                    for row in rows:
                        await inserter.add(row)

            return add_each, None
        case "insert_arrow":
            arrow = pyarrow.table(await ours.query_arrow(SELECT))
            return lambda: ours.insert_arrow(table, arrow), lambda: theirs.insert_arrow(
                table, arrow
            )
        case "insert_df":
            frame = await ours.query_df(SELECT)
            return lambda: ours.insert_df(table, frame), lambda: theirs.insert_df(table, frame)
        case "query":
            sql = f"{SELECT} FORMAT RowBinary"
            return lambda: ours.query(sql), lambda: theirs.raw_query(sql)
        case "query_lz4":  # The peer's raw reads are not compressed unless it is told so.
            sql = f"{SELECT} FORMAT RowBinary"
            options = {
                "settings": {"enable_http_compression": 1},
                "transport_settings": {"Accept-Encoding": "lz4"},
            }
            return lambda: ours.query(sql), lambda: theirs.raw_query(sql, **options)
        case "stream":
            sql = f"{SELECT} FORMAT RowBinary"
            return lambda: drain(ours.stream(sql)), lambda: drain_theirs(theirs.raw_stream(sql))
        case "query_rows":

            async def their_rows():
                return (await theirs.query(SELECT)).result_rows

            return lambda: ours.query_rows(SELECT, tuples=True), their_rows
        case "stream_rows":
            return (
                lambda: drain(ours.stream_rows(SELECT, tuples=True)),
                lambda: drain_theirs(theirs.query_row_block_stream(SELECT)),
            )
        case "query_arrow":
            return lambda: ours.query_arrow(SELECT), lambda: theirs.query_arrow(SELECT)
        case "query_df":
            return lambda: ours.query_df(SELECT), lambda: theirs.query_df(SELECT)


CALLS = "insert insert_rows inserter insert_arrow insert_df"
CALLS += " query query_lz4 stream query_rows stream_rows query_arrow query_df"


@contextlib.asynccontextmanager
async def calls_to(url, name, table):
    async with (
        clickhouse.AsyncClient(url) as ours,
        await clickhouse_connect.get_async_client(dsn=url, native_codec="rust") as theirs,
    ):
        yield list(filter(None, await contenders(name, table, ours, theirs)))


async def wire_sizes(name, url, table):
    """In a run of its own, since the relay's work would count as the clients'."""
    totals = []
    async with counting_relay(url) as (relay, sizes), calls_to(relay, name, table) as calls:
        for call in calls:
            sizes.clear()
            await call()
            totals.append(sum(sizes))
    return " / ".join(f"{total / (1 << 20):.1f}" for total in totals)


async def line(name, url, table):
    async with calls_to(url, name, table) as calls:
        rounds = [[await measured(call) for call in calls] for _ in range(ROUNDS)]
    best = [list(map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    cells = [" / ".join(f"{it * 1000:.0f}" for it in pair) for pair in zip(*best, strict=True)]
    ratio = f"{best[0][0] / best[1][0]:.2f}" if len(best) == 2 else ""
    return f"`{name}`", cells[0], ratio, await wire_sizes(name, url, table), *cells[1:]


def main(wanted):
    names = [name for name in CALLS.split() if not wanted or name in wanted]
    with clickhouse_server.running() as url, clickhouse_server.table(url, COLUMNS, "Null") as table:
        print_table(
            f"{MIB} MiB through asyncio, best of {ROUNDS}: tightwire / clickhouse-connect",
            ["Call", "CPU, ms", "Ratio", "Wire, MiB", "Wall, ms", "Longest stall, ms"],
            (asyncio.run(line(name, url, table)) for name in names),
        )


if __name__ == "__main__":
    main(sys.argv[1:])
