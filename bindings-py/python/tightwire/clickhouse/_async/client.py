"""The client for asyncio. It has `Client`'s calls, and runs the same code to encode and decode."""

from __future__ import annotations

import ssl
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from ..._errors import Error
from ..._native.arrow import ArrowLoader, ArrowStream, ColumnEncoder, FrameReader
from ..._native.rows import SERVER_ZONE_QUERY, RowDecoder, RowEncoder, Table
from .. import _arrow, _rows
from .._arrow import ArrowExporter
from .._base import BaseClient, InsertResult
from .._batches import MAX_AGE, MAX_BYTES, MAX_ROWS, OnFlush, Plan
from .._body import Body, Data, chunks_of
from .._network import READ_SIZE
from .._options import OnRetry, Params, Settings
from . import sources
from .inserter import AsyncInserter
from .transport import Run, Transport
from .worker import Worker

if TYPE_CHECKING:
    from typing_extensions import Buffer

# Up to this many bytes take less time on the loop than it takes to start a thread.
_MAX_ON_LOOP = 4096
# Python's objects are made and read with the GIL, from this many bytes of Native at a time.
_ROW_PART_BYTES = 96 << 10
_FRAME_BLOCK_BYTES = 512 << 10


class AsyncClient(BaseClient):
    """`Client` for asyncio, with the same options. It needs the extra `async`.

    Inserts also take async iterables, streams are async generators, and `on_retry` may be a
    coroutine function. Cancelling a call drops its connection at once: a read is then killed, and a
    write may still be stored. Tasks may share a client.
    """

    async def insert(
        self,
        query: str,
        data: Data | AsyncIterable[Buffer | str],
        *,
        dedup_token: str | None = None,
        settings: Settings | None = None,
        params: Params | None = None,
    ) -> InsertResult:
        """As `Client.insert`. A plain file or iterable is read on another thread."""
        with Worker() as worker:
            return await self._insert(worker, query, data, dedup_token, settings, params)

    async def query(
        self, sql: str, *, params: Params | None = None, settings: Settings | None = None
    ) -> bytes:
        """As `Client.query`."""
        return await self._transport.result(self._call("query", sql, settings, params))

    def stream(
        self, sql: str, *, params: Params | None = None, settings: Settings | None = None
    ) -> AsyncGenerator[bytes, None]:
        """As `Client.stream`, for `async for`."""
        call = self._call("stream", sql, settings, params)

        async def chunks() -> AsyncGenerator[bytes, None]:
            async with self._transport.run(call) as reply:
                async for chunk in reply:
                    yield chunk

        return chunks()

    async def insert_rows(
        self,
        table: str,
        rows: Iterable[object] | AsyncIterable[object],
        *,
        columns: Sequence[str] | None = None,
        dedup_token: str | None = None,
        settings: Settings | None = None,
    ) -> InsertResult:
        """As `Client.insert_rows`. A plain iterable is read on another thread."""
        source = rows if isinstance(rows, AsyncIterable) else _rows.iterate(rows)
        described, timezone = await self._describe(table, columns, settings)
        encoder = RowEncoder(described, timezone)
        with Worker() as worker:
            fill = sources.filler(encoder, source, worker)
            blocks, settings = await worker.run(_rows.start_insert, encoder, fill, settings)
            query = described.insert_statement
            return await self._insert(worker, query, blocks, dedup_token, settings)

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
    ) -> AsyncInserter:
        """As `Client.inserter`, for `async with`. `on_flush` may be a coroutine function."""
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
        return AsyncInserter(plan, self)

    async def query_rows(
        self,
        sql: str,
        *,
        tuples: bool = False,
        exact: bool = False,
        params: Params | None = None,
        settings: Settings | None = None,
    ) -> list[Any]:
        """As `Client.query_rows`."""
        data = await self.query(sql, params=params, settings=_rows.for_read(settings))
        if len(data) <= _MAX_ON_LOOP:
            return _rows.decode_rows(data, tuples=tuples, exact=exact)
        decoder = RowDecoder(tuples, exact, _ROW_PART_BYTES)
        with Worker() as worker:
            parts = _rows.decoded(decoder, chunks_of(memoryview(data), READ_SIZE))
            return await worker.run(_rows.all_rows, worker.paced(parts))

    def stream_rows(
        self,
        sql: str,
        *,
        tuples: bool = False,
        exact: bool = False,
        params: Params | None = None,
        settings: Settings | None = None,
    ) -> AsyncGenerator[Any, None]:
        """As `Client.stream_rows`, for `async for`."""
        call = self._call("stream", sql, _rows.for_read(settings), params)
        decoder = RowDecoder(tuples, exact, _ROW_PART_BYTES)

        async def rows() -> AsyncGenerator[Any, None]:
            async with self._transport.run(call) as reply:
                with Worker() as worker:
                    parts = _rows.decoded(decoder, worker.iterate(reply))
                    while (part := await worker.run(next, parts, None)) is not None:
                        for row in part:
                            yield row

        return rows()

    async def insert_arrow(
        self,
        table: str,
        stream: ArrowExporter | AsyncIterable[ArrowExporter],
        *,
        dedup_token: str | None = None,
        settings: Settings | None = None,
    ) -> InsertResult:
        """As `Client.insert_arrow`. It also takes an async iterable of streams or batches."""
        with Worker() as worker:
            streams = worker.iterate(stream) if isinstance(stream, AsyncIterable) else [stream]
            columns = await worker.run(_arrow.of_streams, streams)
            return await self._insert_columns(worker, table, columns, dedup_token, settings)

    async def insert_df(
        self,
        table: str,
        frame: Any,
        *,
        dedup_token: str | None = None,
        settings: Settings | None = None,
    ) -> InsertResult:
        """As `Client.insert_df`. Leave the frame unchanged until it returns."""

        def take_apart() -> _arrow.Columns:
            from .. import _frames

            return _frames.columns_of(frame, _FRAME_BLOCK_BYTES)

        with Worker() as worker:
            columns = await worker.run(take_apart)
            return await self._insert_columns(worker, table, columns, dedup_token, settings)

    async def query_arrow(
        self,
        sql: str,
        *,
        exact: bool = False,
        params: Params | None = None,
        settings: Settings | None = None,
    ) -> ArrowStream:
        """As `Client.query_arrow`, but the stream holds the whole result: its reader cannot await.

        `stream_arrow` is the lazy form.
        """
        async with self._native_reply(sql, params, settings) as reply:
            with Worker() as worker:
                source = self._native_source(worker, reply, sql, params, settings)
                stream, _ = await worker.run(lambda: ArrowLoader(*source, exact).load())
                return stream

    async def stream_arrow(
        self,
        sql: str,
        *,
        exact: bool = False,
        params: Params | None = None,
        settings: Settings | None = None,
    ) -> AsyncGenerator[ArrowStream, None]:
        """Yield each block of a result as an Arrow stream, with the cautions of `stream`.

        A result without rows gives one empty stream, which has its columns.
        """
        async with self._native_reply(sql, params, settings) as reply:
            with Worker() as worker:
                source = self._native_source(worker, reply, sql, params, settings)
                loader = await worker.run(ArrowLoader, *source, exact)
                stream, _ = await worker.run(loader.load, 1)
                blocks = 1
                while blocks:
                    yield stream
                    stream, blocks = await worker.run(loader.load, 1)

    async def query_df(
        self,
        sql: str,
        *,
        exact: bool = False,
        params: Params | None = None,
        settings: Settings | None = None,
    ) -> Any:
        """As `Client.query_df`."""

        def read(worker: Worker) -> Any:
            from .. import _frames

            source = self._native_source(worker, reply, sql, params, settings)
            return _frames.read(FrameReader(*source, exact), worker.pause)

        async with self._native_reply(sql, params, settings) as reply:
            with Worker() as worker:
                return await worker.run(read, worker)

    async def ping(self) -> bool:
        """As `Client.ping`."""
        try:
            await self._transport.finish(self._call("ping", ""))
        except Error:
            return False
        return True

    async def close(self) -> None:
        """Close the idle connections, and wait until any abandoned reads have been killed."""
        await self._transport.pool.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _set_up_transport(
        self, tls: ssl.SSLContext | None, timeout: float | None, on_retry: OnRetry | None
    ) -> None:
        try:
            from .pool import Pool
        except ModuleNotFoundError as error:
            message = 'AsyncClient needs aiohttp: pip install "tightwire[async]"'
            raise ModuleNotFoundError(message, name=error.name) from error
        self._transport = Transport(Pool(self._endpoint, tls), timeout, on_retry)

    async def _describe(
        self, table: str, columns: Sequence[str] | None, settings: Settings | None
    ) -> tuple[Table, str]:
        """The columns that an insert fills, and the zone of a naive time that has no other."""
        call = self._call("query", Table.describe_query(table), settings)
        described = Table.from_description(table, await self._transport.result(call), columns)
        timezone = call.server_timezone
        if not timezone and described.uses_server_zone:  # A proxy has dropped the header.
            timezone = (await self.query(SERVER_ZONE_QUERY, settings=settings)).decode().strip()
        return described, timezone or "UTC"

    async def _insert(
        self,
        worker: Worker,
        query: str,
        data: Any,
        dedup_token: str | None,
        settings: Settings | None,
        params: Params | None = None,
    ) -> InsertResult:
        call = self._call("insert", query, settings, params, dedup_token)
        body = Body()
        if isinstance(data, bytes | str) and len(data) <= _MAX_ON_LOOP:
            body.fill(data, self._new_compressor())
            return self._insert_result(body, await self._transport.finish(call, body))
        try:
            await worker.run(body.compress, sources.chunks(data, worker), self._new_compressor())
            return self._insert_result(body, await self._transport.finish(call, body))
        finally:
            worker.submit(body.close)

    async def _insert_columns(
        self,
        worker: Worker,
        table: str,
        columns: _arrow.Columns,
        dedup_token: str | None,
        settings: Settings | None,
    ) -> InsertResult:
        with _arrow.looking_up(columns.names):
            described, timezone = await self._describe(table, columns.names, settings)
        query, blocks = (
            described.insert_statement,
            columns.blocks(ColumnEncoder(described, timezone)),
        )
        return await self._insert(worker, query, blocks, dedup_token, _rows.for_insert(settings))

    def _native_reply(self, sql: str, params: Params | None, settings: Settings | None) -> Run:
        return self._transport.run(self._call("stream", sql, _rows.for_read(settings), params))

    def _native_source(
        self, worker: Worker, reply: Run, sql: str, params: Params | None, settings: Settings | None
    ) -> tuple[Iterator[bytes], Callable[[], Table | None]]:
        """The chunks of `reply`, and a way to learn its columns. Use both on the thread."""

        def query(sql: str) -> bytes:
            call = self._call("stream", sql, settings, params)
            return worker.wait_for(self._transport.result, call)

        return worker.iterate(reply), lambda: _arrow.describe_result(sql, query)
