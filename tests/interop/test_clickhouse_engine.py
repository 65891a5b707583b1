"""The current engine, through chdb, reads our blocks, and we read its own."""

import pytest

import tightwire
from support import clickhouse_engine, column_codecs, plain_blocks, vectors
from support.column_codecs import Column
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


def assert_decoded(engine, columns, pattern, count, **settings):
    """Returns the files."""
    written = list(column_codecs.write_part(engine, columns, pattern, count, **settings))
    for column, (file, row_binary) in zip(columns, written, strict=True):
        try:
            assert clickhouse.decompress(file) == row_binary, column
        except tightwire.Error as error:
            pytest.fail(f"{column}: {error}")
    return [file for file, _ in written]


@pytest.mark.parametrize("pattern", column_codecs.PATTERNS)
def test_column_codecs_on_every_type(engine, pattern):
    files = assert_decoded(
        engine, column_codecs.COLUMNS, pattern, 1100, max_compress_block_size=1099
    )
    # The engine rounds the size down to whole values of the column.
    for column, file in zip(column_codecs.COLUMNS, files, strict=True):
        assert plain_blocks.HEADER.unpack_from(file, 16)[2] == 1099 - 1099 % column.width


@pytest.mark.parametrize("count", [1, 2, 3, 63, 64, 65, 129])
def test_column_codecs_at_lengths_around_their_groups(engine, count):
    assert_decoded(engine, column_codecs.COLUMNS, "steps" if count % 2 else "noise", count)


@pytest.mark.parametrize("pattern", ["noise", "wave"])
def test_column_codecs_in_full_blocks(engine, pattern):
    columns = [it for it in column_codecs.COLUMNS if it.type in ("Int64", "Float32", "Float64")]
    assert_decoded(engine, columns, pattern, 20_000, min_compress_block_size=1 << 20)


def test_a_chain_whose_default_is_a_chain(engine):
    columns = [Column("GCD, Default", "UInt32", 4)]
    default = {"default_compression_codec": "Delta(4), ZSTD"}
    (file,) = assert_decoded(engine, columns, "multiples", 100, **default)
    assert file[25:29] == bytes([3, 0x9A, 0x92, 0x90])


def test_rejects_swapped_checksum_halves(engine):
    with pytest.raises(Exception, match="CHECKSUM_DOESNT_MATCH"):
        engine.decompress(plain_blocks.swap_halves(clickhouse.compress(b"rows")))
