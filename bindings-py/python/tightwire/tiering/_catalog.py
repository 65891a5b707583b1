"""Reads tables, chunks and records of tiered chunks from the hot database."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, TypedDict

from ._database import Session, query_file
from ._results import Chunk


@dataclass(frozen=True)
class Table:
    """A row of `sql/policies.sql`."""

    oid: int
    schema: str
    name: str
    label: str
    key: str
    after: timedelta
    slot: str | None
    slot_facts: dict[str, Any] | None
    wal_end: str


@dataclass(frozen=True)
class Range:
    """A chunk's name and bounds, as text. None stands for MINVALUE or MAXVALUE."""

    schema: str
    name: str
    label: str
    bound: str
    lower: str | None
    upper: str | None

    def dates(self) -> tuple[date | None, date | None]:
        return _as_date(self.lower), _as_date(self.upper)


@dataclass(frozen=True)
class Partition(Range):
    """A row of `sql/chunks.sql`."""

    oid: int
    last_reason: str | None
    last_message: str | None
    facts: dict[str, Any]


class Member(TypedDict):
    """One table of a chunk, from `sql/layout.sql`. Those with a `key` are partitioned."""

    name: list[str]
    parent: list[str]
    bound: str
    key: str | None
    replica_identity: str


@dataclass(frozen=True)
class Record(Range):
    """What was kept of a dropped chunk."""

    parent: int
    layout: list[Member]
    columns: list[str]
    rows: int | None
    checksum: int | None

    def describe(self, table: Table) -> Chunk:
        return Chunk(self.label, table.label, *self.dates(), "tiered", None, "dropped", self.rows)


def tables(hot: Session, oid: int | None = None) -> list[Table]:
    return [Table(**row._asdict()) for row in hot.all(query_file("policies"), {"table": oid})]


def table_above(hot: Session, partition: int) -> Table | None:
    """The partition's parent, if that has a policy."""
    link = hot.one("SELECT inhparent FROM pg_inherits WHERE inhrelid = %s::oid", [partition])
    return next(iter(tables(hot, link.inhparent)), None) if link else None


def partitions(hot: Session, table: int, oid: int | None = None) -> list[Partition]:
    # With stale statistics, the planner would scan whole catalogs once for each chunk.
    hot.set_local(enable_seqscan="off", enable_hashjoin="off", enable_mergejoin="off")
    rows = hot.all(query_file("chunks"), {"table": table, "chunk": oid})
    return [Partition(**row._asdict()) for row in rows]


def members(hot: Session, chunk: int) -> dict[int, Member]:
    return dict(hot.all(query_file("layout"), [chunk]))


def stored_columns(hot: Session, relation: int) -> list[str]:
    """Generated columns are left out: replication does not send them, and they follow the rest."""
    rows = hot.all(
        """
        SELECT attname FROM pg_attribute
        WHERE attrelid = %s::oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        ORDER BY attnum
        """,
        [relation],
    )
    return [row.attname for row in rows]


def logical_slots(session: Session) -> list[str]:
    rows = session.all(
        "SELECT slot_name FROM pg_replication_slots WHERE database = current_database() ORDER BY 1"
    )
    return [row.slot_name for row in rows]


def records(hot: Session) -> list[Record]:
    """The chunks that are tiered now, in the order in which they were dropped."""
    rows = hot.all(
        """
        SELECT schema, name, format('%I.%I', schema, name) AS label, bound, lower, upper,
            parent::oid, layout, columns, rows, checksum
        FROM tightwire_tiering.tiered WHERE NOT is_restored ORDER BY tiered_at
        """
    )
    return [Record(**row._asdict()) for row in rows]


def _as_date(bound: str | None) -> date | None:
    if bound is None:
        return None
    try:
        return datetime.fromisoformat(bound) if " " in bound else date.fromisoformat(bound)
    except ValueError:
        # Infinite, or outside the years 1 to 9999.
        return None
