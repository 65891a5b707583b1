"""Reads each table's status, and stores what a run found for the view that dashboards read."""

import collections
from dataclasses import replace

from psycopg.types.json import Jsonb

from . import _catalog, _gate, _late_rows
from ._catalog import Table
from ._database import Refused, Session
from ._results import Chunk, Status

_WAITS_FOR_CONSUMER = _gate.NEEDS_MARK | {"behind"}


def statuses(
    hot: Session,
    oid: int | None,
    consumer: _gate.ConsumerCallback | None,
    verification: _gate.Verification,
) -> list[Status]:
    with hot.transaction():
        tables = _catalog.tables(hot, oid)
    # The feeds are asked first, so that no position is past the end of the WAL as read below.
    feeds = {table.oid: _gate.ask_feed(consumer, table) for table in tables}
    with hot.transaction(snapshot=True):
        records = _catalog.records(hot)
        return [
            _status(hot, table, records, feeds.get(table.oid), verification)
            for table in _catalog.tables(hot, oid)
        ]


def count_reasons(status: Status) -> dict[str, int]:
    """How many pending chunks each reason defers."""
    return collections.Counter(c.reason for c in status.chunks if c.state == "pending" and c.reason)


def record_run(hot: Session, table: Table, status: Status) -> None:
    found = {
        "late_rows": status.late_rows,
        "deferred": count_reasons(status),
        "consumer_up": status.consumer_problem is None,
        "caught_up": status.caught_up,
        "lag_bytes": status.lag_bytes,
    }
    with hot.transaction(blocks_writers=False):
        hot.execute(
            "UPDATE tightwire_tiering.policy SET last_run = now(), last_status = %s"
            " WHERE parent = %s::oid",
            [Jsonb(found), table.oid],
        )


def _status(
    hot: Session,
    table: Table,
    records: list[_catalog.Record],
    feed: _gate.Feed | None,
    verification: _gate.Verification,
) -> Status:
    tiered = _tiered(hot, table, [record for record in records if record.parent == table.oid])
    message = "something else dropped or detached it before it was tiered"
    dropped = [it.describe(table, "dropped", None, message) for it in _catalog.dropped(hot, table)]
    present = [
        _present(_gate.decide(table, partition, feed, verification))
        for partition in _catalog.partitions(hot, table.oid)
    ]
    pending = [chunk for chunk in present if chunk.state == "pending"]
    is_waiting = any(chunk.reason in _WAITS_FOR_CONSUMER for chunk in pending)
    problem = _gate.consumer_problem(table, feed)
    late = [chunk.late_rows for chunk in tiered]
    return Status(
        table=table.label,
        pending=len(pending),
        tiered=len(tiered),
        caught_up=problem is None and not is_waiting,
        lag_bytes=_gate.lag_bytes(table, feed),
        chunks=(*tiered, *dropped, *present),
        dropped=len(dropped),
        late_rows=None if None in late else sum(filter(None, late)),
        last_run=table.last_run,
        last_drop=table.last_drop,
        consumer_problem=problem,
    )


def _tiered(hot: Session, table: Table, records: list[_catalog.Record]) -> list[Chunk]:
    chunks = [record.as_tiered(table) for record in records]
    try:
        with hot.savepoint():
            counts = _late_rows.count(hot, table, records)
    except Refused as error:
        message = f"dropped, but its late rows could not be counted: {error.message}"
        return [replace(chunk, late_rows=None, message=message) for chunk in chunks]
    return [_with_late_rows(*pair) for pair in zip(chunks, counts, strict=True)]


def _with_late_rows(chunk: Chunk, count: int) -> Chunk:
    if count == 0:
        return chunk
    rows = "1 late row" if count == 1 else f"{count} late rows"
    message = (
        f"the default partition has {rows} of its range. Restore the chunk to take them in;"
        " a DELETE would remove them from the cold store too"
    )
    return replace(chunk, reason="late_rows", message=message, late_rows=count)


def _present(decision: _gate.Decision) -> Chunk:
    """Where only an attempt can tell whether the chunk may go, this shows the last attempt's."""
    chunk, last = decision.describe(), decision.partition
    has_caught_up_since = last.last_reason == "behind" and decision.reason != "behind"
    awaits_attempt = decision.needs_comparison or decision.reason is None
    if awaits_attempt and last.last_message and not has_caught_up_since:
        return replace(chunk, reason=last.last_reason, message=last.last_message)
    return chunk
