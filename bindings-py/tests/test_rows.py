"""`encode_rows` and `decode_rows`, against the bytes that the server wrote."""

import collections
import dataclasses
import enum
import gc
import sqlite3
import types
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

import tightwire
from support import vectors
from support.row_values import natural, written
from tightwire.clickhouse import Typed, decode_rows, encode_rows


def column(data, **options):
    return [row["v"] for row in decode_rows(data, **options)]


def stored(type_name, value, **options):
    [found] = column(encode_rows(f"v {type_name}", [(value,)], **options))
    return found


def refusal(structure, rows):
    with pytest.raises(tightwire.DataError) as caught:
        encode_rows(structure, rows)
    assert caught.value.code == "INVALID_ROW"
    return caught.value


@vectors.each("rows", "types")
def test_reading_gives_the_natural_values(case):
    expected = [natural(value) for value in case["values"]]
    if "FixedString" in case["type"]:
        expected = [text.encode() for text in expected]
    for form in {"native", "flattened"} & case.keys():
        found = column(vectors.build(case[form]))
        assert found == expected
        assert list(map(type, found)) == list(map(type, expected))


@vectors.each("rows", "types")
def test_values_their_text_and_an_exact_read_are_written_as_the_server_does(case):
    native, structure = vectors.build(case["native"]), f"v {case['type']}"
    exact = decode_rows(native, exact=True)
    assert decode_rows(encode_rows(structure, exact), exact=True) == exact
    forms = [exact]
    # In these, text is a value of its own and stands for no other.
    if not any(family in case["type"] for family in ("Variant", "Geometry")):
        forms.append([(written(value),) for value in case["values"]])
    if not case["needs_exact"]:
        forms.append([(natural(value),) for value in case["values"]])
    if case["same_bytes"]:
        assert [encode_rows(structure, rows) for rows in forms] == [native] * len(forms)


@vectors.each("rows", "refused")
def test_a_value_that_does_not_fit_is_refused_with_its_place(case):
    error = refusal(f"id UInt8, v {case['type']}", [{"id": 1}, (2, natural(case["value"]))])
    assert (error.row, error.column) == (1, "v")
    assert error.message.startswith("row 1, column `v`: ")


@vectors.each("rows", "damaged")
def test_damage_has_a_code_and_a_place(case):
    with pytest.raises(tightwire.DataError) as caught:
        decode_rows(vectors.build(case["input"]))
    assert {"code": caught.value.code, "offset": caught.value.offset} == case["error"]


@dataclasses.dataclass
class Visit:
    page: str
    id: int


def test_every_kind_of_row_is_matched_by_name_if_it_has_names():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    rows = [
        {"page": "/", "id": 1},
        (1, "/"),
        [1, "/"],
        Visit("/", 1),
        collections.namedtuple("Swapped", "page id")("/", 1),
        collections.OrderedDict(page="/", id=1),
        types.MappingProxyType({"page": "/", "id": 1}),
        pd.Series({"page": "/", "id": 1}),
        np.array([("/", 1)], dtype=[("page", "U1"), ("id", "u1")])[0],
        database.execute("SELECT '/' AS page, 1 AS id").fetchone(),
    ]
    data = encode_rows("id UInt8, page String", iter(rows))
    assert decode_rows(data, tuples=True) == [(1, "/")] * len(rows)
    database.close()


@pytest.mark.parametrize(
    ("row", "name", "words"),
    [
        ({"id": 1, "pgae": "/"}, "pgae", "there is no column `pgae`"),
        (Visit("/", 1), "page", "there is no column `page`"),
        ((1, 2), None, "expected 1 values, but found 2"),
        ("1", None, "found str"),
        ({1}, None, "found set"),
        (None, None, "found NoneType"),
    ],
)
def test_a_row_of_the_wrong_shape_is_refused(row, name, words):
    error = refusal("id UInt8", [(0,), row])
    assert (error.row, error.column) == (1, name)
    assert words in error.message


def test_one_row_is_not_taken_for_its_keys():
    with pytest.raises(TypeError, match="iterable of rows"):
        encode_rows("id UInt8", {"id": 1})


class Level(enum.IntEnum):
    high = 7


