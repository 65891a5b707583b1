"""Rows in Python, judged by the real server."""

import json
import os
import sys
from datetime import UTC, datetime

import pytest

import tightwire
from support import clickhouse_server, clients, fault_proxy, vectors
from support.process import peak_memory
from support.row_values import natural
from tightwire import clickhouse

SEEDS = int(os.environ.get("TIGHTWIRE_ROWS_SEEDS", "12"))
LENIENT = {
    "allow_suspicious_variant_types": 1,
    "allow_suspicious_low_cardinality_types": 1,
}
# The server's random structures have none of these.
RARE_TYPES = (
    "a BFloat16, b Time, c Time64(9), d Array(Variant(Int8, Int64, String, Array(Date))),"
    " e Dynamic(max_types=2), f JSON(max_dynamic_paths=3, k UInt8), g Map(String, Array(Dynamic)),"
    " h Tuple(j JSON, p Polygon), i DateTime('Asia/Kolkata'), k Nullable(Tuple(Bool, IPv6))"
)
# Every value of these has a natural form in Python.
NATURAL_TYPES = (
    "a Int256, b UInt64, c Float64, d Decimal(50, 20), e String, f FixedString(3), g UUID, h IPv4,"
    " i IPv6, j Date32, k DateTime64(6, 'America/New_York'), l Time64(3), m Enum8('x' = -1),"
    " n Array(LowCardinality(Nullable(String))), o Tuple(a Bool, b Array(Tuple(Date, Int8)))"
)


@pytest.fixture
def client(Client, clickhouse_url):
    with Client(clickhouse_url, settings=LENIENT) as client:
        yield client


@pytest.fixture
def table(client):
    """Creates a table from its columns, and returns its name."""
    client.query("CREATE DATABASE rows")
    names = (f"rows.t{number}" for number in range(1000))

    def create(columns, engine="Log", **settings):
        name = next(names)
        client.query(f"CREATE TABLE {name} ({columns}) ENGINE = {engine}", settings=settings)
        return name

    yield create
    client.query("DROP DATABASE rows")


def content(client, table):
    return client.query(f"SELECT * FROM {table} FORMAT TSV")


def assert_copies(client, table, structure, seed, **options):
    source, copy = table(structure, "Memory"), table(structure, "Memory")
    random = "SELECT * FROM generateRandom({structure:String}, {seed:UInt32}, 8, 3) LIMIT 60"
    client.query(f"INSERT INTO {source} {random}", params={"structure": structure, "seed": seed})
    rows = client.query_rows(f"SELECT * FROM {source}", **options)
    assert client.insert_rows(copy, rows).written_rows == 60
    assert content(client, copy) == content(client, source)
    return source, copy


@clients.only_sync
@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_types_and_values_insert_back_unchanged(client, table, seed):
    structure = client.query(f"SELECT generateRandomStructure(12, {seed}) FORMAT TSVRaw").decode()
    assert_copies(client, table, structure, seed, exact=True, tuples=seed % 2 == 0)


@clients.only_sync
@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_variant_dynamic_and_json_keep_their_types(client, table, seed):
    tables = assert_copies(client, table, RARE_TYPES, seed, exact=True)
    types = "arrayMap(v -> variantType(v), d), dynamicType(e), JSONAllPathsWithTypes(f)"
    first, second = (client.query(f"SELECT {types} FROM {name}") for name in tables)
    assert first == second


def test_natural_values_insert_back_unchanged(client, table):
    assert_copies(client, table, NATURAL_TYPES, 1)


@clients.only_sync
def test_a_row_stores_what_its_json_stores(client, table):
    """The server wrote each vector's Native bytes from the same values as JSONEachRow."""
    for case in vectors.load("rows", "types"):
        if not case["needs_exact"]:
            name = table(f"v {case['type']}", "Memory", flatten_nested=0)
            client.insert_rows(name, [{"v": natural(value)} for value in case["values"]])
            expected = table(f"v {case['type']}", "Memory", flatten_nested=0)
            client.insert(f"INSERT INTO {expected} FORMAT Native", vectors.build(case["native"]))
            assert content(client, name) == content(client, expected), case["id"]


def test_naive_times_are_in_the_zone_of_the_column_or_else_the_server(client, table):
    columns = "a DateTime, b DateTime64(3, 'Europe/Berlin')"
    times = ["2024-07-01 12:00:00", "2024-10-27 02:30:00", "2024-11-03 01:30:00"]
    times += ["2024-03-31 02:30:00", "2024-03-10 02:30:00"]  # Clocks skipped these.
    settings = {"session_timezone": "America/New_York"}
    texts = [{"a": text, "b": text} for text in times]
    judge, from_text, from_objects = table(columns), table(columns), table(columns)
    lines = "\n".join(map(json.dumps, texts))
    client.insert(f"INSERT INTO {judge} FORMAT JSONEachRow", lines, settings=settings)
    client.insert_rows(from_text, texts, settings=settings)
    objects = [(datetime.fromisoformat(text),) * 2 for text in times]
    client.insert_rows(from_objects, objects, settings=settings)
    assert content(client, from_text) == content(client, from_objects) == content(client, judge)


