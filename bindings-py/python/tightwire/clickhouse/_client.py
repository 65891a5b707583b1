"""The client for ClickHouse's HTTP interface."""

from __future__ import annotations

import contextlib
import ssl
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, Self

from .._errors import Error
from .._native.arrow import ArrowStream, ColumnEncoder, FrameReader
from .._native.rows import SERVER_ZONE_QUERY, RowEncoder, Table
from . import _arrow, _rows
from ._arrow import ArrowExporter
from ._base import BaseClient, InsertResult
from ._batches import MAX_AGE, MAX_BYTES, MAX_ROWS, OnFlush, Plan
from ._body import Body, Data
from ._inserter import Inserter
from ._options import OnRetry, Params, Settings
from ._pool import Pool
from ._transport import Transport


class Client(BaseClient):
    """Sends rows or bytes to ClickHouse and reads them back, in its own compressed blocks.

    Log in with `user` and `password`, or with a bearer `token`. `headers` go with every request,
    and `proxy` is the URL of a forward proxy. `ca_file` holds the certificates to trust in place of
    the system's, and `cert_file` and `key_file` the client's own.

    `timeout` is the longest silence in seconds. `retries` attempts may follow the first, and more
    until the waits between them add up to `retry_for` seconds. `on_retry(error, delay)` is called
    before each wait.

    `method`, `level`, `block_size` and `threads` are those of `compress`. `max_output` caps the
    result of a query, and each block of a stream.

    Threads may share a client, and it may be forked or pickled. A pickle holds its secrets.
    """

    def insert(
        self,
        query: str,
        data: Data,
        *,
        dedup_token: str | None = None,
        settings: Settings | None = None,
        params: Params | None = None,
    ) -> InsertResult:
        """Run `query`, such as "INSERT INTO t FORMAT JSONEachRow", with `data` as its rows.

        `data` is bytes, text, a `Path` (a `.gz` one is decompressed), an open file or an iterable
        of chunks. All of it is read and compressed before any is sent. A failure that may have
        stored rows raises OUTCOME_UNKNOWN. With a `dedup_token` it is retried first: pass one only
        if the table deduplicates, and never the same one for other data.
        """
        call = self._call("insert", query, settings, params, dedup_token)
        with contextlib.closing(Body()) as body:
            body.fill(data, self._new_compressor())
            return self._insert_result(body, self._transport.finish(call, body))

    def query(
        self, sql: str, *, params: Params | None = None, settings: Settings | None = None
    ) -> bytes:
        """Run any statement and return its whole result, in the format that it names.

        `params` has the values of its `{name:Type}` placeholders, which the server binds.
        """
        return b"".join(self._transport.run(self._call("query", sql, settings, params)))

    def stream(
        self, sql: str, *, params: Params | None = None, settings: Settings | None = None
    ) -> Generator[bytes, None, None]:
        """Yield a result in chunks as it arrives. A chunk may end within a row.

        An error can come after rows, so the result is whole only once the loop has ended. Closing
        or dropping the generator before that stops the query on the server.
        """
        call = self._call("stream", sql, settings, params)

        def chunks() -> Generator[bytes, None, None]:
            yield from self._transport.run(call)

        return chunks()

    def insert_rows(
        self,
        table: str,
        rows: Iterable[object],
        *,
        columns: Sequence[str] | None = None,
        dedup_token: str | None = None,
        settings: Settings | None = None,
    ) -> InsertResult:
        """Insert dicts, tuples, named tuples or dataclasses into `table` or "database.table".

        The types come from the table, and a missing key gets its column's DEFAULT. Tuples have the
        table's columns, or else `columns`. A value that does not fit raises INVALID_ROW, and then
        no row is sent. Retries are those of `insert`.
        """
        rows = _rows.iterate(rows)
        described, timezone = self._describe(table, columns, settings)
        encoder = RowEncoder(described, timezone)
        blocks, settings = _rows.start_insert(encoder, lambda: encoder.fill(rows), settings)
        return self.insert(
            described.insert_statement, blocks, dedup_token=dedup_token, settings=settings
        )

    def inserter(
        self,
        table: str,
        *,
        max_rows: int = MAX_ROWS,
        max_bytes: int = MAX_BYTES,
        max_age: float | None = MAX_AGE,
        on_flush: OnFlush | None = None,
        dedup: bool = False,
        format: str | None = None,
        columns: Sequence[str] | None = None,
        settings: Settings | None = None,
    ) -> Inserter:
        """Gather single rows into batches, which a background thread inserts in order.

        A batch leaves at `max_rows`, at `max_bytes`, or `max_age` seconds after its first row. Once
        it is stored, that thread calls `on_flush(result, marks)`. Rows are those of `insert_rows`,
        or bytes in a `format` such as "JSONEachRow". `dedup` makes every retry safe: pass it only
        if the table deduplicates.
        """
        plan = Plan(
            self._endpoint,
            table,
            max_rows=max_rows,
            max_bytes=max_bytes,
            max_age=max_age,
            on_flush=on_flush,
            dedup=dedup,
            format=format,
            columns=columns,
            settings=settings,
        )
        if plan.needs_description:
            plan.describe(*self._describe(table, columns, settings))
        return Inserter(plan, self)

    def query_rows(
        self,
        sql: str,
        *,
        tuples: bool = False,
        exact: bool = False,
        params: Params | None = None,
        settings: Settings | None = None,
    ) -> list[Any]:
        """Run a query without a FORMAT, and return its rows as dicts or as tuples.

        With `exact`, a value that Python's natural type cannot hold comes in a form that can.
        """
        call = self._call("query", sql, _rows.for_read(settings), params)
        return _rows.all_rows(_rows.reply_parts(self._transport.run(call), tuples, exact))

    def stream_rows(
        self,
        sql: str,
        *,
        tuples: bool = False,
        exact: bool = False,
        params: Params | None = None,
        settings: Settings | None = None,
    ) -> Generator[Any, None, None]:
        """Yield the rows of `query_rows` as they arrive, with the cautions of `stream`."""
        chunks = self.stream(sql, params=params, settings=_rows.for_read(settings))
        return _rows.each_row(_rows.reply_parts(chunks, tuples, exact))

    def insert_arrow(
        self,
        table: str,
        stream: ArrowExporter,
        *,
        dedup_token: str | None = None,
        settings: Settings | None = None,
    ) -> InsertResult:
        """Insert anything that has `__arrow_c_stream__`, such as a table or a Polars frame.

        Columns match by name, and one that the stream lacks gets its DEFAULT. If a value does not
        fit, INVALID_ROW is raised and no row is sent. Retries are those of `insert`.
        """
        return self._insert_columns(table, _arrow.of_streams([stream]), dedup_token, settings)

    def insert_df(
        self,
        table: str,
        frame: Any,
        *,
        dedup_token: str | None = None,
        settings: Settings | None = None,
    ) -> InsertResult:
        """Insert a pandas frame, as `insert_arrow` does. An index that has a name is a column."""
        from . import _frames

        return self._insert_columns(table, _frames.columns_of(frame), dedup_token, settings)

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
        with self._native_reply(sql, params, settings) as (chunks, describe):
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

        with self._native_reply(sql, params, settings) as (chunks, describe):
            return _frames.read(FrameReader(chunks, describe, exact))

    def ping(self) -> bool:
        """Whether ClickHouse answers and accepts the log-in. It makes one attempt."""
        try:
            self._transport.finish(self._call("ping", ""))
        except Error:
            return False
        return True

    def close(self) -> None:
        """Close the idle connections. A later call opens a new one."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _set_up_transport(
        self, tls: ssl.SSLContext | None, timeout: float | None, on_retry: OnRetry | None
    ) -> None:
        self._transport = Transport(Pool(self._endpoint, tls), timeout, on_retry)

    def _describe(
        self, table: str, columns: Sequence[str] | None, settings: Settings | None
    ) -> tuple[Table, str]:
        """The columns that an insert fills, and the zone of a naive time that has no other."""
        call = self._call("query", Table.describe_query(table), settings)
        described = Table.from_description(table, b"".join(self._transport.run(call)), columns)
        timezone = call.server_timezone
        if not timezone and described.uses_server_zone:  # A proxy has dropped the header.
            timezone = self.query(SERVER_ZONE_QUERY, settings=settings).decode().strip()
        return described, timezone or "UTC"

    def _insert_columns(
        self,
        table: str,
        columns: _arrow.Columns,
        dedup_token: str | None,
        settings: Settings | None,
    ) -> InsertResult:
        with _arrow.looking_up(columns.names):
            described, timezone = self._describe(table, columns.names, settings)
        return self.insert(
            described.insert_statement,
            columns.blocks(ColumnEncoder(described, timezone)),
            dedup_token=dedup_token,
            settings=_rows.for_insert(settings),
        )

    @contextlib.contextmanager
    def _native_reply(
        self, sql: str, params: Params | None, settings: Settings | None
    ) -> Iterator[tuple[Iterator[bytes], Callable[[], Table | None]]]:
        """The chunks of a Native reply, and a way to learn its columns if it has no rows."""

        def query(sql: str) -> bytes:
            return b"".join(self.stream(sql, params=params, settings=settings))

        chunks = self.stream(sql, params=params, settings=_rows.for_read(settings))
        try:
            yield chunks, lambda: _arrow.describe_result(sql, query)
        except BaseException:
            chunks.close()
            raise
