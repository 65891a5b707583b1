"""The Python client never stores a row twice, and says what it knows about a failed write."""

import concurrent.futures
import contextlib
import gzip
import os
import time

import pytest

from support import clickhouse_server, client_checks, fault_proxy
from support.clickhouse_server import COMPATIBLE_USER, PASSWORD, READONLY_USER, USER
from tightwire import Error

FAULTED_INSERTS = int(os.environ.get("TIGHTWIRE_FAULTED_INSERTS", "250"))


@pytest.fixture(params=[USER, COMPATIBLE_USER])
def client(Client, request, clickhouse_url):
    with Client(clickhouse_url, user=request.param, password=PASSWORD) as client:
        yield client


@pytest.fixture
def table(clickhouse_url):
    with clickhouse_server.table(clickhouse_url, client_checks.COLUMNS) as name:
        yield name


@contextlib.contextmanager
def table_with_view(url, condition):
    """Yields a table, and another that a view fills with the rows that meet `condition`."""
    columns, engine = client_checks.COLUMNS, "MergeTree ORDER BY batch"
    with (
        clickhouse_server.table(url, columns, engine) as source,
        clickhouse_server.table(url, columns) as target,
    ):
        select = f"SELECT * FROM {source} WHERE {condition}"
        select += " SETTINGS allow_custom_error_code_in_throwif = 1"
        sql = f"CREATE MATERIALIZED VIEW {source}_view TO {target} AS {select}"
        clickhouse_server.query(url, sql, allow_custom_error_code_in_throwif=1)
        try:
            yield source, target
        finally:
            clickhouse_server.query(url, f"DROP TABLE {source}_view")


def count(url, table):
    return int(clickhouse_server.query(url, f"SELECT count() FROM {table}"))


def failure(work, *args, **options):
    with pytest.raises(Error) as raised:
        work(*args, **options)
    return raised.value.code, raised.value.server_code, raised.value.attempts


def test_a_result_has_the_servers_count_and_query_id(clickhouse_url, client):
    with clickhouse_server.table(clickhouse_url, "id String") as table:
        sql = f"INSERT INTO {table} SELECT queryID() FROM input('x UInt8') FORMAT CSV"
        result = client.insert(sql, "1\n2\n")
        assert client.query(f"SELECT * FROM {table}").decode().split() == [result.query_id] * 2
        assert client.insert(sql, "1\n", settings={"query_id": "mine"}).query_id == "mine"
    assert result.written_rows == 2


def test_a_read_only_user_is_refused_once(Client, clickhouse_url, table):
    client = Client(clickhouse_url, user=READONLY_USER, password=PASSWORD)
    sql = f"INSERT INTO {table} FORMAT CSV"
    assert failure(client.insert, sql, "1,1\n") == ("SERVER_ERROR", 164, 1)


def test_code_202_from_a_view_is_not_retried(clickhouse_url, client):
    busy = "throwIf(line = 1, 'Too many simultaneous queries. Maximum: 1', toInt32(202))"
    with table_with_view(clickhouse_url, f"NOT {busy}") as (source, _):
        sql = f"INSERT INTO {source} FORMAT CSV"
        assert failure(client.insert, sql, "1,1\n") == ("OUTCOME_UNKNOWN", 202, 1)
        assert count(clickhouse_url, source) <= 1


def test_code_202_at_admission_is_retried(Client, clickhouse_url, client, table):
    def admit(error, _):
        refusals.append(error.server_code)
        running.close()

    refusals = []
    running = client.stream("SELECT rand64() FROM system.numbers")
    next(running)
    login = {"user": client.query("SELECT currentUser()").decode().strip(), "password": PASSWORD}
    limited = Client(clickhouse_url, **login, on_retry=admit, retry_for=60)
    settings = {"max_concurrent_queries_for_user": 1}
    limited.insert(f"INSERT INTO {table} FORMAT CSV", "1,1\n", settings=settings)
    assert set(refusals) == {202}
    assert count(clickhouse_url, table) == 1


def test_too_many_partitions_is_a_definite_refusal(clickhouse_url, client):
    engine = "MergeTree PARTITION BY x ORDER BY x"
    with clickhouse_server.table(clickhouse_url, "x UInt8", engine) as table:
        sql, rows = f"INSERT INTO {table} FORMAT CSV", (f"{x}\n" for x in range(200))
        assert failure(client.insert, sql, rows, dedup_token="a") == ("SERVER_ERROR", 252, 1)
        assert count(clickhouse_url, table) == 0