def test_a_missing_key_gets_the_default_row_by_row(client, table):
    columns = (
        "id UInt8, twice UInt16 DEFAULT id * 2, note Nullable(String) DEFAULT 'none', plain String,"
        " tags Array(UInt8) DEFAULT [id], kind Enum8('b' = 2, 'a' = 1), raw String EPHEMERAL 'r',"
        " size UInt8 DEFAULT length(raw), made UInt8 MATERIALIZED id"
    )
    rows = [{"id": 1}, {"id": 2, "twice": 0, "note": None, "raw": "abc"}, {"id": 3, "tags": []}]
    rows += [{"id": 4, "size": 9}, {"id": 5}]
    ours, judge = table(columns), table(columns)
    client.insert_rows(ours, rows)
    names = "id, twice, note, plain, tags, kind, raw, size"
    client.insert(
        f"INSERT INTO {judge} ({names}) FORMAT JSONEachRow", "\n".join(map(json.dumps, rows))
    )
    assert content(client, ours) == content(client, judge)
    with pytest.raises(tightwire.DataError, match="MATERIALIZED"):
        client.insert_rows(ours, [{"id": 1, "made": 1}])


def test_keys_that_come_and_go_do_not_make_a_block_each(client, table):
    columns = (
        "id UInt32, twice UInt32 DEFAULT id * 2, kind LowCardinality(String) DEFAULT toString(id),"
        " note Nullable(String) DEFAULT 'none', level Enum8('a' = 1, 'b' = 2) DEFAULT 'b'"
    )
    optional = [("twice", 0, 2), ("kind", "", 3), ("level", "a", 5), ("note", None, 1000)]
    rows = [
        {"id": number} | {key: value for key, value, step in optional if number % step == 0}
        for number in range(5000)
    ]
    ours, judge = table(columns), table(columns)
    assert client.insert_rows(ours, rows).raw_bytes < 30 * len(rows)
    client.insert(f"INSERT INTO {judge} FORMAT JSONEachRow", "\n".join(map(json.dumps, rows)))
    assert content(client, ours) == content(client, judge)


def test_a_bad_row_after_many_good_ones_sends_nothing(client, table):
    name = table("id UInt16, text String")
    with pytest.raises(tightwire.DataError) as caught:
        client.insert_rows(name, ((number, "x" * 100) for number in range(70_000)))
    assert (caught.value.code, caught.value.row, caught.value.column) == (
        "INVALID_ROW",
        65536,
        "id",
    )
    assert client.query_rows(f"SELECT count() AS n FROM {name}") == [{"n": 0}]


@pytest.mark.parametrize(
    "change",
    [
        "MODIFY COLUMN big UInt32",
        "MODIFY COLUMN at DateTime64(0)",
        "MODIFY COLUMN note String DEFAULT ''",
        "DROP COLUMN big",
        "RENAME COLUMN big TO large",
    ],
)
def test_a_table_altered_after_the_look_gives_an_error(client, table, change):
    columns = "id UInt8, big UInt64, at DateTime64(6), note Nullable(String)"
    name = table(columns, "MergeTree ORDER BY id")

    def rows():
        client.query(f"ALTER TABLE {name} {change}")
        yield 1, 2**32 + 6, datetime.now(UTC), None

    with pytest.raises(tightwire.Error) as caught:
        client.insert_rows(name, rows(), settings={"input_format_skip_unknown_fields": 1})
    assert caught.value.server_code
    assert client.query_rows(f"SELECT * FROM {name}") == []


@pytest.mark.parametrize(
    ("before", "after", "value", "stored"),
    [
        ("Decimal(9, 2)", "Decimal(4, 2)", "1234567.89", b"1234567.89\n"),
        ("UInt8", "Bool", 7, b"true\n"),
        ("Tuple(a Int8, b Int8)", "Tuple(b Int8, a Int8)", {"a": 1, "b": 2}, b"(1,2)\n"),
    ],
)
def test_the_changes_of_type_that_the_server_misses(client, table, before, after, value, stored):
    name = table(f"v {before}", "MergeTree ORDER BY ()")

    def rows():
        client.query(f"ALTER TABLE {name} MODIFY COLUMN v {after}")
        yield (value,)

    client.insert_rows(name, rows())
    assert content(client, name) == stored


