"""Writes inspect.json. Also needs `pip install cityhash`, and xxd, hexdump, od and node.

Each input is made without tightwire, with the findings that its mistake must get. The report is
tightwire's own, kept only if it has those findings and agrees with the real server's verdict.
"""

import gzip
import struct
import zlib

import cityhash
import lz4.block
import lz4.frame

from support import clickhouse_engine, mysql_server, pastes, vectors, venice, venice_envelopes
from support.plain_blocks import HALVES, LZ4, NONE, ZSTD, block, compress, swap_halves
from support.process import run
from tightwire import inspect

DESCRIPTION = (
    "The inspector. reports: `input` with `options` gives exactly `report`. pastes: `input` is "
    "read in `spelling`, gets findings with these `codes`, and holds `content` if that is given."
)
ROWS = b"".join(b"%d\tsignup\tNZ\n" % number for number in range(9))
GOOD = compress(ROWS)
PAYLOAD = GOOD[25:]
POSITION = b"MySQL56/6f2a9c14-0b7e-11f0-a3d1-0242ac120002:1-48211907:48211910"
EXCEPTION = b"Code: 60. DB::Exception: Unknown table. (UNKNOWN_TABLE) (version 25.8.1.1)\n"
STREAM = zlib.compress(ROWS)
LENGTH = struct.pack("<I", len(ROWS))
VALUE = LENGTH + STREAM
RAW_DEFLATE = STREAM[2:-4]
# One raw ZSTD block in a frame with a one-byte content size.
ZSTD_FRAME = b"\x28\xb5\x2f\xfd\x20\x02\x11\x00\x00hi"


def flip(data, index, mask=0x10):
    return data[:index] + bytes([data[index] ^ mask]) + data[index + 1 :]


def mysql_value(text):
    stream = zlib.compress(text)
    return struct.pack("<I", len(text)) + stream + b"." * stream.endswith(b" ")


def clickhouse_bodies():
    city_1_1 = HALVES.pack(*divmod(cityhash.CityHash128(GOOD[16:]), 1 << 64))
    in_second_block = {
        "HALVES_SWAPPED": swap_halves(GOOD),
        "CITYHASH_1_1": city_1_1 + GOOD[16:],
        "ZERO_CHECKSUM": bytes(16) + GOOD[16:],
        "BIT_FLIP": flip(GOOD, 30),
        "CHECKSUM_MISMATCH": flip(GOOD, 30, 0x11),
        "SIZE_EXCLUDES_HEADER": block(LZ4, PAYLOAD, len(ROWS), len(PAYLOAD)),
        "LZ4_SIZE_PREFIX": block(LZ4, lz4.block.compress(ROWS), len(ROWS)),
        "LZ4_FRAME": block(LZ4, lz4.frame.compress(ROWS), len(ROWS)),
        "EMPTY_BLOCK": block(LZ4, b"\0", 0),
        "LENGTH_MISMATCH": block(LZ4, PAYLOAD, len(ROWS) + 1),
        "MIXED_METHODS": block(NONE, ROWS, len(ROWS)),
    }
    for code, faulty in in_second_block.items():
        yield code.lower().replace("_", "-"), GOOD + faulty + GOOD, [code]
    yield "sound", GOOD + GOOD, []
    yield "sound-zstd", block(ZSTD, ZSTD_FRAME, 2), []
    yield "sound-binary", compress(bytes(range(8))), []
    yield "flip-in-size", flip(GOOD, 18) + GOOD, ["BIT_FLIP"]
    yield "flip-in-method", flip(GOOD, 16, 0x40), ["BIT_FLIP"]
    yield "size-counts-checksum", block(LZ4, PAYLOAD, len(ROWS), len(GOOD)), ["LENGTH_MISMATCH"]
    both = swap_halves(in_second_block["LZ4_SIZE_PREFIX"])
    yield "two-mistakes", both, ["HALVES_SWAPPED", "LZ4_SIZE_PREFIX"]
    yield "cut-payload", GOOD + GOOD[:-3], ["TRUNCATED"]
    yield "cut-header", GOOD + GOOD[:19], ["TRUNCATED"]
    yield "bytes-lost", GOOD[:40] + GOOD[45:] + GOOD, ["TRUNCATED"]
    yield "trailing-line-feed", GOOD + b"\r\n", ["TRAILING_BYTES"]
    yield "plain-prefix", b"INSERT INTO t FORMAT TSV\n" + GOOD, ["PLAIN_PREFIX"]
    yield "stray-byte", GOOD + b"\1" + GOOD, ["TRAILING_BYTES"]
    yield "method-last", GOOD[:16] + GOOD[17:25] + GOOD[16:17] + PAYLOAD, ["FIELD_ORDER"]
    yield "lz4-frame-around", lz4.frame.compress(GOOD), ["FRAME_WRAPPED"]
    yield "gzip", gzip.compress(GOOD, mtime=0), ["GZIP_WRAPPED"]


