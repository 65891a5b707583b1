"""Prints the sum of each series' deltas in a Parquet file. A contender imports only its own."""

import os
import sys

OVER = "OVER (PARTITION BY metric, attributes ORDER BY time)"


def tightwire(path):
    # pyarrow's own allocator holds on to tens of megabytes that the reader has freed.
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    return tightwire_default_pool(path)


def tightwire_default_pool(path, batch_size=1024):
    import pyarrow.parquet as pq

    file = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
    return sum_of_deltas(file, file.iter_batches(batch_size, use_threads=False))


def tightwire_2048_rows(path):
    return tightwire_default_pool(path, 2048)


def tightwire_default_reader(path):
    import pyarrow.parquet as pq

    file = pq.ParquetFile(path)
    return sum_of_deltas(file, file.iter_batches())


def sum_of_deltas(file, batches):
    import pyarrow as pa
    import pyarrow.compute as pc

    from tightwire import lag

    stream = lag(
        pa.RecordBatchReader.from_batches(file.schema_arrow, batches),
        values="value",
        partition_by=["metric", "attributes"],
        order_by="time",
        sorted_by=["metric", "time"],
    )
    return sum(
        pc.sum(pc.subtract(batch["value"], batch["value_lag"]), min_count=0).as_py()
        for batch in pa.RecordBatchReader.from_stream(stream)
    )


def chdb(path):
    import chdb

    deltas = (
        f"SELECT value - lagInFrame(toNullable(value)) {OVER} AS delta FROM file({{path:String}})"
    )
    return float(chdb.query(f"SELECT sum(delta) FROM ({deltas})", params={"path": path}).bytes())


def duckdb(path):
    import duckdb

    deltas = f"SELECT value - lag(value) {OVER} AS delta FROM read_parquet(?)"
    return duckdb.execute(f"SELECT sum(delta) FROM ({deltas})", [path]).fetchone()[0]


def polars(path):
    import polars as pl

    previous = pl.col("value").shift().over("metric", "attributes", order_by="time")
    return pl.scan_parquet(path).select((pl.col("value") - previous).sum()).collect().item()


def polars_by_metric(path):
    import polars as pl

    rows = pl.scan_parquet(path)
    total = (pl.col("value") - pl.col("value").shift().over("attributes", order_by="time")).sum()
    metrics = rows.select("metric").unique().collect()["metric"]
    return sum(rows.filter(metric=metric).select(total).collect().item() for metric in metrics)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](sys.argv[2]))
