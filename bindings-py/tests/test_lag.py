"""`tightwire.lag`: its arguments, its stream and its errors."""

import concurrent.futures
import gc
import json
import math
import sys

import duckdb
import polars as pl
import pyarrow as pa
import pytest

import tightwire
from support import vectors
from support.process import run

WINDOW = {"values": "v", "partition_by": ["m", "k"], "order_by": "t", "sorted_by": ["m", "t"]}
TABLE = pa.table({"m": list("aaab"), "k": list("xyxx"), "t": [1, 1, 2, 1], "v": [5, 6, 7, 8]})
LAGGED = [None, None, 5, None]
ARROW_TYPES = {
    "String": pa.string(),
    "Int64": pa.int64(),
    "UInt64": pa.uint64(),
    "Float64": pa.float64(),
    "Array(String)": pa.list_(pa.string()),
    "Map(String, String)": pa.map_(pa.string(), pa.string()),
}


def lag(source=TABLE, **changes):
    return tightwire.lag(source, **WINDOW | changes)


def reader(batches):
    return pa.RecordBatchReader.from_batches(TABLE.schema, batches)


def parse(lines):
    def integer(text):
        return -0.0 if text == "-0" else int(text)

    return [json.loads(line, parse_int=integer) for line in lines.splitlines()]


def vector_stream(case, batch_size):
    def arrow_type(name):
        return ARROW_TYPES[name[9:-1] if name.startswith("Nullable") else name]

    schema = pa.schema({column: arrow_type(name) for column, name in case["types"].items()})

    def stream(rows):
        return pa.Table.from_pylist(parse(rows["text"]), schema).to_reader(batch_size)

    source = list(map(stream, case["inputs"])) if "inputs" in case else stream(case["input"])
    return tightwire.lag(source, **case["window"])


@pytest.mark.parametrize("batch_size", [None, 1])
@vectors.each("lag", "lagged")
def test_vectors(case, batch_size):
    found = pa.table(vector_stream(case, batch_size)).to_pylist(maps_as_pydicts="strict")
    assert found == parse(case["output"]["text"])


@pytest.mark.parametrize("batch_size", [None, 1])
@vectors.each("lag", "merged")
def test_merged_vectors(case, batch_size):
    assert pa.table(vector_stream(case, batch_size)).to_pylist() == parse(case["output"]["text"])


@pytest.mark.parametrize("batch_size", [None, 1])
@vectors.each("lag", "unordered")
def test_unordered_vectors(case, batch_size):
    stream = vector_stream(case, batch_size)
    values = f"found {case['found']} after {case['after']}".replace("null", "NULL")
    with pytest.raises(ValueError, match=f"^UNORDERED: row {case['row']} .*{values}$"):
        pa.table(stream)
    assert stream.error.code == "UNORDERED"


def test_a_failed_stream_stays_failed():
    stream = lag(reader(TABLE.to_batches() * 3))
    batches = pa.RecordBatchReader.from_stream(stream)
    assert batches.read_next_batch()["v_lag"].to_pylist() == LAGGED
    assert stream.error is None
    for read in (batches.read_next_batch, batches.read_next_batch, lambda: pa.table(stream)):
        with pytest.raises(ValueError, match=r"^UNORDERED: row 5 ") as raised:
            read()
        assert str(raised.value) == str(stream.error)
    assert isinstance(stream.error, tightwire.DataError)


def test_the_source_is_read_one_batch_at_a_time_on_demand():
    batches = TABLE.to_batches(1)
    stream = lag(reader(batches.pop(0) for _ in range(4)))
    assert pa.schema(stream).names == ["m", "k", "t", "v", "v_lag"]
    lagged = pa.RecordBatchReader.from_stream(stream)
    assert len(batches) == 4
    lagged.read_next_batch()
    assert len(batches) == 3


def test_a_failure_of_the_source_is_passed_on():
    def batches():
        yield from TABLE.to_batches()
        raise OSError("the disk is gone")

    stream = lag(reader(batches()))
    for _ in range(2):
        with pytest.raises(OSError, match="the disk is gone"):
            pa.table(stream)
    assert stream.error is None


