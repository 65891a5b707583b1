import base64
import json
import os
import pty
import subprocess

import pytest

from support import vectors
from support.mysql_values import framed
from support.paths import CLI
from support.process import cli
from support.vectors import assert_bytes, build
from tightwire import mysql

UUID = "0b6f1c52-9d3e-11f0-8a47-42010a800007"
TEXT = f"MySQL56/{UUID}:1-73155,\ne{UUID[1:]}:1-9"
ONE_LINE = TEXT.replace("\n", "")
BLOB = framed(TEXT.encode())
LOSSES = ["INCOMPLETE_PASTE", "CHARSET_DAMAGE", "character set conversion"]


def printed(*args, input):
    done = cli("mysql", *args, input=input)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def complaint(*args, input, status=1):
    done = cli("mysql", *args, input=input)
    assert (done.returncode, done.stdout) == (status, b"")
    return done.stderr.decode()


def heading(error):
    place = "" if error["offset"] is None else f" at byte {error['offset']}"
    return f"tightwire: {error['code']}{place}: "


@vectors.each("mysql", "decode")
def test_decompress(case):
    blob = build(case["blob"])
    for spelled in (blob, b"0x" + blob.hex().encode()):
        assert_bytes(printed("decompress", input=spelled), case["raw"])
    if "strict_error" in case:
        assert heading(case["strict_error"]) in complaint("decompress", "--strict", input=blob)


@vectors.each("mysql", "invalid")
def test_invalid_value(case):
    limit = ["--max-output", case["options"]["max_output"]]
    assert heading(case["error"]) in complaint("decompress", *limit, input=build(case["blob"]))


@vectors.each("positions", "damaged")
def test_damaged_position(case):
    stored = build(case["stored"])
    for spelled in (stored, b"0x" + stored.hex().encode()):
        assert heading(case["error"]) in complaint("position", input=spelled)


@vectors.each("positions", "parse")
def test_position_as_json(case):
    for stored in (case["text"].encode(), mysql.compress(case["text"].encode())):
        assert json.loads(printed("position", "--json", input=stored)) == case["position"]


@vectors.each("positions", "unparsable")
def test_unparsable_position(case):
    assert heading(case["error"]) in complaint("position", input=case["text"].encode())


@pytest.mark.parametrize("command", ["decompress", "position"])
def test_the_null_that_a_client_prints_is_named(command):
    assert "found the word NULL" in complaint(command, input=b"NULL\r\n")


@pytest.mark.parametrize("data", [b"", b"Zda", bytes(range(256)) * 300], ids=len)
def test_each_format_is_printed_and_read_back(data):
    blob = mysql.compress(data, level=0)
    digits = blob.hex().upper()
    forms = {"raw": blob, "hex": f"{digits}\n".encode(), "sql": f"X'{digits}'\n".encode()}
    for name, form in forms.items():
        assert printed("compress", "--level", 0, "--format", name, input=data) == form
        assert printed("decompress", input=form) == data
    assert (
        printed("decompress", "--format", "hex", input=blob) == f"{data.hex().upper()}\n".encode()
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "paste",
    [TEXT, BLOB.hex(), f"0x{BLOB.hex()}", base64.b64encode(BLOB).decode(), repr(BLOB)],
    ids=["clear", "hex", "0x", "base64", "python"],
)
def test_a_position_as_it_is_really_saved(paste, encoding):
    saved = f"  {paste} \n".replace("\n", "\r\n").encode(encoding)
    assert printed("position", input=saved) == f"{ONE_LINE}\n".encode()


def test_a_position_is_written_for_storing():
    line = f"{TEXT}\n".encode()
    assert printed("position", "--compress", input=line) == mysql.compress(ONE_LINE.encode())
    assert printed("position", "--format", "raw", input=BLOB) == ONE_LINE.encode()


@pytest.mark.parametrize(
    "start", [b"\xff\xfe\0\0", b"\xef\xbb\xbf\0", b"0x\0\0", b"\r\n\0\0", b"0x41"]
)
def test_a_valid_raw_value_is_never_taken_for_a_paste(start):
    content = BLOB.hex().encode()
    assert printed("decompress", input=start + framed(content, level=0)[4:]) == content


def test_the_spelling_can_be_named():
    digits = BLOB.hex().encode()
    assert printed("decompress", "--spelling", "hex", input=digits) == TEXT.encode()
    assert "expected a zlib header" in complaint("decompress", "--spelling", "raw", input=digits)
    assert "WRONG_SPELLING" in complaint("position", "--spelling", "hex", input=b"wire!")
    assert "spelling must be" in complaint("position", "--spelling", "morse", input=b"", status=2)


def test_a_failure_leaves_the_output_file_alone(tmp_path):
    (out := tmp_path / "out").write_bytes(b"before")
    assert "TRUNCATED" in complaint("decompress", "-o", out, input=BLOB[:-1])
    assert out.read_bytes() == b"before"
    assert printed("decompress", "-o", out, input=BLOB) == b""
    assert out.read_text() == TEXT


def test_endless_input_is_refused():
    assert "at most 1073741823 bytes" in complaint("compress", "/dev/zero", input=b"")


@pytest.mark.parametrize("args", [["compress"], ["position", "--compress"]])
def test_a_binary_value_is_kept_off_the_terminal(args):
    screen, terminal = pty.openpty()
    with os.fdopen(screen), os.fdopen(terminal) as stdout:
        done = subprocess.run(
            [CLI, "mysql", *args], input=TEXT.encode(), stdout=stdout, stderr=subprocess.PIPE
        )
    assert done.returncode == 2
    assert b"--format hex" in done.stderr


def test_pastes_from_real_tools(conformance_dir):
    folder = conformance_dir / "mysql" / "pastes"
    text = (folder / "expected.txt").read_bytes()
    for path in sorted(set(folder.iterdir()) - {folder / "expected.txt"}):
        if path.name.startswith("lossy-"):
            message = complaint("position", path, input=b"")
            assert any(cause in message for cause in LOSSES), (path.name, message)
        else:
            assert printed("decompress", path, input=b"") == text, path.name
            assert printed("position", path, input=b"") == text + b"\n", path.name
