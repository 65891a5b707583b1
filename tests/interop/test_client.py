"""The Python client against a real server, directly and through the fault proxy."""

import itertools
import json
import sys
import time
import uuid

import pytest

from support import clickhouse_server, client_checks, fault_proxy, forward_proxy, mock_http
from support.clickhouse_server import PASSWORD, ROLES, USER, USER_WITH_ROLES
from support.process import run
from tightwire import Error

NUMBERS = "SELECT number FROM system.numbers LIMIT 500000"
# The pause lets a server that formats in parallel send rows first.
FAILS_LATE = "SELECT rand64(), sleep(0.02), throwIf(number = 500000) FROM numbers() FORMAT "


@pytest.fixture
def login(clickhouse_user):
    return {"user": clickhouse_user, "password": PASSWORD}


@pytest.fixture
def client(Client, clickhouse_url, login):
    with Client(clickhouse_url, **login) as client:
        yield client


@pytest.fixture
def table(clickhouse_url):
    with clickhouse_server.table(clickhouse_url, client_checks.COLUMNS) as name:
        yield name


@pytest.mark.parametrize("method", ["lz4", "zstd", "none"])
def test_rows_arrive_intact(Client, clickhouse_url, method):
    rows = "".join(f"{number}\tné 😀 & {number % 97}\n" for number in range(100_000)).encode()
    client = Client(clickhouse_url, method=method)
    with clickhouse_server.table(clickhouse_url, "id UInt32, `a&b +é` String") as table:
        result = client.insert(f"INSERT INTO {table} (id, `a&b +é`) FORMAT TabSeparated", rows)
        assert clickhouse_server.query(clickhouse_url, f"SELECT * FROM {table} ORDER BY id") == rows
    assert (result.raw_bytes, result.blocks, result.attempts) == (len(rows), 2, 1)
    assert (result.wire_bytes < len(rows) / 2) == (method != "none")


@pytest.mark.parametrize("ending", ["", "\n", ";\r\n", " \n\n"])
def test_what_follows_the_format_does_not_become_data(Client, clickhouse_url, table, ending):
    client = Client(clickhouse_url)
    client.insert(f"INSERT INTO {table} FORMAT RowBinary{ending}", b"\n\0\0\0\n")
    assert client.query(f"SELECT * FROM {table}") == b"10\t10\n"


def test_an_empty_insert_stores_nothing(Client, clickhouse_url, table):
    client = Client(clickhouse_url)
    assert client.insert(f"INSERT INTO {table} FORMAT TabSeparated", b"").blocks == 0
    assert client.query(f"SELECT * FROM {table}") == b""


@pytest.mark.parametrize("sql", ["SELECT 1", "SELECT 'é&+%'", "SELECT 1 WHERE 0", NUMBERS])
@pytest.mark.parametrize("output", ["TabSeparated", "RowBinary", "JSONEachRow", "Native"])
def test_results_equal_those_of_plain_http(clickhouse_url, client, login, sql, output):
    sql = f"{sql} FORMAT {output}"
    expected = clickhouse_server.query(clickhouse_url, sql, **login)
    assert client.query(sql) == expected
    assert b"".join(client.stream(sql)) == expected


def test_settings_and_the_database_reach_the_server(Client, clickhouse_url):
    client = Client(clickhouse_url, database="system", settings={"max_block_size": 77})
    sql = "SELECT value FROM `settings` WHERE name IN ('max_block_size', 'max_rows_to_read')"
    sql += " ORDER BY name"
    assert client.query(sql, settings={"max_rows_to_read": 99999}).split() == [b"77", b"99999"]


@pytest.mark.parametrize("call", ["insert", "query", "stream"])
def test_errors_have_the_servers_code_and_text(Client, clickhouse_url, call):
    def failure(client):
        with pytest.raises(Error) as raised:
            if call == "insert":
                client.insert("INSERT INTO nowhere FORMAT TabSeparated", b"1\n")
            list(getattr(client, call)("SELECT * FROM nowhere"))
        assert raised.value.code == "SERVER_ERROR"
        assert raised.value.message.startswith(f"Code: {raised.value.server_code}")
        assert raised.value.attempts == 1 and uuid.UUID(raised.value.query_id)
        return raised.value

    missing = failure(Client(clickhouse_url))
    assert missing.server_code == 60
    assert "nowhere" in missing.message
    denied = failure(Client(clickhouse_url, user=USER, password="not the one"))
    assert denied.server_code in (193, 516)


@pytest.mark.parametrize(
    "output",
    ["TabSeparated", "RowBinary", "JSON", "JSONCompactEachRow", "JSONEachRowWithProgress", "XML"],
)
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
    assert b"".join(client.stream(f"SELECT '{text}'")) == f"{text}\n".encode()
    assert json.loads(b"".join(client.stream(f"SELECT '{text}' FORMAT JSONCompactEachRow"))) == [
        text
    ]


