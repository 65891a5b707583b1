"""Streaming lag beside chdb, DuckDB and Polars: peak memory and CPU time, each in its own process.

Every contender reads the same Parquet file and must arrive at the same sum of deltas.
"""

import os
import pathlib
import random
import resource
import subprocess
import sys

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from measure import print_table
from support.paths import TOOLS
from support.process import peak_memory

CONTENDERS = pathlib.Path(__file__).with_name("lag_contenders.py")
OURS = ["tightwire", "tightwire_default_pool", "tightwire_2048_rows", "tightwire_default_reader"]
NAMES = [*OURS, "chdb", "duckdb", "polars", "polars_by_metric"]
ROWS, METRICS, ROW_GROUP = 3_000_000, 10, 100_000
LABELS = ["cluster", "namespace", "service", "pod", "container", "node", "zone", "version"]


def write_samples(path, series, rows):
    """Counters in the order of (metric, time). Each scrape visits the series in a new order."""
    rng = random.Random(1)
    words = [f"{rng.getrandbits(100):025x}" for _ in range(200)]
    attributes = pa.array(
        ",".join(f"{label}={rng.choice(words)}" for label in LABELS) + f",id={number}"
        for number in range(series)
    )
    scrapes = (rng.sample(range(series), series) for _ in range(10 * ROW_GROUP // series))
    visits = pa.array(number for scrape in scrapes for number in scrape)
    per_metric = rows // METRICS

    def row_group(start):
        numbers = visits.slice(start % len(visits), ROW_GROUP)
        scrape = pc.divide(pa.arange(start % per_metric, start % per_metric + ROW_GROUP), series)
        return pa.table(
            {
                "metric": pa.repeat(f"requests_{start // per_metric}_total", ROW_GROUP),
                "attributes": attributes.take(numbers),
                "time": pc.add(pc.multiply(scrape, 15), 1_700_000_000).cast(pa.timestamp("s")),
                "value": pc.multiply(pc.multiply(scrape, scrape), numbers).cast(pa.float64()),
            }
        )

    with pq.ParquetWriter(path, row_group(0).schema) as writer:
        for start in range(0, rows, ROW_GROUP):
            writer.write_table(row_group(start))


def samples(series, rows):
    path = TOOLS / "lag" / f"{series}-series-{rows}-rows.parquet"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_samples(path.with_suffix(".partial"), series, rows)
        path.with_suffix(".partial").rename(path)
    return path


def measure(name, path):
    """The contender's answer, its peak MiB and its CPU seconds."""

    def cpu_seconds():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = cpu_seconds()
    done, peak = peak_memory([sys.executable, CONTENDERS, name, path], stdout=subprocess.PIPE)
    done.check_returncode()
    return float(done.stdout), peak, cpu_seconds() - before


def compare(series, rounds=3):
    path = samples(series, ROWS)
    runs = [{name: measure(name, path) for name in NAMES} for _ in range(rounds)]
    answers = {answer for run in runs for answer, _, _ in run.values()}
    assert len(answers) == 1, runs
    peak = {name: min(run[name][1] for run in runs) for name in NAMES}
    cpu = {name: min(run[name][2] for run in runs) for name in NAMES}

    def line(name):
        memory_ratio, cpu_ratio = peak[name] / peak["tightwire"], cpu[name] / cpu["tightwire"]
        return (
            name,
            f"{peak[name]:.0f}",
            f"{memory_ratio:.1f}",
            f"{cpu[name]:.2f}",
            f"{cpu_ratio:.2f}",
        )

    print_table(
        f"Lag over {ROWS:,} rows, {METRICS} metrics of {series:,} series",
        ["", "Peak MiB", "Times ours", "CPU seconds", "Times ours"],
        map(line, NAMES),
    )


def scale(series):
    def line(rows):
        _, peak, cpu = measure("tightwire", samples(series, rows))
        return f"{rows:,}", f"{peak:.0f}", f"{cpu:.2f}"

    print_table(
        f"tightwire at ten times the rows, {series:,} series",
        ["Rows", "Peak MiB", "CPU seconds"],
        map(line, [ROWS, 10 * ROWS]),
    )


def import_time():
    timed = "import time; s = time.perf_counter(); import tightwire; print(time.perf_counter() - s)"
    best = min(float(subprocess.check_output([sys.executable, "-c", timed])) for _ in range(10))
    print(f"\nimport tightwire: {best * 1000:.1f} ms")


if __name__ == "__main__":
    # The test packages are installed without bytecode, and compiling them is not to be timed.
    os.environ.update(
        PYTHONPYCACHEPREFIX=str(TOOLS / "lag" / "bytecode"), PYTHONDONTWRITEBYTECODE=""
    )
    compare(1_000)
    compare(100_000)
    scale(1_000)
    import_time()
