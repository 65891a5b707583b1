"""Seeded GTID sets, and what MySQL and Vitess say about them."""

import json
import pathlib
import random
import re
import struct

from .mysql_server import execute, select
from .paths import ROOT
from .process import run

VITESS = "Vitess 0.24.4"
UUIDS = [f"{start}-9d3e-11f0-8a47-42010a800007" for start in ("0b6f1c52", "9A000001", "e8d4a7f0")]
TAGS = ["", "", "", ":a", ":A_1", ":_z", ":nightly"]


def seeded_pairs(count, seed):
    """Pairs of bare MySQL sets whose intervals are unsorted, and often touch or overlap.

    In about a quarter each, the two are equal, the first or the second has more, or neither does.
    """
    rng = random.Random(seed)

    def interval():
        first = rng.choice([0, 0, 0, 2**53 - 20, 2**63 - 60]) + rng.randrange(1, 40)
        return rng.choice([f":{first}", f":{first}-{first + rng.randrange(12)}"])

    def entries(sources):
        lengths = rng.choices(range(1, 6), k=rng.randrange(5))
        return [rng.choice(sources) + "".join(interval() for _ in range(n)) for n in lengths]

    def written(entries):
        return rng.choice([",", ",\n"]).join(rng.sample(entries, len(entries)))

    for _ in range(count):
        sources = [rng.choice(UUIDS) + rng.choice(TAGS) for _ in range(rng.randrange(1, 5))]
        shared = entries(sources)
        yield tuple(written(shared + entries(sources) * (rng.random() < 0.65)) for _ in "ab")


def ask_mysql(server, a, b):
    """Every operation on two bare sets, by GTID_SUBSET and GTID_SUBTRACT."""
    query = """SELECT
        GTID_SUBTRACT(%(a)s, ''), GTID_SUBTRACT(CONCAT(%(a)s, ',', %(b)s), ''),
        GTID_SUBTRACT(%(a)s, GTID_SUBTRACT(%(a)s, %(b)s)), GTID_SUBTRACT(%(a)s, %(b)s),
        GTID_SUBSET(%(b)s, %(a)s), GTID_SUBSET(%(a)s, %(b)s)"""
    with server.cursor() as cursor:
        cursor.execute(query, {"a": a, "b": b})
        *sets, contains, is_contained = cursor.fetchone()
    text, union, intersection, difference = (gtids.replace("\n", "") for gtids in sets)
    intervals = re.findall(r":(\d+)(?:-(\d+))?", text)
    return {
        "text": text,
        "count": str(sum(int(last or first) - int(first) + 1 for first, last in intervals)),
        "contains": bool(contains),
        "equals": bool(contains and is_contained),
        "union": union,
        "intersection": intersection,
        "difference": difference,
    }


def previous_gtids(server, gtids):
    """Runs only these transactions, and returns their set as text and as the next log has it."""
    execute(server, "RESET BINARY LOGS AND GTIDS")
    for gtid in gtids:
        for statement in (f"SET gtid_next = '{gtid}'", "BEGIN", "COMMIT"):
            execute(server, statement)
    execute(server, "SET gtid_next = AUTOMATIC")
    execute(server, "FLUSH BINARY LOGS")
    log = pathlib.Path(select(server, "@@log_bin_basename") + ".000002").read_bytes()
    # After 4 magic bytes, each event has a header of 19 bytes, a body and a checksum of 4.
    at, previous_gtids_event = 4, 35
    while True:
        kind, size = struct.unpack_from("<4xB4xI", log, at)
        if kind == previous_gtids_event:
            return select(server, "@@gtid_executed").replace("\n", ""), log[at + 19 : at + size - 4]
        at += size


def ask_vitess(pairs):
    """Vitess's answer for each pair of positions, or None where it rejects one. Needs Go."""
    questions = "\n".join(map(json.dumps, pairs)).encode()
    answers = run(["go", "run", "."], cwd=ROOT / "tests/vectors/generate/vitess", input=questions)
    return list(map(json.loads, answers.splitlines()))
