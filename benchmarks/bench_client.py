"""Inserts JSON rows into a Null table, beside the official clients."""

import json
import pathlib
import sys
import tempfile
import time

import clickhouse_connect
import lz4.frame

from measure import print_table, sample, sample_path
from support import clickhouse_server, plain_blocks
from support.process import peak_memory, run
from tightwire import clickhouse

ROUNDS = 7
COLUMNS = (
    "time String, request_id String, visitor UInt32, action String, path String, status UInt16, "
    "elapsed_ms Float64, address String, region String, browser String, note String"
)
INSERT_FILE = """
import pathlib, sys
from tightwire import clickhouse
clickhouse.Client(sys.argv[1]).insert(sys.argv[2], pathlib.Path(sys.argv[3]))
"""


def in_python(url, table, query):
    """Each contender's wire bytes, and its CPU and wall seconds in every round."""
    rows = sample("json")
    ours, theirs = clickhouse.Client(url), clickhouse_connect.get_client(dsn=url)

    def lz4_frame():
        body = lz4.frame.compress(rows)
        theirs.raw_insert(table, insert_block=iter([body]), fmt="JSONEachRow", compression="lz4")
        return len(body)

    def lz4_blocks():
        body = plain_blocks.compress(rows)
        options = {"fmt": "JSONEachRow", "settings": {"decompress": 1}}
        theirs.raw_insert(table, insert_block=iter([body]), **options)
        return len(body)

    contenders = {
        "tightwire, Python": lambda: ours.insert(query, rows).wire_bytes,
        "clickhouse-connect, liblz4 blocks": lz4_blocks,
        "clickhouse-connect, `Content-Encoding: lz4`": lz4_frame,
    }
    results = {name: {"cpu": [], "wall": [], "bytes": None} for name in contenders}
    for _ in range(ROUNDS):
        for name, insert in contenders.items():
            cpu, wall = time.process_time(), time.perf_counter()
            results[name]["bytes"] = insert()
            results[name]["wall"].append(time.perf_counter() - wall)
            results[name]["cpu"].append(time.process_time() - cpu)
    return results


def in_node(url, query):
    script = pathlib.Path(__file__).with_name("client_node.mjs")
    return json.loads(run(["node", script, url, query, sample_path("json"), str(ROUNDS)]))


def lines(results):
    ours = min(next(iter(results.values()))["cpu"])
    for name, result in results.items():
        cpu = min(result["cpu"])
        wall = f"{min(result['wall']) * 1000:.0f}"
        yield name, f"{cpu * 1000:.0f}", f"{ours / cpu:.2f}", wall, f"{result['bytes']:,}"


def short_rows(url):
    script = pathlib.Path(__file__).with_name("client_generator.mjs")
    with clickhouse_server.table(url, "id UInt32, name String", "Null") as table:
        results = json.loads(run(["node", script, url, table, str(ROUNDS)]))
    joined = min(next(iter(results.values()))["cpu"])
    for name, result in results.items():
        cpu = min(result["cpu"])
        yield name, f"{cpu:.0f}", f"{cpu / joined:.2f}", f"{min(result['stall']):.0f}"


def file_insert(url, query, copies):
    with tempfile.NamedTemporaryFile() as file:
        file.writelines([sample("json")] * copies)
        file.flush()
        start = time.perf_counter()
        command = [sys.executable, "-c", INSERT_FILE, url, query, file.name]
        _, peak = peak_memory(command, check=True)
        return file.tell() >> 20, f"{peak:.0f}", f"{time.perf_counter() - start:.1f}"


def main(parts):
    with clickhouse_server.running() as url, clickhouse_server.table(url, COLUMNS, "Null") as table:
        query = f"INSERT INTO {table} FORMAT JSONEachRow"
        if "rows" in parts:
            print_table(
                f"Inserting 32 MiB of JSON rows, best of {ROUNDS}",
                ["Client", "CPU, ms", "tightwire's CPU over this", "Wall, ms", "Wire bytes"],
                [*lines(in_python(url, table, query)), *lines(in_node(url, query))],
            )
        if "generator" in parts:
            print_table(
                f"Inserting a million short rows from Node, best of {ROUNDS}",
                ["Source", "CPU, ms", "CPU over the first", "Longest stall, ms"],
                short_rows(url),
            )
        if "file" in parts:
            print_table(
                "Inserting a file from Python",
                ["File, MiB", "Peak memory, MiB", "Wall, s"],
                (file_insert(url, query, copies) for copies in (6, 64)),
            )


if __name__ == "__main__":
    main(sys.argv[1:] or ["rows", "generator", "file"])
