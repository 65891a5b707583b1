"""Single files that the real server wrote, healthy and damaged, and what it says of them itself."""

import itertools
import random
import re

import pytest

from support import clickhouse_server, pending_files
from support.clickhouse_server import post, query
from support.plain_blocks import HEADER
from support.process import cli
from tightwire import inspect

PAGE = 4096
WIDE, COMPACT = "min_bytes_for_wide_part = 0", "min_bytes_for_wide_part = 1e9"
PLAIN = "compress_marks = 0, compress_primary_key = 0"
ALLOWED = {"enable_alp_codec": 1, "allow_suspicious_codecs": 1}
NAMES = (f"t{number}" for number in itertools.count())
# Each column, and its value in the row `number`.
COLUMNS = {
    "id UInt64 CODEC(DoubleDelta)": "number",
    "day Date": "'2024-01-01'",
    "small UInt64 CODEC(T64)": "cityHash64(number)",
    "ratio Float64 CODEC(Gorilla, ZSTD)": "number / 7",
    "fast Float64 CODEC(ALP)": "number / 4",
    "words String CODEC(ZSTD)": "concat('a,b', repeat(',c', number % 5), '\\n')",
    "error String": "'Code: 60. DB::Exception: Unknown table. (UNKNOWN_TABLE) (version 26.1.1.1)'",
    "magic FixedString(4) CODEC(NONE)": "unhex('1F8B0800')",
    "maybe Nullable(Int32) CODEC(NONE)": "if(number % 900 = 0, NULL, 0)",
    "none Array(UInt8)": "[]",
    "kind LowCardinality(String)": "toString(number % 3)",
    "sparse UInt32": "0",
    "document JSON": "'{\"a\": 1}'",
}
INDEXES = """
    INDEX low id TYPE minmax, INDEX bloom words TYPE bloom_filter,
    INDEX tokens words TYPE text(tokenizer = splitByNonAlpha),
    PROJECTION kinds (SELECT kind, count() GROUP BY kind)
"""


@pytest.fixture(scope="module")
def server():
    with pending_files.cluster_config() as cluster, clickhouse_server.private(cluster) as server:
        yield server


def create(server, columns, select, engine):
    table = next(NAMES)
    query(server.url, f"CREATE TABLE {table} ({columns}) ENGINE = {engine}", **ALLOWED)
    query(server.url, f"INSERT INTO {table} {select}")
    return table


def folder_of(server, table):
    found = query(server.url, f"SELECT path FROM system.parts WHERE table = '{table}' AND active")
    return server.folder / found.decode().strip()


def column_file(server, codec, value, rows, block_size):
    """The name of a new table, and the file of its one column."""
    settings = f"{WIDE}, min_compress_block_size = 1, index_granularity = {block_size // 8}"
    settings += ", ratio_of_defaults_for_sparse_serialization = 1"
    engine = f"MergeTree ORDER BY tuple() SETTINGS {settings}"
    table = create(
        server, f"v UInt64 CODEC({codec})", f"SELECT {value} FROM numbers({rows})", engine
    )
    return table, folder_of(server, table) / "v.bin"


def block_starts(data):
    starts = [0]
    while starts[-1] < len(data):
        starts.append(starts[-1] + 16 + HEADER.unpack_from(data, starts[-1] + 16)[1])
    return starts


def read(server, table):
    return post(server.url, f"SELECT sum(cityHash64(v)) FROM {table}".encode(), max_threads=1)


def codes(report):
    return [finding["code"] for finding in report["findings"]]


def flipped(data, byte, bit):
    return data[:byte] + bytes([data[byte] ^ 1 << bit]) + data[byte + 1 :]


@pytest.mark.parametrize("rows", [1, 3000])
@pytest.mark.parametrize("layout", [WIDE, COMPACT, f"{WIDE}, {PLAIN}", f"{COMPACT}, {PLAIN}"])
def test_no_healthy_file_gets_a_finding(server, layout, rows):
    engine = f"MergeTree PARTITION BY day ORDER BY (magic, id) SETTINGS {layout}"
    select = f"SELECT {', '.join(COLUMNS.values())} FROM numbers({rows})"
    table = create(server, f"{', '.join(COLUMNS)}, {INDEXES}", select, engine)
    files = [path for path in folder_of(server, table).rglob("*") if path.is_file()]
    assert len(files) > 15
    for path in files:
        report = inspect(path)
        assert (report["format"], codes(report)) == ("clickhouse", []), (path, report["verdict"])
        assert "body" not in report["verdict"], path
        # Nothing but its name shows that a file of exceptions is no reply.
        is_known = path.suffix in (".bin", ".cidx") or "cmrk" in path.suffix
        if is_known and path.stat().st_size and path.name != "error.bin":
            assert codes(inspect(path.read_bytes())) == [], path


