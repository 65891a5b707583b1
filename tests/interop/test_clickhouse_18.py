"""ClickHouse 18.16 takes our blocks, and both clients work with it.

That version compresses small replies to nothing, marks no error after rows, and knows few settings.
"""

import pytest

from support import clickhouse_server
from support.clickhouse_server import PASSWORD, USER
from support.javascript import run_tests
from tightwire import Error, clickhouse

ROWS = "".join(f"{number}\tné & {number % 97}\n" for number in range(100_000)).encode()
FAILS_LATE = "SELECT number, throwIf(number = 500000) FROM system.numbers FORMAT "


@pytest.fixture
def table(clickhouse_18_url):
    with clickhouse_server.table(clickhouse_18_url, "id UInt32, note String") as name:
        yield name


@pytest.fixture
def client(Client, clickhouse_18_url):
    with Client(clickhouse_18_url, user=USER, password=PASSWORD) as client:
        yield client


@pytest.mark.parametrize("method", ["lz4", "zstd", "none"])
def test_stores_blocks(clickhouse_18_url, table, method):
    with clickhouse.Client(clickhouse_18_url, method=method) as client:
        client.insert(f"INSERT INTO {table} FORMAT TabSeparated", ROWS)
    assert clickhouse_server.query(clickhouse_18_url, f"SELECT * FROM {table} ORDER BY id") == ROWS


def test_its_blocks_are_read(clickhouse_18_url):
    sql = "SELECT number FROM numbers(500000)"
    body = clickhouse_server.query(clickhouse_18_url, sql, compress=1)
    assert clickhouse.decompress(body) == b"".join(b"%d\n" % n for n in range(500_000))


@pytest.mark.parametrize("count", [0, 1, 500_000])
def test_results_are_whole(client, count):
    sql = f"SELECT number FROM numbers(500000) WHERE number < {count}"
    expected = b"".join(b"%d\n" % n for n in range(count))
    assert client.query(sql) == expected
    assert b"".join(client.stream(sql)) == expected


def test_errors_have_the_servers_code(clickhouse_18_url, client):
    with pytest.raises(Error, match="SERVER_ERROR: Code: 60"):
        client.insert("INSERT INTO nowhere FORMAT TabSeparated", b"1\n")
    with pytest.raises(Error, match="SERVER_ERROR: Code: 193"):
        clickhouse.Client(clickhouse_18_url, user=USER, password="not the one").query("SELECT 1")


@pytest.mark.parametrize("output", ["TabSeparated", "RowBinary", "JSON"])
def test_an_error_after_rows_is_raised_and_is_not_among_them(client, output):
    chunks = []
    with pytest.raises(Error, match="SERVER_ERROR: Code: 395"):
        chunks.extend(client.stream(FAILS_LATE + output))
    rows = b"".join(chunks)
    assert len(rows) > 1 << 20
    assert b"Exception" not in rows
    with pytest.raises(Error, match="SERVER_ERROR: Code: 395"):
        client.query(FAILS_LATE + output)


def test_the_javascript_client(clickhouse_18_url, table):
    run_tests("js/tests/server/client-18.test.mjs", CLICKHOUSE_URL=clickhouse_18_url, TABLE=table)