def mysql_values():
    yield "sound", VALUE, []
    yield "dot", mysql_value(b"Zda"), []
    yield "position", mysql_value(POSITION), []
    yield "missing-length", STREAM, ["MISSING_LENGTH"]
    yield "raw-deflate", LENGTH + RAW_DEFLATE, ["RAW_DEFLATE"]
    yield "bare-deflate", RAW_DEFLATE, ["MISSING_LENGTH", "RAW_DEFLATE"]
    yield "big-endian", LENGTH[::-1] + STREAM, ["BIG_ENDIAN_LENGTH"]
    yield "length-too-small", struct.pack("<I", 7) + STREAM, ["LENGTH_MISMATCH"]
    yield "length-too-large", struct.pack("<I", 700) + STREAM, ["LENGTH_MISMATCH"]
    yield "cut", VALUE[:30], ["TRUNCATED"]
    yield "bad-adler", flip(VALUE, len(VALUE) - 1), ["CHECKSUM_MISMATCH"]
    yield "trailing-bytes", VALUE + b"more", ["TRAILING_BYTES"]
    yield "latin-1", VALUE.decode("latin-1").encode(), ["CHARSET_DAMAGE"]
    yield "replaced", VALUE.decode(errors="replace").encode(), ["CHARSET_DAMAGE"]


def others():
    """The id, input, format, codes and options of what no server here can judge."""
    records = [(*venice_envelopes.start(), [("vtp", venice.header(14))]), venice_envelopes.put()]
    dump, (key, value) = venice.kcat_dump(records), venice_envelopes.heartbeat()
    yield "exception", EXCEPTION, "clickhouse", ["SERVER_EXCEPTION"], {}
    reply = GOOD + compress(EXCEPTION)
    yield "exception-after-rows", reply, "clickhouse", ["SERVER_EXCEPTION"], {}
    yield "column-codec", block(0x9C, b"\x08" * 9, 8), "clickhouse", [], {}
    yield "unknown-method", block(0x81, ROWS, 8), "clickhouse", ["UNSUPPORTED_METHOD"], {}
    yield "zeroed-tail", GOOD + bytes(512), "clickhouse", ["ZERO_FILL"], {}
    many = swap_halves(GOOD) * 8
    yield "many-faults", many, "clickhouse", ["HALVES_SWAPPED"] * 5, {"max_nodes": 1}
    yield "block-over-limit", GOOD, "clickhouse", ["LIMIT_EXCEEDED"], {"max_output": 10}
    yield "value-over-limit", VALUE, "mysql", ["LIMIT_EXCEEDED"], {"max_output": 10}
    yield "position", POSITION + b"\r\n", "vitess-position", [], {}
    yield "position-64-bit", b"MariaDB/0-1-18446744073709551615", "vitess-position", [], {}
    yield "position-cut", POSITION[:30], "vitess-position", ["TRUNCATED"], {}
    yield "bare-gtid-set", POSITION[8:], "vitess-position", ["MISSING_FLAVOUR"], {}
    yield "venice-key", key, "venice", [], {}
    yield "venice-value", value, "venice", [], {}
    yield "venice-value-cut", value[:12], "venice", ["TRUNCATED"], {}
    yield "venice-value-halved", value[:40], "venice", ["TRUNCATED"], {}
    rows = [(1, "orders", mysql_value(POSITION).hex()), (2, "users", VALUE[:30].hex())]
    table = pastes.table_of(["id", "workflow", "HEX(pos)"], rows).encode()
    yield "two-rows", table, "mysql", ["TRUNCATED", "SEVERAL_VALUES"], {}
    yield "kcat", dump, "venice", [], {"reader_version": 12}
    bad = dump + venice.kcat_line("store_v1", 0, 2, b"k", b"not Venice")
    yield "kcat-bad-record", bad, "venice", ["BAD_RECORD"], {"max_nodes": 0}
    converted = dump.decode("latin-1").encode()
    yield "kcat-as-latin-1", converted, "venice", ["CHARSET_DAMAGE"], {"max_nodes": 0}
    unknown = {
        "text": b"no such thing",
        "json": b'{"rows": [1, 2, 3], "name": "a fairly long string value"}',
        "gzip": gzip.compress(ROWS, mtime=0),
        "lz4-frame": lz4.frame.compress(ROWS),
        "zstd": ZSTD_FRAME,
        "html": b"<!DOCTYPE html><title>502 Bad Gateway</title>",
    }
    for name, data in unknown.items():
        yield f"unknown-{name}", data, "unknown", ["UNKNOWN_FORMAT"], {}
    yield "empty", b"", "unknown", ["EMPTY_INPUT"], {}
    digits = VALUE.hex().encode()
    yield "overruled", digits, "unknown", ["UNKNOWN_FORMAT"], {"spelling": "raw"}
    yield "wrong-spelling", b"3b01\nzz", "unknown", ["WRONG_SPELLING"], {"spelling": "hex"}


def recipe(data):
    return {"text": data.decode()} if data.isascii() else {"hex": data.hex()}


