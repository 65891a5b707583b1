import codecs
import gzip
import json
import subprocess

import pytest

from support import vectors, venice
from support.paths import CLI
from support.process import cli, peak_memory

RECORDS = [venice.start(14), venice.put(14), venice.heartbeat(14), venice.put(14, 2)]
TOPIC = venice.written("SOS_AND_HB", RECORDS, 2000)
DUMP = venice.kcat_dump(TOPIC)
AUDIT = ("vtp", "audit", "--reader-version", 13)


def report_of(dump, status=0):
    done = cli(*AUDIT, "--json", input=dump)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def rewritten(change, **options):
    """The dump after a program has read it as Latin-1, changed each record and written it back."""
    records = [change(json.loads(line.decode("latin-1"))) for line in DUMP.splitlines()]
    return "\n".join(json.dumps(record, **options) for record in records).encode()


def with_headers(shape):
    def change(record):
        flat = record.get("headers", [])
        return record | {"headers": shape(dict(zip(flat[::2], flat[1::2], strict=True)))}

    return rewritten(change)


@vectors.each("vtp", "audit")
def test_vectors(case):
    dump = vectors.build(case["dump"])
    done = cli("vtp", "audit", "--reader-version", case["reader_version"], "--json", input=dump)
    assert json.loads(done.stdout)["partitions"] == case["partitions"]
    is_bad = bool(case["problems"].keys() - {"missing_headers", "bare_heartbeats"})
    assert done.returncode == is_bad


def test_table(tmp_path):
    (tmp_path / "dump").write_bytes(DUMP)
    done = cli(*AUDIT, tmp_path / "dump")
    assert (done.returncode, done.stderr) == (0, b"")
    rows = [" ".join(line.split()) for line in done.stdout.decode().splitlines()]
    assert "SOS_ONLY 1 2,006 2,006 90.4% 3 0" in rows
    assert "store_v1[0] SOS_AND_HB 2 4,012 0 - 1, 3" in rows
    assert "store_v1[0] NONE 0 0 4,012 0 0-3" in rows
    for assumption in (b"cold cache", b"no schema service", b"before the record batch is compr"):
        assert assumption in done.stdout


def test_the_table_marks_what_it_leaves_out():
    assert b"1, 3, 5, 7, 9, more in 11-15" in cli(*AUDIT, input=venice.kcat_dump(TOPIC * 4)).stdout
    table = cli(*AUDIT, input=venice.kcat_dump(venice.written("NONE", RECORDS * 7))).stdout
    assert b"0?" in table and b"Missing headers: 7" in table and b"and 2 more" in table


def test_a_topic_name_stays_text():
    table = cli(*AUDIT, input=venice.kcat_dump([(None, None)], "\x1b[2J\nx")).stdout
    assert b"\x1b" not in table and table.count(rb"\u{1b}[2J\nx[0]") == 5


