"""`tightwire.lag` over several streams. tests/interop judges the order of the merged rows."""

import gc

import duckdb
import polars as pl
import pyarrow as pa
import pytest

import tightwire

SCHEMA = pa.schema({"t": pa.int64()})


def lag(streams, key="t"):
    return tightwire.lag(streams, values="t", partition_by=[], order_by=key, sorted_by=key)


def reader(*batches):
    return pa.RecordBatchReader.from_batches(
        SCHEMA, [pa.record_batch([b], SCHEMA) for b in batches]
    )


def test_empty_streams_and_batches():
    found = pa.table(lag((reader(), reader([], [3], [], [], [1]), reader([2], [])), "t DESC"))
    assert found.to_pydict() == {"t": [3, 2, 1], "t_lag": [None, 3, 2]}
    assert pa.table(lag([reader(), reader([])])).shape == (0, 2)


def test_a_list_of_one_stream_is_not_copied():
    table = pa.table({"t": [1], "k": pa.array(["a"]).dictionary_encode()})
    assert pa.table(lag([table])).drop_columns("t_lag").equals(table)


def test_one_batch_of_each_stream_is_held():
    rows, batches, held = 10_000, 50, []

    def every_other(start):
        for first in range(start, 2 * rows * batches, 2 * rows):
            held.append(pa.total_allocated_bytes())
            yield pa.record_batch([pa.arange(first, first + 2 * rows, 2)], SCHEMA)

    stream = lag(
        [pa.RecordBatchReader.from_batches(SCHEMA, every_other(start)) for start in (0, 1)]
    )
    assert held == []
    gc.collect()
    sizes = [len(batch) for batch in pa.RecordBatchReader.from_stream(stream)]
    assert (sum(sizes), max(sizes)) == (2 * rows * batches, 8192)
    assert max(held) - held[0] < 3 * 8 * rows


def test_a_batch_of_large_rows_ends_early():
    table = pa.table({"t": range(8), "text": ["x" * (1 << 20)] * 8})
    assert [len(batch) for batch in pa.table(lag([table, table])).to_batches()] == [4] * 4


def test_the_stream_that_is_out_of_order_is_named():
    stream = lag([reader([1, 2, 3, 9]), reader([5], [4])])
    with pytest.raises(ValueError, match=r"^UNORDERED: stream\[1\]: row 2 .* found 4 after 5$"):
        pa.table(stream)
    assert stream.error.code == "UNORDERED"


def test_a_failure_of_one_stream_is_passed_on():
    def batches():
        yield pa.record_batch([[1]], SCHEMA)
        raise OSError("the disk is gone")

    with pytest.raises(OSError, match="the disk is gone"):
        pa.table(lag([reader([0, 5]), pa.RecordBatchReader.from_batches(SCHEMA, batches())]))


def test_streams_may_differ_in_encoding_and_in_allowing_null():
    fields = [("t", pa.int64()), pa.field("k", pa.string(), False, {"unit": "none"})]
    strict = pa.table([[1], ["a"]], pa.schema(fields, {"origin": "test"}))
    encoded = pa.table({"t": [0, 2], "k": pa.array(["b", None]).dictionary_encode()})
    found = pa.table(lag([strict, encoded]))
    assert (found["k"].to_pylist(), found.field("k").nullable) == (["b", "a", None], True)
    assert found.field("k").metadata == {b"unit": b"none"}
    assert found.schema.metadata == {b"origin": b"test"}


def test_from_polars_to_duckdb():
    frames = [pl.DataFrame({"t": [t], "k": [f"a long name, {t}"], "n": [None]}) for t in (2, 1)]
    found = duckdb.connect().from_arrow(lag(frames)).select("k, t_lag").fetchall()
    assert found == [("a long name, 1", None), ("a long name, 2", 1)]
