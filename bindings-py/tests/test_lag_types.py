"""Every Arrow type and layout as a key, a sort column, a value and a default."""

import datetime as dt
import itertools
import math
import struct
import uuid
from decimal import Decimal

import pyarrow as pa
import pytest

import tightwire

TEXT = ["", "a", "twelve bytes", "twelve bytes!", "twelve bytes!" + "é" * 100]
BINARY = [b"", b"\0", b"\0\0", b"a" * 13, b"\xff"]
LISTS = [[], [1], [1, 2], [1, None], [2]]
MOMENTS = [dt.datetime(1969, 12, 31, 23, 59, 59), dt.datetime(2024, 2, 29, 12)]
OTHER_NAN = struct.unpack("<d", struct.pack("<Q", 0xFFF8_4000_0000_0001))[0]

# Each type with distinct values in ascending order.
ASCENDING = {
    pa.bool_(): [False, True],
    **{
        getattr(pa, f"int{n}")(): [-(2 ** (n - 1)), -1, 0, 2 ** (n - 1) - 1]
        for n in (8, 16, 32, 64)
    },
    **{getattr(pa, f"uint{n}")(): [0, 1, 2**n - 1] for n in (8, 16, 32, 64)},
    **dict.fromkeys(
        [pa.float16(), pa.float32(), pa.float64()],
        (-math.inf, -2.0, -(2.0**-24), 0.0, 2.0**-24, 1.5, math.inf),
    ),
    **dict.fromkeys(
        [pa.decimal32(9, 2), pa.decimal64(18, 2), pa.decimal128(38, 2)],
        (Decimal("-1.50"), Decimal("0.01"), Decimal("9999999.99")),
    ),
    pa.decimal256(76, 0): [Decimal(n) for n in (-(2**200), -1, 2**63, 2**64, 2**127, 2**200)],
    pa.date32(): [moment.date() for moment in MOMENTS],
    pa.date64(): [moment.date() for moment in MOMENTS],
    pa.timestamp("s"): MOMENTS,
    pa.timestamp("us", "UTC"): [moment.replace(tzinfo=dt.UTC) for moment in MOMENTS],
    pa.time32("ms"): [dt.time(0), dt.time(23, 59, 59, 1000)],
    pa.time64("us"): [dt.time(0), dt.time(23, 59, 59, 1)],
    pa.duration("ms"): [dt.timedelta(days=-1), dt.timedelta(milliseconds=1)],
    **dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], TEXT),
    **dict.fromkeys([pa.binary(), pa.large_binary(), pa.binary_view()], BINARY),
    pa.binary(2): [b"\0\xff", b"\xff\0"],
    **{
        kind(pa.int8()): LISTS
        for kind in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)
    },
    pa.list_(pa.field("item", pa.string_view(), nullable=False), 2): [["a", "bc"], ["ab", "c"]],
    pa.list_(pa.list_(pa.bool_())): [[[], [True]], [[True]], [[True], []], [None]],
    pa.struct([pa.field("a", pa.string(), nullable=False), ("b", pa.string()), ("c", pa.null())]): [
        {"a": a, "b": b, "c": None} for a, b in [("a", "bc"), ("a", None), ("ab", "c")]
    ],
    pa.map_(pa.string(), pa.int8()): [
        [],
        [("a", 1), ("b", 2)],
        [("a", None)],
        [("b", 2), ("a", 1)],
    ],
}
WITHOUT_DEFAULTS = {
    pa.null(): [],
    pa.month_day_nano_interval(): [pa.MonthDayNano(parts) for parts in [(-1, 0, 5), (0, 0, -5)]],
    pa.uuid(): [uuid.UUID(int=1), uuid.UUID(int=256)],
}
ENCODED = {
    pa.dictionary(pa.int8(), pa.string()): pa.string(),
    pa.dictionary(pa.uint64(), pa.large_string()): pa.large_string(),
    pa.run_end_encoded(pa.int16(), pa.string()): pa.string(),
    pa.list_(pa.dictionary(pa.int32(), pa.string())): pa.list_(pa.string()),
}
SAMPLES = ASCENDING | WITHOUT_DEFAULTS | dict.fromkeys(ENCODED, TEXT)
SAMPLES[pa.list_(pa.dictionary(pa.int32(), pa.string()))] = [[text] for text in TEXT]


def stream_of(kind, cells):
    """Column `x` and a row number `n`, in sliced batches that each have their own dictionary."""

    def batch(start):
        part = cells[start : start + 3]
        x = pa.array([cells[-1], *part, cells[0]], kind).slice(1, len(part))
        return pa.record_batch({"x": x, "n": range(start, start + len(part))})

    return pa.Table.from_batches(map(batch, range(0, len(cells), 3)))


