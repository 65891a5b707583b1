"""Each table's status as Prometheus metrics."""

from collections.abc import Callable, Iterator
from datetime import datetime

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ._results import Status
from ._status import count_reasons

_GAUGES: dict[str, tuple[str, Callable[[Status], int | datetime | None]]] = {
    "pending_chunks": ("Chunks that are due and not dropped", lambda it: it.pending),
    "tiered_chunks": ("Chunks that were tiered and not restored", lambda it: it.tiered),
    "dropped_chunks": ("Chunks that something else dropped or detached", lambda it: it.dropped),
    "late_rows": ("Rows of tiered ranges in the default partition", lambda it: it.late_rows),
    "consumer_up": ("1 if the consumer is running", lambda it: it.consumer_problem is None),
    "caught_up": ("1 if the consumer runs and no chunk waits for it", lambda it: it.caught_up),
    "lag_bytes": ("The consumer's distance from the end of the WAL", lambda it: it.lag_bytes),
    "last_run_timestamp_seconds": ("When the last run finished", lambda it: it.last_run),
    "last_drop_timestamp_seconds": ("When a chunk was last tiered", lambda it: it.last_drop),
}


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
    for name, (meaning, read) in _GAUGES.items():
        gauge = GaugeMetricFamily(f"tightwire_tiering_{name}", meaning, labels=["table"])
        for status in tables:
            if (value := read(status)) is not None:
                number = value.timestamp() if isinstance(value, datetime) else value
                gauge.add_metric([status.table], number)
        yield gauge

    deferred = GaugeMetricFamily(
        "tightwire_tiering_deferred_chunks", "Pending chunks by reason", labels=["table", "reason"]
    )
    for status in tables:
        for reason, count in count_reasons(status).items():
            deferred.add_metric([status.table, reason], count)
    yield deferred
