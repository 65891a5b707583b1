"""Venice's vtp Kafka header, which carries the Avro schema of the record's envelope."""

from __future__ import annotations

import dataclasses
import enum
import functools
import json
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

from ._kafka import Headers, fields_of, schema_bytes, split_headers, wire_headers
from ._native import vtp as _native
from ._native.vtp import DEFAULT_MAX_LISTED, HEADER_NAME, Envelope, peek, should_attach

if TYPE_CHECKING:
    from typing_extensions import Buffer

    _Dump = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Iterable[Buffer]

__all__ = [
    "Audit",
    "Envelope",
    "Mode",
    "Resolution",
    "SchemaCache",
    "audit",
    "audit_dump",
    "headers_for",
    "peek",
    "should_attach",
]

_CHUNK_SIZE = 256 << 10


class Mode(enum.StrEnum):
    """The values of venice.writer.vtp.header.emission.mode."""

    SOS_AND_HB = "SOS_AND_HB"
    SOS_ONLY = "SOS_ONLY"
    NONE = "NONE"

    @classmethod
    def parse(cls, name: str) -> Mode:
        """The mode of exactly this name, as `Mode(name)` gives it. Anything else raises."""
        return cls[_native.parse_mode(name)]

    @classmethod
    def from_setting(cls, setting: str | None) -> Mode:
        """Read the setting as Venice does: an unknown value gives the default and a warning."""
        name, warning = _native.mode_from_setting(setting)
        if warning:
            warnings.warn(warning, stacklevel=2)
        return cls[name]

    @classmethod
    def _missing_(cls, value: object) -> Mode:
        return cls.parse(value if isinstance(value, str) else repr(value))


def headers_for(
    mode: Mode | str, key: Buffer | None, value: Buffer | None, schema: Buffer | str | None
) -> list[tuple[str, bytes]]:
    """The headers to produce a record with: the schema if it is due, or none."""
    schema = b"" if schema is None else schema_bytes(schema)
    return [(HEADER_NAME, schema)] if _native.gets_header(mode, key, value, schema) else []


@dataclasses.dataclass(frozen=True, slots=True)
class Resolution:
    """What a reader makes of one record."""

    status: Literal["known", "learned", "missing"]
    """`learned` for the record whose header taught the schema, and `known` from then on."""
    version: int
    schema: bytes | None = dataclasses.field(repr=False)
    """None if it is missing, or if the version was given to the cache without one."""
    headers: list[tuple[str, Any]]
    """The record's headers, without vtp."""
    warning: str | None
    """Why a header that was needed could not be used."""


class SchemaCache:
    """Resolves schemas as Venice's reader does, and keeps one copy for each version.

    `known_versions` are those that the reader has built in, or a mapping of them to their schemas.
    """

    def __init__(self, known_versions: Iterable[int] | Mapping[int, Buffer | str] = ()) -> None:
        schemas = known_versions if isinstance(known_versions, Mapping) else {}
        self._cache = _native.SchemaCache(
            [(v, schema_bytes(schemas[v]) if schemas else None) for v in known_versions]
        )

    def resolve(
        self, key: Buffer | None, value: Buffer | None, headers: Headers = None
    ) -> Resolution:
        """Find the schema of a record. Only a record that `peek` refuses raises."""
        schemas, others = split_headers(headers)
        status, version, schema, warning = self._cache.resolve(key, value, schemas)
        return Resolution(status, version, schema, others, warning)

    def forget(self, version: int) -> bool:
        """Drop a version, learned or built in, so that its next header counts."""
        return self._cache.forget(version)


class Audit:
    """An `audit` that is handed one record at a time. Use one from one thread at a time."""

    def __init__(self, *, reader_version: int, max_listed: int = DEFAULT_MAX_LISTED) -> None:
        self._audit = _native.Audit(reader_version, max_listed)

    def push(self, record: Any) -> None:
        """Take the next record. One that is not Venice's is counted, and does not raise."""
        if fields := fields_of(record):
            topic, partition, offset, key, value, headers = fields
            self._audit.push(topic or "", partition, offset, key, value, wire_headers(headers))

    def finish(self) -> dict[str, Any]:
        """The report."""
        report: dict[str, Any] = json.loads(self._audit.finish())
        return report


def audit(
    records: Iterable[Any], *, reader_version: int, max_listed: int = DEFAULT_MAX_LISTED
) -> dict[str, Any]:
    """Report what each mode costs in these records, and where a reader would lack a schema.

    A record is a message of confluent-kafka, a record of kafka-python, a dict with the same
    fields, or (partition, offset, key, value, headers).
    """
    running = Audit(reader_version=reader_version, max_listed=max_listed)
    for record in records:
        running.push(record)
    return running.finish()


def audit_dump(
    dump: _Dump, *, reader_version: int, max_listed: int = DEFAULT_MAX_LISTED
) -> dict[str, Any]:
    """`audit` for the output of kcat -J: a path, a binary file, bytes or chunks of bytes."""
    report: dict[str, Any] = json.loads(
        _native.audit_dump(_chunks(dump), reader_version, max_listed)
    )
    return report


def _chunks(dump: _Dump) -> Iterator[Buffer]:
    if isinstance(dump, str | os.PathLike):
        with open(dump, "rb") as file:
            yield from _chunks(file)
    elif isinstance(dump, bytes | bytearray | memoryview):
        yield dump
    elif hasattr(dump, "read"):
        if isinstance(dump.read(0), str):
            raise TypeError("a dump is not text: open it with 'rb'")
        yield from iter(functools.partial(dump.read, _CHUNK_SIZE), b"")
    else:
        yield from dump
