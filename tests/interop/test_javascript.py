"""The npm package against a real server, and against Python."""

import json
import random

import pytest

import tightwire
from support import plain_blocks, vectors
from support.javascript import each_backend, run_tests
from support.process import run
from tightwire import clickhouse


@each_backend
def test_the_server_stores_blocks_from_javascript(clickhouse_url, backend):
    run_tests("js/tests/server/insert.test.mjs", backend, CLICKHOUSE_URL=clickhouse_url)


def outcomes_in_javascript(bodies, backend):
    command = ["node", "js/tests/support/outcomes.mjs"]
    lines = "\n".join(body.hex() for body in bodies).encode()
    return json.loads(run(command, env={"TIGHTWIRE_BACKEND": backend}, input=lines))


def outcome_in_python(body):
    try:
        return vectors.digest(clickhouse.decompress(body))
    except tightwire.Error as error:
        return {"code": error.code, "offset": error.offset}


def damaged_blocks(method, count):
    """Blocks with a right checksum, so that the damage reaches the decoder."""
    rng = random.Random(method)
    words = ['{"id":', "alpha", "27", "395", "},\n", "é", "0"]
    for seed in range(count):
        raw = vectors.build({"seed": seed, "length": rng.randrange(1, 1500), "words": words})
        body = clickhouse.compress(raw, method=method)
        payload, raw_size = bytearray(body[25:]), len(raw)
        at = rng.randrange(len(payload))
        match rng.randrange(5):
            case 0:
                del payload[at:]
            case 1:
                raw_size += rng.choice([-1, 1, 1 << 20])
            case _:
                payload[at] ^= 1 << rng.randrange(8)
        yield plain_blocks.block(body[16], bytes(payload), raw_size)


@each_backend
@pytest.mark.parametrize("method", ["lz4", "zstd"])
def test_damaged_blocks_end_as_in_python(backend, method):
    bodies = list(damaged_blocks(method, 3000))
    assert outcomes_in_javascript(bodies, backend) == list(map(outcome_in_python, bodies))


@each_backend
def test_every_field_of_a_zstd_header_is_checked(backend):
    def block(header):
        frame = bytes.fromhex(f"28b52ffd {header} 210000") + b"rows"
        return plain_blocks.block(plain_blocks.ZSTD, frame, 4)

    corrupt, mismatch = ({"code": code, "offset": 0} for code in ("CORRUPT", "LENGTH_MISMATCH"))
    expected = {
        block("80 00 04000000"): vectors.digest(b"rows"),
        block("88 00 04000000"): corrupt,  # The reserved bit.
        block("81 00 07 04000000"): corrupt,  # A dictionary.
        block("80 00 00000000"): corrupt,
        block("80 00 03000000"): corrupt,
        block("80 00 05000000"): mismatch,
    }
    assert outcomes_in_javascript(expected, backend) == list(expected.values())
    assert list(map(outcome_in_python, expected)) == list(expected.values())


def test_wasm_survives_the_largest_zstd_window():
    """33 KB that declare 1 GiB of output and of window, and hold a little more."""
    header = bytes.fromhex("28b52ffd00a0")
    run_of_zeros = (128 << 10 << 3 | 0b010).to_bytes(3, "little") + b"\0"
    frame = header + run_of_zeros * 8200 + b"\1\0\0"
    bodies = [plain_blocks.block(plain_blocks.ZSTD, frame, 1 << 30), clickhouse.compress(b"rows")]
    expected = [{"code": "LENGTH_MISMATCH", "offset": 0}, vectors.digest(b"rows")]
    assert outcomes_in_javascript(bodies, "wasm") == expected


COMPRESS_AT_EVERY_LEVEL = """
import { readFileSync } from "node:fs";
import { clickhouse } from "tightwire";
const raw = readFileSync(0);
for (let level = 1; level <= 22; level++) {
  process.stdout.write(clickhouse.compressSync(raw, { method: "zstd", level, blockSize: 1 << 22 }));
}
"""


# The library picks its match finder by level and size. The largest size outgrows a level's window.
@pytest.mark.parametrize("length", [10_000, 100_000, 200_000, 2_200_000])
def test_zstd_in_wasm_writes_the_bytes_of_python_at_every_level(length):
    words = ['{"id":', "alpha", "27", "395", "},\n", "é", "0"]
    raw = (vectors.build({"seed": 1, "length": 20_000, "words": words}) * 110)[:length]
    command = ["node", "--input-type=module", "-e", COMPRESS_AT_EVERY_LEVEL]
    written = run(command, env={"TIGHTWIRE_BACKEND": "wasm"}, input=raw)
    options = {"method": "zstd", "block_size": 1 << 22}
    bodies = [clickhouse.compress(raw, level=level, **options) for level in range(1, 23)]
    assert vectors.digest(written) == vectors.digest(b"".join(bodies))
