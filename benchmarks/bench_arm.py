"""Counts the instructions of the LZ4 kernels on 64-bit ARM, with NEON and on the portable path.

An emulator cannot time a processor, but it can count, and its counts repeat.
"""

import collections
import pathlib
import shutil
import subprocess
import tempfile

import lz4.block

import corpus
from measure import print_table, sample
from support.paths import ROOT
from tightwire import clickhouse

PACKAGE = "tightwire-lz4-once"
BUILT = ROOT / "target/cross/aarch64-unknown-linux-gnu/release" / PACKAGE
FEATURES = {"neon": "", "portable": "tightwire/force-portable"}
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
# Logs each run of instructions when it is translated, and a line each time that it is executed.
LOGGING = ["-d", "in_asm,exec,nochain", "-D", "/dev/stdout"]
BLOCK_LEN = 128 << 10
# Spread out, so that they fall in different columns of a Native block.
BLOCK_STARTS = range(1 << 19, 4 << 20, 1 << 20)
HEADER_LEN = 25


def build(name, folder):
    cargo = [ROOT / "scripts/platforms/cargo-aarch64.sh", "build", "--quiet", "--release"]
    subprocess.run([*cargo, "-p", PACKAGE, "--features", FEATURES[name]], cwd=ROOT, check=True)
    return pathlib.Path(shutil.copy(BUILT, folder / name))


def count_instructions(log):
    """A translation is logged just before its first execution, whose line then identifies it."""
    lengths, executions, translated = {}, collections.Counter(), 0
    for line in log:
        if line.startswith(b"Trace"):
            executions[line] += 1
            if translated:
                lengths[line], translated = translated, 0
        elif line.startswith(b"0x"):
            translated += 1
    return sum(lengths[line] * count for line, count in executions.items())


def emulate(program, kernel, data):
    """The instructions of the whole program, and its output."""
    source, result = program.with_suffix(".in"), program.with_suffix(".out")
    source.write_bytes(data)
    command = [*QEMU, *LOGGING, program, kernel, source, result]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as qemu:
        instructions = count_instructions(qemu.stdout)
    if qemu.returncode:
        raise subprocess.CalledProcessError(qemu.returncode, command)
    return instructions, result.read_bytes()


def instructions_per_byte(program, blocks):
    """To compress and to decompress. The output must be this machine's, and liblz4 must read it."""
    start_up, _ = emulate(program, "nothing", blocks[0])
    totals = [0, 0]
    for raw in blocks:
        compressing, payload = emulate(program, "compress", raw)
        assert payload == clickhouse.compress(raw)[HEADER_LEN:]
        assert lz4.block.decompress(payload, len(raw)) == raw
        decompressing, restored = emulate(program, "decompress", payload)
        assert restored == raw
        totals[0] += compressing - start_up
        totals[1] += decompressing - start_up
    return [total / sum(map(len, blocks)) for total in totals]


def rows(programs):
    for kind in corpus.KINDS:
        data = sample(kind)
        blocks = [data[start : start + BLOCK_LEN] for start in BLOCK_STARTS]
        neon, portable = (instructions_per_byte(program, blocks) for program in programs)
        pairs = zip(neon, portable, strict=True)
        yield [kind, *(cell for a, b in pairs for cell in (f"{a:.2f}", f"{b:.2f}", f"{a / b:.2f}"))]


with tempfile.TemporaryDirectory() as folder:
    print_table(
        "LZ4 on aarch64 under qemu: instructions for each raw byte",
        ["Data", "Compress: NEON", "Portable", "Ratio", "Decompress: NEON", "Portable", "Ratio"],
        rows([build(name, pathlib.Path(folder)) for name in FEATURES]),
    )
