"""Arrow streams and pandas frames, judged by the real server."""

import json
import os
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tightwire
from support import clickhouse_server, clients
from support.process import peak_memory, run
from tightwire import clickhouse

SEEDS = int(os.environ.get("TIGHTWIRE_ROWS_SEEDS", "8"))
LENIENT = {
    "allow_suspicious_variant_types": 1,
    "allow_suspicious_low_cardinality_types": 1,
    "flatten_nested": 0,
}
# The server's random structures have none of these.
RARE_TYPES = (
    "a BFloat16, b Time, c Time64(8), d Array(Variant(Int8, Int64, String, Array(Date))),"
    " e Dynamic(max_types=2), f JSON(max_dynamic_paths=3, k UInt8), g Map(String, Array(Dynamic)),"
    " h Tuple(j JSON, p Polygon), i DateTime('Asia/Kolkata'), k Nullable(Tuple(Bool, IPv6)),"
    " l Nullable(Enum8('x' = 3)), m DateTime64(7), n Nullable(JSON)"
)
# Polars and DuckDB hold every value of these.
COMMON_TYPES = (
    "a Int256, b Nullable(UInt64), c Float32, d Decimal(30, 9), e String, f FixedString(3), g UUID,"
    " h IPv4, i IPv6, j Date32, k DateTime('America/New_York'), l DateTime64(5), m Enum8('x' = -1),"
    " n Array(LowCardinality(Nullable(String))), o Tuple(a Bool, b Array(Tuple(Date, Int8))),"
    " p Map(String, Array(Int16)), q Variant(Int8, String), r Nullable(Decimal(5, 2)), s Dynamic"
)
ID = UUID("00112233-4455-6677-8899-aabbccddeeff")


@pytest.fixture
def client(Client, clickhouse_url):
    with Client(clickhouse_url, settings=LENIENT) as client:
        yield client


@pytest.fixture
def table(client):
    """Creates a table from its columns, and returns its name."""
    client.query("CREATE DATABASE arrow")
    names = (f"arrow.t{number}" for number in range(10_000))

    def create(columns, engine="Memory"):
        client.query(f"CREATE TABLE {(name := next(names))} ({columns}) ENGINE = {engine}")
        return name

    yield create
    client.query("DROP DATABASE arrow")


def content(client, table):
    """Every value, with the types of those in a Variant, Dynamic or JSON."""
    return client.query(f"SELECT * FROM {table} FORMAT RowBinary", settings={"max_threads": 1})


def shown(client, table):
    return client.query(f"SELECT * FROM {table} FORMAT TSV", settings={"max_threads": 1})


def random_table(client, table, structure, seed=1):
    random = "SELECT * FROM generateRandom({structure:String}, {seed:UInt32}, 8, 3) LIMIT 60"
    source = table(structure)
    client.query(f"INSERT INTO {source} {random}", params={"structure": structure, "seed": seed})
    return source


@clients.only_sync
@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_type_is_read_and_written_back(client, table, seed):
    sql = f"SELECT generateRandomStructure(8, {seed}) FORMAT TSVRaw"
    structure = client.query(sql).decode() if seed > 1 else RARE_TYPES
    source = random_table(client, table, structure, seed)
    by_arrow, by_frame, sql = table(structure), table(structure), f"SELECT * FROM {source}"

    whole = pa.table(client.query_arrow(sql, exact=True))
    whole.validate(full=True)
    client.insert_arrow(by_arrow, pa.concat_tables([whole[:7], whole[7:7], whole[7:]]))
    client.insert_df(by_frame, client.query_df(sql, exact=True))
    assert shown(client, by_arrow) == shown(client, by_frame) == shown(client, source)
    if seed <= 1:
        types = "SELECT dynamicType(e), JSONAllPathsWithTypes(f), d.Int8 FROM {} FORMAT TSV"
        assert client.query(types.format(by_arrow)) == client.query(types.format(source))


