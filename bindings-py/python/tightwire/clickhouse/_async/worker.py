"""Runs the encoding and decoding of one call on a thread, without stalling the event loop.

Theory of operation. The code that encodes and decodes is `Client`'s, and it blocks. A task hands it
to a `Worker` and then serves it: when that code needs something that only the loop can give, such
as a chunk of the reply, it calls `wait_for`, and the task awaits that on its behalf. Every await
thus happens in the caller's own task, where a cancellation finds it.

A thread alone does not protect the loop, because making or reading Python's objects holds the GIL.
The loop gives up the GIL at each system call, and would wait 5 ms or more to get it back each time.
So the work calls `pause` often, which after each time slice waits for the loop to take a turn.

Each call has a thread of its own, started on first use. In a shared pool, the threads that wait for
the loop could leave none for the work that they are waiting for.
"""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import functools
import queue
import threading
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, Self, TypeVar

T = TypeVar("T")

_SLICE_SECONDS = 0.003
_END: Any = object()


class TimeSlice:
    """The time for which one piece of work may keep the loop from running."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._end = time.perf_counter() + _SLICE_SECONDS

    def is_over(self) -> bool:
        return time.perf_counter() >= self._end


class Worker:
    """One call's thread. Once a `run` has been cancelled, only `submit` and `close` may follow."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._has_thread = False
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
        self._jobs = queue.SimpleQueue()
        # The thread asks for a function to be awaited, or says with None that its work has ended.
        self._requests: asyncio.Queue[Callable[[], Awaitable[Any]] | None] = asyncio.Queue()
        self._answers: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()
        self._slice = TimeSlice()
        self._is_abandoned = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """Calls `work` on the thread. If this is cancelled, the work ends at its next pause."""
        self._slice.restart()
        outcome: Future[T] = self.submit(contextvars.copy_context().run, work, *arguments)
        outcome.add_done_callback(lambda _: self._report_end())
        try:
            while request := await self._requests.get():
                try:
                    self._answers.put((await request(), None))
                except Exception as error:
                    self._answers.put((None, error))
        except BaseException:
            self._is_abandoned = True
            self._answers.put((None, asyncio.CancelledError()))
            raise
        return outcome.result()

    def submit(self, work: Callable[..., T], *arguments: Any) -> Future[T]:
        """Queues `work` that needs nothing from the loop. It starts once earlier work has ended."""
        if not self._has_thread:
            self._has_thread = True
            # Python would wait at its exit for an executor, whose work may wait for a stopped loop.
            threading.Thread(target=self._do_jobs, name="tightwire", daemon=True).start()
        outcome: Future[T] = Future()
        self._jobs.put((functools.partial(work, *arguments), outcome))
        return outcome

    def close(self) -> None:
        """Lets the thread end once it has nothing more to do."""
        self._jobs.put(None)

    # The work on the thread calls the methods below.

    def wait_for(self, function: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        """Has the task await `function(*arguments)`, and returns or raises as that did."""
        if self._is_abandoned:
            raise asyncio.CancelledError
        request = functools.partial(function, *arguments)
        self._loop.call_soon_threadsafe(self._requests.put_nowait, request)
        value: T
        value, error = self._answers.get()
        self._slice.restart()
        if error is not None:
            raise error
        return value

    def pause(self) -> None:
        if self._slice.is_over():
            self.wait_for(asyncio.sleep, 0)

    def paced(self, items: Iterable[T]) -> Iterator[T]:
        """Yields `items`, and pauses both before and after each is made."""
        for item in items:
            self.pause()
            yield item
            self.pause()

    def iterate(self, items: AsyncIterable[T]) -> Iterator[T]:
        iterator = aiter(items)
        while (item := self.wait_for(anext, iterator, _END)) is not _END:
            yield item

    def _do_jobs(self) -> None:
        for work, outcome in iter(self._jobs.get, None):
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(work())
                except BaseException as error:
                    outcome.set_exception(error)

    def _report_end(self) -> None:
        # Abandoned work can outlast the loop.
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._requests.put_nowait, None)
