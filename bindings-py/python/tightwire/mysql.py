"""MySQL's COMPRESS() frame, Vitess replication positions and GTID sets."""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, overload

from ._native import mysql as _native
from ._native.mysql import compress, decompress, encode_position, uncompressed_length

if TYPE_CHECKING:
    from typing_extensions import Buffer

__all__ = [
    "FilePosEntry",
    "GtidSet",
    "MariaDBEntry",
    "MySQL56Entry",
    "Position",
    "ShardPosition",
    "compress",
    "decode_position",
    "decompress",
    "encode_position",
    "parse_position",
    "parse_vgtid",
    "uncompressed_length",
]

_Flavour: TypeAlias = Literal["MySQL56", "MariaDB", "FilePos"]


class MySQL56Entry(NamedTuple):
    """The transactions of one server under one tag, as (first, last) with both included."""

    uuid: str
    tag: str | None
    intervals: tuple[tuple[int, int], ...]


class MariaDBEntry(NamedTuple):
    """The last transaction of a replication domain."""

    domain: int
    server: int
    sequence: int


class FilePosEntry(NamedTuple):
    """A place in a binary log."""

    file: str
    offset: int


class Position(NamedTuple):
    """A parsed position, as it was written. The empty one has no flavour.

    Between positions, `<=`, `<`, `>=`, `>` and `in` mean containment, as they do for GtidSet.
    `==` compares the fields; to ignore the order and the splitting of entries, use GtidSet.
    """

    flavour: _Flavour | None
    entries: tuple[MySQL56Entry | MariaDBEntry | FilePosEntry, ...]

    # With any other type, NotImplemented leaves the comparison to it: a plain tuple has its own.
    def __le__(self, other: object) -> bool:
        return GtidSet(self) <= other if isinstance(other, Position) else NotImplemented

    def __lt__(self, other: object) -> bool:
        return GtidSet(self) < other if isinstance(other, Position) else NotImplemented

    def __ge__(self, other: object) -> bool:
        return GtidSet(self) >= other if isinstance(other, Position) else NotImplemented

    def __gt__(self, other: object) -> bool:
        return GtidSet(self) > other if isinstance(other, Position) else NotImplemented

    def __contains__(self, item: object) -> bool:
        is_set_text = isinstance(item, str) and item not in _ENTRY_TYPES
        if is_set_text or isinstance(item, Position | GtidSet | bytes | bytearray | memoryview):
            return item in GtidSet(self)
        return item in tuple(self)


class ShardPosition(NamedTuple):
    """Where a VStream stands in one shard. The position is None for the word `current`."""

    keyspace: str
    shard: str
    position: Position | None


