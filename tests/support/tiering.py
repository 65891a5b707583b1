"""A hot database that replicates to a cold one."""

import contextlib
import itertools
import subprocess
import sys
import time
from datetime import timedelta

import psycopg

from tightwire.tiering import Tiering

from . import postgresql_server

COLUMNS = "id bigint, at timestamptz, note text, PRIMARY KEY (id, at)"
EVENTS = f"""
CREATE TABLE events ({COLUMNS}) PARTITION BY RANGE (at);
CREATE TABLE jan PARTITION OF events FOR VALUES FROM ('2020-01-01Z') TO ('2020-02-01Z');
CREATE TABLE feb PARTITION OF events FOR VALUES FROM ('2020-02-01Z') TO ('2020-03-01Z');
CREATE TABLE live PARTITION OF events FOR VALUES FROM ('2021-01-01Z') TO (MAXVALUE);
"""
FLAT_EVENTS = f"CREATE TABLE events ({COLUMNS})"
ROWS = """
INSERT INTO events SELECT n, day, 'note ' || n
FROM generate_series(1, 10) n, unnest('{2020-01-15Z, 2020-02-15Z}'::timestamptz[]) day
"""
NO_TRUNCATE = "publish = 'insert, update, delete'"
VIA_ROOT = f"FOR TABLE events WITH ({NO_TRUNCATE}, publish_via_partition_root)"
DAY, CENTURY = timedelta(days=1), timedelta(days=36500)

_serial = itertools.count(1)


def wait_until(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def value(connection, query, *parameters):
    return connection.execute(query, parameters or None).fetchone()[0]


class Pair:
    """A database of the same name on each cluster. The slot has that name too."""

    def __init__(self, hot_cluster, cold_cluster):
        self.name = f"pair_{next(_serial)}"
        self.hot_cluster, self.cold_cluster = hot_cluster, cold_cluster
        for cluster in (hot_cluster, cold_cluster):
            cluster.execute(f"CREATE DATABASE {self.name}")
        self.hot, self.cold = hot_cluster.connect(self.name), cold_cluster.connect(self.name)
        self.hot_dsn, self.cold_dsn = hot_cluster.dsn(self.name), cold_cluster.dsn(self.name)

    def close(self):
        with contextlib.suppress(psycopg.errors.UndefinedObject):
            self.cold.execute("ALTER SUBSCRIPTION sub DISABLE")
            self.cold.execute("ALTER SUBSCRIPTION sub SET (slot_name = NONE)")
            self.cold.execute("DROP SUBSCRIPTION sub")
        for connection, cluster in ((self.cold, self.cold_cluster), (self.hot, self.hot_cluster)):
            connection.close()
            wait_until(lambda cluster=cluster: self._try_to_drop(cluster))

    def _try_to_drop(self, cluster):
        with contextlib.suppress(psycopg.errors.ObjectInUse):
            return cluster.execute(f"DROP DATABASE {self.name} WITH (FORCE)")

    def both(self, statements):
        self.hot.execute(statements)
        self.cold.execute(statements)

    def subscribe(self, publication=f"FOR TABLE events WITH ({NO_TRUNCATE})", copy=True, wait=True):
        self.hot.execute(f"CREATE PUBLICATION pub {publication}")
        self.cold.execute(
            f"CREATE SUBSCRIPTION sub CONNECTION '{self.hot_dsn}' PUBLICATION pub"
            f" WITH (slot_name = {self.name}, copy_data = {copy})"
        )
        if wait:
            self.await_first_sync()

    def await_first_sync(self):
        def is_synced():
            # The last step of a table's sync waits for the log to move.
            self.catch_up()
            syncing = "SELECT count(*) FROM pg_subscription_rel WHERE srsubstate <> 'r'"
            return value(self.cold, syncing) == 0

        wait_until(is_synced)

    def disconnect_subscriber(self):
        self.cold.execute("ALTER SUBSCRIPTION sub DISABLE")
        wait_until(lambda: not self.slot("active"))

    def slot(self, expression):
        query = f"SELECT (SELECT {expression} FROM pg_replication_slots WHERE slot_name = %s)"
        return value(self.hot, query, self.name)

    def catch_up(self):
        end = value(self.hot, "SELECT pg_logical_emit_message(true, 'test', '')")
        wait_until(lambda: self.slot(f"active AND confirmed_flush_lsn > '{end}'"))

    @contextlib.contextmanager
    def stalled(self):
        """The subscriber stays connected, but waits for a lock in the midst of a hot write."""
        insert = f"INSERT INTO events (id, at) VALUES ({-next(_serial)}, '2021-06-01Z')"
        with self.cold_cluster.connect(self.name) as rival, rival.transaction(force_rollback=True):
            rival.execute(insert)
            self.hot.execute(insert)
            yield

    def tiering(self, **options):
        return Tiering(self.hot_dsn, **{"cold": self.cold_dsn} | options)

    def manage(self, table="events", **options):
        """Installs, adds a policy, and has every closed chunk marked and passed by the slot."""
        tiering = self.tiering(**options)
        tiering.install()

        def is_marked():
            tiering.add_policy(table, after=DAY, slot=self.name)
            return all(chunk.reason != "unmarked" for chunk in tiering.status(table)[0].chunks)

        wait_until(is_marked)
        self.catch_up()
        return tiering

    def start(self, **options):
        """The usual set-up: `jan` and `feb` have ten rows each, and are ready to be dropped."""
        self.both(EVENTS)
        self.subscribe(copy=False)
        self.hot.execute(ROWS)
        return self.manage(**options)

    def exists(self, table):
        return value(self.hot, "SELECT to_regclass(%s) IS NOT NULL", table)

    def role(self):
        """A new role on both clusters, with no rights."""
        name = f"role_{next(_serial)}"
        self.both(f"CREATE ROLE {name} LOGIN PASSWORD '{postgresql_server.PASSWORD}'")
        return name


def rows(connection, table):
    return connection.execute(f"SELECT * FROM {table} ORDER BY 1, 2").fetchall()


def chunk(tiering, name):
    """What `status` says of a chunk in the schema `public`."""
    chunks = [chunk for status in tiering.status() for chunk in status.chunks]
    return [chunk for chunk in chunks if chunk.name == f"public.{name}"][-1]


def drop(tiering, name):
    wait_until(lambda: tiering.tier_chunk(name))


def command(pair, *arguments):
    line = [sys.executable, "-m", "tightwire.tiering", "--dsn", pair.hot_dsn, *arguments]
    return subprocess.run(line, capture_output=True, text=True)


@contextlib.contextmanager
def clusters(**settings):
    with postgresql_server.running(**settings) as hot, postgresql_server.running() as cold:
        yield hot, cold
