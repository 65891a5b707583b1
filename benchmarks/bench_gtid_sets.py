"""GTID sets from Python, at two sizes, to show that time is linear in the intervals."""

import random
import time

from measure import best_seconds, print_table
from tightwire.mysql import GtidSet

SIZES = (10_000, 100_000)
# How many intervals each server has. None puts them all under one server.
SHAPES = {"One server": None, "One interval per server": 1}


def shuffled_text(size, per_server, shift):
    """`size` intervals in random order. Each overlaps one interval of a set with another shift."""
    entries = []
    for index in range(size):
        server, first = index // (per_server or size), 10 * index + 1 + shift
        entries.append(f"{server:08x}-9d3e-11f0-8a47-42010a800007:{first}-{first + 5}")
    random.Random(shift).shuffle(entries)
    return ",".join(entries)


def operations(size, per_server):
    text = shuffled_text(size, per_server, 0)
    a, b = GtidSet(text), GtidSet(shuffled_text(size, per_server, 3))
    union, binary = a | b, a.to_bytes()
    assert (union.count, (a & b).count, (a - b).count) == (9 * size, 3 * size, 3 * size)
    return {
        "Parse, unsorted": lambda: GtidSet(text),
        "`str`": lambda: str(a),
        "`<=`, when true": lambda: a <= union,
        "Union": lambda: a | b,
        "Intersection": lambda: a & b,
        "Difference": lambda: a - b,
        "`from_bytes`": lambda: GtidSet.from_bytes(binary),
    }


def main():
    for shape, per_server in SHAPES.items():
        work = {size: operations(size, per_server) for size in SIZES}
        contenders = {(name, size): run for size in SIZES for name, run in work[size].items()}
        seconds = best_seconds(contenders, rounds=9, clock=time.process_time)
        rows = []
        for name in work[SIZES[0]]:
            small, large = (seconds[name, size] for size in SIZES)
            rows.append(
                [name, f"{small * 1e3:.2f} ms", f"{large * 1e3:.2f} ms", f"{large / small:.1f}x"]
            )
        print_table(shape, ["Operation", *(f"{size:,}" for size in SIZES), "Ratio"], rows)


if __name__ == "__main__":
    main()
