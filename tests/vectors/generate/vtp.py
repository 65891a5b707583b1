"""Writes vtp.json. fastavro encodes and decodes the records, and kafka-python sizes the headers.

Decisions come from a model that replays a reader from every start, which the audit never does.
"""

import json

import fastavro
from kafka.record.default_records import DefaultRecordBatchBuilder

from support import vectors, venice
from support.venice import MODES, dol_stamp, encode, header, heartbeat, put, start, written

DESCRIPTION = (
    "peek: key and value (null or a recipe) give envelope, whose guid is hex and whose timestamp "
    "is a string, and attach, the decision under each mode. cache: a cache of known_versions takes "
    "steps, each a version to forget or a record with its status, schema, other_headers and "
    "whether it warns. audit: records, or the same as a kcat dump, give for reader_version the "
    "report's partitions, and the [partition, offset] of its problems by kind."
)
FASTAVRO = f"fastavro {fastavro.__version__}"
MODEL = f"{FASTAVRO}; decisions model-labelled from Venice's rules"
LCS = ("lcs", b"\1")


def recipe(data):
    if data is None:
        return None
    return {"text": data.decode()} if data[:1] == b"{" and data.isascii() else {"hex": data.hex()}


def pairs(headers):
    return [[name, recipe(value)] for name, value in headers]


def sound(name, key, value):
    body = venice.decode(value)
    producer = body["producer"]
    envelope = {
        "version": value[1],
        "message_type": body["message_type"],
        "control_type": body["payload"].get("control_type") if value[1] <= 14 else None,
        "guid": producer["guid"].hex(),
        "segment": producer["segment"],
        "sequence": producer["sequence"],
        "timestamp": str(producer["timestamp"]),
        "is_heartbeat": key[:17] == b"\2" + venice.HEARTBEAT,
        "is_dol_stamp": key[:17] == b"\2" + venice.DOL_STAMP,
    }
    case = {"id": name, "origin": MODEL, "key": recipe(key), "value": recipe(value)}
    attach = {mode: venice.attaches(mode, key, value) for mode in MODES}
    return case | {"envelope": envelope, "attach": attach}


def peek_cases():
    for version in [*range(1, 16), 255]:
        yield sound(f"v{version}-start", *start(version))
        yield sound(f"v{version}-put", *put(version))
        yield sound(f"v{version}-delete", *encode(version, "delete", 0, 2))
        if version >= 7:
            yield sound(f"v{version}-update", *encode(version, "update", 1, 1))
    for version in (6, 14, 15):
        yield sound(f"v{version}-heartbeat", *heartbeat(version))
        yield sound(f"v{version}-dol-stamp", *dol_stamp(version))
    for kind in range(9):
        yield sound(f"control-type-{kind}", *encode(14, "control", 0, 5, control_type=kind))
    yield sound("global-rt-div", *encode(14, "div", 0, 3))
    yield sound("later-segment-start", *encode(14, "control", 1, 0))
    yield sound("put-at-0-0", *put(14, 0))
    yield sound("user-key-like-a-heartbeat", b"\0" + heartbeat(14)[0][1:], put(14, 0)[1])
    yield sound("two-byte-varints", *encode(14, "put", 64, 8191))
    yield sound("largest", *encode(14, "control", 2**31 - 1, 2**31 - 1, timestamp=2**63 - 1))
    yield sound("smallest", *encode(14, "control", -(2**31), -1, timestamp=-(2**63)))


def bad_cases():
    key, value = start(14)
    cases = {
        "null-key": (None, value, "CORRUPT", None),
        "null-value": (key, None, "CORRUPT", None),
        "empty-key": (b"", value, "TRUNCATED", 0),
        "empty-value": (key, b"", "TRUNCATED", 0),
        "unknown-key-type": (b"\1" + key[1:], value, "CORRUPT", 0),
        "key-cut-in-guid": (key[:10], value, "TRUNCATED", 1),
        "key-cut-in-sequence": (key[:24], value, "TRUNCATED", 21),
        "wrong-magic": (key, b"\0" + value[1:], "CORRUPT", 0),
        "no-version": (key, value[:1], "TRUNCATED", 1),
        "version-0": (key, b"\x17\0" + value[2:], "CORRUPT", 1),
        "cut-in-guid": (key, value[:18], "TRUNCATED", 3),
        "cut-in-timestamp": (key, value[:24], "TRUNCATED", 21),
        "no-control-type": (key, value[:29], "TRUNCATED", 29),
        "int-of-six-bytes": (key, value[:19] + b"\x80" * 5 + value[19:], "CORRUPT", 19),
        "int-of-33-bits": (key, value[:19] + b"\xff" * 4 + b"\x10" + value[20:], "CORRUPT", 19),
        "long-of-11-bytes": (key, value[:21] + b"\x80" * 10 + value[20:], "CORRUPT", 21),
        "long-of-65-bits": (key, value[:21] + b"\xff" * 9 + b"\2" + value[27:], "CORRUPT", 21),
        "branch-4": (key, value[:28] + b"\x08" + value[29:], "CORRUPT", 28),
        "negative-branch": (key, value[:28] + b"\1" + value[29:], "CORRUPT", 28),
    }
    for name, (key, value, code, offset) in cases.items():
        case = {"id": name, "origin": f"{FASTAVRO}, then damaged"}
        error = {"code": code, "offset": offset}
        yield case | {"key": recipe(key), "value": recipe(value), "error": error}


