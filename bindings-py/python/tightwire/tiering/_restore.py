"""Brings a tiered chunk back from a PostgreSQL cold store.

The rows go into unlogged tables, which no publication carries. SET LOGGED then rewrites them, and
logical decoding skips a rewrite. So no consumer sees the rows a second time.
"""

import contextlib

from psycopg import sql

from .._errors import error_for
from . import _catalog, _cold
from ._catalog import Member, Record, Table
from ._database import Database, Session, invalid

# An index that served as the identity is gone with its table. FULL can stand in for any.
_REPLICA_IDENTITIES = {"d": "DEFAULT", "n": "NOTHING", "f": "FULL", "i": "FULL"}


def restore(
    hot: Session, cold_store: Database, table: Table, record: Record, *, allow_changed: bool
) -> int:
    parent = sql.Identifier(table.schema, table.name)
    chunk = sql.Identifier(record.schema, record.name)
    # A cloned subscriber whose subscription has ended looks like any other copy.
    with _cold.reading(cold_store, hot, allow_copy=True) as cold, hot.transaction():
        _claim(hot, record)
        _create(hot, parent, record.layout)
        columns = _catalog.stored_columns(hot, table.oid)
        source = _cold.rows_of(cold, table, record)
        names = _cold.column_list(columns)
        copy_out = sql.SQL("COPY (SELECT {} FROM {} chunk) TO STDOUT").format(names, source)
        with contextlib.closing(cold.copy_out(copy_out)) as blocks:
            hot.copy_in(sql.SQL("COPY {} ({}) FROM STDIN").format(chunk, names), blocks)

        restored = _cold.digest(hot, chunk, columns)
        if restored != _cold.digest(cold, source, columns):
            raise error_for(
                "CHECKSUM_MISMATCH",
                f"the rows of {record.label} changed in the copy: the two sides' types differ",
            )
        if not allow_changed:
            _check_unchanged(hot, record, columns, restored)
        _finish(hot, table, record.layout)
        attach = sql.SQL("ALTER TABLE {} ATTACH PARTITION {} {}")
        hot.execute(attach.format(parent, chunk, sql.SQL(record.bound)))
    return restored.rows


def release(hot: Session, table: Table, chunk: int) -> None:
    """Lets a restored chunk be tiered again."""
    hot.execute(
        """
        DELETE FROM tightwire_tiering.tiered WHERE is_restored AND parent = %s::oid
            AND bound = (SELECT pg_get_expr(relpartbound, 0) FROM pg_class WHERE oid = %s::oid)
        """,
        [table.oid, chunk],
    )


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


def _check_unchanged(hot: Session, record: Record, columns: list[str], found: _cold.Digest) -> None:
    if record.rows is None:
        return
    if found.rows != record.rows:
        change = f"expected {record.rows} rows, found {found.rows}"
    elif not set(record.columns) <= set(columns):
        change = "a column was dropped or renamed, so its values cannot be checked"
    else:
        if record.columns != columns:
            found = _cold.digest(hot, sql.Identifier(record.schema, record.name), record.columns)
        if found.checksum == record.checksum:
            return
        change = "its values differ"
    raise error_for(
        "CHECKSUM_MISMATCH",
        f"the cold store's {record.label} is not what was dropped: {change}."
        " Pass allow_changed=True (--allow-changed) to restore it as it is",
    )


def _finish(hot: Session, table: Table, layout: list[Member]) -> None:
    query = "SELECT pg_get_userbyid(relowner) FROM pg_class WHERE oid = %s::oid"
    owner = sql.Identifier(hot.one(query, [table.oid])[0])
    for member in layout:
        alter = sql.SQL("ALTER TABLE {} ").format(sql.Identifier(*member["name"]))
        identity = sql.SQL(_REPLICA_IDENTITIES[member["replica_identity"]])
        if member["key"] is None:
            hot.execute(alter + sql.SQL("SET LOGGED"))
        hot.execute(alter + sql.SQL("REPLICA IDENTITY {}, OWNER TO {}").format(identity, owner))
