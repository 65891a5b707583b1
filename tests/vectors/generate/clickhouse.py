"""Writes clickhouse.json. The current engine judges every case before it is kept."""

import re
import struct
import sys

import lz4.block

from support import clickhouse_engine, column_codecs, plain_blocks, vectors
from support.column_codecs import Column
from support.plain_blocks import HEADER, LZ4, NONE, ZSTD, block
from tightwire import clickhouse

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DESCRIPTION = (
    "ClickHouse blocks. decode: `body` decompresses to `raw`. encode: `raw` with `options` "
    "(method, block_size) compresses to exactly `body`, given the tuned LZ4 kernels. invalid: "
    "`body` with `options` (max_output) gives `error`, in one call and in a stream."
)
PLAIN = "liblz4 or libzstd with clickhouse-cityhash"
WORDS = ['{"id":', '"name":"', "},\n", "0", "1", "27", "395", "alpha", "beta", "gamma", '",', "é"]
# Where LZ4's end rules and length bytes, and CityHash's loops, change behaviour.
LENGTHS = [1, 4, 5, 6, 7, 8, 12, 13, 14, 15, 16, 19, 20, 32, 33, 64, 65, 118, 119, 135, 269, 270]
LARGE_LENGTHS = [4096, 65535, 65536, 65537, (1 << 20) - 1, 1 << 20, (1 << 20) + 1, 2_700_000]
TEXT = b"tightwire " * 12
MULTIPLE, DELTA, T64, DOUBLE_DELTA, GORILLA, FPC, GCD = 0x91, 0x92, 0x93, 0x94, 0x95, 0x98, 0x9A


def rows(length):
    return {"seed": length, "length": length, "words": WORDS}


def noise(length):
    return {"seed": length, "length": length}


def run_of(text, length):
    return {"repeat": {"text": text}, "length": length}


def lz4_payload(raw, **options):
    return lz4.block.compress(raw, store_size=False, **options)


def zstd_payload(raw, **flags):
    options = {zstd.CompressionParameter[name]: value for name, value in flags.items()}
    return zstd.compress(raw, options=options)


def decodable():
    """(id, body, recipe of the raw bytes)"""
    yield "empty", b"", {"hex": ""}
    for length in LENGTHS:
        for name, recipe in (("rows", rows(length)), ("noise", noise(length))):
            yield f"lz4-{name}-{length}", plain_blocks.compress(vectors.build(recipe)), recipe
    for period in (1, 2, 3, 7, 8, 15, 16, 17, 33):
        recipe = {"repeat": noise(period), "length": 600}
        yield f"lz4-period-{period}", plain_blocks.compress(vectors.build(recipe)), recipe
    long_run = run_of("a", (1 << 20) + 1)
    yield "lz4-two-blocks", plain_blocks.compress(vectors.build(long_run)), long_run

    recipe = rows(1000)
    raw = vectors.build(recipe)
    skippable = bytes.fromhex("502a4d18 02000000 abcd")
    for name, method, payload in [
        ("none", NONE, raw),
        ("lz4hc", LZ4, lz4_payload(raw, mode="high_compression")),
        ("zstd", ZSTD, zstd_payload(raw)),
        ("zstd-level-19", ZSTD, zstd_payload(raw, compression_level=19)),
        ("zstd-no-content-size", ZSTD, zstd_payload(raw, content_size_flag=0)),
        ("zstd-own-checksum", ZSTD, zstd_payload(raw, checksum_flag=1)),
        ("zstd-two-frames", ZSTD, zstd_payload(raw[:300]) + zstd_payload(raw[300:])),
        ("zstd-skippable-frame", ZSTD, skippable + zstd_payload(raw)),
    ]:
        yield name, block(method, payload, len(raw)), recipe
    yield "zstd-long-run", block(ZSTD, zstd_payload(vectors.build(long_run)), 2**20 + 1), long_run
    inner = stage(MULTIPLE, bytes([1, LZ4]) + stage(LZ4, lz4_payload(raw), len(raw)), len(raw))
    yield "chain-in-a-chain", block(MULTIPLE, bytes([1, MULTIPLE]) + inner, len(raw)), recipe
    mix = [(NONE, raw[:10]), (LZ4, lz4_payload(raw[10:20])), (ZSTD, zstd_payload(raw[20:30]))]
    yield "mixed-methods", b"".join(block(*part, 10) for part in mix), recipe | {"length": 30}


