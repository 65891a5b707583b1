"""`decompress --reply` on what curl saves from a real server."""

import subprocess

import pytest

from support.process import cli

FAILS = "SELECT rand64(), sleep(0.02), throwIf(number = {}) FROM numbers() FORMAT {}"


def decompress(url, sql, parameters, output):
    command = ["curl", "-s", "--noproxy", "*", "-d", sql, f"{url}/?compress=1&{parameters}"]
    reply = subprocess.run(command, capture_output=True, check=False).stdout
    return cli("clickhouse", "decompress", "--reply", "-o", output, input=reply)


@pytest.mark.parametrize(
    ("sql", "parameters", "code"),
    [
        ("SELECT 1", "user=nobody", 516),
        (FAILS.format(70_000, "RowBinary"), "", 395),
        (FAILS.format(400_000, "TabSeparated"), "", 395),
        (FAILS.format(400_000, "JSONEachRow"), "compatibility=25.8", 395),
        (FAILS.format(400_000, "JSONEachRowWithProgress"), "compatibility=25.8", 395),
        (FAILS.format(70_000, "CSV"), "framing_output_format=EventStream", 395),
    ],
)
def test_a_failed_query_leaves_no_file(clickhouse_url, tmp_path, sql, parameters, code):
    done = decompress(clickhouse_url, sql, parameters, tmp_path / "rows")
    assert done.returncode == 1
    assert done.stderr.startswith(b"tightwire: SERVER_ERROR: Code: %d." % code)
    assert list(tmp_path.iterdir()) == []


def test_rows_that_quote_an_exception_are_rows(clickhouse_url, tmp_path):
    text = "Code: 60. DB::Exception: Unknown table. (UNKNOWN_TABLE) (version 26.11.1.1)"
    done = decompress(clickhouse_url, f"SELECT 1, '{text}'", "", tmp_path / "rows")
    assert done.returncode == 0
    assert (tmp_path / "rows").read_text() == f"1\t{text}\n"
