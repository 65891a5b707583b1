"""No row is lost under late writes, a stalling subscriber, rival drivers or a killed one.

TIGHTWIRE_STRESS_DROPS sets how many chunks each stress run drops.
"""

import collections
import contextlib
import itertools
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import psycopg
import pytest

import tightwire
from support.paths import ROOT
from support.tiering import COLUMNS, DAY, FLAT_EVENTS, VIA_ROOT, drop, rows, value
from tightwire.tiering import Comparison

pytest_plugins = ["support.tiering_fixtures"]

WORKING_SET = 8
DROPS = int(os.environ.get("TIGHTWIRE_STRESS_DROPS", "24"))


def day(number):
    return f"{date(2019, 1, 1) + number * DAY} 00:00Z"


def create_days(pair, count):
    """Partitions `day_0` and on, of one row each, which replicate into one plain table."""
    pair.hot.execute(
        f"CREATE TABLE events ({COLUMNS}) PARTITION BY RANGE (at);"
        "CREATE TABLE live PARTITION OF events FOR VALUES FROM ('2021-01-01Z') TO (MAXVALUE)"
    )
    pair.cold.execute(FLAT_EVENTS)
    pair.subscribe(VIA_ROOT, copy=False)
    for n in range(count):
        pair.hot.execute(
            f"CREATE TABLE day_{n} PARTITION OF events"
            f" FOR VALUES FROM ('{day(n)}') TO ('{day(n + 1)}');"
            f"INSERT INTO events VALUES (0, '{day(n)}')"
        )


class Stress:
    """Drops days while others write to them. A write is lost if it is not cold by the drop.

    Each write has an id. An insert adds a row with it, and an update adds it to row 0's note.
    """

    def __init__(self, pair, tiering, days, updates=False):
        self.pair, self.tiering, self.updates = pair, tiering, updates
        self.remaining = list(range(days))
        self.committed = collections.defaultdict(lambda: {0})
        self.cold_at_drop = {}
        self.ids = itertools.count(1)

    def write(self, n, through_parent, delay=0, open_for=0):
        table, new_id = "events" if through_parent else f"day_{n}", next(self.ids)
        statement = f"INSERT INTO {table} VALUES ({new_id}, '{day(n)}')"
        if self.updates and new_id % 4:
            row_0 = f"id = 0 AND at = '{day(n)}'"
            statement = f"UPDATE {table} SET note = concat(note, ' {new_id}') WHERE {row_0}"
        gone = psycopg.errors.CheckViolation, psycopg.errors.UndefinedTable
        with contextlib.suppress(*gone), self.pair.hot_cluster.connect(self.pair.name) as writer:
            time.sleep(delay)
            with writer.transaction():
                written = writer.execute(statement).rowcount
                time.sleep(open_for)
            if written:
                self.committed[n].add(new_id)

    def tier(self, n):
        if self.tiering.tier_chunk(f"day_{n}"):
            cold = self.pair.cold.execute("SELECT id, note FROM events WHERE at = %s", [day(n)])
            ids = {int(it) for row_id, note in cold for it in [row_id, *(note or "").split()]}
            self.cold_at_drop.setdefault(n, ids)

    def round(self, rng, writers, drivers):
        """One late write comes before the two drivers start, and four race with them."""
        oldest = self.remaining[:WORKING_SET]
        self.write(rng.choice(oldest), rng.random() < 0.5)
        tasks = [
            writers.submit(
                self.write, n, rng.random() < 0.5, rng.uniform(0, 0.1), rng.uniform(0, 0.03)
            )
            for n in rng.choices(oldest, k=4)
        ]
        tasks += [drivers.submit(self.tier, n) for n in [oldest[0], *oldest]]
        for task in tasks:
            task.result()
        self.remaining = [n for n in self.remaining if n not in self.cold_at_drop]

    def count_lost(self):
        return sum(len(self.committed[n] - cold) for n, cold in self.cold_at_drop.items())

    def lost_writes(self, seed):
        """Runs until a write is lost, or too few days remain."""
        rng = random.Random(seed)
        with ThreadPoolExecutor(4) as writers, ThreadPoolExecutor(2) as drivers:
            while len(self.remaining) >= WORKING_SET and not self.count_lost():
                self.pair.catch_up()
                with self.pair.stalled() if rng.random() < 0.7 else contextlib.nullcontext():
                    self.round(rng, writers, drivers)
        lost, drops = self.count_lost(), len(self.cold_at_drop)
        late_writes = sum(len(ids) - 1 for ids in self.committed.values())
        print(f"{drops} drops, {late_writes} late writes, {lost} lost")
        assert self.tiering.status()[0].tiered == drops
        assert lost or late_writes >= drops / 4
        return lost