class GtidSet:
    """An immutable set of transactions, with the operators of a frozenset.

    It is made from a Position, or from text or bytes that parse_position() takes. A bare MySQL or
    MariaDB set needs no `flavour`. MariaDB and FilePos positions have only containment and
    equality. Their other operations raise INVALID_ARGUMENT, and so does mixing two flavours.
    """

    __slots__ = ("_set",)
    _set: _native.GtidSet

    def __init__(
        self, text_or_position: "str | Buffer | Position | GtidSet" = "", flavour: str | None = None
    ) -> None:
        match text_or_position:
            case GtidSet():
                self._set = text_or_position._set
            case Position():
                self._set = _native.GtidSet.from_entries(*text_or_position)
            case str():
                self._set = _native.GtidSet.parse(text_or_position, flavour)
            case _:
                self._set = _native.GtidSet.read(text_or_position, flavour)

    @classmethod
    def from_bytes(cls, data: "Buffer") -> "GtidSet":
        """Read MySQL's binary form, with or without tags: the body of a Previous_gtids event."""
        return cls._wrap(_native.GtidSet.from_bytes(data))

    @classmethod
    def _wrap(cls, native: _native.GtidSet) -> "GtidSet":
        wrapped = cls.__new__(cls)
        wrapped._set = native
        return wrapped

    def to_bytes(self) -> bytes:
        """Return MySQL's binary form. Only a set with tags gets the form that needs MySQL 8.3."""
        return self._set.to_bytes()

    @property
    def flavour(self) -> _Flavour | None:
        """The flavour, or None for the empty position, which can be used with any flavour."""
        return self._set.flavour()

    @property
    def count(self) -> int:
        """The number of transactions."""
        return self._set.count()

    @property
    def has_tags(self) -> bool:
        """Whether any transaction has a tag. Vitess cannot read such a set."""
        return self._set.has_tags()

    @property
    def position_text(self) -> str:
        """The canonical text with its flavour in front, as Vitess stores it."""
        return self._set.position_text()

    def __str__(self) -> str:
        return str(self._set)

    def __repr__(self) -> str:
        return f"GtidSet({self.position_text!r})"

    def __reduce__(self) -> tuple[type["GtidSet"], tuple[str]]:
        return type(self), (self.position_text,)

    def __bool__(self) -> bool:
        return not self._set.is_empty()

    def __hash__(self) -> int:
        return hash(self._set)

    def __eq__(self, other: object) -> bool:
        return self._set == other._set if isinstance(other, GtidSet) else NotImplemented

    def __contains__(self, other: Any) -> bool:
        return self._set.contains(GtidSet(other)._set)

    def __le__(self, other: "GtidSet | Position") -> bool:
        return self in GtidSet(other) if isinstance(other, _OPERANDS) else NotImplemented

    def __ge__(self, other: "GtidSet | Position") -> bool:
        return other in self if isinstance(other, _OPERANDS) else NotImplemented

    # Not "contained and unequal": MariaDB's 0-1-5 and 0-2-5 are unequal, yet contain each other.
    def __lt__(self, other: "GtidSet | Position") -> bool:
        return (
            self <= other and not self >= other if isinstance(other, _OPERANDS) else NotImplemented
        )

    def __gt__(self, other: "GtidSet | Position") -> bool:
        return GtidSet(other) < self if isinstance(other, _OPERANDS) else NotImplemented

    def __or__(self, other: "GtidSet | Position") -> "GtidSet":
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        return self._wrap(self._set.union(GtidSet(other)._set))

    def __and__(self, other: "GtidSet | Position") -> "GtidSet":
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        return self._wrap(self._set.intersection(GtidSet(other)._set))

    def __sub__(self, other: "GtidSet | Position") -> "GtidSet":
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        return self._wrap(self._set.difference(GtidSet(other)._set))

    def __rsub__(self, other: Position) -> "GtidSet":
        return GtidSet(other) - self if isinstance(other, Position) else NotImplemented

    __ror__ = __or__
    __rand__ = __and__


_OPERANDS = (GtidSet, Position)

_ENTRY_TYPES: dict[str, type[MySQL56Entry | MariaDBEntry | FilePosEntry]] = {
    "MySQL56": MySQL56Entry,
    "MariaDB": MariaDBEntry,
    "FilePos": FilePosEntry,
}


@overload
def decode_position(stored: "Buffer | str", *, max_output: int = ...) -> str: ...
@overload
def decode_position(stored: None, *, max_output: int = ...) -> None: ...
def decode_position(stored: "Buffer | str | None", *, max_output: int = 1 << 30) -> str | None:
    """Return the text of a stored position, clear or compressed. None gives None."""
    if stored is None:
        return None
    if isinstance(stored, str):  # As drivers return a text column.
        stored = stored.encode(errors="surrogateescape")
    return _native.decode_position(stored, max_output)


@overload
def parse_position(text: "str | Buffer", flavour: str | None = None) -> Position: ...
@overload
def parse_position(text: None, flavour: str | None = None) -> None: ...
def parse_position(text: "str | Buffer | None", flavour: str | None = None) -> Position | None:
    """Parse a position into its flavour and entries. None gives None.

    It takes `Flavour/set`, a dump's SET @@GLOBAL.GTID_PURGED, and a bare set if `flavour` is
    given. Bytes may also be compressed, or in MySQL's binary form.
    """
    if text is None:
        return None
    if isinstance(text, str):
        return _position(*_native.parse_position(text, flavour))
    return _position(*_native.read_position(text, flavour))


@overload
def parse_vgtid(text: str | bytes) -> list[ShardPosition]: ...
@overload
def parse_vgtid(text: None) -> None: ...
def parse_vgtid(text: str | bytes | None) -> list[ShardPosition] | None:
    """Parse a VGTID, as JSON or as a log prints it, into its shards. None gives None."""
    if text is None:
        return None
    shards = _native.parse_vgtid(text.decode() if isinstance(text, bytes) else text)
    return [
        ShardPosition(keyspace, shard, None if fields is None else _position(*fields))
        for keyspace, shard, fields in shards
    ]


def _position(flavour: _Flavour | None, entries: list[tuple[Any, ...]]) -> Position:
    return Position(flavour, tuple(map(_ENTRY_TYPES[flavour]._make, entries)) if flavour else ())
