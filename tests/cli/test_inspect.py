import json
import os

import pytest

from support import plain_blocks, vectors
from support.paths import CLI
from support.process import cli, peak_memory

ROWS = b"".join(b"%d\tpage %d\n" % (n, n % 7) for n in range(200_000))
BODY = plain_blocks.compress(ROWS, 100_000)


@vectors.each("inspect", "reports")
def test_json_is_the_golden_report_and_an_error_is_status_1(case):
    options = case.get("options", {}).items()
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options]
    done = cli("inspect", "--json", *flags, input=vectors.build(case["input"]))
    assert json.loads(done.stdout) == case["report"]
    assert done.returncode == (0 if case["report"]["ok"] else 1)


def test_text_starts_with_the_verdict_and_lists_a_few_blocks():
    done = cli("inspect", input=plain_blocks.swap_halves(BODY))
    lines = done.stdout.decode().splitlines()
    assert lines[0].endswith("block 1 has the two halves of its checksum swapped.")
    assert lines[2] == "error HALVES_SWAPPED at byte 0"
    assert sum(": LZ4, " in line for line in lines) == 10
    assert "... and 17 more: raise --max-nodes to list them" in lines


def test_extract_writes_all_of_the_content(tmp_path):
    done = cli("inspect", "--extract", "-o", tmp_path / "rows", input=BODY.hex().encode())
    assert (done.returncode, done.stderr, (tmp_path / "rows").read_bytes()) == (0, b"", ROWS)


def test_extract_recovers_what_it_can_and_says_so():
    done = cli("inspect", "--extract", input=plain_blocks.swap_halves(BODY))
    assert (done.returncode, done.stdout) == (1, ROWS)
    assert done.stderr.startswith(b"HALVES_SWAPPED: Block 1")
    done = cli("inspect", "--extract", input=BODY[:-1])
    assert (done.returncode, done.stdout) == (1, ROWS[:2_600_000])
    assert b"Block 27 is missing at byte 2,600,000 of the content." in done.stderr
    assert done.stderr.endswith(b"only 2600000 bytes could be decoded\n")


def test_values_are_listed_and_one_can_be_extracted():
    first, second = (plain_blocks.compress(text).hex() for text in (b"first", b"second"))
    table = f"id\tbody\n1\t{first}\n2\t{second[:-4]}\n".encode()
    done = cli("inspect", input=table)
    assert done.returncode == 1
    assert done.stdout.startswith(
        b"The input holds 2 values, 1 of them faulty.\n   1  ok      id=1\n"
    )
    done = cli("inspect", "--extract", "--value", "1", input=table)
    assert (done.returncode, done.stdout) == (0, b"first")
    assert cli("inspect", "--value", "3", input=table).returncode == 2


def test_extract_makes_no_file_when_there_is_no_content(tmp_path):
    done = cli("inspect", "--extract", "-o", tmp_path / "rows", input=b"plain words")
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_content_cannot_steer_a_terminal(flags):
    steering = "\x1b]0;title\x07\x9b2J\u202e\r"
    exception = f"Code: 1. DB::Exception: {steering} (version 25.8.1.1)\n"
    for given in (steering, exception, f"FilePos/{steering}:4"):
        for data in (given.encode(), plain_blocks.compress(given.encode())):
            printed = cli("inspect", *flags, input=data).stdout.decode()
            assert printed
            assert not set(printed) & set("\x1b\x07\x9b\u202e\r")


@pytest.mark.parametrize("flags", [["--spelling=morse"], ["--json", "--extract"], ["missing.bin"]])
def test_bad_usage_is_status_2(flags):
    done = cli("inspect", *flags)
    assert (done.returncode, done.stdout) == (2, b"")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    huge = tmp_path / "huge.bin"
    huge.touch()
    os.truncate(huge, (1 << 30) + 1)
    done, mebibytes = peak_memory([CLI, "inspect", huge], capture_output=True)
    assert (done.returncode, b"LIMIT_EXCEEDED" in done.stderr, mebibytes < 64) == (1, True, True)


def test_content_is_not_held_in_memory(tmp_path):
    (tmp_path / "zeros.bin").write_bytes(plain_blocks.compress(bytes(1 << 20)) * 256)
    command = [CLI, "inspect", "--extract", tmp_path / "zeros.bin", "-o", os.devnull]
    done, mebibytes = peak_memory(command)
    assert (done.returncode, mebibytes < 64) == (0, True)
