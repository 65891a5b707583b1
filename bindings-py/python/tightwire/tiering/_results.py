"""What the calls return. Names in these are qualified, and quoted as SQL needs them."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal


@dataclass(frozen=True)
class Policy:
    """`slot` is None where a callback reports the consumer."""

    table: str
    after: timedelta
    slot: str | None


@dataclass(frozen=True)
class Chunk:
    """A partition of `table` that holds the rows with `lower <= key < upper`.

    The bounds are dates or datetimes, as the key is, and None where there is none. A chunk is
    "hot" until it is due, then "pending", and "tiered" once it is dropped. `reason` is a stable
    code for why it stays, and None if nothing keeps it. `rows` is known once it has been counted.
    """

    name: str
    table: str
    lower: date | None
    upper: date | None
    state: Literal["hot", "pending", "tiered"]
    reason: str | None
    message: str
    rows: int | None = None


@dataclass(frozen=True)
class Status:
    """One table's chunks and its consumer.

    `caught_up` says that the consumer is live and that no pending chunk waits for it. `lag_bytes`
    is its distance from the end of the log, and None if it has no position.
    """

    table: str
    pending: int
    tiered: int
    caught_up: bool
    lag_bytes: int | None
    chunks: tuple[Chunk, ...]
