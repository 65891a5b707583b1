"""Every parameter arrives unchanged. The judge is the server's RowBinary, decoded here."""

import datetime as dt
import decimal
import enum
import ipaddress
import json
import math
import os
import random
import struct
import uuid
import zoneinfo

import numpy
import pandas
import pytest

from support import clickhouse_server
from support.clickhouse_server import PASSWORD
from tightwire import Error

COUNT = int(os.environ.get("TIGHTWIRE_PARAM_CASES", "300"))
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
MICROSECOND = dt.timedelta(microseconds=1)
PIECES = [
    *"\\'\"\t\n\r\0\b ,()[]{}:%&+=#aNné😀\ufeff\u2028",
    "\\N",
    "NULL",
    "\\x41",
    "--",
    "\r\n--",
]


def length(count):
    return bytes([count]) if count < 128 else bytes([count & 127 | 128]) + length(count >> 7)


def string(value):
    data = value.encode() if isinstance(value, str) else value
    return value, length(len(data)) + data


def integer(rng, bits, signed):
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    value = rng.choice([low, high, 0, rng.randint(low, high)])
    return value, value.to_bytes(bits // 8, "little", signed=signed)


def double(rng):
    special = [0.0, -0.0, math.inf, -math.inf, 5e-324, 1e22, 0.1, 3.0, 1.7976931348623157e308]
    value = rng.choice([rng.choice(special), rng.random(), *struct.unpack("d", rng.randbytes(8))])
    value = 1.5 if math.isnan(value) else value
    return value, struct.pack("<d", value)


def moment(rng, ticks_per_second):
    """It is given in one zone, and read by a type of another."""
    if ticks_per_second == 1:
        ticks = rng.choice([0, 1234, 2**32 - 1, rng.randrange(2**32)])
    else:
        ticks = rng.choice([0, -1, -1_500_000, 1234_000_001, rng.randint(-(2**50), 2**53)])
    value = EPOCH + ticks * (10**6 // ticks_per_second) * MICROSECOND
    stored = struct.pack("<I" if ticks_per_second == 1 else "<q", ticks)
    return value.astimezone(zoneinfo.ZoneInfo("America/New_York")), stored


def day(rng, low, high, layout):
    days = rng.choice([low, high, rng.randint(low, high)])
    return EPOCH.date() + dt.timedelta(days), struct.pack(layout, days)


def money(rng):
    units = rng.randint(-(10**38) + 1, 10**38 - 1) // 10 ** rng.randrange(38)
    return decimal.Decimal(f"{units}E-10"), units.to_bytes(16, "little", signed=True)


def identifier(rng):
    value = uuid.UUID(int=rng.getrandbits(128))
    return value, value.bytes[7::-1] + value.bytes[:7:-1]


# Each type, and a function that makes a value of it together with the value's RowBinary.
KEYS = [
    ("String", lambda rng: string("".join(rng.choices(PIECES, k=rng.randrange(8))))),
    ("String", lambda rng: string(rng.randbytes(rng.randrange(8)))),
    ("UUID", identifier),
    ("Date", lambda rng: day(rng, 0, 65535, "<H")),
    ("Int32", lambda rng: integer(rng, 32, True)),
]
SCALARS = [
    *KEYS * 3,
    *((f"Int{n}", lambda rng, n=n: integer(rng, n, True)) for n in (8, 64, 128, 256)),
    *((f"UInt{n}", lambda rng, n=n: integer(rng, n, False)) for n in (8, 64, 128, 256)),
    ("Bool", lambda rng: rng.choice([(False, b"\0"), (True, b"\1")])),
    ("Float64", double),
    ("Decimal(38, 10)", money),
    ("Date32", lambda rng: day(rng, -25567, 120529, "<i")),
    ("DateTime('Asia/Tokyo')", lambda rng: moment(rng, 1)),
    ("DateTime64(6, 'Asia/Tokyo')", lambda rng: moment(rng, 10**6)),
    ("Enum8('a, }\\'' = 1, '2' = 3)", lambda rng: rng.choice([("a, }'", b"\1"), ("2", b"\3")])),
]


def random_type(rng, depth):
    shape = rng.choice(["scalar", "nullable", "array", "tuple", "map"][: 5 if depth else 2])
    if shape == "scalar":
        return rng.choice(SCALARS)
    if shape == "nullable":
        return nullable_of(*rng.choice(SCALARS))
    if shape == "array":
        return array_of(*random_type(rng, depth - 1))
    if shape == "map":
        return map_of(*rng.choice(KEYS), *random_type(rng, depth - 1))
    return tuple_of([random_type(rng, depth - 1) for _ in range(rng.randint(1, 3))])


def nullable_of(name, make_inner):
    def make(rng):
        value, stored = make_inner(rng)
        return rng.choice([(None, b"\1"), (value, b"\0" + stored)])

    return f"Nullable({name})", make


def array_of(name, make_item, count=None):
    def make(rng):
        items = [make_item(rng) for _ in range(count or rng.randrange(4))]
        return [it for it, _ in items], length(len(items)) + b"".join(it for _, it in items)

    return f"Array({name})", make


def tuple_of(elements):
    def make(rng):
        values, stored = zip(*(make_element(rng) for _, make_element in elements), strict=True)
        return values, b"".join(stored)

    return f"Tuple({', '.join(name for name, _ in elements)})", make


def map_of(key_name, make_key, value_name, make_value):
    def make(rng):
        keys = dict(make_key(rng) for _ in range(rng.randrange(4)))
        values = {key: make_value(rng) for key in keys}
        stored = b"".join(keys[key] + values[key][1] for key in keys)
        return {key: value for key, (value, _) in values.items()}, length(len(keys)) + stored

    return f"Map({key_name}, {value_name})", make


@pytest.fixture
def client(Client, clickhouse_url, clickhouse_user):
    with Client(clickhouse_url, user=clickhouse_user, password=PASSWORD) as client:
        yield client


@pytest.fixture
def select(Client, clickhouse_url):
    def select(type_name, value, expression="{}"):
        sql = "SELECT " + expression.format(f"{{x:{type_name}}}") + " FORMAT TSVRaw"
        return client.query(sql, params={"x": value}).decode().removesuffix("\n")

    with Client(clickhouse_url) as client:
        yield select


def assert_arrive(client, rng, types):
    values, stored = zip(*(make(rng) for _, make in types), strict=True)
    columns = ", ".join(f"{{p{n}:{name}}} AS c{n}" for n, (name, _) in enumerate(types))
    params = {f"p{n}": value for n, value in enumerate(values)}
    found = client.query(f"SELECT {columns} FORMAT RowBinary", params=params)
    assert found == b"".join(stored), f"{columns} {params}"[:2000]


def test_values_of_any_type_arrive_unchanged(client, clickhouse_user):
    rng = random.Random(clickhouse_user)
    for _ in range(COUNT // 5):
        assert_arrive(client, rng, [random_type(rng, rng.randrange(4)) for _ in range(5)])


def test_values_beyond_the_urls_limit_arrive_unchanged(client, clickhouse_user):
    rng = random.Random(clickhouse_user)
    # These go in a form, at the edge of a form's field, and in a temporary table.
    for size in (3000, 120 << 10, (120 << 10) + 1, 2 << 20):
        assert_arrive(client, rng, [("String", lambda _, size=size: string("x" * size)), KEYS[0]])
    text = (
        "Nullable(String)",
        lambda rng: (v := "".join(rng.choices(PIECES, k=10**5)), b"\0" + string(v)[1]),
    )
    assert_arrive(client, rng, [text, ("String", lambda rng: string(rng.randbytes(200_000)))])
    # In a temporary table, not every profile reads a DateTime64 before 1970 or after 2286.
    time = EPOCH + 1_700_000_000_250_000 * MICROSECOND
    recent = ("DateTime64(3)", lambda _: (time, struct.pack("<q", 1_700_000_000_250)))
    others = [scalar for scalar in SCALARS if not scalar[0].startswith("DateTime64")]
    name, make = tuple_of([recent, *dict.fromkeys(others)])
    assert_arrive(client, rng, [array_of(name, make, count=400), random_type(rng, 2)])


def test_a_long_list_works_as_a_set_in_a_long_statement(client):
    sql = "SELECT count() FROM numbers(10) WHERE number IN {ids:Array(UInt64)}"
    sql += f" AND length('{'é' * 70_000}') > {{ids:Array(UInt64)}}[1]"
    assert b"".join(client.stream(sql, params={"ids": range(7, 100_000)})) == b"3\n"


def test_writes_take_parameters_too(Client, clickhouse_url):
    client = Client(clickhouse_url)
    with clickhouse_server.table(clickhouse_url, "id UInt64") as table:
        client.insert("INSERT INTO {t:Identifier} FORMAT CSV", "1\n", params={"t": table})
        sql = f"INSERT INTO {table} SELECT arrayJoin({{ids:Array(UInt64)}})"
        client.query(sql, params={"ids": range(50_000)})
        assert client.query(f"SELECT count() FROM {table}") == b"50001\n"


def test_rows_within_a_statement_are_no_placeholders(Client, clickhouse_url):
    client, rows = Client(clickhouse_url), "{ t : UInt8 }\n{t:String}\n"
    with clickhouse_server.table(clickhouse_url, "format String") as table:
        insert, params = "INSERT INTO {t:Identifier} (format)", {"t": table, "x": "a\\n"}
        client.query(f"{insert} FORMAT TSVRaw\n{rows}", params=params)
        client.query(insert + " FORMAT Values ({x:String})", params=params)
        client.query(insert + " SELECT format FROM (SELECT {x:String} AS format)", params=params)
        found = client.query(f"SELECT * FROM {table} ORDER BY format FORMAT TSVRaw").decode()
    assert found == "a\\n\n" * 2 + rows


class Colour(enum.StrEnum):
    RED = "red"


NOON = dt.datetime(2026, 3, 4, 12, 0, 0, 250_000)


@pytest.mark.parametrize(
    ("type_name", "value", "expected"),
    [
        ("String", "C:\\new\\table", "C:\\new\\table"),
        ("String", Colour.RED, "red"),
        ("Array(String)", [1, True, 2.5], "['1','true','2.5']"),
        ("Array(UInt8)", [True, "2", 3.0], "[1,2,3]"),
        ("Array(Float64)", [math.nan, 1e300], "[nan,1e300]"),
        ("Array(Int64)", numpy.arange(2), "[0,1]"),
        ("UInt64", 2.0**60, str(2**60)),
        ("BIGINT UNSIGNED", 2**64 - 1, str(2**64 - 1)),
        ("DateTime", 0, "1970-01-01 00:00:00"),
        ("Array(DateTime)", [5, "6"], "['1970-01-01 00:00:05','1970-01-01 00:00:06']"),
        ("Date", "2024-02-29", "2024-02-29"),
        ("DateTime64(3)", "2024-12-31T23:59:59.5", "2024-12-31 23:59:59.500"),
        ("Date", NOON, "2026-03-04"),
        ("DateTime", NOON.date(), "2026-03-04 00:00:00"),
        ("DateTime('Asia/Tokyo')", NOON, "2026-03-04 12:00:00"),
        ("DateTime64(3, 'Asia/Tokyo')", NOON, "2026-03-04 12:00:00.250"),
        ("DateTime64(3)", numpy.datetime64(NOON, "ns"), "2026-03-04 12:00:00.250"),
        ("DateTime64(9)", pandas.Timestamp(1, tz="UTC"), "1970-01-01 00:00:00.000000001"),
        ("DateTime64(9)", numpy.datetime64(1, "ns"), "1970-01-01 00:00:00.000000001"),
        ("Nullable(DateTime)", pandas.NaT, "\\N"),
        ("Time64(3)", NOON.time(), "12:00:00.250"),
        ("Array(Time64(3))", [-dt.timedelta(days=2, seconds=0.5)], "['-48:00:00.500']"),
        ("Array(IPv6)", [ipaddress.ip_address("::1")], "['::1']"),
        ("Tuple(a UInt8, `b c` String)", {"b c": "x", "a": 1}, "(1,'x')"),
        ("Tuple(UInt8, Array(UInt8))", [1, (2,)], "(1,[2])"),
        ("Map(String, UInt8)", [("a", 1), ("a", 2)], "{'a':1,'a':2}"),
        ("LowCardinality(Nullable(String))", None, "\\N"),
        ("Ring", [(1, 2.5)], "[(1,2.5)]"),
    ],
)
def test_a_value_takes_the_form_of_its_type(select, type_name, value, expected):
    assert select(type_name, value) == expected


def test_a_mapping_fits_json(select):
    value = {"a": {"b": "x\n\\\"'"}, "c": 1.5}
    assert json.loads(select("JSON", value, "toJSONString({})")) == value


def test_one_value_fits_two_types(select):
    found = select("Date", NOON.replace(tzinfo=dt.UTC), "{}, {{x:DateTime}}")
    assert found == "2026-03-04\t2026-03-04 12:00:00"


@pytest.mark.parametrize(
    ("type_name", "value"),
    [
        ("UInt8", 256),
        ("UInt64", -1),
        ("Int8", -129),
        ("Int256", 2**255),
        ("Int32", 1.5),
        ("INT", 2**31),
        ("DateTime", 1_700_000_000_000),
        ("Array(DateTime)", ["4294967296"]),
        ("Date", "2023-02-29"),
        ("Date32", "2024-13-01"),
        ("DateTime64(3)", "2024-01-01 25:00:00"),
        ("String", None),
        ("String", ["a"]),
        ("Array(UInt8)", [None]),
        ("Array(UInt8)", ["1,2"]),
        ("Decimal(9, 2)", decimal.Decimal("1.005")),
        ("Date", dt.date(1969, 12, 31)),
        ("DateTime", EPOCH - dt.timedelta(seconds=1)),
        ("Tuple(UInt8, UInt8)", (1,)),
        ("Tuple(a UInt8)", {"a": 1, "b": 2}),
    ],
)
def test_a_value_that_the_server_would_change_is_refused(select, type_name, value):
    with pytest.raises(Error, match="INVALID_ARGUMENT: parameter x does not fit"):
        select(type_name, value)


def test_what_is_no_value_is_refused(select):
    with pytest.raises(TypeError, match=r"parameter x .* object"):
        select("Array(String)", [object()])
    endless = []
    endless.append(endless)
    with pytest.raises(Error, match="contains itself"):
        select("Array(String)", endless)
