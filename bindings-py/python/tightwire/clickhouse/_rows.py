"""Rows to Native blocks and back."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from .._native.rows import (
    INSERT_SETTINGS,
    NULL_AS_DEFAULT,
    READ_PARAMETERS,
    RowDecoder,
    RowEncoder,
    Table,
)
from ._options import Settings, items

if TYPE_CHECKING:
    from typing_extensions import Buffer


def encode_rows(structure: str, rows: Iterable[object], *, timezone: str = "UTC") -> bytes:
    """`rows` in FORMAT Native, for a `structure` such as "id UInt32, name String".

    Rows are dicts, tuples, named tuples or dataclasses. A naive time is in its column's zone, else
    in `timezone`.
    """
    encoder = RowEncoder(Table.from_structure(structure), timezone)
    remaining = iterate(rows)
    return b"".join(_encoded(encoder, lambda: encoder.fill(remaining), has_more=True))


def decode_rows(data: Buffer, *, tuples: bool = False, exact: bool = False) -> list[Any]:
    """The rows of FORMAT Native data, as dicts or as tuples.

    With `exact`, a value that Python's natural type cannot hold comes in a form that can.
    """
    decoder = RowDecoder(tuples, exact)
    decoder.feed(data)
    return all_rows(decoded(decoder, []))


def iterate(rows: Iterable[object]) -> Iterator[object]:
    # One row or a data frame would give its keys, and text its characters.
    if isinstance(rows, str | bytes) or (hasattr(rows, "keys") and hasattr(rows, "items")):
        raise TypeError(f"expected an iterable of rows, found {type(rows).__name__}")
    return iter(rows)


def start_insert(
    encoder: RowEncoder, fill: Callable[[], bool], settings: Settings | None
) -> tuple[Iterator[bytes], dict[str, Any]]:
    """The blocks of an insert, lazily, and its settings, which depend on the first block's rows.

    `fill` adds a block's worth of rows to the encoder, and says whether more may follow.
    """
    has_more = fill()
    settings = for_insert(settings)
    if encoder.use_null_as_default_if_irregular():
        settings.update([NULL_AS_DEFAULT])
    return _encoded(encoder, fill, has_more), settings


def _encoded(encoder: RowEncoder, fill: Callable[[], bool], has_more: bool) -> Iterator[bytes]:
    """Yields what the encoder holds, and then the other rows in Native blocks of a few MiB."""
    yield encoder.take()
    while has_more:
        has_more = fill()
        yield encoder.take()


def decoded(decoder: RowDecoder, chunks: Iterable[Buffer]) -> Iterator[list[Any]]:
    """Yields the rows of a whole Native stream, in lists of a few thousand."""
    for chunk in chunks:
        decoder.feed(chunk)
        yield from iter(lambda: _next_part(decoder), None)
    decoder.end()
    yield from iter(lambda: _next_part(decoder), None)


def _next_part(decoder: RowDecoder) -> list[Any] | None:
    # New rows hold no cycles, but making them starts so many collections that those would take
    # longer than the decoding. The collector waits for these few thousand rows only.
    if not gc.isenabled():
        return decoder.read()
    gc.disable()
    try:
        return decoder.read()
    finally:
        gc.enable()


def reply_parts(
    chunks: Generator[bytes, None, object], tuples: bool, exact: bool
) -> Generator[list[Any], None, None]:
    """Yields the rows of a reply in lists. Closing it closes `chunks`."""
    with contextlib.closing(chunks):
        yield from decoded(RowDecoder(tuples, exact), chunks)


def all_rows(parts: Iterable[list[Any]]) -> list[Any]:
    rows = []
    for part in parts:
        rows += part
    return rows


def each_row(parts: Generator[list[Any], None, None]) -> Generator[Any, None, None]:
    with contextlib.closing(parts):
        for part in parts:
            yield from part


def for_insert(settings: Settings | None) -> dict[str, Any]:
    return dict([*items("settings", settings), *INSERT_SETTINGS])


def for_read(settings: Settings | None) -> dict[str, Any]:
    return dict([*items("settings", settings), *READ_PARAMETERS])
