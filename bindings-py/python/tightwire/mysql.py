"""MySQL's COMPRESS() frame and Vitess replication positions."""

from typing import TYPE_CHECKING, Literal, NamedTuple, overload

from ._native import mysql as _native
from ._native.mysql import compress, decompress, encode_position, uncompressed_length

if TYPE_CHECKING:
    from typing_extensions import Buffer

__all__ = [
    "FilePosEntry",
    "MariaDBEntry",
    "MySQL56Entry",
    "Position",
    "compress",
    "decode_position",
    "decompress",
    "encode_position",
    "parse_position",
    "uncompressed_length",
]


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
    """A parsed position. The empty one has no flavour."""

    flavour: Literal["MySQL56", "MariaDB", "FilePos"] | None
    entries: tuple[MySQL56Entry | MariaDBEntry | FilePosEntry, ...]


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
def parse_position(text: "str | Buffer") -> Position: ...
@overload
def parse_position(text: None) -> None: ...
def parse_position(text: "str | Buffer | None") -> Position | None:
    """Parse a position, as text or as stored, into its flavour and entries. None gives None."""
    if text is None:
        return None
    if not isinstance(text, str):
        text = decode_position(text)
    flavour, entries = _native.parse_position(text)
    return Position(flavour, tuple(map(_ENTRY_TYPES[flavour]._make, entries)) if flavour else ())
