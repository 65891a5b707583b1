"""Bytes as tools print them and as editors then save them, written without tightwire."""

import base64
import codecs
import json
import pprint
import textwrap

_SQL_ESCAPES = dict(zip(b"\0\n\r\x1a\\'\"", b"0nrZ\\'\"", strict=True))
_BATCH_ESCAPES = dict(zip(b"\0\n\t\\", b"0nt\\", strict=True))


def _backslashed(data, escapes):
    return b"".join(bytes([92, escapes[byte]] if byte in escapes else [byte]) for byte in data)


def _octal(data):
    plain = {byte: chr(byte) for byte in range(32, 127)} | {92: "\\\\"}
    return "".join(plain.get(byte, f"\\{byte:03o}") for byte in data)


def table_of(names, rows):
    rows = [[str(cell) for cell in row] for row in [names, *rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = "+" + "+".join("-" * (width + 2) for width in widths) + "+\n"
    heading, *lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |\n" for row in rows)
    return rule + heading + rule + "".join(lines) + rule


def table(**columns):
    return table_of(columns, [columns.values()]) + "1 row in set (0.00 sec)\n"


def dump(data, line_format, group=1):
    lines = []
    for at in range(0, len(data), 16):
        line = data[at : at + 16]
        text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in line)
        lines.append(line_format.format(at=at, digits=line.hex(" ", -group), text=text))
    return "\n".join(lines) + "\n"


def _wrapped_base64(data):
    return base64.encodebytes(data).decode().strip()


def _signed(data):
    return [byte - 256 * (byte > 127) for byte in data]


# Each printer's name, and the spelling and text that it gives.
TEXT_PRINTERS = {
    "hex": lambda data: ("hex", data.hex()),
    "hex-wrapped-at-odd-width": lambda data: ("hex", textwrap.fill(data.hex(), 79)),
    "hex-under-heading": lambda data: ("hex", f"HEX(pos)\n{data.hex().upper()}\n"),
    "hex-in-log-line": lambda data: ("hex", f"12:00:01 WARN can't read body={data.hex()} (retry)"),
    "hex-spaced-in-log-line": lambda data: ("hex", f"got payload: {data.hex(' ')} from peer"),
    "hex-in-code-fence": lambda data: ("hex", f"```\n{textwrap.fill(data.hex(' '), 48)}\n```\n"),
    "hex-with-no-break-spaces": lambda data: ("hex", data.hex(" ").replace(" ", "\xa0")),
    "dotnet-dashes": lambda data: ("hex", data.hex("-").upper()),
    "csv": lambda data: ("hex", f"id,pos\n7,{data.hex()}\n"),
    "x-literal": lambda data: ("hex", f"SELECT UNCOMPRESS(X'{data.hex()}');"),
    "curly-quotes": lambda data: ("hex", f"x\u2018{data.hex()}\u2019"),
    "insert": lambda data: ("hex", f"INSERT INTO `t` VALUES (1,0x776631,0x{data.hex()});"),
    "table": lambda data: ("hex", table(id="1", name="0x776631", pos=f"0x{data.hex()}")),
    "vertical": lambda data: ("hex", f"*** 1. row ***\n id: 1\npos: 0x{data.hex()}\n"),
    "psql": lambda data: ("hex", f" id | pos\n----+-----\n  1 | \\x{data.hex()}\n(1 row)\n"),
    "clickhouse-pretty": lambda data: ("hex", f"   ┌─hex(x)─┐\n1. │ {data.hex()} │\n   └────────┘"),
    "go-sharp-v": lambda data: ("hex", "[]byte{" + ", ".join(map(hex, data)) + "}"),
    "java-casts": lambda data: ("hex", "{" + ", ".join(f"(byte) {hex(b)}" for b in data) + "}"),
    "node-buffer": lambda data: ("hex", f"{{ pos: <Buffer {data.hex(' ')}> }}"),
    "base64": lambda data: ("base64", _wrapped_base64(data)),
    "base64-url": lambda data: ("base64", base64.urlsafe_b64encode(data).decode().rstrip("=")),
    "base64-under-heading": lambda data: ("base64", f"TO_BASE64(pos)\n{_wrapped_base64(data)}\n"),
    "base64-in-table": lambda data: ("base64", table(pos=_wrapped_base64(data))),
    "base64-in-json": lambda data: ("base64", json.dumps({"id": 1, "v": _wrapped_base64(data)})),
    "java-array": lambda data: ("decimal", str(_signed(data))),
    "go-slice": lambda data: ("decimal", "value: [" + " ".join(map(str, data)) + "]"),
    "powershell-lines": lambda data: ("decimal", "".join(f"{byte}\n" for byte in data)),
    "node-json": lambda data: ("decimal", json.dumps({"type": "Buffer", "data": list(data)})),
    "python-repr": lambda data: ("escaped", repr(data)),
    "python-row": lambda data: ("escaped", f">>> row\n{(1, 'wf', bytearray(data))!r}"),
    "python-pprint": lambda data: ("escaped", pprint.pformat(data)),
    "python-repr-in-json": lambda data: ("escaped", json.dumps({"message": repr(data)[2:-1]})),
    "postgres-escape": lambda data: ("escaped", _octal(data)),
    "xxd": lambda data: ("hexdump", dump(data, "{at:08x}: {digits:39}  {text}", 2)),
    "tcpdump": lambda data: ("hexdump", dump(data, "\t0x{at:04x}:  {digits:39}  {text}", 2)),
    "netty": lambda data: ("hexdump", dump(data, "|{at:08x}| {digits:47} |{text:16}|")),
    "dump-after-prompt": lambda data: (
        "hexdump",
        "$ xxd -g1 body.bin\n" + dump(data, "{at:08x}: {digits:47}  {text}") + "$ ",
    ),
}

# These leave most bytes as they are, so what they print is not text.
BINARY_PRINTERS = {
    "sql-literal": lambda data: b"_binary '%s'" % _backslashed(data, _SQL_ESCAPES),
    "sql-insert": lambda data: (
        b"INSERT INTO t VALUES (1,'%s');\n" % _backslashed(data, _SQL_ESCAPES)
    ),
    "batch": lambda data: b"%s\n" % _backslashed(data, _BATCH_ESCAPES),
    "batch-columns": lambda data: b"id\tpos\tn\n1\t%s\t2\n" % _backslashed(data, _BATCH_ESCAPES),
}

SAVERS = {
    "plain": str.encode,
    "bom-crlf": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: (text + "\n").replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16-without-bom": lambda text: text.encode("utf-16-le"),
    "blanks": lambda text: f"\n\n  {text}  \n\n".encode(),
}