@pytest.mark.parametrize(
    "through",
    [
        lambda stream: stream,
        pa.table,
        pl.DataFrame,
        lambda stream: duckdb.connect().from_arrow(stream),
    ],
    ids=["alone", "pyarrow", "polars", "duckdb"],
)
def test_other_libraries_plug_in_on_both_sides(client, table, through):
    source, copy = random_table(client, table, COMMON_TYPES), table(COMMON_TYPES)
    client.insert_arrow(copy, through(client.query_arrow(f"SELECT * FROM {source}")))
    assert shown(client, copy) == shown(client, source)


@clients.only_sync
def test_duckdb_may_read_our_stream_on_the_thread_that_inserts_its_own(client, table):
    """Which of its threads reads is a matter of chance, so this tries several times."""
    name = table("number UInt64", "Null")
    for _ in range(12):
        relation = duckdb.connect().from_arrow(client.query_arrow("SELECT * FROM numbers(60)"))
        assert client.insert_arrow(name, relation).written_rows == 60


READ_INSIDE_A_CALL = """
import sys, duckdb, pyarrow, tightwire
client = tightwire.clickhouse.Client(sys.argv[1])

def numbers():
    return client.query_arrow("SELECT * FROM numbers(60)", settings={"max_block_size": 7})

def rows():
    yield {"number": 0}
    pyarrow.RecordBatchReader.from_stream(numbers()).close()
    for batch in pyarrow.RecordBatchReader.from_stream(numbers()):
        yield from batch.to_pylist()

class Eager:
    def __arrow_c_stream__(self, requested_schema=None):
        return pyarrow.table(numbers()).__arrow_c_stream__()

assert client.insert_rows(sys.argv[2], rows()).written_rows == 61
assert client.insert_arrow(sys.argv[2], Eager()).written_rows == 60
for source in [Eager(), *(duckdb.connect().from_arrow(numbers()) for _ in range(4))]:
    order = {"partition_by": None, "order_by": "number", "sorted_by": "number"}
    assert pyarrow.table(tightwire.lag(source, values="number", **order)).num_rows == 60
"""


def test_our_stream_may_be_read_without_the_gil_from_inside_a_call_of_ours(clickhouse_url):
    """In a process of its own, since a fault here is a crash."""
    with clickhouse_server.table(clickhouse_url, "number UInt64", "Null") as name:
        run([sys.executable, "-c", READ_INSIDE_A_CALL, clickhouse_url, name])


def test_a_read_gives_natural_values_under_any_profile(clickhouse_url, clickhouse_user):
    client = clickhouse.Client(
        clickhouse_url, user=clickhouse_user, password=clickhouse_server.PASSWORD
    )
    sql = f"""SELECT toDateTime(86400, 'Asia/Tokyo') AS at, 'b'::Enum8('a' = 1, 'b' = 2) AS name,
        toUUID('{ID}') AS id, -1.5::Decimal(4, 2) AS price, toIPv4('1.2.3.4') AS ip,
        NULL AS nothing,
        toDate('2026-01-31') AS day, map('k', [{{n:UInt8}}]) AS map, -toInt128(5) AS wide,
        '{{"a":{{"b":1.0,"c":["x"]}},"d":2}}'::JSON AS json, 7::Variant(UInt8, String) AS variant"""
    result = pa.table(client.query_arrow(sql, params={"n": 3}))
    assert result.schema.field("at").type == pa.timestamp("s", "Asia/Tokyo")
    alike = {
        "at": datetime(1970, 1, 2, tzinfo=UTC),
        "name": "b",
        "id": ID,
        "price": Decimal("-1.50"),
        "nothing": None,
    }
    assert result.to_pylist() == [
        alike
        | {
            "ip": "1.2.3.4",
            "day": date(2026, 1, 31),
            "map": [("k", [3])],
            "wide": "-5",
            "json": '{"a":{"b":1.0,"c":["x"]},"d":2}',
            "variant": {"String": None, "UInt8": 7},
        }
    ]
    frame = client.query_df(sql, params={"n": 3})
    assert str(frame["at"].dtype) == "datetime64[s, Asia/Tokyo]"
    [row] = frame.to_dict("records")
    assert row.items() >= (alike | {"day": datetime(2026, 1, 31), "wide": -5, "variant": 7}).items()