SAVED_AS = {
    "gzip of two members": gzip.compress(DUMP[:50]) + gzip.compress(DUMP[50:]),
    "crlf": DUMP.replace(b"\n", b"\r\n"),
    "bom": codecs.BOM_UTF8 + DUMP,
    "blank lines": b"\n" + DUMP.replace(b"\n", b" \n\t\n  "),
    "no last line feed": DUMP[:-1],
    "status lines": b"% Auto-selecting Consumer mode (use -P or -C to override)\n"
    + DUMP.replace(b"\n", b"\n%3|1790000000.1|FAIL|rdkafka#consumer-1| [thrd:main]: down\n")
    + b"% Reached end of topic store_v1 [0] at offset 4: exiting\n",
    "latin-1 escapes": rewritten(dict, sort_keys=True),
    "headers as an object": with_headers(lambda headers: headers or None),
    "headers as arrays": with_headers(lambda headers: {k: [v] for k, v in headers.items()}),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_an_untidy_dump_reads_as_a_clean_one(form):
    assert report_of(SAVED_AS[form]) == report_of(DUMP)


UNREADABLE = {
    "utf-16": (DUMP.decode("latin-1").encode("utf-16"), "UTF-16"),
    "utf-16 without a bom": (DUMP.decode("latin-1").encode("utf-16-be"), "UTF-16"),
    "cut gzip": (gzip.compress(DUMP)[:-1], "the gzip data ends too early"),
    "through jq": (DUMP.decode(errors="replace").encode(), "Unicode text"),
    "saved as utf-8": (DUMP.decode("latin-1").encode(), "Unicode text"),
    "without -J": (b"\n".join(value for _, value in RECORDS), "no line holds a record of kcat -J"),
    "cr line ends": (DUMP.replace(b"\n", b"\r"), "expected a line feed after each record"),
    "nothing": (b"", "the dump holds no record"),
    "blank lines": (b"\n\r\n", "the dump holds no record"),
    "kcat's error": (
        b"% ERROR: Topic t error: Broker: Unknown\x1b topic\n",
        "Broker: Unknown topic",
    ),
    "librdkafka's error": (b"%3|1790000000.1|FAIL|rdkafka#consumer-1| refused", "FAIL|rdkafka"),
    "other json": (b'{"id":1}\n', 'a member "partition"'),
}


@pytest.mark.parametrize("form", UNREADABLE)
def test_an_unreadable_dump_is_refused_with_its_cause(form):
    dump, cause = UNREADABLE[form]
    done = cli(*AUDIT, input=dump)
    assert (done.returncode, done.stdout) == (1, b"")
    assert cause in done.stderr.decode()


@pytest.mark.parametrize("at", [len(DUMP), len(DUMP) - 9], ids=["after a record", "inside one"])
def test_a_dump_that_ends_in_kcats_error_is_not_clean(at):
    error = b"% ERROR: Local: All broker connections are down: 1/1 brokers are down: terminating\n"
    dump = DUMP[:at] + error + DUMP[at:]
    (problem,) = report_of(dump, status=1)["problems"]["bad_lines"]["listed"]
    assert problem["line"] == DUMP[:at].count(b"\n") + 1
    assert "may be incomplete: % ERROR: Local: All broker connections" in problem["message"]

    end = b"% Reached end of topic store_v1 [0] at offset 4: exiting\n"
    assert report_of(dump + end) == report_of(DUMP)
    assert report_of(error + DUMP[:at] + end + DUMP[at:]) == report_of(DUMP)


def test_bad_lines_and_records_are_counted_and_passed():
    first, *rest = DUMP.splitlines(keepends=True)
    dump = b"".join([first, b"junk\n", *rest, venice.kcat_line("store_v1", 0, 9, b"\0", None)])
    report = report_of(dump + first[:50], status=1)
    assert report["records"] == 5
    assert [each["line"] for each in report["problems"]["bad_lines"]["listed"]] == [2, 7]
    table = cli(*AUDIT, input=dump).stdout.decode()
    assert "line 2: CORRUPT at byte 0: expected a JSON object, found 'j'" in table
    assert "store_v1[0] offset 9, line 6: CORRUPT: expected a Venice value, found a null" in table


@pytest.mark.parametrize("name", ["VTP", "vtp.", " vtp "])
def test_a_header_of_another_name_is_not_vtp(name):
    report = report_of(venice.kcat_dump([(*venice.start(14), [(name, venice.header(14))])]))
    assert report["totals"]["AS_WRITTEN"]["headers"] == 0
    assert report["problems"]["missing_headers"]["count"] == 1


def test_an_empty_topic():
    dump = b"% Reached end of topic t [0] at offset 0: exiting\n"
    assert report_of(dump)["partitions"] == []
    done = cli(*AUDIT, "--require", "NONE", input=dump)
    assert done.returncode == 1 and b"no Venice record to judge" in done.stderr


def test_the_verdicts_come_first():
    records = [venice.start(14), *[venice.heartbeat(14)] * 120]
    dump = venice.kcat_dump(venice.written("SOS_AND_HB", records, 2000))
    as_written, default, sos_only, none = cli(*AUDIT, input=dump).stdout.decode().splitlines()[:4]
    assert as_written.startswith("As written, the headers take 242,726 bytes, ")
    assert default.startswith("SOS_AND_HB saves nothing")
    assert default.endswith("A fresh reader succeeds from every start offset.")
    assert sos_only.startswith("SOS_ONLY saves 240,720 bytes")
    assert "120 of 121 start offsets (120 that worked as written)" in sos_only
    assert sos_only.endswith("from the beginning in 0 of 1 partition.")
    assert "121 of 121 start offsets" in none and none.endswith("in 1 of 1 partition.")


@pytest.mark.parametrize(
    ("mode", "reader_version", "status"),
    [("SOS_AND_HB", 13, 0), ("SOS_ONLY", 13, 1), ("NONE", 13, 1), ("NONE", 14, 0), ("none", 13, 2)],
)
def test_require(mode, reader_version, status):
    """Starts 1 and 3 fail as written too, so they do not count against a mode."""
    done = cli("vtp", "audit", "--reader-version", reader_version, "--require", mode, input=DUMP)
    assert done.returncode == status
    assert (f"--require is not met. {mode} saves".encode() in done.stderr) == (status == 1)


@pytest.mark.parametrize(
    "args", [(), ("--reader-version", 0), (*AUDIT[2:], "--max-listed", 0), (*AUDIT[2:], "/no/file")]
)
def test_bad_usage(args):
    assert cli("vtp", "audit", *args).returncode == 2


@pytest.mark.parametrize(("partitions", "flags"), [(500, ["--json"]), (50_000, [])])
def test_a_million_records_take_under_64_mib(tmp_path, partitions, flags):
    """Every other record spoils a start under three of the four modes, which fills the report."""
    lines = [
        venice.kcat_line("t", 0, 0, *record, headers)
        .replace(b"%", b"%%")
        .replace(b":0,", b":%d,", 2)
        for record, headers in [(venice.start(14), [("vtp", b'"int"')]), (venice.put(14), [])]
    ]
    with (tmp_path / "dump").open("wb") as dump:
        for offset in range(1_000_000 // partitions):
            dump.writelines(lines[offset % 2] % (number, offset) for number in range(partitions))
    done, peak = peak_memory([CLI, *AUDIT, *flags, dump.name], stdout=subprocess.PIPE)
    (tmp_path / "dump").unlink()
    assert done.returncode == 0 and b"1000000" in done.stdout[:2000].replace(b",", b"")
    assert peak < 64
