"""A pandas frame and an Arrow table into a Null table, beside clickhouse-connect's Rust codec."""

import clickhouse_connect
import pandas
import pyarrow

from bench_rows import report
from row_tables import TABLES, costs
from support import clickhouse_server
from tightwire import clickhouse

PEER = "clickhouse-connect"


def compare(url, name, structure, tuples):
    ours = clickhouse.Client(url)
    theirs = clickhouse_connect.get_client(dsn=url, native_codec="rust_strict")
    with (
        clickhouse_server.table(url, structure, "Null") as sink,
        clickhouse_server.table(url, structure) as source,
    ):
        names = [row["name"] for row in ours.query_rows(f"DESCRIBE {sink}")]
        frame = pandas.DataFrame(tuples, columns=names)
        ours.insert_df(source, frame)
        sql, in_order = f"SELECT * FROM {source}", {"max_threads": 1}
        assert ours.query_rows(sql, tuples=True, settings=in_order) == tuples
        table = pyarrow.table(ours.query_arrow(sql, settings=in_order))

        frames = {
            PEER: lambda: theirs.insert_df(sink, frame),
            "tightwire": lambda: ours.insert_df(sink, frame),
        }
        report(f"A pandas frame in: {name}, {len(tuples):,} rows", costs(url, frames))
        tables = {
            PEER: lambda: theirs.insert_arrow(sink, table),
            "tightwire": lambda: ours.insert_arrow(sink, table),
        }
        report(f"Arrow in: {name}, {len(tuples):,} rows", costs(url, tables))


if __name__ == "__main__":
    with clickhouse_server.running() as url:
        for name, (structure, make_rows) in TABLES.items():
            compare(url, name, structure, list(make_rows()))
