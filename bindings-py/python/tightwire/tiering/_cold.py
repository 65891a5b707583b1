"""A PostgreSQL cold store, and the digest by which rows are compared with it."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from psycopg import sql

from ._catalog import Range, Table, logical_slots
from ._database import Database, Session, invalid

_IDENTITY = """
SELECT system_identifier, d.oid AS database, pg_postmaster_start_time() AS started,
    pg_is_in_recovery() AS is_standby,
    ARRAY(SELECT subslotname FROM pg_subscription WHERE subdbid = d.oid) AS slots_read
FROM pg_control_system(), pg_database d WHERE datname = current_database()
"""

_HAS_UNFLUSHED_LOG = """
SELECT CASE WHEN NOT pg_is_in_recovery()
    THEN pg_current_wal_flush_lsn() < pg_current_wal_insert_lsn() END
"""

# A foreign table may lead back to the hot database, and an unlogged one is emptied by a crash.
_IS_DURABLE = sql.SQL(
    "tableoid = ANY (ARRAY(SELECT oid FROM pg_class WHERE relkind = 'r' AND relpersistence = 'p'))"
)


class Digest(NamedTuple):
    """Rows in any order give the same digest. The checksum is a sum, so duplicates count."""

    rows: int
    checksum: int


def column_list(columns: list[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, columns))


def digest(session: Session, source: sql.Composable, columns: list[str]) -> Digest:
    query = sql.SQL(
        """
        SELECT count(*), coalesce(sum(
            ('x' || encode(sha256(convert_to(ROW({})::text, 'UTF8')), 'hex'))::bit(64)::bigint
        ), 0) FROM {}
        """
    )
    # Qualified, since a bare name that is no column can mean the whole row.
    fields = sql.SQL(", ").join(sql.Identifier("chunk", column) for column in columns)
    rows, checksum = session.one(query.format(fields, sql.SQL("{} chunk").format(source)))
    return Digest(rows, int(checksum))


@contextlib.contextmanager
def reading(cold_store: Database, hot: Session, *, allow_copy: bool = False) -> Iterator[Session]:
    """One snapshot of the cold store, once it is known to be a store of its own."""
    with hot.transaction():
        ours, slots = hot.one(_IDENTITY), set(logical_slots(hot))
    with cold_store.connect() as cold, cold.transaction(snapshot=True):
        theirs = cold.one(_IDENTITY)
        if (theirs.system_identifier, theirs.database) == (ours.system_identifier, ours.database):
            if theirs.started == ours.started:
                raise invalid("the cold DSN leads to the hot database itself")
            # A subscriber may have begun life as a base backup of the hot cluster.
            is_subscriber = not theirs.is_standby and slots.intersection(theirs.slots_read)
            if not is_subscriber and not allow_copy:
                raise invalid("the cold DSN leads to a standby or a copy of the hot database")
        yield cold


def flush_at_commit(cold: Session) -> None:
    """Makes what this transaction saw survive a crash of the cold store.

    A subscriber commits asynchronously, and no slot's position covers a table's first copy. A
    commit flushes the log only after a write, so this makes one that no consumer will see.
    """
    if cold.one(_HAS_UNFLUSHED_LOG)[0]:
        cold.set_local(synchronous_commit="local")
        cold.execute(
            "SAVEPOINT unseen; SELECT pg_logical_emit_message(true, 'tightwire', '');"
            " ROLLBACK TO unseen"
        )


def rows_of(cold: Session, table: Table, chunk: Range) -> sql.Composed:
    """A subquery for the cold store's rows in the chunk's range."""
    key = sql.Identifier(table.key)
    conditions = [_IS_DURABLE, sql.SQL("{} < {}").format(key, chunk.upper)]
    if chunk.lower is not None:
        conditions.append(sql.SQL("{} >= {}").format(key, chunk.lower))
    holder = _holder(cold, table, chunk)
    return sql.SQL("(SELECT * FROM {} WHERE {})").format(holder, sql.SQL(" AND ").join(conditions))


def find_table(cold: Session, schema: str, name: str) -> Any:
    """The table's `oid` and `ancestors`, or None."""
    query = """
        SELECT c.oid, ARRAY(SELECT relid::oid FROM pg_partition_ancestors(c.oid)) AS ancestors
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = %s AND relname = %s AND relkind IN ('r', 'p')
    """
    return cold.one(query, [schema, name])


def _holder(cold: Session, table: Table, chunk: Range) -> sql.Identifier:
    """The table of the parent's name, unless one of the chunk's name stands apart from it."""
    whole = find_table(cold, table.schema, table.name)
    part = find_table(cold, chunk.schema, chunk.name)
    if part and not (whole and whole.oid in part.ancestors):
        return sql.Identifier(chunk.schema, chunk.name)
    if whole:
        return sql.Identifier(table.schema, table.name)
    raise invalid(f"the cold store has neither a table {table.label} nor {chunk.label}")
