"""Compresses sample rows, checks them, and prints size and speed."""

import functools
import zlib

import corpus
import tightwire
from measure import best_seconds
from tightwire import clickhouse

rows = corpus.generate("json", 16 << 20)
count, megabytes = rows.count(b"\n"), len(rows) / 1e6
codecs = {
    "LZ4 blocks": (clickhouse.compress, clickhouse.decompress),
    "ZSTD blocks": (functools.partial(clickhouse.compress, method="zstd"), clickhouse.decompress),
    "zlib, to compare": (zlib.compress, zlib.decompress),
}

print(f"\n{count:,} JSON rows, {megabytes:.1f} MB\n")
print(f"{'':16}{'size':>10}{'ratio':>8}{'compress':>14}{'decompress':>14}")
for name, (compress, decompress) in codecs.items():
    body = compress(rows)
    if decompress(body) != rows:
        raise SystemExit(f"{name}: the rows changed")
    work = {"in": functools.partial(compress, rows), "out": functools.partial(decompress, body)}
    speeds = (f"{megabytes / took:9,.0f} MB/s" for took in best_seconds(work, rounds=3).values())
    print(f"{name:16}{len(body) / 1e6:7.1f} MB{len(rows) / len(body):8.1f}", *speeds, sep="")

print("\nEvery row came back unchanged. With one bit flipped:")
damaged = bytearray(clickhouse.compress(rows))
damaged[-1] ^= 1
try:
    clickhouse.decompress(damaged)
except tightwire.Error as error:
    print(error)
else:
    raise SystemExit("the damage went unnoticed")
