import io
import pathlib
import warnings

from tightwire import vtp

guid = b"0123456789abcdef"
key = b"\2" + guid + bytes(8)
value = b"\x17\x0e\4" + guid + b"\0\0\2\0\6\4"
schema = b'{"type":"record","name":"E","fields":[]}'

envelope = vtp.peek(key=key, value=value)
assert isinstance(envelope, vtp.Envelope) and len({envelope, vtp.peek(key, value)}) == 1
assert (envelope.version, envelope.message_type, envelope.control_type) == (14, 2, 2)
assert (envelope.guid, envelope.segment, envelope.sequence, envelope.timestamp) == (guid, 0, 0, 1)
assert not envelope.is_heartbeat and not envelope.is_dol_stamp

assert list(vtp.Mode) == ["SOS_AND_HB", "SOS_ONLY", "NONE"]
assert vtp.Mode("NONE") is vtp.Mode.parse(name="NONE") is vtp.Mode.NONE
with warnings.catch_warnings(record=True, action="always") as caught:
    assert vtp.Mode.from_setting(setting="none") is vtp.Mode.SOS_AND_HB
assert [warning.category for warning in caught] == [UserWarning]
assert not vtp.should_attach(mode=vtp.Mode.SOS_ONLY, segment=0, sequence=0, is_heartbeat=True)
headers = vtp.headers_for(mode="SOS_ONLY", key=key, value=value, schema=schema)
assert headers == [("vtp", schema)]

cache = vtp.SchemaCache(known_versions=range(1, 14))
found = cache.resolve(key=key, value=value, headers=[*headers, ("lcs", b"\1")])
assert isinstance(found, vtp.Resolution)
assert (found.status, found.version, found.schema, found.warning) == ("learned", 14, schema, None)
assert found.headers == [("lcs", b"\1")]
assert cache.forget(version=14) and cache.resolve(key, value).status == "missing"
assert vtp.SchemaCache({14: schema}).resolve(key, value, {"vtp": [schema]}).status == "known"
assert vtp.SchemaCache().resolve(key, value, {"vtp": b"junk"}).warning

options = {"reader_version": 13, "max_listed": 5}
report = vtp.audit(records=[(0, 7, key, value, headers), (0, 8, None, None, None)], **options)
assert (report["reader_version"], report["records"]) == (13, 2) and report["assumptions"]
assert report["versions"][0].items() >= {"version": 14, "records": 1, "schema_bytes": 40}.items()
cost = {"headers": 0, "header_bytes": 0, "saved_bytes": 45, "unsized_headers": 0}
assert report["totals"].keys() >= {"AS_WRITTEN", *vtp.Mode}
assert report["totals"]["NONE"].items() >= (cost | {"failing_partitions": 1}).items()
(partition,) = report["partitions"]
extent = {"topic": "", "partition": 0, "records": 2, "first_offset": 7, "last_offset": 8}
assert partition.items() >= extent.items()
failures = {"first_failure": 7, "failing_starts": [[7, 7]], "last_range_is_merged": False}
assert partition["modes"]["NONE"].items() >= (cost | failures).items()
problems = report["problems"]
assert problems.keys() >= {"bad_lines", "out_of_order", "bare_heartbeats"}
assert problems.keys() >= {"malformed_headers", "conflicting_headers", "missing_headers"}
(problem,) = problems["bad_records"]["listed"]
assert problems["bad_records"]["count"] == 1 and problem["message"]
assert problem.items() >= {"topic": "", "partition": 0, "offset": 8, "line": None}.items()

audit = vtp.Audit(**options)
audit.push(record={"topic": "t", "offset": 7, "key": key, "value": value, "headers": headers})
assert audit.finish()["totals"] == report["totals"]

dump = b'{"topic":"t","partition":0,"offset":0,"key":null,"payload":null}\n'
path = pathlib.Path("dump")
path.write_bytes(dump)
for source in (dump, [dump], io.BytesIO(dump), path, "dump"):
    assert vtp.audit_dump(dump=source, **options)["records"] == 1