def decode_cases(engine):
    for name, body, recipe in decodable():
        assert not body or engine.decompress(body) == vectors.build(recipe), name
        origin = f"written by {PLAIN}, read by {engine.name}" if body else "the format"
        yield {"id": name, "origin": origin, "body": {"hex": body.hex()}, "raw": recipe}
    for codec in ("NONE", "LZ4", "LZ4HC(9)", "ZSTD(3)"):
        body, raw = engine.compress("SELECT number % 7 * number FROM numbers(100)", codec)
        yield {
            "id": f"engine-{codec.lower()}",
            "origin": f"written by {engine.name}",
            "body": {"hex": body.hex()},
            "raw": vectors.digest(raw),
        }
    yield from column_codec_cases(engine)


def column_codec_cases(engine):
    """Each codec on each width, and T64 on each sign too. Each body has two blocks or more."""
    signed = {"Int8", "Int16", "Int32", "Int64", "Int128", "Int256"}
    patterns = {
        "Delta": ["wrap"],
        "DoubleDelta": ["steps"],
        "Gorilla": ["growing"],
        "GCD": ["positive-multiples"],
        "T64": ["wrap", "constant"],
        "T64('bit')": ["wrap", "growing"],
    }
    for codec, types in column_codecs.TYPES_OF_CODECS.items():
        names = [name for name in types if name in signed] or list(types)
        names += ["UInt16", "UInt64"] if codec in ("T64", "T64('bit')") else []
        for name in names:
            column = Column(codec, name, types[name])
            count = 70 if column.width <= 8 else 12
            for pattern in patterns.get(codec, ["wave" if "Float" in name else "wrap"]):
                size = {"max_compress_block_size": (count - 3) * column.width - 1}
                ((body, raw),) = column_codecs.write_part(engine, [column], pattern, count, **size)
                yield {
                    "id": "-".join(re.findall(r"\w+", f"{codec} {name} {pattern}".lower())),
                    "origin": f"written by {engine.name}, and `raw` is its RowBinary",
                    "body": {"hex": body.hex()},
                    "raw": vectors.digest(raw),
                }