def report_case(name, origin, data, kind, codes, options=None):
    report = inspect(data, **(options or {}))
    found = [finding["code"] for finding in report["findings"]]
    assert (report["format"], found) == (kind, codes), (name, report)
    case = {"id": name, "origin": origin, "input": recipe(data)}
    return case | ({"options": options} if options else {}) | {"report": report}


def reports():
    with clickhouse_engine.running() as engine:
        for name, body, codes in clickhouse_bodies():
            try:
                accepted = bool(engine.decompress(body))
            except RuntimeError:
                accepted = False
            origin = f"liblz4; {engine.name} {'accepts' if accepted else 'rejects'} it"
            case = report_case(f"clickhouse-{name}", origin, body, "clickhouse", codes)
            assert case["report"]["ok"] == accepted, name
            yield case
    with mysql_server.running("mysql") as socket, mysql_server.connect(socket) as connection:
        for name, value, codes in mysql_values():
            accepted = mysql_server.select(connection, "UNCOMPRESS(%s)", value) is not None
            origin = f"zlib; MySQL {'accepts' if accepted else 'rejects'} it"
            case = report_case(f"mysql-{name}", origin, value, "mysql", codes)
            assert case["report"]["ok"] == accepted, name
            yield case
    for name, data, kind, codes, options in others():
        yield report_case(name, "made with this mistake, or none", data, kind, codes, options)


def paste_cases():
    def case(name, origin, data, spelling, codes=(), content=None):
        fields = {"id": name, "origin": origin, "input": recipe(data), "spelling": spelling}
        return fields | {"codes": list(codes)} | ({"content": recipe(content)} if content else {})

    dumpers = {
        "hexdump": ["xxd", "xxd -g1 -c8", "xxd -u -g4", "hexdump -C", "od -tx1", "od -Ad -tx1z"],
        "hexdump-swapped": ["hexdump", "hexdump -x", "od -x", "od", "xxd -e"],
        "hex": ["xxd -p", "xxd -i", "od -An -v -tx1"],
        "decimal": ["od -An -v -tu1"],
        "base64": ["base64"],
    }
    dumpers["hexdump"].append("od -b")
    spaces = b"x" + b" " * 70 + b"y"
    repeating = block(NONE, spaces, len(spaces))
    for spelling, commands in dumpers.items():
        for command in commands:
            printed = run(command.split(), input=repeating)
            yield case(command, command.split()[0], printed, spelling, content=spaces)

    def node(expression):
        return run(["node", "-p", f"b = Buffer.from('{(GOOD * 2).hex()}', 'hex'); {expression}"])

    yield case("node-cut-buffer", "Node", node("b"), "hex", ["INCOMPLETE_PASTE"])
    yield case("node-cut-array", "Node", node("new Uint8Array(b)"), "decimal", ["INCOMPLETE_PASTE"])
    yield case(
        "node-json", "Node", node("JSON.stringify(new Uint8Array(b))"), "decimal", [], ROWS * 2
    )

    made = "written in Python"
    for name, printer in pastes.TEXT_PRINTERS.items():
        spelling, text = printer(VALUE)
        yield case(name, made, text.encode(), spelling, content=ROWS)
    for name, printer in pastes.BINARY_PRINTERS.items():
        yield case(name, made, printer(VALUE), "sql", content=ROWS)
    for name, save in pastes.SAVERS.items():
        yield case(f"saved-{name}", made, save(f"{VALUE.hex()}\n"), "hex", content=ROWS)
    yield case("raw-under-heading", made, b"pos\n" + VALUE + b"\n", "raw", content=ROWS)
    clear = pastes.table(id="1", pos=POSITION.decode()).encode()
    yield case("position-in-table", made, clear, "raw", content=POSITION)

    lines = run(["xxd"], input=VALUE).splitlines(keepends=True)
    lossy = {
        "odd-digits": (VALUE.hex()[:-1].encode(), "hex"),
        "ellipsis": (f"0x{VALUE.hex()[:40]}…".encode(), "hex"),
        "open-quote": (repr(VALUE)[:60].encode(), "escaped"),
        "open-bracket": (str(list(VALUE[:20]))[:-1].encode(), "decimal"),
        "missing-line": (b"".join(lines[:1] + lines[2:]), "hexdump"),
        "java-address": (b"[B@1b6d3586", "raw"),
    }
    for name, (data, spelling) in lossy.items():
        yield case(name, made, data, spelling, ["INCOMPLETE_PASTE"])
    drawn = pastes.table(pos=VALUE.replace(b"\0", b" ").decode("latin-1")).encode("latin-1")
    yield case("binary-in-table", made, drawn, "raw", ["CHARSET_DAMAGE"])
    two_rows = f"{VALUE.hex()}\n{mysql_value(POSITION).hex()}\n".encode()
    yield case("two-rows", made, two_rows, "hex", ["SEVERAL_VALUES"], ROWS)
    bomb = b"00000000  00 01 02 03 04 05 06 07\n*\n7fffffff\n"
    yield case("endless-repeat", made, bomb, "hexdump", ["LIMIT_EXCEEDED"])


vectors.write("inspect", DESCRIPTION, reports=list(reports()), pastes=list(paste_cases()))
