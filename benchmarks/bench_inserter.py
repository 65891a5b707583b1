"""Rows added to an inserter one at a time, beside the same rows in one `insert_rows`."""

import functools
import sys
import time

from measure import best_seconds, print_table
from row_tables import NARROW, TABLES
from support import clickhouse_server
from support.process import peak_memory
from tightwire import clickhouse

# With a pause, `on_flush` stands in for a server that is slower than the producer.
FEEDER = """
import sys, time
from tightwire import clickhouse
url, table, count, pause = sys.argv[1:]
client = clickhouse.Client(url)
with client.inserter(table, on_flush=lambda *_: time.sleep(float(pause))) as inserter:
    for number in range(int(count)):
        inserter.add((number, number % 1000, number / 7), number)
"""


def add_each(client, table, rows):
    with client.inserter(table) as inserter:
        for row in rows:
            inserter.add(row)


def insert_generated(client, table, rows):
    client.insert_rows(table, (row for row in rows))


def compare_cpu(url):
    client = clickhouse.Client(url)
    for name, (structure, make_rows) in TABLES.items():
        with clickhouse_server.table(url, structure, "Null") as table:
            names = [row["name"] for row in client.query_rows(f"DESCRIBE {table}")]
            tuples = list(make_rows())
            dicts = [dict(zip(names, row, strict=True)) for row in tuples]
            for kind, rows in {"tuples": tuples, "dicts": dicts}.items():
                contenders = {
                    "list": functools.partial(client.insert_rows, table, rows),
                    "generator": functools.partial(insert_generated, client, table, rows),
                    "add": functools.partial(add_each, client, table, rows),
                }
                best = best_seconds(contenders, rounds=7, clock=time.process_time)
                ratios = (f"{best['add'] / best[peer]:.2f}" for peer in ("list", "generator"))
                added = f"{best['add'] / len(rows) * 1e9:,.0f} ns"
                yield f"{name}, {len(names)} columns, {kind}", added, *ratios


def measure_memory(url):
    with clickhouse_server.table(url, NARROW, "Null") as table:
        for count, pause in [(10**6, 0), (10**7, 0), (10**7, 0.1)]:
            done, peak = peak_memory([sys.executable, "-c", FEEDER, url, table, count, pause])
            done.check_returncode()
            yield f"{count:,}", f"{pause} s", f"{peak:.0f} MiB"


if __name__ == "__main__":
    with clickhouse_server.running() as url:
        columns = ["Rows", "CPU for each", "Over `insert_rows` of a list", "Of a generator"]
        print_table("The inserter's CPU time", columns, compare_cpu(url))
        columns = ["Rows", "Pause after each batch", "Peak memory"]
        print_table("The inserter's memory", columns, measure_memory(url))
