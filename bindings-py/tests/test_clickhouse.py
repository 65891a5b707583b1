import array
import ctypes
import mmap
import multiprocessing
import pickle
import subprocess
import sys
import threading

import numpy
import pytest

import tightwire
from support import plain_blocks, vectors
from support.process import peak_memory
from tightwire import clickhouse

ROWS = b"".join(b'{"id":%d,"page":"/%d"}\n' % (n, n % 7) for n in range(150_000))


def decompress_in_chunks(body, size, **options):
    stream = clickhouse.Decompressor(**options)
    parts = [stream.decompress(body[at : at + size]) for at in range(0, len(body), size)]
    return b"".join(parts) + stream.finish()


@vectors.each("clickhouse", "decode")
def test_decode_vector(case):
    body = vectors.build(case["body"])
    vectors.assert_bytes(clickhouse.decompress(body), case["raw"])
    vectors.assert_bytes(decompress_in_chunks(body, 1), case["raw"])


@vectors.each("clickhouse", "encode")
def test_encode_vector(case):
    raw = vectors.build(case["raw"])
    vectors.assert_bytes(clickhouse.compress(raw, **case["options"]), case["body"])
    stream = clickhouse.Compressor(**case["options"])
    parts = [stream.compress(raw[at : at + 1000]) for at in range(0, len(raw), 1000)]
    vectors.assert_bytes(b"".join(parts) + stream.flush(), case["body"])


@vectors.each("clickhouse", "invalid")
def test_invalid_vector(case):
    body = vectors.build(case["body"])
    for decompress in (clickhouse.decompress, lambda b, **o: decompress_in_chunks(b, 1, **o)):
        with pytest.raises(tightwire.DataError) as raised:
            decompress(body, **case["options"])
        assert {"code": raised.value.code, "offset": raised.value.offset} == case["error"]


def test_agrees_with_liblz4_in_both_directions():
    assert plain_blocks.decompress(clickhouse.compress(ROWS)) == ROWS
    assert clickhouse.decompress(plain_blocks.compress(ROWS)) == ROWS


@pytest.mark.parametrize(
    "buffer",
    [
        bytearray(b"rows"),
        bytearray(),
        memoryview(b"some rows here")[5:9],
        array.array("d", [1.5, 2.5]),
        numpy.arange(12, dtype="u2").reshape(3, 4),
        mmap.mmap(-1, 4096),
        ctypes.create_string_buffer(b"rows"),
        ctypes.c_uint32(7),
        numpy.float64(1.5),
    ],
    ids=lambda buffer: type(buffer).__name__,
)
def test_takes_any_contiguous_buffer(buffer):
    body = clickhouse.compress(buffer)
    assert type(body) is bytes
    assert clickhouse.decompress(bytearray(body)) == memoryview(buffer).tobytes()


@pytest.mark.parametrize("base", [bytes, bytearray])
@pytest.mark.parametrize("claimed", [0, 2, 1 << 28])
def test_a_false_length_is_ignored(base, claimed):
    liar = type("Liar", (base,), {"__len__": lambda self: claimed})
    body = clickhouse.compress(b"rows")
    assert clickhouse.compress(liar(b"rows")) == body
    assert clickhouse.Compressor(block_size=4).compress(liar(b"rows")) == body
    assert clickhouse.decompress(liar(body)) == b"rows"
    assert clickhouse.Decompressor().decompress(liar(body)) == b"rows"


def test_an_object_that_only_claims_to_be_bytes_is_refused():
    impostor = type("Impostor", (), {"__class__": bytes, "__len__": lambda self: 1 << 28})()
    assert isinstance(impostor, bytes)
    with pytest.raises(TypeError):
        clickhouse.compress(impostor)


def test_refuses_text_and_strided_buffers():
    with pytest.raises(TypeError, match=r"found str: call \.encode"):
        clickhouse.compress("rows")
    with pytest.raises(tightwire.DataError, match="expected a contiguous buffer"):
        clickhouse.compress(memoryview(b"rows")[::2])
    with pytest.raises(tightwire.DataError, match="in C order"):
        clickhouse.compress(numpy.ones((2, 3), order="F"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gzip"}, 'method must be lz4, zstd or none, found "gzip"'),
        ({"method": "zstd", "level": 0}, "level must be from 1 to 22, found 0"),
        ({"block_size": -1}, "block_size is out of range: -1"),
        ({"block_size": 1 << 70}, "block_size must be from 1 to 1073741824"),
        ({"threads": 0}, "threads must be at least 1"),
    ],
)
def test_names_a_bad_option(options, message):
    with pytest.raises(ValueError, match=f"INVALID_ARGUMENT: {message}"):
        clickhouse.compress(b"rows", **options)


