"""Writes disk_files.json: small files as the servers wrote them, and what they said of each."""

from support import clickhouse_18, clickhouse_server, pending_files, vectors
from support.clickhouse_server import query

DESCRIPTION = (
    "Single files from a server's disk. files: `input`, at `path` or, if `is_known_by_content`, "
    "with no name, gets no finding and a verdict with each of `words`. If `rows` is given, the "
    "report has exactly those."
)
COLUMNS = "id UInt32, name String"
SELECT = "SELECT toUInt32(number) AS id, concat('n', toString(number)) AS name FROM system.numbers"
TABLES = {
    "wide": "min_bytes_for_wide_part = 0",
    "compact": "min_bytes_for_wide_part = 1e9",
    "plain": "min_bytes_for_wide_part = 0, compress_marks = 0, compress_primary_key = 0",
}


def case(name, origin, path, is_known_by_content, *words, **more):
    return {
        "id": name,
        "origin": origin,
        "path": "/".join(path.parts[-2:]),
        "input": {"hex": path.read_bytes().hex()},
        "is_known_by_content": is_known_by_content,
        "words": words,
        **more,
    }


def version(url):
    return "ClickHouse " + ".".join(query(url, "SELECT version()").decode().split(".")[:2])


def pending(url, root="/"):
    path = pending_files.write(url, "queue", COLUMNS, f"{SELECT} LIMIT 40", root)
    rows = [line.split("\t") for line in query(url, f"{SELECT} LIMIT 40").decode().splitlines()]
    statement = "INSERT INTO default.events (id, name) VALUES"
    name = "pending-" + version(url).split()[1]
    return case(name, version(url), path, True, "Distributed", statement, rows=rows)


def part_files(url, root):
    folders = {}
    for table, settings in TABLES.items():
        columns = "id UInt32 CODEC(Delta, ZSTD), name String CODEC(LZ4), INDEX i name TYPE minmax"
        engine = f"MergeTree ORDER BY id SETTINGS index_granularity = 16, {settings}"
        query(url, f"CREATE TABLE {table} ({columns}) ENGINE = {engine}")
        query(url, f"INSERT INTO {table} {SELECT} LIMIT 40")
        found = query(url, f"SELECT path FROM system.parts WHERE table = '{table}'")
        folders[table] = root / found.decode().strip()
    marks = query(url, "SELECT marks FROM system.parts WHERE table = 'wide'").decode().strip()
    files = query(url, "SELECT files FROM system.parts WHERE table = 'wide'").decode().strip()
    for table, name, *expected in [
        ("wide", "id.bin", True, "column file", "Delta, ZSTD"),
        ("wide", "name.bin", False, "column file", "LZ4"),
        ("wide", "id.cmrk2", True, "marks file", f"{marks} marks for 40 rows"),
        ("wide", "primary.cidx", False, "primary index"),
        ("wide", "checksums.txt", True, f"lists {files} files"),
        ("wide", "columns.txt", True, "list of columns", "no checksum"),
        ("wide", "count.txt", False, "count of rows", "no checksum"),
        ("wide", "skp_idx.packed", True, "packed file", "2 files"),
        ("compact", "data.bin", True, "compact part"),
        ("compact", "data.cmrk4", True, "marks file", f"{marks} marks for 40 rows"),
        ("plain", "id.mrk2", True, f"{marks} marks for 40 rows", "no checksum"),
        ("plain", "primary.idx", False, "primary index", "no checksum"),
    ]:
        yield case(f"{table}-{name}", version(url), folders[table] / name, *expected)


def main():
    with pending_files.cluster_config() as cluster:
        with clickhouse_server.private(cluster) as server:
            files = [*part_files(server.url, server.folder), pending(server.url, server.folder)]
        with clickhouse_18.running(cluster) as url:
            files.append(pending(url))
    vectors.write("disk_files", DESCRIPTION, files=files)


main()
