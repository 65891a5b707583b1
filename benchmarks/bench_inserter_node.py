"""Node's inserter: its CPU time beside that of insertRows, and its memory over 10 million rows."""

import json

from measure import print_table
from support import clickhouse_server
from support.process import run

with clickhouse_server.running() as url:
    command = ["node", "--expose-gc", "benchmarks/inserter_node.mjs", url]
    times, peaks = (json.loads(run([*command, mode])) for mode in ("cpu", "memory"))

print_table(
    "Rows added one at a time in Node: CPU time of all threads",
    ["Table", "insertRows, ms", "add", "add, with marks", "A bare await for each row"],
    [
        [name, f"{whole:,.0f}", *(f"{each / whole:.2f}x" for each in others)]
        for name, (whole, *others) in times.items()
    ],
)
print_table(
    "Peak resident memory during each million rows, MiB",
    [str(million + 1) for million in range(len(peaks))],
    [[f"{peak:.0f}" for peak in peaks]],
)
