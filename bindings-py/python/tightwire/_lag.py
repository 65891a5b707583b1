"""`tightwire.lag`."""

from __future__ import annotations

from ._errors import error_for
from ._native.lag import LagStream

# Importing typing would slow `import tightwire`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Protocol

    class ArrowStream(Protocol):
        def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...


# The words of SQL and of pyarrow's sort keys.
_DESCENDING = {"asc": False, "ascending": False, "desc": True, "descending": True}
_NULLS_FIRST = {"nulls last": False, "at end": False, "nulls first": True, "at start": True}


def lag(
    stream: ArrowStream,
    *,
    values: str | Iterable[str],
    partition_by: str | Iterable[str] | None,
    order_by: str | Iterable[str | Sequence[str]],
    sorted_by: str | Iterable[str | Sequence[str]],
    offset: int = 1,
    default: object = None,
    max_state_bytes: int = 1 << 30,
) -> LagStream:
    """Add a column `<value>_lag` for each of `values`: its value `offset` rows back in its series.

    `stream` is any Arrow stream whose rows arrive in the order `sorted_by`. The result is a lazy
    Arrow stream that can be read once. A sort key is text such as "time DESC NULLS FIRST", or a
    tuple such as ("time", "descending"). A series' first rows get `default`, which is one value
    for all columns or a dict of them by column.
    """
    if not hasattr(stream, "__arrow_c_stream__"):
        raise TypeError(
            "expected an Arrow stream (an object with __arrow_c_stream__), found"
            f" {type(stream).__name__}: wrap batches in pyarrow.RecordBatchReader.from_batches"
        )
    return LagStream(
        stream,
        _defaults(_columns(values), default),
        [] if partition_by is None else _columns(partition_by),
        _sort_keys(order_by),
        _sort_keys(sorted_by),
        offset,
        max_state_bytes,
    )


def _columns(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _defaults(values: list[str], default: object) -> list[tuple[str, object]]:
    by_column = default if isinstance(default, dict) else dict.fromkeys(values, default)
    if unknown := [name for name in by_column if name not in values]:
        message = f"expected the keys of default among the values {values}, found {unknown}"
        raise error_for("INVALID_ARGUMENT", message)
    return [(name, by_column.get(name)) for name in values]


def _sort_keys(keys: str | Iterable[str | Sequence[str]]) -> list[str | tuple[str, bool, bool]]:
    # Iterating over a dict would drop its directions, and a set has no order.
    if isinstance(keys, dict | set | frozenset):
        raise TypeError(f"expected a list of sort keys, found {keys!r}")
    return [keys] if isinstance(keys, str) else list(map(_sort_key, keys))


def _sort_key(key: str | Sequence[str]) -> str | tuple[str, bool, bool]:
    if isinstance(key, str):
        return key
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