@pytest.mark.parametrize("fault", fault_proxy.FAULTS)
def test_a_query_outlasts_each_fault(Client, clickhouse_url, fault):
    with fault_proxy.running(clickhouse_url, [None, fault]) as proxy:
        client = Client(proxy.url, timeout=2 if "stall" in fault else 300, retries=8)
        assert client.query("SELECT number FROM system.numbers LIMIT 3") == b"0\n1\n2\n"
    assert proxy.seen[fault] == 1


@pytest.mark.parametrize("output", ["JSONEachRow", "JSONCompactEachRow"])
@pytest.mark.parametrize(
    "settings",
    [
        {"http_write_exception_in_output_format": 1},
        {"compatibility": "25.8", "readonly": 1},
        {"framing_output_format": "EventStream"},
        {"framing_output_format": "JSONEachPacketString"},
    ],
    ids=str,
)
def test_an_error_that_is_written_as_output_is_raised(Client, clickhouse_url, settings, output):
    client, chunks = Client(clickhouse_url, settings=settings), []
    with pytest.raises(Error, match=r"SERVER_ERROR: Code: 395.*\(version [^\"]*$"):
        chunks.extend(client.stream(FAILS_LATE + output))
    assert chunks and b"Exception" not in b"".join(chunks)
    assert b"".join(client.stream(f"SELECT 1 FORMAT {output}"))


def test_no_setting_makes_a_query_miss_an_error(Client, clickhouse_url):
    settings = {"http_write_exception_in_output_format": 1, "http_wait_end_of_query": 0}
    with pytest.raises(Error, match="SERVER_ERROR: Code: 395"):
        Client(clickhouse_url).query(FAILS_LATE + "JSONCompactEachRow", settings=settings)


@pytest.mark.parametrize("output", ["JSONEachRow", "JSONEachRowWithProgress", "JSON", "XML"])
def test_a_query_gets_its_error_through_a_proxy_that_drops_the_wait(Client, clickhouse_url, output):
    text = "Code: 60. DB::Exception: Unknown table. (UNKNOWN_TABLE) (version 26.11.1.1)"
    with fault_proxy.running(clickhouse_url, itertools.repeat("drop_the_wait")) as proxy:
        client = Client(proxy.url, user="compatible_reader", password=PASSWORD)
        with pytest.raises(Error, match="SERVER_ERROR: Code: 395"):
            client.query(FAILS_LATE + output)
        assert text.encode() in client.query(f"SELECT '{text}' AS exception FORMAT {output}")


def test_a_user_who_can_change_no_setting_still_gets_the_error(Client, clickhouse_url):
    client = Client(clickhouse_url, user="compatible_reader", password=PASSWORD)
    with pytest.raises(Error, match="SERVER_ERROR: Code: 395"):
        list(client.stream(FAILS_LATE + "JSONCompactEachRow"))


@pytest.mark.parametrize("output", ["TabSeparated", "RowBinary"])
def test_rows_that_the_server_had_buffered_stay_out_of_the_message(client, output):
    sql = "SELECT repeat('private', 20), sleep(0.01), throwIf(number = 200000) FROM numbers()"
    with pytest.raises(Error, match=r"^SERVER_ERROR: Code: 395.*\(version .*\)$") as raised:
        list(client.stream(f"{sql} FORMAT {output}"))
    assert len(raised.value.message) < 1000


def test_a_long_message_is_whole(client):
    with pytest.raises(Error, match=r"^SERVER_ERROR: Code: 47.*\(version .*\)$") as raised:
        client.query(f"SELECT nothing, '{'x' * 100_000}'")
    assert len(raised.value.message) > 90_000


def slow_query():
    """A read that is silent for a minute, and a condition that finds it in system.processes."""
    marker = uuid.uuid4().hex
    sql = f"SELECT '{marker}', sum(sleep(0.05)) FROM numbers(1200 * 65409)"
    return sql, f"startsWith(query, 'SELECT \\'{marker}')"


def running(url, condition):
    sql = f"SELECT count() FROM system.processes WHERE {condition}"
    return int(clickhouse_server.query(url, sql))


def assert_stops(url, condition):
    deadline = time.monotonic() + 30
    while running(url, condition):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_read_that_times_out_leaves_no_copy_running(Client, clickhouse_url, login):
    def on_retry(*_):
        copies.append(running(clickhouse_url, condition))

    copies, (sql, condition) = [], slow_query()
    settings = {"session_id": str(uuid.uuid4())}
    client = Client(clickhouse_url, **login, timeout=0.5, retries=2, on_retry=on_retry)
    with pytest.raises(Error, match=r"CONNECTION_FAILED.*timed out"):
        client.query(sql, settings=settings)
    assert max(copies) <= 1
    assert_stops(clickhouse_url, condition)


