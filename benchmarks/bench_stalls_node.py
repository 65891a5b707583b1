"""The longest stall of Node's event loop while a call inserts or reads 256 MiB. Linux only."""

import json
import os

from measure import print_table
from support import clickhouse_server
from support.process import run

ROUNDS = int(os.environ.get("ROUNDS", 3))
CALLS = [
    *["query", "query, of zeros", "stream", "queryRows", "streamRows"],
    *["insert, of a Buffer", "insert, of a string", "insertRows", "inserter"],
]
SOURCE = """CREATE VIEW source AS
    SELECT number AS id, rightPad(toString(intHash64(number % 4096)), 119, 'abc ') AS note
    FROM numbers(2097152)"""


def stalls(url, call):
    """Each round has a process of its own, so that no call pays for another's garbage."""
    command = ["node", "--expose-gc", "benchmarks/stalls_node.mjs", url, call]
    rounds = [json.loads(run(command)) for _ in range(ROUNDS)]
    spans = (sorted(each[clock] for each in rounds) for clock in ("cpu", "wall"))
    return [f"{span[0]:.0f} to {span[-1]:.0f}" for span in spans]


with clickhouse_server.private() as server:
    clickhouse_server.query(server.url, "CREATE TABLE sink (id UInt64, note String) ENGINE = Null")
    clickhouse_server.query(server.url, SOURCE)
    print_table(
        "The longest stall of Node's event loop on 256 MiB",
        ["Call", "CPU of the loop's thread, ms", "Wall, ms"],
        ([call, *stalls(server.url, call)] for call in CALLS),
    )