@pytest.mark.parametrize(("has_trigger", "drops"), [(True, max(DROPS, 100)), (False, 40)])
def test_stress_loses_rows_only_without_the_trigger(pair, has_trigger, drops):
    """Verification is off, so that the gate alone has to hold."""
    days = drops + WORKING_SET
    create_days(pair, days)
    tiering = pair.tiering(verify=False)
    tiering.install()
    tiering.add_policy("events", after=DAY, slot=pair.name)
    if not has_trigger:
        pair.hot.execute(
            "CREATE OR REPLACE FUNCTION tightwire_tiering.record_write() RETURNS trigger"
            " LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'"
        )
    assert (Stress(pair, tiering, days).lost_writes(seed=1) == 0) == has_trigger


@pytest.mark.parametrize(("compares_values", "drops"), [(True, DROPS), (False, 24)])
def test_stress_on_an_idle_feed_loses_writes_only_if_a_count_passes_for_values(
    pair, compares_values, drops
):
    """The feed's LSN never reaches a mark, so every drop rests on the comparison."""

    def claims_too_much(chunk):
        count = value(pair.cold, "SELECT count(*) FROM events WHERE at = %s", chunk.lower)
        return Comparison(count == chunk.rows)

    days = drops + WORKING_SET
    create_days(pair, days)
    report = "streaming", value(pair.hot, "SELECT pg_current_wal_lsn()")
    cold = pair.cold_dsn if compares_values else claims_too_much
    tiering = pair.tiering(cold=cold, consumer=lambda _: report)
    tiering.install()
    tiering.add_policy("events", after=DAY)
    lost = Stress(pair, tiering, days, updates=True).lost_writes(seed=1)
    assert (lost == 0) == compares_values


def test_two_runs_at_once_drop_each_chunk_once(pair):
    create_days(pair, 10)
    expected, tiering = rows(pair.hot, "events"), pair.manage()
    dropped = []
    with ThreadPoolExecutor(2) as pool:
        while tiering.status()[0].pending:
            for run in [pool.submit(tiering.run), pool.submit(tiering.run)]:
                assert {chunk.reason for chunk in run.result()} <= {None, "locked"}
                dropped += [chunk.name for chunk in run.result() if chunk.state == "tiered"]
    assert sorted(dropped) == [f"public.day_{n}" for n in range(10)]
    assert rows(pair.cold, "events") == expected


@contextlib.contextmanager
def dying_driver(pair):
    """Yields a function that says whether the call ended before the given statement."""
    command = [sys.executable, "-m", "support.dying_driver", pair.hot_dsn, pair.cold_dsn, pair.name]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT / "tests", text=True, **pipes) as process:

        def finishes(method, chunk, last_statement):
            print(method, chunk, last_statement, file=process.stdin, flush=True)
            return {"finished\n": True, "killed\n": False}[process.stdout.readline()]

        yield finishes


def test_a_driver_killed_after_any_statement_loses_nothing(pair):
    create_days(pair, 1)
    tiering = pair.tiering(consumer=lambda _: None)
    tiering.install()
    tiering.add_policy("events", after=DAY)
    with dying_driver(pair) as finishes:
        for step in itertools.count(1):
            # This also sends the next driver back to the first step.
            pair.hot.execute(f"INSERT INTO events VALUES ({step}, '{day(0)}')")
            if finishes("tier_chunk", "day_0", step):
                break
            assert value(pair.hot, "SELECT count(*) FROM day_0") == step + 1
            assert value(pair.hot, "SELECT count(*) FROM tightwire_tiering.tiered") == 0
        assert step > 40
        assert not pair.exists("day_0")
        expected = rows(pair.cold, "events")
        assert [row[0] for row in expected] == list(range(step + 1))

        for step in itertools.count(1):
            # The killed driver's server process may take a moment to let go.
            pair.hot.execute("BEGIN; LOCK tightwire_tiering.tiered; COMMIT")
            if finishes("untier_chunk", "day_0", step):
                break
            assert not pair.exists("day_0")
    pair.catch_up()
    assert rows(pair.hot, "events") == rows(pair.cold, "events") == expected
    tiering.add_policy("events", after=DAY, slot=pair.name)
    drop(tiering, "day_0")


@pytest.mark.parametrize(
    ("statement", "code"),
    [("DROP TABLE", "CONNECTION_FAILED"), ("SELECT 1 FROM pg_class", "OUTCOME_UNKNOWN")],
)
def test_a_frozen_driver_loses_its_locks_and_drops_nothing(pair, monkeypatch, statement, code):
    tiering, execute = pair.start(), psycopg.Connection.execute

    def execute_and_freeze(connection, query, *parameters):
        result = execute(connection, query, *parameters)
        if statement in str(query):
            # This returns only once the server has ended the driver.
            pair.hot.execute("INSERT INTO events VALUES (1, now())")
        return result

    monkeypatch.setattr(psycopg.Connection, "execute", execute_and_freeze)
    with pytest.raises(tightwire.Error) as raised:
        tiering.tier_chunk("jan")
    assert (raised.value.code, len(rows(pair.hot, "jan"))) == (code, 10)
