"""A real server stores our blocks, and we read its own."""

import json
import random
import struct

import pytest

from support import plain_blocks
from support.clickhouse_server import post, query, table
from support.process import cli, run
from tightwire import clickhouse

METHODS = ["lz4", "zstd", "none"]
COLUMNS = "id UInt32, note String"


def make_rows(count):
    rng = random.Random(count)
    words = ["view", "pay", "é", '"', "\\", "\n"]
    return [
        (number, " ".join(rng.choices(words, k=rng.randrange(12))) + rng.randbytes(8).hex())
        for number in range(count)
    ]


def json_each_row(rows):
    return "".join(json.dumps({"id": id, "note": note}) + "\n" for id, note in rows).encode()


def row_binary(rows):
    encoded = ((id, note.encode()) for id, note in rows)
    return b"".join(struct.pack("<IB", id, len(note)) + note for id, note in encoded)


FORMATS = {"JSONEachRow": json_each_row, "RowBinary": row_binary}
MANY_ROWS = make_rows(80_000)


def insert(url, name, input_format, body):
    return post(url, body, query=f"INSERT INTO {name} FORMAT {input_format}", decompress=1)


def assert_stores(url, input_format, body, rows):
    with table(url, COLUMNS) as name:
        reply = insert(url, name, input_format, body)
        assert reply.status == 200, reply.data
        assert query(url, f"SELECT * FROM {name} ORDER BY id FORMAT RowBinary") == row_binary(rows)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("input_format", FORMATS)
@pytest.mark.parametrize("count", [0, 1, 100, len(MANY_ROWS)])
def test_stores_rows(clickhouse_url, method, input_format, count):
    rows = MANY_ROWS[:count]
    data = FORMATS[input_format](rows)
    assert count < len(MANY_ROWS) or len(data) > 2.5 * 2**20
    assert_stores(clickhouse_url, input_format, clickhouse.compress(data, method=method), rows)


@pytest.mark.parametrize("input_format", FORMATS)
@pytest.mark.parametrize("block_size", [1, 13, 4096])
def test_stores_rows_that_span_blocks(clickhouse_url, input_format, block_size):
    rows = MANY_ROWS[:300]
    body = clickhouse.compress(FORMATS[input_format](rows), block_size=block_size)
    assert_stores(clickhouse_url, input_format, body, rows)


@pytest.mark.parametrize("method", METHODS)
def test_stores_a_single_byte(clickhouse_url, method):
    with table(clickhouse_url, "value UInt8") as name:
        insert(clickhouse_url, name, "RowBinary", clickhouse.compress(b"\x2a", method=method))
        assert query(clickhouse_url, f"SELECT * FROM {name}") == b"42\n"


def test_stores_what_the_command_line_wrote(clickhouse_url):
    body = cli("clickhouse", "compress", input=json_each_row(MANY_ROWS)).stdout
    assert_stores(clickhouse_url, "JSONEachRow", body, MANY_ROWS)


def test_rejects_swapped_checksum_halves(clickhouse_url):
    body = plain_blocks.swap_halves(clickhouse.compress(b"\x2a"))
    with table(clickhouse_url, "value UInt8") as name:
        assert b"Checksum doesn't match" in insert(clickhouse_url, name, "RowBinary", body).data


def test_reads_a_compressed_reply(clickhouse_url):
    body = query(clickhouse_url, "SELECT number FROM numbers(500000)", compress=1)
    assert clickhouse.decompress(body) == b"".join(b"%d\n" % n for n in range(500_000))


@pytest.mark.parametrize("method", METHODS)
def test_clickhouse_compressor_reads_ours(method):
    data = json_each_row(MANY_ROWS)
    body = clickhouse.compress(data, method=method)
    assert run(["clickhouse-compressor", "--decompress"], input=body) == data


@pytest.mark.parametrize("flags", ["", "--hc", "--zstd", "--none", "--block-size 1000"])
def test_reads_what_clickhouse_compressor_wrote(flags):
    data = json_each_row(MANY_ROWS)
    assert clickhouse.decompress(run(["clickhouse-compressor", *flags.split()], input=data)) == data
