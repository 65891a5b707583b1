"""The streaming lag against ClickHouse's lagInFrame, row for row, on seeded tables.

ClickHouse also sorts the input, so these tests hold our order check to its idea of order.
"""

import datetime as dt
import itertools
import json
import random
import re
from decimal import Decimal

import pyarrow as pa
import pytest

import tightwire
from support import lag_judge
from support.lag_flags import flags
from support.process import cli

ROWS = 1500
# What a column may hold, as an array in SQL.
FINITE = {
    "text": "['', 'a', 'ab', 'b', 'é\"\\n', NULL]",
    "low_cardinality": "['x', 'y', '']",
    "integer": "[-9223372036854775808, -1, 0, 9, 10, toInt64(9223372036854775807), NULL]",
    "unsigned": "[0, 9, 10, 18446744073709551614, 18446744073709551615]",
    "zeros": "[0., -0., -1.5, 1e300, NULL]",
    "boolean": "[true, false, NULL]",
    "decimal": "[-1.5, 0, 0.25, 10]::Array(Decimal(20, 2))",
    "moment": "['1969-12-31 23:59:59', '2024-01-01 00:00:00.5']::Array(DateTime64(3, 'UTC'))",
    "list": "[[], [''], ['a'], ['a', 'b'], ['ab'], ['a', NULL], [NULL]]",
    "pair": "[('ab', 'c'), ('a', 'bc'), ('a', NULL)]",
    "labels": "[map(), map('a', '1', 'b', '2'), map('b', '2', 'a', '1'), map('a', '1')]",
}
# JSON has no NaN.
WITH_NAN = {
    "float": "[0., -0., nan, -nan, inf, -inf, 1.5, NULL]",
    "single": "[0., -0., nan, -nan, -2.5]::Array(Float32)",
    "floats": "[[0.], [-0.], [nan], [-nan], [NULL], [1., nan], [1.], []]",
    "weights": "[map('w', 0.), map('w', -0.), map('w', nan), map('w', -nan), map('w', 1.)]",
}


@pytest.fixture(scope="module")
def judge():
    with lag_judge.running() as judge:
        yield judge


def load_random_table(judge, seed, choices):
    """Loads a sorted table, and returns a window that can stream over it."""
    rng = random.Random(seed)
    kinds = list(choices)
    # Each kind has its turn in the prefix, in the suffix and as the time.
    turn = {"p": seed, "k": seed + 4, "t": seed + 7}
    chosen = {name: kinds[index % len(kinds)] for name, index in turn.items()}
    chosen |= {name: rng.choice(kinds) for name in ("q", "j", "u")}
    chosen |= {"v": "integer", "w": rng.choice(["text", "unsigned", "zeros", "decimal"])}

    def column(name, kind):
        pick = choices[kind]
        cell = f"({pick})[1 + cityHash64(number, '{name}', {seed}) % length({pick})]"
        return f"toLowCardinality({cell})" if kind == "low_cardinality" else cell

    def directed(names):
        endings = ["", " DESC", " NULLS FIRST", " DESC NULLS FIRST"]
        return [name + rng.choice(endings) for name in names]

    prefix, suffix = rng.choice(["", "p", "p", "pq"]), rng.choice(["", "k", "k", "kj"])
    order_by = directed(rng.choice(["t", "tu"]))
    window = {
        "values": ["n", "v"],
        "partition_by": [*suffix, *prefix],
        "order_by": order_by,
        "sorted_by": directed(prefix) + order_by,
        "offset": rng.choice([1, 1, 2, 7]),
    }
    window |= {"default": -1} if rng.random() < 0.5 else {"values": ["n", "v", "w"]}
    columns = ", ".join(f"{column(name, kind)} AS {name}" for name, kind in chosen.items())
    order = ", ".join(window["sorted_by"])
    judge.load(f"SELECT toInt32(number) AS n, {columns} FROM numbers({ROWS}) ORDER BY {order}, n")
    return window


def read(arrow):
    return pa.ipc.open_stream(arrow).read_all()


