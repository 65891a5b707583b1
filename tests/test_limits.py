"""Past each limit in docs/limits.md comes a clear refusal, under a cap on memory and CPU time."""

import functools
import json
import random
import struct
import subprocess
import sys
import zlib

import pytest

from support import plain_blocks, venice
from support.paths import CLI
from tightwire import clickhouse

GIB = 1 << 30
# A runaway dies of these. They are not a measure of speed.
CAPS = f"ulimit -d {200 << 10}; ulimit -t 20"
LAG = "lag --value v --partition-by k --order-by t --sorted-by t"
AUDIT = "vtp audit --reader-version 13 --json"


def capped(script, folder, data=b""):
    """Runs a script with `data` in the file `input`. Returns its status and all it printed."""
    (folder / "input").write_bytes(data)
    tools = f'tightwire() {{ "{CLI}" "$@"; }}; python() {{ "{sys.executable}" "$@"; }}'
    command = ["bash", "-c", f"{CAPS}; {tools}; {script}"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return done.returncode, done.stdout.decode(errors="replace")


def endless(start, size):
    """A command that prints `start` and then `size` bytes more on the same line."""
    return f"{{ printf '%s' '{start}'; head -c {size} /dev/zero | tr '\\0' a; }}"


@functools.cache
def zlib_bomb():
    """About 1 MB that inflates to 1 GiB. It stops short of its end, which nobody should reach."""
    stream = zlib.compressobj()
    first, later = (stream.compress(bytes(1 << 20)) + stream.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    return first + later * 1023


def zstd_bomb():
    return clickhouse.compress(bytes(64 << 20), method="zstd", block_size=64 << 20) * 100


def kcat_line(**fields):
    line = {"topic": "t", "partition": 0, "offset": 0, "key": "k", "payload": "v"} | fields
    return json.dumps(line).encode() + b"\n"


def many_partitions():
    record = venice.put(14)
    return b"".join(venice.kcat_line("t", number, 0, *record) for number in range(50_001))


def many_series():
    return b"".join(b'{"k":%d,"t":1,"v":1}\n' % number for number in range(300_000))


REFUSALS = {
    "block size": (
        "tightwire clickhouse decompress input",
        lambda: plain_blocks.block(plain_blocks.LZ4, b"\x10a", GIB + 1),
        "raw size is at most 1073741824",
    ),
    "block output": (
        "tightwire clickhouse decompress input --max-output 32M",
        zstd_bomb,
        "max_output is 33554432",
    ),
    "body output": (
        "python -c 'import tightwire as t; t.clickhouse.decompress(open(0, \"rb\").read())' <input",
        zstd_bomb,
        "max_output is 1073741824",
    ),
    "codec chain": (
        "tightwire clickhouse decompress input",
        lambda: plain_blocks.block(0x91, bytes([17] + [plain_blocks.NONE] * 17), 1),
        "at most 16 codecs",
    ),
    "value length": (
        "tightwire mysql decompress input --max-output 1M",
        lambda: struct.pack("<I", GIB - 1) + zlib_bomb(),
        "LIMIT_EXCEEDED",
    ),
    "value content": (
        "tightwire mysql decompress input",
        lambda: struct.pack("<I", 1000) + zlib_bomb(),
        "LENGTH_MISMATCH",
    ),
    "value data": ("truncate -s 1G input; tightwire mysql compress input", bytes, "LIMIT_EXCEEDED"),
    "value file": (
        "truncate -s 3G input; tightwire mysql decompress input",
        bytes,
        "LIMIT_EXCEEDED",
    ),
    "position number": (
        "tightwire mysql position input",
        lambda: b"FilePos/log:" + b"9" * 1_000_000,
        "CORRUPT",
    ),
    "position tag": (
        "tightwire mysql position input",
        lambda: b"MySQL56/0b6f1c52-9d3e-11f0-8a47-42010a800007:" + b"a" * 1_000_000 + b":1",
        "CORRUPT",
    ),
    "dump line": (f"""{endless('{"topic":"', "300M")} | tightwire {AUDIT}""", bytes, "LIMIT_EXC"),
    "dump headers": (
        f"tightwire {AUDIT} input",
        lambda: kcat_line(headers=[""] * 1_000_000),
        "LIMIT_EXCEEDED",
    ),
    "dump topic": (f"tightwire {AUDIT} input", lambda: kcat_line(topic="t" * 250), "249"),
    "dump nesting": (f"tightwire {AUDIT} input", lambda: b'{"a":' + b"[" * 1_000_000, "128"),
    "dump partitions": (f"tightwire {AUDIT} input", many_partitions, "LIMIT_EXCEEDED"),
    "inspected file": ("truncate -s 2G input; tightwire inspect input", bytes, "LIMIT_EXCEEDED"),
    "inspected content": ("tightwire inspect input --max-output 1M", zstd_bomb, "LIMIT_EXCEEDED"),
    "inspected hex dump": (
        "tightwire inspect input",
        lambda: b"00000000  " + b"00 " * 16 + b" |................|\n*\n7ffffff0\n",
        "LIMIT_EXCEEDED",
    ),
    "lag state": (f"tightwire {LAG} input -o out --max-state-bytes 8M", many_series, "LIMIT_EXC"),
    "lag line": (f"""{endless('{"k":"', "300M")} | tightwire {LAG}""", bytes, "LIMIT_EXCEEDED"),
    "lag nesting": (
        f"tightwire {LAG} input",
        lambda: b'{"t":1,"v":1,"k":' + b"[" * 1_000_000,
        "row 1",
    ),
}


@pytest.mark.parametrize("limit", REFUSALS)
def test_refuses(limit, tmp_path):
    script, make_input, cause = REFUSALS[limit]
    status, printed = capped(script, tmp_path, make_input())
    assert status == 1, printed[-2000:]
    assert cause in printed, printed[-2000:]
    assert "out of memory" not in printed


def test_fpc_takes_memory_for_its_values_and_not_for_its_level(tmp_path):
    pairs = b"".join(b"\0" + random.Random(seed).randbytes(16) for seed in range(4096))
    block = plain_blocks.block(0x98, bytes([8, 28]) + pairs, 65536)
    status, printed = capped("tightwire clickhouse decompress input | wc -c", tmp_path, block)
    assert (status, printed) == (0, "65536\n")


def test_the_cap_on_memory_holds(tmp_path):
    status, printed = capped("python -c 'bytearray(300 << 20)'", tmp_path)
    assert (status, printed.split()[-1]) == (1, "MemoryError")
