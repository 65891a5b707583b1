"""Reads tables, chunks and the records of tiered chunks from the hot database."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, Literal, TypedDict

from psycopg import sql

from ._database import Session, query_file
from ._results import Chunk, Epoch, Policy


@dataclass(frozen=True)
class Table:
    """A table with its policy: a row of `sql/policies.sql`. `label` is its name as SQL needs it."""

    oid: int
    schema: str
    name: str
    label: str
    key: str
    key_type: str
    after: timedelta
    slot: str | None
    epoch: Epoch | None
    ignore_columns: list[str]
    last_run: datetime | None
    last_drop: datetime | None
    slot_facts: dict[str, Any] | None
    wal_end: str

    @property
    def policy(self) -> Policy:
        return Policy(self.label, self.after, self.slot, self.epoch, tuple(self.ignore_columns))


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    is_generated: bool
    is_in_primary_key: bool


@dataclass(frozen=True)
class Range:
    """A chunk's name and bounds, as text. None stands for MINVALUE or MAXVALUE."""

    schema: str
    name: str
    label: str
    bound: str
    lower: str | None
    upper: str | None

    @property
    def identifier(self) -> sql.Identifier:
        return sql.Identifier(self.schema, self.name)

    def condition(self, table: Table) -> sql.Composed:
        """The SQL condition for the rows of a closed range."""
        key = sql.Identifier(table.key)
        below_upper = sql.SQL("{} < {}").format(key, self.upper)
        if self.lower is None:
            return below_upper
        return sql.SQL("{} >= {} AND {}").format(key, self.lower, below_upper)

    def describe(
        self,
        table: Table,
        state: Literal["hot", "pending", "tiered", "dropped"],
        reason: str | None,
        message: str,
        rows: int | None = None,
    ) -> Chunk:
        lower, upper = _parse_bound(table, self.lower), _parse_bound(table, self.upper)
        return Chunk(self.label, table.label, lower, upper, state, reason, message, rows)


@dataclass(frozen=True)
class Partition(Range):
    """A chunk that is present: a row of `sql/chunks.sql`."""

    oid: int
    last_reason: str | None
    last_message: str | None
    last_write: str | None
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
    """What is stored about a tiered chunk. The checksum covers `columns`."""

    parent: int
    layout: list[Member]
    columns: list[str]
    rows: int | None
    checksum: int | None

    def as_tiered(self, table: Table) -> Chunk:
        return self.describe(table, "tiered", None, "dropped", self.rows)


def tables(hot: Session, oid: int | None = None) -> list[Table]:
    return [Table(**row._asdict()) for row in hot.all(query_file("policies"), {"table": oid})]


def parent_with_policy(hot: Session, partition: int) -> Table | None:
    link = hot.one("SELECT inhparent FROM pg_inherits WHERE inhrelid = %s::oid", [partition])
    return next(iter(tables(hot, link.inhparent)), None) if link else None


def partitions(hot: Session, table: int, oid: int | None = None) -> list[Partition]:
    # With stale statistics, the planner would scan whole catalogs once for each chunk.
    hot.set_local(enable_seqscan="off", enable_hashjoin="off", enable_mergejoin="off")
    rows = hot.all(query_file("chunks"), {"table": table, "chunk": oid})
    return [Partition(**row._asdict()) for row in rows]


def default_partition(hot: Session, table: int) -> sql.Identifier | None:
    found = hot.one(
        """
        SELECT nspname, relname FROM pg_partitioned_table
        JOIN pg_class c ON c.oid = partdefid JOIN pg_namespace n ON n.oid = relnamespace
        WHERE partrelid = %s::oid
        """,
        [table],
    )
    return sql.Identifier(*found) if found else None


def members(hot: Session, chunk: int) -> dict[int, Member]:
    return dict(hot.all(query_file("layout"), [chunk]))


def columns(session: Session, relation: int) -> list[Column]:
    rows = session.all(
        """
        SELECT attname, typname, attgenerated <> '' AS is_generated, EXISTS (
            SELECT FROM pg_constraint
            WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY (conkey)
        )
        FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
        WHERE attrelid = %s::oid AND attnum > 0 AND NOT attisdropped
        ORDER BY attnum
        """,
        [relation],
    )
    return [Column(*row) for row in rows]


def compared_columns(hot: Session, table: Table) -> list[Column]:
    return [it for it in columns(hot, table.oid) if it.name not in table.ignore_columns]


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


def dropped(hot: Session, table: Table) -> list[Range]:
    """The chunks that something else dropped or detached."""
    rows = hot.all(
        """
        SELECT schema, name, format('%%I.%%I', schema, name) AS label, bound, lower, upper
        FROM tightwire_tiering.dropped WHERE parent = %s::oid ORDER BY label, bound
        """,
        [table.oid],
    )
    return [Range(**row._asdict()) for row in rows]


def _parse_bound(table: Table, bound: str | None) -> date | int | None:
    if bound is None:
        return None
    if table.epoch is not None:
        return int(bound)
    try:
        return datetime.fromisoformat(bound) if " " in bound else date.fromisoformat(bound)
    except ValueError:
        # The bound is infinite, or outside the years 1 to 9999.
        return None