def is_schema(text):
    try:
        fastavro.parse_schema(json.loads(text))
    except Exception:
        return False
    return True


class Reader:
    def __init__(self, known_versions):
        self.schemas = dict.fromkeys(known_versions)

    def read(self, key, value, headers):
        """The status, and whether there is a warning."""
        if value[1] in self.schemas:
            return "known", False
        if key[0] != 2 or "vtp" not in dict(headers):
            return "missing", False
        if not is_schema(dict(headers)["vtp"]):
            return "missing", True
        self.schemas[value[1]] = dict(headers)["vtp"]
        return "learned", False


def having(record, *schemas):
    return (*record, [("vtp", schema) for schema in schemas])


MALFORMED = [
    *(None, b"", b"\xff\0", b"null", b"14", b'"Envelope"', b"{}", header(14)[:-1]),
    *(header(14) + b"}", b'{"type":"record","fields":[]}', b'{"type":"array"}'),
    b'{"type":"record","name":"A","fields":[{"name":"a"}]}',
    b'{"type":"record","name":"A","fields":[{"name":"a","type":{"type":"map"}}]}',
]


def cache_cases():
    v13, v14, beat = header(13), header(14), heartbeat(14)
    cases = {
        "learns-once": [(*start(14), [LCS, ("vtp", v14), ("prc", None)]), (*put(14), [LCS, LCS])],
        "bare-dol-stamp-first": [having(dol_stamp(14)), having(start(14), v14), having(put(14))],
        "start-on-a-put": [having(put(14)), having(beat, v14), having(put(14))],
        "header-on-a-put": [having(put(14, 0), v14), having(put(14))],
        "built-in-wins": [having(start(13), b"junk"), having(start(13), v14)],
        "mixed-versions": [having(start(14), v14), having(put(15)), having(put(13))],
        "first-wins-until-forgotten": [having(beat, v13), having(beat, v14), 14, having(beat, v14)],
        "built-in-forgotten": [13, having(put(13)), having(start(13), v13)],
        "last-duplicate-wins": [having(beat, v14, b"junk"), having(beat, v13, v14)],
        "name-is-case-sensitive": [(*beat, [("VTP", b"\1")])],
        "malformed": [having(beat, schema) for schema in [*MALFORMED, v14, b"junk"]],
    }
    for name, inputs in cases.items():
        reader, steps = Reader(range(1, 14)), []
        for step in inputs:
            if isinstance(step, int):
                del reader.schemas[step]
                steps.append({"forget": step})
                continue
            key, value, headers = step
            status, warns = reader.read(*step)
            steps.append(
                {"key": recipe(key), "value": recipe(value), "headers": pairs(headers)}
                | {"status": status, "warns": warns, "schema": recipe(reader.schemas.get(value[1]))}
                | {"other_headers": pairs(pair for pair in headers if pair[0] != "vtp")}
            )
        yield {"id": name, "origin": MODEL, "known_versions": [*range(1, 14)], "steps": steps}


def header_bytes(schemas):
    size = DefaultRecordBatchBuilder.size_of
    return size(None, None, [("vtp", schema) for schema in schemas]) - size(None, None, [])


def first_failure(records, reader_version):
    reader = Reader(range(1, reader_version + 1))
    return next((at for at, record in records if reader.read(*record)[0] == "missing"), None)


def outcome(mode, records, reader_version, first_schemas):
    """`records` are the sound (offset, record) of one partition."""
    replayed, sized, unsized = [], [], 0
    for offset, (key, value, headers) in records:
        schemas = [schema for name, schema in headers if name == "vtp"]
        if mode != "AS_WRITTEN" and not venice.attaches(mode, key, value):
            schemas = []
        elif mode != "AS_WRITTEN" and not schemas and value[1] in first_schemas:
            schemas = [first_schemas[value[1]]]
        sized += schemas
        if mode != "AS_WRITTEN" and not schemas and venice.attaches(mode, key, value):
            schemas, unsized = [header(value[1])], unsized + 1
        replayed.append((offset, having((key, value), *schemas)))
    ranges = []
    for begin in range(records[0][0], records[-1][0] + 1):
        if first_failure([each for each in replayed if each[0] >= begin], reader_version) is None:
            continue
        if ranges and ranges[-1][1] == begin - 1:
            ranges[-1][1] = begin
        else:
            ranges.append([begin, begin])
    return {
        "headers": len(sized) + unsized,
        "header_bytes": header_bytes(sized),
        "unsized_headers": unsized,
        "first_failure": first_failure(replayed, reader_version),
        "failing_starts": ranges,
        "last_range_is_merged": False,
    }


