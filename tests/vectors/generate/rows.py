"""Writes rows.json, with the bytes that ClickHouse writes for values of every type."""

import json

from support import clickhouse_server, vectors

DESCRIPTION = (
    "Rows. A case in `types` is a column `v` of a `type`, which the server filled from `values`"
    " as JSONEachRow and named `name`. It then wrote the column as `native`, as `flattened`"
    " (Native with flattened Dynamic and JSON; only where that differs) and as `row_binary` (with"
    " names and types). Reading any of them gives `values`. Writing `values` gives `native` where"
    " `same_bytes` is true; elsewhere the server accepts more than one form. A value is null, a"
    " boolean, a string, a list (an Array), or an object with one key: `int`, `float`, `decimal`,"
    " `uuid`, `ip`, `date`, `instant` or `duration` with the usual text, `bytes` with hex,"
    " `tuple` with a list, `map` with a list of pairs, or `object` (a named Tuple or JSON) with"
    " an object. `needs_exact` marks values that only the option `exact` reads without loss. A"
    " case in `refused` is a `value` that the `type` cannot take. A case in `damaged` is Native"
    " `input` that gives an `error`."
)


def tagged(tag):
    return lambda *contents: [{tag: content} for content in contents]


def ints(*numbers):
    return [{"int": str(number)} for number in numbers]


floats, decimals, uuids, ips = map(tagged, ["float", "decimal", "uuid", "ip"])
dates, instants, durations, raw = map(tagged, ["date", "instant", "duration", "bytes"])
tuples, maps, objects = map(tagged, ["tuple", "map", "object"])

ONE, TWO, THREE = ints(1, 2, 3)
POINT, OTHER_POINT = tuples(floats("1.5", "-2"), floats("0", "4"))
LINE = [POINT, OTHER_POINT]
UUID = "61f0c404-5cb3-11e7-907b-a6006ad3dba0"

