"""The types and the limits of `tightwire.lag`'s deltas. tests/interop judges their values."""

import datetime as dt
import math
from decimal import Decimal

import pyarrow as pa
import pytest

import tightwire

WINDOW = {"partition_by": [], "order_by": "t", "sorted_by": "t"}
DAY = dt.timedelta(1)


def stream(kind, values, delta):
    table = pa.table({"t": range(len(values)), "v": pa.array(values, kind)})
    return tightwire.lag(table.to_reader(2), values="v", delta=delta, **WINDOW)


@pytest.mark.parametrize(
    ("kind", "values", "delta", "delta_kind", "expected"),
    [
        (pa.int8(), [-128, 127], "difference", pa.int64(), 255),
        (pa.uint32(), [2**32 - 1, 0], "difference", pa.int64(), 1 - 2**32),
        (pa.uint64(), [2**63, 0], "difference", pa.int64(), -(2**63)),
        (pa.uint64(), [0, 2**64 - 1], "counter", pa.uint64(), 2**64 - 1),
        (pa.int64(), [2**63 - 1, -(2**63)], "counter", pa.int64(), -(2**63)),
        (pa.float16(), [0.5, 2.0], "counter", pa.float64(), 1.5),
        (pa.float32(), [math.inf, 2.0], "counter", pa.float64(), 2.0),
        (pa.decimal32(3, 0), [999, -999], "difference", pa.decimal128(4, 0), -1998),
        (
            pa.decimal128(38, 1),
            [Decimal("0.1"), 3],
            "counter",
            pa.decimal128(38, 1),
            Decimal("2.9"),
        ),
        (pa.decimal256(76, 0), [1, 10**75], "counter", pa.decimal256(76, 0), 10**75 - 1),
        (pa.dictionary(pa.int8(), pa.int32()), [7, 9], "counter", pa.int64(), 2),
        (pa.duration("ms"), [3 * DAY, DAY], "counter", pa.duration("ms"), DAY),
        (pa.timestamp("s", "UTC"), [86_401, 1], "counter", pa.duration("s"), -DAY),
        (pa.date32(), [1, 3], "difference", pa.duration("s"), 2 * DAY),
    ],
    ids=str,
)
def test_the_type_of_a_delta(kind, values, delta, delta_kind, expected):
    found = pa.table(stream(kind, values, delta))
    found.validate(full=True)
    assert (found["v_delta"].type, found["v_delta"].to_pylist()) == (delta_kind, [None, expected])


@pytest.mark.parametrize(
    ("kind", "previous", "current", "delta"),
    [
        (pa.int64(), -1, 2**63 - 1, "difference"),
        (pa.int64(), -1, 2**63 - 1, "counter"),
        (pa.int64(), 1, -(2**63), "difference"),
        (pa.uint64(), 0, 2**63, "difference"),
        (pa.uint64(), 2**63 + 1, 0, "difference"),
        (pa.decimal128(38, 0), -1, 10**38 - 1, "counter"),
        (pa.decimal256(76, 0), 10**76 - 1, -1, "difference"),
    ],
    ids=str,
)
def test_an_overflow_is_an_error(kind, previous, current, delta):
    lagged = stream(kind, [previous, previous, current], delta)
    cause = f'row 3: the delta of "v" from {previous} to {current} overflows'
    with pytest.raises(ValueError, match=f"^LIMIT_EXCEEDED: {cause}"):
        pa.table(lagged)
    assert (lagged.error.row, lagged.error.column) == (2, "v")


def test_nan_is_not_a_reset():
    found = pa.table(stream(pa.float64(), [1.0, math.nan, 2.0], "counter"))
    assert repr(found["v_delta"].to_pylist()) == "[None, nan, nan]"


def test_deltas_by_column():
    table = pa.table({"t": [1, 4], "name": ["a", "b"], "v": [9, 2]})
    delta = {"v": "counter", "t": "difference"}
    found = pa.table(tightwire.lag(table, values="name, v, t", delta=delta, **WINDOW))
    assert found.column_names[3:] == ["name_lag", "v_lag", "t_lag", "v_delta", "t_delta"]
    assert (found["v_delta"][1].as_py(), found["t_delta"][1].as_py()) == (2, 3)
