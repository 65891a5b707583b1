"""What an inserter reports as stored is in the real server's table, once."""

import collections
import contextlib
import json
import struct
import sys

import pytest

from support import clickhouse_server, fault_proxy
from support.batches import Flushes
from support.process import run
from tightwire import Error

DEDUPLICATING = "MergeTree ORDER BY id SETTINGS non_replicated_deduplication_window = 1000"
DEFAULTS = "id UInt32, name String DEFAULT 'nobody', score Nullable(UInt8) DEFAULT 9"


@pytest.fixture
def client(Client, clickhouse_url):
    with Client(clickhouse_url) as client:
        yield client


@pytest.fixture
def table(clickhouse_url):
    with clickhouse_server.table(clickhouse_url, DEFAULTS, DEDUPLICATING) as name:
        yield name


@pytest.fixture
def stored(clickhouse_url, table):
    """Reads the table without tightwire."""

    def read(columns="*"):
        sql = f"SELECT {columns} FROM {table} ORDER BY id FORMAT JSONCompactEachRow"
        return list(map(json.loads, clickhouse_server.query(clickhouse_url, sql).splitlines()))

    return read


def test_a_bad_row_raises_at_its_own_call_and_the_batch_goes_on(client, table, stored):
    flushes = Flushes()
    with client.inserter(table, max_age=None, on_flush=flushes) as inserter:
        inserter.add((1, "a", None), mark=1)
        for row, column in [({"id": 2, "name": "b", "score": 256}, "score"), ({"x": 1}, "x")]:
            with pytest.raises(Error) as raised:
                inserter.add(row, mark=2)
            assert (raised.value.code, raised.value.column) == ("INVALID_ROW", column)
        inserter.add(collections.namedtuple("Row", "score id")(5, 3), mark=3)
    assert stored() == [[1, "a", None], [3, "nobody", 5]]
    assert flushes.marks == [[1, 3]]
    assert flushes.results[0].written_rows == 2


def test_rows_with_differing_keys_get_their_defaults_in_every_batch(client, table, stored):
    def row(number):
        is_regular = 3000 <= number < 6000
        name = {"name": "a"} if is_regular or number % 2 else {}
        return {"id": number} | name | ({"score": None} if number % 1000 else {})

    rows = [row(number) for number in range(7000)]
    with client.inserter(table, max_rows=3000, max_age=None) as inserter:
        for each in rows:
            inserter.add(each)
    assert stored() == [[it["id"], it.get("name", "nobody"), it.get("score", 9)] for it in rows]


@pytest.mark.parametrize("format", [None, "TSV"])
def test_a_batch_of_several_chunks(client, table, stored, format):
    flushes, name = Flushes(), "x" * 100_000
    options = {"format": format, "columns": ["name", "id"], "max_age": None, "on_flush": flushes}
    with client.inserter(table, max_bytes=9_000_000, **options) as inserter:
        for number in range(100):
            inserter.add(f"{name}\t{number}" if format else (name, number))
    assert [result.rows for result in flushes.results] == [90, 10]
    assert stored("id, length(name) = 100000") == [[number, 1] for number in range(100)]


@pytest.mark.parametrize(
    ("format", "rows"),
    [
        ("JSONEachRow", ['{"id":1,"name":"é"}', '\ufeff{"id":2,"name":"id"}\r\n']),
        ("jsoncompacteachrow", ['[1,"é"]', '[2,\n"id"]']),
        ("CSV", ["1,é", '\ufeff2,"id"\r\n']),
        ("TSV", ["1\té", "2\tid\n"]),
        ("TSKV", ["id=1\tname=é", "id=2\tname=id"]),
        ("Values", ["(1,'é')", "(2,'id')"]),
        ("RowBinary", [struct.pack("<I3p", 1, "é".encode()), struct.pack("<I3p", 2, b"id")]),
    ],
)
def test_serialised_rows_stay_apart(client, table, stored, format, rows):
    with client.inserter(table, format=format, columns=["id", "name"]) as inserter:
        for row in rows:
            inserter.add(row)
    assert stored() == [[1, "é", 9], [2, "id", 9]]


@pytest.mark.parametrize("format", ["CSV", "TSV"])
def test_a_row_that_looks_like_a_header_is_stored(client, table, stored, format):
    with client.inserter(table, format=format, columns=["name"]) as inserter:
        for row in ("name", "String", ""):
            inserter.add(row)
    assert len(stored()) == 3


@pytest.mark.parametrize(
    ("format", "rows"), [("CSV", ['1,"a', '2,b"']), ("Values", ["(1,'a');", "(2,'b')"])]
)
def test_a_batch_that_the_server_did_not_write_whole_is_in_doubt(client, table, format, rows):
    flushes = Flushes()
    options = {"columns": ["id", "name"], "max_age": None, "on_flush": flushes}
    inserter = client.inserter(table, format=format, **options)
    for mark, row in enumerate(rows):
        inserter.add(row, mark)
    with pytest.raises(Error, match="wrote 1 of the batch's 2 rows") as raised:
        inserter.close()
    assert (raised.value.marks_in_doubt, flushes.marks) == ([0, 1], [])


def test_the_user_may_let_the_server_skip_rows(client, table):
    flushes, settings = Flushes(), {"input_format_allow_errors_num": 5}
    options = {"max_age": None, "on_flush": flushes, "settings": settings}
    with client.inserter(table, format="TSV", columns=["id"], **options) as inserter:
        for row in "1x2":
            inserter.add(row)
    assert (flushes.results[0].rows, flushes.results[0].written_rows) == (3, 2)


