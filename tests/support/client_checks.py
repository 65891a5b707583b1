"""What the Python, Node and browser clients must each do through the fault proxy."""

import collections

from . import clickhouse_server

COLUMNS = "batch UInt32, line UInt8"
LINES = 8
FAULT_SHARE = 0.3


def rows_of(batch):
    return "".join(f"{batch}\t{line}\n" for line in range(LINES))


def assert_exactly_once(url, table, outcomes):
    """`outcomes` has, for each batch, "stored" or the code of its error."""
    copies = collections.defaultdict(list)
    sql = f"SELECT batch, count() FROM {table} GROUP BY batch, line"
    for row in clickhouse_server.query(url, sql).splitlines():
        batch, count = map(int, row.split())
        copies[batch].append(count)
    for batch, outcome in enumerate(outcomes):
        match outcome:
            case "stored":
                assert copies[batch] == [1] * LINES, batch
            case "OUTCOME_UNKNOWN":
                assert set(copies[batch]) <= {1}, batch
            case _:
                assert outcome in ("CONNECTION_FAILED", "SERVER_ERROR")
                assert copies[batch] == [], batch

    # The faults must have bitten, on both sides of the commit.
    unknown = [batch for batch, outcome in enumerate(outcomes) if outcome == "OUTCOME_UNKNOWN"]
    assert {bool(copies[batch]) for batch in unknown} == {True, False}
    assert outcomes.count("stored") > len(outcomes) / 10
