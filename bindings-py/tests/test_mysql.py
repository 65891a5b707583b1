import json
import pickle
import random
import struct
import sys
import zlib

import pytest

from support import vectors
from support.mysql_server import MAX_ALLOWED_PACKET
from support.mysql_values import as_json, framed
from support.paths import ROOT
from support.process import peak_memory
from support.vectors import assert_bytes, build
from tightwire import DataError, Error, mysql

UUID = "0b6f1c52-9d3e-11f0-8a47-42010a800007"
LARGE = build({"seed": 1, "length": 300_000, "words": ["tight", "wire", " ", "7"]})


def error_of(function, *arguments, **options):
    with pytest.raises(DataError) as raised:
        function(*arguments, **options)
    return {"code": raised.value.code, "offset": raised.value.offset}


@vectors.each("mysql", "decode")
def test_decompress(case):
    blob = build(case["blob"])
    assert_bytes(mysql.decompress(blob), case["raw"])
    assert mysql.uncompressed_length(blob) == case["length"]
    if "strict_error" in case:
        assert error_of(mysql.decompress, blob, strict=True) == case["strict_error"]
    else:
        assert_bytes(mysql.decompress(blob, strict=True), case["raw"])


@vectors.each("mysql", "encode")
def test_compress(case):
    assert_bytes(mysql.compress(build(case["raw"]), level=case["level"]), case["blob"])


@vectors.each("mysql", "invalid")
def test_invalid_value(case):
    blob = build(case["blob"])
    assert error_of(mysql.decompress, blob, **case["options"]) == case["error"]
    if case["length"] is None:
        assert error_of(mysql.uncompressed_length, blob) == case["error"]
    else:
        assert mysql.uncompressed_length(blob) == case["length"]


@vectors.each("positions", "stored")
def test_stored_position(case):
    text = case["text"]
    assert mysql.decode_position(build(case["stored"])) == text
    assert mysql.decode_position(text) == text
    assert mysql.encode_position(text) == text.encode()
    assert mysql.encode_position(text, compress=True) == mysql.compress(text.encode())


@vectors.each("positions", "damaged")
def test_damaged_position(case):
    for function in (mysql.decode_position, mysql.parse_position):
        assert error_of(function, build(case["stored"])) == case["error"]


@vectors.each("positions", "parse")
def test_parse_position(case):
    text = case["text"]
    stored = (text.encode(), mysql.compress(text.encode()))
    for given in (text, f"\ufeff {text}\xa0\r\n", *stored):
        assert as_json(mysql.parse_position(given)) == case["position"]


@vectors.each("positions", "unparsable")
def test_unparsable_position(case):
    assert error_of(mysql.parse_position, case["text"]) == case["error"]


def test_a_position_is_plain_data():
    position = mysql.parse_position(f"MySQL56/{UUID}:1-5:8")
    assert position == ("MySQL56", (mysql.MySQL56Entry(UUID, None, ((1, 5), (8, 8))),))
    assert pickle.loads(pickle.dumps(position)) in {position}


@pytest.mark.parametrize("name", [name for name in mysql.__all__ if name.islower()])
def test_none_passes_through(name):
    assert getattr(mysql, name)(None) is None


@pytest.mark.parametrize("kind", [bytearray, memoryview])
def test_any_buffer_goes_in(kind):
    blob = mysql.compress(kind(b"MariaDB/0-1-5"))
    assert type(blob) is bytes
    assert mysql.decompress(kind(blob)) == b"MariaDB/0-1-5"
    assert mysql.decode_position(kind(blob)) == "MariaDB/0-1-5"