def test_a_cancelled_write_has_an_unknown_outcome(clickhouse_url, client, table):
    sql = f"INSERT INTO {table} SELECT 1, sleep(0.05) FROM system.numbers SETTINGS max_block_size=1"
    with concurrent.futures.ThreadPoolExecutor() as pool:
        outcome = pool.submit(failure, client.query, sql, settings={"query_id": table})
        while not outcome.done():
            # The server refuses this while the write has not begun, and once it has ended.
            kill = f"KILL QUERY WHERE query_id = '{table}'"
            reply = clickhouse_server.post(clickhouse_url, kill.encode())
            assert reply.status == 200 or b"NOTHING_TO_KILL" in reply.data, reply.data
            time.sleep(0.05)
    assert outcome.result() == ("OUTCOME_UNKNOWN", 394, 1)


@pytest.mark.parametrize(("window", "copies"), [(100, 1), (0, 2)])
def test_a_retry_is_dropped_only_by_a_table_that_deduplicates(
    Client, clickhouse_url, window, copies
):
    engine = f"MergeTree ORDER BY x SETTINGS non_replicated_deduplication_window = {window}"
    with (
        clickhouse_server.table(clickhouse_url, "x UInt8", engine) as table,
        fault_proxy.running(clickhouse_url, ["unavailable_after_storing"]) as proxy,
    ):
        sql = f"INSERT INTO {table} FORMAT TSV"
        assert Client(proxy.url).insert(sql, "1\n", dedup_token="day-1").attempts == 2
        assert count(clickhouse_url, table) == copies


def test_a_gzip_file_is_decompressed_and_other_suffixes_are_refused(client, table, tmp_path):
    sql = f"INSERT INTO {table} FORMAT CSVWithNames"
    packed = gzip.compress(b"batch,line\n1,1\n") + gzip.compress(b"2,2\n")
    for name, content, code in [
        ("cut.csv.gz", packed[:-9], "TRUNCATED"),
        ("plain.csv.gz", b"batch,line\n1,1\n", "CORRUPT"),
        ("rows.csv.zst", packed, "INVALID_ARGUMENT"),
    ]:
        (tmp_path / name).write_bytes(content)
        assert failure(client.insert, sql, tmp_path / name)[0] == code
    (tmp_path / "rows.CSV.GZ").write_bytes(packed)
    assert client.insert(sql, tmp_path / "rows.CSV.GZ").written_rows == 2
    assert client.query(f"SELECT count() FROM {table}") == b"2\n"


def test_an_insert_outlasts_a_restart(Client):
    def restart(error, _):
        if error.attempts == 3:
            server.start()

    with clickhouse_server.private() as server:
        client = Client(server.url, retries=0, retry_for=60, on_retry=restart)
        client.query("CREATE TABLE t (x UInt8) ENGINE = MergeTree ORDER BY x")
        server.kill()
        assert not client.ping()
        assert client.insert("INSERT INTO t FORMAT CSV", "1\n").attempts == 4
        assert client.ping() and count(server.url, "t") == 1


def test_inserts_with_faults_store_nothing_twice(Client, clickhouse_url):
    def insert(batch):
        try:
            client.insert(f"INSERT INTO {source} FORMAT TabSeparated", client_checks.rows_of(batch))
        except Error as error:
            return error.code
        return "stored"

    # The view refuses every tenth batch as too busy, when the table may already have it.
    busy = "throwIf(batch % 10 = 0, 'Too many simultaneous queries. Maximum: 1', toInt32(202))"
    plan = fault_proxy.at_random(client_checks.FAULT_SHARE, fault_proxy.FAULTS)
    with (
        table_with_view(clickhouse_url, f"NOT {busy}") as (source, target),
        fault_proxy.running(clickhouse_url, plan) as proxy,
    ):
        client = Client(proxy.url, timeout=2, block_size=12)
        with concurrent.futures.ThreadPoolExecutor(16) as pool:
            outcomes = list(pool.map(insert, range(FAULTED_INSERTS)))
        print({outcome: outcomes.count(outcome) for outcome in set(outcomes)})
        for table in (source, target):
            client_checks.assert_exactly_once(clickhouse_url, table, outcomes)
    assert set(proxy.seen) == {None, *fault_proxy.FAULTS}