NOON = datetime(2024, 7, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("type_name", "value", "expected"),
    [
        ("UInt8", True, 1),
        ("UInt8", 3.0, 3),
        ("UInt8", Level.high, 7),
        ("Int64", np.int64(-5), -5),
        ("Float64", np.float32(0.5), 0.5),
        ("Float64", Decimal("0.25"), 0.25),
        ("Decimal(9, 2)", 19.99, Decimal("19.99")),
        ("Decimal(9, 2)", Decimal("1E+3"), 1000),
        ("Enum8('low' = 7, 'high' = 1)", Level.high, "high"),
        ("String", UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        ("String", bytearray(b"a"), "a"),
        ("Array(Float32)", np.array([1, 2], dtype="f4"), [1, 2]),
        ("Array(UInt8)", range(2), [0, 1]),
        ("Tuple(id UInt8, page String)", Visit("/", 1), {"id": 1, "page": "/"}),
        ("Map(Array(UInt8), UInt8)", [([1], 2)], [([1], 2)]),
        ("DateTime", NOON.timestamp(), NOON),
        ("DateTime", NOON.replace(microsecond=999_999), NOON),
        ("DateTime", NOON.astimezone(timezone(timedelta(hours=9))), NOON),
        ("DateTime('Asia/Tokyo')", datetime(2024, 7, 1, 21), NOON),
        ("DateTime('Asia/Tokyo')", date(2024, 7, 1), NOON - timedelta(hours=21)),
        ("DateTime64(3)", pd.Timestamp(NOON), NOON),
        ("DateTime64(3)", np.datetime64("2024-07-01T12:00:00.000000000"), NOON),
        ("Date", datetime(2024, 7, 1, tzinfo=timezone(timedelta(hours=9))), date(2024, 7, 1)),
        ("Nullable(Int8)", pd.NA, None),
        ("Nullable(DateTime)", pd.NaT, None),
        (
            "Array(Nullable(Date))",
            np.array(["NaT", "1970-01-02"], "M8[D]"),
            [None, date(1970, 1, 2)],
        ),
        ("Time", np.timedelta64(2, "m"), timedelta(minutes=2)),
        ("JSON(a String)", {"a": 5}, {"a": 5}),
        ("Time", time(1, 2, 3), timedelta(seconds=3723)),
        ("Variant(Int8, Int16, String)", 300, 300),
        ("Dynamic", {"a": [2**70, 1.5, None]}, {"a": [2**70, 1.5, None]}),
        ("JSON", '{"a": {"b": 1}}', {"a": {"b": 1}}),
        ("JSON", {"at": NOON}, {"at": "2024-07-01T12:00:00+00:00"}),
    ],
)
def test_a_column_takes_the_usual_forms_of_its_values(type_name, value, expected):
    assert stored(type_name, value) == expected


def test_a_naive_time_is_in_the_given_zone_and_keeps_its_fold():
    twice = datetime(2024, 11, 3, 1, 30)
    found = [
        stored("DateTime", value, timezone="America/New_York").hour
        for value in (twice, twice.isoformat(), twice.replace(fold=1))
    ]
    assert found == [5, 5, 6]


def test_nanoseconds_of_pandas_are_kept():
    data = encode_rows("v DateTime64(9)", [(pd.Timestamp(1, tz="UTC"),)])
    assert column(data, exact=True) == ["1970-01-01T00:00:00.000000001Z"]


def test_values_that_only_python_has_are_refused():
    loop = []
    loop.append(loop)
    for type_name, value in [
        ("DateTime64(3)", pd.NaT),
        ("Int64", pd.NA),
        ("String", "\ud800"),
        ("UInt256", 10**5000),
        ("Array(UInt8)", {1}),
        ("Dynamic", loop),
        ("Dynamic", object()),
        ("JSON", {"a": loop}),
        ("JSON", {"a": float("nan")}),
        ("JSON", "{"),
        ("JSON(a UInt8)", {"a": None}),
        ("JSON(a.b.c UInt8)", {"a.b": {"c": 300}}),
        ("Decimal(38, 0)", 2.0**53),
        ("Time64(3)", np.timedelta64(2**62, "s")),
        ("Variant(Int8)", Typed("Int16", 1)),
    ]:
        assert refusal(f"v {type_name}", [(value,)]).column == "v"


def test_an_exact_read_names_the_member():
    rows = [(Typed("Int64", 1),), (1,), (None,)]
    found = column(encode_rows("v Variant(Int8, Int64)", rows), exact=True)
    assert found == [Typed("Int64", 1), Typed("Int8", 1), None]


def test_a_long_input_becomes_several_blocks_in_order():
    rows = [(number, "x" * 1000) for number in range(10_000)]
    data = encode_rows("id UInt32, text String", rows)
    assert data.count(b"UInt32") > 1
    assert decode_rows(data, tuples=True) == rows


def test_the_garbage_collector_is_left_as_it_was():
    with pytest.raises(tightwire.DataError):
        decode_rows(b"\x01")
    assert gc.isenabled()
    gc.disable()
    try:
        decode_rows(b"")
        assert not gc.isenabled()
    finally:
        gc.enable()
