"""Checking a MergeTree part, beside the server's CHECK TABLE on the same files.

TIGHTWIRE_PART_GIB=10 also writes a part of that size, and measures the command's memory on it.
"""

import os
import subprocess
import time

from measure import best_seconds, print_table
from support import clickhouse_server, parts
from support.paths import CLI
from support.process import peak_memory
from tightwire import inspect

EVENTS = {
    "id": ("UInt64", "n"),
    "time": ("DateTime", "1700000000 + intDiv(n, 50)"),
    "user": ("UInt64", "cityHash64(h % 100000)"),
    "page": ("String", "concat('https://example.com/item/', toString(h % 50000), '?ref=home')"),
    "country": ("LowCardinality(String)", "toString(h % 190)"),
    "price": ("Nullable(Float64)", "if(h % 4 = 0, NULL, h % 10000 / 100)"),
    "tags": ("Array(UInt16)", "arrayMap(i -> (h + i) % 500, range(h % 4))"),
}
WITH_CODECS = EVENTS | {
    "id": ("UInt64 CODEC(Delta, ZSTD)", "n"),
    "time": ("DateTime CODEC(DoubleDelta, LZ4)", EVENTS["time"][1]),
    "price": ("Nullable(Float64) CODEC(Gorilla, LZ4)", EVENTS["price"][1]),
}
LZ4, ZSTD = (f"{parts.WIDE}, default_compression_codec = '{name}'" for name in ("LZ4", "ZSTD(1)"))
CASES = {
    "Wide, LZ4": (EVENTS, LZ4, 3_000_000),
    "Wide, ZSTD": (EVENTS, ZSTD, 3_000_000),
    "Wide, column codecs": (WITH_CODECS, LZ4, 3_000_000),
    # The table is partitioned by `id > 1e15`.
    "Wide, one column": ({"id": ("UInt64", "h % 1000000000000000")}, LZ4, 10_000_000),
    "Compact, 10,000 rows": (EVENTS, parts.COMPACT, 10_000),
    # With the default settings, a part of more than 10 MiB before compression is wide.
    "Compact, 100,000 rows": (EVENTS, parts.COMPACT, 100_000),
}


def one_part(server, columns, settings, rows):
    table = parts.Table(server, columns, settings)
    if len(table.insert(rows).parts()) > 1:
        table.run("OPTIMIZE TABLE {t} FINAL")
    return table


def compare(server, columns, settings, rows):
    table = one_part(server, columns, settings, rows)
    folder = table.part
    report = inspect(folder)
    assert (report["findings"], table.passes_check()) == ([], True)
    contenders = {"server": table.passes_check, "ours": lambda: inspect(folder)}
    wall = best_seconds(contenders, rounds=9)
    cpu = best_seconds({"ours": contenders["ours"]}, rounds=5, clock=time.process_time)
    table.run("DROP TABLE {t} SYNC")
    milliseconds = [f"{it * 1e3:.1f} ms" for it in (wall["server"], wall["ours"], cpu["ours"])]
    speed = f"{wall['server'] / wall['ours']:.1f}x"
    return [f"{report['size'] / 1e6:.1f} MB", *milliseconds, speed]


def measure_memory(server, gibibytes):
    """Many columns that do not compress, so that eight threads could be busy."""
    columns = {f"c{at}": ("FixedString(256)", "randomFixedString(256)") for at in range(16)}
    table = parts.Table(server, {"id": ("UInt64", "n")} | columns, parts.WIDE)
    table.insert(int(gibibytes * 2**30) // 4096)
    table.run("OPTIMIZE TABLE {t} FINAL", receive_timeout=3600)
    done, mebibytes = peak_memory([CLI, "inspect", table.part], stdout=subprocess.PIPE)
    print(f"\n{done.stdout.decode()}The command's peak: {mebibytes:.0f} MiB")


def main():
    with clickhouse_server.private() as server:
        rows = [[name, *compare(server, *case)] for name, case in CASES.items()]
        columns = ["Part", "Size", "CHECK TABLE", "tightwire", "Its CPU time", "Speed"]
        print_table("Checking a part that is in the page cache", columns, rows)
        if gibibytes := os.environ.get("TIGHTWIRE_PART_GIB"):
            measure_memory(server, float(gibibytes))


if __name__ == "__main__":
    main()
