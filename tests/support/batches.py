"""What the inserter's tests share."""

import contextlib
import threading

from tightwire import clickhouse

from . import mock_http

TIMEOUT = 60


class Flushes:
    """An `on_flush` that keeps what it is told."""

    def __init__(self):
        self.results, self.marks = [], []
        self._calls = threading.Semaphore(0)

    def __call__(self, result, marks):
        self.results.append(result)
        self.marks.append(marks)
        self._calls.release()

    def wait(self):
        assert self._calls.acquire(timeout=TIMEOUT)


class Gate:
    """A step for `mock_http.scripted` that holds each request until the gate is opened."""

    def __init__(self, *reply):
        self._reply = reply
        self._arrived, self._is_open = threading.Event(), threading.Event()

    def __call__(self, exchange):
        self._arrived.set()
        self._is_open.wait(TIMEOUT)
        exchange.reply(*self._reply)

    def wait_for_request(self):
        assert self._arrived.wait(TIMEOUT)

    def open(self):
        self._is_open.set()


@contextlib.contextmanager
def gated(*reply):
    """Yields a stand-in for ClickHouse, and the `Gate` that holds its replies."""
    gate = Gate(*reply)
    with mock_http.scripted(gate) as server:
        try:
            yield server, gate
        finally:
            gate.open()


def bodies(server):
    """What each insert that a stand-in received holds."""
    return [clickhouse.decompress(request.body) for request in server.requests]