def test_the_files_of_a_part_without_rows_are_healthy(server):
    for layout in (WIDE, f"{COMPACT}, {PLAIN}"):
        engine = f"MergeTree ORDER BY v SETTINGS remove_empty_parts = 0, {layout}"
        table = create(server, "v UInt64", "SELECT 1", engine)
        query(server.url, f"ALTER TABLE {table} DELETE WHERE v = 1", mutations_sync=2)
        reports = {path.name: inspect(path) for path in folder_of(server, table).iterdir()}
        assert reports["count.txt"]["content"]["preview"] == "0"
        assert {name: codes(it) for name, it in reports.items() if it["findings"]} == {}


@pytest.mark.parametrize("codec", ["LZ4", "ZSTD", "NONE", "Delta, ZSTD", "Gorilla", "T64, LZ4"])
def test_a_zeroed_page_is_placed_and_costs_only_its_blocks(server, codec):
    table, path = column_file(server, codec, "cityHash64(number)", 20_000, 16_384)
    data, raw = path.read_bytes(), query(server.url, f"SELECT v FROM {table} FORMAT RowBinary")
    starts = block_starts(data)
    for at in range(0, len(data) - PAGE, PAGE):
        damaged = data[:at] + bytes(PAGE) + data[at + PAGE :]
        hit = [n for n in range(1, len(starts)) if starts[n - 1] < at + PAGE and at < starts[n]]
        for name in (None, str(path)):
            report = inspect(damaged, name=name)
            assert codes(report) == ["ZERO_FILL"], (at, starts, report["findings"])
            (finding,) = report["findings"]
            assert finding["offset"] == at, report["verdict"]
            assert "4,096 bytes" in finding["message"] and "power loss" in finding["hint"]
            named = re.search(r"blocks? (\d+)(?: and (\d+))?", finding["message"])
            assert [int(number) for number in named.groups() if number] == hit
            valid = [node for node in report["nodes"] if node["value"].endswith("correct checksum")]
            assert len(valid) == len(starts) - 1 - len(hit)
        if at == 0:
            assert cli("inspect", "--extract", input=damaged).stdout == raw[16_384:]


def test_a_zeroed_tail_or_file_is_placed(server):
    _, path = column_file(server, "Delta, ZSTD", "cityHash64(number)", 8_000, 16_384)
    data = path.read_bytes()
    for at in [*range(0, len(data), PAGE), *block_starts(data)[:-1]]:
        (finding,) = inspect(data[:at].ljust(len(data), b"\0"), name=str(path))["findings"]
        assert (finding["code"], finding["offset"]) == ("ZERO_FILL", at)
        assert f"{len(data) - at:,} bytes" in finding["message"]
    for other in path.parent.iterdir():
        wiped = inspect(bytes(other.stat().st_size), name=str(other))
        assert codes(wiped) == ["ZERO_FILL"], other


def test_zeros_that_are_data_are_not_blamed(server):
    _, path = column_file(server, "NONE", "if(number % 100 = 7, number, 0)", 8_000, 16_384)
    data, chosen = path.read_bytes(), random.Random(1)
    for _ in range(20):
        at = chosen.choice(block_starts(data)[:-1]) + chosen.randrange(25, 9_000)
        damaged = data[:at] + b"\xff\xff" + data[at + 2 :]
        assert codes(inspect(damaged, name=str(path))) == ["CHECKSUM_MISMATCH"]


def test_no_advice_about_a_file_speaks_of_the_network(server):
    _, path = column_file(server, "LZ4", "number", 3_000, 4_096)
    data, chosen, seen = path.read_bytes(), random.Random(2), set()
    for _ in range(60):
        at = chosen.choice([*block_starts(data)[1:-1], chosen.randrange(1, len(data))])
        noise = chosen.randbytes(chosen.choice([2, 30]))
        spoilt = data[:at] + noise + data[at + len(noise) :]
        damaged = chosen.choice([spoilt, data + noise, data[: at + 7], flipped(data, at, 3)])
        for name, banned in [
            (str(path), "HTTP|echo|send|request|network"),
            (None, "HTTP|echo|send"),
        ]:
            findings = inspect(damaged, name=name)["findings"]
            assert findings and not any(re.search(banned, it["hint"], re.I) for it in findings)
            seen.update(finding["code"] for finding in findings)
    assert {"BIT_FLIP", "CHECKSUM_MISMATCH", "CORRUPT", "TRUNCATED", "TRAILING_BYTES"} <= seen