# Each is a type and its values.
TYPES = [
    *((f"UInt{bits}", ints(0, 1, 2**bits - 1)) for bits in (8, 16, 32, 64, 128, 256)),
    *(
        (f"Int{bits}", ints(-(2 ** (bits - 1)), -1, 0, 2 ** (bits - 1) - 1))
        for bits in (8, 16, 32, 64, 128, 256)
    ),
    ("Float64", floats("0.1", "-0", "1e300", "inf", "-inf")),
    ("Float32", floats("0.5", "-1024.25", "inf")),
    ("BFloat16", floats("1", "-2.5")),
    ("Bool", [True, False]),
    ("Decimal(9, 2)", decimals("9999999.99", "-0.01", "0.00")),
    ("Decimal64(0)", decimals("-999999999999999999", "7")),
    ("Decimal(38, 38)", decimals("0." + "9" * 38, "-0." + "0" * 37 + "1")),
    ("Decimal256(10)", decimals("9" * 66 + "." + "9" * 10, "-1.5000000000")),
    ("String", ["", "a", "é日本🙂", "'\\\n\0", "\ufeffmark", "x" * 200]),
    ("FixedString(3)", ["abc", "é!", "a\0\0"]),
    ("UUID", uuids(UUID, "00000000-0000-0000-0000-000000000000")),
    ("IPv4", ips("1.2.3.4", "255.0.0.1")),
    ("IPv6", ips("2001:db8::1", "::ffff:1.2.3.4", "::")),
    ("Date", dates("1970-01-01", "2024-02-29", "2149-06-06")),
    ("Date32", dates("1900-01-01", "1969-12-31", "2299-12-31")),
    ("DateTime", instants("1970-01-01T00:00:00Z", "2106-02-07T06:28:15Z")),
    ("DateTime64(3)", instants("2024-02-29T12:34:56.789Z", "1969-12-31T23:59:59.999Z")),
    ("DateTime64(0, 'UTC')", instants("1900-01-01T00:00:00Z", "2299-12-31T23:59:59Z")),
    ("DateTime64(6, 'Asia/Tokyo')", instants("2024-02-29T12:34:56.789000Z")),
    ("Array(DateTime('America/New_York'))", [instants("2024-07-01T05:30:00Z")]),
    ("Time", durations("00:00:00", "12:34:56", "-999:59:59")),
    ("Time64(3)", durations("12:34:56.789", "-00:00:00.001", "999:59:59.999")),
    ("Enum8('b' = 5, 'it\\'s' = -128, '' = 127)", ["b", "it's", ""]),
    ("Enum('low' = -1000, 'high')", ["high", "low"]),
    ("Nullable(Int32)", [ONE, None, *ints(-5)]),
    ("Nullable(String)", [None, "", "a"]),
    ("Nullable(Tuple(Int8, String))", [*tuples([ONE, "a"]), None]),
    ("LowCardinality(String)", ["a", "b", "a", "", "c"]),
    ("LowCardinality(Nullable(String))", ["a", None, "", "a"]),
    ("LowCardinality(FixedString(2))", ["ab", "cd", "ab"]),
    ("LowCardinality(UInt16)", ints(*range(300))),
    ("Array(UInt8)", [[], [ONE, TWO], [THREE]]),
    ("Array(Array(Nullable(String)))", [[[], ["a", None]], [], [["b"]]]),
    ("Array(LowCardinality(String))", [["a", "b"], [], ["a"]]),
    ("Array(Array(LowCardinality(String)))", [[], [[]]]),
    ("Map(String, UInt16)", maps([], [["a", ONE], ["__proto__", TWO]])),
    ("Map(Int64, Array(String))", maps([[ONE, ["x"]], [TWO, []]])),
    ("Map(LowCardinality(String), LowCardinality(String))", maps([["a", "x"], ["b", "x"]])),
    ("Tuple(UInt8, String)", tuples([ONE, "a"], [TWO, ""])),
    (
        "Tuple(id UInt8, `a b` Tuple(c Date))",
        objects({"id": ONE, "a b": {"object": {"c": {"date": "2024-01-02"}}}}),
    ),
    ("Array(Tuple())", [tuples([], []), []]),
    ("Nested(a UInt8, b String)", [objects({"a": ONE, "b": "x"}, {"a": TWO, "b": "y"}), []]),
    ("Point", LINE),
    ("Ring", [LINE, []]),
    ("LineString", [LINE]),
    ("MultiPoint", [LINE]),
    ("MultiLineString", [[LINE, LINE]]),
    ("Polygon", [[LINE, LINE]]),
    ("MultiPolygon", [[[LINE], []]]),
    ("Geometry", [POINT, None]),
    ("SimpleAggregateFunction(sum, UInt64)", [ONE, TWO]),
    ("SimpleAggregateFunction(groupUniqArrayArray(5), Array(String))", [["a"], []]),
    ("Variant(UInt8, String, Array(Bool))", [ONE, "a", None, [True], TWO]),
    ("Array(Variant(LowCardinality(String), Float64))", [["a", *floats("0.5"), None], []]),
    ("Dynamic", [ONE, "a", None, [ONE, TWO], True, *floats("0.5"), *dates("2024-01-02")]),
    ("Dynamic(max_types=1)", [ONE, "a", TWO, None, [ONE, None], True]),
    ("Map(String, Dynamic)", maps([["a", ONE], ["b", "x"]], [])),
    ("JSON", objects({"a": ONE, "b": {"object": {"c": "x", "d": [ONE, TWO]}}}, {}, {"a": "y"})),
    ("JSON(max_dynamic_paths=1)", objects({"a": ONE, "b": objects({"c": True})}, {"z": "x"})),
    (
        "JSON(a.b UInt8, c Nullable(String), SKIP d, SKIP REGEXP 'e.*')",
        objects({"a": {"object": {"b": ONE, "x": TWO}}, "c": None}),
    ),
    ("Array(JSON)", [objects({"a": ONE}, {"b": objects({"c": "x"})}), []]),
]
# Values that a host's natural type cannot hold.
NEED_EXACT = [
    ("DateTime64(9)", instants("2024-02-29T12:34:56.123456789Z", "1969-12-31T23:59:59.999999999Z")),
    ("Time64(9)", durations("01:02:03.123456789", "-00:00:00.000000001")),
    ("Array(String)", [raw("ff00fe", "c3")]),
    ("Map(String, UInt8)", maps([["a", ONE], ["a", TWO]])),
]

