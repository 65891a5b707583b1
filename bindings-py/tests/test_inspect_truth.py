"""The inspector names nothing that is not there, and hides nothing that is."""

import base64
import datetime
import gzip
import io
import json
import os
import random
import struct
import uuid
import zlib

import fastavro
import fastavro.utils
import lz4.frame
import pytest

from support import pastes, plain_blocks, venice, venice_envelopes
from tightwire import inspect

ORDINARY_COUNT = int(os.environ.get("TIGHTWIRE_ORDINARY_INPUTS", "2400"))
FIRST, SECOND = "3e11fa47-71ca-11e1-9e33-c80aa9429562", "8b2f6d10-5c1e-11f0-9a44-0242ac110002"
EXCEPTION = b"Code: 47. DB::Exception: Unknown name %s. (UNKNOWN_IDENTIFIER) (version 26.1.1.1)\n"
WORDS = ["the", "x", "xml", "MariaDB/MySQL", "it's", '"so"', "why?", "0x17", "naïve", "東京", "[1]"]
WORDS += ["order", "a\\b", "C:\\x\\0", "|", "NULL"]


def codes(report):
    return [finding["code"] for finding in report["findings"]]


def mysql_value(text):
    stream = zlib.compress(text)
    return struct.pack("<I", len(text)) + stream + b"." * stream.endswith(b" ")


def position(number):
    return f"MySQL56/{FIRST}:1-{number + 7},{SECOND}:1-{number * 991 + 2}".encode()


CELLS = [
    lambda c: c.randrange(10),
    lambda c: c.choice([0, 0, 0, 1, 2, 9, 23, 120, 130, 156]),
    lambda c: c.randrange(256),
    lambda c: c.randrange(1_700_000_000, 1_710_000_000),
    lambda c: f"{c.randrange(10**9):020}",
    lambda c: c.random() * 1000,
    lambda c: datetime.date.fromordinal(c.randrange(730_000, 740_000)),
    lambda c: f"{c.randrange(1, 29)}-{c.randrange(1, 13)}-{c.randrange(1990, 2030)}",
    lambda c: f"{c.randrange(200, 999)}-{c.randrange(200, 999)}-{c.randrange(1000, 9999)}",
    lambda c: uuid.UUID(int=c.getrandbits(128)),
    lambda c: f"{uuid.UUID(int=c.getrandbits(128))}: {c.choice(WORDS)}",
    lambda c: c.randbytes(c.choice([4, 16, 20, 25, 32])).hex(),
    lambda c: base64.b64encode(c.randbytes(c.randrange(60))).decode(),
    lambda c: " ".join(c.choices(WORDS, k=c.randrange(6))),
    lambda c: [c.randrange(30) for _ in range(c.randrange(30))],
]


def ordinary(seed):
    chance = random.Random(seed)
    columns = chance.choices(CELLS, k=chance.randint(1, 5))
    rows = [[cell(chance) for cell in columns] for _ in range(chance.choice([1, 2, 5, 30]))]
    noise = chance.randbytes(chance.randrange(1, 3000))
    numbers = [chance.choice([0, 1, 2, 9, 10, 130, chance.randrange(300)]) for _ in range(60)]
    makers = [
        *(lambda s=s: "".join(s.join(map(str, row)) + "\n" for row in rows) for s in "\t, "),
        lambda: "".join(json.dumps(dict(enumerate(row)), default=str) + "\n" for row in rows),
        lambda: pastes.table_of([f"c{n}" for n in range(len(columns))], rows),
        lambda: repr(rows),
        lambda: " ".join(chance.choices(WORDS, k=200)),
        lambda: base64.encodebytes(noise),
        lambda: noise.hex(),
        lambda: noise,
        lambda: struct.pack("<60" + chance.choice("BHIQ").replace("B", "H"), *numbers),
        lambda: noise.decode("latin-1"),
    ]
    return makers[seed % len(makers)]()


def test_ordinary_texts_and_random_files_are_unknown():
    for seed in range(ORDINARY_COUNT):
        report = inspect(ordinary(seed))
        assert (report["format"], codes(report)) == ("unknown", ["UNKNOWN_FORMAT"]), seed


def vertical(names, rows):
    width = max(map(len, names))
    return "".join(
        f"{'*' * 27} {number}. row {'*' * 27}\n"
        + "".join(f"{name:>{width}}: {cell}\n" for name, cell in zip(names, row, strict=True))
        for number, row in enumerate(rows, 1)
    )


