"""Adds and removes policies, and keeps the list of the chunks that each has seen."""

import contextlib
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from psycopg import sql

from . import _catalog
from ._database import Refused, Session, invalid, query_file

_MAX_AFTER = timedelta(days=365_000)

_TIME_TYPES = "date", "timestamp without time zone", "timestamp with time zone"
_INTEGER_TYPES = "smallint", "integer", "bigint"
EPOCH_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
# The years 2000 to 2099, in seconds since 1970.
_THIS_CENTURY = range(946_684_800, 4_102_444_800)


def add(
    hot: Session,
    table: Any,
    after: timedelta,
    slot: str | None,
    epoch: str | None,
    ignore_columns: Iterable[str],
) -> None:
    if not isinstance(after, timedelta):
        raise TypeError(f"expected after as a timedelta, found {type(after).__name__}")
    if not timedelta(0) <= after <= _MAX_AFTER:
        raise invalid(f"expected after from 0 to {_MAX_AFTER.days} days, found {after}")
    if epoch is not None and epoch not in EPOCH_UNITS:
        raise invalid(f"expected epoch to be one of {', '.join(EPOCH_UNITS)}, found {epoch!r}")
    found = hot.one(query_file("eligibility"), [table.oid])
    _check_key(table, found, epoch)
    _check_table(table, found)
    ignored = _checked_columns(hot, table, found.key_column, ignore_columns)
    if slot is not None:
        _check_slot(hot, slot)
    hot.execute(
        """
        INSERT INTO tightwire_tiering.policy (parent, after, slot, epoch, ignore_columns)
        VALUES (%s::oid, %s, %s, %s, %s)
        ON CONFLICT (parent) DO UPDATE SET after = excluded.after, slot = excluded.slot,
            epoch = excluded.epoch, ignore_columns = excluded.ignore_columns
        """,
        [table.oid, after, slot, epoch, ignored],
    )
    if epoch is not None:
        _check_epoch_unit(hot, table, epoch)


def _check_key(table: Any, found: Any, epoch: str | None) -> None:
    if not found or not found.is_partitioned:
        raise invalid(f"{table.label} is not a partitioned table")
    if found.key_type not in (_TIME_TYPES if epoch is None else _INTEGER_TYPES):
        wanted = "date, timestamp or timestamptz column" if epoch is None else "integer column"
        advice = ""
        if found.key_type in _INTEGER_TYPES:
            advice = f". If it counts time since 1970, give its epoch: {', '.join(EPOCH_UNITS)}"
        elif found.key_type in _TIME_TYPES:
            advice = ". Leave epoch out for a key that is a time"
        raise invalid(
            f"expected {table.label} to be partitioned by RANGE on one {wanted},"
            f" found {found.key}{advice}"
        )


def _check_epoch_unit(hot: Session, table: Any, epoch: str) -> None:
    """Too fine a unit would make every chunk due at once, and too coarse a unit none ever."""
    bounds = [
        int(bound)
        for partition in _catalog.partitions(hot, table.oid)
        for bound in (partition.lower, partition.upper)
        if bound is not None
    ]
    likely = [
        unit
        for unit, per_second in EPOCH_UNITS.items()
        if any(bound // per_second in _THIS_CENTURY for bound in bounds)
    ]
    if likely and epoch not in likely:
        raise invalid(
            f"the bounds of {table.label} look like {likely[0]}: as {epoch}, none of them is"
            " between the years 2000 and 2099"
        )


def _checked_columns(hot: Session, table: Any, key: str, given: Iterable[str]) -> list[str]:
    if isinstance(given, str | bytes):
        raise TypeError(f"expected ignore_columns as a list of names, found {given!r}")
    ignored = list(dict.fromkeys(given))
    names = [column.name for column in _catalog.columns(hot, table.oid)]
    for name in ignored:
        if name not in names:
            raise invalid(f"{table.label} has no column {name!r}; it has {', '.join(names)}")
        if name == key:
            raise invalid(f"the partition key {key!r} cannot be ignored")
    return ignored


def _check_table(table: Any, found: Any) -> None:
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


def remember_chunks(hot: Session, table: int) -> None:
    """Lists the table's chunks, so that `status` can tell when one has gone."""
    with hot.transaction(blocks_writers=False):
        hot.execute(
            """
            INSERT INTO tightwire_tiering.seen
            SELECT parent, bound, schema, name, lower, upper FROM tightwire_tiering.present
            WHERE parent = %s::oid AND bound <> 'DEFAULT'
            EXCEPT SELECT * FROM tightwire_tiering.seen
            ORDER BY bound
            ON CONFLICT (parent, bound) DO UPDATE SET schema = excluded.schema, name = excluded.name
            """,
            [table],
        )


def forget_chunk(hot: Session, table: int, chunk: _catalog.Range) -> None:
    hot.execute(
        "DELETE FROM tightwire_tiering.seen WHERE parent = %s::oid AND schema = %s AND name = %s",
        [table, chunk.schema, chunk.name],
    )


def sweep(hot: Session) -> None:
    """Cleans up after partitions and tables that were detached or dropped by others."""
    with hot.transaction():
        triggers = _stray_triggers(hot)
    # A table that is locked now is left for the next sweep.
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
    # A recorded write is deleted only once its trigger is gone, which has invalidated the mark.
    hot.execute(
        """
        DELETE FROM tightwire_tiering.policy
        WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = parent);
        DELETE FROM tightwire_tiering.seen
        WHERE parent NOT IN (SELECT parent FROM tightwire_tiering.policy);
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
