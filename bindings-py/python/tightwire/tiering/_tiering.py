"""The public class."""

import contextlib
from collections.abc import Iterable, Iterator
from datetime import timedelta

from prometheus_client.registry import Collector

from .._errors import Error
from . import _catalog, _cold, _names, _policies, _restore, _schema, _status, _subscribers
from ._database import Database, Session, invalid
from ._driver import Driver
from ._gate import ConsumerCallback, log
from ._metrics import StatusCollector
from ._results import Chunk, Epoch, Policy, Status
from ._verify import VerifyCallback

_MILLISECOND = timedelta(milliseconds=1)
_MAX_LOCK_TIMEOUT = timedelta(hours=1)


class Tiering:
    """Tiers the partitions of the database at `dsn`.

    `cold` is the DSN of the PostgreSQL subscriber, or a callback that takes a `Candidate` and
    returns a `Comparison`, or True if the cold store has all of it. Only `verify=False` drops
    without either.

    `consumer` serves policies that have no slot. It takes a table's name and returns the feed's
    state and committed LSN, such as `("streaming", "16/B374D848")`.

    Each call opens its own connections, so threads may share an instance.
    """

    def __init__(
        self,
        dsn: str,
        *,
        cold: str | VerifyCallback | None = None,
        verify: bool = True,
        consumer: ConsumerCallback | None = None,
        lock_timeout: timedelta = timedelta(milliseconds=100),
    ):
        if not isinstance(verify, bool):
            raise TypeError(f"expected verify as a bool, found {type(verify).__name__}")
        if consumer is not None and not callable(consumer):
            raise TypeError(f"expected consumer as a callback, found {type(consumer).__name__}")
        if not isinstance(lock_timeout, timedelta):
            found = type(lock_timeout).__name__
            raise TypeError(f"expected lock_timeout as a timedelta, found {found}")
        if not _MILLISECOND <= lock_timeout <= _MAX_LOCK_TIMEOUT:
            raise invalid(f"expected lock_timeout from 1 ms to 1 hour, found {lock_timeout}")
        if (cold is None and verify) or (isinstance(cold, str) and not cold.strip()):
            raise invalid(
                "expected cold, a DSN or a verifier callback; only verify=False drops without one"
            )
        milliseconds = lock_timeout // _MILLISECOND
        self._hot = Database(dsn, "hot database", milliseconds)
        self._cold = (
            cold if cold is None or callable(cold) else Database(cold, "cold store", milliseconds)
        )
        self._verifier = self._cold if verify else None
        self._consumer = consumer

    def install(self, *, published: bool = False) -> None:
        """Creates the schema `tightwire_tiering`, or brings it up to date.

        A FOR ALL TABLES publication carries its tables, so then the cold DSN gets the schema too.
        `published` says that every subscriber is prepared already.
        """
        with self._hot.connect() as hot:
            with hot.transaction():
                _schema.check_server(hot)
                is_current = _schema.installed_version(hot) == _schema.VERSION
            if not is_current:
                prepare = _subscribers.upgrade if published else _subscribers.prepare
                prepare(hot, self._cold if isinstance(self._cold, Database) else None)
            with hot.transaction():
                _schema.install(hot)

    def uninstall(self) -> None:
        """Removes the schema and its triggers, and with them the records of tiered chunks."""
        with self._hot.connect() as hot, hot.transaction():
            _schema.check_server(hot)
            _schema.uninstall(hot)

    def add_policy(
        self,
        table: str,
        after: timedelta,
        slot: str | None = None,
        *,
        epoch: Epoch | None = None,
        ignore_columns: Iterable[str] = (),
    ) -> Policy:
        """Makes each partition, present or future, due `after` the end of its range.

        It replaces the table's earlier policy, and marks the chunks whose window has closed.
        Without a `slot`, the `consumer` callback is asked. `epoch` is the unit of an integer key
        that counts from 1970. Verification leaves out the columns in `ignore_columns`.
        """
        if slot is None and self._consumer is None:
            raise invalid("expected a slot, or a consumer callback in its place")
        with self._session() as hot:
            with hot.transaction():
                found = _names.require_table(hot, table)
            self._check_cold(hot, found)
            with hot.transaction():
                _policies.add(hot, found, after, slot, epoch, ignore_columns)
                (managed,) = _catalog.tables(hot, found.oid)
            self._driver(hot, managed).mark_closed_chunks()
        return managed.policy

    def remove_policy(self, table: str) -> bool:
        """Removes the policy and its triggers. False if the table had none."""
        with self._session() as hot, hot.transaction():
            return _policies.remove(hot, _names.require_table(hot, table))

    def show_policy(self, table: str | None = None) -> list[Policy]:
        """Every policy, or that of one table if it has any."""
        with self._session() as hot, hot.transaction():
            oid = None if table is None else _names.require_table(hot, table).oid
            return [it.policy for it in _catalog.tables(hot, oid)]

    def tier_chunk(self, partition: str) -> bool:
        """True if the partition is dropped, now or earlier. False if the drop is deferred."""
        return self._tier_chunk(partition).state == "tiered"

    def _tier_chunk(self, partition: str) -> Chunk:
        with self._session() as hot:
            with hot.transaction():
                found = _names.find_table(hot, partition)
                table = found and _catalog.parent_with_policy(hot, found.oid)
                if table:
                    _restore.release(hot, table, found.oid)
            if table and (chunk := self._driver(hot, table).advance(found.oid)):
                return chunk
            with hot.transaction():
                # An older record of the name says nothing about a table that has the name now.
                present = _names.find_table(hot, partition)
                record = _names.pick(hot, partition, _catalog.records(hot))
                if present or not record:
                    label = _names.require_table(hot, partition).label
                    raise invalid(f"{label} is not a partition of a table that has a policy")
                return record.as_tiered(self._table_of(hot, record))

    def run(
        self, table: str | None = None, *, dry_run: bool = False, require_consumer: bool = False
    ) -> list[Chunk]:
        """Marks each chunk whose window has closed, tries to drop those due, and returns these.

        A dry run verifies, but changes nothing. A chunk that it would drop has no `reason`. With
        `require_consumer`, the run ends by raising CONSUMER_DOWN if any table's consumer is down,
        whether or not a chunk waits for it.
        """
        chunks, consumer_down = self._run(table, dry_run)
        if require_consumer and consumer_down:
            raise consumer_down
        return chunks

    def _run(self, table: str | None, dry_run: bool) -> tuple[list[Chunk], Error | None]:
        chunks: list[Chunk] = []
        problems = []
        with self._session() as hot:
            with hot.transaction():
                tables = _catalog.tables(hot, self._oid_with_policy(hot, table))
            if not dry_run:
                _policies.sweep(hot)
            for managed in tables:
                chunks += self._driver(hot, managed).run(dry_run)
                for status in self._statuses(hot, managed.oid):
                    if not dry_run:
                        _status.record_run(hot, managed, status)
                    for chunk in status.chunks:
                        if chunk.late_rows or chunk.state == "dropped":
                            log.warning("%r: %s", chunk.name, chunk.message)
                    if problem := status.consumer_problem:
                        problems.append(f"the consumer of {status.table} is down: {problem}")
        return chunks, Error("CONSUMER_DOWN", "; ".join(problems)) if problems else None

    def untier_chunk(self, partition: str, *, allow_changed: bool = False) -> int:
        """Restores a tiered partition from the cold DSN, and returns its number of rows.

        Late rows of its range move into it from the default partition. `run` leaves it alone from
        then on, until `tier_chunk` is called for it. `allow_changed` accepts rows that differ from
        those that were dropped.
        """
        if not isinstance(self._cold, Database):
            raise invalid("restoring needs cold to be the DSN of a PostgreSQL cold store")
        with self._session() as hot:
            with hot.transaction():
                record = _names.pick(hot, partition, _catalog.records(hot))
                if not record:
                    raise invalid(f"there is no tiered chunk {partition!r}")
                table = self._table_of(hot, record)
            return _restore.restore(hot, self._cold, table, record, allow_changed=allow_changed)

    def forget_chunk(self, partition: str) -> None:
        """Stops `status` from showing a chunk as "dropped"."""
        with self._session() as hot, hot.transaction():
            for table in _catalog.tables(hot):
                if chunk := _names.pick(hot, partition, _catalog.dropped(hot, table)):
                    return _policies.forget_chunk(hot, table.oid, chunk)
            raise invalid(f"status shows no chunk {partition!r} as dropped")

    def status(self, table: str | None = None) -> list[Status]:
        """The status of every table that has a policy, or of one.

        Of the tables' rows it reads only those in the default partition, to count late rows.
        """
        with self._session() as hot:
            with hot.transaction():
                oid = self._oid_with_policy(hot, table)
            return self._statuses(hot, oid)

    def collector(self) -> Collector:
        """The status as metrics, to register with a `prometheus_client` registry."""
        return StatusCollector(self.status)

    @contextlib.contextmanager
    def _session(self) -> Iterator[Session]:
        with self._hot.connect() as hot:
            with hot.transaction():
                _schema.check_server(hot)
                _schema.require_installed(hot)
            yield hot

    def _statuses(self, hot: Session, oid: int | None) -> list[Status]:
        verification = "off" if self._verifier is None else None
        return _status.statuses(hot, oid, self._consumer, verification)

    def _driver(self, hot: Session, table: _catalog.Table) -> Driver:
        return Driver(hot, table, self._verifier, self._consumer)

    def _check_cold(self, hot: Session, table: _names.Named) -> None:
        """Reports a wrong DSN early. An outage is only logged, since verification checks again."""
        try:
            if isinstance(self._cold, Database):
                with _cold.reading(self._cold, hot) as cold:
                    _subscribers.check_has_table(hot, cold, table)
        except Error as error:
            if error.code != "CONNECTION_FAILED":
                raise
            log.warning("%s", error.message)

    @staticmethod
    def _oid_with_policy(hot: Session, table: str | None) -> int | None:
        if table is None:
            return None
        found = _names.require_table(hot, table)
        if not _catalog.tables(hot, found.oid):
            raise invalid(f"{found.label} has no policy")
        return int(found.oid)

    @staticmethod
    def _table_of(hot: Session, record: _catalog.Record) -> _catalog.Table:
        for table in _catalog.tables(hot, record.parent):
            return table
        raise invalid(f"{record.label} was tiered from a table that has no policy now")