def lagged(table, value, **window):
    window = {"partition_by": [], "order_by": "n", "sorted_by": "n"} | window
    found = pa.table(tightwire.lag(table, values=value, **window))
    found.validate(full=True)
    return found[f"{value}_lag"]


@pytest.mark.parametrize("kind", SAMPLES, ids=str)
def test_as_a_key(kind):
    keys = [*SAMPLES[kind], None]
    found = lagged(stream_of(kind, keys * 2), "n", partition_by="x")
    assert found.to_pylist() == [None] * len(keys) + list(range(len(keys)))


@pytest.mark.parametrize("kind", SAMPLES, ids=str)
def test_as_a_value(kind):
    values = [*SAMPLES[kind], None] * 3
    found = lagged(stream_of(kind, values), "x", offset=2)
    assert found.type == ENCODED.get(kind, kind)
    assert found.to_pylist() == [None, None, *values[:-2]]


@pytest.mark.parametrize("kind", SAMPLES, ids=str)
def test_in_a_merge(kind):
    cells = [*SAMPLES[kind], None] * 2
    streams = [stream_of(kind, cells), stream_of(kind, cells[::-1])]
    found = pa.table(
        tightwire.lag(streams, values="n", partition_by=[], order_by="n", sorted_by="n")
    )
    found.validate(full=True)
    assert found["x"].type == ENCODED.get(kind, kind)
    assert (found["x"].to_pylist()[::2], found["x"].to_pylist()[1::2]) == (cells, cells[::-1])


@pytest.mark.parametrize("kind", SAMPLES, ids=str)
def test_in_a_slice_of_a_slice(kind):
    values = [*SAMPLES[kind], None] * 12
    inner = pa.StructArray.from_arrays([pa.array(values, kind)[3:]], ["x"])[2:]
    rows = pa.StructArray.from_arrays([inner, pa.array(range(len(inner)))], ["s", "n"])
    found = lagged(pa.chunked_array([rows[4:]]), "s")
    assert found.to_pylist() == [None, *({"x": value} for value in values[9:-1])]


@pytest.mark.parametrize("kind", [kind for kind in SAMPLES if SAMPLES[kind]], ids=str)
def test_as_a_sort_column(kind):
    cells = [*SAMPLES[kind], None]
    assert len(lagged(stream_of(kind, cells), "n", order_by="x", sorted_by="x")) == len(cells)
    for row in range(1, len(cells)):
        swapped = stream_of(kind, [cells[row], cells[row - 1]])
        with pytest.raises(ValueError, match=r"^UNORDERED: row 2 "):
            lagged(swapped, "n", order_by="x", sorted_by="x")


@pytest.mark.parametrize("kind", ASCENDING, ids=str)
def test_as_a_default(kind):
    for default in ASCENDING[kind]:
        assert lagged(stream_of(kind, [None]), "x", default={"x": default}).to_pylist() == [default]


@pytest.mark.parametrize(
    ("kind", "default", "expected"),
    [
        (pa.float64(), 0, 0.0),
        (pa.int8(), 2.0, 2),
        (pa.decimal128(5, 2), 0.1, Decimal("0.10")),
        (pa.timestamp("ms"), 0, dt.datetime(1970, 1, 1)),
        (pa.timestamp("s"), dt.datetime.fromisoformat("2024-02-29T14:00+02:00"), MOMENTS[1]),
        (pa.dictionary(pa.int8(), pa.string()), "new", "new"),
        (pa.map_(pa.string(), pa.int8()), {"x": {"a": 1}}, [("a", 1)]),
    ],
    ids=str,
)
def test_a_default_is_converted(kind, default, expected):
    assert lagged(stream_of(kind, [None]), "x", default=default).to_pylist() == [expected]


@pytest.mark.parametrize(
    ("kind", "default"),
    [
        (pa.int8(), 128),
        (pa.uint64(), -1),
        (pa.int64(), 0.5),
        (pa.int64(), "1"),
        (pa.int64(), math.nan),
        (pa.float32(), 1e300),
        (pa.bool_(), 2),
        (pa.string(), 0),
        (pa.binary(), 3),
        (pa.binary(2), b"abc"),
        (pa.decimal128(3, 2), 10),
        (pa.date32(), MOMENTS[1]),
        (pa.timestamp("s"), dt.timedelta(1)),
        (pa.list_(pa.string()), "abc"),
        (pa.list_(pa.int8(), 2), [1]),
        (pa.struct({"a": pa.int8()}), {"b": 1}),
        (pa.map_(pa.string(), pa.int8()), [(None, 1)]),
        (pa.null(), 0),
    ],
    ids=str,
)
def test_a_default_that_does_not_fit_is_refused(kind, default):
    with pytest.raises(tightwire.DataError, match='expected a default for "x"'):
        lagged(stream_of(kind, [None]), "x", default={"x": default})


