"""Objects into ClickHouse and back from Node, beside @clickhouse/client with JSONEachRow."""

import json

from measure import print_table
from support import clickhouse_server
from support.process import run


def both(ours, theirs, key, unit=1):
    return " / ".join(f"{each[key] / unit:,.{int(unit > 1)}f}" for each in (ours, theirs))


with clickhouse_server.running() as url:
    command = ["node", "--expose-gc", "benchmarks/rows_node.mjs", url]
    results = json.loads(run(command))

print_table(
    "Rows in Node: tightwire / @clickhouse/client",
    ["Table", "Client CPU, ms", "Ratio", "Wall, ms", "Wire, MB", "Server CPU, ms"],
    [
        [
            name,
            both(ours, theirs, "cpu"),
            f"{theirs['cpu'] / ours['cpu']:.2f}x",
            both(ours, theirs, "wall"),
            both(ours, theirs, "bytes", 1e6),
            both(ours, theirs, "server"),
        ]
        for name, (ours, theirs) in results.items()
    ],
)
