import gzip
import json
import random
import struct
import zlib

import pytest

import tightwire
from support import pastes, plain_blocks, vectors, venice, venice_envelopes
from tightwire import inspect


def codes(report):
    return [finding["code"] for finding in report["findings"]]


def about_body(data, **options):
    """The report, less what it says of the text around the body."""
    report = inspect(data, **options)
    assert len(report.pop("values")) == 1
    return report | {"unexamined": None}


def mysql_value(text):
    stream = zlib.compress(text)
    return struct.pack("<I", len(text)) + stream + b"." * stream.endswith(b" ")


def rows(seed):
    chance = random.Random(seed)
    count = chance.choice([1, 3, 12, 60])
    return "".join(f"{chance.getrandbits(40):x}\t'é\\\" {n}\n" for n in range(count)).encode()


def bodies(seed):
    """Valid and faulty bodies of each binary format."""
    blocks, value = plain_blocks.compress(rows(seed), 200), mysql_value(rows(seed))
    yield from (blocks, plain_blocks.swap_halves(blocks), blocks[:-2].rstrip())
    yield b"SELECT 1\n" + blocks
    yield from (value, value[:-6].rstrip(), value[4:], gzip.compress(blocks, mtime=0))
    yield venice_envelopes.put(seed)[1]
    yield from venice_envelopes.heartbeat()


@vectors.each("inspect", "reports")
def test_reports(case):
    assert inspect(vectors.build(case["input"]), **case.get("options", {})) == case["report"]


@vectors.each("inspect", "pastes")
def test_pastes(case):
    report = inspect(vectors.build(case["input"]))
    assert (report["spelling"], codes(report)) == (case["spelling"], case["codes"])
    if "content" in case:
        vectors.assert_bytes(report["content"]["preview"].encode(), case["content"])


@pytest.mark.parametrize("printer", pastes.TEXT_PRINTERS)
def test_a_paste_gives_the_report_of_its_bytes_however_it_was_saved(printer):
    for seed in range(12):
        for body in bodies(seed):
            spelling, text = pastes.TEXT_PRINTERS[printer](body)
            expected = about_body(body) | {"spelling": spelling}
            for saver, save in pastes.SAVERS.items():
                assert about_body(save(text)) == expected, (saver, text)
            assert about_body(text, spelling=spelling) == expected, text


@pytest.mark.parametrize("printer", pastes.BINARY_PRINTERS)
def test_a_literal_that_is_not_text_gives_the_report_of_its_bytes(printer):
    for seed in range(40):
        for body in bodies(seed):
            printed = pastes.BINARY_PRINTERS[printer](body)
            assert about_body(printed) | {"spelling": "raw"} == about_body(body), printed


@pytest.mark.parametrize("printer", pastes.BINARY_PRINTERS)
@pytest.mark.parametrize("prefix", [b"", b"SELECT 1\n", b"SELECT 'a'\n"])
@pytest.mark.parametrize("end", [b"'", b'"', b'"}\n'])
def test_a_quote_before_a_later_block_is_data(printer, prefix, end):
    for seed in range(20):
        body = prefix + plain_blocks.compress(b"%d%s" % (seed, end)) + plain_blocks.compress(b"z")
        printed = pastes.BINARY_PRINTERS[printer](body)
        assert about_body(printed) | {"spelling": "raw"} == about_body(body), printed


def test_the_end_of_a_checksum_is_not_taken_for_the_method():
    blocks = (plain_blocks.compress(b"%100d" % number) for number in range(2000))
    for block in (block for block in blocks if block[14] == plain_blocks.LZ4):
        assert codes(inspect(repr(block))) == []
        assert codes(inspect(b"SELECT 1\n" + block + b"\n")) == ["PLAIN_PREFIX", "TRAILING_BYTES"]


def test_a_dump_that_is_not_hex_is_not_called_incomplete():
    characters = "0000000 005  \\0  \\0  \\0   x 234 313   H\n0000010 315\n0000011\n"
    assert codes(inspect(characters)) == ["UNKNOWN_FORMAT"]


def test_a_dump_may_end_its_lines_with_carriage_returns():
    value = mysql_value(rows(1))
    spelling, text = pastes.TEXT_PRINTERS["xxd"](value)
    assert inspect(text.replace("\n", "\r")) == inspect(value) | {"spelling": spelling}


