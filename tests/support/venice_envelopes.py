"""Whole Venice records of version 14, encoded by fastavro.

`venice.py` has every version, but only as far as `peek` reads. The inspector reads to the end.
"""

import io
import struct

import fastavro

from .venice import HEARTBEAT, PRODUCER, TIMESTAMP


def _record(name, /, **fields):
    fields = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": fields}


_METADATA = {"schema": "int", "metadata_version": "int", "metadata": "bytes"}
_CONTROL_MESSAGES = [
    _record("StartOfPush"),  # This and the next only keep the third branch in its place.
    _record("EndOfPush"),
    _record("StartOfSegment", checksum="int", aggregates={"type": "array", "items": "string"}),
]
_SCHEMA = fastavro.parse_schema(
    _record(
        "Envelope",
        message_type="int",
        guid={"type": "fixed", "name": "Guid", "size": 16},
        segment="int",
        sequence="int",
        timestamp="long",
        logical="long",
        payload=[
            _record("Put", data="bytes", **_METADATA),
            _record("Update", schema="int", update_schema="int", data="bytes"),
            _record("Delete", **_METADATA),
            _record(
                "Control",
                control_type="int",
                debug={"type": "map", "values": "string"},
                message=_CONTROL_MESSAGES,
            ),
        ],
        leader=[
            "null",
            _record(
                "Leader",
                host="string",
                offset="long",
                cluster="int",
                position="bytes",
                term="long",
                time="long",
            ),
        ],
    )
)
LEADER = {"host": "leader:1", "offset": 77, "cluster": 1, "position": b"", "term": 9, "time": -1}


def _value(message_type, guid, sequence, payload):
    record = {"message_type": message_type, "guid": guid, "segment": 0, "sequence": sequence}
    record |= {"timestamp": TIMESTAMP, "logical": -2, "payload": payload, "leader": LEADER}
    value = io.BytesIO()
    fastavro.schemaless_writer(value, _SCHEMA, record)
    return b"\x17\x0e" + value.getvalue()


def put(sequence=1, data=b"hello"):
    """A record's key and value."""
    payload = {"data": data, "schema": 3, "metadata_version": -1, "metadata": b""}
    return b"\0\x0cuser-7", _value(0, PRODUCER, sequence, ("Put", payload))


def start(guid=PRODUCER):
    message = ("StartOfSegment", {"checksum": 1, "aggregates": []})
    payload = {"control_type": 2, "debug": {"host": "a"}, "message": message}
    return b"\2" + guid + struct.pack(">ii", 0, 0), _value(2, guid, 0, ("Control", payload))


def heartbeat():
    return start(HEARTBEAT)
