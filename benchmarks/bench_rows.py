"""Rows into a Null table and out of a Memory one, beside clickhouse-connect's Rust codec."""

import clickhouse_connect

from measure import print_table
from row_tables import TABLES, costs
from support import clickhouse_server
from tightwire import clickhouse

PEER = "clickhouse-connect, tuples"


def report(title, measured):
    """Prints what `costs` gave, with each speed as a ratio to that of the first contender."""
    peer_cpu, *_ = next(iter(measured.values()))

    def line(name, cpu, wall, server, wire):
        seconds = (f"{it * 1000:.0f} ms" for it in (cpu, wall, server))
        return name, f"{peer_cpu / cpu:.2f}x", *seconds, f"{wire / 1e6:.2f} MB"

    columns = ["", "Speed", "Client CPU", "Wall", "Server CPU", "Wire"]
    print_table(title, columns, [line(name, *it) for name, it in measured.items()])


def compare(url, name, structure, tuples):
    ours = clickhouse.Client(url)
    theirs = clickhouse_connect.get_client(dsn=url, native_codec="rust_strict")
    with (
        clickhouse_server.table(url, structure, "Null") as sink,
        clickhouse_server.table(url, structure) as source,
    ):
        names = [row["name"] for row in ours.query_rows(f"DESCRIBE {sink}")]
        dicts = [dict(zip(names, row, strict=True)) for row in tuples]
        inserts = {
            PEER: lambda: theirs.insert(sink, tuples),
            "tightwire, tuples": lambda: ours.insert_rows(sink, tuples),
            "tightwire, dicts": lambda: ours.insert_rows(sink, dicts),
        }
        report(f"Rows in: {name}, {len(tuples):,} rows", costs(url, inserts))

        ours.insert_rows(source, tuples)
        sql = f"SELECT * FROM {source}"
        assert ours.query_rows(sql, tuples=True, settings={"max_threads": 1}) == tuples
        reads = {
            PEER: lambda: theirs.query(sql).result_rows,
            "tightwire, tuples": lambda: ours.query_rows(sql, tuples=True),
            "tightwire, dicts": lambda: ours.query_rows(sql),
        }
        report(f"Rows out: {name}, {len(tuples):,} rows", costs(url, reads))


if __name__ == "__main__":
    with clickhouse_server.running() as url:
        for name, (structure, make_rows) in TABLES.items():
            compare(url, name, structure, list(make_rows()))
