"""Streams and files that threads share, and signals during a long call."""

import contextlib
import io
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import tightwire
from support import plain_blocks
from tightwire import clickhouse

THREADS = 4
LINES = [b"%06d %s\n" % (n, b"x" * (n % 190)) for n in range(12_000)]


def in_threads(work):
    """The results of `work(0)`, `work(1)` and so on, which start together and switch often."""
    start, interval = threading.Barrier(THREADS), sys.getswitchinterval()

    def run(number):
        start.wait()
        return work(number)

    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(run, range(THREADS)))
    finally:
        sys.setswitchinterval(interval)


def test_threads_share_a_compressor():
    stream = clickhouse.Compressor(method="zstd", block_size=1 << 16)
    chunks = [bytes([number]) * (1 << 19) for number in range(THREADS)]
    results = in_threads(lambda n: [stream.compress(chunks[n]) + stream.flush() for _ in range(20)])
    for chunk, bodies in zip(chunks, results, strict=True):
        assert all(clickhouse.decompress(body) == chunk for body in bodies)


def test_threads_share_a_decompressor():
    stream = clickhouse.Decompressor()
    chunks = [bytes([number]) * (1 << 19) for number in range(THREADS)]

    def work(number):
        body = plain_blocks.compress(chunks[number])
        return all(
            stream.decompress(body) == chunks[number] and stream.needs_input and not stream.finish()
            for _ in range(50)
        )

    assert all(in_threads(work))


@pytest.mark.parametrize("mode", ["wb", "wt"])
def test_threads_write_whole_lines_to_one_file(tmp_path, mode):
    def work(number):
        for count, line in enumerate(LINES[number::THREADS]):
            file.write(line.decode() if mode == "wt" else line)
            if count % 1000 == 0:
                file.flush()

    with clickhouse.open(tmp_path / "rows", mode, block_size=1 << 16) as file:
        in_threads(work)
    written = plain_blocks.decompress((tmp_path / "rows").read_bytes())
    assert sorted(written.splitlines(keepends=True)) == LINES


def test_a_write_of_several_batches_is_not_interleaved():
    sink, size = io.BytesIO(), 3 << 20
    with clickhouse.open(sink, "wb", threads=1) as file:
        in_threads(lambda number: file.write(bytes([number]) * size))
    written = clickhouse.decompress(sink.getvalue())
    assert all(bytes([number]) * size in written for number in range(THREADS))


@pytest.mark.parametrize("mode", ["rb", "rt"])
def test_threads_read_whole_lines_from_one_file(mode):
    class Trickle(io.BytesIO):
        def read1(self, size):
            return super().read1(500)

    body = clickhouse.compress(b"".join(LINES), block_size=1000)
    with clickhouse.open(Trickle(body), mode) as file:
        shares = in_threads(lambda _: list(file))
    found = sorted(line.encode() if mode == "rt" else line for share in shares for line in share)
    assert found == LINES


@contextlib.contextmanager
def signal_soon(handler=signal.default_int_handler, after=0.02):
    """Runs `handler`, by default that of Ctrl-C, once the process has used some CPU time."""
    previous = signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, after)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize("read", [next, lambda file: file.readline()])
def test_ctrl_c_while_waiting_for_a_shared_file(read):
    entered, may_go_on = threading.Event(), threading.Event()

    class Stalled(io.BytesIO):
        def read1(self, size):
            entered.set()
            may_go_on.wait()
            return super().read1(size)

    def interrupt():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    file = clickhouse.open(Stalled(clickhouse.compress(b"one\ntwo\n")))
    with file, ThreadPoolExecutor(1) as pool:
        first = pool.submit(read, file)
        entered.wait()
        try:
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.05, interrupt).start()
                read(file)
        finally:
            may_go_on.set()
            signal.signal(signal.SIGUSR1, previous)
        assert [first.result(), read(file)] == [b"one\n", b"two\n"]


# Uninterrupted, these options take many times the CPU time that the test allows.
SLOW = {"method": "zstd", "level": 19, "block_size": 1 << 17}


@pytest.fixture(scope="module")
def slow_data():
    return random.Random(1).randbytes(1 << 20).hex().encode() * 48


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("is_stream", [False, True])
def test_ctrl_c_stops_compression(slow_data, threads, is_stream):
    started = time.process_time()
    with pytest.raises(KeyboardInterrupt), signal_soon():
        if is_stream:
            clickhouse.Compressor(**SLOW, threads=threads).compress(slow_data)
        else:
            clickhouse.compress(slow_data, **SLOW, threads=threads)
    assert time.process_time() - started < 3


def test_a_handler_that_calls_the_interrupted_stream_gets_an_error(slow_data):
    stream = clickhouse.Compressor(**SLOW)
    assert stream.compress(b"rows") == b""
    with pytest.raises(RuntimeError, match="reentrant"), signal_soon(lambda *_: stream.flush()):
        stream.compress(slow_data)
    assert clickhouse.decompress(stream.flush()) == b"rows"


@pytest.fixture(scope="module")
def slow_body():
    """Blocks that take long to decode for their size: each starts with many tiny ZSTD frames."""
    frame = clickhouse.compress(b"x", method="zstd")[25:]
    filler = clickhouse.compress(bytes(1 << 19), method="zstd")[25:]
    return plain_blocks.block(0x90, frame * 100_000 + filler, 100_000 + (1 << 19)) * 200


def test_an_interrupted_decompressor_refuses_to_go_on(slow_body):
    stream = clickhouse.Decompressor(threads=1)
    stream.decompress(slow_body, 0)
    with pytest.raises(KeyboardInterrupt), signal_soon():
        stream.finish()
    with pytest.raises(tightwire.Error, match="an earlier call was interrupted"):
        stream.finish()


def test_an_interrupted_file_has_no_gap():
    data = random.Random(1).randbytes(1 << 20).hex().encode()
    sink, size = io.BytesIO(), 300_001
    # Each write returns before the first check for signals, so Python raises as the call returns.
    file = clickhouse.open(sink, "wb", method="zstd", level=9, block_size=1 << 17, threads=1)
    with contextlib.suppress(OSError), pytest.raises(KeyboardInterrupt), file, signal_soon():
        while True:
            for start in range(0, len(data), size):
                file.write(data[start : start + size])
    written = clickhouse.decompress(sink.getvalue())
    assert written == (data * (len(written) // len(data) + 1))[: len(written)]
