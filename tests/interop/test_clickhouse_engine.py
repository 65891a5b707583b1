"""The current engine, through chdb, reads our blocks, and we read its own."""

import pytest

import tightwire
from support import clickhouse_engine, plain_blocks, vectors
from tightwire import clickhouse

NUMBERS = "SELECT number % 1000 * number FROM numbers(400000)"


@pytest.fixture(scope="module")
def engine():
    with clickhouse_engine.running() as engine:
        yield engine


@vectors.each("clickhouse", "encode")
def test_reads_every_vector_in_its_own_method_and_in_zstd(engine, case):
    raw = vectors.build(case["raw"])
    for options in (case["options"], {"method": "zstd", "level": 3}):
        assert engine.decompress(clickhouse.compress(raw, **options)) == raw


@pytest.mark.parametrize("codec", ["NONE", "LZ4", "LZ4HC(9)", "ZSTD(1)", "ZSTD(12)"])
def test_we_read_what_it_wrote(engine, codec):
    body, raw = engine.compress(NUMBERS, codec)
    assert len(raw) == 8 * 400_000
    assert clickhouse.decompress(body) == raw


@pytest.mark.parametrize("codec", ["T64", "DoubleDelta"])
def test_we_name_its_column_codecs(engine, codec):
    body, _ = engine.compress(NUMBERS, codec)
    with pytest.raises(tightwire.Error, match=f"UNSUPPORTED_METHOD .* column codec {codec} "):
        clickhouse.decompress(body)


def test_rejects_swapped_checksum_halves(engine):
    with pytest.raises(Exception, match="CHECKSUM_DOESNT_MATCH"):
        engine.decompress(plain_blocks.swap_halves(clickhouse.compress(b"rows")))