def cut_at_random(table, seed):
    rng = random.Random(seed)
    cuts = [0, *sorted(rng.choices(range(ROWS), k=rng.choice([0, 10, 500]))), ROWS]
    (whole,) = table.combine_chunks().to_batches()
    batches = (whole[start:end] for start, end in itertools.pairwise(cuts))
    return pa.RecordBatchReader.from_batches(table.schema, batches)


@pytest.mark.parametrize("seed", range(90))
def test_arrow(judge, seed):
    window = load_random_table(judge, seed, FINITE | WITH_NAN)
    rows = read(judge.rows("ArrowStream", "output_format_arrow_low_cardinality_as_dictionary = 1"))
    expected = read(judge.lagged(window, "ArrowStream"))
    found = pa.table(tightwire.lag(cut_at_random(rows, seed), **window))
    assert (found.num_rows, found.column_names) == (ROWS, expected.column_names)
    for name in (f"{value}_lag" for value in window["values"]):
        # As text, -0.0 differs from 0.0.
        assert list(map(repr, found[name].to_pylist())) == list(
            map(repr, expected[name].to_pylist())
        )


@pytest.mark.parametrize("seed", range(33))
def test_command_line(judge, seed):
    window = load_random_table(judge, seed, FINITE)
    if seed % 2:
        # ClickHouse would quote the default too, while we write it as it was given.
        window.pop("default", None)
    quoting = f"output_format_json_quote_64bit_integers = {seed % 2}"
    done = cli("lag", *flags(window), input=judge.rows("JSONEachRow", quoting))
    assert done.stderr == b""
    assert done.stdout.splitlines() == judge.lagged(window, "JSONEachRow", quoting).splitlines()


def test_chdb_on_both_sides(judge):
    window = {"values": "t", "partition_by": "k", "order_by": "t", "sorted_by": "t"}
    query = "SELECT number % 10 AS k, number AS t FROM numbers(200000)"
    with judge.session.send_query(query, "Arrow") as result:
        table = pa.table(tightwire.lag(result.record_batch(), **window))
    # chdb finds a stream by the name of its variable.
    _stream = tightwire.lag(table.to_reader(1000), **window | {"values": "k"})
    sums = judge.query("SELECT count(), sum(t - t_lag), count(k_lag) FROM Python(_stream)")
    assert sums.split() == [b"200000", b"1999900", b"199990"]


# A value of each type from the random UInt64 `r`. They fall about as often as they rise.
NUMBERS = {
    "UInt8": "toUInt8(r)",
    "Int32": "toInt32(r)",
    "Int64": "intDiv(toInt64(r), 2)",
    "UInt64": "bitOr(r, 9223372036854775808)",
    "Nullable": "if(r % 5 = 0, NULL, toUInt32(r))",
    "Decimal64": "toDecimal64(toInt32(r), 6) / 1000",
    "Decimal128": "toDecimal128(toInt64(r), 17) / 7",
    "Decimal256": "toDecimal256(toInt64(r), 17) / 7",
    # In JSON, only floats with few digits subtract alike in binary and in decimal.
    "Float64": "toInt16(r) / 8",
}
SERIES = {"values": ["v"], "partition_by": ["m", "k"], "order_by": ["t"], "sorted_by": ["m", "t"]}


def exact_rows(text):
    return [json.loads(line, parse_float=Decimal) for line in text.splitlines()]


@pytest.mark.parametrize("delta", ["difference", "counter"])
@pytest.mark.parametrize("kind", NUMBERS)
def test_deltas(judge, kind, delta):
    judge.load(
        f"WITH cityHash64(number) AS r SELECT intDiv(number, 500) AS m, r % 7 AS k, number AS t,"
        f" {NUMBERS[kind]} AS v FROM numbers({ROWS})"
    )
    window = SERIES | {"delta": delta}
    expected = judge.lagged(window, "JSONEachRow")
    found = pa.table(tightwire.lag(cut_at_random(read(judge.rows("ArrowStream")), 1), **window))
    assert found.to_pylist() == exact_rows(expected)
    assert cli("lag", *flags(window), input=judge.rows("JSONEachRow")).stdout == expected


