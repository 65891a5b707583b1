"""The vtp header through a real Kafka broker, its clients and kcat."""

import contextlib
import io
import itertools
import json
import pathlib
import warnings

import confluent_kafka
import fastavro
import pytest

from support import kafka_broker, venice
from support.examples import examples, run_examples
from support.javascript import each_backend, run_tests
from support.process import cli
from support.venice import MODES, dol_stamp, heartbeat, put, start
from tightwire import vtp

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    import kafka

SCHEMA = venice.header(14, 17_078)
OLDER = range(1, 14)
OTHER_HEADERS = [("lcs", b"\0"), ("lcs", b"\1")]
RECORDS = [
    *(heartbeat(14), dol_stamp(14), start(14), put(14), heartbeat(14)),
    *(venice.encode(14, "delete", 0, 2), venice.encode(14, "control", 1, 0), heartbeat(14)),
]
# What a version 13 reader makes of them.
STATUSES = {
    "SOS_AND_HB": ["learned", *["known"] * 7],
    "SOS_ONLY": ["missing", "learned", *["known"] * 6],
    "NONE": ["missing"] * 8,
}


@pytest.fixture(scope="module")
def broker():
    with kafka_broker.running() as running:
        yield running


@pytest.fixture(scope="module")
def from_python(broker):
    """A topic for each mode."""
    for mode in MODES:
        records = [(*r, vtp.headers_for(mode, *r, SCHEMA) + OTHER_HEADERS) for r in RECORDS]
        produce(broker, f"python-{mode}", records)
    return {mode: f"python-{mode}" for mode in MODES}


def produce(broker, topic, *partitions):
    broker.create_topic(topic, len(partitions))
    producer = confluent_kafka.Producer(
        {"bootstrap.servers": broker.address, "enable.idempotence": True}
    )
    errors = []
    for partition, records in enumerate(partitions):
        for key, value, headers in records:
            options = {"headers": headers, "on_delivery": lambda error, _: errors.append(error)}
            producer.produce(topic, value, key, partition, **options)
    assert producer.flush(120) == 0 and not any(errors)


def confluent_messages(broker, topic, first=0, partition=0):
    """From offset `first` on. The last is the end-of-partition event."""
    settings = {"group.id": "none", "enable.partition.eof": True, "enable.auto.commit": False}
    settings |= {"bootstrap.servers": broker.address, "fetch.wait.max.ms": 10}
    with contextlib.closing(confluent_kafka.Consumer(settings)) as consumer:
        consumer.assign([confluent_kafka.TopicPartition(topic, partition, first)])
        messages = [consumer.poll(120)]
        while messages[-1].error() is None:
            messages.append(consumer.poll(120))
    return messages


def read(broker, topic, first=0, partition=0):
    """What a fresh version 13 reader makes of each record, by offset."""
    cache = vtp.SchemaCache(OLDER)
    *messages, _ = confluent_messages(broker, topic, first, partition)
    return {m.offset(): cache.resolve(m.key(), m.value(), m.headers()) for m in messages}


def first_failure(resolutions):
    return next((at for at, found in resolutions.items() if found.status == "missing"), None)


def kafka_python_records(broker, topic, count):
    consumer = kafka.KafkaConsumer(
        bootstrap_servers=broker.address,
        auto_offset_reset="earliest",
        consumer_timeout_ms=120_000,
        fetch_max_wait_ms=10,
    )
    with contextlib.closing(consumer):
        consumer.assign([kafka.TopicPartition(topic, 0)])
        return list(itertools.islice(consumer, count))


def logged_bytes(broker, topic, partition=0):
    headers = kafka_broker.headers_in_log(broker.log(topic, partition))
    return sum(size for _, name, size in headers if name == b"vtp")


def audit_of_kcat(broker, topic):
    done = cli("vtp", "audit", "--reader-version", 13, "--json", input=broker.dump(topic))
    return json.loads(done.stdout)


