"""Brings what a user inserts to the worker's thread, in steps too short to stall the loop.

A plain iterable or file may block, so it is read on the thread. An async one is read on the loop.
Either may refill one buffer or dict, so each of those is used up before the next is asked for.
"""

from __future__ import annotations

import asyncio
import inspect
import itertools
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from typing import Any

from ..._native.rows import RowEncoder
from .._body import chunks_of
from .worker import TimeSlice, Worker

# Text and buffers are copied with the GIL, this much at a time.
_CHUNK_SIZE = 4 << 20
_ROWS_PER_PAUSE = 64


def chunks(data: Any, worker: Worker) -> Iterator[bytes | memoryview]:
    """The chunks of an insert's `data`. Iterate over them on the thread."""
    if inspect.iscoroutinefunction(getattr(data, "read", None)):
        data = _contents(data)
    if isinstance(data, AsyncIterable):
        data = itertools.chain.from_iterable(worker.iterate(_grouped(data)))
    for chunk in worker.paced(chunks_of(data, _CHUNK_SIZE)):
        if len(chunk) <= 2 * _CHUNK_SIZE:
            yield chunk
        else:  # A cancellation must not wait for all of a large `bytes`.
            yield from worker.paced(chunks_of(memoryview(chunk), _CHUNK_SIZE))


async def _contents(file: Any) -> AsyncIterator[Any]:
    # Iterating over a file would give lines, which are small, or too long for a StreamReader.
    while (chunk := await file.read(_CHUNK_SIZE)) not in (b"", ""):
        yield chunk


async def _grouped(chunks: AsyncIterable[Any]) -> AsyncIterator[list[Any]]:
    """Gathers small chunks, since each trip to the thread costs as much as a hundred of them."""
    group, size, time_slice = [], 0, TimeSlice()
    async for chunk in chunks:
        group.append(chunk)
        size += len(chunk) if isinstance(chunk, bytes | str) else _CHUNK_SIZE
        if size >= _CHUNK_SIZE or time_slice.is_over():
            yield group
            group, size, time_slice = [], 0, TimeSlice()
    yield group


def filler(
    encoder: RowEncoder, rows: Iterator[object] | AsyncIterable[object], worker: Worker
) -> Callable[[], bool]:
    """The function `fill` of `_rows.start_insert`. Call it on the thread."""
    if isinstance(rows, AsyncIterable):
        full_blocks = worker.iterate(_add_all(encoder, rows))
        return lambda: next(full_blocks, False)
    paced = itertools.chain.from_iterable(_runs(rows, worker))
    return lambda: encoder.fill(paced)


async def _add_all(encoder: RowEncoder, rows: AsyncIterable[object]) -> AsyncIterator[bool]:
    """Yields True whenever the encoder has enough for a block."""
    time_slice = TimeSlice()
    async for row in rows:
        if encoder.fill(iter((row,))):
            yield True
        elif time_slice.is_over():  # A source that never waits gives the loop no turn.
            await asyncio.sleep(0)
            time_slice.restart()


def _runs(rows: Iterator[object], worker: Worker) -> Iterator[Iterable[object]]:
    """Lazy runs of `rows` with pauses between. Within a run, the encoder calls no Python code."""
    for first in rows:
        yield (first,)
        yield itertools.islice(rows, _ROWS_PER_PAUSE)
        worker.pause()
