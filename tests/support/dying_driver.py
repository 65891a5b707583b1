"""For each line `METHOD CHUNK N` of input, runs a driver that is killed after its Nth statement.

It answers `killed` or `finished`. Each driver is a fork, which saves starting Python.
"""

import itertools
import os
import signal
import sys

import psycopg

from tightwire.tiering import Tiering

from .tiering import value, wait_until


def drive(hot_dsn, cold_dsn, slot, method, chunk, last_statement):
    watcher = psycopg.connect(hot_dsn, autocommit=True)

    def consumer(_table):
        """Waits for the slot, so that every driver takes the same steps."""
        end = value(watcher, "SELECT pg_logical_emit_message(true, 'test', '')")
        passed = (
            "SELECT max(confirmed_flush_lsn) FROM pg_replication_slots"
            " WHERE slot_name = %s AND confirmed_flush_lsn > %s"
        )
        return "streaming", wait_until(lambda: value(watcher, passed, slot, end))

    execute, count = psycopg.Connection.execute, itertools.count(1)

    def execute_or_die(connection, *arguments):
        result = execute(connection, *arguments)
        if connection is not watcher and next(count) == int(last_statement):
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    psycopg.Connection.execute = execute_or_die
    wait_until(lambda: getattr(Tiering(hot_dsn, cold=cold_dsn, consumer=consumer), method)(chunk))


if __name__ == "__main__":
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            drive(*sys.argv[1:], *line.split())
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        print({0: "finished", -signal.SIGKILL: "killed"}[status], flush=True)
