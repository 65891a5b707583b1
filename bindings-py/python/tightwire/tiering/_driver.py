"""Takes a chunk through mark, gate, verify and evict.

Each step is one transaction that checks for itself what it relies on. So a driver may die between
any two statements, and any number may run at once.
"""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace

from psycopg import errors, sql
from psycopg.types.json import Jsonb

from .._errors import Error
from . import _catalog, _gate
from ._catalog import Partition, Table
from ._database import Database, Refused, Session
from ._gate import NEEDS_MARK, Judgement, Verification
from ._results import Chunk
from ._verify import Verdict, VerifyCallback, verify

# The server ends a driver that freezes while it holds a lock.
_FROZEN_AFTER = "5s"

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
        for judged in self._survey():
            if judged.reason in NEEDS_MARK:
                # `advance` tries again once the chunk is due, and reports what stops it.
                with contextlib.suppress(Refused, _Gone):
                    self._mark(judged.partition)

    def run(self, dry_run: bool) -> Iterator[Chunk]:
        """Advances each pending chunk, oldest first. One's failure does not stop the next."""
        if not dry_run:
            # All marks come first, which gives the consumer time to pass them.
            self.mark_closed_chunks()
        for judged in self._survey():
            before = judged.describe()
            try:
                if before.state == "pending" and (
                    after := self.advance(judged.partition.oid, dry_run=dry_run)
                ):
                    yield after
            except Refused as error:
                yield replace(before, reason="failed", message=error.message)

    def advance(self, oid: int, *, dry_run: bool = False) -> Chunk | None:
        """Takes the chunk as far as it can go now. None if it is no longer there."""
        with contextlib.suppress(_Gone):
            try:
                return self._advance(oid, dry_run)
            except Refused as error:
                judged = self._look(oid)
                reason = _DEFERRING_ERRORS.get(error.sqlstate, "failed")
                chunk = self._defer(replace(judged, reason=reason, message=error.message), dry_run)
                if reason == "failed":
                    raise
                return chunk
        return None

    def _survey(self) -> list[Judgement]:
        with self._hot.transaction():
            partitions = _catalog.partitions(self._hot, self._table.oid)
        return [_gate.judge(self._table, partition, None, None) for partition in partitions]

    def _advance(self, oid: int, dry_run: bool) -> Chunk:
        judged = self._look(oid)
        if judged.reason in NEEDS_MARK and not dry_run:
            self._mark(judged.partition)
            judged = self._look(oid)
        if judged.reason != "unverified":
            return judged.describe()

        verdict = Verdict("off") if self._cold is None else verify(self._hot, self._cold, judged)
        # Verifying takes time. Look again before making any writer wait.
        judged = self._look(oid, verdict.verification)
        if judged.reason in ("mismatch", "verification_failed"):
            explained = replace(judged, message=f"{judged.message}: {verdict.detail}")
            return self._defer(explained, dry_run)
        if judged.reason is not None or dry_run:
            return judged.describe(verdict.digest.rows if verdict.digest else None)
        return self._evict(judged, verdict)

    def _look(self, oid: int, verification: Verification = None) -> Judgement:
        # The callback may be slow, so it never runs under a lock.
        self._feed = _gate.ask_feed(self._consumer, self._table)
        with self._hot.transaction():
            return self._judge(oid, verification)

    def _judge(self, oid: int, verification: Verification = None) -> Judgement:
        tables = _catalog.tables(self._hot, self._table.oid)
        partitions = _catalog.partitions(self._hot, self._table.oid, oid)
        if not tables or not partitions:
            raise _Gone
        return _gate.judge(tables[0], partitions[0], self._feed, verification)

    def _mark(self, chunk: Partition) -> None:
        hot = self._hot
        with hot.transaction():
            # This waits out earlier writers, so their commits precede the position taken below.
            self._lock("SHARE ROW EXCLUSIVE", sql.Identifier(chunk.schema, chunk.name))
            judged = self._judge(chunk.oid)
            if judged.reason not in NEEDS_MARK or judged.partition.label != chunk.label:
                return
            members = _catalog.members(hot, chunk.oid)
            for leaf in (member for member in members.values() if member["key"] is None):
                # ALWAYS makes it fire under session_replication_role = replica too.
                arm = sql.SQL(
                    """
                    CREATE OR REPLACE TRIGGER tightwire_tiering AFTER INSERT OR UPDATE OR DELETE
                    ON {0} FOR EACH ROW EXECUTE FUNCTION tightwire_tiering.record_write();
                    ALTER TABLE {0} ENABLE ALWAYS TRIGGER tightwire_tiering
                    """
                )
                hot.execute(arm.format(sql.Identifier(*leaf["name"])))
            signature = self._judge(chunk.oid).partition.facts["signature"]
            self._forget(chunk.oid, list(members))
            hot.execute(
                "INSERT INTO tightwire_tiering.mark (chunk, lsn, signature)"
                " VALUES (%s::oid, pg_current_wal_insert_lsn(), %s)",
                [chunk.oid, signature],
            )

    def _evict(self, before: Judgement, verdict: Verdict) -> Chunk:
        hot, table, chunk = self._hot, before.table, before.partition
        target = sql.Identifier(chunk.schema, chunk.name)
        rows, checksum = verdict.digest or (None, None)
        is_committing = False
        try:
            with hot.transaction():
                members = _catalog.members(hot, chunk.oid)
                columns = _catalog.stored_columns(hot, table.oid)
                # Parent first, as writers take them. The other order would deadlock with them.
                parent = sql.SQL("ONLY {}").format(sql.Identifier(table.schema, table.name))
                self._lock("ACCESS EXCLUSIVE", parent, target)
                judged = self._judge(chunk.oid, verdict.verification)
                if judged.reason is not None:
                    return judged.describe()
                # Locks and DROP go by name, so the names must still mean what was judged.
                if (judged.table.label, judged.partition.label) != (table.label, chunk.label):
                    return replace(judged, reason="changed", message="it was renamed").describe()

                self._forget(chunk.oid, list(members))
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
                    [*record, Jsonb(list(members.values())), columns, rows, checksum],
                )
                hot.execute(sql.SQL("DROP TABLE {} RESTRICT").format(target))
                # No table lock keeps two schemas from swapping names.
                if hot.one("SELECT 1 FROM pg_class WHERE oid = %s::oid", [chunk.oid]):
                    raise Refused("SERVER_ERROR", f"the schema of {chunk.label} was renamed")
                is_committing = True
        except Error as error:
            if is_committing and error.code == "CONNECTION_FAILED":
                message = f"{chunk.label} passed the gate and may be dropped: {error.message}"
                raise Error("OUTCOME_UNKNOWN", message) from None
            raise
        _gate.log.info("dropped %s", chunk.label)
        return replace(judged.describe(rows), state="tiered", message="dropped")

    def _lock(self, mode: str, *relations: sql.Composable) -> None:
        """All waits of the transaction share one lock timeout, since writers queue behind them."""
        self._hot.set_local(idle_in_transaction_session_timeout=_FROZEN_AFTER)
        deadline = time.monotonic() + self._hot.lock_timeout_ms / 1000
        for relation in relations:
            self._hot.execute(sql.SQL("LOCK TABLE {} IN {} MODE").format(relation, sql.SQL(mode)))
            self._hot.set_local(lock_timeout=max(1, int((deadline - time.monotonic()) * 1000)))

    def _forget(self, chunk: int, members: list[int]) -> None:
        self._hot.execute(
            "WITH writes AS (DELETE FROM tightwire_tiering.dirty WHERE relation = ANY (%s::oid[]))"
            " DELETE FROM tightwire_tiering.mark WHERE chunk = %s::oid",
            [members, chunk],
        )

    def _defer(self, judged: Judgement, dry_run: bool) -> Chunk:
        """Keeps for `status` a reason that only an attempt brings to light."""
        mark = judged.partition.facts["mark"]
        if mark and not dry_run:
            with contextlib.suppress(Refused), self._hot.transaction():
                self._hot.execute(
                    "UPDATE tightwire_tiering.mark SET last_reason = %s, last_message = %s"
                    " WHERE id = %s",
                    [judged.reason, judged.message, mark["id"]],
                )
        return judged.describe()