def test_a_higher_zstd_level_gives_a_smaller_body():
    rows = vectors.build({"seed": 1, "length": 50_000, "words": ["id", "name", "12", "3,", "\n"]})
    fast, small = (clickhouse.compress(rows, method="zstd", level=level) for level in (1, 19))
    assert len(small) < len(fast)
    assert clickhouse.decompress(small) == rows


def test_errors_survive_pickling():
    with pytest.raises(tightwire.Error) as raised:
        clickhouse.decompress(clickhouse.compress(b"rows") + b"\n")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), copy.code, copy.offset) == (tightwire.DataError, "TRUNCATED", 30)
    assert str(copy) == "TRUNCATED at byte 30: expected a block header of 25 bytes, found 1"


def test_max_length_hands_out_the_data_in_pieces():
    stream = clickhouse.Decompressor()
    assert stream.needs_input
    assert stream.decompress(clickhouse.compress(b"abcdefg", block_size=3), 2) == b"ab"
    assert not stream.needs_input
    assert stream.decompress(b"", 0) == b""
    assert stream.decompress(b"", 4) == b"cdef"
    assert stream.finish() == b"g"
    assert stream.needs_input


def test_a_failed_stream_stays_failed():
    valid = clickhouse.compress(b"rows")
    stream = clickhouse.Decompressor()
    for step in (
        lambda: stream.decompress(plain_blocks.swap_halves(valid)),
        lambda: stream.decompress(valid),
        stream.finish,
    ):
        with pytest.raises(tightwire.Error, match="CHECKSUM_MISMATCH at byte 0"):
            step()


def test_threads_work_after_a_fork():
    body = clickhouse.compress(ROWS, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(clickhouse.compress, [ROWS], {"threads": 2}).get(60) == body
        assert pool.apply_async(clickhouse.decompress, [body], {"threads": 2}).get(60) == ROWS


@pytest.mark.parametrize("direction", ["compress", "decompress"])
def test_large_calls_release_the_gil(direction):
    data = ROWS if direction == "compress" else clickhouse.compress(ROWS)
    gate, passed = threading.Event(), []
    waiter = threading.Thread(target=lambda: passed.append(gate.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Only a call that lets go of the GIL lets the waiter run.
    try:
        waiter.start()
        gate.set()
        assert any(getattr(clickhouse, direction)(data) and passed for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        waiter.join()


DECOMPRESS_STDIN = """
import resource, sys, tightwire
resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20))
try:
    tightwire.clickhouse.decompress(sys.stdin.buffer.read(), max_output=int(sys.argv[1]), threads=1)
except tightwire.Error as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("body", "max_output", "message"),
    [
        (plain_blocks.block(plain_blocks.LZ4, b"\x40rows", 1 << 30), 1 << 30, "holds at most 1275"),
        (clickhouse.compress(bytes(1 << 20), method="zstd") * 1000, 900 << 20, "max_output is"),
    ],
    ids=["claim", "bomb"],
)
def test_refuses_before_it_allocates(body, max_output, message):
    command = [sys.executable, "-c", DECOMPRESS_STDIN, max_output]
    done, mebibytes = peak_memory(command, input=body, stdout=subprocess.PIPE)
    assert message in done.stdout.decode()
    assert mebibytes < 24


def test_streams_more_than_4_gib_with_exact_offsets():
    chunk, count = bytes(4 << 20), 1025
    compressor, decompressor = clickhouse.Compressor(method="none"), clickhouse.Decompressor()
    for _ in range(count):
        blocks = compressor.compress(chunk)
        assert decompressor.decompress(blocks) == chunk
    with pytest.raises(tightwire.Error) as raised:
        decompressor.decompress(bytes(25))
    assert raised.value.offset == count * len(blocks) > 1 << 32