def test_kafka_offsets_are_strings():
    key, value = venice_envelopes.put()
    offset, topic = (1 << 62) + 1, "offset"
    dump = venice.kcat_line(topic, 3, offset, key, value)
    report = inspect(dump + venice.kcat_line(topic, 3, offset + 1, key, b"not Venice"))
    (partition,) = report["audit"]["partitions"]
    assert (partition["topic"], partition["partition"]) == (topic, 3)
    assert (partition["first_offset"], partition["last_offset"]) == (f"{offset}", f"{offset + 1}")
    assert partition["modes"]["NONE"]["first_failure"] == f"{offset}"
    assert partition["modes"]["NONE"]["failing_starts"] == [[f"{offset}", f"{offset}"]]
    assert report["audit"]["problems"]["bad_records"]["listed"][0]["offset"] == f"{offset + 1}"
    assert report["findings"][0]["offset"] == len(dump)


@pytest.mark.parametrize("printer", pastes.TEXT_PRINTERS)
def test_half_a_paste_is_never_valid(printer):
    for seed in range(12):
        for body in (plain_blocks.compress(rows(seed)), mysql_value(rows(seed))):
            _, text = pastes.TEXT_PRINTERS[printer](body)
            if "table" not in printer:
                assert not inspect(text[: len(text) // 2])["ok"], text


@pytest.mark.parametrize("make", [plain_blocks.compress, mysql_value])
def test_charset_damage_is_named_in_each_format_and_undone_where_it_can_be(make):
    for seed in range(40):
        body = make(rows(seed))
        once = body.decode("latin-1").encode()
        for converted in (once, once.decode("latin-1").encode(), json.dumps(once.decode())):
            report = inspect(converted)
            assert codes(report) == ["CHARSET_DAMAGE"]
            assert report["content"]["preview"].encode() == rows(seed)
        lossy = inspect(body.decode(errors="replace"))
        assert (codes(lossy), lossy["content"]) == (["CHARSET_DAMAGE"], None)
        assert lossy["format"] == inspect(body)["format"]


def test_takes_text_and_any_buffer():
    value = mysql_value(b"hello")
    for data in (value.hex(), bytearray(value), memoryview(value)):
        assert inspect(data)["content"]["preview"] == "hello"
    with pytest.raises(TypeError):
        inspect(None)


@pytest.mark.parametrize(
    "option",
    [{"spelling": "morse"}, {"max_nodes": -1}, {"reader_version": 0}, {"reader_version": 256}],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(tightwire.Error, match=next(iter(option))) as raised:
        inspect(b"", **option)
    assert raised.value.code == "INVALID_ARGUMENT"


def test_outside_pastes_and_damaged_values(conformance_dir):
    folder = conformance_dir / "mysql"
    text = (folder / "pastes/expected.txt").read_text()
    files = [*folder.glob("pastes/*"), *folder.glob("damaged/*")]
    assert len(files) > 40
    for file in files:
        report = inspect(file.read_bytes())
        if file.name.startswith("truncated"):
            assert codes(report) == ["TRUNCATED"]
        elif file.name.startswith("lossy-node-buffer"):
            assert codes(report) == ["INCOMPLETE_PASTE"]
        elif file.name.startswith(("lossy", "utf8")):
            assert codes(report) == ["CHARSET_DAMAGE"], file
        else:
            assert codes(report) == ["CHARSET_DAMAGE"] * file.name.startswith("latin1"), file
            assert report["content"]["preview"] == text, file


def test_outside_mistakes_in_any_block(conformance_dir):
    mistakes = json.loads((conformance_dir / "clickhouse/mistakes.json").read_text())
    good = plain_blocks.compress(bytes.fromhex(mistakes["raw_hex"]))
    for case in mistakes["cases"]:
        code, body = case["finding"], bytes.fromhex(case["body_hex"])
        assert codes(inspect(body)) == [code]
        if code not in ("PLAIN_PREFIX", "GZIP_WRAPPED"):
            assert codes(inspect(good + body)) == codes(inspect(good + body + good)) == [code]


def test_outside_bodies_and_records(conformance_dir):
    for file in conformance_dir.glob("clickhouse/ch*"):
        report = inspect(file.read_bytes())
        if file.name.startswith("ch18_error"):
            assert codes(report) == ["SERVER_EXCEPTION"]
        elif file.suffix == ".bin" or "compressed" in file.name:
            assert (report["format"], report["ok"]) == ("clickhouse", True)
            assert codes(report) == ([] if report["content"] else ["UNSUPPORTED_METHOD"])
    for record in json.loads((conformance_dir / "venice/records.json").read_text()):
        report = inspect(record["value_hex"])
        fields = {node["label"]: node["value"] for node in report["nodes"]}
        assert (report["format"], codes(report)) == ("venice", [])
        assert fields["Sequence"] == str(record["sequence"])
    dump = inspect((conformance_dir / "venice/kcat-J.v14.jsonl").read_bytes())
    assert (codes(dump), dump["audit"]["records"], len(dump["nodes"])) == ([], 9, 9)
