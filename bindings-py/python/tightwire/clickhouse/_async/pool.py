"""The client's idle connections. They belong to an event loop, so each loop has its own."""

from __future__ import annotations

import asyncio
import ssl
from collections.abc import AsyncGenerator, Coroutine
from typing import Any

from ..._native.http import Endpoint
from .connection import Connection

_KEPT_CONNECTIONS = 64


class Pool:
    def __init__(self, endpoint: Endpoint, tls: ssl.SSLContext | None) -> None:
        self._endpoint = endpoint
        self._tls = tls
        self._by_loop: dict[asyncio.AbstractEventLoop, tuple[LoopPool, _Guard]] = {}

    async def of_this_loop(self) -> LoopPool:
        loop = asyncio.get_running_loop()
        if loop not in self._by_loop:
            for other in list(self._by_loop):
                if other.is_closed():
                    self._by_loop.pop(other, None)
            pool = LoopPool(self._endpoint, self._tls)
            self._by_loop[loop] = pool, (guard := _closing(pool))
            await anext(guard)
        return self._by_loop[loop][0]

    async def close(self) -> None:
        if entry := self._by_loop.pop(asyncio.get_running_loop(), None):
            await entry[1].aclose()


class LoopPool:
    def __init__(self, endpoint: Endpoint, tls: ssl.SSLContext | None) -> None:
        self._endpoint = endpoint
        self._tls = tls
        self._idle: list[Connection] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_closed = False

    def take(self) -> Connection:
        while self._idle:
            if (connection := self._idle.pop()).is_reusable:
                return connection
            connection.close()
        return Connection(self._endpoint, self._tls)

    def give_back(self, connection: Connection) -> None:
        if connection.is_reusable and not self._is_closed and len(self._idle) < _KEPT_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Starts a task that `close` waits for."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def close(self) -> None:
        """A connection that is in use closes when it is given back."""
        self._is_closed = True
        while self._idle:
            self._idle.pop().close()
        # A stream that was just dropped takes two turns of the loop to start its KILL QUERY.
        for _ in range(2):
            await asyncio.sleep(0)
        if self._tasks:
            await asyncio.wait(self._tasks)


_Guard = AsyncGenerator[None, None]


async def _closing(pool: LoopPool) -> _Guard:
    """asyncio closes a generator when it is dropped or its loop ends, and so closes the pool."""
    try:
        yield
    finally:
        await pool.close()
