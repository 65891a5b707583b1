"""Parts that the real server wrote, judged by its CHECK TABLE and by what it can still read.

TIGHTWIRE_PART_DAMAGES sets the number of seeded damages for each layout.
"""

import io
import json
import os
import random
import shutil
import signal
import subprocess
import sys

import pytest

from support import clickhouse_server, column_codecs, parts
from support.examples import examples, run_examples
from support.paths import CLI
from support.process import cli, peak_memory
from tightwire import clickhouse, inspect

DAMAGES_PER_LAYOUT = int(os.environ.get("TIGHTWIRE_PART_DAMAGES", len(parts.DAMAGES)))
ROWS = 2_950
PLAIN = {"id": ("UInt64", "n"), "noise": ("UInt64", "h")}


@pytest.fixture(scope="module")
def server():
    with clickhouse_server.private() as started:
        yield started


def rich_table(server, layout):
    settings = f"{parts.LAYOUTS[layout]}, {parts.SMALL_BLOCKS}"
    table = parts.Table(server, parts.COLUMNS, settings, parts.EXTRAS)
    # Small dictionaries, so that a stream has several.
    return table.insert(ROWS, low_cardinality_max_dictionary_size=400)


def assert_healthy(table):
    found = table.parts()
    assert found
    for folder, rows in found.items():
        report = inspect(folder)
        assert (report["format"], report["findings"]) == ("clickhouse-part", [])
        assert (report["part"]["rows"], report["part"]["lost"]) == (rows, [])
        assert report["part"]["intact"] == ([[0, rows]] if rows else [])
        assert {file["state"] for file in report["part"]["files"]} == {"valid"}


@pytest.mark.parametrize("layout", parts.LAYOUTS)
def test_no_healthy_part_gets_a_finding(server, layout):
    table = rich_table(server, layout).insert(150, first=ROWS)
    assert_healthy(table)
    for statement in [
        "OPTIMIZE TABLE {t} FINAL",
        "ALTER TABLE {t} ADD COLUMN added Array(LowCardinality(String)) DEFAULT [text]",
        f"ALTER TABLE {{t}} RENAME COLUMN rare TO `{'re named' * 20}`, "
        f"RENAME COLUMN {parts.LONG_NAME} TO short, RENAME COLUMN pair TO `pa\\`ir\\n`",
        "ALTER TABLE {t} UPDATE text = 'x', added = ['y'] WHERE id % 7 = 0",
        "DELETE FROM {t} WHERE id % 5 = 0",
        "ALTER TABLE {t} DROP COLUMN `nest.p`, MODIFY COLUMN lists Array(Array(Nullable(Int64)))",
        "ALTER TABLE {t} DROP INDEX by_text, DROP PROJECTION counts",
        "ALTER TABLE {t} DELETE WHERE 1",
    ]:
        table.run(statement)
        assert_healthy(table)


@pytest.mark.parametrize("layout", [parts.WIDE, parts.COMPACT])
def test_no_type_codec_or_index_gets_a_finding(server, layout):
    types = """Int256; BFloat16; Decimal(76, 3); Bool; UUID; IPv6; Date32; Time64(3);
        DateTime64(9, 'Asia/Tokyo'); Enum8('a\\n\\'' = 1); LowCardinality(Nullable(UInt8)); Point;
        MultiPolygon; FixedString(3); Geometry; Dynamic; JSON(a.b UInt8, SKIP c); Tuple();
        QBit(Float32, 8); AggregateFunction(uniq, String); SimpleAggregateFunction(max, Int8);
        IntervalDay; Array(Tuple(a Map(String, Array(Dynamic)), b Nullable(String)))"""
    columns = dict(PLAIN)
    for number, name in enumerate(map(str.strip, types.split(";"))):
        quoted = name.replace("\\", "\\\\").replace("'", "\\'")
        columns[f"c{number}"] = (name, f"defaultValueOfTypeName('{quoted}')")
    for codec in ["DoubleDelta", "GCD, LZ4HC", "T64", "Delta, ZSTD(3)"]:
        columns[codec] = (f"UInt32 CODEC({codec})", "n * 6")
    for codec in ["Gorilla", "FPC"]:
        columns[codec] = (f"Float64 CODEC({codec})", "n / 8")
    columns["data"] = ("String", "toString(n)")
    indexes = "INDEX `a b` data TYPE text(tokenizer = 'splitByNonAlpha'), INDEX s id TYPE set(9)"
    table = parts.Table(server, columns, layout, indexes).insert(500).insert(500, first=500)
    assert_healthy(table)
    table.run("OPTIMIZE TABLE {t} FINAL")
    assert_healthy(table)


