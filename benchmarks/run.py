"""Runs every benchmark, or those whose name holds one of the arguments."""

import pathlib
import subprocess
import sys

import corpus
from measure import CORPUS
from support.paths import ROOT

HERE = pathlib.Path(__file__).parent
RUNNERS = {".py": sys.executable, ".mjs": "node"}


def main(wanted):
    corpus.write_missing(CORPUS)
    commands = {"rust": ["cargo", "run", "--quiet", "--release", "-p", "tightwire-bench", CORPUS]}
    for script in sorted(HERE.glob("bench_*")):
        commands[script.name] = [RUNNERS[script.suffix], script]
    for name, command in commands.items():
        if not wanted or any(part in name for part in wanted):
            subprocess.run(command, cwd=ROOT, check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
