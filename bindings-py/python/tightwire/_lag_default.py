"""Converts the default of `lag` to a column's type, without an Arrow package.

Types are named by the format strings of Arrow's C data interface. Only floats are ever rounded.
A subclass can report a false length, so lengths are measured on copies, and Rust checks them.
"""

import datetime
import decimal
import numbers
import struct
from fractions import Fraction
from typing import Any

_EPOCH = datetime.datetime(1970, 1, 1)
_FLOATS = {"e": "<e", "f": "<f", "g": "<d"}
_UNSIGNED = {"C", "S", "I", "L"}
_TEXT = {"u", "U", "vu"}
_BINARY = {"z", "Z", "vz", "w"}
_UNITS_PER_SECOND: dict[str, int | Fraction] = {
    "D": Fraction(1, 86400),
    "s": 1,
    "m": 10**3,
    "u": 10**6,
    "n": 10**9,
}
# By the first two letters of a timestamp, date, time of day and duration.
_TEMPORAL = {
    "ts": datetime.datetime,
    "td": datetime.date,
    "tt": datetime.time,
    "tD": datetime.timedelta,
}


def fields(value: Any, names: list[str]) -> list[Any]:
    """The members of a struct, from a dict or a tuple."""
    if not isinstance(value, dict):
        members = items(value)
        _require(len(members) == len(names), f"its length is {len(members)}, not {len(names)}")
        return members
    _require(set(value) == set(names), f"its keys are not {names}")
    return [value[name] for name in names]


def items(value: Any) -> list[Any]:
    """The members of a list, or the entries of a Map."""
    _require(isinstance(value, list | tuple | dict), "it is not a list")
    # `list(value)` would reserve room for as many items as `value` claims to have.
    return list(iter(value.items() if isinstance(value, dict) else value))


def scalar(value: Any, arrow_format: str, width: int | None) -> bytes:
    """The bytes of one value, in which a number or a time takes `width` bytes."""
    kind, _, parameters = arrow_format.partition(":")
    if kind == "b":
        _require(value in (True, False), "it is not a boolean")
        return bytes([bool(value)])
    if kind in _FLOATS:
        return struct.pack(_FLOATS[kind], value)
    if kind in _TEXT:
        _require(isinstance(value, str), "it is not a str")
        return str.encode(value)
    if kind in _BINARY:
        return str.encode(value) if isinstance(value, str) else bytes(memoryview(value))
    if width is None or kind.startswith("ti"):
        raise ValueError("this type takes no default")
    count = _count(value, kind, parameters)
    _require(count.denominator == 1, "it would be rounded")
    return int(count).to_bytes(width, "little", signed=kind not in _UNSIGNED)


def _count(value: Any, kind: str, parameters: str) -> Fraction:
    """`value` in the units that the type counts."""
    if isinstance(value, _TEMPORAL.get(kind[:2], ())):
        return _seconds(value) * _UNITS_PER_SECOND[kind[2]]
    _require(isinstance(value, numbers.Real | decimal.Decimal), "it is of another type")
    if kind != "d":
        return Fraction(value)
    precision, scale, *_ = map(int, parameters.split(","))
    # Through its text, the float 0.1 means a tenth.
    count = Fraction(str(value)) * Fraction(10) ** scale
    _require(abs(count) < 10**precision, "it has too many digits")
    return count


def _seconds(value: Any) -> Fraction:
    """The seconds since 1970 or since midnight. As in pyarrow, a naive datetime is in UTC."""
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(_EPOCH, value, tzinfo=None)
    elif isinstance(value, datetime.date) and not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    if isinstance(value, datetime.datetime):
        value = value.replace(tzinfo=None) - _EPOCH - (value.utcoffset() or datetime.timedelta())
    microseconds = value // datetime.timedelta(microseconds=1)
    # pandas adds nanoseconds to the standard types.
    return Fraction(microseconds * 1000 + getattr(value, "nanoseconds", 0), 10**9)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
