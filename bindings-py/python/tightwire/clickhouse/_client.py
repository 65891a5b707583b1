"""The client for ClickHouse's HTTP interface."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from typing import Any, Literal, Self

from .._errors import Error
from .._native.clickhouse import Compressor
from .._native.http import Call, Endpoint
from .._native.rows import SERVER_ZONE_QUERY, RowEncoder, Table
from . import _options, _rows
from ._arrow import ArrowMethods
from ._batches import MAX_AGE, MAX_BYTES, MAX_ROWS, OnFlush, Plan
from ._body import Body, Data
from ._inserter import Inserter
from ._options import Params, Settings
from ._pool import FilePath, Pool, tls_context
from ._transport import OnRetry, Transport


@dataclasses.dataclass(frozen=True)
class InsertResult:
    """What a stored insert took. The bytes are those of one attempt."""

    raw_bytes: int
    wire_bytes: int
    blocks: int
    attempts: int
    written_rows: int | None = dataclasses.field(default=None, compare=False)
    """The server's count, with the rows that materialized views wrote. Version 18 gives none."""
    query_id: str = dataclasses.field(default="", compare=False)
    """The id under which the server logs the insert."""


class Client(ArrowMethods[InsertResult]):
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

    def __init__(
        self,
        url: str,
        *,
        user: str | None = None,
        password: str | None = None,
        token: str | None = None,
        database: str | None = None,
        headers: Mapping[str, str] | None = None,
        proxy: str | None = None,
        timeout: float | None = 300,
        retries: int = 3,
        retry_for: float | None = None,
        on_retry: OnRetry | None = None,
        settings: Settings | None = None,
        ca_file: FilePath | None = None,
        cert_file: FilePath | None = None,
        key_file: FilePath | None = None,
        method: str = "lz4",
        level: int | None = None,
        block_size: int = 1 << 20,
        threads: int | None = None,
        max_output: int = 1 << 30,
    ) -> None:
        self._arguments = {name: value for name, value in locals().items() if name != "self"}
        _options.check_secrets(url=url, password=password, token=token, proxy=proxy)
        if on_retry is not None and not callable(on_retry):
            raise TypeError(f"on_retry must be a function, found {type(on_retry).__name__}")
        self._endpoint = Endpoint(
            url,
            user=user,
            password=password,
            token=token,
            database=database,
            proxy=proxy,
            headers=_options.header_pairs(headers),
            settings=_options.setting_pairs(settings),
            timeout_ms=_options.milliseconds("timeout", timeout),
            retries=retries,
            retry_for_ms=_options.milliseconds("retry_for", retry_for or None) or 0,
            max_output=max_output,
        )
        self._block_size = block_size
        self._new_compressor = functools.partial(
            Compressor, method=method, level=level, block_size=block_size, threads=threads
        )
        self._new_compressor()  # A bad option should fail here, not at the first insert.
        pool = Pool(self._endpoint, tls_context(ca_file, cert_file, key_file))
        self._transport = Transport(pool, timeout, on_retry)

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
            done = self._transport.finish(call, body)
        blocks = -(-body.raw_bytes // self._block_size)
        return InsertResult(
            body.raw_bytes, body.wire_bytes, blocks, done.attempts, done.written_rows, done.query_id
        )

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
        blocks, settings = _rows.start_insert(RowEncoder(described, timezone), rows, settings)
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

    def __repr__(self) -> str:
        return f"<tightwire.clickhouse.Client {self._endpoint.address}>"

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        return functools.partial(type(self), **self._arguments), ()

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

    def _call(
        self,
        kind: Literal["insert", "query", "stream", "ping"],
        sql: str,
        settings: Settings | None = None,
        params: Params | None = None,
        dedup_token: str | None = None,
    ) -> Call:
        pairs, values = _options.setting_pairs(settings), _options.items("params", params)
        return Call(self._endpoint, kind, sql, pairs, values, dedup_token, os.urandom(16))