def audit_case(name, records, problems, reader_version=13):
    """`records` are (partition, offset, key, value, headers), or only the last three."""
    records = [each if len(each) == 5 else (0, at, *each) for at, each in enumerate(records)]
    readable = [each for each in records if [*each[:2]] not in problems.get("bad_records", [])]
    first_schemas = {}
    for _, _, _, value, headers in readable:
        if is_schema(schema := dict(headers).get("vtp")):
            first_schemas.setdefault(value[1], schema)
    partitions = []
    for number in sorted({each[0] for each in records}):
        offsets = [each[1] for each in records if each[0] == number]
        own = [(each[1], each[2:]) for each in readable if each[0] == number]
        modes = {m: outcome(m, own, reader_version, first_schemas) for m in ["AS_WRITTEN", *MODES]}
        for result in modes.values():
            result["saved_bytes"] = modes["AS_WRITTEN"]["header_bytes"] - result["header_bytes"]
        partitions.append(
            {"topic": "store_v1", "partition": number, "records": len(offsets)}
            | {"first_offset": offsets[0], "last_offset": offsets[-1], "modes": modes}
        )
    return {
        "id": name,
        "origin": f"{MODEL}; header sizes by kafka-python",
        "reader_version": reader_version,
        "records": [
            {"topic": "store_v1", "partition": partition, "offset": offset}
            | {"key": recipe(key), "value": recipe(value), "headers": pairs(headers)}
            for partition, offset, key, value, headers in records
        ],
        "dump": {"hex": b"".join(venice.kcat_line("store_v1", *each) for each in records).hex()},
        "partitions": partitions,
        "record_bytes": sum(record_bytes(*each[2:]) for each in records),
        "verdicts": {mode: verdict(mode, partitions) for mode in ["AS_WRITTEN", *MODES]},
        "problems": problems,
    }


def record_bytes(key, value, headers):
    size_of = DefaultRecordBatchBuilder.size_of
    return len(key or b"") + len(value or b"") + size_of(b"", b"", headers) - size_of(b"", b"", [])


def verdict(mode, partitions):
    def failing(mode):
        ranges = [
            (p["partition"], r) for p in partitions for r in p["modes"][mode]["failing_starts"]
        ]
        return {(number, at) for number, (first, last) in ranges for at in range(first, last + 1)}

    new = failing(mode) - failing("AS_WRITTEN")
    from_the_start = all(p["modes"][mode]["first_failure"] is None for p in partitions)
    counts = {"failing_starts": len(failing(mode)), "newly_failing_starts": len(new)}
    return counts | {"is_safe": from_the_start and not new}


def at(*offsets):
    return [[0, offset] for offset in offsets]


def audit_cases():
    topic = [start(14), put(14), put(14, 2), heartbeat(14), put(14, 3)]
    yield audit_case("written-by-default", written("SOS_AND_HB", topic), {})
    yield audit_case("written-sos-only", written("SOS_ONLY", topic), {"bare_heartbeats": at(3)})
    bare = {"missing_headers": at(0), "bare_heartbeats": at(3)}
    yield audit_case("written-with-none", written("NONE", topic), bare)
    yield audit_case("current-reader", written("NONE", topic), bare, reader_version=14)
    records = [having(dol_stamp(14)), *written("SOS_AND_HB", topic[:2])]
    yield audit_case("bare-dol-stamp-first", records, {"missing_headers": at(0)})
    records = [(0, 70 + 3 * i, *each) for i, each in enumerate(written("SOS_AND_HB", topic[1:]))]
    yield audit_case("start-on-a-put-with-gaps", records, {})
    mixed = [start(13), start(14), put(13), put(14), heartbeat(14), put(13, 2), put(15), start(15)]
    yield audit_case("mixed-versions", written("SOS_AND_HB", mixed), {})
    records = [having(start(14), header(14)), having(heartbeat(14), header(13)), having(put(14))]
    yield audit_case("two-schemas-under-one-version", records, {"conflicting_headers": at(1)})
    records = [having(start(14), b"{"), having(heartbeat(14), None), having(put(14, 0), header(14))]
    yield audit_case("malformed-headers", records, {"malformed_headers": at(0, 1)})
    records = [(*start(14), [("vtp", b"junk"), LCS, ("vtp", header(14))]), having(put(14))]
    yield audit_case("duplicate-headers", records, {})
    first, second = written("SOS_AND_HB", topic[:2])
    records = [(7, 0, *first), (2, 2**40, *second), (7, 1, *second), (2, 2**40 + 1, *first)]
    yield audit_case("two-partitions", records, {})
    key, value = put(14)
    bad = [(None, value, []), (key, None, []), (key, b"text", []), (key, value[:22], [])]
    yield audit_case("bad-records", [first, *bad, second], {"bad_records": at(1, 2, 3, 4)})


if __name__ == "__main__":
    vectors.write(
        "vtp",
        DESCRIPTION,
        peek=list(peek_cases()),
        bad_peek=list(bad_cases()),
        cache=list(cache_cases()),
        audit=list(audit_cases()),
    )
