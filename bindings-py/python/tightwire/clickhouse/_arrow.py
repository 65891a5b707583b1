"""The parts of the calls for Arrow streams and pandas frames that do no I/O."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol

from .._errors import Error, error_for
from .._native.arrow import ArrowInput, ArrowStream, ColumnEncoder
from .._native.rows import Table

_SYNTAX_ERROR = 62
_QUERY_ENDING = re.compile(r"(\b(?i:FORMAT)\s+Native\s*)?(;\s*(--.*\s*)*)?\Z")


class ArrowExporter(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class Columns(NamedTuple):
    """The input of an insert. It can be encoded only once the table's types are known."""

    names: list[str]
    blocks: Callable[[ColumnEncoder], Iterator[bytes]]


def of_streams(streams: Iterable[ArrowExporter]) -> Columns:
    """The rows of all `streams`. Only the first is opened now, to learn the names."""
    opened = map(_opened, streams)
    if (first := next(opened, None)) is None:
        raise error_for("INVALID_ARGUMENT", "expected one or more Arrow streams, found none")
    names = first[1].columns

    def blocks(encoder: ColumnEncoder) -> Iterator[bytes]:
        yield from _encoded(encoder, *first)
        for stream, batches in opened:
            if batches.columns != names:
                message = f"expected the columns {names} in each stream, found {batches.columns}"
                raise error_for("INVALID_ARGUMENT", message)
            yield from _encoded(encoder, stream, batches)

    return Columns(names, blocks)


def _opened(stream: ArrowExporter) -> tuple[ArrowExporter, ArrowInput]:
    if not hasattr(stream, "__arrow_c_stream__"):
        raise TypeError(f"expected an Arrow stream, found {type(stream).__name__}")
    return stream, ArrowInput(stream)


def _encoded(encoder: ColumnEncoder, stream: ArrowExporter, batches: ArrowInput) -> Iterator[bytes]:
    try:
        yield from iter(lambda: encoder.encode_stream(batches), b"")
    except Error:
        # Arrow carries only the text of an error, but our own streams keep the error.
        if isinstance(stream, ArrowStream) and stream.error:
            raise stream.error from None
        raise


@contextlib.contextmanager
def looking_up(names: list[str]) -> Iterator[None]:
    """Checks the input's column names, and surrounds the call that finds them in the table."""
    if not names or len(set(names)) < len(names):
        message = f"expected one or more columns with different names, found {names}"
        raise error_for("INVALID_ARGUMENT", message)
    try:
        yield
    except Error as error:
        if error.code == "INVALID_ROW":  # Every row has the column that the table refuses.
            error.row = 0
        raise


def describe_result(sql: str, query: Callable[[str], bytes]) -> Table | None:
    """The columns of the result of `sql`, which a Native reply without rows does not tell."""
    try:
        reply = query(f"DESCRIBE ({_QUERY_ENDING.sub('', sql)}\n) FORMAT Native")
    except Error as error:
        if error.server_code == _SYNTAX_ERROR:  # Only a SELECT can be described.
            return None
        raise
    return Table.from_description("result", reply, None)
