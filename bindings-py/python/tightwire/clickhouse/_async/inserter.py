"""The inserter of `AsyncClient`.

Its `_Sender` has a task only while a batch is in flight, and a timer only while one is ageing, so
an idle inserter leaves nothing on the loop. The sender never holds the `AsyncInserter`, so that one
which the user drops is noticed.
"""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import inspect
import os
import weakref
from collections.abc import Awaitable, Callable, Generator, Sequence
from typing import Any, NoReturn, Protocol, Self

from ..._errors import error_for
from ..._native.rows import Table
from .._batches import Batch, Batches, Inserted, Plan, Wait, refuse_in_on_flush
from .._body import Data
from .._options import Settings
from .worker import TimeSlice

_inserters: weakref.WeakSet[AsyncInserter] = weakref.WeakSet()
# The loop holds its tasks only weakly.
_sending: set[asyncio.Task[None]] = set()
# The tasks that a callback starts inherit this too.
_called_back_from: contextvars.ContextVar[asyncio.Task[Any] | None]
_called_back_from = contextvars.ContextVar("tightwire.inserter", default=None)


class _Client(Protocol):
    """As much of the client as an inserter needs."""

    async def insert(
        self, query: str, data: Data, *, dedup_token: str | None, settings: Settings
    ) -> Inserted: ...
    async def query(self, sql: str, *, settings: Settings) -> bytes: ...
    async def _describe(
        self, table: str, columns: Sequence[str] | None, settings: Settings | None
    ) -> tuple[Table, str]: ...


class AsyncInserter:
    """Gathers rows, and inserts them in batches. `AsyncClient.inserter` makes one.

    It looks its table up when it is awaited or entered, or else at the first `add`. After a failed
    batch nothing more is sent, and every call raises that error, with its `marks_in_doubt` and
    `marks_unsent`. The tasks of one loop may share an inserter.
    """

    def __init__(self, plan: Plan, client: _Client) -> None:
        self._plan = plan
        self._client = client
        self._is_closed = False
        self._starting = asyncio.Lock()
        self._sender: _Sender | None = None
        self._slice = TimeSlice()
        _inserters.add(self)

    async def add(self, row: object, mark: object = None) -> None:
        """Encode a row into the next batch. `on_flush` gets its `mark` once that batch is stored.

        A bad row raises INVALID_ROW, and the batch goes on without the row and its mark. If the
        batch is full and the last one is still in flight, this waits. If it is cancelled, the row
        was not added.
        """
        sender = self._sender
        if sender is None or self._slice.is_over() or not sender.batches.try_add(row, mark):
            await self._add_slowly(row, mark)

    async def flush(self) -> None:
        """Send the rows so far, and wait until they are stored and `on_flush` has returned."""
        sender = await self._started()
        sender.refuse_own_task("flush")
        ticket = sender.batches.flush()
        await self._wait(sender, lambda: sender.batches.is_flushed(ticket))

    async def close(self) -> None:
        """Flush, and take no more rows. The client stays open."""
        if self._sender is None and not self._starting.locked():
            self._is_closed = True
            return
        sender = await self._started()
        sender.refuse_own_task("close")
        self._is_closed = True
        ticket = sender.batches.close()
        await self._wait(sender, lambda: sender.batches.is_flushed(ticket))
        self._finalizer.detach()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        await self._started()
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error is None or error is not (self._sender and self._sender.batches.failure):
            await self.close()

    def __repr__(self) -> str:
        return f"<tightwire.clickhouse.AsyncInserter into {self._plan.table!r}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("an inserter cannot be pickled: pass its client, and make one there")

    async def _add_slowly(self, row: object, mark: object) -> None:
        sender = await self._started()
        # A caller that never waits would keep the loop, and so the sender, from running.
        if self._slice.is_over():
            await asyncio.sleep(0)
            self._slice.restart()
        if sender.is_own_task():
            sender.batches.add_now(row, mark)
            return
        while not sender.batches.try_add(row, mark):
            await self._wait(sender, sender.batches.has_room)

    async def _wait(self, sender: _Sender, is_over: Callable[[], bool]) -> None:
        try:
            while not is_over():
                await sender.progress()
        except BaseException as error:
            # Its traceback now leads to this inserter, which the finalizer would keep forever.
            if error is sender.batches.failure:
                self._finalizer.detach()
            raise

    async def _started(self) -> _Sender:
        plan = self._plan
        if self._sender is None or self._starting.locked():
            async with self._starting:
                if plan.needs_description:
                    description = self._client._describe(plan.table, plan.columns, plan.settings)
                    plan.describe(*await description)
        if self._sender is None:
            self._sender = _Sender(plan, self._client)
            self._finalizer = weakref.finalize(self, self._sender.batches.abandon)
            if self._is_closed:
                self._sender.batches.close()
        self._sender.move_to_running_loop()
        return self._sender

    def _forget_parent(self) -> None:
        """A forked child starts empty: the rows so far are its parent's to send."""
        if self._sender:
            self._finalizer.detach()
        self._sender, self._starting = None, asyncio.Lock()


