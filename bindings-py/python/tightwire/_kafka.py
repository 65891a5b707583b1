"""Headers and records in the shapes that Kafka clients give them."""

from collections.abc import Iterable, Mapping
from typing import Any

from ._errors import error_for
from ._native.vtp import HEADER_NAME

Headers = Iterable[tuple[str, Any]] | Mapping[str, Any] | None
# Topic, partition, offset, key, value and headers.
Fields = tuple[str | None, int, int, Any, Any, Headers]

_VTP_NAMES: dict[type, Any] = {str: HEADER_NAME, bytes: HEADER_NAME.encode()}
_PARTITION_EOF = -191  # librdkafka's code for the event at the end of a partition.


def schema_bytes(schema: Any) -> bytes:
    if isinstance(schema, bytes):
        return schema
    if isinstance(schema, str):
        return schema.encode()
    try:
        return memoryview(schema).tobytes()
    except TypeError:
        found = type(schema).__name__
        raise TypeError(f"expected a schema's JSON as bytes or str, found {found}") from None


def split_headers(headers: Headers) -> tuple[list[bytes | None], list[tuple[str, Any]]]:
    """The values of the vtp headers, and the other headers as pairs."""
    schemas: list[bytes | None] = []
    others: list[tuple[str, Any]] = []
    if not headers:
        return schemas, others
    for header in _flatten(headers) if isinstance(headers, Mapping) else headers:
        if not isinstance(header, tuple | list) or len(header) != 2:
            found = type(header).__name__
            raise TypeError(f"expected each header to be a (name, value) pair, found {found}")
        name, value = header
        if name == _VTP_NAMES[bytes if isinstance(name, bytes) else str]:
            schemas.append(None if value is None else schema_bytes(value))
        else:
            others.append((name, value))
    return schemas, others


def wire_headers(headers: Headers) -> list[tuple[bytes, bytes | None]]:
    """Every header as the bytes that Kafka holds, so that the audit can add up their sizes."""
    schemas, others = split_headers(headers)
    pairs = [(_VTP_NAMES[bytes], schema) for schema in schemas] + others
    return [(_wire_bytes(name) or b"", _wire_bytes(value)) for name, value in pairs]


def _wire_bytes(part: object) -> bytes | None:
    if part is None:
        return None
    if isinstance(part, bytes | bytearray | memoryview):
        return bytes(part)
    return str(part).encode(errors="replace")


def _flatten(headers: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
    for name, values in headers.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            yield name, value


def fields_of(record: Any) -> Fields | None:
    """A record's fields, or None for confluent-kafka's end-of-partition event."""
    try:
        if callable(getattr(record, "offset", None)):
            return _fields_of_message(record)
        if hasattr(record, "offset"):
            topic, headers = getattr(record, "topic", None), getattr(record, "headers", None)
            return topic, record.partition, record.offset, record.key, record.value, headers
        if isinstance(record, Mapping):
            if "payload" in record and "value" not in record:
                raise TypeError("a record has 'payload' for 'value': for kcat -J, call audit_dump")
            place = record.get("topic"), record.get("partition", 0), record["offset"]
            return *place, record["key"], record["value"], record.get("headers")
    except (AttributeError, KeyError) as missing:
        raise TypeError(f"a record lacks a field: {missing}") from missing
    if isinstance(record, tuple | list) and len(record) == 5:
        partition, offset, key, value, headers = record
        return None, partition, offset, key, value, headers
    raise TypeError(
        "expected a Kafka client's record, a dict or (partition, offset, key, value, headers), "
        f"found {type(record).__name__}; for the output of kcat -J, call audit_dump"
    )


def _fields_of_message(message: Any) -> Fields | None:
    if (error := message.error()) is None:
        place = message.topic(), message.partition(), message.offset()
        return *place, message.key(), message.value(), message.headers()
    if error.code() == _PARTITION_EOF:
        return None
    raise error_for("INVALID_ARGUMENT", f"expected a record, found the consumer's error {error}")
