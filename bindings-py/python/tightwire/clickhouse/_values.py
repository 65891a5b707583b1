"""The classes that rows are made of, and the rarer conversions, which the native code calls."""

import dataclasses
import enum
import json
import sys
import zoneinfo
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from ipaddress import IPv4Address, IPv6Address
from typing import Any
from uuid import UUID, SafeUUID

from .._errors import error_for

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NAIVE_EPOCH = EPOCH.replace(tzinfo=None)
UNKNOWN_UUID_SAFETY = SafeUUID.unknown

_SECOND = timedelta(seconds=1)
# No zone changes its offset in the first or last days that Python's dates reach.
_FIRST_SECOND = (datetime(1, 1, 3) - NAIVE_EPOCH) // _SECOND
_LAST_SECOND = (datetime(9999, 12, 29) - NAIVE_EPOCH) // _SECOND


@dataclasses.dataclass(frozen=True, slots=True)
class Typed:
    """A value of a Variant, Dynamic or JSON column, with the name of its ClickHouse type."""

    __module__ = "tightwire.clickhouse"

    type: str
    value: Any


def zone_named(name: str) -> tzinfo:
    if name in ("UTC", "Etc/UTC"):
        return UTC
    try:
        if name.startswith("Fixed/UTC"):
            return timezone(datetime.strptime(name, "Fixed/UTC%z").utcoffset() or timedelta())
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        message = f"Python knows no time zone {name[:80]!r}: install or upgrade the package tzdata"
        raise error_for("INVALID_ARGUMENT", message) from None


def to_utc(seconds: int, zone: tzinfo, fold: bool) -> int:
    """Unix seconds for a wall clock in `zone`, which is given as seconds since 1970."""
    wall_clock = NAIVE_EPOCH + timedelta(0, min(max(seconds, _FIRST_SECOND), _LAST_SECOND))
    first = zone.utcoffset(wall_clock) or timedelta()
    second = zone.utcoffset(wall_clock.replace(fold=1)) or timedelta()
    # Where clocks repeat or skip a time, the server takes the earlier of its two readings.
    return seconds - (second if fold else max(first, second)) // _SECOND


def field_names(value: Any) -> Sequence[str] | None:
    """The fields of a named tuple or a dataclass."""
    if isinstance(value, Sequence):
        return getattr(value, "_fields", None)
    if dataclasses.is_dataclass(type(value)) and not isinstance(value, Typed):
        return [field.name for field in dataclasses.fields(value)]
    return None


def is_missing(value: Any) -> bool:
    """Whether `value` is pandas' NA, or the NaT of pandas or numpy."""
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return True
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    return kind in ("M", "m") and str(value) == "NaT"


def simplified(value: Any, by_name: bool) -> Any:
    """`value` in one of the classes that a read gives, or None if it has no such form.

    With `by_name`, an enum gives its name if its value is no text, and a named tuple gives a dict.
    """
    if isinstance(value, enum.Enum):
        plain = value.name if by_name and not isinstance(value.value, str) else value.value
        return plain
    if isinstance(value, date | time | timedelta):
        return _simplified_time(value)
    if (names := field_names(value)) is not None and (by_name or not isinstance(value, tuple)):
        return {name: getattr(value, name) for name in names}
    if by_name and hasattr(value, "keys"):  # Such as a row of pandas or sqlite3.
        return dict(value)
    if by_name and (names := getattr(getattr(value, "dtype", None), "names", None)):
        return {name: value[name] for name in names}  # A record of numpy.
    for accepted, convert in _CONVERSIONS:
        if isinstance(value, accepted):
            return convert(value)
    return _simplified_numpy(value) if hasattr(value, "dtype") else None


_CONVERSIONS: list[tuple[Any, Any]] = [
    (str, str.__str__),
    (int, int.__index__),
    (float, float.__float__),
    (bytes | bytearray | memoryview, bytes),
    (Decimal, Decimal),
    (UUID, lambda value: UUID(int=value.int)),
    (Mapping, lambda value: dict(value.items())),
    (tuple, tuple),
    (Sequence, list),
]


def _simplified_time(value: Any) -> Any:
    # pandas' NaT is a datetime that differs from itself. Its Timestamp and Timedelta have
    # nanoseconds, which only text can carry.
    if value != value:
        return None
    if isinstance(value, datetime):
        if getattr(value, "nanosecond", 0):
            return value.isoformat()
        return datetime.combine(value.date(), value.timetz())
    if isinstance(value, date):
        return date.fromordinal(value.toordinal())
    if isinstance(value, time):
        return None if value.tzinfo else datetime.combine(date.min, value) - datetime.min
    plain = timedelta(value.days, value.seconds, value.microseconds)
    nanoseconds = getattr(value, "nanoseconds", 0)
    return _duration_text(plain, nanoseconds) if nanoseconds else plain


def _simplified_numpy(value: Any) -> Any:
    # For a time in nanoseconds, `tolist` would give a bare count of them.
    match getattr(value.dtype, "kind", None), getattr(value, "ndim", 0):
        case "M", 0:
            return None if is_missing(value) else str(value)
        case "m", 0:
            # numpy wraps a duration that nanoseconds cannot hold. NaT equals nothing.
            nanoseconds = value.astype("timedelta64[ns]")
            is_same = nanoseconds.astype(value.dtype) == value
            return _duration_text(timedelta(), nanoseconds.tolist()) if is_same else None
        case "M" | "m", _:
            return list(value)
    return value.tolist() if hasattr(value, "tolist") else None


def _duration_text(duration: timedelta, nanoseconds: int = 0) -> str:
    total = duration // timedelta(microseconds=1) * 1000 + nanoseconds
    seconds, fraction = divmod(abs(total), 10**9)
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return ("-" if total < 0 else "") + clock + (f".{fraction:09}" if fraction else "")


def _for_json(value: Any) -> Any:
    if isinstance(value, date) and value == value:
        return value.isoformat()
    if type(value) is timedelta:
        return _duration_text(value)
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, UUID | IPv4Address | IPv6Address):
        return str(value)
    if type(value) is bytes:
        return value.decode()
    if (simple := simplified(value, True)) is None:
        raise TypeError(f"JSON has no form for {type(value).__name__}")
    return simple


_encode_json = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_for_json
).encode


def _refuse_constant(name: str) -> None:
    raise ValueError(f"JSON has no {name}")


def json_text(value: Any) -> tuple[str, Any]:
    """A JSON object, given as text or as a mapping, in both forms."""
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, str):
        members = json.loads(value, parse_float=Decimal, parse_constant=_refuse_constant)
    else:
        members = value if type(value) is dict else simplified(value, True)
    if not isinstance(members, dict):
        raise TypeError("it is not an object")
    return (value if isinstance(value, str) else _encode_json(members)), members


def values_at(members: Any, path: str) -> list[Any]:
    """The values at a dotted path of a JSON object, whose own keys may have dots too."""
    if not isinstance(members, Mapping):
        members = simplified(members, True)
    if not isinstance(members, Mapping):
        return []
    found = [members[path]] if path in members else []
    for at, character in enumerate(path):
        if character == "." and path[:at] in members:
            found += values_at(members[path[:at]], path[at + 1 :])
    return found