REFUSED = [
    ("UInt8", *ints(256)),
    ("UInt8", *ints(-1)),
    ("Int8", *ints(-129)),
    ("UInt64", *ints(2**64)),
    ("Int64", *ints(2**63)),
    ("UInt128", *ints(2**128)),
    ("Int256", *ints(2**255)),
    ("UInt256", *ints(2**256)),
    ("UInt256", *ints(-1)),
    ("Int32", *floats("1.5")),
    ("Int32", *floats("nan")),
    ("Int64", *floats("9007199254740992")),
    ("Int32", "12 apples"),
    ("Int32", ""),
    ("Int32", None),
    ("Float32", *floats("1e39")),
    ("Float64", "1e999"),
    ("Bool", TWO),
    ("Bool", "maybe"),
    ("Decimal(4, 2)", *decimals("100")),
    ("Decimal(4, 2)", *decimals("0.001")),
    ("Decimal(4, 2)", *floats("inf")),
    ("String", None),
    ("String", ONE),
    ("FixedString(2)", "abc"),
    ("FixedString(2)", "éé"),
    ("UUID", UUID[:-1]),
    ("IPv4", "1.2.3.256"),
    ("IPv4", *ips("::1")),
    ("Date", *dates("1969-12-31")),
    ("Date", *dates("2149-06-07")),
    ("Date", "2023-02-29"),
    ("Date", "2024-01-02T03:04:05Z"),
    ("DateTime", *instants("1969-12-31T23:59:59Z")),
    ("DateTime", *instants("2106-02-07T06:28:16Z")),
    ("DateTime", *ints(1_700_000_000_000)),
    ("DateTime64(3)", *ints(1_700_000_000_000)),
    ("DateTime64(9)", *instants("2263-01-01T00:00:00Z")),
    ("Time", "1000:00:00"),
    ("Time", "00:60:00"),
    ("Enum8('a' = 1)", "b"),
    ("Enum8('a' = 1)", TWO),
    ("LowCardinality(String)", None),
    ("Array(UInt8)", None),
    ("Array(UInt8)", [ONE, None]),
    ("Array(String)", "abc"),
    ("Map(String, UInt8)", *maps([["a", *ints(300)]])),
    ("Tuple(UInt8, UInt8)", *tuples([ONE])),
    ("Tuple(a UInt8)", *objects({"a": ONE, "b": TWO})),
    ("Variant(UInt8, Array(UInt8))", *ints(300)),
    ("JSON", [ONE]),
    ("JSON(a UInt8)", *objects({"a": ints(300)[0]})),
]


def head(rows, name):
    """The start of a block of one column `v`, with `rows` as a varint."""
    return b"\x01" + rows + b"\x01v" + bytes([len(name)]) + name.encode()


def u64(*numbers):
    return b"".join(number.to_bytes(8, "little") for number in numbers)


HUGE = b"\xff" * 8 + b"\x3f"
DEEP = b"Array(" * 200 + b"UInt8" + b")" * 200
DAMAGED = [
    ("cut-in-the-data", head(b"\x02", "UInt16") + b"\x01\x00\x02", "TRUNCATED", 11),
    ("claims-rows", head(HUGE, "UInt64"), "TRUNCATED", 19),
    ("claims-strings", head(HUGE, "String") + b"\x00", "TRUNCATED", 19),
    ("claims-a-long-string", head(b"\x01", "String") + HUGE, "TRUNCATED", 20),
    ("claims-items", head(b"\x01", "Array(UInt8)") + u64(2**31), "TRUNCATED", 25),
    ("claims-empty-objects", head(HUGE, "JSON") + u64(3) + b"\x00", "LIMIT_EXCEEDED", 26),
    ("rows-without-columns", b"\x00\x05", "CORRUPT", 2),
    ("offsets-go-back", head(b"\x02", "Array(UInt8)") + u64(2, 1) + b"ab", "CORRUPT", 17),
    (
        "index-outside-the-dictionary",
        head(b"\x01", "LowCardinality(String)") + u64(1, 0x600, 1) + b"\x00" + u64(1) + b"\x01",
        "CORRUPT",
        35,
    ),
    ("no-such-member", head(b"\x01", "Variant(Int8)") + u64(0) + b"\x01", "CORRUPT", 26),
    ("broken-type", head(b"\x01", "Array(Int8"), "CORRUPT", 4),
    ("unsupported-type", head(b"\x01", "AggregateFunction(sum, Int8)"), "UNSUPPORTED_METHOD", 4),
    ("deep-type", b"\x01\x01\x01v\xfd\x0a" + DEEP, "LIMIT_EXCEEDED", 4),
]