@pytest.mark.parametrize("dedup", [False, True])
def test_equal_batches_are_all_stored(client, table, stored, dedup):
    with client.inserter(table, max_rows=1, dedup=dedup) as inserter:
        for _ in range(3):
            inserter.add({"id": 1})
    assert stored("id") == [[1]] * 3


def test_a_new_column_is_left_to_its_default(client, table, stored):
    with client.inserter(table) as inserter:
        client.query(f"ALTER TABLE {table} ADD COLUMN extra UInt8 DEFAULT 7 FIRST")
        inserter.add((1, "a", 1))
    assert stored() == [[7, 1, "a", 1]]


@pytest.mark.parametrize(
    ("before", "value", "change"),
    [
        ("UInt8", 200, "MODIFY COLUMN x Int8"),
        ("UInt8", 200, "MODIFY COLUMN x Bool"),
        ("UInt8", 200, "MODIFY COLUMN x DEFAULT 5"),
        ("UInt8", 200, "DROP COLUMN x"),
        ("Tuple(a UInt8, b UInt8)", {"a": 1, "b": 2}, "MODIFY COLUMN x Tuple(b UInt8, a UInt8)"),
    ],
)
def test_a_batch_for_a_column_that_has_changed_is_not_sent(
    client, clickhouse_url, before, value, change
):
    with clickhouse_server.table(clickhouse_url, f"id UInt8, x {before}", DEDUPLICATING) as table:
        inserter = client.inserter(table, max_age=None)
        inserter.add((1, value), mark=1)
        client.query(f"ALTER TABLE {table} {change}")
        with pytest.raises(Error, match="the table was altered") as raised:
            inserter.close()
        assert client.query(f"SELECT count() FROM {table}") == b"0\n"
    error = raised.value
    assert (error.column, error.marks_in_doubt, error.marks_unsent) == ("x", [], [1])


def test_a_missing_table_is_an_error(client):
    with pytest.raises(Error) as raised, client.inserter("no_such_table") as inserter:
        inserter.add((1,))
    assert raised.value.server_code == 60


def test_with_dedup_each_row_is_stored_once_through_every_fault(
    Client, clickhouse_url, table, stored
):
    faults = [it for it in fault_proxy.FAULTS if "stall" not in it and it != "refuse"]
    flushes = Flushes()
    with fault_proxy.running(clickhouse_url) as proxy, Client(proxy.url, retry_for=60) as client:
        with client.inserter(table, max_rows=10, dedup=True, on_flush=flushes) as inserter:
            inserter.add({"id": 0}, mark=0)
            # Each batch takes a DESCRIBE, an insert that meets a fault, and its retry.
            proxy.plan = (step for fault in faults for step in (None, fault, None))
            for number in range(1, 100):
                inserter.add({"id": number}, mark=number)
        assert set(proxy.seen) == {None, *faults}
    assert stored("id") == [[number] for number in range(100)]
    assert [mark for marks in flushes.marks for mark in marks] == list(range(100))


def test_without_dedup_a_lost_reply_is_never_retried(Client, clickhouse_url, table, stored):
    with fault_proxy.running(clickhouse_url, [None, "reset_after_storing"]) as proxy:
        inserter = Client(proxy.url).inserter(table, format="TSV", columns=["id"], max_rows=1)
        with pytest.raises(Error) as raised:
            for number in range(10):
                inserter.add(str(number), mark=number)
    assert (raised.value.code, raised.value.marks_in_doubt) == ("OUTCOME_UNKNOWN", [1])
    assert raised.value.marks_unsent in ([], [2])
    assert stored("id") == [[0], [1]]


def test_a_stored_batch_is_in_doubt_if_on_retry_gives_up_later(
    Client, clickhouse_url, table, stored
):
    def on_retry(error, delay):
        if error.code == "CONNECTION_FAILED":
            raise error
        running.close()

    with contextlib.ExitStack() as running:
        plan = fault_proxy.running(clickhouse_url, ["reset_after_storing"], inserts_only=True)
        client = Client(running.enter_context(plan).url, on_retry=on_retry)
        with pytest.raises(Error) as raised, client.inserter(table, dedup=True) as inserter:
            inserter.add({"id": 1}, mark=1)
    assert stored("id") == [[1]]
    assert (raised.value.marks_in_doubt, raised.value.marks_unsent) == ([1], [])


CTRL_C_IN_ADD = """
import _thread, decimal, functools, operator, signal, sys
from tightwire import clickhouse

signal.signal(signal.SIGINT, signal.default_int_handler)
with clickhouse.Client(sys.argv[1]).inserter(sys.argv[2]) as inserter:
    for row in [{"day": "2024-01-01"}, {"anything": 1}, {"price": decimal.Decimal(1)}]:
        add = functools.partial(inserter.add, row)
        try:
            # No Python code runs between the two calls, so the signal is handled inside `add`.
            list(map(operator.call, [_thread.interrupt_main, add]))
        except KeyboardInterrupt:
            print("interrupted")
"""


def test_ctrl_c_while_a_value_is_encoded_is_not_taken_for_a_bad_row(clickhouse_url):
    columns = "day Date, anything Dynamic, price Decimal(9, 2)"
    with clickhouse_server.table(clickhouse_url, columns) as table:
        printed = run([sys.executable, "-c", CTRL_C_IN_ADD, clickhouse_url, table])
    assert printed.split() == [b"interrupted"] * 3