def test_a_second_reader_gets_an_error_and_not_part_of_the_rows():
    stream = lag(TABLE.to_reader(1))
    first = pa.RecordBatchReader.from_stream(stream)
    first.read_next_batch()
    with pytest.raises(ValueError, match=r"^INVALID_ARGUMENT: this stream has been read already"):
        pa.table(stream)
    assert first.read_all().num_rows == 3


def test_other_columns_pass_through_without_a_copy():
    union = pa.UnionArray.from_sparse(pa.array([0] * 4, pa.int8()), [TABLE["t"].chunk(0)])
    table = TABLE.append_column(pa.field("u", union.type, metadata={"unit": "s"}), [union])
    table = table.replace_schema_metadata({"origin": "test"})
    found = pa.table(lag(table))
    assert found.drop_columns("v_lag").equals(table, check_metadata=True)
    assert found["k"].chunk(0).buffers()[2].address == table["k"].chunk(0).buffers()[2].address


def test_no_batch_outlives_its_consumer():
    batches = (pa.record_batch([[name], ["x"], [1], [1]], TABLE.schema) for name in "abc")
    stream = pa.RecordBatchReader.from_stream(lag(reader(batches), values="k"))
    gc.collect()
    before = pa.total_allocated_bytes()
    column = stream.read_next_batch()["m"]
    assert pa.total_allocated_bytes() > before and column.to_pylist() == ["a"]
    del column
    assert pa.total_allocated_bytes() == before


def test_empty_batches_and_streams():
    empty = TABLE.to_batches()[0].slice(2, 0)
    batches = [part for batch in TABLE.to_batches(1) for part in (empty, batch)]
    assert pa.table(lag(reader(batches)))["v_lag"].to_pylist() == LAGGED
    assert pa.table(lag(reader([]))).shape == (0, 5)


def test_a_sliced_struct_is_a_stream_of_its_own_rows():
    rows = TABLE.set_column(3, "v", [[None, 6, 7, None]]).to_struct_array()
    found = pa.table(lag(rows.slice(1), partition_by="m"))
    assert found.select(["v", "v_lag"]).to_pydict() == {"v": [6, 7, None], "v_lag": [None, 6, None]}


def test_a_struct_with_a_null_is_not_a_stream_of_rows():
    rows = pa.chunked_array([[None, *TABLE.to_pylist()]])
    assert pa.table(lag(rows.slice(1)))["v_lag"].to_pylist() == LAGGED
    with pytest.raises(ValueError, match=r"^CORRUPT: .* a NULL for a row"):
        pa.table(lag(rows))


def test_a_null_column_gets_from_polars_to_duckdb():
    stream = lag(pl.DataFrame(TABLE).with_columns(nothing=None))
    found = duckdb.connect().from_arrow(stream).select("nothing, v_lag").fetchall()
    assert found == [(None, each) for each in LAGGED]


@pytest.mark.parametrize("descending", [False, True])
def test_the_orders_in_which_polars_and_duckdb_put_nan_where_we_do(descending):
    frame = pl.DataFrame({"t": [1.0, None, math.nan, 2.0], "v": range(4)})
    key = "t DESC NULLS FIRST" if descending else "t ASC NULLS LAST"
    for rows in (
        frame.sort("t", descending=descending, nulls_last=not descending),
        duckdb.connect().from_arrow(frame.to_arrow()).order(key),
    ):
        assert len(pa.table(lag(rows, partition_by=None, order_by=key, sorted_by=key))) == 4


def test_polars_on_both_sides():
    frame = pl.DataFrame(TABLE).with_columns(
        pl.col("k").cast(pl.Categorical), wide=pl.lit(2**100, pl.Int128), nothing=None
    )
    found = pl.DataFrame(lag(frame, values=["v", "k"]))
    assert found.drop("v_lag", "k_lag").equals(frame)
    assert (found["v_lag"].to_list(), found["k_lag"][2]) == (LAGGED, "x")


def test_duckdb_on_both_sides():
    source, target = duckdb.connect(), duckdb.connect()
    stream = lag(source.from_arrow(TABLE).order("m, t, k"))
    assert target.from_arrow(stream).select("v_lag").fetchall() == [(each,) for each in LAGGED]


