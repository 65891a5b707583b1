"""Finds rows that reached the default partition after their range was tiered, and moves them out.

A plain DELETE of such a row would replicate, and remove it from the cold store too. So the rows
are deleted while their table is unlogged, which writes nothing that a consumer could read. All of
it happens in the restore's transaction: no other session sees the table unlogged, and a failure
leaves the rows where they were.
"""

import contextlib
from collections.abc import Iterator, Sequence

from psycopg import errors, sql

from . import _catalog, _digest
from ._catalog import Range, Table
from ._database import Refused, Session

_ENABLE_TRIGGER = {"O": "ENABLE", "A": "ENABLE ALWAYS", "R": "ENABLE REPLICA"}


def count(hot: Session, table: Table, chunks: Sequence[Range]) -> list[int]:
    """The number of rows that the default partition has in each chunk's range."""
    default = _catalog.default_partition(hot, table.oid)
    if default is None or not chunks:
        return [0] * len(chunks)
    query = sql.SQL(
        """
        SELECT r.number, count(*)
        FROM unnest({lowers}::text[]::{type}[], {uppers}::text[]::{type}[])
            WITH ORDINALITY r(lower, upper, number)
        JOIN {default} late ON {key} < r.upper AND ({key} >= r.lower OR r.lower IS NULL)
        GROUP BY r.number
        """
    ).format(
        lowers=[chunk.lower for chunk in chunks],
        uppers=[chunk.upper for chunk in chunks],
        type=sql.Identifier(table.key_type),
        default=default,
        key=sql.Identifier("late", table.key),
    )
    counts = dict(hot.all(query))
    return [counts.get(number, 0) for number in range(1, len(chunks) + 1)]


def lock(hot: Session, table: Table, chunk: Range) -> sql.Composed | None:
    """Stops writes to the default partition, and returns a subquery for the chunk's late rows.

    If there are none, it locks nothing and returns None. A row that arrives after that makes the
    server refuse to attach the chunk.
    """
    default = _catalog.default_partition(hot, table.oid)
    if default is None:
        return None
    late = sql.SQL("(SELECT tableoid, * FROM {} WHERE {})").format(default, chunk.condition(table))
    if not hot.one(sql.SQL("SELECT 1 FROM {} late LIMIT 1").format(late)):
        return None
    hot.limit_idle_time()
    hot.execute(sql.SQL("LOCK TABLE {} IN EXCLUSIVE MODE").format(default))
    return late


def remove_copies(hot: Session, chunk: Range, late: sql.Composed, columns: list[str]) -> int:
    """For each late row, deletes one equal row of the chunk, if any. Returns their number."""
    query = sql.SQL(
        """
        DELETE FROM {chunk} WHERE (tableoid, ctid) IN (
            SELECT tableoid, ctid FROM (
                SELECT chunk.tableoid, chunk.ctid, late.copies,
                    row_number() OVER (PARTITION BY late.text) AS number
                FROM {chunk} chunk
                JOIN (SELECT {text}, count(*) FROM {late} chunk GROUP BY 1) late(text, copies)
                    ON late.text = {text}
            ) equal_rows WHERE number <= copies
        )
        """
    )
    text = _digest.row_text(columns)
    return hot.execute(query.format(chunk=chunk.identifier, late=late, text=text)).rowcount


def copy_into(hot: Session, chunk: Range, late: sql.Composed, columns: list[str]) -> int:
    """Adds the late rows to the restored chunk, and returns their number."""
    insert = sql.SQL("INSERT INTO {0} ({1}) SELECT {1} FROM {2} late")
    try:
        return hot.execute(
            insert.format(chunk.identifier, _digest.column_list(columns), late)
        ).rowcount
    except Refused as error:
        if error.sqlstate != errors.UniqueViolation.sqlstate:
            raise
        raise Refused(
            error.code,
            f"{error.message} A late row has the key of a different row in the cold store. If that"
            " is a tiered row which the late one replaces, delete it in the cold store, wait for"
            " the consumer, and pass allow_changed=True (--allow-changed)",
        ) from None


def delete_unreplicated(hot: Session, table: Table, chunk: Range, late: sql.Composed) -> None:
    """Deletes the late rows from the default partition, or from its sub-partitions."""
    leaves = sql.SQL(
        """
        SELECT c.oid, nspname, relname, relpersistence = 'p' AS is_logged
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE c.oid IN (SELECT late.tableoid FROM {} late) ORDER BY c.oid
        """
    )
    for leaf in hot.all(leaves.format(late)):
        name = sql.Identifier(leaf.nspname, leaf.relname)
        with _unpublished(hot, leaf.oid, name), _without_triggers(hot, leaf.oid, name):
            if leaf.is_logged:
                hot.execute(sql.SQL("ALTER TABLE {} SET UNLOGGED").format(name))
            hot.execute(sql.SQL("DELETE FROM {} WHERE {}").format(name, chunk.condition(table)))
            if leaf.is_logged:
                hot.execute(sql.SQL("ALTER TABLE {} SET LOGGED").format(name))


@contextlib.contextmanager
def _unpublished(hot: Session, oid: int, name: sql.Identifier) -> Iterator[None]:
    """A table cannot become unlogged while a publication lists it by name."""
    listings = hot.all(
        """
        SELECT pubname, concat(
            (
                SELECT '(' || string_agg(quote_ident(attname), ', ') || ')' FROM pg_attribute
                WHERE attrelid = prrelid AND attnum = ANY (prattrs)
            ),
            ' WHERE (' || pg_get_expr(prqual, prrelid) || ')'
        ) AS columns_and_filter
        FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = %s::oid
        """,
        [oid],
    )
    for publication, _ in listings:
        drop = sql.SQL("ALTER PUBLICATION {} DROP TABLE ONLY {}")
        hot.execute(drop.format(sql.Identifier(publication), name))
    yield
    for publication, columns_and_filter in listings:
        add = sql.SQL("ALTER PUBLICATION {} ADD TABLE ONLY {} {}")
        hot.execute(add.format(sql.Identifier(publication), name, sql.SQL(columns_and_filter)))


@contextlib.contextmanager
def _without_triggers(hot: Session, oid: int, name: sql.Identifier) -> Iterator[None]:
    """The rows only move, so the user's DELETE triggers must not act as if they were gone."""
    triggers = hot.all(
        "SELECT tgname, tgenabled FROM pg_trigger"
        " WHERE tgrelid = %s::oid AND NOT tgisinternal AND tgenabled <> 'D'",
        [oid],
    )
    alter = sql.SQL("ALTER TABLE {} {} TRIGGER {}")
    for trigger, _ in triggers:
        hot.execute(alter.format(name, sql.SQL("DISABLE"), sql.Identifier(trigger)))
    yield
    for trigger, mode in triggers:
        hot.execute(alter.format(name, sql.SQL(_ENABLE_TRIGGER[mode]), sql.Identifier(trigger)))