def test_deltas_of_quoted_integers_are_quoted(judge):
    judge.load("SELECT 0 AS m, 0 AS k, number AS t, cityHash64(t) AS v FROM numbers(100)")
    window, quoting = SERIES | {"delta": "counter"}, "output_format_json_quote_64bit_integers = 1"
    done = cli("lag", *flags(window), input=judge.rows("JSONEachRow", quoting))
    assert done.stdout == judge.lagged(window, "JSONEachRow", quoting)


@pytest.mark.parametrize("seed", range(4))
def test_parts_are_merged_as_the_server_merges_them(judge, seed, tmp_path):
    rng = random.Random(seed)
    parts = [
        f"WITH cityHash64(number, {seed}, {part}) AS r SELECT toLowCardinality(['a', 'b', 'é'][1 +"
        " r % 3]) AS m, r % 11 AS k, r % 200 AS t, r AS v, map('n', [toString(k)]) AS tags"
        f" FROM numbers({rng.choice([1, 300, 5000])})"
        for part in range(2 + 2 * seed)
    ]
    window = SERIES | {"delta": "counter"}
    judge.load_parts(parts, window["sorted_by"])

    tables = judge.parts("ArrowStream", "output_format_arrow_low_cardinality_as_dictionary = 1")
    streams = [read(table).to_reader(rng.choice([7, 1000])) for table in tables]
    found = pa.table(tightwire.lag(streams, **window)).to_pylist(maps_as_pydicts="strict")
    assert found == exact_rows(judge.lagged(window, "JSONEachRow"))

    quoting = f"output_format_json_quote_64bit_integers = {seed % 2}"
    files = [tmp_path / f"{number}.jsonl" for number in range(len(parts))]
    for file, rows in zip(files, judge.parts("JSONEachRow", quoting), strict=True):
        file.write_bytes(rows)
    done = cli("lag", *files, *flags(window))
    assert done.stdout.splitlines() == judge.lagged(window, "JSONEachRow", quoting).splitlines()


def test_times_are_ordered_as_the_server_orders_them(judge, tmp_path):
    rng = random.Random(1)

    def spelled(milliseconds):
        zone = dt.timezone(dt.timedelta(minutes=rng.choice([0, 0, 120, -570])))
        start = dt.datetime(2025, 12, 31, 23, 59, 58, tzinfo=dt.UTC)
        text = (start + dt.timedelta(milliseconds=milliseconds)).astimezone(zone).isoformat()
        # Go's RFC3339Nano drops the zeros that end a fraction.
        return re.sub(r"(\.\d*?)0+(?=[+-])", r"\1", text).replace("+00:00", "Z")

    times = [spelled(50 * step) for step in rng.sample(range(100), 100)]
    instant = "parseDateTime64BestEffort(t, 9)"
    judge.load(f"SELECT 0 AS m, 0 AS k, arrayJoin({times}) AS t, t AS v ORDER BY {instant}")
    rows = judge.rows("JSONEachRow").splitlines(keepends=True)
    files = [tmp_path / "even", tmp_path / "odd"]
    for start, file in enumerate(files):
        file.write_bytes(b"".join(rows[start::2]))
    expected = judge.lagged(SERIES | {"order_by": [instant]}, "JSONEachRow")
    assert cli("lag", *flags(SERIES), input=b"".join(rows)).stdout == expected
    assert cli("lag", *files, *flags(SERIES)).stdout == expected
    assert b"UNORDERED" in cli("lag", *flags(SERIES), input=b"".join(sorted(rows))).stderr


@pytest.mark.parametrize(
    "written", ["Parquet", "Arrow", "ArrowStream", "CSVWithNames", "TSVWithNames"]
)
def test_the_advice_for_another_format_converts_it(judge, written, tmp_path):
    judge.load("SELECT 'a' AS m, 'x' AS k, number AS t, t * t AS v FROM numbers(5)")
    file = tmp_path / "rows"
    file.write_bytes(judge.rows(written))
    refused = cli("lag", file, *flags(SERIES))
    assert refused.returncode == 1
    sql = re.search(r'clickhouse local -q "(.*)"`', refused.stderr.decode())[1]
    converted = judge.query(sql.replace("FILE", str(file)).replace("KEYS", "m, t"), "JSONEachRow")
    assert cli("lag", *flags(SERIES), input=converted).stdout == judge.lagged(SERIES, "JSONEachRow")
