"""Finds a flipped bit in a block, beside the search that the engine makes on a bad checksum."""

import random
import statistics
import time

import tightwire
from measure import print_table, sample
from support import clickhouse_engine
from support.parts import flip
from tightwire import clickhouse

# The raw size of a block, and how many flips to try.
FLIPPED = [(64 << 10, 8), (256 << 10, 4)]
# The size of a block that is searched in vain, and whether the engine is fast enough to join in.
WORST = [(32 << 10, True), (256 << 10, False)]


def find(block, byte):
    findings = tightwire.inspect(block, deep=True)["findings"]
    expected = ("CHECKSUM_MISMATCH", 0) if byte is None else ("BIT_FLIP", byte)
    errors = [(it["code"], it["offset"]) for it in findings if it["severity"] == "error"]
    assert errors == [expected], findings


def find_in_engine(engine, block, byte):
    expected = "Checksum doesn't match" if byte is None else f"data block at byte {byte - 16},"
    try:
        engine.decompress(block)
    except Exception as error:
        assert expected in str(error), error
    else:
        raise AssertionError("the engine accepted a damaged block")


def timed(work, *arguments):
    """The seconds on the clock and those of all processors."""
    start = time.perf_counter(), time.process_time()
    work(*arguments)
    return time.perf_counter() - start[0], time.process_time() - start[1]


def measure(engine, label, searches):
    """A row of the table. Each search is a damaged block and its flipped byte, if it has one."""
    ours, theirs = [], []
    for block, byte in searches:
        ours.append(timed(find, block, byte))
        if engine:
            theirs.append(timed(find_in_engine, engine, block, byte)[1])
    clock, cpu = map(statistics.mean, zip(*ours, strict=True))
    row = [f"{len(block) / 1000:,.0f} KB, {label}", f"{clock:.3f}", f"{cpu:.3f}"]
    if not engine:
        return *row, "", ""
    engine_cpu = statistics.mean(theirs)
    return *row, f"{engine_cpu:.2f}", f"{engine_cpu / cpu:.0f}x"


def one_flip(engine, raw_len, count):
    block, dice = clickhouse.compress(sample("json")[:raw_len]), random.Random(raw_len)
    # One flip in each equal stretch of the block, since its place decides the time.
    places = (25 + int((index + 0.5) / count * (len(block) - 25)) for index in range(count))
    return measure(engine, "LZ4", [(flip(block, at, dice.randrange(8)), at) for at in places])


def worst_case(engine, raw_len, has_peer):
    """With two flipped bits, every single one is tried."""
    block = flip(flip(clickhouse.compress(sample("json")[:raw_len], method="none"), 100), 200)
    return measure(engine if has_peer else None, "in vain", [(block, None)])


def main():
    with clickhouse_engine.running() as engine:
        rows = [one_flip(engine, *case) for case in FLIPPED]
        rows += [worst_case(engine, *case) for case in WORST]
        columns = ["Block", "On the clock", "CPU", f"{engine.name}, CPU", "Ratio of CPU times"]
        print_table("The mean seconds of a search for a flipped bit", columns, rows)


if __name__ == "__main__":
    main()
