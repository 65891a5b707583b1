"""Takes a chunk through the four steps: mark, gate, verify and drop.

The mark and the drop are each one transaction that checks again all that it relies on. So a
driver may die between any two statements, and any number of drivers may run at once.
"""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace

from psycopg import errors, sql
from psycopg.types.json import Jsonb

from .._errors import Error
from . import _catalog, _gate, _policies
from ._catalog import Partition, Table
from ._database import Database, Refused, Session
from ._gate import NEEDS_MARK, Decision, Verification
from ._results import Chunk
from ._verify import Outcome, VerifyCallback, verify

_DEFERRING_ERRORS = {
    errors.LockNotAvailable.sqlstate: "locked",
    errors.DeadlockDetected.sqlstate: "locked",
    errors.DependentObjectsStillExist.sqlstate: "has_dependents",
}


class _Gone(Exception):
    """The chunk was dropped or detached meanwhile, or its policy removed."""


class Driver:
    """Works on the chunks of one table. A `cold` of None turns verification off."""

    def __init__(
        self,
        hot: Session,
        table: Table,
        cold: Database | VerifyCallback | None,
        consumer: _gate.ConsumerCallback | None,
    ):
        self._hot = hot
        self._table = table
        self._cold = cold
        self._consumer = consumer
        self._feed: _gate.Feed | None = None

    def mark_closed_chunks(self) -> None:
        _policies.remember_chunks(self._hot, self._table.oid)
        for decision in self._decide_all():
            if decision.reason in NEEDS_MARK:
                # `advance` tries again once the chunk is due, and reports what stops it.
                with contextlib.suppress(Refused, _Gone):
                    self._mark(decision.partition)

    def run(self, dry_run: bool) -> Iterator[Chunk]:
        """Advances each pending chunk, oldest first. A failure affects only its own chunk."""
        if not dry_run:
            # All marks come first, which gives the consumer time to pass them.
            self.mark_closed_chunks()
        for decision in self._decide_all():
            before = decision.describe()
            try:
                if before.state == "pending" and (
                    after := self.advance(decision.partition.oid, dry_run=dry_run)
                ):
                    yield after
            except Refused as error:
                yield replace(before, reason="failed", message=error.message)

    def advance(self, oid: int, *, dry_run: bool = False) -> Chunk | None:
        """Takes the chunk as far as it can go now. Returns None if it is no longer there."""
        with contextlib.suppress(_Gone):
            try:
                return self._advance(oid, dry_run)
            except Refused as error:
                decision = self._ask_feed_and_decide(oid)
                reason = _DEFERRING_ERRORS.get(error.sqlstate, "failed")
                chunk = self._defer(
                    replace(decision, reason=reason, message=error.message), dry_run
                )
                if reason == "failed":
                    raise
                return chunk
        return None

    def _decide_all(self) -> list[Decision]:
        with self._hot.transaction():
            partitions = _catalog.partitions(self._hot, self._table.oid)
        return [_gate.decide(self._table, partition, None, None) for partition in partitions]

    def _advance(self, oid: int, dry_run: bool) -> Chunk:
        decision = self._ask_feed_and_decide(oid)
        if decision.reason in NEEDS_MARK and not dry_run:
            self._mark(decision.partition)
            decision = self._ask_feed_and_decide(oid)
        if not decision.needs_comparison:
            return decision.describe()

        outcome = Outcome("off") if self._cold is None else verify(self._hot, self._cold, decision)
        policy = decision.table.policy
        # Verifying takes time, so the gate decides again before any writer is made to wait.
        decision = self._ask_feed_and_decide(oid, outcome.verification)
        if decision.table.policy != policy:
            return self._ask_feed_and_decide(oid).describe()
        if decision.reason in ("behind", "mismatch", "verification_failed") and outcome.detail:
            explained = replace(decision, message=f"{decision.message}: {outcome.detail}")
            return self._defer(explained, dry_run)
        if decision.reason is not None or dry_run:
            return decision.describe(outcome.digest.rows if outcome.digest else None)
        return self._drop(decision, outcome)

    def _ask_feed_and_decide(self, oid: int, verification: Verification = None) -> Decision:
        # The callback may be slow, so it never runs under a lock.
        self._feed = _gate.ask_feed(self._consumer, self._table)
        with self._hot.transaction():
            return self._decide(oid, verification)

    def _decide(self, oid: int, verification: Verification = None) -> Decision:
        tables = _catalog.tables(self._hot, self._table.oid)
        partitions = _catalog.partitions(self._hot, self._table.oid, oid)
        if not tables or not partitions:
            raise _Gone
        return _gate.decide(tables[0], partitions[0], self._feed, verification)

    def _mark(self, chunk: Partition) -> None:
        hot = self._hot
        with hot.transaction():
            # The lock waits for earlier writers, so they commit before the position taken below.
            self._lock("SHARE ROW EXCLUSIVE", chunk.identifier)
            decision = self._decide(chunk.oid)
            if decision.reason not in NEEDS_MARK or decision.partition.label != chunk.label:
                return
            members = _catalog.members(hot, chunk.oid)
            for leaf in (member for member in members.values() if member["key"] is None):
                # ALWAYS makes it fire under session_replication_role = replica too.
                add_trigger = sql.SQL(
                    """
                    CREATE OR REPLACE TRIGGER tightwire_tiering AFTER INSERT OR UPDATE OR DELETE
                    ON {0} FOR EACH ROW EXECUTE FUNCTION tightwire_tiering.record_write();
                    ALTER TABLE {0} ENABLE ALWAYS TRIGGER tightwire_tiering
                    """
                )
                hot.execute(add_trigger.format(sql.Identifier(*leaf["name"])))
            signature = self._decide(chunk.oid).partition.facts["signature"]
            last_write = self._delete_mark(chunk.oid, list(members))
            hot.execute(
                "INSERT INTO tightwire_tiering.mark (chunk, lsn, signature, last_write)"
                " VALUES (%s::oid, pg_current_wal_insert_lsn(), %s, %s)",
                [chunk.oid, signature, last_write],
            )

    def _drop(self, before: Decision, outcome: Outcome) -> Chunk:
        hot, table, chunk = self._hot, before.table, before.partition
        target = chunk.identifier
        rows, checksum = outcome.digest or (None, None)
        is_committing = False
        try:
            with hot.transaction():
                members = _catalog.members(hot, chunk.oid)
                # Writers lock the parent first. The other order would deadlock with them.
                parent = sql.SQL("ONLY {}").format(sql.Identifier(table.schema, table.name))
                self._lock("ACCESS EXCLUSIVE", parent, target)
                decision = self._decide(chunk.oid, outcome.verification)
                if decision.reason is not None:
                    return decision.describe()
                # Locks and DROP go by name, so the names must still mean the same tables.
                if (decision.table.label, decision.partition.label) != (table.label, chunk.label):
                    return replace(decision, reason="changed", message="it was renamed").describe()

                self._delete_mark(chunk.oid, list(members))
                record = [
                    table.oid,
                    chunk.bound,
                    chunk.schema,
                    chunk.name,
                    chunk.lower,
                    chunk.upper,
                ]
                hot.execute(
                    "DELETE FROM tightwire_tiering.tiered WHERE parent = %s::oid AND bound = %s",
                    [table.oid, chunk.bound],
                )
                hot.execute(
                    "INSERT INTO tightwire_tiering.tiered"
                    " (parent, bound, schema, name, lower, upper, layout, columns, rows, checksum)"
                    " VALUES (%s::oid, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
                    [*record, Jsonb(list(members.values())), outcome.columns or [], rows, checksum],
                )
                hot.execute(sql.SQL("DROP TABLE {} RESTRICT").format(target))
                # Table locks do not stop two schemas from swapping names.
                if hot.one("SELECT 1 FROM pg_class WHERE oid = %s::oid", [chunk.oid]):
                    raise Refused("SERVER_ERROR", f"the schema of {chunk.label} was renamed")
                is_committing = True
        except Error as error:
            if is_committing and error.code == "CONNECTION_FAILED":
                message = f"{chunk.label} passed the gate and may be dropped: {error.message}"
                raise Error("OUTCOME_UNKNOWN", message) from None
            raise
        _gate.log.info("dropped %s", chunk.label)
        return replace(decision.describe(rows), state="tiered", message="dropped")

    def _lock(self, mode: str, *relations: sql.Composable) -> None:
        """All waits of the transaction share one lock timeout, since writers queue behind them."""
        self._hot.limit_idle_time()
        deadline = time.monotonic() + self._hot.lock_timeout_ms / 1000
        for relation in relations:
            self._hot.execute(sql.SQL("LOCK TABLE {} IN {} MODE").format(relation, sql.SQL(mode)))
            self._hot.set_local(lock_timeout=max(1, int((deadline - time.monotonic()) * 1000)))

    def _delete_mark(self, chunk: int, members: list[int]) -> str | None:
        """Deletes the mark and the recorded writes. Returns the position of the latest write."""
        position: str | None = self._hot.one(
            """
            WITH writes AS (
                DELETE FROM tightwire_tiering.dirty WHERE relation = ANY (%s::oid[]) RETURNING lsn
            ), old_mark AS (
                DELETE FROM tightwire_tiering.mark WHERE chunk = %s::oid RETURNING last_write
            )
            SELECT max(lsn)::text FROM (TABLE writes UNION ALL TABLE old_mark) positions
            """,
            [members, chunk],
        )[0]
        return position

    def _defer(self, decision: Decision, dry_run: bool) -> Chunk:
        """Stores the reason with the mark, since `status` could not find it without an attempt."""
        mark = decision.partition.facts["mark"]
        if mark and not dry_run:
            with contextlib.suppress(Refused), self._hot.transaction():
                self._hot.execute(
                    "UPDATE tightwire_tiering.mark SET last_reason = %s, last_message = %s"
                    " WHERE id = %s",
                    [decision.reason, decision.message, mark["id"]],
                )
        return decision.describe()
