import io

import pytest

import tightwire
from support import plain_blocks
from tightwire import clickhouse

ROWS = b"".join(b"%d\tpage %d\n" % (n, n % 7) for n in range(400_000))


def test_writes_the_one_shot_bytes_and_reads_lines(tmp_path):
    path = tmp_path / "rows.blocks"
    with clickhouse.open(path, "wb") as file:
        assert file.write(ROWS[:10]) + file.write(ROWS[10:]) == file.tell() == len(ROWS)
    assert path.read_bytes() == clickhouse.compress(ROWS)
    with clickhouse.open(str(path)) as file:
        assert file.readline() == b"0\tpage 0\n"
        assert file.read() == ROWS[9:]


def test_appends_text(tmp_path):
    path = tmp_path / "rows.blocks"
    for mode, line in (("xt", "naïve\n"), ("at", "café\n")):
        with clickhouse.open(path, mode) as file:
            file.write(line)
    assert plain_blocks.decompress(path.read_bytes()) == "naïve\ncafé\n".encode()
    with clickhouse.open(path, "rt") as file:
        assert list(file) == ["naïve\n", "café\n"]


@pytest.mark.parametrize("mode", ["rb", "rt"])
def test_reads_lines_as_an_ordinary_file_does(tmp_path, mode):
    def read(file):
        some = [file.readline(3), next(file), file.readline(), file.readlines(30), file.read(2)]
        return [*some, file.readlines(), file.readlines(None), file.readline(), list(file)]

    text = ROWS[:1000] + b"\r\n\nno line feed"
    (tmp_path / "plain").write_bytes(text)
    body = io.BytesIO(clickhouse.compress(text, block_size=64))
    with clickhouse.open(body, mode) as ours, open(tmp_path / "plain", mode) as plain:
        assert read(ours) == read(plain)


def test_leaves_a_file_object_open():
    sink = io.BytesIO()
    with clickhouse.open(sink, "w", method="zstd") as file:
        file.write(b"rows")
    sink.seek(0)
    with clickhouse.open(sink) as file:
        assert file.read() == b"rows"
    assert not sink.closed


def test_finishes_short_writes():
    class Slow(io.BytesIO):
        def write(self, data):
            return super().write(data[:7])

    sink = Slow()
    with clickhouse.open(sink, "w") as file:
        file.write(ROWS[:500])
    assert sink.getvalue() == clickhouse.compress(ROWS[:500])


def test_a_file_that_would_block_is_an_error():
    class Full(io.RawIOBase):
        def write(self, data):
            return None

    file = clickhouse.open(Full(), "w", block_size=4)
    with pytest.raises(BlockingIOError):
        file.write(b"rows")
    with pytest.raises(OSError, match="the body is incomplete"):
        file.close()


@pytest.mark.parametrize("mode", ["rb", "wt"])
def test_refuses_a_text_file_at_once(mode):
    with pytest.raises(TypeError, match="expected a path or a binary file, found StringIO"):
        clickhouse.open(io.StringIO(), mode)


def test_a_cut_file_gives_its_valid_blocks_and_then_raises():
    body = clickhouse.compress(b"one\ntwo\n", block_size=4)
    with clickhouse.open(io.BytesIO(body[:-1])) as file:
        assert file.readline() == b"one\n"
        with pytest.raises(tightwire.Error, match="TRUNCATED at byte 30"):
            file.readline()


@pytest.mark.parametrize(
    ("mode", "options"),
    [("w+", {}), ("wb", {"method": "gzip"}), ("wb", {"newline": ""}), ("wt", {"encoding": "no"})],
)
def test_a_bad_option_leaves_the_file_alone(tmp_path, mode, options):
    path = tmp_path / "rows.blocks"
    path.write_bytes(b"precious")
    with pytest.raises((ValueError, LookupError)):
        clickhouse.open(path, mode, **options)
    assert path.read_bytes() == b"precious"
