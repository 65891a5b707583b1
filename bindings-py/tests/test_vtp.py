import io
import json
import tracemalloc
import types

import pytest

import tightwire
from support import vectors, venice
from tightwire import vtp

SCHEMA = venice.header(14)
TOPIC = venice.written("SOS_AND_HB", [venice.start(14), venice.put(14), venice.heartbeat(14)])
DUMP = venice.kcat_dump(TOPIC)


def nullable(recipe):
    return recipe and vectors.build(recipe)


def pairs(headers):
    return [(name, nullable(value)) for name, value in headers]


def record_of(case):
    return nullable(case["key"]), nullable(case["value"]), pairs(case.get("headers", []))


def numbered(records):
    return ((0, offset, *record) for offset, record in enumerate(records))


def refusal(call, *args, **options):
    with pytest.raises(tightwire.DataError) as raised:
        call(*args, **options)
    return raised.value


@vectors.each("vtp", "peek")
def test_peek_and_headers_for(case):
    key, value, _ = record_of(case)
    found, expected = vtp.peek(key, value), case["envelope"]
    converted = {"guid": bytes.fromhex(expected["guid"]), "timestamp": int(expected["timestamp"])}
    assert {name: getattr(found, name) for name in expected} == expected | converted
    for mode in vtp.Mode:
        is_due = case["attach"][mode]
        assert vtp.should_attach(mode, found.segment, found.sequence, found.is_heartbeat) is is_due
        assert vtp.headers_for(mode, key, value, SCHEMA) == [("vtp", SCHEMA)] * is_due


@vectors.each("vtp", "bad_peek")
def test_bad_records_raise(case):
    key, value, _ = record_of(case)
    for error in (
        refusal(vtp.peek, key, value),
        refusal(vtp.headers_for, "NONE", key, value, SCHEMA),
        refusal(vtp.SchemaCache([14]).resolve, key, value, None),
    ):
        assert {"code": error.code, "offset": error.offset} == case["error"]


@vectors.each("vtp", "cache")
def test_cache(case):
    cache = vtp.SchemaCache(case["known_versions"])
    for step in case["steps"]:
        if "forget" in step:
            assert cache.forget(step["forget"])
            continue
        found = cache.resolve(*record_of(step))
        assert (found.status, found.warning is not None) == (step["status"], step["warns"])
        assert found.schema == nullable(step["schema"])
        assert found.headers == pairs(step["other_headers"])


@vectors.each("vtp", "audit")
def test_audit(case):
    fields = ("key", "value", "headers")
    records = (each | dict(zip(fields, record_of(each), strict=True)) for each in case["records"])
    for report in (
        vtp.audit(records, reader_version=case["reader_version"]),
        vtp.audit_dump(vectors.build(case["dump"]), reader_version=case["reader_version"]),
    ):
        assert report["partitions"] == case["partitions"]
        assert report["record_bytes"] == case["record_bytes"]
        for mode, expected in case["verdicts"].items():
            assert report["verdicts"][mode].items() >= expected.items()
        for kind, tally in report["problems"].items():
            places = [[each["partition"], each["offset"]] for each in tally["listed"]]
            assert places == case["problems"].get(kind, [])


def test_peek_takes_any_buffer():
    key, value = venice.put(14)
    assert vtp.peek(bytearray(key), memoryview(value)) == vtp.peek(key, value)
    assert repr(vtp.peek(key, value)).startswith("Envelope(version=14, message_type=0, control_t")
    with pytest.raises(TypeError, match="found str"):
        vtp.peek("key", value)


def test_modes():
    assert vtp.Mode("SOS_ONLY") is vtp.Mode.parse("SOS_ONLY") is vtp.Mode.SOS_ONLY
    assert vtp.Mode.from_setting("NONE") is vtp.Mode.NONE
    assert vtp.Mode.from_setting(None) is vtp.Mode.SOS_AND_HB
    with pytest.warns(UserWarning, match='found "none"; using SOS_AND_HB'):
        assert vtp.Mode.from_setting("none") is vtp.Mode.SOS_AND_HB
    for call, *args in (
        [vtp.Mode, None],
        [vtp.Mode.parse, ""],
        [vtp.should_attach, "x", 0, 0, False],
    ):
        assert refusal(call, *args).code == "INVALID_ARGUMENT"