def test_the_broker_listens_on_loopback_only(broker):
    process = pathlib.Path(f"/proc/{broker.pid}")
    sockets = set()
    for descriptor in (process / "fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            sockets.add(descriptor.readlink().name)
    tables = (table.read_text() for table in (process / "net").glob("tcp*"))
    rows = [line.split() for table in tables for line in table.splitlines()]
    listening = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    assert [address.split(":")[0] for address in listening] == ["0100007F"] * 2


@each_backend
def test_python_and_node_read_each_other(broker, from_python, backend, tmp_path):
    from_node = {mode: f"{backend}-{mode}" for mode in MODES}
    for topic in from_node.values():
        broker.create_topic(topic)
    plan = {
        "broker": broker.address,
        "group": backend,
        "schema": SCHEMA.decode(),
        "knownVersions": list(OLDER),
        "records": [[key.hex(), value.hex()] for key, value in RECORDS],
        "read": [
            {"topic": topic, "statuses": STATUSES[mode], "headerBytes": logged_bytes(broker, topic)}
            for mode, topic in from_python.items()
        ],
        "write": [{"topic": topic, "mode": mode} for mode, topic in from_node.items()],
    }
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    run_tests("js/tests/server/vtp.test.mjs", backend, PLAN=str(tmp_path / "plan.json"))

    for mode, topic in from_node.items():
        cache = vtp.SchemaCache(OLDER)
        records = kafka_python_records(broker, topic, len(RECORDS))
        by_kafka_python = [cache.resolve(each.key, each.value, each.headers) for each in records]
        assert by_kafka_python == list(read(broker, topic).values())
        assert [found.status for found in by_kafka_python] == STATUSES[mode]
        for found, record in zip(by_kafka_python, records, strict=True):
            assert found.headers == OTHER_HEADERS
            if found.schema:
                body = io.BytesIO(record.value[2:])
                decoded = fastavro.schemaless_reader(body, json.loads(found.schema))
                assert decoded == venice.decode(record.value)
        assert logged_bytes(broker, topic) == logged_bytes(broker, from_python[mode])


@pytest.mark.parametrize("mode", MODES)
def test_every_client_gives_the_same_audit(broker, from_python, mode):
    topic = from_python[mode]
    report = vtp.audit(confluent_messages(broker, topic), reader_version=13)
    assert report["totals"]["AS_WRITTEN"]["header_bytes"] == logged_bytes(broker, topic)
    assert vtp.audit(kafka_python_records(broker, topic, 8), reader_version=13) == report
    assert audit_of_kcat(broker, topic)["partitions"] == report["partitions"]


@pytest.mark.parametrize("audited", ["SOS_AND_HB", "SOS_ONLY"])
def test_the_audit_predicts_a_topic_written_under_another_mode(broker, from_python, audited):
    (partition,) = audit_of_kcat(broker, from_python[audited])["partitions"]
    for mode, topic in from_python.items():
        predicted = partition["modes"][mode]
        assert predicted["header_bytes"] == logged_bytes(broker, topic)
        saved = logged_bytes(broker, from_python[audited]) - logged_bytes(broker, topic)
        assert predicted["saved_bytes"] == saved
        assert predicted["first_failure"] == first_failure(read(broker, topic))


@pytest.mark.parametrize("mode", MODES)
def test_readers_fail_from_exactly_the_predicted_starts(broker, from_python, mode):
    (partition,) = audit_of_kcat(broker, from_python["SOS_AND_HB"])["partitions"]
    ranges = partition["modes"][mode]["failing_starts"]
    failures = [first_failure(read(broker, from_python[mode], at)) for at in range(len(RECORDS))]
    failing = [at for at, failure in enumerate(failures) if failure is not None]
    assert failing == [at for first, last in ranges for at in range(first, last + 1)]


def test_header_sizes_at_each_varint_boundary_match_the_log(broker):
    values = [None, *(b"x" * size for size in (0, 63, 64, 8191, 8192)), bytes(range(256))]
    produce(broker, "sizes", *([(*start(14), [("vtp", value)])] for value in values))
    partitions = audit_of_kcat(broker, "sizes")["partitions"]
    found = [each["modes"]["AS_WRITTEN"]["header_bytes"] for each in partitions]
    assert found == [logged_bytes(broker, "sizes", number) for number in range(len(values))]


def test_reported_faults(broker):
    def taught(record, version):
        return *record, [("vtp", venice.header(version))]

    bare_dol_stamp_first = [(*dol_stamp(14), None), taught(start(14), 14), (*put(14), None)]
    start_on_a_put = venice.written("SOS_ONLY", [start(14), put(14), heartbeat(14)])
    mixed_versions = venice.written("SOS_ONLY", [start(13), start(14), put(13), put(14), put(15)])
    two_schemas = [taught(start(14), 13), taught(heartbeat(14), 14), (None, None, None)]
    produce(broker, "faults", bare_dol_stamp_first, start_on_a_put, mixed_versions, two_schemas)

    assert first_failure(read(broker, "faults", partition=0)) == 0
    assert first_failure(read(broker, "faults", partition=1)) is None
    assert first_failure(read(broker, "faults", first=1, partition=1)) == 1
    assert first_failure(read(broker, "faults", partition=2)) == 4
    cache = vtp.SchemaCache(OLDER)
    for message in confluent_messages(broker, "faults", partition=3)[:2]:
        found = cache.resolve(message.key(), message.value(), message.headers())
        assert found.schema == venice.header(13)

    messages = [m for n in range(4) for m in confluent_messages(broker, "faults", partition=n)]
    report = vtp.audit(messages, reader_version=13)
    assert audit_of_kcat(broker, "faults")["partitions"] == report["partitions"]
    outcomes = [each["modes"]["AS_WRITTEN"] for each in report["partitions"]]
    assert [(each["first_failure"], each["failing_starts"]) for each in outcomes] == [
        (0, [[0, 0], [2, 2]]),
        (None, [[1, 2]]),
        (4, [[0, 4]]),
        (None, []),
    ]
    places = {
        kind: [(each["partition"], each["offset"]) for each in tally["listed"]]
        for kind, tally in report["problems"].items()
        if tally["count"]
    }
    assert places == {
        "missing_headers": [(0, 0)],
        "bare_heartbeats": [(1, 2)],
        "conflicting_headers": [(3, 0)],
        "bad_records": [(3, 2)],
    }


@pytest.mark.parametrize("language", ["sh", "python", "js"])
def test_the_manual(broker, language, tmp_path):
    """Here, and not with the other pages, so that the broker starts only once."""
    topic = f"manual_{language}"
    records = [start(14), put(14), heartbeat(14), put(14, 2), heartbeat(14), put(14, 3)]
    produce(broker, topic, venice.written("SOS_AND_HB", records, len(SCHEMA)))
    broker.create_topic(f"{topic}_copy")
    (tmp_path / "store_v1.jsonl").write_bytes(broker.dump(topic))
    replace = {"localhost:9092": broker.address, "store_v1.jsonl": "DUMP", "store_v1": topic}
    printed = run_examples("docs/vtp.md", language, tmp_path, replace | {"DUMP": "store_v1.jsonl"})
    if language == "sh":
        (table,) = examples("docs/vtp.md", "text")
        assert table.split() == printed.replace(topic, "store_v1").split()[: len(table.split())]
    else:
        assert printed.split() == ["learned", *["known"] * 5, "34170", "34170"]
        assert logged_bytes(broker, f"{topic}_copy") == 17_085
