"""Lets a test that was written for `Client` run on `AsyncClient` too, and runs async tests."""

import asyncio
import functools
import inspect
import os
import threading

import pytest

from tightwire import clickhouse

_END = object()

only_sync = pytest.mark.parametrize("Client", [clickhouse.Client], ids=["Client"])
"""For a slow test of code that both clients share, or one of what only `Client` does."""


@functools.cache
def _loop_of(process):
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def on_loop(function, *arguments, **options):
    """Calls `function` on an event loop in another thread, and awaits its result there."""

    async def call():
        result = function(*arguments, **options)
        return await result if inspect.isawaitable(result) else result

    return asyncio.run_coroutine_threadsafe(call(), _loop_of(os.getpid())).result()


def _off_loop(callback):
    """A test's callback may block, or call a client."""
    return functools.partial(asyncio.to_thread, callback) if callable(callback) else callback


def _blocking(generator):
    try:
        while (item := on_loop(anext, generator, _END)) is not _END:
            yield item
    finally:
        on_loop(generator.aclose)


class Blocking:
    """An object of the asyncio interface, with methods that block."""

    def __init__(self, wrapped):
        self.wrapped = wrapped

    def __getattr__(self, name):
        def call(*arguments, **options):
            result = on_loop(method, *arguments, **options)
            return _blocking(result) if inspect.isasyncgen(result) else result

        if name.startswith("_"):
            raise AttributeError(name)
        method = getattr(self.wrapped, name)
        return call

    def __enter__(self):
        on_loop(self.wrapped.__aenter__)
        return self

    def __exit__(self, *failure):
        return on_loop(self.wrapped.__aexit__, *failure)

    def __repr__(self):
        return repr(self.wrapped)


class BlockingAsyncClient(Blocking):
    def __init__(self, url, *, on_retry=None, **options):
        super().__init__(clickhouse.AsyncClient(url, on_retry=_off_loop(on_retry), **options))

    def inserter(self, table, *, on_flush=None, **options):
        return Blocking(
            on_loop(self.wrapped.inserter, table, on_flush=_off_loop(on_flush), **options)
        )

    def stream_rows(self, *arguments, **options):
        """Crosses between the threads with a thousand rows at a time, to save time."""

        async def runs():
            run = []
            try:
                async for row in rows:
                    run.append(row)
                    if len(run) == 1000:
                        yield run
                        run = []
            except Exception:
                yield run
                raise
            yield run

        rows = self.wrapped.stream_rows(*arguments, **options)
        return (row for run in _blocking(runs()) for row in run)


def on_a_loop(test):
    """Runs a test in `asyncio.run`, and fails it if the loop had to log anything."""

    def run_test(**fixtures):
        async def main():
            asyncio.get_running_loop().set_exception_handler(lambda _, it: logged.append(it))
            await test(**fixtures)

        logged = []
        asyncio.run(main())
        assert [it for it in logged if "Unclosed" not in it["message"]] == []

    run_test.__signature__ = inspect.signature(test)
    return run_test


def replace_sleep(monkeypatch, sleep):
    """Makes both clients call `sleep(seconds)` in place of waiting before a retry."""

    async def async_sleep(seconds):
        sleep(seconds)

    monkeypatch.setattr("time.sleep", sleep)
    monkeypatch.setattr("tightwire.clickhouse._async.transport.sleep", async_sleep)