def test_a_schema_may_be_text_or_absent():
    assert vtp.headers_for("SOS_ONLY", *venice.start(14), SCHEMA.decode()) == [("vtp", SCHEMA)]
    assert vtp.headers_for("SOS_ONLY", *venice.start(14), None) == []
    with pytest.raises(TypeError, match="a schema's JSON as bytes or str, found dict"):
        vtp.headers_for("SOS_ONLY", *venice.start(14), venice.schema(14))


@pytest.mark.parametrize(
    "headers",
    [
        [("lcs", b"\1"), ("vtp", SCHEMA)],
        ([b"vtp", bytearray(SCHEMA)], ["lcs", b"\1"]),
        {"vtp": SCHEMA.decode(), "lcs": b"\1"},
        {"vtp": [b"junk", SCHEMA], "lcs": [b"\1"]},
    ],
)
def test_header_shapes(headers):
    found = vtp.SchemaCache([]).resolve(*venice.start(14), headers)
    assert (found.status, found.schema, found.headers) == ("learned", SCHEMA, [("lcs", b"\1")])


def test_a_flat_header_list_is_refused():
    with pytest.raises(TypeError, match="pair, found str"):
        vtp.SchemaCache([]).resolve(*venice.start(14), ["vtp", SCHEMA])


def test_built_in_schemas_are_returned_also_after_a_refused_forget():
    cache = vtp.SchemaCache({14: SCHEMA})
    with pytest.raises(TypeError):
        cache.forget(14.0)
    found = cache.resolve(*venice.put(14))
    assert (found.status, found.schema) == ("known", SCHEMA)


def test_heartbeats_share_one_copy_of_the_schema():
    cache, beat = vtp.SchemaCache(range(1, 14)), venice.heartbeat(14)
    schema = bytearray(venice.header(14, 17_000))
    tracemalloc.start()
    try:
        kept = [cache.resolve(*beat, [("vtp", bytes(schema))]) for _ in range(1000)]
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert all(each.schema is kept[0].schema for each in kept)
    assert held < 100 * len(schema)


def test_record_shapes():
    fields = ("partition", "offset", "key", "value", "headers")
    dicts = [dict(zip(fields, record, strict=True)) for record in numbered(TOPIC)]
    expected = vtp.audit(numbered(TOPIC), reader_version=13)
    assert expected["totals"]["SOS_ONLY"]["headers"] == 1
    assert vtp.audit(dicts, reader_version=13) == expected
    assert vtp.audit((types.SimpleNamespace(**d) for d in dicts), reader_version=13) == expected
    for lines in (io.BytesIO(DUMP), [json.loads(DUMP.splitlines()[0].decode("latin-1"))]):
        with pytest.raises(TypeError, match="call audit_dump"):
            vtp.audit(lines, reader_version=13)
    with pytest.raises(TypeError, match="lacks a field: 'offset'"):
        vtp.audit([{"key": b"", "value": b""}], reader_version=13)


def test_dump_sources(tmp_path):
    path = tmp_path / "dump.jsonl"
    path.write_bytes(DUMP)
    expected = vtp.audit_dump(DUMP, reader_version=13)
    for source in (path, str(path), io.BytesIO(DUMP), DUMP.splitlines(keepends=True)):
        assert vtp.audit_dump(source, reader_version=13) == expected
    with path.open(encoding="latin-1") as text, pytest.raises(TypeError, match="'rb'"):
        vtp.audit_dump(text, reader_version=13)


@pytest.mark.parametrize(
    "options",
    [{"reader_version": 0}, {"reader_version": 256}, {"reader_version": 13, "max_listed": 0}],
)
def test_bad_options(options):
    assert refusal(vtp.audit, [], **options).code == "INVALID_ARGUMENT"


def test_a_finished_audit_takes_no_more():
    audit = vtp.Audit(reader_version=13)
    assert audit.finish()["records"] == 0
    assert "finished" in refusal(audit.push, (0, 0, *TOPIC[0])).message


def test_repeated_offsets_are_left_out():
    report = vtp.audit([*numbered(TOPIC), *numbered(TOPIC)], reader_version=13)
    assert report["totals"] == vtp.audit(numbered(TOPIC), reader_version=13)["totals"]
    assert [each["offset"] for each in report["problems"]["out_of_order"]["listed"]] == [0, 1, 2]