def encodable():
    """(id, recipe of the raw bytes, options)"""
    for length in [0, *LENGTHS, *LARGE_LENGTHS]:
        yield f"lz4-rows-{length}", rows(length), {"method": "lz4"}
    for length in (13, 270, 70_000):
        yield f"lz4-noise-{length}", noise(length), {"method": "lz4"}
        yield f"lz4-run-{length}", run_of("a", length), {"method": "lz4"}
    for distance in (65535, 65536):
        yield f"lz4-distance-{distance}", {"repeat": noise(distance), "length": 140_000}, {}
    mixed = {"concat": [rows(9000), noise(80_000), run_of("abc", 70_000), rows(9000)]}
    yield "lz4-mixed-content", mixed, {"method": "lz4"}
    # Long matches make the encoder's search sparse, and it is tuned apart for each of these sizes.
    phrases = [*WORDS, *(f'"{word}":"Mozilla/5.0 ({word * 5}) Safari"' for word in WORDS)]
    for length in (8192, 8193, 65536, 300_000):
        yield f"lz4-long-matches-{length}", rows(length) | {"words": phrases}, {"method": "lz4"}
    # Columns of 64-bit numbers have a search of their own, and a long run of noise its own hash.
    rising = {"hex": b"".join(struct.pack("<Q", at * 5 // 6) for at in range(200)).hex()}
    numbers = [f"{at * 37 % 1000:03}-----" for at in range(60)]
    column = rows(40_003) | {"words": numbers}
    yield "lz4-columns", {"concat": [rising, column, noise(20_000), column]}, {"method": "lz4"}
    yield "lz4-small-blocks", rows(10_000), {"method": "lz4", "block_size": 4096}
    for length in [0, *LENGTHS, (1 << 20) + 1]:
        yield f"none-{length}", noise(length), {"method": "none"}
    yield "none-one-byte-blocks", noise(3), {"method": "none", "block_size": 1}


def encode_cases(engine):
    for name, recipe, options in encodable():
        raw = vectors.build(recipe)
        if options.get("method") == "none":
            size = options.get("block_size", 1 << 20)
            parts = [raw[start : start + size] for start in range(0, len(raw), size)]
            body = b"".join(block(NONE, part, len(part)) for part in parts)
            origin = f"written with clickhouse-cityhash, read by {engine.name}"
        else:
            body = clickhouse.compress(raw, **options)
            assert plain_blocks.decompress(body) == raw, name
            origin = f"written by tightwire, read by liblz4 and {engine.name}"
        assert not body or engine.decompress(body) == raw, name
        expected = {"hex": body.hex()} if len(body) < 400 else vectors.digest(body)
        yield {"id": name, "origin": origin, "raw": recipe, "options": options, "body": expected}


def undecodable():
    """(id, body, code, offset)"""
    size, payload, frame = len(TEXT), lz4_payload(TEXT), zstd_payload(TEXT)
    good = block(LZ4, payload, size)
    yield "cut-checksum", good[:7], "TRUNCATED", 0
    yield "cut-header", good[:24], "TRUNCATED", 0
    yield "cut-payload", good[:-1], "TRUNCATED", 0
    yield "cut-second-block", good + good[:30], "TRUNCATED", len(good)
    yield "trailing-newline", good + b"\n", "TRUNCATED", len(good)
    yield "halves-swapped", plain_blocks.swap_halves(good), "CHECKSUM_MISMATCH", 0
    yield "zero-checksum", bytes(16) + good[16:], "CHECKSUM_MISMATCH", 0
    yield "second-block-changed", good + good[:-1] + b"!", "CHECKSUM_MISMATCH", len(good)
    yield "changed-and-then-cut", good[:-1] + b"!" + good[:9], "CHECKSUM_MISMATCH", 0
    yield "plain-text", TEXT, "UNSUPPORTED_METHOD", 0
    yield "unknown-method", block(0x83, payload, size), "UNSUPPORTED_METHOD", 0
    yield "size-below-header", block(NONE, b"", 0, compressed_size=8), "CORRUPT", 0
    yield "compressed-size-over-1-gib", block(LZ4, payload, size, 2**30 + 1), "LIMIT_EXCEEDED", 0
    yield "raw-size-over-1-gib", block(LZ4, payload, 2**30 + 1), "LIMIT_EXCEEDED", 0
    yield "empty-block", block(LZ4, b"\0", 0), "CORRUPT", 0
    yield "lz4-claims-1-gib", block(LZ4, b"\x40abcd", 2**30), "CORRUPT", 0
    yield "zstd-claims-1-gib", block(ZSTD, frame, 2**30), "CORRUPT", 0
    yield "none-claims-1-gib", block(NONE, b"abcde", 2**30), "LENGTH_MISMATCH", 0
    for name, method, content in (("lz4", LZ4, payload), ("zstd", ZSTD, frame)):
        yield f"{name}-raw-size-too-large", block(method, content, size + 1), "LENGTH_MISMATCH", 0
        yield f"{name}-raw-size-too-small", block(method, content, size - 1), "LENGTH_MISMATCH", 0
        yield f"{name}-cut-inside", block(method, content[:-2], size), "CORRUPT", 0
    yield "lz4-offset-zero", block(LZ4, b"\x18a\0\0\x50bcdef", 18), "CORRUPT", 0
    yield "lz4-offset-before-start", block(LZ4, b"\x18a\2\0\x50bcdef", 18), "CORRUPT", 0
    yield "zstd-not-a-frame", block(ZSTD, payload, size), "CORRUPT", 0
    checked = zstd_payload(TEXT, checksum_flag=1)
    yield "zstd-own-checksum-wrong", block(ZSTD, checked[:-4] + bytes(4), size), "CORRUPT", 0


def stage(method, payload, raw_size):
    """A member's output in a chain."""
    return HEADER.pack(method, HEADER.size + len(payload), raw_size) + payload


def undecodable_columns():
    """(id, method, payload, raw size, code)"""
    three, claim = b"\1\0" + struct.pack("<I", 3), b"\1\0" + struct.pack("<I", 2**30)
    yield "delta-width-3", DELTA, b"\3\0abc", 3, "CORRUPT"
    yield "delta-claims-1-gib", DELTA, b"\1\0abc", 2**30, "LENGTH_MISMATCH"
    yield "gcd-claims-1-gib", GCD, b"\1\0\2abc", 2**30, "LENGTH_MISMATCH"
    yield "gcd-no-divisor", GCD, b"\x20\0abc", 32, "CORRUPT"
    for name, method in (("double-delta", DOUBLE_DELTA), ("gorilla", GORILLA)):
        yield f"{name}-claims-1-gib", method, claim + bytes(9), 2**30, "CORRUPT"
        yield f"{name}-wrong-count", method, three + bytes(9), 2, "LENGTH_MISMATCH"
    yield "double-delta-cut-inside", DOUBLE_DELTA, three + b"\1\1\xf0", 3, "CORRUPT"
    yield "gorilla-cut-inside", GORILLA, three + b"\1\xc4\x00", 3, "CORRUPT"
    yield "gorilla-no-window", GORILLA, three + b"\1\x80\0", 3, "CORRUPT"
    yield "gorilla-wide-window", GORILLA, three + b"\1\xfc\0\0\0", 3, "CORRUPT"
    one_bit = b"\1" + struct.pack("<3Q", 0, 1, 5)
    yield "t64-claims-1-gib", T64, one_bit, 2**30, "CORRUPT"
    yield "t64-extra-group", T64, one_bit + bytes(8), 64, "LENGTH_MISMATCH"
    yield "t64-unknown-type", T64, b"\x3f" + one_bit[1:], 64, "UNSUPPORTED_METHOD"
    yield "t64-wide-range", T64, b"\1" + struct.pack("<2Q", 0, 256) + bytes(72), 64, "CORRUPT"
    yield "fpc-level-29", FPC, b"\x08\x1d\x77", 16, "CORRUPT"
    yield "fpc-claims-1-gib", FPC, b"\x08\x0c\x77", 2**30, "CORRUPT"
    yield "fpc-cut-inside", FPC, b"\x08\x0c\x70abc", 16, "CORRUPT"
    yield "fpc-too-many-zeros", FPC, b"\x04\x0c\x47", 8, "CORRUPT"

    def chain(members, last):
        return bytes([len(members), *members]) + last

    plain = stage(NONE, b"abc", 3)
    lying = stage(LZ4, b"\x40abcd", 2**30)
    nested = plain
    for method in [NONE] + [MULTIPLE] * 15:
        nested = stage(MULTIPLE, chain([method], nested), 3)
    for name, payload, raw_size, code in [
        ("empty", chain([], plain), 3, "CORRUPT"),
        ("unknown-member", chain([0x83, NONE], plain), 3, "UNSUPPORTED_METHOD"),
        ("encrypted-member", chain([LZ4, 0x96], stage(0x96, b"abc", 3)), 3, "UNSUPPORTED_METHOD"),
        ("other-member", chain([LZ4], plain), 3, "CORRUPT"),
        ("wrong-raw-size", chain([NONE], plain), 2, "LENGTH_MISMATCH"),
        ("claims-1-gib", chain([DELTA, NONE], plain), 2**30, "CORRUPT"),
        ("member-claims-1-gib", chain([LZ4, LZ4, NONE], stage(NONE, lying, 14)), 3, "CORRUPT"),
        ("17-deep", chain([MULTIPLE], nested), 3, "LIMIT_EXCEEDED"),
    ]:
        yield f"chain-{name}", MULTIPLE, payload, raw_size, code


def verdict(engine, body):
    try:
        engine.decompress(body)
    except Exception as error:
        return f"{engine.name} rejects it with {re.findall(r'[(]([A-Z_]{6,})[)]', str(error))[-1]}"
    return f"the format forbids it, although {engine.name} does not notice"


def invalid_case(name, origin, body, code, offset, **options):
    case = {"id": name, "origin": origin, "body": {"hex": body.hex()}, "options": options}
    return case | {"error": {"code": code, "offset": offset}}


def invalid_cases(engine):
    for name, body, code, offset in undecodable():
        yield invalid_case(name, verdict(engine, body), body, code, offset)
    # The engine trusts what lies behind a right checksum, so it is not shown these.
    for name, method, payload, raw_size, code in undecodable_columns():
        origin = "the codec's layout, and the limits in docs/limits.md"
        yield invalid_case(name, origin, block(method, payload, raw_size), code, 0)
    body, origin = plain_blocks.compress(TEXT), f"written by {PLAIN}"
    yield invalid_case("over-max-output", origin, body, "LIMIT_EXCEEDED", 0, max_output=119)


with clickhouse_engine.running() as engine:
    vectors.write(
        "clickhouse",
        DESCRIPTION,
        decode=decode_cases(engine),
        encode=encode_cases(engine),
        invalid=invalid_cases(engine),
    )
