"""Reduces the values that a query's parameters may have to the few that the core knows."""

from __future__ import annotations

import datetime
import decimal
import enum
import ipaddress
import uuid
from collections.abc import Mapping, Sequence, Set
from typing import Any, Literal

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_SECOND = datetime.timedelta(seconds=1)


def simplify(value: Any) -> tuple[Literal["plain", "decimal", "datetime", "unknown"], object]:
    """The native module calls this for each value whose type is not exactly a built-in one."""
    match value:
        case datetime.datetime() if value != value:
            return "plain", None
        case datetime.datetime():
            return "datetime", _datetime_parts(value)
        case decimal.Decimal():
            return "decimal", format(value, "f")
        case datetime.date() | datetime.time(tzinfo=None):
            return "plain", value.isoformat()
        case datetime.timedelta():
            return "plain", _duration_text(value)
        case uuid.UUID() | ipaddress.IPv4Address() | ipaddress.IPv6Address():
            return "plain", str(value)
        case enum.Enum():
            return "plain", value.value
        case str():
            return "plain", str.__str__(value)
        case int():
            return "plain", int(value)
        case float():
            return "plain", float(value)
        case bytes() | bytearray() | memoryview():
            return "plain", bytes(value)
        case tuple():
            return "plain", tuple(value)
        case Mapping():
            return "plain", dict(value)
        case Sequence() | Set():
            return "plain", list(value)
    # NumPy's `tolist` would turn a time in nanoseconds into a bare integer.
    if (kind := getattr(getattr(value, "dtype", None), "kind", None)) in ("M", "m"):
        if value.ndim:
            return "plain", list(value)
        coarse = value.astype(f"{kind}8[us]")
        if isinstance(time := coarse.item(), datetime.datetime):
            nanos = int((value - coarse).astype("m8[ns]").astype(int))
            wall_clock, whole_micros, _ = _datetime_parts(time)
            return "datetime", (wall_clock, whole_micros + nanos, None)
        return "plain", time
    if hasattr(value, "tolist"):
        return "plain", value.tolist()
    return "unknown", None


def _datetime_parts(value: datetime.datetime) -> tuple[str, int, int | None]:
    wall_clock = value.replace(tzinfo=None).isoformat(" ", "seconds")
    # Only pandas' Timestamp has nanoseconds.
    nanos = value.microsecond * 1000 + getattr(value, "nanosecond", 0)
    return wall_clock, nanos, None if value.utcoffset() is None else (value - _EPOCH) // _SECOND


def _duration_text(value: datetime.timedelta) -> str:
    """Hours, minutes and seconds, as the types Time and Time64 have them."""
    sign = "-" if value < datetime.timedelta(0) else ""
    minutes, seconds = divmod(abs(value) // _SECOND, 60)
    fraction = f".{abs(value).microseconds:06}" if value.microseconds else ""
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}{fraction}"
