"""The client's methods for Arrow streams and pandas frames."""

from __future__ import annotations

import abc
import contextlib
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, Generic, Protocol, TypeVar

from .._errors import Error, error_for
from .._native.arrow import ArrowInput, ArrowStream, ColumnEncoder, FrameReader
from .._native.rows import Table
from . import _rows
from ._options import Params, Settings

Inserted = TypeVar("Inserted")

_SYNTAX_ERROR = 62
_QUERY_ENDING = re.compile(r"(\b(?i:FORMAT)\s+Native\s*)?(;\s*(--.*\s*)*)?\Z")


class ArrowExporter(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class ArrowMethods(abc.ABC, Generic[Inserted]):
    def insert_arrow(
        self,
        table: str,
        stream: ArrowExporter,
        *,
        dedup_token: str | None = None,
        settings: Settings | None = None,
    ) -> Inserted:
        """Insert anything that has `__arrow_c_stream__`, such as a table or a Polars frame.

        Columns match by name, and one that the stream lacks gets its DEFAULT. If a value does not
        fit, INVALID_ROW is raised and no row is sent. Retries are those of `insert`.
        """
        if not hasattr(stream, "__arrow_c_stream__"):
            raise TypeError(f"expected an Arrow stream, found {type(stream).__name__}")
        batches = ArrowInput(stream)

        def blocks(encoder: ColumnEncoder) -> Iterator[bytes]:
            try:
                yield from iter(lambda: encoder.encode_stream(batches), b"")
            except Error:
                # Arrow carries only the text of an error, but our own streams keep the error.
                if isinstance(stream, ArrowStream) and stream.error:
                    raise stream.error from None
                raise

        return self._insert_columns(table, batches.columns, blocks, dedup_token, settings)

    def insert_df(
        self,
        table: str,
        frame: Any,
        *,
        dedup_token: str | None = None,
        settings: Settings | None = None,
    ) -> Inserted:
        """Insert a pandas frame, as `insert_arrow` does. An index that has a name is a column."""
        from . import _frames

        columns = _frames.columns_of(frame)
        names, arrays = [name for name, _ in columns], [array for _, array in columns]
        return self._insert_columns(
            table, names, lambda encoder: _frames.encoded(encoder, arrays), dedup_token, settings
        )

    def query_arrow(
        self,
        sql: str,
        *,
        exact: bool = False,
        params: Params | None = None,
        settings: Settings | None = None,
    ) -> ArrowStream:
        """Start a query without a FORMAT, and return its result as a lazy Arrow stream.

        The stream can be read once, and dropping it stops the query. With `exact`, strings are
        binary, and JSON keeps the type of each path.
        """
        with self._reply(sql, params, settings) as (chunks, describe):
            return ArrowStream(chunks, describe, exact)

    def query_df(
        self,
        sql: str,
        *,
        exact: bool = False,
        params: Params | None = None,
        settings: Settings | None = None,
    ) -> Any:
        """Run a query without a FORMAT, and return its result as a pandas frame.

        A column of neither numbers nor times holds what `query_rows` gives, with the same `exact`.
        """
        from . import _frames

        with self._reply(sql, params, settings) as (chunks, describe):
            return _frames.read(FrameReader(chunks, describe, exact))

    def _insert_columns(
        self,
        table: str,
        names: list[str],
        blocks: Callable[[ColumnEncoder], Iterator[bytes]],
        dedup_token: str | None,
        settings: Settings | None,
    ) -> Inserted:
        if not names or len(set(names)) < len(names):
            message = f"expected one or more columns with different names, found {names}"
            raise error_for("INVALID_ARGUMENT", message)
        try:
            described, timezone = self._describe(table, names, settings)
        except Error as error:
            if error.code == "INVALID_ROW":  # Every row has the column that the table refuses.
                error.row = 0
            raise
        return self.insert(
            described.insert_statement,
            blocks(ColumnEncoder(described, timezone)),
            dedup_token=dedup_token,
            settings=_rows.for_insert(settings),
        )

    @contextlib.contextmanager
    def _reply(
        self, sql: str, params: Params | None, settings: Settings | None
    ) -> Iterator[tuple[Iterator[bytes], Callable[[], Table | None]]]:
        """The chunks of a Native reply, and a way to learn its columns if it has no rows."""

        def describe() -> Table | None:
            query = f"DESCRIBE ({_QUERY_ENDING.sub('', sql)}\n) FORMAT Native"
            try:
                reply = b"".join(self.stream(query, params=params, settings=settings))
            except Error as error:
                if error.server_code == _SYNTAX_ERROR:  # Only a SELECT can be described.
                    return None
                raise
            return Table.from_description("result", reply, None)

        chunks = self.stream(sql, params=params, settings=_rows.for_read(settings))
        try:
            yield chunks, describe
        except BaseException:
            chunks.close()
            raise

    @abc.abstractmethod
    def insert(
        self,
        query: str,
        data: Iterator[bytes],
        *,
        dedup_token: str | None = None,
        settings: Settings | None = None,
    ) -> Inserted: ...

    @abc.abstractmethod
    def stream(
        self, sql: str, *, params: Params | None = None, settings: Settings | None = None
    ) -> Generator[bytes, None, None]: ...

    @abc.abstractmethod
    def _describe(
        self, table: str, columns: Sequence[str] | None, settings: Settings | None
    ) -> tuple[Table, str]: ...
