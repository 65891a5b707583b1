"""Decodes each column codec on one thread, beside the engine reading the same column."""

import time

from measure import best_seconds, print_table
from support import clickhouse_engine
from tightwire import clickhouse

RAW_LEN = 32 << 20
NOISE = "intHash32(number)"
# A type, its width, and the value of row `number`.
DATA = {
    "Times, jittered": ("UInt64", 8, f"1700000000000 + number * 1000 + {NOISE} % 20"),
    "Times, steady": ("UInt32", 4, "1700000000 + number * 10"),
    "Counts": ("UInt32", 4, f"{NOISE} % 5000"),
    "Prices": ("UInt64", 8, f"{NOISE} % 5000 * 100"),
    "Gauge": ("Float64", 8, f"round(20 + 5 * sin(number / 500) + {NOISE} % 3 / 10, 1)"),
}
CASES = [
    ("Delta", "Times, jittered"),
    ("Delta, LZ4", "Times, jittered"),
    ("Delta, ZSTD", "Times, jittered"),
    ("DoubleDelta", "Times, jittered"),
    ("DoubleDelta", "Times, steady"),
    ("T64", "Counts"),
    ("T64('bit')", "Counts"),
    ("T64", "Prices"),
    ("GCD", "Prices"),
    ("Gorilla", "Gauge"),
    ("FPC", "Gauge"),
]


def measure(engine, codec, data):
    kind, width, value = DATA[data]
    select = f"SELECT to{kind}({value}) FROM numbers({RAW_LEN // width})"
    table, file = engine.store(f"{kind} CODEC({codec})", select)
    body = file.read_bytes()
    assert clickhouse.decompress(body) == engine.run(f"SELECT * FROM {table}")

    def read():
        with clickhouse.open(file, threads=1) as reader:
            while reader.read1(1 << 20):
                pass

    contenders = {
        "in memory": lambda: clickhouse.decompress(body, threads=1),
        "file": read,
        "engine": lambda: engine.run(f"SELECT * FROM {table} FORMAT Null"),
    }
    best = best_seconds(contenders, rounds=9, clock=time.process_time)
    rates = [f"{RAW_LEN / seconds / 1e6:,.0f}" for seconds in best.values()]
    size = f"{len(body) / RAW_LEN:.0%}"
    return f"`{codec}`", f"{data}, {kind}", size, *rates, f"{best['engine'] / best['file']:.2f}x"


def main():
    with clickhouse_engine.running() as engine:
        engine.run("SET allow_suspicious_codecs = 1, max_threads = 1")
        print_table(
            "Column codecs: MB/s of raw data on one thread, checksums included",
            ["Codec", "Data", "Size", "In memory", "From the file", engine.name, "Ratio"],
            (measure(engine, *case) for case in CASES),
        )


if __name__ == "__main__":
    main()
