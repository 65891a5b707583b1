"""peek beside fastavro, and the audit's time and memory at two sizes."""

import io
import json
import os
import pathlib
import subprocess
import sys
import tempfile

import fastavro

from measure import best_seconds, print_table
from support import venice
from support.paths import CLI
from support.process import peak_memory
from tightwire import vtp

CALLS = 20_000
PARTITIONS = 16
SCHEMA_LENGTH = 17_078
HEARTBEAT_EVERY = 100


def samples():
    """Our short envelopes, and Venice's own if the outside data is at hand."""
    yield "PUT, test schema", *venice.put(14), venice.parsed(14)
    yield "heartbeat, test schema", *venice.heartbeat(14), venice.parsed(14)
    if outside := os.environ.get("TIGHTWIRE_CONFORMANCE_DIR"):
        folder = pathlib.Path(outside, "venice")
        schema = fastavro.parse_schema(json.loads((folder / "vtp.v14.json").read_bytes()))
        records = {
            each["name"]: each for each in json.loads((folder / "records.json").read_bytes())
        }
        for label, name in (("PUT", "v14_put"), ("heartbeat", "v14_heartbeat")):
            key, value = (bytes.fromhex(records[name][part]) for part in ("key_hex", "value_hex"))
            yield f"{label}, Venice's schema", key, value, schema


def compare_peek(label, key, value, schema):
    peek, read, body = vtp.peek, fastavro.schemaless_reader, value[2:]

    def ours():
        for _ in range(CALLS):
            peek(key, value)

    def theirs():
        for _ in range(CALLS):
            read(io.BytesIO(body), schema)

    best = best_seconds({"ours": ours, "theirs": theirs}, rounds=7)
    nanoseconds = (f"{seconds / CALLS * 1e9:,.0f}" for seconds in best.values())
    return label, *nanoseconds, f"{best['theirs'] / best['ours']:.0f}x"


def write_dump(path, count):
    beat, put = (
        venice.kcat_line("store_v1", 0, 0, *record).replace(b"%", b"%%").replace(b":0,", b":%d,", 2)
        for record in venice.written(
            "SOS_AND_HB", [venice.heartbeat(14), venice.put(14)], SCHEMA_LENGTH
        )
    )
    with path.open("wb") as dump:
        for number in range(count):
            offset, partition = divmod(number, PARTITIONS)
            dump.write((put if offset % HEARTBEAT_EVERY else beat) % (partition, offset))


def measure_audits(folder):
    from_python = (
        "import sys; from tightwire import vtp;"
        "key, value = map(bytes.fromhex, sys.argv[2:]);"
        "vtp.audit(((0, n, key, value, None) for n in range(int(sys.argv[1]))), reader_version=13)"
    )
    commands = {}
    for count in (100_000, 1_000_000):
        path = folder / f"{count}.jsonl"
        write_dump(path, count)
        label = f"command, {path.stat().st_size / 1e6:.0f} MB dump"
        commands[label, count] = [CLI, "vtp", "audit", path, "--reader-version", "13", "--json"]
    for count in (100_000, 1_000_000):
        record = (part.hex() for part in venice.put(14))
        commands["Python, tuples", count] = [sys.executable, "-c", from_python, str(count), *record]

    quietly = {"stdout": subprocess.DEVNULL, "check": True}
    runs = {
        case: lambda c=command: subprocess.run(c, **quietly) for case, command in commands.items()
    }
    for (label, count), seconds in best_seconds(runs, rounds=3).items():
        _, peak = peak_memory(commands[label, count], **quietly)
        yield label, f"{count:,}", f"{seconds:.2f}", f"{peak:.0f}"


if __name__ == "__main__":
    columns = ["Record", "peek, ns", "fastavro, ns", "Ratio"]
    print_table("vtp.peek from Python", columns, [compare_peek(*each) for each in samples()])
    with tempfile.TemporaryDirectory() as temporary:
        columns = ["Audit", "Records", "Seconds", "Peak MiB"]
        print_table("vtp audit", columns, list(measure_audits(pathlib.Path(temporary))))