def joined(delimiter):
    return lambda names, rows: "".join(delimiter.join(map(str, r)) + "\n" for r in [names, *rows])


def as_objects(names, rows):
    return [dict(zip(names, row, strict=True)) for row in rows]


def psql(names, rows):
    lines = joined(" | ")(names, rows).splitlines()
    return "\n ".join([" " + lines[0] + "\n----+-----+----", *lines[1:]]) + "\n(3 rows)\n"


FOOTER = "3 rows in set (0.01 sec)\n\nmysql> "
LAYOUTS = {
    "table": lambda *data: "mysql> SELECT * FROM t;\n" + pastes.table_of(*data) + FOOTER,
    "vertical": lambda *data: vertical(*data) + FOOTER,
    "batch": joined("\t"),
    "csv": joined(","),
    "psql": psql,
    "json": lambda *data: json.dumps(as_objects(*data), indent=2),
    "json-lines": lambda *data: "".join(json.dumps(row) + "\n" for row in as_objects(*data)),
}
SPELLINGS = {
    "hex": lambda data: data.hex().upper(),
    "0x": lambda data: "0x" + data.hex(),
    "base64": lambda data: base64.b64encode(data).decode(),
}
DAMAGE = {
    "TRUNCATED": lambda value: value[:-9],
    "CHECKSUM_MISMATCH": lambda value: value[:-2] + bytes([value[-2] ^ 1]) + value[-1:],
    "CHARSET_DAMAGE": lambda value: value.decode(errors="replace").encode(),
    "BIG_ENDIAN_LENGTH": lambda value: value[3::-1] + value[4:],
    "UNKNOWN_FORMAT": lambda value: b"\xee" * 8 + value[8:],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_row_is_reported_under_its_own_label(layout, spelling):
    savers = list(pastes.SAVERS.values())
    for seed, (code, damage) in enumerate([(None, bytes), *DAMAGE.items()] * 3):
        values, damaged = [mysql_value(position(seed + n)) for n in range(3)], seed // 6
        values[damaged] = damage(values[damaged])
        rows = [(n + 1, f"flow{n}", SPELLINGS[spelling](value)) for n, value in enumerate(values)]
        text = LAYOUTS[layout](["id", "workflow", "pos"], rows)
        report = inspect(savers[(seed + damaged) % len(savers)](text))
        assert (report["ok"], len(report["values"])) == (not code, 3), text
        assert (report["value"], report["unexamined"]) == (damaged + 1 if code else 1, None)
        assert codes(report) == [*filter(None, [code]), "SEVERAL_VALUES"], text
        for n, value in enumerate(report["values"]):
            assert value["label"].endswith(f"id={n + 1}, workflow=flow{n}")
            if n != damaged:
                assert (value["ok"], value["content"]["preview"]) == (
                    True,
                    position(seed + n).decode(),
                )


@pytest.mark.parametrize(
    "line", ["{}\n", "| 0x{} |\n", "INSERT INTO t VALUES (x'{}');\n", "got {} today\n"]
)
def test_a_valid_line_does_not_hide_a_faulty_one(line):
    value = mysql_value(position(1))
    for pair in ((value, value[:-5]), (value[:-5], value), (value[:-5], value[:-6])):
        report = inspect("pos\n" + "".join(line.format(each.hex()) for each in pair))
        assert codes(report) == ["TRUNCATED", "SEVERAL_VALUES"]
        assert [each["ok"] for each in report["values"]] == [each == value for each in pair]


@pytest.mark.parametrize("printer", pastes.TEXT_PRINTERS)
def test_a_footer_changes_nothing(printer):
    value, blocks = mysql_value(position(1)), plain_blocks.compress(position(2))
    for body in (value, value[:-9], blocks, plain_blocks.swap_halves(blocks)):
        text = pastes.TEXT_PRINTERS[printer](body)[1].rstrip("\n") + "\n1 row in set (0.00 sec)\n"
        assert inspect(text)["findings"] == inspect(body)["findings"], text


def test_another_value_can_be_chosen():
    text = b"\n".join(map(position, range(3)))
    report = inspect(text, value=3)
    assert (report["value"], report["content"]["preview"]) == (3, position(2).decode())
    assert [value["label"] for value in report["values"]] == ["line 1", "line 2", "line 3"]
    with pytest.raises(Exception, match="value must be 1 to 3"):
        inspect(text, value=4)


def test_an_empty_cell_keeps_its_row():
    report = inspect(f"id\tpos\n1\t\n2\t{position(1).decode()}\n3\tNULL\n")
    assert [codes(value) for value in report["values"]] == [["EMPTY_INPUT"], [], ["EMPTY_INPUT"]]


def test_a_list_of_variables_has_only_the_sets_for_values():
    rows = [("gtid_executed", f"{FIRST}:1-5"), ("gtid_mode", "ON"), ("gtid_owned", "")]
    report = inspect(pastes.table_of(["Variable_name", "Value"], rows))
    assert (report["ok"], len(report["values"])) == (True, 1)


@pytest.mark.parametrize(
    "print_set",
    [
        str,
        lambda text: pastes.table_of(["@@gtid_executed"], [[text]]),
        lambda text: vertical(["File", "Executed_Gtid_Set"], [["binlog.000002", text]]),
        lambda text: "File\tExecuted_Gtid_Set\nb.2\t" + text.replace("\n", "\\n") + "\n",
        lambda text: f"-- dump\nSET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '{text}';\nUSE d;\n",
        lambda text: json.dumps({"gtid": text}),
        lambda text: f"12:00 replica is at {text}, and lags",
    ],
)
def test_a_set_on_two_lines_is_one_value(print_set):
    text = f"{FIRST}:1-5:nightly:1,\n{SECOND}:5"
    (value,) = inspect(print_set(text))["values"]
    assert (value["ok"], value["content"]["preview"]) == (True, text)
    assert not inspect(print_set(text[:-2] + ":"))["ok"]


def test_each_shard_of_a_logged_vgtid_is_a_value():
    shard = 'shard_gtids:{{keyspace:"shop" shard:"{}" gtid:"{}"}} '
    report = inspect(
        shard.format("-80", position(1).decode()) + shard.format("80-", "MySQL56/3e11")
    )
    assert [value["ok"] for value in report["values"]] == [True, False]
    assert 'keyspace:"shop" shard:"80-"' in report["values"][1]["label"]


def test_text_that_was_not_examined_is_reported():
    line = f"got {mysql_value(b'hello').hex()}\n"
    report = inspect(line + "and then nothing\n")
    assert (codes(report), report["unexamined"]) == ([], {"size": 19, "line": 1})
    assert codes(inspect(line + f"got {'e3' * 40}\n")) == ["NOT_EXAMINED"]
    report = inspect(line * 10_001)
    assert (report["ok"], len(report["values"])) == (False, 10_000)
    assert "LIMIT_EXCEEDED" in codes(report)


def test_a_venice_value_is_read_to_its_end():
    _, value = venice_envelopes.put(data=b"the row")
    report = inspect(value)
    fields = {node["label"]: node["value"] for node in report["nodes"]}
    assert (codes(report), report["content"]["preview"]) == ([], "the row")
    assert (fields["Message type"], fields["Schema id"]) == ("0 (PUT)", "3")
    assert fields["Leader's upstream offset"] == "77"
    for cut in range(8, len(value)):
        assert codes(inspect(value[:cut])) == ["TRUNCATED"], cut
    assert codes(inspect(value + b"\0")) == ["CORRUPT"]
    dump = venice.kcat_dump([(b"\0k", value), (b"\0k", value[:-4])])
    assert codes(inspect(dump)) == ["BAD_RECORD"]


def test_a_newer_venice_value_is_not_called_valid():
    report = inspect(venice.put(15)[1])
    assert (codes(report), "valid" in report["verdict"]) == (["NOT_EXAMINED"], False)


@pytest.mark.parametrize("version", range(1, 15))
def test_every_branch_of_every_envelope_schema(conformance_dir, version):
    schema = json.loads(
        (conformance_dir / f"venice/KafkaMessageEnvelope.v{version}.avsc").read_text()
    )
    named = {}
    parsed = fastavro.parse_schema(schema, named)
    (payloads,) = (field["type"] for field in parsed["fields"] if field["name"] == "payloadUnion")
    *data, control = payloads
    messages = control["fields"][-1]["type"]
    random.seed(version)
    for kind, index in [
        *((kind, 0) for kind in data),
        *((control, n) for n in range(len(messages))),
    ]:
        record = fastavro.utils.generate_one(parsed)
        payload = fastavro.utils.gen_data(kind, named)
        if kind is control:
            inner = messages[index]["name"], fastavro.utils.gen_data(messages[index], named)
            payload |= {"controlMessageType": index, "controlMessageUnion": inner}
        name = kind["name"].rpartition(".")[2]
        record["messageType"] = ["Put", "Delete", "ControlMessage", "Update"].index(name)
        record["producerMetadata"]["messageTimestamp"] = venice.TIMESTAMP
        out = io.BytesIO()
        fastavro.schemaless_writer(out, parsed, record | {"payloadUnion": (kind["name"], payload)})
        value = bytes([0x17, version]) + out.getvalue()
        assert codes(inspect(value, spelling="raw")) == [], (name, index)
        assert codes(inspect(value[:-1], spelling="raw")) == ["TRUNCATED"]


@pytest.mark.parametrize("length", [10, 90_000, 700_000])
def test_an_exception_is_shown_whole(length):
    message = EXCEPTION % (b"n" * length)
    for reply in (message, plain_blocks.compress(b"1\n" * 5000 + message, 4000)):
        (finding,) = inspect(reply)["findings"]
        assert finding["code"] == "SERVER_EXCEPTION"
        assert finding["message"].endswith(message.decode().strip())
    assert codes(inspect(b"1\n2\n" + message)) == ["SERVER_EXCEPTION", "NOT_COMPRESSED"]


def test_holes_name_their_blocks():
    blocks = [
        bytearray(plain_blocks.block(plain_blocks.NONE, b"row %d\n" % n, 6)) for n in range(5)
    ]
    blocks[1][-2] ^= 3
    blocks[3] = blocks[3][:-2]
    content = inspect(b"".join(blocks))["content"]
    holes = [(hole["kind"], hole["blocks"], hole["range"]) for hole in content["holes"]]
    assert holes == [("unverified", [2, 2], [6, 12]), ("missing", [4, 4], [18, 18])]
    assert not content["complete"]


@pytest.mark.parametrize(
    "wrap",
    [
        gzip.compress,
        lambda data: lz4.frame.compress(data, block_linked=True, content_checksum=True),
        lambda data: (
            lz4.frame.compress(data[:99], block_checksum=True) + lz4.frame.compress(data[99:])
        ),
    ],
)
def test_a_compressed_layer_is_taken_off(wrap):
    body = plain_blocks.compress(b"0123456789" * 20) * 3000
    report = inspect(wrap(body))
    assert (len(report["findings"]), report["size"]) == (1, len(body))
    assert "TRUNCATED" in codes(inspect(wrap(body)[:-3]))


CASES = {
    "bodies/error-of-90-kb.bin": [["SERVER_EXCEPTION"]],
    "bodies/error-with-progress.bin": [["SERVER_EXCEPTION"]],
    "bodies/row-quotes-an-error.bin": [[]],
    "bodies/plain-numbers.tsv": [["UNKNOWN_FORMAT"]],
    "bodies/stray-byte.bin": [["TRAILING_BYTES"]],
    "bodies/method-byte-last.bin": [["FIELD_ORDER"]],
    "bodies/lz4-frame-around-blocks.bin": [["FRAME_WRAPPED"]],
    "pastes/three-rows-table.txt": [[], [], []],
    "pastes/three-rows-batch.txt": [[], [], []],
    "pastes/three-clear-lines.txt": [[], [], []],
    "pastes/three-rows-two-damaged.txt": [[], ["CHARSET_DAMAGE"], ["CHARSET_DAMAGE"]],
    "pastes/one-row-vertical.txt": [[]],
    "pastes/xxd-e.txt": [[]],
    "pastes/python-latin1-string.txt": [["CHARSET_DAMAGE"]],
    "pastes/node-latin1-string.txt": [["CHARSET_DAMAGE"]],
    "pastes/gtid-status-vertical.txt": [[]],
    "pastes/gtid-table.txt": [[]],
    "pastes/gtid-purged-dump.sql": [[]],
    "pastes/gtid-binary.hex": [[]],
    "pastes/gtid-mariadb-bare.txt": [["MISSING_FLAVOUR"]],
    "pastes/vgtid-two-shards.json": [[], []],
    "pastes/cdc-event.json": [[], []],
}


@pytest.mark.parametrize("name", CASES)
def test_outside_cases(conformance_dir, name):
    report = inspect((conformance_dir / "cases" / name).read_bytes())
    assert [codes(value) for value in report["values"]] == CASES[name]
    if "gtid-" in name and "mariadb" not in name and "vgtid" not in name:
        assert report["content"]["preview"].count("-11f") == 2
    if "latin1" in name or "xxd" in name:
        assert report["content"]["complete"]
