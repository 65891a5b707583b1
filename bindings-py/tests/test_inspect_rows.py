"""The inspector's rows, in formats that the ClickHouse engine writes and judges."""

import chdb
import pytest

import tightwire
from support import plain_blocks
from tightwire import inspect

STRUCTURE = "id UInt32, name String, tags Array(UInt8)"
SELECT = "SELECT toUInt32(number) id, concat('a,\"', toString(id)) name, [1, 2] tags FROM numbers"
WITH_TYPES = ["Native", "RowBinaryWithNamesAndTypes", "JSON", "JSONCompact"]
WITH_TYPES += ["TSVWithNamesAndTypes", "CSVWithNamesAndTypes"]
BARE = ["RowBinary", "TabSeparated", "CSV", "JSONEachRow", "JSONCompactEachRow", "Values"]


def codes(report):
    return [finding["code"] for finding in report["findings"]]


def written(name, count=300):
    return chdb.query(f"{SELECT}({count}) SETTINGS max_block_size = 5000", name).bytes()


def insert(name, data):
    return plain_blocks.compress(f"INSERT INTO t FORMAT {name}\n".encode() + data, 1000)


@pytest.mark.parametrize("name", WITH_TYPES + BARE)
def test_rows_have_names_types_and_a_count(name):
    structure = STRUCTURE if name in BARE else None
    report = inspect(insert(name, written(name)), structure=structure, row=250)
    rows = report["rows"]
    assert (codes(report), rows["format"], rows["count"]) == ([], name, 300)
    assert ", ".join(f"{it['name']} {it['type']}" for it in rows["columns"]) == STRUCTURE
    assert (rows["first"], len(rows["preview"])) == (250, 51)
    assert rows["preview"][0][:2] == ["249", 'a,"249']


@pytest.mark.parametrize("name", [*WITH_TYPES[:3], *BARE[1:]])
def test_the_format_is_recognised_in_a_long_body(name):
    report = inspect(tightwire.clickhouse.compress(written(name, 70_000), block_size=300_000))
    assert (codes(report), report["rows"]["format"], report["rows"]["count"]) == ([], name, 70_000)


@pytest.mark.parametrize("name", ["Native", "RowBinary", "JSONEachRow", "Values"])
def test_rows_that_end_early_are_bad_unless_the_body_is_cut(name):
    data = written(name)
    report = inspect(insert(name, data[:-3]), structure=STRUCTURE)
    assert (codes(report), report["rows"]["bad"]["row"]) == (
        ["BAD_ROW"],
        1 if name == "Native" else 300,
    )
    assert codes(inspect(insert(name, data)[:-3], structure=STRUCTURE)) == ["TRUNCATED"]


CELLS = {
    "UInt32": ["7", "", "oops", "1.5", "-1", "99999999999"],
    "Nullable(Int8)": ["-7", "7x"],
    "Float64": ["1e3", "nan", "one"],
    "Date": ["2026-01-02", "today"],
    "UUID": ["3e11fa47-71ca-11e1-9e33-c80aa9429562", "3e11"],
    "Enum8('a' = 1)": ["a", "1", "b"],
}
LINES = {"TSV": "1\t{}\n", "CSV": '1,"{}"\n', "JSONEachRow": '{{"n":1,"v":"{}"}}\n'}


@pytest.mark.parametrize("name", LINES)
def test_a_row_is_bad_only_if_the_engine_refuses_it(name):
    bad = set()
    for kind, cells in CELLS.items():
        for cell in cells:
            structure, data = (
                f"n UInt8, v {kind}",
                LINES[name].format(cells[0]) + LINES[name].format(cell),
            )
            found = inspect(insert(name, data.encode()), structure=structure)["rows"]["bad"]
            if found:
                bad.add(cell)
                assert (found["row"], found["column"]) == (2, "v")
                with pytest.raises(Exception, match="Code: "):
                    chdb.query(f"SELECT * FROM format({name}, $${structure}$$, $${data}$$)")
    assert bad == {"oops", "1.5", "-1", "7x", "one", "today", "3e11", "b"}


def test_a_bad_row_has_its_offset_in_the_content():
    report = inspect(plain_blocks.compress(b"1\ta\n2\tb\nx\tc\n4\n"), structure="n Int8, s String")
    assert report["rows"]["bad"] == {"row": 3, "column": "n", "offset": 8}
    assert report["findings"][0]["message"].startswith("Row 3, column `n`, cannot be read")
    assert (report["ok"], report["rows"]["count"]) == (False, 4)


