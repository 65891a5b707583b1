"""Writes mysql.json from the answers of real MySQL and MariaDB servers."""

import zlib

from support import mysql_server, vectors
from support.mysql_server import select
from support.mysql_values import VITESS, error, framed, hex_of
from tightwire import mysql

DESCRIPTION = (
    "MySQL COMPRESS() values. decode: `blob` decompresses to `raw` and declares `length`; under "
    "`strict` it gives `strict_error` if there is one. encode: `raw` at `level` compresses to "
    "exactly `blob`, which both servers read back. invalid: `blob` with `options` (max_output) "
    "gives `error`; `length` is what it declares, or null where that is an error too."
)
WORDS = ['{"id":', '"name":"', "},\n", "0", "1", "27", "395", "alpha", "beta", '",', "é"]
LENGTHS = [1, 2, 3, 255, 256, 258, 259, 4096, 16384, 16385, 32768, 65535, 65536, 70_000]
# Longer data goes to libdeflate in native builds, so its bytes depend on the build.
SAME_BYTES_UP_TO = 4096
ZEROS = {"repeat": {"hex": "00"}, "length": 1 << 20}
TEXT = b"wire, tight wire"
GOOD = framed(TEXT)


def contents():
    yield "empty", {"hex": ""}
    yield "dotted", {"text": "Zda"}
    yield "ends-in-a-space", {"text": "wire "}
    yield "zeros", ZEROS
    yield "noise", {"seed": 1, "length": 700}
    for length in LENGTHS:
        unit = {"seed": length, "length": 900, "words": WORDS}
        yield f"rows-{length}", {"repeat": unit, "length": length}


def odd_but_readable():
    """(id, blob, error under strict)"""
    mismatch = error("LENGTH_MISMATCH", 0)
    for name, length in (("bit-30", 1 << 30), ("bit-31", 1 << 31), ("too-large", 1)):
        yield f"length-{name}", framed(TEXT, length=len(TEXT) + length), mismatch
    yield "length-at-packet-limit", framed(TEXT, length=mysql_server.MAX_ALLOWED_PACKET), mismatch
    yield "empty-stream", framed(b""), error("CORRUPT", 4)
    yield "dot-missing", framed(b"Zda"), None
    yield "dot-unneeded", GOOD + b".", None
    yield "padded", GOOD + bytes(9), None
    yield "two-values", GOOD + GOOD, None
    yield "small-window", framed(TEXT, wbits=9), None
    for level in (0, 1, 9):
        yield f"level-{level}", framed(TEXT, level=level), None
    stream = zlib.compressobj()
    flushed = stream.compress(TEXT) + stream.flush(zlib.Z_SYNC_FLUSH)
    yield "closing-empty-block", GOOD[:4] + flushed + b"\1\0\0\xff\xff" + GOOD[-4:], None


def unreadable():
    """(id, blob, error)"""
    for length in (1, 4, 5, 6, 12, len(GOOD) - 4, len(GOOD) - 1):
        yield f"cut-at-{length}", GOOD[:length], error("TRUNCATED", length)
    yield "space-and-dot-trimmed", framed(b"Zda")[:-1], error("TRUNCATED", 14)
    flipped = GOOD[:-1] + bytes([GOOD[-1] ^ 1])
    yield "bad-adler", flipped, error("CHECKSUM_MISMATCH", len(GOOD) - 4)
    for length in (0, len(TEXT) - 1):
        yield f"length-{length}", framed(TEXT, length=length), error("LENGTH_MISMATCH", 0)
    yield "length-0-for-one-byte", framed(b"w", length=0), error("LENGTH_MISMATCH", 0)
    yield "bomb", framed(vectors.build(ZEROS), length=100), error("LENGTH_MISMATCH", 0)
    over = framed(TEXT, length=mysql_server.MAX_ALLOWED_PACKET + 1)
    yield "length-over-limit", over, error("LIMIT_EXCEEDED", 0)
    yield "length-big-endian", GOOD[3::-1] + GOOD[4:], error("LIMIT_EXCEEDED", 0)
    corrupt = error("CORRUPT", 4)
    yield "raw-deflate", framed(TEXT, wbits=-15), corrupt
    yield "gzip", framed(TEXT, wbits=31), corrupt
    yield "header-check", GOOD[:5] + b"\x9d" + GOOD[6:], corrupt
    yield "block-type", GOOD[:6] + b"\7" + GOOD[7:], corrupt
    stream = zlib.compressobj(zdict=TEXT)
    yield "preset-dictionary", GOOD[:4] + stream.compress(TEXT) + stream.flush(), corrupt


def value_groups(servers):
    judge, version = servers["mysql"]
    decode, encode, invalid = [], [], []
    for name, recipe in contents():
        raw = vectors.build(recipe)
        blobs = {select(server, "COMPRESS(%s)", raw) for server, _ in servers.values()}
        both = " and ".join(version for _, version in servers.values())
        (blob,) = blobs
        fields = {"blob": hex_of(blob), "raw": recipe, "length": len(raw)}
        decode.append({"id": name, "origin": f"written by {both}", **fields})
        if len(raw) > SAME_BYTES_UP_TO:
            continue
        for level in (0, 1, 6, 9) if len(raw) < 5 else (6,):
            ours = mysql.compress(raw, level=level)
            assert all(select(s, "UNCOMPRESS(%s)", ours) == raw for s, _ in servers.values())
            fields = {"raw": recipe, "level": level, "blob": vectors.digest(ours)}
            encode.append({"id": f"{name}-{level}", "origin": f"read by {both}", **fields})
    for name, blob, strict_error in odd_but_readable():
        case = {"id": name, "origin": f"{version}; strict is {VITESS}", "blob": hex_of(blob)}
        case["raw"] = hex_of(select(judge, "UNCOMPRESS(%s)", blob))
        case["length"] = select(judge, "UNCOMPRESSED_LENGTH(%s)", blob)
        decode.append(case | ({"strict_error": strict_error} if strict_error else {}))
    for name, blob, expected in unreadable():
        assert select(judge, "UNCOMPRESS(%s)", blob) is None, name
        length = select(judge, "UNCOMPRESSED_LENGTH(%s)", blob)
        case = {"id": name, "origin": f"rejected by {version}", "blob": hex_of(blob)}
        case["options"] = {"max_output": mysql_server.MAX_ALLOWED_PACKET}
        invalid.append(case | {"length": None if judge.show_warnings() else length})
        invalid[-1]["error"] = expected
    return {"decode": decode, "encode": encode, "invalid": invalid}


if __name__ == "__main__":
    with mysql_server.judges() as servers:
        vectors.write("mysql", DESCRIPTION, **value_groups(servers))