def claiming(length, value):
    """`value`, as an object of a subclass that reports a false length."""
    return type("Misreported", (type(value),), {"__len__": lambda _: length})(value)


class EncodedShort(str):
    def encode(self):
        return claiming(4096, b"ab")


@pytest.mark.parametrize(
    ("kind", "default"),
    [
        (pa.binary(4096), claiming(4096, b"ab")),
        (pa.binary(4096), claiming(4096, bytearray(2))),
        (pa.binary(4096), EncodedShort("ab")),
        (pa.binary(2), claiming(2, b"abcd")),
        (pa.list_(pa.binary(4096)), [EncodedShort("ab")]),
        (pa.list_(pa.int64(), 4096), claiming(4096, [1])),
        (pa.list_(pa.int64(), 1), claiming(1, (1, 2))),
        (pa.struct({"a": pa.int8(), "b": pa.int8()}), claiming(2, [1])),
        (pa.struct({"a": pa.int8()}), claiming(1, [1, 2])),
        (pa.map_(pa.string(), pa.int8()), [claiming(2, ["key"])]),
    ],
    ids=itertools.count(),
)
def test_a_false_length_does_not_make_a_default_fit(kind, default):
    with pytest.raises(tightwire.DataError, match=r'default for "x" .*: its length is'):
        lagged(stream_of(kind, [None]), "x", default={"x": default})


@pytest.mark.parametrize("length", [0, 2**60])
@pytest.mark.parametrize(
    ("kind", "default"),
    [(pa.binary(2), b"ab"), (pa.string(), "ab"), (pa.list_(pa.int8(), 2), [1, 2])],
    ids=str,
)
def test_a_default_with_a_false_length_gives_what_it_holds(kind, default, length):
    found = lagged(stream_of(kind, [None]), "x", default={"x": claiming(length, default)})
    assert found.to_pylist() == [default]


@pytest.mark.parametrize("floats", [pa.float16(), pa.float32(), pa.float64()], ids=str)
@pytest.mark.parametrize("depth", range(4))
def test_floats_are_canonical_as_keys_and_untouched_as_values(floats, depth):
    kind, cells = floats, [0.0, math.nan, None, -0.0, OTHER_NAN]
    for nest_type, nest in [
        (pa.list_, lambda cell: [cell]),
        (lambda inner: pa.struct({"f": inner}), lambda cell: {"f": cell}),
        (lambda inner: pa.map_(pa.string(), inner), lambda cell: [("k", cell)]),
    ][:depth]:
        kind, cells = nest_type(kind), list(map(nest, cells))
    table = stream_of(kind, cells)
    assert lagged(table, "n", partition_by="x").to_pylist() == [None, None, None, 0, 1]
    assert repr(lagged(table, "x").to_pylist()) == repr([None, *cells[:-1]])


def test_a_null_in_a_dictionary_is_the_same_key_as_a_null_index():
    keys = pa.DictionaryArray.from_arrays([0, None, 1, 2], [None, "a", "a"])
    table = pa.table({"x": keys, "n": range(4)})
    assert lagged(table, "n", partition_by="x").to_pylist() == [None, 0, None, 2]


@pytest.mark.parametrize(
    ("kind", "cell", "shown"),
    [
        (pa.timestamp("ms"), MOMENTS[0], "-1000 (1969-12-31 23:59:59)"),
        (pa.date32(), MOMENTS[1].date(), "2024-02-29"),
        (pa.decimal256(50, 3), Decimal("-0.015"), "-0.015"),
        (pa.binary(), b"\xff\0", r'b"\xff\x00"'),
        (pa.string(), "\x1b[2J\0", r'"\u{1b}[2J\0"'),
        (pa.string(), "é" * 500, f'"{"é" * 199}...'),
        (pa.map_(pa.string(), pa.float32()), [("a", 1)], '[("a", 1.0)]'),
    ],
    ids=["timestamp", "date", "decimal", "binary", "control", "long", "map"],
)
def test_how_an_error_shows_a_value(kind, cell, shown):
    with pytest.raises(ValueError) as raised:
        lagged(stream_of(kind, [None, cell]), "n", order_by="x", sorted_by="x")
    assert str(raised.value).endswith(f"found {shown} after NULL")