def test_a_value_that_a_driver_took_for_text():
    blob = framed(b"MariaDB/0-1-5")
    assert mysql.decode_position(blob.decode(errors="surrogateescape")) == "MariaDB/0-1-5"
    with pytest.raises(DataError, match="character set conversion"):
        mysql.decode_position(blob.decode(errors="replace"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mysql.compress(b"", level=10), "level must be from 0 to 9, found 10"),
        (lambda: mysql.compress(b"a", level=-1), "level must be from 0 to 9, found -1"),
        (lambda: mysql.decompress(b"", max_output=-1), "max_output is out of range"),
        (lambda: mysql.encode_position("MariaDB/0-1-5\0"), "found byte 0x00 after 13 bytes"),
        (lambda: mysql.encode_position("0-1"), "found only 3 bytes"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(Error, match=message) as raised:
        call()
    assert raised.value.code == "INVALID_ARGUMENT"


def test_large_values_follow_the_same_rules():
    good, size = framed(LARGE), len(LARGE)
    assert mysql.decompress(good, max_output=size, strict=True) == LARGE
    for length in (size + 1, size + 2**31):
        assert mysql.decompress(framed(LARGE, length=length)) == LARGE
    refused = {
        "TRUNCATED": [(good[:-1], {})],
        "CHECKSUM_MISMATCH": [(good[:-4] + bytes(4), {})],
        "LIMIT_EXCEEDED": [(good, {"max_output": size - 1})],
        "LENGTH_MISMATCH": [
            (framed(LARGE, length=size - 1), {}),
            (framed(LARGE, length=size + 1), {"strict": True}),
            (framed(LARGE, length=size + 2**31), {"strict": True}),
        ],
    }
    for code, cases in refused.items():
        for blob, options in cases:
            assert error_of(mysql.decompress, blob, **options)["code"] == code


def test_max_output_caps_a_position():
    error = error_of(mysql.decode_position, framed(b"MariaDB/0-1-5"), max_output=12)
    assert error["code"] == "LIMIT_EXCEEDED"


def steep(rng):
    """Noise with a few ever rarer bytes, whose best code is deeper than deflate's 15 bits."""
    rare = [byte for byte, count in enumerate([1, 2, 3, 5, 8, 13, 21, 34]) for _ in range(count)]
    return bytes(rare + rng.choices(range(10, 256), k=16_384 - len(rare)))


SHORT_CONTENT = {
    "prose": lambda _: (ROOT / "LICENSE-APACHE").read_bytes(),
    "counter": lambda _: struct.pack("<4096I", *range(1000, 5096)),
    "pixels": lambda rng: b"".join(rng.choices([rng.randbytes(3) for _ in range(60)], k=5461)),
    "noise": lambda rng: rng.randbytes(16_384),
    "one-byte": lambda _: bytes(16_384),
    "steep": steep,
}


@pytest.mark.parametrize("kind", SHORT_CONTENT)
def test_short_values_are_read_by_zlib_and_at_most_5_percent_larger(kind):
    content = SHORT_CONTENT[kind](random.Random(1))
    for length in (*range(1, 300), *range(300, len(content), 97), len(content)):
        data = content[:length]
        blob = mysql.compress(data)
        assert zlib.decompress(blob[4:]) == data
        assert len(blob) <= len(framed(data)) * 1.05 + 2


@pytest.mark.parametrize("content", ["b'12345678'", "random.randbytes(1 << 20)"])
def test_a_claimed_gibibyte_takes_no_memory_and_no_address_space(content):
    program = f"""
import random, resource, zlib
from tightwire import mysql
resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
content = {content}
assert mysql.decompress(b"\\xff\\xff\\xff\\x3f" + zlib.compress(content)) == content
"""
    done, mebibytes = peak_memory([sys.executable, "-c", program])
    assert done.returncode == 0
    assert mebibytes < 64


def test_a_large_input_that_is_no_value_takes_no_memory_for_its_first_bytes():
    program = "from tightwire import mysql; mysql.decompress(b'1234' * (2 << 20))"
    done, mebibytes = peak_memory([sys.executable, "-c", program], capture_output=True)
    assert b"not a value from COMPRESS()" in done.stderr
    assert mebibytes < 64


def test_input_too_long_for_30_bits_is_refused():
    assert error_of(mysql.compress, bytes(1 << 30))["code"] == "LIMIT_EXCEEDED"


def test_the_contract_of_mysql(conformance_dir):
    contract = json.loads((conformance_dir / "mysql" / "contract.json").read_text())
    assert contract.keys() == {"compress", "uncompress"}

    def unhex(digits):
        return None if digits is None else bytes.fromhex(digits)

    for case in contract["compress"]:
        data, theirs = unhex(case["input"]), unhex(case["mysql"]["value"])
        assert mysql.compress(data) == theirs == unhex(case["mariadb"]["value"])
    codes = {
        1256: {"LIMIT_EXCEEDED"},
        1258: {"LENGTH_MISMATCH"},
        1259: {"TRUNCATED", "CHECKSUM_MISMATCH", "CORRUPT"},
    }
    for case in contract["uncompress"]:
        blob, content, length = unhex(case["input"]), *case["mysql"].values()
        if content["warnings"]:
            error = error_of(mysql.decompress, blob, max_output=MAX_ALLOWED_PACKET)
            assert error["code"] in codes[content["warnings"][0]], case["name"]
        else:
            found = mysql.decompress(blob, max_output=MAX_ALLOWED_PACKET)
            assert found == unhex(content["value"]), case["name"]
        if length["warnings"]:
            assert error_of(mysql.uncompressed_length, blob)["code"] == "TRUNCATED"
        else:
            assert mysql.uncompressed_length(blob) == length["value"], case["name"]


def test_values_that_servers_and_drivers_damaged(conformance_dir):
    paths = list((conformance_dir / "mysql" / "damaged").iterdir())
    assert paths
    for path in paths:
        with pytest.raises(DataError, match=r"ends inside its zlib stream|character set"):
            mysql.decode_position(bytes.fromhex(path.read_text()))


def test_a_tagged_set_from_a_server(conformance_dir):
    gtids = (conformance_dir / "mysql" / "gtid_executed-tagged.txt").read_text()
    entries = mysql.parse_position(f"MySQL56/{gtids}").entries
    assert [entry.tag for entry in entries] == [None, None, "abc", "domain_1", None]
