"""Adds and removes policies, and clears away what no policy needs."""

import contextlib
from datetime import timedelta
from typing import Any

from psycopg import sql

from . import _catalog
from ._database import Refused, Session, invalid, query_file

_MAX_AFTER = timedelta(days=365_000)


def add(hot: Session, table: Any, after: timedelta, slot: str | None) -> None:
    if not isinstance(after, timedelta):
        raise TypeError(f"expected after as a timedelta, found {type(after).__name__}")
    if not timedelta(0) <= after <= _MAX_AFTER:
        raise invalid(f"expected after from 0 to {_MAX_AFTER.days} days, found {after}")
    _check_table(hot, table)
    if slot is not None:
        _check_slot(hot, slot)
    hot.execute(
        """
        INSERT INTO tightwire_tiering.policy VALUES (%s::oid, %s, %s)
        ON CONFLICT (parent) DO UPDATE SET after = excluded.after, slot = excluded.slot
        """,
        [table.oid, after, slot],
    )


def _check_table(hot: Session, table: Any) -> None:
    found = hot.one(query_file("candidate"), [table.oid])
    if not found or not found.is_partitioned:
        raise invalid(f"{table.label} is not a partitioned table")
    if not found.is_by_time:
        raise invalid(
            f"expected {table.label} to be partitioned by RANGE on one date, timestamp or"
            f" timestamptz column, found {found.key}"
        )
    if found.not_owned:
        raise invalid(
            f"permission denied: the role {found.role!r} must own {found.not_owned},"
            " or be a member of its owner"
        )
    if found.overlapping:
        raise invalid(f"{table.label} shares rows with {found.overlapping}, which has a policy")
    if found.truncate_remedies:
        raise invalid(
            f"a TRUNCATE of {table.label} would be published, and erase the tiered rows in the"
            f" cold store. Run: {'; '.join(found.truncate_remedies)}"
        )


def _check_slot(hot: Session, slot: str) -> None:
    if not isinstance(slot, str):
        raise TypeError(f"expected slot as a str, found {type(slot).__name__}")
    names = _catalog.logical_slots(hot)
    if slot not in names:
        raise invalid(
            f"there is no logical replication slot {slot!r} in this database;"
            f" found {', '.join(names) or 'none'}"
        )


def remove(hot: Session, table: Any) -> bool:
    policy = hot.execute("DELETE FROM tightwire_tiering.policy WHERE parent = %s::oid", [table.oid])
    for trigger in _stray_triggers(hot):
        if table.oid in trigger.ancestors:
            _drop_trigger(hot, trigger)
    _delete_stray_rows(hot)
    return policy.rowcount == 1


def sweep(hot: Session) -> None:
    """Cleans up after partitions and tables that were detached or dropped by others."""
    with hot.transaction():
        triggers = _stray_triggers(hot)
    # What is locked now can wait for the next sweep.
    for trigger in triggers:
        with contextlib.suppress(Refused), hot.transaction():
            _drop_trigger(hot, trigger)
    with contextlib.suppress(Refused), hot.transaction():
        _delete_stray_rows(hot)


def _stray_triggers(hot: Session) -> list[Any]:
    return hot.all(
        """
        SELECT nspname AS schema, relname AS name, tgname, ancestors
        FROM pg_trigger
        JOIN pg_class c ON c.oid = tgrelid
        JOIN pg_namespace n ON n.oid = relnamespace,
        LATERAL (SELECT ARRAY(SELECT relid::oid FROM pg_partition_ancestors(c.oid))) a(ancestors)
        WHERE tgfoid = 'tightwire_tiering.record_write'::regproc
            AND NOT ancestors && ARRAY(SELECT parent::oid FROM tightwire_tiering.policy)
        """
    )


def _drop_trigger(hot: Session, trigger: Any) -> None:
    names = sql.Identifier(trigger.tgname), sql.Identifier(trigger.schema, trigger.name)
    hot.execute(sql.SQL("DROP TRIGGER {} ON {}").format(*names))


def _delete_stray_rows(hot: Session) -> None:
    # A write is forgotten only once its trigger is gone, which has voided the mark already.
    hot.execute(
        """
        DELETE FROM tightwire_tiering.policy
        WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = parent);
        DELETE FROM tightwire_tiering.mark WHERE NOT EXISTS (
            SELECT FROM pg_inherits JOIN tightwire_tiering.policy ON parent = inhparent
            WHERE inhrelid = chunk
        );
        DELETE FROM tightwire_tiering.dirty WHERE NOT EXISTS (
            SELECT FROM pg_trigger
            WHERE tgrelid = relation AND tgfoid = 'tightwire_tiering.record_write'::regproc
        )
        """
    )