@pytest.mark.parametrize("byte", [3, 21, 5_000])
def test_a_flip_is_worded_as_in_the_servers_log_and_the_server_takes_the_repair(
    server, byte, tmp_path
):
    table, path = column_file(server, "LZ4", "cityHash64(number)", 3_000, 9_000)
    data, expected = path.read_bytes(), read(server, table).data
    at = block_starts(data)[1] + byte
    path.write_bytes(flipped(data, at, 5))
    logged = read(server, table).data.decode()

    (finding,) = inspect(path, deep=True)["findings"]
    assert (finding["code"], finding["offset"]) == ("BIT_FLIP", at)
    quotes = re.findall('"(.*?)"', finding["message"])
    assert len(quotes) == (1 if byte < 16 else 2)
    assert all(quote in logged for quote in quotes), logged

    assert cli("inspect", path, "--repair", "-o", tmp_path / "mended").returncode == 0
    assert (tmp_path / "mended").read_bytes() == data
    path.write_bytes((tmp_path / "mended").read_bytes())
    assert read(server, table).data == expected


def test_without_deep_a_large_block_says_how_to_ask(server):
    table, path = column_file(server, "LZ4", "cityHash64(number)", 1_100, 9_000)
    path.write_bytes(flipped(path.read_bytes(), 100, 0))
    (finding,) = inspect(path)["findings"]
    assert finding["code"] == "CHECKSUM_MISMATCH" and "deep=True" in finding["hint"]
    assert re.search('"(.*)"', finding["message"])[1] in read(server, table).data.decode()
    assert b"Add --deep" in cli("inspect", path).stdout


def test_a_pending_file_has_the_rows_that_the_server_reads_from_it(server):
    columns = "id UInt32, s String, n Nullable(Int8), l LowCardinality(String), a Array(String)"
    select = "SELECT number, '', NULL, toString(number % 3), ['x'] FROM numbers(60000)"
    # The columns of this part are sparse, which they might stay on their way to the file.
    source = create(server, columns, select, f"MergeTree ORDER BY id SETTINGS {WIDE}")
    select = f"SELECT * FROM {source}"
    path = pending_files.write(server.url, "queue", columns, select, server.folder)
    report = inspect(path.read_bytes())
    assert (
        codes(report) == [] and "INSERT INTO default.events (id, s, n, l, a)" in report["verdict"]
    )
    stored = query(server.url, f"SELECT * FROM file('{path}', 'Distributed')").decode().splitlines()
    assert report["rows"]["count"] == len(stored)
    shown = ["\t".join(row).replace("NULL", "\\N") for row in report["rows"]["preview"]]
    assert shown == stored[:100]


def test_a_pending_file_has_strings_wherever_a_type_can_hold_them(server):
    text = """'{"t":"typed","a":"path","b":["item"]}'"""
    values = {
        "a Variant(String, UInt8)": "'member'",
        "b Dynamic": "['listed']",
        "c Dynamic(max_types = 0)": "'shared'",
        "d JSON(t String)": text,
        "e JSON(max_dynamic_paths = 0)": text,
        "f Map(String, Nullable(String))": "map('key', 'value')",
        "g Tuple(x String, y Array(LowCardinality(Nullable(String))))": "('x', ['y'])",
    }
    columns, select = ", ".join(values), f"SELECT {', '.join(values.values())} FROM numbers(3)"
    path = pending_files.write(server.url, "strings", columns, select, server.folder)
    native = query(server.url, f"SELECT * FROM file('{path}', 'Distributed') FORMAT Native")
    report = inspect(path)
    assert codes(report) == [] and report["rows"]["count"] == 3
    assert report["rows"]["preview"] == inspect(native)["rows"]["preview"]


def test_a_pending_file_with_a_type_that_is_not_read_gets_no_finding(server):
    columns, select = (
        "id UInt8, s AggregateFunction(uniq, UInt64)",
        "SELECT 1, uniqState(7::UInt64)",
    )
    report = inspect(pending_files.write(server.url, "states", columns, select, server.folder))
    assert (codes(report), report["rows"]) == ([], None)
    assert "not all read" in report["verdict"] and "AggregateFunction" in report["verdict"]