SETTINGS = {
    "allow_suspicious_low_cardinality_types": 1,
    "flatten_nested": 0,
    "date_time_input_format": "best_effort",
}


def as_json(value):
    """The value as JSONEachRow has it. Bytes that are not UTF-8 stand as lone surrogates."""
    match value:
        case list(items) | {"tuple": items}:
            return "[" + ",".join(map(as_json, items)) + "]"
        case {"int": number} | {"float": number} | {"decimal": number}:
            return number
        case {"bytes": digits}:
            return '"' + bytes.fromhex(digits).decode(errors="surrogateescape") + '"'
        case {"map": pairs}:
            keys = (key if isinstance(key, str) else key["int"] for key, _ in pairs)
            entries = (
                f"{as_json(key)}:{as_json(pair[1])}" for key, pair in zip(keys, pairs, strict=True)
            )
            return "{" + ",".join(entries) + "}"
        case {"object": members}:
            return as_json({"map": list(members.items())})
        case dict():
            return as_json(*value.values())
    return json.dumps(value, ensure_ascii=False)


def written(url, origin, type_name, values, needs_exact):
    lines = "".join(f'{{"v":{as_json(value)}}}\n' for value in values)
    table = "vector"
    clickhouse_server.query(
        url, f"CREATE OR REPLACE TABLE {table} (v {type_name}) ENGINE Memory", **SETTINGS
    )
    insert = f"INSERT INTO {table} FORMAT JSONEachRow"
    reply = clickhouse_server.post(
        url, lines.encode(errors="surrogateescape"), query=insert, **SETTINGS
    )
    assert reply.status == 200, (type_name, reply.data)

    def read(format_name, **settings):
        return {
            "hex": clickhouse_server.query(
                url, f"FROM {table} SELECT v FORMAT {format_name}", **settings
            ).hex()
        }

    name = clickhouse_server.query(
        url, f"SELECT toTypeName(v) FROM {table} LIMIT 1 FORMAT TSVRaw", print_pretty_type_names=0
    )
    case = {"id": type_name, "origin": origin, "type": type_name, "name": name.decode().strip()}
    case |= {"values": values, "needs_exact": needs_exact, "native": read("Native")}
    flattened = read("Native", output_format_native_use_flattened_dynamic_and_json_serialization=1)
    if flattened != case["native"]:
        case["flattened"] = flattened
    return case | {
        "same_bytes": "flattened" not in case,
        "row_binary": read("RowBinaryWithNamesAndTypes"),
    }


def refused(type_name, value):
    return {
        "id": f"{type_name} {as_json(value)[:24]}",
        "origin": "the range and the values of the type",
        "type": type_name,
        "value": value,
        "error": {"code": "INVALID_ROW", "offset": None},
    }


def damaged(name, data, code, offset):
    error = {"code": code, "offset": offset}
    return {
        "id": name,
        "origin": "the format's layout",
        "input": {"hex": data.hex()},
        "error": error,
    }


if __name__ == "__main__":
    with clickhouse_server.running() as url:
        origin = "ClickHouse " + clickhouse_server.query(url, "SELECT version()").decode().strip()
        vectors.write(
            "rows",
            DESCRIPTION,
            types=[written(url, origin, *case, case in NEED_EXACT) for case in TYPES + NEED_EXACT],
            refused=[refused(*case) for case in REFUSED],
            damaged=[damaged(*case) for case in DAMAGED],
        )