def test_streams_chain_and_move_between_threads():
    def twice(_):
        inner = lag(reader(iter(TABLE.to_batches(1))), partition_by="m")
        return lag(inner, values="v_lag", partition_by="m")

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for table in pool.map(pa.table, map(twice, range(16))):
            assert table["v_lag_lag"].to_pylist() == [None, None, 5, None]


@pytest.mark.parametrize(
    "key",
    ["t desc nulls first", ("t", "DESC", "nulls_first"), ["t", "descending", "at_start"]],
)
def test_spellings_of_a_sort_key(key):
    table = pa.table({"t": [None, 2, 1], "v": [1, 2, 3]})
    stream = lag(table, partition_by=[], order_by=[key], sorted_by="t DESC NULLS FIRST")
    assert pa.table(stream)["v_lag"].to_pylist() == [None, 1, 2]


@pytest.mark.parametrize("keys", [{"t": "desc"}, {"t"}, [1], [()], [pl.col("t")]])
def test_what_is_not_a_list_of_sort_keys(keys):
    with pytest.raises(TypeError, match=r"^expected .* sort key"):
        lag(order_by=keys)


def test_text_may_list_several_columns_or_keys():
    window = {"values": "v, t", "partition_by": "m,k", "sorted_by": ["m ASC, t NULLS LAST"]}
    found = pa.table(lag(**window, default={"t": 0}))
    assert (found["v_lag"].to_pylist(), found["t_lag"].to_pylist()) == (LAGGED, [0, 0, 1, 0])


def test_a_name_with_a_comma_is_not_split():
    table = TABLE.rename_columns(["m", "a, b", "max(t,0)", "x,y"])
    window = {"values": "x,y", "partition_by": ["m", "a, b"], "order_by": "max(t,0) ASC"}
    found = pa.table(lag(table, **window, sorted_by=["m", "max(t,0)"]))
    assert found["x,y_lag"].to_pylist() == LAGGED


@pytest.mark.parametrize(
    ("zone", "seconds_back", "has_hint"),
    [(None, 2400, True), (None, 9000, False), ("UTC", 1, False)],
)
def test_local_times_that_repeat_are_explained(zone, seconds_back, has_hint):
    times = pa.array([10**7, 10**7 - 1000 * seconds_back], pa.timestamp("ms", zone))
    with pytest.raises(ValueError, match=r"^UNORDERED") as raised:
        pa.table(lag(TABLE[:2].set_column(2, "t", times)))
    assert ("clocks change" in str(raised.value)) == has_hint


def test_text_need_not_be_utf8():
    text = pa.array([b"\xff", b"\xfe", b"\xff", b""]).view(pa.string())
    found = pa.table(lag(TABLE.set_column(1, "k", text), values="k"))["k_lag"].chunk(0)
    assert found.view(pa.binary()).to_pylist() == [None, None, b"\xff", None]


def test_a_null_type_inside_a_polars_struct():
    frame = pl.DataFrame(TABLE).with_columns(s=pl.struct("v", nothing=None))
    assert pa.table(lag(frame, values="s"))["s_lag"][2].as_py() == {"v": 5, "nothing": None}


def test_a_name_that_is_not_utf8_is_refused():
    schema = TABLE.schema.append(pa.field("s", pa.struct([pa.field(b"gr\xf6sse", pa.int8())])))
    with pytest.raises(tightwire.DataError, match=r'names in UTF-8, found "gr\\xf6sse"'):
        lag(pa.RecordBatchReader.from_batches(schema, []))


def test_the_nesting_of_a_type_is_limited():
    def with_levels(count):
        kind = pa.int8()
        for _ in range(count - 1):
            kind = pa.list_(kind)
        return pa.RecordBatchReader.from_batches(TABLE.schema.append(pa.field("s", kind)), [])

    assert lag(with_levels(128), values="s").error is None
    with pytest.raises(tightwire.DataError, match=r"LIMIT_EXCEEDED.* at most 128 levels"):
        lag(with_levels(129))


def test_defaults_by_column():
    found = pa.table(lag(values=["v", "k", "t"], default={"v": 0, "k": "none"}))
    assert found.select(["v_lag", "k_lag", "t_lag"]).to_pylist()[0] == {
        "v_lag": 0,
        "k_lag": "none",
        "t_lag": None,
    }


