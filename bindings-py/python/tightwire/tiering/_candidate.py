"""What a verifier callback gets, so that it can compare values with a store of any kind."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from psycopg import sql

from . import _digest
from ._database import Parameters, Session, invalid
from ._results import Chunk

# Most stores add 64-bit integers with wraparound.
_MODULUS = 2**64


@dataclass(frozen=True)
class Comparison:
    """The result of comparing every value of a chunk with the cold store.

    Unlike a plain True, which may rest on a row count, an equal result proves that the chunk's
    writes were delivered. `detail` says what differs.
    """

    is_equal: bool
    detail: str = "the callback found different values"

    def __bool__(self) -> bool:
        return bool(self.is_equal)


class Candidate(Chunk):
    """A chunk that is about to be dropped. Its methods work until the callback returns."""

    key: str
    """The name of the partition key."""
    columns: dict[str, str]
    """Each column to compare and its type, such as "int8" or "timestamptz", in table order."""
    _hot: Session

    @classmethod
    def _of(cls, chunk: Chunk, key: str, columns: dict[str, str], hot: Session) -> Self:
        # The additions are not dataclass fields, so `dataclasses.asdict` gives a chunk's alone.
        candidate = cls(*dataclasses.astuple(chunk))
        candidate.key, candidate.columns, candidate._hot = key, columns, hot
        return candidate

    def query(self, query: str, parameters: Parameters = None) -> list[tuple[Any, ...]]:
        """Runs a read-only query on the hot database, in UTC and with no search path."""
        with self._hot.transaction():
            self._hot.set_local(transaction_read_only="on")
            return [tuple(row) for row in self._hot.all(query, parameters)]

    def compare(
        self,
        rows: int,
        checksum: int,
        column_checksums: Sequence[int] | None = None,
        *,
        as_text: Mapping[str, str] | None = None,
    ) -> Comparison:
        """Compares the chunk with the cold store's row count and checksum for its range.

        A value is encoded as `-` if it is NULL, and otherwise as the length of its text in UTF-8
        bytes, a colon and the text. A row is its encoded `columns`, joined with nothing between.
        `checksum` is the sum of the first 8 bytes of each row's SHA-256, read as a big-endian
        integer, modulo 2**64. `column_checksums` has the same sum over each column alone, and
        lets a mismatch name the columns that differ.

        A value's text is its cast to `text`. `as_text` maps a column's name or a type to an SQL
        expression to cast instead, in which `{}` stands for the column.
        """
        if column_checksums is not None and len(column_checksums) != len(self.columns):
            raise invalid(
                f"expected {len(self.columns)} column checksums, found {len(column_checksums)}"
            )
        values = [_encoded(name, kind, as_text or {}) for name, kind in self.columns.items()]
        our_rows, (ours,) = self._sum_hashes([sql.SQL(" || ").join(values)])
        if int(rows) != our_rows:
            return Comparison(False, describe_counts(our_rows, int(rows)))
        if (ours - int(checksum)) % _MODULUS == 0:
            return Comparison(True, "")
        sums = zip(self.columns, self._sum_hashes(values)[1], column_checksums or (), strict=False)
        differing = [name for name, hot, cold in sums if (hot - int(cold)) % _MODULUS]
        return Comparison(False, describe_values(our_rows, differing))

    def _sum_hashes(self, texts: Sequence[sql.Composable]) -> tuple[int, list[int]]:
        with self._hot.transaction():
            self._hot.set_local(transaction_read_only="on")
            return _digest.sum_hashes(self._hot, sql.SQL(self.name), texts)

    def __reduce__(self) -> tuple[Callable[..., Chunk], tuple[Any, ...]]:
        """A connection cannot be copied, so a copy is a plain chunk."""
        return Chunk, dataclasses.astuple(self)


def describe_counts(ours: int, theirs: int) -> str:
    return f"expected {ours} rows, found {theirs}"


def describe_values(rows: int, differing: list[str]) -> str:
    noun = "column" if len(differing) == 1 else "columns"
    place = f" in the {noun} {', '.join(map(repr, differing))}" if differing else ""
    return f"both have {rows} rows, but not the same values{place}"


def _encoded(name: str, kind: str, as_text: Mapping[str, str]) -> sql.Composed:
    around = as_text.get(name, as_text.get(kind, "{}")).split("{}")
    if len(around) == 1:
        raise invalid(f"expected {{}} in the as_text expression for {name!r}, found {around[0]!r}")
    column = sql.Identifier("chunk", name).as_string()
    text = sql.SQL(f"({column.join(around)})::text")
    encoded = sql.SQL("coalesce(octet_length(convert_to({0}, 'UTF8')) || ':' || {0}, '-')")
    # Columns of different collations could not be joined otherwise.
    return encoded.format(text) + sql.SQL(' COLLATE "C"')