def test_odd_names_stay_names(client, table):
    columns = "`x\\`) y` UInt8, `__proto__` String, `{p:é} format x --` Int8"
    client.query(f"CREATE TABLE rows.`a.b\\`'; --` ({columns}) ENGINE Log")
    row = {"x`) y": 1, "__proto__": "data", "{p:é} format x --": -1}
    for name in ("rows.a.b`'; --", 'rows."a.b`\'; --"'):
        client.insert_rows(name, [row])
    assert client.query_rows("SELECT * FROM rows.`a.b\\`'; --`") == [row, row]


def test_columns_order_tuples_and_skip_a_type_that_is_not_supported(client, table):
    name = table("a UInt8, state AggregateFunction(sum, UInt8), b String", "Memory")
    client.insert_rows(name, [("x", 1)], columns=["b", "a"])
    assert client.query_rows(f"SELECT a, b FROM {name}", tuples=True) == [(1, "x")]
    with pytest.raises(tightwire.DataError, match=r"AggregateFunction.*finalizeAggregation"):
        client.query_rows(f"SELECT * FROM {name}")
    assert client.insert_rows(name, []).raw_bytes == 0


def test_reads_work_under_every_profile(clickhouse_url, clickhouse_user):
    client = clickhouse.Client(
        clickhouse_url, user=clickhouse_user, password=clickhouse_server.PASSWORD
    )
    sql = """SELECT toDateTime(0, 'Asia/Tokyo') AS at, '{"a":{"b":1},"a.b.c":2}'::JSON AS j,
        {n:UInt8} AS n"""
    [row] = client.query_rows(sql, params={"n": 7})
    assert (row["at"].isoformat(), row["n"]) == ("1970-01-01T09:00:00+09:00", 7)
    assert row["j"] == {"a": {"b": 1, "b.c": 2}}
    assert list(client.stream_rows(sql, params={"n": 7})) == [row]


# The bytes of the last two would read as a result without rows.
@pytest.mark.parametrize("name", ["JSONEachRow", "Null", "RowBinary"])
def test_a_query_with_a_format_of_its_own_is_explained(client, name):
    for read in (client.query_rows, client.stream_rows):
        with pytest.raises(tightwire.DataError, match=f"remove FORMAT {name}"):
            list(read(f"SELECT toUInt16(0) FORMAT {name} -- A comment."))
    assert client.query_rows("SELECT 1 AS format ORDER BY format DESC") == [{"format": 1}]


def test_columns_of_one_name_need_tuples(client):
    with pytest.raises(tightwire.DataError, match="same name"):
        client.query_rows("SELECT 1 AS a, a")
    assert client.query_rows("SELECT 1 AS a, a", tuples=True) == [(1, 1)]


def test_totals_and_extremes_are_not_rows(client):
    sql = "SELECT number % 2 AS k, count() FROM numbers(4) GROUP BY k WITH TOTALS ORDER BY k"
    assert client.query_rows(sql, tuples=True, settings={"extremes": 1}) == [(0, 2), (1, 2)]


def test_a_stream_that_fails_midway_raises_after_true_rows(client):
    sql = "SELECT number, rand64(), throwIf(number = 400000) FROM numbers(500000)"
    numbers = []
    with pytest.raises(tightwire.Error) as caught:
        numbers.extend(row[0] for row in client.stream_rows(sql, tuples=True))
    assert caught.value.code == "SERVER_ERROR"
    assert numbers == list(range(len(numbers)))


def test_an_insert_in_doubt_is_retried_only_with_a_token(Client, clickhouse_url, client, table):
    name = table(
        "id UInt8", "MergeTree ORDER BY id SETTINGS non_replicated_deduplication_window = 9"
    )
    with fault_proxy.running(clickhouse_url) as proxy:
        proxied = Client(proxy.url)

        def rows(number):
            proxy.plan = iter(["unavailable_after_storing"])
            yield (number,)

        assert proxied.insert_rows(name, rows(1), dedup_token="one").attempts == 2
        with pytest.raises(tightwire.Error, match="OUTCOME_UNKNOWN"):
            proxied.insert_rows(name, rows(2))
    assert client.query_rows(f"SELECT id FROM {name} ORDER BY id", tuples=True) == [(1,), (2,)]


COPY = """
import sys
from tightwire import clickhouse
client = clickhouse.Client(sys.argv[1])
sql = f"SELECT repeat(toString(number), 150) AS text FROM numbers({sys.argv[3]})"
client.insert_rows(sys.argv[2], client.stream_rows(sql, settings={"max_block_size": 5000}))
"""


@clients.only_sync
def test_memory_is_flat_at_ten_times_the_rows(clickhouse_url, table):
    command = [sys.executable, "-c", COPY, clickhouse_url, table("text String", "Null")]
    few, many = (peak_memory([*command, rows], check=True)[1] for rows in (15_000, 150_000))
    assert many < few + 40