def test_row_binary_asks_for_a_structure():
    report = inspect(insert("RowBinary", written("RowBinary")))
    assert (codes(report), report["rows"]) == (["NOT_EXAMINED"], None)


def test_text_with_a_stray_nul_is_text():
    text = b"1\tsign\0up\n2\tclick\n"
    assert inspect(plain_blocks.compress(text))["content"]["preview"].encode() == text


@pytest.mark.parametrize("option", [{"structure": "id Nonsense"}, {"row": 0}])
def test_a_bad_option_is_named(option):
    with pytest.raises(tightwire.Error, match=next(iter(option))):
        inspect(b"", **option)


def test_outside_rows(conformance_dir):
    folder = conformance_dir / "cases/bodies"
    for name in ("rows-native.bin", "rows-rowbinary.bin"):
        rows = inspect((folder / name).read_bytes())["rows"]
        assert [column["name"] for column in rows["columns"]] == ["id", "name", "score", "ts"]
        assert (rows["count"], rows["bad"]) == (200, None)
    assert inspect((folder / "lz4-frame-around-blocks.bin").read_bytes())["rows"]["count"] == 300
    wrong = (folder / "rowbinary-wrong-type.blocks").read_bytes()
    assert codes(inspect(wrong, structure="subject String, time DateTime, n UInt32")) == ["BAD_ROW"]


def test_a_guessed_format_is_parsed_or_the_verdict_says_how_far():
    def body(count):
        return tightwire.clickhouse.compress(b"1\tsome text\n" * count + b"2\n" + b"3\tx\n")

    report = inspect(body(100_000))
    assert (codes(report), report["rows"]["bad"]["row"]) == (["BAD_ROW"], 100_001)
    assert "valid" not in report["verdict"]
    report = inspect(body(400_000))
    count, checked = report["rows"]["count"], report["rows"]["checked"]
    assert (codes(report), count, checked < 400_000) == ([], 400_002, True)
    assert f"400,002 lines, only the first {checked:,} were checked" in report["verdict"]
    rows = inspect(body(400_000), structure="n UInt8, s String")["rows"]
    assert (rows["bad"]["row"], rows["checked"]) == (400_001, 400_002)


@pytest.mark.parametrize("name", ["RowBinaryWithNamesAndTypes", "TSVWithNamesAndTypes", "Native"])
@pytest.mark.parametrize(
    ("select", "structure", "changes_values"),
    [
        ("1 a, 'x' b", "b String, a UInt8, c Date", False),
        ("'x' a", "a LowCardinality(Nullable(String))", False),
        ("toDateTime(1, 'Asia/Tokyo') a", "a DateTime", False),
        ("toDecimal32(1, 2) a", "a Decimal32(2)", False),
        ("[4294967302] a", "a Array(UInt32)", True),
        ("1 a, 2 b", "a UInt8", True),
    ],
)
def test_a_structure_is_compared_with_the_bodys_own_columns(
    name, select, structure, changes_values, tmp_path
):
    (file := tmp_path / "rows").write_bytes(chdb.query(f"SELECT {select}", name).bytes())
    try:
        chdb.query(f"SELECT * FROM file('{file}', {name}, $${structure}$$)")
        expected = ["COLUMN_MISMATCH"] if changes_values else []
    except Exception as refusal:
        assert "Type of 'a' must be" in str(refusal)
        expected = ["BAD_ROW"]
    report = inspect(insert(name, file.read_bytes()), structure=structure)
    assert (codes(report), report["ok"]) == (expected, expected != ["BAD_ROW"])
    if not report["ok"]:
        assert (report["rows"]["bad"]["row"], report["rows"]["bad"]["column"]) == (1, "a")


def test_the_verdict_names_a_format_that_is_not_read():
    report = inspect(insert("Parquet", written("Parquet")))
    assert (codes(report), report["verdict"].endswith("does not read Parquet.")) == ([], True)


def test_json_that_breaks_in_its_second_row():
    assert codes(inspect(plain_blocks.compress(b'{"a":1}\n{"a":\n'))) == ["BAD_ROW"]


def test_row_binary_that_looks_like_text():
    data = chdb.query("SELECT repeat('a', 40), 'nine more' FROM numbers(3)", "RowBinary").bytes()
    report = inspect(plain_blocks.compress(data), structure="s String, t String")
    assert (codes(report), report["rows"]["format"], report["rows"]["count"]) == (
        [],
        "RowBinary",
        3,
    )
