"""Row counts and checksums, by which two PostgreSQL databases' rows are compared."""

from collections.abc import Sequence
from typing import NamedTuple

from psycopg import sql

from ._database import Session


class Digest(NamedTuple):
    """Rows in any order give the same digest. The checksum is a sum, so duplicates count."""

    rows: int
    checksum: int


def digest(session: Session, source: sql.Composable, columns: Sequence[str]) -> Digest:
    return digests(session, source, [columns])[0]


def digests(
    session: Session, source: sql.Composable, groups: Sequence[Sequence[str]]
) -> list[Digest]:
    """One digest for each group of columns, from a single scan."""
    rows, checksums = sum_hashes(session, source, [row_text(group) for group in groups])
    return [Digest(rows, checksum) for checksum in checksums]


def sum_hashes(
    session: Session, source: sql.Composable, texts: Sequence[sql.Composable]
) -> tuple[int, list[int]]:
    """Counts the rows, and for each expression sums the first 64 bits of its SHA-256.

    The expressions know the source as `chunk`.
    """
    checksum = sql.SQL(
        "coalesce(sum(('x' || encode(sha256(convert_to({}, 'UTF8')), 'hex'))::bit(64)::bigint), 0)"
    )
    checksums = sql.SQL(", ").join(checksum.format(text) for text in texts)
    query = sql.SQL("SELECT count(*), ARRAY[{}] FROM {} chunk").format(checksums, source)
    rows, sums = session.one(query)
    return rows, [int(it) for it in sums]


def row_text(columns: Sequence[str]) -> sql.Composed:
    """An expression for the text of these columns of `chunk`."""
    # The names are qualified, because a bare name that matches no column can mean the whole row.
    fields = sql.SQL(", ").join(sql.Identifier("chunk", column) for column in columns)
    return sql.SQL("ROW({})::text").format(fields)


def column_list(columns: Sequence[str]) -> sql.Composed:
    return sql.SQL(", ").join(map(sql.Identifier, columns))
