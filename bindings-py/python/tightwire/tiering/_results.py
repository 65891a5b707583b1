"""What the calls return. Table names in these are qualified, and quoted as SQL needs them."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

Epoch = Literal["seconds", "milliseconds", "microseconds", "nanoseconds"]


@dataclass(frozen=True)
class Policy:
    """`slot` is None where a callback reports the consumer, and `epoch` where the key is a time."""

    table: str
    after: timedelta
    slot: str | None
    epoch: Epoch | None = None
    ignore_columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Chunk:
    """A partition of `table` that holds the rows with `lower <= key < upper`.

    The bounds are dates, datetimes or integers, as the key is, and None where the range is open.
    A chunk is "hot" until it is due, then "pending", and "tiered" once tiering has dropped it. It
    is "dropped" if something else dropped or detached it first.

    `reason` is a stable code for what keeps the chunk or needs attention, and None if nothing
    does. `rows` is known once the chunk has been counted. `late_rows` counts the rows of a tiered
    chunk's range that are in the default partition, and is None if that could not be read.
    """

    name: str
    table: str
    lower: date | int | None
    upper: date | int | None
    state: Literal["hot", "pending", "tiered", "dropped"]
    reason: str | None
    message: str
    rows: int | None = None
    late_rows: int | None = 0


@dataclass(frozen=True)
class Status:
    """One table's chunks and its consumer.

    `consumer_problem` says why the consumer counts as down, and is None while it runs. `caught_up`
    says that it runs and that no pending chunk waits for it. `lag_bytes` is its distance from the
    end of the WAL, and None if it has no position. `late_rows` is the sum over the chunks.
    """

    table: str
    pending: int
    tiered: int
    caught_up: bool
    lag_bytes: int | None
    chunks: tuple[Chunk, ...]
    dropped: int = 0
    late_rows: int | None = 0
    last_run: datetime | None = None
    last_drop: datetime | None = None
    consumer_problem: str | None = None
