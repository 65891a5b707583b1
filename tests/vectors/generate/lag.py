"""Writes lag.json, with expected rows from ClickHouse's lagInFrame."""

import json

from support import lag_judge, vectors

DESCRIPTION = (
    "Streaming lag. `input` is JSONEachRow with the ClickHouse `types`, `window` holds the keyword"
    " arguments, and `output` is the same rows with the lagged fields. A case in `unordered` has"
    " rows that ClickHouse would sort another way; `row`, counted from 1, is the first that comes"
    " too late, and `found` and `after` are its value and the one before. A case in `merged` has"
    " `inputs`, the parts of a MergeTree table, and its `output` follows the server's merge."
)
USUAL_TYPES = {"m": "String", "k": "String", "t": "Int64", "v": "Int64"}
USUAL_WINDOW = {
    "values": ["v"],
    "partition_by": ["m", "k"],
    "order_by": ["t"],
    "sorted_by": ["m", "t"],
}
COUNTERS = [
    ("a", "x", 1),
    ("a", "y", 1),
    ("a", "x", 2),
    ("a", "x", 3),
    ("a", "y", 3),
    ("b", "x", 1),
]


def keyed(*keys):
    """Each key twice, in one metric."""
    return [("a", key, time) for time, key in enumerate(keys * 2)]


def timed(*times):
    return [("a", "x", time) for time in times]


def valued(*values):
    return [("a", "x", time, value) for time, value in enumerate(values)]


def ordered(time):
    return {"order_by": [time], "sorted_by": ["m", time]}


# An id, rows of (m, k, t) or (m, k, t, v), and what is not as usual in the types and the window.
LAGGED = [
    ("counters", COUNTERS, {}, {}),
    ("offset-2", COUNTERS, {}, {"offset": 2}),
    ("offset-past-the-end", COUNTERS, {}, {"offset": 2**31}),
    ("default", COUNTERS, {}, {"default": -1}),
    ("text-default", COUNTERS, {}, {"values": ["k"], "default": "none"}),
    ("several-values", COUNTERS, {}, {"values": ["v", "t", "k"]}),
    ("empty-suffix", COUNTERS, {}, {"partition_by": ["m"]}),
    ("ties", timed(1, 1, 1, 2, 2), {}, {}),
    ("one-series", timed(1, 2, 3), {}, {"partition_by": [], "sorted_by": ["t"]}),
    ("empty-prefix", [("a", "x", 1), ("b", "x", 2), ("a", "x", 3)], {}, {"sorted_by": ["t"]}),
    (
        "key-borders",
        [("ab", "c", 1), ("a", "bc", 2), ("abc", "", 3), ("a", "bc", 4), ("ab", "c", 5)],
        {},
        {"sorted_by": ["t"]},
    ),
    (
        "previous-null-is-not-the-default",
        [("a", "x", 1, None), ("a", "x", 2, 5), ("a", "x", 3, None)],
        {"v": "Nullable(Int64)"},
        {"default": 0},
    ),
    ("null-key", keyed(None, "", "null"), {"k": "Nullable(String)"}, {}),
    ("signed-zeros", keyed(0.0, -0.0, 1.5, None), {"k": "Nullable(Float64)"}, {}),
    ("list-key", keyed(["a", "b"], ["ab"], [], [""], ["b", "a"]), {"k": "Array(String)"}, {}),
    (
        "map-entry-order",
        keyed({"a": "1", "b": "2"}, {"b": "2", "a": "1"}, {}),
        {"k": "Map(String, String)"},
        {},
    ),
    (
        "large-integers",
        [("a", 2**64 - 1 - n % 2, 2**63 + n, 2**64 - 1 - n) for n in range(5)],
        {"k": "UInt64", "t": "UInt64", "v": "UInt64"},
        {},
    ),
    ("descending", timed(10, 9, -1, -10, None), {"t": "Nullable(Int64)"}, ordered("t DESC")),
    ("nulls-first", timed(None, None, -1, 2), {"t": "Nullable(Int64)"}, ordered("t NULLS FIRST")),
    ("fractions", timed(-10.5, -1.5, -1.25, 0.001, 0.5, 1e21), {"t": "Float64"}, {}),
    ("difference", valued(100, 200, 400, 30, 80), {}, {"delta": "difference"}),
    ("counter-reset", valued(100, 200, 400, 30, 30, 80), {}, {"delta": "counter"}),
    ("unsigned-fall", valued(2**64 - 1, 2**64 - 8), {"v": "UInt64"}, {"delta": "difference"}),
    ("unsigned-counter", valued(0, 2**64 - 1, 5), {"v": "UInt64"}, {"delta": "counter"}),
    ("delta-of-null", valued(1, None, 5, 7), {"v": "Nullable(Int64)"}, {"delta": "counter"}),
    ("delta-from-default", COUNTERS, {}, {"delta": "counter", "default": 0, "offset": 2}),
    ("float-delta", valued(1.5, -0.25, 1000), {"v": "Float64"}, {"delta": "difference"}),
    ("several-deltas", COUNTERS, {}, {"values": ["v", "t"], "delta": "difference"}),
]

