"""Does what a call's events say, on an event loop. The core makes every decision."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import zlib
from asyncio import sleep
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

from ..._errors import Error
from ..._native.http import Call, Done, Request, Retry
from .._body import Body
from .._network import how_far, timeout_of
from .._options import OnRetry
from .worker import Worker

if TYPE_CHECKING:
    from .connection import Connection
    from .pool import LoopPool, Pool

_NETWORK_ERRORS = (OSError, zlib.error)
# A longer reply is decoded on a thread. Blocks can expand a thousandfold, so the limit is low.
_MAX_DECODED_ON_LOOP = 2048
_BYTES_SENT_PER_TURN = 1 << 18


class Transport:
    def __init__(self, pool: Pool, timeout: float | None, on_retry: OnRetry | None) -> None:
        self.pool = pool
        self.timeout = timeout
        self.on_retry = on_retry

    def run(self, call: Call, blocks: Body | None = None) -> Run:
        """Use the result in `async with`. `blocks` is the body of an insert."""
        return Run(self, call, blocks)

    async def result(self, call: Call) -> bytes:
        async with self.run(call) as chunks:
            return b"".join([chunk async for chunk in chunks])

    async def finish(self, call: Call, blocks: Body | None = None) -> Done:
        """Runs a call whose rows, if it has any, are not wanted."""
        async with self.run(call, blocks) as chunks:
            async for _ in chunks:
                pass
        assert chunks.done
        return chunks.done


class Run:
    """A call in progress, as an async iterator of its rows.

    It is no generator, because a loop that ends closes all generators at once, even one that
    another is just closing.
    """

    _pool: LoopPool

    def __init__(self, transport: Transport, call: Call, blocks: Body | None) -> None:
        self.done: Done | None = None
        self._transport = transport
        self._call = call
        self._blocks = blocks
        self._worker = Worker()
        self._connection: Connection | None = None
        self._received = 0
        self._cause: Exception | None = None
        self._has_ended = False

    async def __aenter__(self) -> Self:
        self._pool = await self._transport.pool.of_this_loop()
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._release()
        with self._worker:
            if self._has_ended:
                return
            # The thread may still be inside the call, so the cancellation queues behind that.
            cancelled = self._worker.submit(self._call.cancel)
        stopping = self._pool.in_background(self._kill(asyncio.wrap_future(cancelled)))
        if not isinstance(error, asyncio.CancelledError):
            await asyncio.shield(stopping)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        while True:
            match event := await self._next_event():
                case Request():
                    self._release()
                    await self._report(event)
                case None:
                    await self._report()
                case bytes():
                    return event
                case Retry():
                    self._release()
                    await self._wait(event)
                case Done():
                    self._release()
                    self.done, self._has_ended = event, True
                    raise StopAsyncIteration

    async def _next_event(self) -> Request | bytes | Retry | Done | None:
        try:
            if self._received <= _MAX_DECODED_ON_LOOP:
                return self._call.next_event()
            return await self._worker.run(self._call.next_event)
        except Error as error:
            self._has_ended = True
            raise error from self._cause

    async def _report(self, request: Request | None = None) -> None:
        """Sends `request`, or else reads a chunk, and tells the call."""
        connection = self._connection = self._connection or self._pool.take()
        try:
            if request:
                self._received = 0
                self._call.receive_head(*await self._send(connection, request))
            elif (chunk := await connection.read()) is not None:
                self._received += len(chunk)
                self._call.receive_data(chunk)
            else:
                self._call.receive_end()
        except _NETWORK_ERRORS as error:
            how = how_far(error, connection.has_begun_request)
            self._call.receive_failure(how, str(error) or type(error).__name__)
            self._cause = self._cause or error

    async def _send(
        self, connection: Connection, request: Request
    ) -> tuple[int, list[tuple[str, str]]]:
        pieces: Iterator[bytes | memoryview]
        if (body := request.body) is not None:
            pieces, length, is_in_memory = iter([body]), len(body), True
        else:
            blocks = self._blocks
            assert blocks is not None
            pieces, length, is_in_memory = iter(blocks), blocks.wire_bytes, blocks.is_in_memory

        async def next_piece() -> bytes | memoryview | None:
            if not is_in_memory:
                return await asyncio.wrap_future(self._worker.submit(next, pieces, None))
            if length > _BYTES_SENT_PER_TURN:  # A fast network would never make the sender wait.
                await asyncio.sleep(0)
            return next(pieces, None)

        timeout = timeout_of(request, self._transport.timeout)
        return await connection.post(request, length, next_piece, timeout)

    async def _wait(self, retry: Retry) -> None:
        delay = retry.delay_ms / 1000
        retry.error.__cause__, self._cause = self._cause, None
        on_retry = self._transport.on_retry
        if on_retry and inspect.isawaitable(returned := on_retry(retry.error, delay)):
            await returned
        await sleep(delay)

    async def _kill(self, cancelled: asyncio.Future[Request | None]) -> None:
        """Stops the query on the server, if the cancelled call has given a request for that."""
        if kill := await cancelled:
            connection = self._pool.take()
            with contextlib.closing(connection), contextlib.suppress(*_NETWORK_ERRORS):
                await self._send(connection, kill)
                await connection.read()

    def _release(self) -> None:
        if connection := self._connection:
            self._connection = None
            self._pool.give_back(connection)