def test_a_result_without_rows_has_its_columns(client):
    sql = "SELECT number AS n, toNullable(1.5) AS f, now('UTC') AS at, [''] AS a FROM numbers(3)"
    none = sql + " WHERE n > {n:UInt8}; -- No row."
    assert (
        pa.table(client.query_arrow(none, params={"n": 5})) == pa.table(client.query_arrow(sql))[:0]
    )
    pd.testing.assert_frame_equal(client.query_df(none, params={"n": 5}), client.query_df(sql)[:0])
    assert client.query_df("SHOW TABLES LIKE 'none'").empty


@clients.only_sync
def test_what_arrow_cannot_hold_raises_unless_the_read_is_exact(client):
    sql = "SELECT unhex('ff') AS bytes"
    stream = client.query_arrow(sql)
    with pytest.raises(pa.ArrowInvalid, match=r"INVALID_ROW.*bytes.*not UTF-8.*exact=True"):
        pa.table(stream)
    assert stream.error.column == "bytes"
    assert pa.table(client.query_arrow(sql, exact=True))["bytes"].to_pylist() == [b"\xff"]
    with pytest.raises(pa.ArrowInvalid, match="so distant a time"):
        pa.table(client.query_arrow("SELECT toDateTime64('2290-01-01', 7)"))
    with pytest.raises(tightwire.Error, match="remove FORMAT CSV"):
        client.query_arrow("SELECT 'some text' FORMAT CSV")


@clients.only_sync
def test_a_read_is_lazy_and_a_late_error_stops_the_insert_that_it_feeds(client, table):
    endless = pa.RecordBatchReader.from_stream(client.query_arrow("SELECT * FROM system.numbers"))
    assert endless.read_next_batch()["number"][0].as_py() == 0
    endless.close()

    name = table("n UInt64")
    stream = client.query_arrow("SELECT rand64() + throwIf(number = 1e6) AS n FROM numbers(2e6)")
    with pytest.raises(tightwire.Error) as caught:
        client.insert_arrow(name, stream)
    assert caught.value.server_code == 395
    assert content(client, name) == b""


def run_ends(values):
    return pa.RunEndEncodedArray.from_arrays([1, 2], values)


NAIVE = [datetime(2024, 3, 10, 2, 30), datetime(2024, 11, 3, 1, 30), datetime(2024, 7, 1, 0, 0, 1)]
CONVERSIONS = [
    ("UInt8", pa.array([0, 255]), None),
    ("Int128", pa.array([2**64 - 1], pa.uint64()), None),
    ("Nullable(Int16)", pa.array([None, -3.0]), [None, -3]),
    ("Float64", pa.array([1.5], pa.float16()), None),
    ("Decimal(9, 2)", pa.array([0.1], pa.float32()), [0.1]),
    ("Decimal(40, 4)", pa.array([Decimal("-1.25")]), None),
    ("Int64", pa.array([Decimal("12.00")]), [12]),
    ("UUID", pa.array([str(ID)], pa.string_view()), None),
    ("String", pa.array([ID.bytes], pa.uuid()), None),
    ("LowCardinality(Nullable(String))", pa.array(["a", None, "a"]).dictionary_encode(), None),
    ("Enum8('a' = 1, 'b' = 2)", run_ends(pa.array(["b", "a"], pa.large_string())), None),
    ("DateTime('America/New_York')", pa.array(NAIVE), None),
    (
        "DateTime64(3)",
        pa.array([-1, 1999], pa.timestamp("us", "UTC")),
        ["1969-12-31 23:59:59.999", "1970-01-01 00:00:00.001"],
    ),
    ("DateTime('Asia/Tokyo')", pa.array([date(2026, 1, 31)]), None),
    ("Date", pa.array([date(2026, 1, 31)], pa.date64()), None),
    ("Time64(6)", pa.array([time(1, 2, 3, 4)]), None),
    ("Array(Nullable(Int8))", pa.array([[1, None], [3, 4]], pa.list_(pa.int64(), 2))[1:], None),
    ("Array(String)", pa.array([["a"], []], pa.list_view(pa.string())), None),
    ("Point", pa.array([[1.0, 2.0]]), None),
    ("Tuple(a Int8, b String, c Bool)", pa.array([{"b": "x", "a": 1}]), None),
    ("Map(String, UInt8)", pa.array([{"x": 1, "y": 2}]), None),
    ("Variant(String, UInt8, Int64)", pa.array([-5, None]), None),
    ("Dynamic", pa.array([[1, None], None]), None),
    (
        "JSON(a.b UInt8)",
        pa.array([{"a": {"b": 1}, "c": [1.0], "d": 'é"'}, {"a": None, "c": None}]),
        None,
    ),
]


