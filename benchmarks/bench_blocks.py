"""Blocks from Python beside lz4.block, and the command line beside clickhouse-compressor."""

import collections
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
WAYS = ("compress", "decompress")
# Small calls are timed this many bytes at a time: a short turn often runs undisturbed.
TURN = 256 << 10
ROUNDS = 40


def compare(inputs, ours, peer):
    """A row of ratios. Each side is a pair of functions, and reads its own output."""
    calls_per_turn = max(1, TURN // len(inputs[0]))
    turns, sizes = {}, {}
    for side, (compress, decompress) in (("ours", ours), ("peer", peer)):
        bodies = [compress(data) for data in inputs]
        assert [decompress(body) for body in bodies] == inputs
        sizes[side] = sum(map(len, bodies))
        # A side takes all its turns in a row, so that neither warms the cache for the other.
        for way, function, items in zip(
            WAYS, (compress, decompress), (inputs, bodies), strict=True
        ):
            for at in range(0, len(items), calls_per_turn):
                turn = items[at : at + calls_per_turn]
                turns[side, way, at] = functools.partial(call_on_each, function, turn)

    seconds = collections.Counter()
    for (side, way, _), best in best_seconds(turns, rounds=ROUNDS).items():
        seconds[side, way] += best
    return row(seconds, sizes, sum(map(len, inputs)))


def call_on_each(function, items):
    for item in items:
        function(item)


def row(seconds, sizes, raw_size):
    return [
        *(f"{seconds['peer', way] / seconds['ours', way]:.2f}x" for way in WAYS),
        f"{sizes['ours'] / sizes['peer']:.3f}",
        *(f"{raw_size / seconds['ours', way] / 1e6:,.0f} MB/s" for way in WAYS),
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