# As above, with a list of rows for each part.
MERGED = [
    ("interleaved", [timed(1, 4, 5), timed(2, 3, 9), timed(6)], {}, {}),
    ("ties-keep-the-order-of-parts", [timed(1, 2), timed(0, 1, 2), timed(1)], {}, {}),
    ("several-metrics", [COUNTERS, [("a", "y", 2), ("b", "x", 0), ("c", "x", 0)]], {}, {}),
    ("counter-across-parts", [valued(5, 9, 2), [("a", "x", 1, 11)]], {}, {"delta": "counter"}),
    ("null-time", [timed(1, None), timed(2, None)], {"t": "Nullable(Int64)"}, {}),
]

# As in LAGGED, then the row that comes too late, and the column that shows it.
UNORDERED = [
    ("time-goes-back", timed(1, 7, 5), {}, {}, 3, "t"),
    ("across-series", [("a", "x", 2), ("a", "y", 1)], {}, {}, 2, "t"),
    ("metric-returns", [("a", "x", 1), ("b", "x", 2), ("a", "x", 3)], {}, {}, 3, "m"),
    ("not-descending", timed(2, 1, 3), {}, ordered("t DESC"), 3, "t"),
    ("null-too-early", timed(None, 1), {"t": "Nullable(Int64)"}, {}, 2, "t"),
    ("null-too-late", timed(1, None), {"t": "Nullable(Int64)"}, ordered("t NULLS FIRST"), 2, "t"),
    ("beyond-doubles", timed(2**63 + 1, 2**63), {"t": "UInt64"}, {}, 2, "t"),
]


def select(rows, types):
    records = (dict(zip(types, (*row, 10 * n), strict=False)) for n, row in enumerate(rows, 1))
    text = "".join(json.dumps(record) + "\n" for record in records)
    structure = ", ".join(f"{column} {kind}" for column, kind in types.items())
    return f"SELECT * FROM format(JSONEachRow, '{structure}', $${text}$$)"


def load(judge, name, rows, types, window):
    types, window = USUAL_TYPES | types, USUAL_WINDOW | window
    judge.load(select(rows, types))
    case = {"id": name, "origin": judge.name, "types": types, "window": window}
    return case | {"input": {"text": judge.rows("JSONEachRow").decode()}}


def merged(judge, name, parts, types, window):
    types, window = USUAL_TYPES | types, USUAL_WINDOW | window
    judge.load_parts([select(rows, types) for rows in parts], window["sorted_by"])
    return {
        "id": name,
        "origin": judge.name,
        "types": types,
        "window": window,
        "inputs": [{"text": part.decode()} for part in judge.parts("JSONEachRow")],
        "output": {"text": judge.lagged(window, "JSONEachRow").decode()},
    }


def lagged(judge, *recipe):
    case = load(judge, *recipe)
    return case | {"output": {"text": judge.lagged(case["window"], "JSONEachRow").decode()}}


def unordered(judge, name, rows, types, window, row, column):
    case = load(judge, name, rows, types, window)
    order = ", ".join(case["window"]["sorted_by"])
    for count in (row - 1, row):
        sql = f"SELECT arrival FROM arrived WHERE arrival < {count} ORDER BY {order}, arrival"
        arrivals = [int(line) for line in judge.query(sql).split()]
        assert (arrivals == sorted(arrivals)) == (count < row), name
    lines = case["input"]["text"].splitlines(keepends=True)
    after, found = (json.dumps(json.loads(line)[column]) for line in lines[row - 2 : row])
    error = {"code": "UNORDERED", "offset": len("".join(lines[: row - 1]))}
    return case | {"error": error, "row": row, "found": found, "after": after}


if __name__ == "__main__":
    with lag_judge.running() as judge:
        vectors.write(
            "lag",
            DESCRIPTION,
            lagged=[lagged(judge, *recipe) for recipe in LAGGED],
            merged=[merged(judge, *recipe) for recipe in MERGED],
            unordered=[unordered(judge, *recipe) for recipe in UNORDERED],
        )
