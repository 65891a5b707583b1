"""`tightwire.lag`."""

from __future__ import annotations

from ._errors import error_for
from ._native.lag import LagInput, LagStream

# Importing typing would slow `import tightwire`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, Literal, Protocol

    Delta = Literal["difference", "counter"]

    class ArrowStream(Protocol):
        def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...


# The words of SQL and of pyarrow's sort keys.
_DESCENDING = {"asc": False, "ascending": False, "desc": True, "descending": True}
_NULLS_FIRST = {"nulls last": False, "at end": False, "nulls first": True, "at start": True}


def lag(
    stream: ArrowStream | Sequence[ArrowStream],
    *,
    values: str | Iterable[str],
    partition_by: str | Iterable[str] | None,
    order_by: str | Iterable[str | Sequence[str]],
    sorted_by: str | Iterable[str | Sequence[str]],
    offset: int = 1,
    default: object = None,
    delta: Delta | dict[str, Delta] | None = None,
    max_state_bytes: int = 1 << 30,
) -> LagStream:
    """Add a column `<value>_lag` for each of `values`: its value `offset` rows back in its series.

    `stream` is any Arrow stream whose rows arrive in the order `sorted_by`, or a list of such
    streams, which are merged in that order. The result is a lazy Arrow stream that can be read
    once. A sort key is text such as "time DESC NULLS FIRST", or a tuple such as
    ("time", "descending"). Text may list several columns or keys, as in "metric, time".

    A series' first rows get `default`. `delta` also adds `<value>_delta`: "difference" is the
    value minus its lagged value, and "counter" takes a fall for a reset, and then gives the new
    value. Each of the two is one setting for all columns, or a dict of them by column.
    """
    source = LagInput(_streams(stream))
    known = source.columns
    names = _columns(values, known)
    defaults = _by_column("default", default, names)
    deltas = _by_column("delta", delta, names)
    return source.lag(
        [(name, defaults.get(name), deltas.get(name)) for name in names],
        [] if partition_by is None else _columns(partition_by, known),
        _sort_keys(order_by, known),
        _sort_keys(sorted_by, known),
        offset,
        max_state_bytes,
    )


def _streams(stream: object) -> list[object]:
    streams = list(stream) if isinstance(stream, list | tuple) else [stream]
    for each in streams:
        if not hasattr(each, "__arrow_c_stream__"):
            raise TypeError(
                "expected an Arrow stream (an object with __arrow_c_stream__) or a list of them,"
                f" found {type(each).__name__}: wrap an iterator of batches in"
                " pyarrow.RecordBatchReader.from_batches"
            )
    return streams


def _split(text: str, known: list[str]) -> list[str]:
    """The columns or sort keys that `text` lists, unless its commas are part of a column's name."""
    commas = text.count(",")
    if not commas or any(name in text and name.count(",") == commas for name in known):
        return [text]
    return [part.strip() for part in text.split(",") if part.strip()]


def _columns(names: str | Iterable[str], known: list[str]) -> list[str]:
    texts = [names] if isinstance(names, str) else list(names)
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"expected the names of columns, found {texts!r}")
    return [name for text in texts for name in _split(text, known)]


def _by_column(option: str, setting: object, values: list[str]) -> dict[str, Any]:
    by_column = setting if isinstance(setting, dict) else dict.fromkeys(values, setting)
    if unknown := [name for name in by_column if name not in values]:
        message = f"expected the keys of {option} among the values {values}, found {unknown}"
        raise error_for("INVALID_ARGUMENT", message)
    return by_column


def _sort_keys(
    keys: str | Iterable[str | Sequence[str]], known: list[str]
) -> list[str | tuple[str, bool, bool]]:
    # Iterating over a dict would drop its directions, and a set has no order.
    if isinstance(keys, dict | set | frozenset):
        raise TypeError(f"expected a list of sort keys, found {keys!r}")
    found: list[str | tuple[str, bool, bool]] = []
    for key in [keys] if isinstance(keys, str) else keys:
        found += _split(key, known) if isinstance(key, str) else [_sort_key(key)]
    return found


def _sort_key(key: Sequence[str]) -> tuple[str, bool, bool]:
    if not isinstance(key, tuple | list) or not 1 <= len(key) <= 3:
        raise TypeError(f'expected a sort key such as "t DESC" or ("t", "desc"), found {key!r}')
    direction = key[1] if len(key) > 1 else "asc"
    nulls = key[2] if len(key) > 2 else "nulls last"
    return key[0], _meaning(direction, _DESCENDING), _meaning(nulls, _NULLS_FIRST)


def _meaning(word: str, meanings: dict[str, bool]) -> bool:
    meaning = meanings.get(str(word).lower().replace("_", " "))
    if meaning is None:
        raise error_for("INVALID_ARGUMENT", f"expected one of {list(meanings)}, found {word!r}")
    return meaning
