"""Venice's own schemas, and records and a dump made from them."""

import io
import json
import random

import fastavro
import fastavro.utils
import pytest

from support import venice
from tightwire import vtp

FIELDS = ["message_type", "control_type", "segment", "sequence", "is_heartbeat", "is_dol_stamp"]


@pytest.fixture
def folder(conformance_dir):
    return conformance_dir / "venice"


def test_records(folder):
    records = json.loads((folder / "records.json").read_text())
    assert len(records) == 25
    for record in records:
        key, value = bytes.fromhex(record["key_hex"]), bytes.fromhex(record["value_hex"])
        found = vtp.peek(key, value)
        assert found.version == record["protocol_version"]
        for name in FIELDS:
            assert getattr(found, name) == record[name], record["name"]
        for mode, is_due in record["attach_under"].items():
            assert bool(vtp.headers_for(mode, key, value, b"{}")) == is_due, record["name"]


@pytest.mark.parametrize("version", range(1, 15))
def test_peek_agrees_with_fastavro_on_random_envelopes(folder, version):
    text = (folder / f"KafkaMessageEnvelope.v{version}.avsc").read_bytes()
    schema = fastavro.parse_schema(json.loads(text, strict=False))
    random.seed(version)
    control_types = set()
    for envelope in fastavro.utils.generate_many(schema, 100):
        body = io.BytesIO()
        fastavro.schemaless_writer(body, schema, envelope)
        decoded = fastavro.schemaless_reader(io.BytesIO(body.getvalue()), schema)
        found = vtp.peek(b"\0", bytes([0x17, version]) + body.getvalue())
        producer = tuple(decoded["producerMetadata"].values())[:4]
        assert (found.guid, found.segment, found.sequence, found.timestamp) == producer
        assert found.message_type == decoded["messageType"]
        assert found.control_type == decoded["payloadUnion"].get("controlMessageType")
        control_types.add(found.control_type)
    assert None in control_types and len(control_types) > 1
    assert vtp.SchemaCache().resolve(*venice.start(version), {"vtp": text}).warning is None


@pytest.mark.parametrize("version", range(11, 15))
def test_real_headers_are_learned(folder, version):
    schema = (folder / f"vtp.v{version}.json").read_bytes()
    found = vtp.SchemaCache().resolve(*venice.start(version), [("vtp", schema)])
    assert (found.status, found.schema) == ("learned", schema)


def test_dump(folder):
    report = vtp.audit_dump(folder / "kcat-J.v14.jsonl", reader_version=13)
    assert not any(tally["count"] for tally in report["problems"].values())
    one = (folder / "vtp.v14.json").stat().st_size + 7
    found = {
        mode: (outcome["header_bytes"], outcome["first_failure"], outcome["failing_starts"])
        for mode, outcome in report["partitions"][0]["modes"].items()
    }
    assert found == {
        "AS_WRITTEN": (3 * one, None, [[2, 2], [4, 8]]),
        "SOS_AND_HB": (3 * one, None, [[2, 2], [4, 8]]),
        "SOS_ONLY": (2 * one, None, [[2, 8]]),
        "NONE": (0, 0, [[0, 8]]),
    }
