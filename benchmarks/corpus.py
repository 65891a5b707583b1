"""Seeded sample data. Usage: corpus.py FOLDER [MiB] writes each NAME.bin that is missing."""

import datetime
import functools
import itertools
import json
import pathlib
import random
import struct
import sys
import uuid

from row_tables import TABLES
from tightwire import clickhouse

AREAS = "account basket billing catalog checkout delivery inbox media offers reviews".split()  # noqa: SIM905
ACTIONS = ["view", "scroll", "request", "filter", "save", "sign_in", "pay", "share", "fail"]
REGIONS = ["US", "IN", "DE", "BR", "GB", "JP", "FR", "MX", "KR", "SE", "IT", "ZA"]
SYSTEMS = [
    "Windows NT 10.0; Win64; x64",
    "Linux; Android 15; Pixel 9",
    "Macintosh; Intel Mac OS X 14_6",
    "X11; CrOS x86_64 14541.0.0",
]
OUTCOMES = ["finished", "queued", "cached", "rejected"]
NATIVE_BLOCK_BYTES = 4 << 20


def _zipf(rng, choices):
    """An endless stream in which early choices are common, as in real traffic."""
    weights = list(itertools.accumulate(rank**-0.7 for rank in range(1, len(choices) + 1)))
    while True:
        yield from rng.choices(choices, cum_weights=weights, k=1024)


def _events(rng):
    """Web analytics rows: a clock, random ids, returning visitors and templated text."""
    browsers = [
        f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) "
        f"Chrome/{release}.0.{rng.randrange(7000)}.0 Safari/537.36"
        for release in range(140, 130, -1)
        for system in SYSTEMS
    ]
    profiles = zip(range(20_000), _zipf(rng, REGIONS), _zipf(rng, browsers), strict=False)
    visitors = _zipf(rng, [(rng.getrandbits(30), rng.randbytes(4), *p[1:]) for p in profiles])
    areas, actions, outcomes = (_zipf(rng, words) for words in (AREAS, ACTIONS, OUTCOMES))
    millis = 1_790_000_000_000
    for visitor, address, region, browser in visitors:
        millis += rng.randrange(25)
        yield {
            "time": millis,
            "request_id": rng.randbytes(16),
            "visitor": visitor,
            "action": next(actions),
            "path": f"/shop/{next(areas)}/{rng.randrange(90_000)}?from={next(areas)}",
            "status": 200 if rng.random() < 0.85 else rng.choice([201, 304, 403, 503]),
            "elapsed_ms": round(rng.expovariate(1 / 30), 3),
            "address": address,
            "region": region,
            "browser": browser,
            "note": f"{next(areas)} job {next(outcomes)} in queue {rng.randrange(4)} "
            f"on worker-{rng.randrange(40)}",
        }


def _json(rng):
    for row in _events(rng):
        time = datetime.datetime.fromtimestamp(row["time"] / 1000, datetime.UTC)
        row["time"] = time.strftime("%F %T.%f")[:-3]
        row["request_id"] = str(uuid.UUID(bytes=row["request_id"], version=4))
        row["address"] = ".".join(map(str, row["address"]))
        yield json.dumps(row, separators=(",", ":")).encode() + b"\n"


def _binary(value):
    match value:
        case int():
            return struct.pack("<q" if value > 0xFFFF else "<H", value)
        case float():
            return struct.pack("<d", value)
        case str():
            return bytes([len(value)]) + value.encode()
    return value


def _rowbinary(rng):
    for row in _events(rng):
        yield b"".join(map(_binary, row.values()))


def _columnar(rng):
    events = _events(rng)
    while True:
        rows = list(itertools.islice(events, 8192))
        for column in ("time", "visitor", "action", "status", "elapsed_ms", "address", "region"):
            yield b"".join(_binary(row[column]) for row in rows)


def _native(table, _rng):
    """What `insert_rows` sends for a table of the benchmarks of rows, which has its own seed."""
    structure, make_rows = TABLES[table]
    row_bytes = len(clickhouse.encode_rows(structure, make_rows(1000))) // 1000
    rows = make_rows(sys.maxsize)
    while True:
        block = itertools.islice(rows, NATIVE_BLOCK_BYTES // row_bytes)
        yield clickhouse.encode_rows(structure, block)


def _text(rng):
    letters = _zipf(rng, "etaoinshrdlcumwfgypbvk")
    lengths = (2 + min(rank.bit_length() // 2 + rng.randrange(3), 9) for rank in range(12_000))
    words = ["".join(itertools.islice(letters, length)) for length in lengths]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    while True:
        sentence = rng.choices(words, cum_weights=weights, k=rng.randrange(5, 25))
        yield f"{' '.join(sentence).capitalize()}.\n".encode()


def _random(rng):
    while True:
        yield rng.randbytes(1 << 16)


KINDS = {
    "json": _json,
    "rowbinary": _rowbinary,
    "columnar": _columnar,
    **{f"native-{table}": functools.partial(_native, table) for table in TABLES},
    "text": _text,
    "random": _random,
}


def generate(kind, size):
    """Whole rows of one kind, at least `size` bytes of them."""
    data = bytearray()
    pieces = KINDS[kind](random.Random(kind))
    while len(data) < size:
        data += next(pieces)
    return bytes(data)


def write_missing(folder, mebibytes=32):
    folder.mkdir(parents=True, exist_ok=True)
    for kind in KINDS:
        if not (path := folder / f"{kind}.bin").exists():
            path.write_bytes(generate(kind, mebibytes << 20))


if __name__ == "__main__":
    write_missing(pathlib.Path(sys.argv[1]), *map(int, sys.argv[2:]))