def test_an_abandoned_stream_stops(clickhouse_url, client):
    query_id = f"it's {uuid.uuid4()}"
    # It sends enough to begin the reply, and then nothing that would meet the closed connection.
    sql = "SELECT rand64() FROM numbers(1200 * 65409) WHERE number < 200000 OR sleep(0.05)"
    condition = f"query_id = $${query_id}$$"
    for _ in client.stream(f"{sql} FORMAT RowBinary", settings={"query_id": query_id}):
        assert running(clickhouse_url, condition) == 1
        break
    assert_stops(clickhouse_url, condition)


LEAVES_STREAMS_OPEN = """
import os, sys
from tightwire.clickhouse import Client

sys.stderr = sys.stdout
client = Client(sys.argv[1])
chunks = client.stream("SELECT rand64() FROM numbers(5000000) FORMAT RowBinary")
first = next(chunks)
if os.fork() == 0:
    sys.exit()
os.wait()
print(len(first) + sum(map(len, chunks)))
chunks = client.stream("SELECT rand64() FROM numbers() FORMAT RowBinary")
next(chunks)
"""


def test_an_exit_with_an_open_stream_is_quiet_and_spares_the_parents_query(clickhouse_url):
    assert run([sys.executable, "-c", LEAVES_STREAMS_OPEN, clickhouse_url]) == b"40000000\n"


@pytest.mark.parametrize(
    ("limit", "code"), [({"max_execution_time": 0.1}, 159), ({"max_memory_usage": 10**6}, 241)]
)
def test_a_querys_own_limit_is_not_retried(Client, clickhouse_url, limit, code):
    with pytest.raises(Error) as raised:
        Client(clickhouse_url).query("SELECT uniqExact(number) FROM numbers()", settings=limit)
    assert (raised.value.server_code, raised.value.attempts) == (code, 1)


def test_progress_headers_may_be_any_number(Client, clickhouse_url):
    settings = {"send_progress_in_http_headers": 1, "http_headers_progress_interval_ms": 1}
    settings |= {"interactive_delay": 1, "max_block_size": 1}
    sql = "SELECT sum(sleep(0.002)) FROM numbers(300)"
    assert Client(clickhouse_url).query(sql, settings=settings) == b"0\n"


def test_settings_in_the_url_do_not_reach_the_probe(Client, clickhouse_url):
    result = Client(f"{clickhouse_url}/?default_format=Parquet").query("SELECT 1")
    assert result.startswith(b"PAR1")


def test_ping_checks_the_server_and_the_log_in(Client, clickhouse_url, client):
    assert client.ping()
    assert not Client(clickhouse_url, user=USER, password="not the one").ping()
    with mock_http.scripted((200, b"OK"), version=None) as other:
        assert not Client(other.url).ping()


def test_several_roles(Client, clickhouse_url):
    def roles(client, **options):
        return (
            client.query("SELECT arrayJoin(arraySort(currentRoles()))", **options).decode().split()
        )

    login = {"user": USER_WITH_ROLES, "password": PASSWORD}
    client = Client(f"{clickhouse_url}/?role={ROLES[0]}&role={ROLES[1]}", **login)
    assert roles(client) == ROLES[:2]
    assert roles(client, settings={"role": ROLES[1:]}) == ROLES[1:]
    assert roles(client, settings={"role": ROLES[2]}) == ROLES[2:]


def test_headers_reach_the_server(Client, clickhouse_url):
    headers = {"X-ClickHouse-User": USER, "X-ClickHouse-Key": PASSWORD}
    assert Client(clickhouse_url, headers=headers).query("SELECT user()") == f"{USER}\n".encode()


def test_a_client_certificate_and_a_forward_proxy(Client, clickhouse_url, tmp_path):
    context, files = mock_http.mutually_certified("127.0.0.1", tmp_path)
    with fault_proxy.running(clickhouse_url, tls=context) as secure:
        assert Client(secure.url, **files).query("SELECT 1") == b"1\n"
        with pytest.raises(Error, match="CONNECTION_FAILED"):
            Client(secure.url, ca_file=files["ca_file"], retries=0).query("SELECT 1")
        for url in (clickhouse_url, secure.url):
            with forward_proxy.running(url, login="me:open sesame") as proxy:
                address = proxy.url.replace("//", "//me:open%20sesame@")
                assert Client(url, proxy=address, **files).query("SELECT 1") == b"1\n"
                assert proxy.requests
                with pytest.raises(Error, match="407"):
                    Client(url, proxy=proxy.url, retries=0, **files).query("SELECT 1")
