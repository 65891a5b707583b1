"""All of an inserter but the waiting, which threads and asyncio each do in their own way."""

from __future__ import annotations

import copy
import dataclasses
import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from types import TracebackType
from typing import Any, NoReturn, Protocol, TypeAlias

from .._errors import Error, error_for
from .._native.http import Endpoint
from .._native.rows import (
    INSERT_SETTINGS,
    NULL_AS_DEFAULT,
    BatchBuffer,
    BatchRules,
    RowFormat,
    Table,
)
from . import _options
from ._options import Settings

MAX_ROWS, MAX_BYTES, _MAX_AGE_MS = BatchRules.DEFAULTS
MAX_AGE = _MAX_AGE_MS / 1000


@dataclasses.dataclass(frozen=True, kw_only=True)
class FlushResult:
    """What a stored batch took. The bytes are those of one attempt."""

    rows: int
    raw_bytes: int
    wire_bytes: int
    blocks: int
    attempts: int
    elapsed: float
    """The seconds that compressing and inserting took, with any retries."""
    written_rows: int | None
    """The server's count, with the rows that materialized views wrote."""
    query_id: str


OnFlush: TypeAlias = Callable[[FlushResult, list[Any]], object]


class Inserted(Protocol):
    """The result of a client's `insert`."""

    @property
    def raw_bytes(self) -> int: ...
    @property
    def wire_bytes(self) -> int: ...
    @property
    def blocks(self) -> int: ...
    @property
    def attempts(self) -> int: ...
    @property
    def written_rows(self) -> int | None: ...
    @property
    def query_id(self) -> str: ...


class Plan:
    """An inserter's options, checked, and what it knows of its table."""

    def __init__(
        self,
        endpoint: Endpoint,
        table: str,
        *,
        max_rows: int,
        max_bytes: int,
        max_age: float | None,
        on_flush: OnFlush | None,
        dedup: bool,
        format: str | None,
        columns: Sequence[str] | None,
        settings: Settings | None,
    ) -> None:
        if on_flush is not None and not callable(on_flush):
            raise TypeError(f"on_flush must be a function, found {type(on_flush).__name__}")
        pairs = _options.setting_pairs(settings)
        is_at_once = max_age == 0 and max_age is not False
        max_age_ms = 0 if is_at_once else _options.milliseconds("max_age", max_age)
        self.rules = BatchRules(endpoint, max_rows, max_bytes, max_age_ms, dedup, pairs)
        self.table, self.columns, self.on_flush = table, columns, on_flush
        self.settings = dict(settings or {})
        self.source: tuple[Table, str] | RowFormat | None = None
        self.recheck_query: str | None = None
        """If there is one, the sender runs it before each insert and calls `recheck`."""
        if format is not None:
            self.source = RowFormat(format)
            self.statement = self.source.insert_statement(table, columns)
            self.format_settings = self.source.settings

    @property
    def needs_description(self) -> bool:
        return self.source is None

    def describe(self, table: Table, timezone: str) -> None:
        self.source = table, timezone
        self.statement = table.insert_statement
        self.format_settings = INSERT_SETTINGS
        self.recheck_query = Table.describe_query(self.table)

    def recheck(self, reply: bytes) -> None:
        """Raises if the table was altered so that a batch would be stored wrongly."""
        assert isinstance(self.source, tuple)
        self.source[0].check_unchanged(reply)


@dataclasses.dataclass(frozen=True)
class Wait:
    """The sender sleeps until it is woken, or for this long at most."""

    seconds: float | None


@dataclasses.dataclass(frozen=True)
class Batch:
    """The sender inserts this."""

    statement: str
    settings: Settings
    dedup_token: str | None
    rows: int
    marks: list[Any]
    unread_chunks: list[bytes]
    started: float

    def chunks(self) -> Iterator[bytes]:
        """Yields the data once, and lets go of each chunk as soon as it is compressed."""
        while self.unread_chunks:
            yield self.unread_chunks.pop(0)