@pytest.mark.parametrize("pattern", ["noise", "steps", "multiples"])
def test_every_codec_is_decoded_in_a_compact_part(server, pattern):
    rows, granule = 300, 100
    columns = [column_codecs.Column("NONE", "UInt16", 2), *column_codecs.COLUMNS]
    names = ["id", *(f"c{number}" for number in range(1, len(columns)))]
    definitions = {
        name: (f"{it.type} CODEC({it.codec})", "") for name, it in zip(names, columns, strict=True)
    }
    settings = f"index_granularity = {granule}, ratio_of_defaults_for_sparse_serialization = 1"
    table = parts.Table(server, definitions, f"{parts.COMPACT}, {settings}")
    values = [[row.to_bytes(2, "little") for row in range(rows)]]
    values += [column_codecs.values(column, pattern, rows) for column in columns[1:]]
    body = b"".join(map(b"".join, zip(*values, strict=True)))
    reply = clickhouse_server.post(
        server.url, body, query=f"INSERT INTO {table.name} FORMAT RowBinary", async_insert=0
    )
    assert reply.status == 200, reply.data

    stored = io.BytesIO(
        clickhouse_server.query(server.url, f"FROM {table.name} SELECT * FORMAT RowBinary")
    )
    cells = [[stored.read(column.width) for column in columns] for _ in range(rows)]
    granules = (zip(*cells[at : at + granule], strict=True) for at in range(0, rows, granule))
    expected = b"".join(b"".join(column) for of_granule in granules for column in of_granule)
    is_same = clickhouse.decompress((table.part / "data.bin").read_bytes()) == expected
    assert is_same
    assert_healthy(table)