@clients.only_sync
def test_arrow_stores_what_json_each_row_stores(client, table):
    for type_name, array, expected in CONVERSIONS:
        ours, theirs = table(f"v {type_name}"), table(f"v {type_name}")
        client.insert_arrow(ours, pa.table({"v": array}))
        lines = (json.dumps({"v": it}, default=str) for it in expected or array.to_pylist())
        client.insert(f"INSERT INTO {theirs} FORMAT JSONEachRow", "\n".join(lines))
        assert shown(client, ours) == shown(client, theirs), type_name


REFUSALS = [
    ("UInt8", [1, 256], "out of the range"),
    ("UInt64", [1, -1], "out of the range"),
    ("Int32", [1.0, 1.5], "1.5"),
    ("Int64", [1.0, 2.0**60], "lost digits"),
    ("String DEFAULT 'x'", ["a", None], "null"),
    ("Array(Int8)", [[1, 2, 3], [4, 300]], "out of the range"),
    ("Map(String, Int8)", [{"a": 1}, {"a": None}], "null"),
    ("Decimal(3, 1)", [Decimal("1.50"), Decimal("1.55")], "losing digits"),
    ("Decimal(3, 1)", [Decimal("1.5"), Decimal("100.0")], "out of the range"),
    ("DateTime", [datetime(2026, 1, 1), datetime(1969, 1, 1)], "out of the range"),
    ("Date", [datetime(2026, 1, 1), datetime(2026, 1, 1, 12)], "time of day"),
    ("Enum8('a' = 1)", ["a", "b"], "'b'"),
    ("FixedString(1)", ["a", "ab"], "2 bytes"),
    ("JSON(a UInt8)", ['{"a": 1}', '{"a": 256}'], "out of the range"),
    ("JSON", ["{}", "[]"], "object"),
]


def test_a_value_that_does_not_fit_is_named_and_nothing_is_sent(client, table):
    for type_name, (good, bad), cause in REFUSALS:
        name, values = table(f"v {type_name}"), [good] * 1500 + [bad]
        with pytest.raises(tightwire.DataError, match=cause) as by_arrow:
            client.insert_arrow(name, pa.table({"v": values}))
        with pytest.raises(tightwire.DataError) as by_frame:
            client.insert_df(name, pd.DataFrame({"v": values}))
        for error in (by_arrow.value, by_frame.value):
            assert (error.code, error.row, error.column) == ("INVALID_ROW", 1500, "v"), type_name
        assert content(client, name) == b""


def test_an_edited_dynamic_value_is_refused(client, table):
    [row] = pa.table(client.query_arrow("SELECT toUInt8(5)::Dynamic AS v")).to_pylist()
    assert (row["v"]["type"], row["v"]["json"]) == ("UInt8", "5")
    row["v"]["json"] = "6"
    with pytest.raises(tightwire.DataError, match="differs"):
        client.insert_arrow(table("v Dynamic"), pa.Table.from_pylist([row]))


def test_columns_match_by_name(client, table):
    name = table("`a.b\\`` UInt8, twice UInt8 DEFAULT 2 * id, id UInt8")
    client.insert_arrow(name, pa.table({"id": [4], "a.b`": [1]}))
    client.insert_df(name, pd.DataFrame({"id": [5], "a.b`": [2]}).set_index("id"))
    client.insert_df(name, pd.DataFrame({"id": []}))
    assert shown(client, name) == b"1\t8\t4\n2\t10\t5\n"
    with pytest.raises(tightwire.DataError) as caught:
        client.insert_arrow(name, pa.table({"id": [1], "other": [1]}))
    assert (caught.value.code, caught.value.row, caught.value.column) == ("INVALID_ROW", 0, "other")


