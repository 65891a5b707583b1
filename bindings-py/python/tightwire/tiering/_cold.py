"""Reads a PostgreSQL cold store."""

import contextlib
from collections.abc import Iterator
from typing import Any

from psycopg import sql

from ._catalog import Column, Range, Table, columns, logical_slots
from ._database import Database, Session, invalid

_IDENTITY = """
SELECT system_identifier, d.oid AS database, pg_postmaster_start_time() AS started,
    pg_is_in_recovery() AS is_standby,
    ARRAY(SELECT subslotname FROM pg_subscription WHERE subdbid = d.oid) AS slots_read
FROM pg_control_system(), pg_database d WHERE datname = current_database()
"""

_HAS_UNFLUSHED_WAL = """
SELECT CASE WHEN NOT pg_is_in_recovery()
    THEN pg_current_wal_flush_lsn() < pg_current_wal_insert_lsn() END
"""

# A foreign table may lead back to the hot database, and an unlogged one is emptied by a crash.
_IS_DURABLE = sql.SQL(
    "tableoid = ANY (ARRAY(SELECT oid FROM pg_class WHERE relkind = 'r' AND relpersistence = 'p'))"
)


@contextlib.contextmanager
def reading(cold_store: Database, hot: Session, *, allow_copy: bool = False) -> Iterator[Session]:
    """Opens one snapshot of the cold store, after checking that it is not the hot database."""
    with hot.transaction():
        ours, slots = hot.one(_IDENTITY), set(logical_slots(hot))
    with cold_store.connect() as cold, cold.transaction(snapshot=True):
        theirs = cold.one(_IDENTITY)
        if (theirs.system_identifier, theirs.database) == (ours.system_identifier, ours.database):
            if theirs.started == ours.started:
                raise invalid("the cold DSN leads to the hot database itself")
            # A subscriber may have been created from a base backup of the hot cluster.
            is_subscriber = not theirs.is_standby and slots.intersection(theirs.slots_read)
            if not is_subscriber and not allow_copy:
                raise invalid("the cold DSN leads to a standby or a copy of the hot database")
        yield cold


def flush_at_commit(cold: Session) -> None:
    """Makes what this transaction saw survive a crash of the cold store.

    A subscriber commits asynchronously, and no slot's position covers a table's first copy. A
    commit flushes the WAL only after a write, so this writes a record that no consumer will see.
    """
    if cold.one(_HAS_UNFLUSHED_WAL)[0]:
        cold.set_local(synchronous_commit="local")
        cold.execute(
            "SAVEPOINT unseen; SELECT pg_logical_emit_message(true, 'tightwire', '');"
            " ROLLBACK TO unseen"
        )


def rows_of(cold: Session, table: Table, chunk: Range) -> tuple[sql.Composed, list[Column]]:
    """A subquery for the cold store's rows in the chunk's range, and its columns."""
    oid, name = _table_with_rows(cold, table, chunk)
    query = sql.SQL("(SELECT * FROM {} WHERE {} AND {})")
    return query.format(name, _IS_DURABLE, chunk.condition(table)), columns(cold, oid)


def table_named(cold: Session, schema: str, name: str) -> Any:
    """The table's `oid` and `ancestors`, or None."""
    query = """
        SELECT c.oid, ARRAY(SELECT relid::oid FROM pg_partition_ancestors(c.oid)) AS ancestors
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = %s AND relname = %s AND relkind IN ('r', 'p')
    """
    return cold.one(query, [schema, name])


def _table_with_rows(cold: Session, table: Table, chunk: Range) -> tuple[int, sql.Identifier]:
    """The table with the parent's name, unless a separate table has the chunk's name."""
    whole = table_named(cold, table.schema, table.name)
    part = table_named(cold, chunk.schema, chunk.name)
    if part and not (whole and whole.oid in part.ancestors):
        return part.oid, chunk.identifier
    if whole:
        return whole.oid, sql.Identifier(table.schema, table.name)
    raise invalid(f"the cold store has neither a table {table.label} nor {chunk.label}")