class _Sender:
    def __init__(self, plan: Plan, client: _Client) -> None:
        self.batches = Batches(plan, self._wake)
        self._plan = plan
        self._client = client
        self._loop = asyncio.get_running_loop()
        self._progress = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._task: asyncio.Task[None] | None = None

    def move_to_running_loop(self) -> None:
        """An inserter may outlive a loop, as a client may."""
        if (loop := asyncio.get_running_loop()) is not self._loop:
            was_closed = self._loop.is_closed()
            self._loop, self._progress = loop, asyncio.Event()
            if self._task and was_closed:  # That task will never run again.
                _sending.discard(self._task)
                self._task = None
                self._fail_unfinished("its loop was closed")
            self._wake()

    def is_own_task(self) -> bool:
        task = self._task
        return task is not None and not task.done() and _called_back_from.get() is task

    def refuse_own_task(self, method: str) -> None:
        if self.is_own_task():
            refuse_in_on_flush(method)

    def progress(self) -> Awaitable[object]:
        """Ends once a batch has been taken, reported or lost."""
        self._progress.clear()
        return self._progress.wait()

    def _wake(self) -> None:
        # A finalizer can call this on any thread, and after the loop has closed.
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._take_step)

    def _take_step(self) -> None:
        if self._task:
            return
        if self._timer:
            self._timer.cancel()
        try:
            step = self.batches.next_step()
        except Exception as error:
            self.batches.fail(error)
        else:
            if isinstance(step, Batch):
                self._task = self._loop.create_task(self._send(step), name="tightwire-inserter")
                self._task.add_done_callback(self._after_sending)
                _sending.add(self._task)
            elif isinstance(step, Wait) and step.seconds is not None:
                self._timer = self._loop.call_later(step.seconds, self._take_step)
        self._progress.set()

    async def _send(self, batch: Batch) -> None:
        plan = self._plan
        _called_back_from.set(asyncio.current_task())
        if plan.recheck_query:
            plan.recheck(await self._client.query(plan.recheck_query, settings=plan.settings))
        inserted = await self._client.insert(
            batch.statement, batch.chunks(), dedup_token=batch.dedup_token, settings=batch.settings
        )
        result = self.batches.stored(inserted)
        if plan.on_flush and inspect.isawaitable(returned := plan.on_flush(result, batch.marks)):
            await returned
        self.batches.reported()

    def _after_sending(self, task: asyncio.Task[None]) -> None:
        _sending.discard(task)
        self._task = None
        if task.cancelled():
            # A CancelledError would end, in silence, whichever task next raised it.
            self._fail_unfinished("it was cancelled, as happens when its loop ends")
        elif (error := task.exception()) is not None:
            self.batches.fail(error)
        self._take_step()

    def _fail_unfinished(self, reason: str) -> None:
        message = f"the task that sends a batch did not finish: {reason}"
        self.batches.fail(error_for("OUTCOME_UNKNOWN", message))


def _forget_parents() -> None:
    for inserter in list(_inserters):
        inserter._forget_parent()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents)
