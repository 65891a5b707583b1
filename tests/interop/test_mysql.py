"""Real MySQL and MariaDB judge our values and GTID sets, through PyMySQL and mysql2."""

import itertools
import random
import zlib

import pytest

from support import mysql_server
from support.gtid_sets import ask_mysql, previous_gtids, seeded_pairs
from support.javascript import each_backend, run_tests
from support.mysql_server import execute, select
from support.mysql_values import framed
from tightwire import DataError, mysql

UUID = "0b6f1c52-9d3e-11f0-8a47-42010a800007"
VREPLICATION = """
    CREATE TABLE _vt.vreplication (
        id int NOT NULL AUTO_INCREMENT PRIMARY KEY,
        workflow varbinary(1000),
        pos varbinary(10000) NOT NULL,
        stop_pos varbinary(10000),
        state varbinary(100) NOT NULL DEFAULT 'Running'
    )"""


@pytest.fixture(scope="module", params=mysql_server.KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def socket(kind):
    with mysql_server.running(kind) as socket:
        with mysql_server.connect(socket) as server:
            execute(server, "CREATE DATABASE _vt")
            execute(server, VREPLICATION)
        yield socket


@pytest.fixture
def server(socket):
    with mysql_server.connect(socket) as connection:
        yield connection


def dotted(data):
    """`data` and one more byte, chosen so that the Adler-32 ends in a space."""
    candidates = (data + bytes([byte]) for byte in range(256))
    return next(value for value in candidates if zlib.adler32(value) & 0xFF == ord(" "))


def seeded_values(count):
    rng = random.Random(4)
    for number in range(count):
        alphabet = rng.randbytes(rng.choice([1, 4, 16, 256]))
        data = bytes(rng.choices(alphabet, k=int(2 ** rng.uniform(0, 17)) - 1))
        if number % 3 == 0:
            data += data[rng.randrange(len(data) + 1) :][:600]
        yield dotted(data) if number % 10 == 0 else data


def test_values_cross_in_both_directions(server):
    dots = 0
    for number, data in enumerate(seeded_values(1200)):
        ours = mysql.compress(data, level=number // 10 % 10)
        assert select(server, "UNCOMPRESS(%s)", ours) == data
        assert select(server, "UNCOMPRESSED_LENGTH(%s)", ours) == len(data)
        theirs = select(server, "COMPRESS(%s)", data)
        assert mysql.decompress(theirs, strict=True) == data
        assert mysql.uncompressed_length(theirs) == len(data)
        # Whatever the encoder, the length, the checksum and the dot are the same.
        assert (ours[:4], ours[-4:]) == (theirs[:4], theirs[-4:])
        dots += ours.endswith(b" .")
    assert dots >= 120


def test_a_large_value_crosses(server):
    data = b"".join(seeded_values(400))
    assert len(data) > 4 << 20
    assert select(server, "UNCOMPRESS(%s)", mysql.compress(data)) == data
    assert mysql.decompress(select(server, "COMPRESS(%s)", data)) == data


def test_null_passes_through(server):
    assert mysql.decompress(select(server, "COMPRESS(%s)", mysql.compress(None))) is None


def damaged_values():
    """Every cut and every flipped bit of a stored, a fixed and a dynamic block."""
    text = ",".join(f"{UUID[number:]}:1-{number**5}" for number in range(12)).encode()
    for blob in (framed(b"tight wire", level=0), framed(b"tight wire, tight"), framed(text)):
        for index, byte in enumerate(blob):
            yield blob[:index]
            for bit in range(8):
                yield blob[:index] + bytes([byte ^ 1 << bit]) + blob[index + 1 :]


def test_damaged_values_get_the_verdict_of_the_server(server):
    for blob in damaged_values():
        try:
            ours = mysql.decompress(blob, max_output=mysql_server.MAX_ALLOWED_PACKET)
        except DataError:
            ours = None
        assert ours == select(server, "UNCOMPRESS(%s)", blob), blob.hex()


def test_a_position_in_the_vreplication_table(server):
    text = "MySQL56/" + ",".join(f"{number:08x}{UUID[8:]}:1-{number}" for number in range(1, 301))
    assert len(text) > 10_000, "only the compressed form fits the column"
    insert = "INSERT INTO _vt.vreplication (workflow, pos, stop_pos) VALUES ('py', %s, %s)"
    clear = mysql.encode_position("MariaDB/0-1-5")
    execute(server, insert, mysql.encode_position(text, compress=True), clear)
    row = "FROM _vt.vreplication WHERE workflow = 'py'"
    assert select(server, f"UNCOMPRESS(pos) {row}") == text.encode()
    assert mysql.decode_position(select(server, f"stop_pos {row}")) == "MariaDB/0-1-5"
    execute(server, "UPDATE _vt.vreplication SET pos = COMPRESS(%s) WHERE workflow = 'py'", text)
    assert mysql.decode_position(select(server, f"pos {row}")) == text


only_mysql = pytest.mark.parametrize("kind", ["mysql"], indirect=True)


@only_mysql
def test_set_arithmetic_agrees_with_the_server(server):
    verdicts = []
    for texts in seeded_pairs(2500, seed=2):
        a, b = map(mysql.GtidSet, texts)
        assert ask_mysql(server, *texts) == {
            "text": str(a),
            "count": str(a.count),
            "contains": b <= a,
            "equals": a == b,
            "union": str(a | b),
            "intersection": str(a & b),
            "difference": str(a - b),
        }, texts
        verdicts.append((b <= a, a <= b))
    for outcome in itertools.product([False, True], repeat=2):
        assert verdicts.count(outcome) > 200


@only_mysql
def test_the_binary_form_is_that_of_the_binary_log(server):
    rng = random.Random(3)
    for tags in [[""]] * 4 + [["", ":nightly", ":_", f":{'t' * 32}"]] * 4:
        gtids = [
            f"{rng.randrange(3):08x}{UUID[8:]}{rng.choice(tags)}:{base + rng.randrange(1, 9)}"
            for base in rng.choices([0, 2**62], k=12)
        ]
        text, event_body = previous_gtids(server, gtids)
        assert str(mysql.GtidSet.from_bytes(event_body)) == text
        ours = mysql.GtidSet(",".join(gtids))
        # A server that has ever seen a tag writes the tagged form, even for a set without one.
        if ours.has_tags or event_body[7] == 0:
            assert ours.to_bytes() == event_body


def test_the_position_of_the_server_parses(kind, server):
    if kind == "mysql":
        for gtid in (f"{UUID}:7", f"{UUID}:Nightly:{2**53 + 1}"):
            for statement in (f"SET gtid_next = '{gtid}'", "BEGIN", "COMMIT"):
                execute(server, statement)
        gtids = select(server, "@@gtid_executed")
        assert ",\n" in gtids
        entries = mysql.parse_position(f"MySQL56/{gtids}").entries
        assert [entry for entry in entries if entry.uuid == UUID] == [
            (UUID, None, ((7, 7),)),
            (UUID, "nightly", ((2**53 + 1, 2**53 + 1),)),
        ]
    else:
        execute(server, f"SET gtid_domain_id = 3, gtid_seq_no = {2**63 + 1}")
        execute(server, "CREATE DATABASE another")
        position = mysql.parse_position(f"MariaDB/{select(server, '@@gtid_binlog_pos')}")
        assert position.entries[1:] == ((3, 7, 2**63 + 1),)


@each_backend
def test_from_javascript(socket, backend):
    run_tests("js/tests/server/mysql.test.mjs", backend, SOCKET=socket)
