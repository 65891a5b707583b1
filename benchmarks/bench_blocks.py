"""Blocks from Python beside lz4.block, and the command line beside clickhouse-compressor."""

import functools
import pathlib
import subprocess
import tempfile

from measure import best_seconds, print_table, sample
from support import plain_blocks
from support.paths import CLI
from tightwire import clickhouse

CALLS = {"4 KiB": 4 << 10, "1 MiB": 1 << 20, "32 MiB": 32 << 20}
COLUMNS = ["Compress", "Decompress", "Size", "Our compress", "Our decompress"]


def compare(inputs, ours, peer):
    """A row of ratios. Each side is a pair of functions, and reads its own output."""

    def over(function, items):
        def work():
            for item in items:
                function(item)

        return work

    contenders, sizes = {}, {}
    for side, (compress, decompress) in (("ours", ours), ("peer", peer)):
        bodies = [compress(data) for data in inputs]
        assert [decompress(body) for body in bodies] == inputs
        sizes[side] = sum(map(len, bodies))
        contenders[side, "compress"] = over(compress, inputs)
        contenders[side, "decompress"] = over(decompress, bodies)
    return row(best_seconds(contenders), sizes, sum(map(len, inputs)))


def row(seconds, sizes, raw_size):
    directions = ("compress", "decompress")
    return [
        *(f"{seconds['peer', way] / seconds['ours', way]:.2f}x" for way in directions),
        f"{sizes['ours'] / sizes['peer']:.3f}",
        *(f"{raw_size / seconds['ours', way] / 1e6:,.0f} MB/s" for way in directions),
    ]


def python_rows():
    peer = (plain_blocks.compress, plain_blocks.decompress)
    for kind in ("json", "rowbinary"):
        data = sample(kind)
        for label, size in CALLS.items():
            inputs = [data[at : at + size] for at in range(0, max(size, 8 << 20), size)]
            ours = (clickhouse.compress, clickhouse.decompress)
            yield f"{kind}, {label}", *compare(inputs, ours, peer)
    zstd = (functools.partial(clickhouse.compress, method="zstd"), clickhouse.decompress)
    yield "json, 32 MiB, ours in ZSTD 1", *compare([sample("json")], zstd, peer)


def command_row(folder):
    def pipe(command, source, out=subprocess.DEVNULL):
        with source.open("rb") as file:
            subprocess.run(command, stdin=file, stdout=out, check=True)

    raw = folder / "rows"
    raw.write_bytes(sample("json") * 4)
    commands = {
        "ours": ([CLI, "clickhouse", "compress"], [CLI, "clickhouse", "decompress"]),
        "peer": (["clickhouse-compressor"], ["clickhouse-compressor", "--decompress"]),
    }
    contenders, sizes = {}, {}
    for side, (compress, decompress) in commands.items():
        with (folder / side).open("wb") as body:
            pipe(compress, raw, body)
        sizes[side] = (folder / side).stat().st_size
        contenders[side, "compress"] = functools.partial(pipe, compress, raw)
        contenders[side, "decompress"] = functools.partial(pipe, decompress, folder / side)
    return "json, 128 MiB", *row(best_seconds(contenders, rounds=7), sizes, raw.stat().st_size)


print_table("Python, beside lz4.block with clickhouse-cityhash", ["Call", *COLUMNS], python_rows())
with tempfile.TemporaryDirectory() as folder:
    title = "The command line, beside clickhouse-compressor"
    print_table(title, ["File", *COLUMNS], [command_row(pathlib.Path(folder))])
