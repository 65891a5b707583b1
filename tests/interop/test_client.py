"""The Python client against a real server, directly and through the fault proxy."""

import concurrent.futures
import json

import pytest

from support import clickhouse_server, client_checks, fault_proxy
from support.clickhouse_server import PASSWORD, USER
from tightwire import Error
from tightwire.clickhouse import Client

NUMBERS = "SELECT number FROM system.numbers LIMIT 500000"
# The pause lets a server that formats in parallel send rows first.
FAILS_LATE = "SELECT rand64(), sleep(0.02), throwIf(number = 500000) FROM numbers() FORMAT "


@pytest.fixture
def client(clickhouse_url):
    with Client(clickhouse_url, user=USER, password=PASSWORD) as client:
        yield client


@pytest.fixture
def table(clickhouse_url):
    with clickhouse_server.table(clickhouse_url, client_checks.COLUMNS) as name:
        yield name


@pytest.mark.parametrize("method", ["lz4", "zstd", "none"])
def test_rows_arrive_intact(clickhouse_url, method):
    rows = "".join(f"{number}\tné 😀 & {number % 97}\n" for number in range(100_000)).encode()
    client = Client(clickhouse_url, method=method)
    with clickhouse_server.table(clickhouse_url, "id UInt32, `a&b +é` String") as table:
        result = client.insert(f"INSERT INTO {table} (id, `a&b +é`) FORMAT TabSeparated", rows)
        assert clickhouse_server.query(clickhouse_url, f"SELECT * FROM {table} ORDER BY id") == rows
    assert (result.raw_bytes, result.blocks, result.attempts) == (len(rows), 2, 1)
    assert (result.wire_bytes < len(rows) / 2) == (method != "none")


@pytest.mark.parametrize("ending", ["", "\n", ";\r\n", " \n\n"])
def test_what_follows_the_format_does_not_become_data(client, table, ending):
    client.insert(f"INSERT INTO {table} FORMAT RowBinary{ending}", b"\n\0\0\0\n")
    assert client.query(f"SELECT * FROM {table}") == b"10\t10\n"


def test_an_empty_insert_stores_nothing(client, table):
    assert client.insert(f"INSERT INTO {table} FORMAT TabSeparated", b"").blocks == 0
    assert client.query(f"SELECT * FROM {table}") == b""


@pytest.mark.parametrize("sql", ["SELECT 1", "SELECT 'é&+%'", "SELECT 1 WHERE 0", NUMBERS])
@pytest.mark.parametrize("output", ["TabSeparated", "RowBinary", "JSONEachRow", "Native"])
def test_results_equal_those_of_plain_http(clickhouse_url, client, sql, output):
    sql = f"{sql} FORMAT {output}"
    expected = clickhouse_server.query(clickhouse_url, sql)
    assert client.query(sql) == expected
    assert b"".join(client.stream(sql)) == expected


def test_settings_and_the_database_reach_the_server(clickhouse_url):
    client = Client(clickhouse_url, database="system", settings={"max_block_size": 77})
    sql = "SELECT value FROM `settings` WHERE name IN ('max_block_size', 'max_rows_to_read')"
    sql += " ORDER BY name"
    assert client.query(sql, settings={"max_rows_to_read": 99999}).split() == [b"77", b"99999"]


@pytest.mark.parametrize("call", ["insert", "query", "stream"])
def test_errors_have_the_servers_code_and_text(clickhouse_url, client, call):
    def failure(client):
        with pytest.raises(Error) as raised:
            if call == "insert":
                client.insert("INSERT INTO nowhere FORMAT TabSeparated", b"1\n")
            list(getattr(client, call)("SELECT * FROM nowhere"))
        assert raised.value.code == "SERVER_ERROR"
        assert raised.value.message.startswith(f"Code: {raised.value.server_code}")
        return raised.value

    missing = failure(client)
    assert missing.server_code == 60
    assert "nowhere" in missing.message
    denied = failure(Client(clickhouse_url, user=USER, password="not the one"))
    assert denied.server_code in (193, 516)


@pytest.mark.parametrize("output", ["TabSeparated", "RowBinary", "JSONEachRow", "JSON"])
def test_an_error_after_rows_is_raised_and_is_not_among_them(client, output):
    chunks = []
    with pytest.raises(Error, match="SERVER_ERROR: Code: 395") as raised:
        chunks.extend(client.stream(FAILS_LATE + output))
    assert raised.value.server_code == 395
    rows = b"".join(chunks)
    assert len(rows) > 1 << 20
    assert b"Exception" not in rows and b"__exception__" not in rows
    with pytest.raises(Error, match="SERVER_ERROR: Code: 395"):
        client.query(FAILS_LATE + output)


def test_rows_that_quote_an_exception_are_rows(client):
    text = "Code: 60. DB::Exception: Unknown table. (UNKNOWN_TABLE)"
    assert client.query(f"SELECT '{text}'") == f"{text}\n".encode()
    row = b"".join(client.stream(f"SELECT '{text}' AS exception FORMAT JSONEachRow"))
    assert json.loads(row) == {"exception": text}


@pytest.mark.parametrize("fault", fault_proxy.FAULTS)
def test_a_query_outlasts_each_fault(clickhouse_url, fault):
    with fault_proxy.running(clickhouse_url, [None, fault]) as proxy:
        client = Client(proxy.url, timeout=2 if "stall" in fault else 300, retries=8)
        assert client.query("SELECT number FROM system.numbers LIMIT 3") == b"0\n1\n2\n"
    assert proxy.seen[fault] == 1


def test_a_thousand_inserts_with_faults_store_nothing_twice(clickhouse_url, table):
    def insert(batch):
        try:
            client.insert(f"INSERT INTO {table} FORMAT TabSeparated", client_checks.rows_of(batch))
        except Error as error:
            return error.code
        return "stored"

    plan = fault_proxy.at_random(client_checks.FAULT_SHARE, fault_proxy.FAULTS)
    with (
        fault_proxy.running(clickhouse_url, plan) as proxy,
        concurrent.futures.ThreadPoolExecutor(16) as pool,
    ):
        client = Client(proxy.url, timeout=2, block_size=12)
        outcomes = list(pool.map(insert, range(1000)))
    client_checks.assert_exactly_once(clickhouse_url, table, outcomes)
    assert set(proxy.seen) == {None, *fault_proxy.FAULTS}