def test_a_bad_record_still_costs_its_header():
    report = vtp.audit([(0, 0, None, None, [("vtp", b"12345")])], reader_version=13)
    assert [total["header_bytes"] for total in report["totals"].values()] == [10, 10, 10, 0]


def test_the_share_counts_keys_values_and_every_header():
    key, value = venice.start(14)
    headers = [("vtp", SCHEMA), ("lcs", b"\1"), ("vpm", "{}"), ("prc", None)]
    report = vtp.audit([(0, 0, key, value, headers)], reader_version=13)
    header_bytes = report["totals"]["AS_WRITTEN"]["header_bytes"]
    assert report["record_bytes"] == len(key) + len(value) + header_bytes + 6 + 7 + 5
    assert report["verdicts"]["SOS_ONLY"]["header_share"] == header_bytes / report["record_bytes"]
    assert report["verdicts"]["NONE"]["header_share"] == 0

    bare = vtp.audit([(0, 0, key, value, None)], reader_version=13)["verdicts"]["SOS_ONLY"]
    assert bare["header_share"] is None and "1 header of unknown size" in bare["summary"]


def test_lists_stop_at_max_listed():
    report = vtp.audit(
        numbered([*TOPIC[:2], (None, None, None)] * 5), reader_version=13, max_listed=2
    )
    outcome = report["partitions"][0]["modes"]["AS_WRITTEN"]
    assert (outcome["failing_starts"], outcome["last_range_is_merged"]) == ([[1, 1], [4, 13]], True)
    bad = report["problems"]["bad_records"]
    assert (bad["count"], [each["offset"] for each in bad["listed"]]) == (5, [2, 5])


def test_places_that_kafka_cannot_have():
    def push(**place):
        record = {"offset": 0, "key": None, "value": None} | place
        return refusal(vtp.audit, [record], reader_version=13).code

    assert push(offset=-1) == push(partition=-1) == push(partition=2**31) == "INVALID_ARGUMENT"
    assert push(topic="t" * 250) == "LIMIT_EXCEEDED"
    partitions = ((number, 0, *TOPIC[1]) for number in range(50_001))
    assert "at most 50000 partitions" in refusal(vtp.audit, partitions, reader_version=13).message


def test_a_line_over_the_limit_is_counted_and_passed():
    report = vtp.audit_dump([*[b"x" * 2**20] * 33, b"\n", DUMP], reader_version=13)
    (problem,) = report["problems"]["bad_lines"]["listed"]
    assert problem["message"].startswith("LIMIT_EXCEEDED: expected a line of at most 33554432")
    assert report["records"] == len(TOPIC)


def test_a_line_with_too_many_headers_is_counted_and_passed():
    dump = venice.kcat_dump((*venice.put(14), [("a", b"")] * count) for count in (10_001, 10_000))
    report = vtp.audit_dump(dump, reader_version=13)
    (problem,) = report["problems"]["bad_lines"]["listed"]
    assert problem["message"] == "LIMIT_EXCEEDED: expected at most 10000 headers, found more"
    assert report["records"] == 1


def test_partitions_are_reported_in_order():
    numbers = [number * 37 % 101 for number in range(101)]
    report = vtp.audit(((number, 2 * number, *TOPIC[1]) for number in numbers), reader_version=13)
    found = [(each["partition"], each["first_offset"]) for each in report["partitions"]]
    assert found == [(number, 2 * number) for number in range(101)]


def test_totals_sum_the_partitions_of_every_topic():
    report = vtp.audit_dump(DUMP + venice.kcat_dump(TOPIC[1:], "a_rt"), reader_version=13)
    assert [each["topic"] for each in report["partitions"]] == ["a_rt", "store_v1"]
    assert report["versions"] == [{"version": 14, "records": 5, "schema_bytes": len(SCHEMA)}]
    one = len(SCHEMA) + 6
    assert report["totals"]["SOS_ONLY"] == {
        "headers": 1,
        "header_bytes": one,
        "saved_bytes": 2 * one,
        "unsized_headers": 0,
        "failing_partitions": 1,
    }
    assert json.loads(json.dumps(report)) == report