UNION = pa.UnionArray.from_sparse(pa.array([0] * 4, pa.int8()), [pa.array(range(4))])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"values": "typo"}, 'expected a column "typo", found only ["m", "k", "t", "v"]'),
        ({"partition_by": ["m", "typo"]}, 'expected a column "typo"'),
        ({"sorted_by": ["m", "t", "typo"]}, 'expected a column "typo"'),
        ({"source": TABLE.set_column(1, "k", [UNION])}, 'column "k" has the unsupported type'),
        ({"source": TABLE.append_column("k", TABLE["k"])}, 'expected one column "k", found 2'),
        ({"source": TABLE.append_column("v_lag", TABLE["v"])}, 'already has a column "v_lag"'),
        ({"source": TABLE["v"]}, "found a single column"),
        ({"source": TABLE.replace_schema_metadata({"a": b"\x80"})}, "metadata on the schema"),
        ({"sorted_by": ["m", "t DESC"]}, "cannot stream"),
        ({"order_by": [("t", "down")]}, "found 'down'"),
        ({"values": []}, "at least one value column"),
        ({"offset": 0}, "offset must be at least 1"),
        ({"offset": -1}, "offset is out of range"),
        ({"max_state_bytes": -1}, "max_state_bytes is out of range"),
        ({"default": {"typo": 0}}, "found ['typo']"),
        ({"delta": {"typo": "counter"}}, "keys of delta"),
        ({"delta": "rate"}, 'delta must be "difference" or "counter", found "rate"'),
        ({"delta": "counter", "values": "k"}, 'expected numbers or times in "k"'),
        ({"delta": "counter", "source": TABLE.append_column("v_delta", TABLE["v"])}, '"v_delta"'),
        ({"source": []}, "at least one stream"),
        ({"source": [TABLE, TABLE.drop_columns("k")]}, "stream[1]: expected the first stream's"),
        ({"source": [TABLE, TABLE.set_column(3, "v", TABLE["k"])]}, 'Int64 in column "v"'),
        ({"source": [TABLE.append_column("u", [UNION])] * 2}, '"u" has the unsupported type'),
    ],
)
def test_lag_itself_names_a_mistake(changes, cause):
    with pytest.raises(tightwire.DataError) as raised:
        lag(**changes)
    assert raised.value.code == "INVALID_ARGUMENT"
    assert cause in raised.value.message


def test_the_source_must_be_a_stream():
    for source in (iter(TABLE.to_batches()), [TABLE, TABLE.to_pydict()]):
        with pytest.raises(TypeError, match="__arrow_c_stream__"):
            lag(source)


def test_the_state_has_a_limit():
    table = pa.table({"m": [0] * 10_000, "k": range(10_000), "t": [0] * 10_000, "v": range(10_000)})
    stream = lag(table, max_state_bytes=100_000)
    with pytest.raises(ValueError, match=r"^LIMIT_EXCEEDED: .* max_state_bytes is 100000"):
        pa.table(stream)
    assert stream.error.code == "LIMIT_EXCEEDED"


def test_an_index_outside_its_dictionary_is_an_error():
    keys = pa.DictionaryArray.from_arrays([0, 0, 1, 0], ["x"], safe=False)
    with pytest.raises(ValueError, match=r'^CORRUPT: column "k"'):
        pa.table(lag(TABLE.set_column(1, "k", [keys])))


def test_an_offset_outside_its_buffer_is_an_error():
    offsets = pa.array([0, 1, 1000, 2, 3], pa.int32()).buffers()[1]
    keys = pa.Array.from_buffers(pa.string(), 4, [None, offsets, pa.py_buffer(b"abc")])
    with pytest.raises(ValueError, match=r'^CORRUPT: column "k"'):
        pa.table(lag(TABLE.set_column(1, "k", keys)))


def test_importing_tightwire_imports_no_arrow_package():
    loaded = run([sys.executable, "-c", "import sys, tightwire; print(*sys.modules)"]).decode()
    assert not {"pyarrow", "polars", "duckdb", "numpy", "decimal"} & set(loaded.split())