@pytest.mark.parametrize("change", ["MODIFY COLUMN big UInt32", "DROP COLUMN big"])
def test_a_table_altered_after_the_look_gives_an_error(client, table, change):
    name = table("id UInt8, big UInt64", "MergeTree ORDER BY id")
    batch = pa.record_batch({"id": [1], "big": [2**32 + 6]})

    def batches():
        client.query(f"ALTER TABLE {name} {change}")
        yield batch

    with pytest.raises(tightwire.Error) as caught:
        client.insert_arrow(name, pa.RecordBatchReader.from_batches(batch.schema, batches()))
    assert caught.value.server_code
    assert content(client, name) == b""


def test_a_frame_goes_in_as_it_is(client, table):
    at = datetime(2026, 1, 31, 12, 0, 0, 5, tzinfo=UTC)
    columns = {
        "UUID": ([ID, str(ID)], [ID, ID]),
        "Nullable(Decimal(9, 2))": ([Decimal("1.25"), np.nan], [Decimal("1.25"), None]),
        "Map(String, UInt8)": ([{"a": 1}, {}], [{"a": 1}, {}]),
        "Array(UInt8)": ([[1], np.array([2, 3])], [[1], [2, 3]]),
        "JSON": ([{"a": {"b": 1}}, {}], [{"a": {"b": 1}}, {}]),
        "Nullable(Int8)": ([1, None], [1, None]),
        "Nullable(UInt64)": (pd.array([2**64 - 1, None], "UInt64"), [2**64 - 1, None]),
        "Nullable(Int64)": (pd.Categorical([2**62 + 1, None]), [2**62 + 1, None]),
        "Nullable(Bool)": (pd.array([None, True]), [None, True]),
        "Nullable(Float32)": ([np.nan, 0.5], [None, 0.5]),
        "Nullable(String)": (["é", None], ["é", None]),
        "Nullable(FixedString(1))": (pd.array(["a", pd.NA], "string[python]"), [b"a", None]),
        "Nullable(DateTime64(6))": (
            pd.to_datetime([at, None]).tz_convert("Asia/Tokyo"),
            [at, None],
        ),
        "DateTime64(6, 'Asia/Tokyo')": ([at.replace(hour=21, tzinfo=None)] * 2, [at, at]),
        "Time": (pd.to_timedelta([1, -1], "h"), [timedelta(hours=1), timedelta(hours=-1)]),
    }
    name = table(", ".join(f"c{at} {ty}" for at, ty in enumerate(columns)) + ", nan Float64")
    frame = pd.DataFrame({f"c{at}": given for at, (given, _) in enumerate(columns.values())})
    client.insert_df(name, frame.assign(nan=np.nan)[::-1])
    stored = client.query_rows(f"SELECT * EXCEPT nan FROM {name} WHERE isNaN(nan)", tuples=True)
    assert stored[::-1] == list(zip(*(expected for _, expected in columns.values()), strict=True))


COPY = """
import sys
from tightwire import clickhouse
client = clickhouse.Client(sys.argv[1])
sql = f"SELECT repeat(toString(number), 150) AS text FROM numbers({sys.argv[3]})"
client.insert_arrow(sys.argv[2], client.query_arrow(sql, settings={"max_block_size": 5000}))
assert not {"pyarrow", "pandas", "numpy", "polars"} & sys.modules.keys()
"""


@clients.only_sync
def test_memory_is_flat_and_no_other_package_is_imported(clickhouse_url, table):
    command = [sys.executable, "-c", COPY, clickhouse_url, table("text String", "Null")]
    few, many = (peak_memory([*command, rows], check=True)[1] for rows in (15_000, 150_000))
    assert many < few + 40


WITHOUT_PYARROW = """
import sys
sys.modules["pyarrow"] = None
from tightwire import clickhouse
client = clickhouse.Client(sys.argv[1])
client.insert_df(sys.argv[2], client.query_df("SELECT 1 AS id, 'a' AS text"))
"""


@clients.only_sync
def test_frames_need_no_pyarrow(clickhouse_url, table):
    run(
        [
            sys.executable,
            "-c",
            WITHOUT_PYARROW,
            clickhouse_url,
            name := table("id Int8, text String"),
        ]
    )
    assert clickhouse_server.query(clickhouse_url, f"SELECT * FROM {name}").split() == [b"1", b"a"]
