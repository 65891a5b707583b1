"""The inserter of `Client`, whose batches a background thread sends.

The thread holds a `_Sender` and never the `Inserter`, so that one which the user drops is noticed.
It is a daemon, so that an idle inserter keeps no process alive.
"""

from __future__ import annotations

import atexit
import functools
import inspect
import os
import queue
import threading
import time
import weakref
from collections.abc import Callable
from typing import NoReturn, Protocol, Self

from .._native.rows import Adder
from ._batches import Batch, Batches, Inserted, Plan, Wait, refuse_in_on_flush
from ._body import Data
from ._options import Settings

EXIT_WAIT = 5.0
"""The seconds for which an exiting interpreter waits for the rows of unclosed inserters."""

_inserters: weakref.WeakSet[Inserter] = weakref.WeakSet()
_senders: weakref.WeakSet[_Sender] = weakref.WeakSet()


class _Client(Protocol):
    """As much of the client as an inserter needs."""

    def insert(
        self, query: str, data: Data, *, dedup_token: str | None, settings: Settings
    ) -> Inserted: ...
    def query(self, sql: str, *, settings: Settings) -> bytes: ...


class Inserter(Adder):
    """Gathers rows, and inserts them in batches. `Client.inserter` makes one.

    After a failed batch nothing more is sent, and every call raises that error, with its
    `marks_in_doubt` and `marks_unsent`. Threads may share an inserter.
    """

    def __init__(self, plan: Plan, client: _Client) -> None:
        if inspect.iscoroutinefunction(plan.on_flush):
            raise TypeError("on_flush cannot be async here: use the inserter of AsyncClient")
        self._plan = plan
        self._client = client
        self._is_closed = False
        self._starting = threading.RLock()
        self._sender: _Sender | None = None
        self._started()
        _inserters.add(self)

    def flush(self) -> None:
        """Send the rows so far, and wait until they are stored and `on_flush` has returned."""
        sender = self._started()
        sender.refuse_own_thread("flush")
        self._wait(sender, sender.batches.is_flushed, sender.batches.flush())

    def close(self) -> None:
        """Flush, and take no more rows. The client stays open."""
        sender = self._started()
        sender.refuse_own_thread("close")
        self._is_closed = True
        self._wait(sender, sender.batches.is_flushed, sender.batches.close())
        self._finalizer.detach()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error is None or error is not self._started().batches.failure:
            self.close()

    def __repr__(self) -> str:
        return f"<tightwire.clickhouse.Inserter into {self._plan.table!r}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("an inserter cannot be pickled: pass its client, and make one there")

    def _add_slowly(self, row: object, mark: object) -> None:
        """`add` comes here if it finds no room."""
        sender = self._started()
        if sender.is_own_thread():
            sender.batches.add_now(row, mark)
            return
        while not sender.batches.try_add(row, mark):
            self._wait(sender, sender.batches.has_room)

    def _wait(self, sender: _Sender, is_over: Callable[..., bool], *arguments: object) -> None:
        try:
            sender.wait_for(functools.partial(is_over, *arguments))
        except BaseException as error:
            # Its traceback now leads to this inserter, which the finalizer would keep forever.
            if error is sender.batches.failure:
                self._finalizer.detach()
            raise

    def _started(self) -> _Sender:
        with self._starting:
            if self._sender is None:
                sender = _Sender(self._plan, self._client)
                if self._is_closed:
                    sender.batches.close()
                self._finalizer = weakref.finalize(self, sender.batches.abandon)
                self._finalizer.atexit = False
                self._sender, self._buffer = sender, sender.batches.buffer
            return self._sender

    def _forget_parent(self) -> None:
        """A forked child starts empty: the rows so far are its parent's to send."""
        self._finalizer.detach()
        self._starting = threading.RLock()
        self._sender = self._buffer = None


class _Sender:
    def __init__(self, plan: Plan, client: _Client) -> None:
        self._client = client
        self._plan = plan
        # Unlike an Event, this queue may be woken from a finalizer or a signal handler.
        self._wake_ups: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.batches = Batches(plan, functools.partial(self._wake_ups.put, None))
        self._lock = threading.RLock()
        self._progress = threading.Condition(self._lock)
        self._thread = threading.Thread(target=self._run, name="tightwire-inserter", daemon=True)
        self._thread.start()
        _senders.add(self)

    def is_own_thread(self) -> bool:
        return threading.current_thread() is self._thread

    def refuse_own_thread(self, method: str) -> None:
        if self.is_own_thread():
            refuse_in_on_flush(method)

    def wait_for(self, is_over: Callable[[], bool]) -> None:
        # Ctrl-C could strike within the Condition's own `__enter__`, and leave the lock held.
        with self._lock:
            while not is_over():
                # On Windows, Ctrl-C cannot end a wait.
                self._progress.wait(0.2)

    def finish_by(self, deadline: float) -> None:
        batches, ticket = self.batches, self.batches.flush()
        with self._lock:
            self._progress.wait_for(
                lambda: batches.failure is not None or batches.is_flushed(ticket),
                deadline - time.monotonic(),
            )

    def _run(self) -> None:
        try:
            while (step := self._next_step()) is not None:
                if isinstance(step, Wait):
                    self._sleep(step.seconds)
                else:
                    self._send(step)
        except BaseException as error:
            with self._lock:
                self._progress.notify_all()
                self.batches.fail(error)

    def _next_step(self) -> Batch | Wait | None:
        while not self._wake_ups.empty():
            self._wake_ups.get()
        step = self.batches.next_step()
        # The last batch has been reported, or the next has made room.
        with self._lock:
            self._progress.notify_all()
        return step

    def _sleep(self, seconds: float | None) -> None:
        try:
            self._wake_ups.get(timeout=seconds)
        except queue.Empty:
            return

    def _send(self, batch: Batch) -> None:
        plan = self._plan
        if plan.recheck_query:
            plan.recheck(self._client.query(plan.recheck_query, settings=plan.settings))
        inserted = self._client.insert(
            batch.statement, batch.chunks(), dedup_token=batch.dedup_token, settings=batch.settings
        )
        result = self.batches.stored(inserted)
        if plan.on_flush is not None:
            plan.on_flush(result, batch.marks)
        self.batches.reported()


@atexit.register
def _finish_at_exit() -> None:
    senders = list(_senders)
    for sender in senders:
        sender.batches.warn_of_leftovers()
    deadline = time.monotonic() + EXIT_WAIT
    for sender in senders:
        sender.finish_by(deadline)


def _forget_parents() -> None:
    _senders.clear()
    for inserter in list(_inserters):
        inserter._forget_parent()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents)
