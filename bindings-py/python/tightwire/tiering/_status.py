"""A table's status, and the same as Prometheus metrics."""

import collections
from collections.abc import Callable, Iterator
from dataclasses import replace

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from . import _catalog, _gate
from ._database import Session
from ._results import Status

_WAITS_FOR_CONSUMER = _gate.NEEDS_MARK | {"behind"}


def statuses(
    hot: Session,
    oid: int | None,
    consumer: _gate.ConsumerCallback | None,
    verification: _gate.Verification,
) -> list[Status]:
    with hot.transaction():
        tables = _catalog.tables(hot, oid)
    # The feeds first, so that no position is later than the end of the log as read below.
    feeds = {table.oid: _gate.ask_feed(consumer, table) for table in tables}
    with hot.transaction(snapshot=True):
        records = _catalog.records(hot)
        return [
            _status(hot, table, records, feeds.get(table.oid), verification)
            for table in _catalog.tables(hot, oid)
        ]


def _status(
    hot: Session,
    table: _catalog.Table,
    records: list[_catalog.Record],
    feed: _gate.Feed | None,
    verification: _gate.Verification,
) -> Status:
    tiered = [record.describe(table) for record in records if record.parent == table.oid]
    present = []
    for partition in _catalog.partitions(hot, table.oid):
        chunk = _gate.judge(table, partition, feed, verification).describe()
        if chunk.reason in ("unverified", None) and partition.last_message:
            chunk = replace(chunk, reason=partition.last_reason, message=partition.last_message)
        present.append(chunk)
    pending = [chunk for chunk in present if chunk.state == "pending"]
    is_waiting = any(chunk.reason in _WAITS_FOR_CONSUMER for chunk in pending)
    return Status(
        table=table.label,
        pending=len(pending),
        tiered=len(tiered),
        caught_up=_gate.is_live(table, feed) and not is_waiting,
        lag_bytes=_gate.lag_bytes(table, feed),
        chunks=(*tiered, *present),
    )


class StatusCollector(Collector):
    """Reads the status at each scrape."""

    def __init__(self, read: Callable[[], list[Status]]):
        self._read = read

    def describe(self) -> Iterator[GaugeMetricFamily]:
        """Lets a registry learn the names without asking the database."""
        return _metrics([])

    def collect(self) -> Iterator[GaugeMetricFamily]:
        return _metrics(self._read())


def _metrics(tables: list[Status]) -> Iterator[GaugeMetricFamily]:
    for name, field, meaning in (
        ("pending_chunks", "pending", "Chunks that are due and not dropped"),
        ("tiered_chunks", "tiered", "Chunks that were dropped and not restored"),
        ("caught_up", "caught_up", "1 if the consumer is live and no pending chunk waits for it"),
        ("lag_bytes", "lag_bytes", "The consumer's distance from the end of the log"),
    ):
        gauge = GaugeMetricFamily(f"tightwire_tiering_{name}", meaning, labels=["table"])
        for status in tables:
            if (value := getattr(status, field)) is not None:
                gauge.add_metric([status.table], value)
        yield gauge

    deferred = GaugeMetricFamily(
        "tightwire_tiering_deferred_chunks", "Pending chunks by reason", labels=["table", "reason"]
    )
    for status in tables:
        reasons = (c.reason for c in status.chunks if c.state == "pending" and c.reason)
        for reason, count in collections.Counter(reasons).items():
            deferred.add_metric([status.table, reason], count)
    yield deferred