def complement(ranges, total):
    edges = [0, *(edge for pair in ranges for edge in pair), total]
    return [[a, b] for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


def assert_intact_rows_are_read(table, part, healthy):
    """Whatever the report does not call lost, the server reads, with the values it had."""
    names = list(table.columns)
    lost = {loss["column"]: loss["rows"] for loss in part["lost"]}
    reads = [([name], complement(rows, ROWS)) for name, rows in lost.items() if name in names]
    reads += [(names, part["intact"])]
    if None not in lost:
        reads += [([name for name in names if name not in lost], [[0, ROWS]])]
    for columns, ranges in reads:
        if columns and ranges:
            rows = (healthy[row] for start, end in ranges for row in range(start, end))
            expected = [[row[names.index(name)] for name in columns] for row in rows]
            is_same = table.read(columns, ranges) == expected
            assert is_same, (columns, ranges)


@pytest.mark.parametrize("layout", parts.LAYOUTS)
def test_seeded_damage(server, layout, tmp_path):
    table, rng = rich_table(server, layout), random.Random(layout)
    folder, healthy = table.part, table.read(table.columns, [[0, ROWS]])
    files = {name: data for name, data in parts.contents(folder).items() if data}
    for number in range(DAMAGES_PER_LAYOUT):
        kind = parts.DAMAGES[number % len(parts.DAMAGES)]
        # A disk hits long files most often. One time in three, any file is as likely.
        weights = [len(data) for data in files.values()] if rng.randrange(3) else None
        while True:
            (name,) = rng.choices(list(files), weights)
            if (data := parts.damage(kind, files[name], rng)) != files[name]:
                break
        print(number, kind, name)
        with parts.damaged(folder / name, data):
            report = inspect(folder)
            print(report["verdict"])
            if report["ok"]:
                # Only files that no hash covers can change unnoticed, and the server agrees.
                assert name.endswith(("version.txt", "codec.txt", "streams.txt", "columns.txt"))
                assert report["findings"] or table.passes_check()
            if "part" in report and report["part"]["intact"] is not None:
                assert_intact_rows_are_read(table, report["part"], healthy)
            if report.get("part", {}).get("flips"):
                out = tmp_path / str(number)
                assert cli("inspect", folder, "--repair", "-o", out).returncode == 0
                assert {name: data for name, data in parts.contents(out).items() if data} == files
            elif kind == "flipped bit" and name.endswith(".bin"):
                pytest.fail("the flipped bit was not found")
    assert table.passes_check()


@pytest.mark.parametrize("layout", ["wide", "compact"])
def test_lost_rows_are_just_those_that_the_server_cannot_read(server, layout):
    table = parts.Table(server, PLAIN, f"{parts.LAYOUTS[layout]}, {parts.SMALL_BLOCKS}").insert(
        ROWS
    )
    path = table.part / ("noise.bin" if layout == "wide" else "data.bin")
    with parts.damaged(path, parts.overwrite(path.read_bytes(), 8192, bytes(4096))):
        report = inspect(table.part)
        assert not table.passes_check()
        assert [(it["code"], it["file"]) for it in report["findings"]] == [("ZERO_FILL", path.name)]
        lost = {loss["column"]: loss["rows"] for loss in report["part"]["lost"]}
        for name in PLAIN:
            starts = range(0, ROWS, 100)
            unreadable = [row for row in starts if not table.read([name], [[row, row + 1]])]
            assert unreadable == [r for a, b in lost.get(name, []) for r in range(a, b, 100)]
        assert "noise" in lost


@pytest.mark.parametrize(
    "name", ["primary.cidx", "count.txt", "columns.txt", "serialization.json", "partition.dat"]
)
def test_no_row_is_called_intact_in_a_part_that_the_server_cannot_load(server, name, tmp_path):
    table = parts.Table(server, PLAIN | {"rare": parts.COLUMNS["rare"]}, parts.WIDE).insert(ROWS)
    folder = shutil.copytree(table.part, tmp_path / "part")
    parts.replace(folder / name, b"\xff" * 3)
    report = inspect(folder)
    assert report["verdict"].endswith(f"The server can read no row until {name} is restored.")
    assert report["part"]["intact"] is None
    with pytest.raises(AssertionError):
        table.attach_copy(folder)


@pytest.mark.parametrize("kept", [0, 12_288])
def test_rows_are_saved_from_a_cut_file_as_the_manual_says(server, kept, tmp_path):
    table = parts.Table(server, PLAIN, f"{parts.WIDE}, {parts.SMALL_BLOCKS}").insert(ROWS)
    healthy, folder = table.read(PLAIN, [[0, ROWS]]), shutil.copytree(table.part, tmp_path / "part")
    data = (folder / "noise.bin").read_bytes()
    parts.replace(folder / "noise.bin", data[:kept] or None)
    report = inspect(folder)
    assert f"{len(data):,}" in report["findings"][0]["message"]
    assert bool(report["part"]["intact"]) == bool(kept)
    subprocess.run(["truncate", "-s", str(len(data)), folder / "noise.bin"], check=True)
    table.attach_copy(folder)
    assert_intact_rows_are_read(table, report["part"], healthy)


@pytest.mark.parametrize("layout", ["wide", "compact"])
@pytest.mark.parametrize("other_rows", [150, 400, 500, 1_000, 1_200])
def test_no_row_in_the_file_of_another_part_is_called_intact(server, layout, other_rows):
    """Noise does not compress, so the other part's blocks start where this part's marks point."""
    columns = PLAIN | {"id": ("UInt64 CODEC(NONE)", "n"), "noise": ("UInt64 CODEC(NONE)", "h")}
    table = parts.Table(server, columns, f"{parts.LAYOUTS[layout]}, {parts.SMALL_BLOCKS}")
    folder = table.insert(1_000).part
    (other,) = table.insert(other_rows, first=5_000).parts().keys() - {folder}
    name = "noise.bin" if layout == "wide" else "data.bin"
    parts.replace(folder / name, (other / name).read_bytes())
    report = inspect(folder)
    assert not report["ok"] and not report["part"]["intact"], report["verdict"]


@pytest.mark.parametrize("layout", ["wide", "compact", "packed"])
def test_the_server_accepts_a_repaired_part(server, layout, tmp_path):
    table = rich_table(server, layout)
    healthy, broken = table.read(table.columns, [[0, ROWS]]), tmp_path / "broken"
    shutil.copytree(table.part, broken)
    for name, data in parts.contents(broken).items():
        if name.endswith(("noise.bin", "data.bin", "data.packed", "count.txt", "checksums.txt")):
            parts.replace(broken / name, parts.flip(data, len(data) - 2, 1))
    before = parts.contents(broken)
    done = cli("inspect", broken, "--repair", "-o", tmp_path / "mended")
    assert (done.returncode, parts.contents(broken) == before) == (0, True), done.stderr
    table.attach_copy(tmp_path / "mended")
    assert table.passes_check()
    assert table.read(table.columns, [[0, ROWS]]) == healthy


def test_columns_are_named_without_the_list_of_substreams(server, tmp_path):
    folder = shutil.copytree(rich_table(server, "wide").part, tmp_path / "part")
    listed = {file["path"]: file["columns"] for file in inspect(folder)["part"]["files"]}
    assert all(columns for path, columns in listed.items() if path.endswith(".bin"))
    assert listed["nest.size0.bin"] == ["nest.p", "nest.q"]
    assert sum(columns == [parts.LONG_NAME] for columns in listed.values()) == 4
    (folder / "columns_substreams.txt").unlink()
    del listed["columns_substreams.txt"]
    report = inspect(folder)
    assert report["findings"] == []
    assert {file["path"]: file["columns"] for file in report["part"]["files"]} == listed


def test_the_verdict_says_what_it_could_not_decode(server):
    columns = PLAIN | {"price": ("Float64 CODEC(ALP)", "n / 100")}
    folder = parts.Table(server, columns, parts.WIDE).insert(100).part
    report = inspect(folder)
    assert (report["findings"], report["part"]["intact"]) == ([], [[0, 100]])
    assert report["verdict"].endswith("Verified by checksums alone, and not decoded: price.bin.")


def test_memory_does_not_follow_a_file_or_a_damaged_header(server, tmp_path):
    table = parts.Table(server, {"id": ("UInt64 CODEC(NONE)", "n")}, parts.WIDE)
    rows = 12_000_000
    path = table.insert(rows, min_insert_block_size_rows=rows).part / "id.bin"
    with path.open("r+b") as file:
        # The first block now claims 64 MiB more, and 40 MiB further on are zeros.
        file.seek(20)
        file.write(b"\x04")
        file.seek(50 << 20)
        file.write(bytes(40 << 20))
    command = [CLI, "inspect", "--json", table.part]
    done, mebibytes = peak_memory(command, capture_output=True)
    findings = json.loads(done.stdout)["findings"]
    assert sorted(finding["code"] for finding in findings) == ["BIT_FLIP", "ZERO_FILL"]
    assert mebibytes < 48
    table.run("DROP TABLE {t} SYNC")


def test_ctrl_c_stops_a_deep_search(server):
    table = parts.Table(server, PLAIN, f"{parts.WIDE}, index_granularity = 120000").insert(120_000)
    path = table.part / "noise.bin"
    # Two flipped bits make the search try every single one, which takes minutes.
    parts.replace(path, parts.flip(parts.flip(path.read_bytes(), 1000), 2000))
    program = """
import os, pathlib, signal, sys, threading, tightwire
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
tightwire.inspect(pathlib.Path(sys.argv[1]), deep=True)
"""
    for target in (table.part, path):
        command = [sys.executable, "-c", program, target]
        done = subprocess.run(command, capture_output=True, timeout=60)
        assert done.returncode == -signal.SIGINT
        assert done.stderr.endswith(b"KeyboardInterrupt\n")


def test_the_manual(server, tmp_path):
    page = "docs/parts.md"
    columns = {"id": ("UInt64", "n"), "price": ("UInt64", "h")}
    table = parts.Table(server, columns, parts.WIDE).insert(100_000)
    for name in ("all_1_1_0", "all_2_2_0", "all_3_3_0"):
        shutil.copytree(table.part, tmp_path / name)
    data = (table.part / "price.bin").read_bytes()
    zeroed = parts.overwrite(data, 204_800, bytes(4096))
    parts.replace(tmp_path / "all_2_2_0" / "price.bin", zeroed)
    parts.replace(tmp_path / "all_3_3_0" / "price.bin", parts.flip(data, 790_000, 3))
    replace = {"tightwire inspect": "set +e; tightwire inspect", "-o mended": "-o mended 2>&1"}
    printed = run_examples(page, "sh", tmp_path, replace)
    assert printed == "".join(examples(page, "text"))
    assert run_examples(page, "python", tmp_path) == "price [[24576, 32768]]\n"
    with parts.damaged(table.part / "price.bin", zeroed):
        (select,) = examples(page, "sql")[-1:]
        select = select.replace("events", "{t}").replace("all_2_2_0", table.part.name)
        assert len(table.run(select).splitlines()) == 100_000 - 8192
