"""Gathers the facts about a chunk and its consumer, and asks the core's gate for a decision."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from .._native import tiering as core
from ._catalog import Partition, Table
from ._results import Chunk

ConsumerCallback = Callable[[str], tuple[str | None, str | int | None] | None]
Feed = dict[str, str | None]
# The core's form: "off", "mismatched", "failed", {"matched": mark id} or {"same_values": mark id}.
Verification = str | dict[str, str] | None

NEEDS_MARK = frozenset({"unmarked", "changed", "dirty"})

log = logging.getLogger("tightwire.tiering")


@dataclass(frozen=True)
class Decision:
    """The gate's decision on a chunk. A `reason` of None permits the drop."""

    table: Table
    partition: Partition
    feed: Feed | None
    reason: str | None
    message: str
    needs_comparison: bool

    @property
    def mark_id(self) -> str:
        return str(self.partition.facts["mark"]["id"])

    def feed_lacks_a_recorded_write(self) -> bool:
        """Whether the feed's position is before a write that the chunk's trigger recorded."""
        position, write = (self.feed or {}).get("committed_lsn"), self.partition.last_write
        return bool(position and write and core.parse_lsn(position) < core.parse_lsn(write))

    def describe(self, rows: int | None = None) -> Chunk:
        chunk = self.partition
        is_pending = chunk.facts["is_due"] and not chunk.facts["is_held"]
        state: Literal["hot", "pending"] = "pending" if is_pending else "hot"
        return chunk.describe(self.table, state, self.reason, self.message, rows)


def decide(
    table: Table, partition: Partition, feed: Feed | None, verification: Verification
) -> Decision:
    consumer = {"consumer": _consumer(table, feed), "wal_end": table.wal_end}
    facts = json.dumps(partition.facts | consumer | {"verification": verification})
    reason, message = core.decide(facts) or (None, "ready to be dropped")
    return Decision(table, partition, feed, reason, message, core.needs_comparison(facts))


def consumer_problem(table: Table, feed: Feed | None) -> str | None:
    """Why the consumer counts as down, or None while it runs."""
    problem = core.consumer_problem(json.dumps(_consumer(table, feed)))
    return problem[1] if problem else None


def lag_bytes(table: Table, feed: Feed | None) -> int | None:
    if table.slot is None:
        position = (feed or {}).get("committed_lsn")
    else:
        position = (table.slot_facts or {}).get("confirmed_flush_lsn")
    if position is None:
        return None
    lag = core.parse_lsn(table.wal_end) - core.parse_lsn(position)
    return lag if lag >= 0 else None


def ask_feed(callback: ConsumerCallback | None, table: Table) -> Feed | None:
    """The feed's report, or None if the table has a slot or there is no usable answer."""
    if callback is None or table.slot is not None:
        return None
    try:
        report = callback(table.label)
        if report is None:
            return None
        state, lsn = report
        if not isinstance(state, str | None) or isinstance(lsn, bool):
            raise TypeError(f"expected a state and an LSN, found {report!r}")
        position = core.parse_lsn(lsn.strip()) if isinstance(lsn, str) else lsn
        return {
            "state": state and state.encode(errors="replace").decode().strip(),
            "committed_lsn": None if position is None else core.format_lsn(position),
        }
    except Exception:
        log.exception("the consumer callback failed for %s", table.label)
        return None


def _consumer(table: Table, feed: Feed | None) -> dict[str, Any] | None:
    kind, facts = ("feed", feed) if table.slot is None else ("slot", table.slot_facts)
    return None if facts is None else {kind: facts}
