"""What tiering costs the writers of a table, and how it scales with rows and chunks."""

import contextlib
import functools
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from measure import print_table
from support import tiering as databases
from support.process import peak_memory
from support.tiering import COLUMNS, DAY, EVENTS, NO_TRUNCATE, Pair

HOT, LATE = "2021-06-01Z", "2020-01-20Z"
ROUNDS = 101


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def create_table(name, days):
    bounds = [date(2020, 1, 20) - n * DAY for n in range(-1, days)]
    statements = [
        f"CREATE TABLE {name} ({COLUMNS}) PARTITION BY RANGE (at)",
        f"CREATE TABLE {name}_live PARTITION OF {name}"
        " FOR VALUES FROM ('2021-01-01') TO (MAXVALUE)",
    ]
    statements += [
        f"CREATE TABLE {name}_{n} PARTITION OF {name}"
        f" FOR VALUES FROM ('{bounds[n + 1]} 00:00Z') TO ('{bounds[n]} 00:00Z')"
        for n in range(days)
    ]
    return ";".join(statements)


def throughput(pair):
    """The server runs the loops, so that no client's overhead hides a difference."""
    pair.both(f"{create_table('events', 30)}; {create_table('plain', 30)}")
    pair.subscribe(f"FOR TABLE events, plain WITH ({NO_TRUNCATE})", copy=False)
    pair.manage()
    pair.disconnect_subscriber()
    pair.hot.execute("CREATE SEQUENCE ids")
    singly = (
        "DO $$BEGIN FOR n IN 1..1000 LOOP"
        " INSERT INTO {0} VALUES (nextval('ids'), '{1}', 'note'); COMMIT; END LOOP; END$$"
    )
    batch = "INSERT INTO {0} SELECT nextval('ids'), '{1}', 'note' FROM generate_series(1, 1000)"
    rows = []
    for name, statement, at in [
        ("Hot chunk, 1 row a transaction", singly, HOT),
        ("Hot chunk, 1,000 rows a statement", batch, HOT),
        ("Marked chunk, 1 row a transaction", singly, LATE),
        ("Marked chunk, 1,000 rows a statement", batch, LATE),
    ]:
        times = {"plain": [], "events": []}
        for n in range(ROUNDS):
            for table in sorted(times, reverse=n % 2):
                insert = functools.partial(pair.hot.execute, statement.format(table, at))
                times[table].append(seconds(insert))
        ratio = statistics.median(a / b for a, b in zip(*times.values(), strict=True))
        rates = [f"{1000 / statistics.median(each):,.0f}" for each in times.values()]
        rows.append([name, *rates, f"{ratio:.2f}"])
    print_table("Inserts, in rows a second", ["Into", "No policy", "Policy", "Ratio"], rows)


def longest_insert(pair, meanwhile):
    done = threading.Event()

    def write():
        longest = 0
        with pair.hot_cluster.connect(pair.name) as writer:
            insert = "INSERT INTO events VALUES (txid_current(), now())"
            while not done.wait(0.001):
                longest = max(longest, seconds(lambda: writer.execute(insert)))
        return longest

    with ThreadPoolExecutor() as pool:
        longest = pool.submit(write)
        try:
            meanwhile()
        finally:
            done.set()
    return f"{longest.result() * 1000:.0f} ms"


def waits(pair):
    pair.both(create_table("events", 30))
    pair.subscribe(copy=False)
    tiering = pair.manage()

    def try_behind_a_reader_of(table):
        with pair.hot.transaction():
            pair.hot.execute(f"SELECT FROM {table}")
            for _ in range(10):
                assert not tiering.tier_chunk("events_0")

    def drop_all():
        databases.wait_until(lambda: not tiering.run())

    cases = {
        "No driver": lambda: time.sleep(2),
        "A long query holds the table": lambda: try_behind_a_reader_of("events"),
        "A long query holds the chunk": lambda: try_behind_a_reader_of("events_0"),
        "30 chunks are dropped": drop_all,
    }
    rows = [[name, longest_insert(pair, case)] for name, case in cases.items()]
    print_table("Hot inserts, with a lock timeout of 100 ms", ["While", "Longest insert"], rows)


def command(pair, *arguments):
    line = [sys.executable, "-m", "tightwire.tiering", "--dsn", pair.hot_dsn, "--cold"]
    start = time.perf_counter()
    done, mebibytes = peak_memory([*line, pair.cold_dsn, *arguments], stdout=subprocess.DEVNULL)
    done.check_returncode()
    return [f"{time.perf_counter() - start:.1f} s", f"{mebibytes:.0f} MiB"]


def by_rows(pair, count):
    pair.both(
        f"{EVENTS}; INSERT INTO jan SELECT n, '{LATE}', md5(n::text)"
        f" FROM generate_series(1, {count}) n"
    )
    pair.subscribe(copy=False)
    pair.manage()
    for verb in ("tier-chunk", "untier-chunk"):
        yield [f"`{verb}`, {count:,} rows", *command(pair, verb, "jan")]


def by_chunks(pair, count):
    pair.both(create_table("events", count))
    pair.subscribe(copy=False)
    tiering = pair.tiering()
    tiering.install()
    tiering.add_policy("events", after=DAY, slot=pair.name)
    yield [f"`status`, {count:,} chunks", *command(pair, "status")]


def main():
    with databases.clusters() as clusters:

        def fresh():
            return contextlib.closing(Pair(*clusters))

        for benchmark in (throughput, waits):
            with fresh() as pair:
                benchmark(pair)
        rows = []
        for case, count in [
            (by_rows, 10**5),
            (by_rows, 10**6),
            (by_chunks, 100),
            (by_chunks, 1000),
        ]:
            with fresh() as pair:
                rows += case(pair, count)
        print_table("The command, start-up included", ["Command", "Time", "Peak memory"], rows)


if __name__ == "__main__":
    main()
