"""What only the asyncio client has, against a real server."""

import asyncio
import contextlib
import uuid

import pandas as pd
import pyarrow as pa
import pytest

from support import clickhouse_server
from support.clients import on_a_loop
from tightwire import Error
from tightwire.clickhouse import AsyncClient, Client

ROWS = "SELECT number AS id, toString(number) AS text FROM numbers(150000)"


@pytest.fixture
def table(clickhouse_url):
    with clickhouse_server.table(clickhouse_url, "id UInt64, text String") as name:
        yield name


def checksum(url, rows):
    return clickhouse_server.query(url, f"SELECT count(), sum(cityHash64(id, text)) FROM ({rows})")


@pytest.mark.parametrize("kind", ["bytes", "rows", "arrow"])
@on_a_loop
async def test_a_stream_feeds_an_insert(clickhouse_url, table, kind):
    def copy(sql):
        match kind:
            case "bytes":
                return client.insert(f"INSERT INTO {table} FORMAT TSV", client.stream(sql))
            case "rows":
                return client.insert_rows(table, client.stream_rows(sql))
        return client.insert_arrow(table, client.stream_arrow(sql))

    async with AsyncClient(clickhouse_url) as client:
        with pytest.raises(Error, match="SERVER_ERROR: Code: 395"):
            await copy(f"{ROWS} WHERE NOT throwIf(id = 140000)")
        await copy(f"{ROWS} WHERE 0")
        await copy(ROWS)
    assert checksum(clickhouse_url, f"SELECT * FROM {table}") == checksum(clickhouse_url, ROWS)


@on_a_loop
async def test_arrow_is_read_on_the_loop_whole_or_in_blocks(clickhouse_url):
    expected = pa.table(Client(clickhouse_url).query_arrow(ROWS))
    async with AsyncClient(clickhouse_url) as client:
        assert pa.table(await client.query_arrow(ROWS)) == expected
        blocks = [pa.table(block) async for block in client.stream_arrow(ROWS)]
        assert len(blocks) > 1 and pa.concat_tables(blocks) == expected
        empty = [pa.table(block) async for block in client.stream_arrow(f"{ROWS} WHERE 0")]
        assert empty == [expected[:0]]
        async with contextlib.aclosing(client.stream_arrow("SELECT * FROM numbers()")) as endless:
            assert pa.table(await anext(endless))["number"][0].as_py() == 0
        with pytest.raises(Error, match=r"INVALID_ROW.*not UTF-8"):
            await client.query_arrow("SELECT unhex('ff')")


@on_a_loop
async def test_the_streams_of_one_insert_must_have_the_same_columns(clickhouse_url, table):
    async def batches(*columns):
        for each in columns:
            yield pa.record_batch(each)

    first, swapped = {"id": [1], "text": ["2"]}, {"text": [3], "id": ["4"]}
    async with AsyncClient(clickhouse_url) as client:
        with pytest.raises(Error, match="expected the columns"):
            await client.insert_arrow(table, batches(first, swapped))
        with pytest.raises(Error, match="found none"):
            await client.insert_arrow(table, batches())
        assert await client.query(f"SELECT * FROM {table}") == b""


@pytest.mark.parametrize(
    "value",
    [
        "if(number < 20000, NULL, 'a')",
        "if(number < 39999, 'a', unhex('ff'))",
        "NULL::Nullable(String)",
    ],
)
def test_text_that_is_joined_in_steps_gets_the_type_of_the_whole(Client, clickhouse_url, value):
    sql = f"SELECT {value} AS v FROM numbers(40000)"
    with Client(clickhouse_url) as client:
        expected = pd.Series([v for (v,) in client.query_rows(sql, tuples=True)], name="v")
        pd.testing.assert_series_equal(client.query_df(sql)["v"], expected)


@on_a_loop
async def test_a_cancelled_query_stops_on_the_server(clickhouse_url):
    async def until_running(count):
        sql = f"SELECT count() FROM system.processes WHERE query_id = '{query_id}'"
        async with asyncio.timeout(30):
            while int(await client.query(sql)) != count:
                await asyncio.sleep(0.02)

    query_id, sql = str(uuid.uuid4()), "SELECT sum(sleep(0.05)) FROM numbers(1200 * 65409)"
    async with AsyncClient(clickhouse_url) as client:
        task = asyncio.create_task(client.query(sql, settings={"query_id": query_id}))
        await until_running(1)
        task.cancel()
        await until_running(0)
    assert task.cancelled()
