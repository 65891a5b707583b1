import operator
import pickle

import pytest

from support import vectors
from support.vectors import build
from tightwire import DataError, Error, mysql
from tightwire.mysql import GtidSet, MySQL56Entry, Position, parse_position

U, V = "0b6f1c52-9d3e-11f0-8a47-42010a800007", "e8d4a7f0-1c2b-11ef-b3c9-42010a800007"
ORDERINGS = [operator.le, operator.lt, operator.ge, operator.gt, operator.contains]
ARITHMETIC = [operator.or_, operator.and_, operator.sub]


def assert_refused(operation, *arguments):
    with pytest.raises(Error) as raised:
        operation(*arguments)
    assert raised.value.code == "INVALID_ARGUMENT"


def assert_fails(case, read, given):
    with pytest.raises(DataError) as raised:
        read(given)
    assert {"code": raised.value.code, "offset": raised.value.offset} == case["error"]


@vectors.each("gtid_sets", "arithmetic")
def test_arithmetic(case):
    a, b = GtidSet(case["a"]), GtidSet(case["b"])
    assert (str(a), a.count, bool(a)) == (case["text"], int(case["count"]), case["text"] != "")
    assert (b in a, b <= a, a >= b, case["b"] in a) == (case["contains"],) * 4
    assert (b < a, a > b) == (case["contains"] and not case["equals"],) * 2
    assert (a == b, a != b, len({a, b}) == 1) == (case["equals"], not case["equals"], a == b)
    expected = [case["union"], case["intersection"], case["difference"]]
    first, second = (parse_position(case[name], "MySQL56") for name in "ab")
    for operands in ((a, b), (a, second), (first, b)):
        assert [str(operation(*operands)) for operation in ARITHMETIC] == expected


@vectors.each("gtid_sets", "containment")
def test_containment(case):
    a, b = parse_position(case["a"]), parse_position(case["b"])
    for x, y in ((a, b), (GtidSet(a), b), (a, GtidSet(b))):
        assert (y in x, y <= x, x >= y) == (case["contains"],) * 3
        assert (y < x, x > y) == (case["contains"] and x not in y,) * 2
    assert (case["b"] in a, case["b"].encode() in a) == (case["contains"],) * 2
    assert (GtidSet(a) == GtidSet(b)) == case["equals"]


@vectors.each("gtid_sets", "mixed")
def test_flavours_do_not_mix(case):
    a, b = parse_position(case["a"]), parse_position(case["b"])
    for operation in ORDERINGS:
        assert_refused(operation, a, b)
    for operation in ORDERINGS + ARITHMETIC:
        assert_refused(operation, GtidSet(a), GtidSet(b))
    assert GtidSet(a) != GtidSet(b)


@pytest.mark.parametrize("text", ["MariaDB/0-1-5", "FilePos/bin.000001:4"])
def test_only_mysql_sets_have_arithmetic(text):
    for operation in ARITHMETIC:
        assert_refused(operation, GtidSet(text), GtidSet(text))
        assert_refused(operation, GtidSet(), GtidSet(text))
    assert_refused(getattr, GtidSet(text), "count")
    assert_refused(GtidSet(text).to_bytes)


@vectors.each("gtid_sets", "forms")
def test_forms(case):
    for given in (case["input"]["text"], build(case["input"])):
        assert GtidSet(parse_position(given, case["flavour"])).position_text == case["position"]
        gtids = GtidSet(given, "FilePos" if case["id"] == "bare-file" else None)
        assert gtids.position_text == case["position"]
        assert gtids.has_tags == (case["id"] == "tags")
        assert pickle.loads(pickle.dumps(gtids)) == eval(repr(gtids)) == gtids


@vectors.each("gtid_sets", "binary")
def test_binary_form(case):
    data = build(case["bytes"])
    assert GtidSet(case["text"]).to_bytes() == data
    for gtids in (
        GtidSet.from_bytes(data),
        GtidSet(bytearray(data)),
        GtidSet(parse_position(data)),
    ):
        assert str(gtids) == case["text"]


@vectors.each("gtid_sets", "unreadable")
def test_unreadable(case):
    assert_fails(case, GtidSet, build(case["input"]))


@vectors.each("gtid_sets", "vgtid")
def test_vgtid(case):
    expected = [(keyspace, shard, parse_position(text)) for keyspace, shard, text in case["shards"]]
    assert mysql.parse_vgtid(case["input"]["text"]) == expected
    assert mysql.parse_vgtid(build(case["input"])) == expected


@vectors.each("gtid_sets", "bad_vgtid")
def test_bad_vgtid(case):
    assert_fails(case, mysql.parse_vgtid, case["input"]["text"])


def test_a_position_is_still_a_tuple():
    flavour, entries = position = parse_position(f"MySQL56/{U}:1-5")
    assert position == (flavour, entries) and hash(position) == hash((flavour, entries))
    assert flavour in position and entries in position and "MariaDB" not in position
    assert position < ("Z",)
    assert f"{U}:3" in position and f"{V}:3" not in position


def test_a_bare_set_needs_a_known_flavour_to_be_a_position():
    with pytest.raises(DataError, match="set the option flavour to MariaDB"):
        parse_position("0-1-5")
    assert_refused(parse_position, "0-1-5", "Postgres")


@pytest.mark.parametrize(
    "entry",
    [
        MySQL56Entry(f"{U}:1,{V}", None, ((1, 5),)),
        MySQL56Entry(U, "1", ((1, 5),)),
        MySQL56Entry(U, None, ((5, 1),)),
        MySQL56Entry(U, None, ((0, 1),)),
        MySQL56Entry(U, None, ((1, 2**64 - 1),)),
    ],
)
def test_a_position_built_by_hand_is_checked(entry):
    assert_refused(GtidSet, Position("MySQL56", (entry,)))


def test_other_types_are_refused():
    for operation in ORDERINGS + ARITHMETIC:
        with pytest.raises(TypeError):
            operation(GtidSet(), 5)
    with pytest.raises(TypeError):
        GtidSet(None)
    assert mysql.parse_vgtid(None) is None
