"""Venice records encoded by fastavro, and a plain model of its writer and reader.

The schemas are our own, with the layout of Venice's as far as `peek` reads, and short payloads.
"""

import functools
import io
import json
import struct

import fastavro

MODES = ["SOS_AND_HB", "SOS_ONLY", "NONE"]
PRODUCER = bytes.fromhex("9c41d7e2085b4f63b1aa30c5fe7d2294")
HEARTBEAT = bytes.fromhex("81545f3cbd093909a467a583ef39e468")
DOL_STAMP = bytes.fromhex("4a5ead6ef3a932f0864e3b7c324c9275")
TIMESTAMP = 1_790_000_000_000
START_OF_SEGMENT = 2

# The key's type byte, the message type and the payload's branch.
KINDS = {
    "put": (0, 0, "Put"),
    "delete": (0, 1, "Delete"),
    "control": (2, 2, "Control"),
    "update": (4, 3, "Update"),
    "div": (8, 4, "Put"),
}


def _record(name, /, **fields):
    fields = [{"name": field, "type": kind} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": fields}


def schema(version):
    producer = {
        "guid": {"type": "fixed", "name": "Guid", "size": 16},
        "segment": "int",
        "sequence": "int",
        "timestamp": "long",
    }
    if 7 <= version <= 10:
        producer["upstream"] = "long"
    if version >= 9:
        producer["logical"] = "long"
    if version >= 15:
        producer["novelty"] = "string"  # A later version may put anything here.
    target = {"target": "int"} if version == 10 else {}
    branches = [
        _record("Put", data="bytes"),
        *([_record("Update", data="bytes")] if version >= 7 else []),
        _record("Delete"),
        _record("Control", control_type="int", debug={"type": "map", "values": "string"}),
    ]
    return _record(
        f"Envelope{version}",
        message_type="int",
        producer=_record("Producer", **producer),
        **target,
        payload=branches,
    )


def header(version, length=None):
    """A schema as a header's value, padded to `length` by its doc."""
    short = json.dumps(schema(version) | {"doc": ""}, separators=(",", ":")).encode()
    return short[:-2] + b"." * ((length or 0) - len(short)) + short[-2:]


@functools.cache
def parsed(version):
    return fastavro.parse_schema(schema(version))


def encode(version, kind, segment=0, sequence=0, **options):
    """A record's key and value."""
    guid = options.get("guid", PRODUCER)
    key_type, message_type, branch = KINDS[kind]
    position = guid + struct.pack(">ii", segment, sequence)
    key = bytes([key_type]) + (position if kind == "control" else b"\x0cuser-7")
    producer = {"guid": guid, "segment": segment, "sequence": sequence}
    producer |= {"timestamp": options.get("timestamp", TIMESTAMP)}
    producer |= {"upstream": 300, "logical": -2, "novelty": "new"}
    control_type = options.get("control_type", START_OF_SEGMENT)
    payload = {"data": b"hello", "control_type": control_type, "debug": {"host": "a"}}
    body = {"message_type": message_type, "producer": producer, "target": -1}
    value = io.BytesIO()
    value.write(bytes([0x17, version]))
    fastavro.schemaless_writer(value, parsed(version), body | {"payload": (branch, payload)})
    return key, value.getvalue()


def start(version):
    return encode(version, "control")


def heartbeat(version):
    return encode(version, "control", guid=HEARTBEAT)


def dol_stamp(version):
    return encode(version, "control", guid=DOL_STAMP)


def put(version, sequence=1):
    return encode(version, "put", 0, sequence)


def decode(value):
    return fastavro.schemaless_reader(io.BytesIO(value[2:]), parsed(value[1]))


def attaches(mode, key, value):
    producer = decode(value)["producer"]
    is_first = producer["segment"] == producer["sequence"] == 0
    is_heartbeat = key[:17] == b"\2" + HEARTBEAT
    return is_first and mode != "NONE" and not (mode == "SOS_ONLY" and is_heartbeat)


def written(mode, records, length=None):
    """(key, value, headers) for each record, as a writer in `mode` sends it."""
    return [
        (key, value, [("vtp", header(value[1], length))] if attaches(mode, key, value) else [])
        for key, value in records
    ]


_ESCAPES = {byte: b"\\u%04X" % byte for byte in range(32)} | {
    ord(plain): b"\\" + name.encode()
    for plain, name in zip('"\\\b\f\n\r\t', '"\\bfnrt', strict=True)
}


def kcat_line(topic, partition, offset, key, value, headers=()):
    """A record as kcat -J prints it, less its timestamp and broker."""

    def string(data):
        if data is None:
            return b"null"
        return b'"%s"' % b"".join(_ESCAPES.get(byte, bytes([byte])) for byte in data)

    line = b'{"topic":%s,"partition":%d,"offset":%d,' % (string(topic.encode()), partition, offset)
    if headers:
        pairs = (string(name.encode()) + b"," + string(data) for name, data in headers)
        line += b'"headers":[%s],' % b",".join(pairs)
    return line + b'"key":%s,"payload":%s}\n' % (string(key), string(value))


def kcat_dump(records, topic="store_v1"):
    """One partition of (key, value, headers) from offset 0."""
    return b"".join(kcat_line(topic, 0, offset, *record) for offset, record in enumerate(records))
