"""Times contenders in turn, so that a busy machine slows them all alike."""

import time

import corpus
from support.paths import TOOLS

CORPUS = TOOLS / "corpus"


def sample(kind):
    """32 MiB of one kind of sample data, in whole rows."""
    return sample_path(kind).read_bytes()


def sample_path(kind):
    corpus.write_missing(CORPUS)
    return CORPUS / f"{kind}.bin"


def best_seconds(contenders, *, rounds=15, clock=time.perf_counter):
    """Each contender's best time over interleaved rounds, by name."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, work in contenders.items():
            start = clock()
            work()
            best[name] = min(best[name], clock() - start)
    return best


def print_table(title, columns, rows):
    print(f"\n{title}\n")
    for cells in (columns, ["---"] * len(columns), *rows):
        print("|", " | ".join(map(str, cells)), "|", flush=True)
