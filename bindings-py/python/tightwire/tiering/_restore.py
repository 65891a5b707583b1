"""Brings a tiered chunk back from a PostgreSQL cold store.

The rows go into unlogged tables, which no publication carries. SET LOGGED then rewrites them, and
logical decoding skips a rewrite. So no consumer sees the rows a second time.
"""

import contextlib

from psycopg import sql

from .._errors import error_for
from . import _catalog, _cold, _digest, _late_rows
from ._catalog import Member, Record, Table
from ._database import Database, Session, invalid

# An index that served as the replica identity was dropped with its table, so FULL replaces it.
_REPLICA_IDENTITIES = {"d": "DEFAULT", "n": "NOTHING", "f": "FULL", "i": "FULL"}


def restore(
    hot: Session, cold_store: Database, table: Table, record: Record, *, allow_changed: bool
) -> int:
    parent = sql.Identifier(table.schema, table.name)
    # Copies are allowed, since a subscriber that was cloned from the hot cluster looks like any
    # other copy once its subscription has ended.
    with _cold.reading(cold_store, hot, allow_copy=True) as cold, hot.transaction():
        _claim(hot, record)
        _create(hot, parent, record.layout)
        columns = _catalog.columns(hot, table.oid)
        stored = [column.name for column in columns if not column.is_generated]
        compared = [name for name in stored if name not in table.ignore_columns]
        copied = _copy_from_cold(hot, cold, table, record, stored, compared)
        rows = copied.rows
        names = [column.name for column in columns]
        is_as_dropped = (compared, copied) == (record.columns, (record.rows, record.checksum))
        change = None if is_as_dropped else _describe_change(hot, record, names)

        # The cold store may have all, some or none of the late rows. Its copies of them make way
        # for the hot ones, and what is left must be the rows that were dropped.
        late = _late_rows.lock(hot, table, record)
        if late is not None and (change or record.rows is None):
            rows -= _late_rows.remove_copies(hot, record, late, compared)
            if change := _describe_change(hot, record, names):
                change += ", apart from the late rows. If those just changed, wait for the consumer"
        if change and not allow_changed:
            raise error_for(
                "CHECKSUM_MISMATCH",
                f"the cold store's {record.label} is not what was dropped: {change}."
                " Pass allow_changed=True (--allow-changed) to restore it as it is",
            )
        if late is not None:
            rows += _late_rows.copy_into(hot, record, late, stored)

        _make_permanent(hot, table, record.layout)
        if late is not None:
            # This comes last, since it blocks the default partition's readers too.
            _late_rows.delete_unreplicated(hot, table, record, late)
        attach = sql.SQL("ALTER TABLE {} ATTACH PARTITION {} {}")
        hot.execute(attach.format(parent, record.identifier, sql.SQL(record.bound)))
    return rows


def release(hot: Session, table: Table, chunk: int) -> None:
    """Lets a restored chunk be tiered again."""
    hot.execute(
        """
        WITH released AS (
            DELETE FROM tightwire_tiering.tiered WHERE is_restored AND parent = %s::oid
                AND bound = (SELECT pg_get_expr(relpartbound, 0) FROM pg_class WHERE oid = %s::oid)
            RETURNING parent, tiered_at
        )
        UPDATE tightwire_tiering.policy SET earlier_drop = greatest(earlier_drop, tiered_at)
        FROM released WHERE policy.parent = released.parent
        """,
        [table.oid, chunk],
    )


def _copy_from_cold(
    hot: Session,
    cold: Session,
    table: Table,
    record: Record,
    stored: list[str],
    compared: list[str],
) -> _digest.Digest:
    """Returns the digest of `compared`. Ignored columns absent in the cold store get defaults."""
    source, cold_columns = _cold.rows_of(cold, table, record)
    available = {*compared, *(column.name for column in cold_columns)}
    names = _digest.column_list([name for name in stored if name in available])
    copy_out = sql.SQL("COPY (SELECT {} FROM {} chunk) TO STDOUT").format(names, source)
    with contextlib.closing(cold.copy_out(copy_out)) as blocks:
        hot.copy_in(sql.SQL("COPY {} ({}) FROM STDIN").format(record.identifier, names), blocks)
    copied = _digest.digest(hot, record.identifier, compared)
    if copied != _digest.digest(cold, source, compared):
        raise error_for(
            "CHECKSUM_MISMATCH",
            f"the rows of {record.label} changed in the copy: the two sides' types differ",
        )
    return copied


def _claim(hot: Session, record: Record) -> None:
    claimed = hot.execute(
        "UPDATE tightwire_tiering.tiered SET is_restored = true"
        " WHERE parent = %s::oid AND bound = %s AND NOT is_restored",
        [record.parent, record.bound],
    )
    if claimed.rowcount == 0:
        raise invalid(f"{record.label} has been restored already")


def _create(hot: Session, parent: sql.Identifier, layout: list[Member]) -> None:
    for member in layout:
        if member is layout[0]:
            shape = sql.SQL("(LIKE {} INCLUDING ALL EXCLUDING IDENTITY)").format(parent)
        else:
            above = sql.Identifier(*member["parent"])
            shape = sql.SQL("PARTITION OF {} {}").format(above, sql.SQL(member["bound"]))
        name = sql.Identifier(*member["name"])
        if member["key"] is None:
            hot.execute(sql.SQL("CREATE UNLOGGED TABLE {} {}").format(name, shape))
        else:
            key = sql.SQL(member["key"])
            hot.execute(sql.SQL("CREATE TABLE {} {} PARTITION BY {}").format(name, shape, key))


def _describe_change(hot: Session, record: Record, columns: list[str]) -> str | None:
    """How the new table differs from what was dropped. None also if the drop was not verified."""
    if record.rows is None:
        return None
    remaining = [name for name in record.columns if name in columns]
    found = _digest.digest(hot, record.identifier, remaining)
    if found.rows != record.rows:
        return f"expected {record.rows} rows, found {found.rows}"
    if remaining != record.columns:
        return "a column was dropped or renamed, so its values cannot be checked"
    return None if found.checksum == record.checksum else "its values differ"


def _make_permanent(hot: Session, table: Table, layout: list[Member]) -> None:
    query = "SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = %s::oid"
    owner = sql.Identifier(hot.one(query, [table.oid])[0])
    for member in layout:
        alter = sql.SQL("ALTER TABLE {} ").format(sql.Identifier(*member["name"]))
        identity = sql.SQL(_REPLICA_IDENTITIES[member["replica_identity"]])
        if member["key"] is None:
            hot.execute(alter + sql.SQL("SET LOGGED"))
        hot.execute(alter + sql.SQL("REPLICA IDENTITY {}, OWNER TO {}").format(identity, owner))