class Batches:
    """The batch that is filling, the one in flight, and the failure that ended them.

    `wake` is called whenever the sender should ask for its next step. With threads, `fail` must not
    overlap with a method that raises the failure.
    """

    def __init__(self, plan: Plan, wake: Callable[[], object]) -> None:
        assert plan.source is not None
        self.buffer = BatchBuffer(plan.rules, plan.source, wake)
        self.try_add = self.buffer.try_add
        self.failure: BaseException | None = None
        self._plan = plan
        self._wake = wake
        self._in_flight: Batch | None = None
        self._traceback: TracebackType | None = None
        self._is_failure_known = False
        self._is_abandoned = False

    def add_now(self, row: object, mark: object) -> None:
        """Adds even to a full batch, for a caller that would otherwise wait for itself."""
        if not self.buffer.force_add(row, mark):
            self.has_room()

    def has_room(self) -> bool:
        """Raises if there will never be room again."""
        self._raise_failure()
        return self.buffer.has_room()

    def flush(self) -> int:
        """Returns a ticket for `is_flushed`."""
        ticket = self.buffer.flush()
        self._wake()
        return ticket

    def close(self) -> int:
        """Returns a ticket for `is_flushed`."""
        ticket = self.buffer.close()
        self._wake()
        return ticket

    def is_flushed(self, ticket: int) -> bool:
        self._raise_failure()
        return self.buffer.is_flushed(ticket)

    def abandon(self) -> None:
        """Closes an inserter that nobody can reach any more."""
        self.close()
        self.warn_of_leftovers()

    def warn_of_leftovers(self) -> None:
        """Warns of the rows that are left, and of a failure, now or later, that nobody has seen."""
        was_abandoned, self._is_abandoned = self._is_abandoned, True
        if self.failure is not None:
            self._warn_of_failure()
        elif not was_abandoned and (rows := self.buffer.pending_rows()):
            count = "1 row" if rows == 1 else f"{rows} rows"
            self._warn(f"was dropped with {count} not yet stored: close it, or use `with`")

    def next_step(self) -> Batch | Wait | None:
        """What the sender must do next. None tells it to stop."""
        match self.buffer.next_step(os.urandom(16)):
            case dict(taken):
                settings = self._plan.settings | dict(self._plan.format_settings)
                settings.update(taken["settings"])
                if taken["needs_null_as_default"]:
                    settings.update([NULL_AS_DEFAULT])
                self._in_flight = Batch(
                    self._plan.statement,
                    settings,
                    taken["dedup_token"],
                    taken["rows"],
                    taken["marks"],
                    taken["chunks"],
                    time.monotonic(),
                )
                return self._in_flight
            case (milliseconds,):
                return Wait(None if milliseconds is None else milliseconds / 1000)
        return None

    def stored(self, inserted: Inserted) -> FlushResult:
        """Raises if the server did not write the whole batch."""
        assert self._in_flight is not None
        try:
            self.buffer.stored(inserted.written_rows, inserted.attempts)
        except Error as error:
            error.query_id = inserted.query_id
            raise
        return FlushResult(
            rows=self._in_flight.rows,
            raw_bytes=inserted.raw_bytes,
            wire_bytes=inserted.wire_bytes,
            blocks=inserted.blocks,
            attempts=inserted.attempts,
            elapsed=time.monotonic() - self._in_flight.started,
            written_rows=inserted.written_rows,
            query_id=inserted.query_id,
        )

    def reported(self) -> None:
        self._in_flight = None
        self.buffer.reported()

    def fail(self, error: BaseException) -> None:
        """Stops for good, and keeps `error` for the user's next call."""
        in_flight, self._in_flight = self._in_flight, None
        if isinstance(error, Error) and error.marks_unsent is not None:
            # It is the failure of another inserter, which `on_flush` called. That keeps its marks.
            other, error = error, copy.copy(error)
            error.__cause__ = other
        code: str | None = error.code if isinstance(error, Error) else ""
        if in_flight and in_flight.unread_chunks:  # An insert reads all before it sends any.
            code = None
        in_doubt, unsent = self.buffer.fail(code, in_flight.marks if in_flight else [])
        # The exception of a callback may be of a class that refuses new attributes.
        vars(error).update(marks_in_doubt=in_doubt, marks_unsent=unsent)
        self.failure, self._traceback = error, error.__traceback__
        if self._is_abandoned:
            self._warn_of_failure()

    def _raise_failure(self) -> None:
        if self.failure is not None:
            self._is_failure_known = True
            # Each raise would otherwise lengthen the traceback.
            raise self.failure.with_traceback(self._traceback)

    def _warn_of_failure(self) -> None:
        if not self._is_failure_known:
            self._is_failure_known = True
            kind = type(self.failure).__name__
            self._warn(f"has failed, and no call was left to raise this {kind}: {self.failure}")

    def _warn(self, what: str) -> None:
        # Python hides a ResourceWarning by default, and this one may be about lost rows.
        message = f"tightwire's inserter into {self._plan.table!r} {what}"
        warnings.warn(message, RuntimeWarning, stacklevel=1)


def refuse_in_on_flush(method: str) -> NoReturn:
    message = f"{method}() cannot be called from on_flush or on_retry: it would wait for itself"
    raise error_for("INVALID_ARGUMENT", message)
