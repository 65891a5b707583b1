"""Parts, several inputs and --repair. tests/interop/test_parts.py asks the real server."""

import json
import os
import pty
import random
import subprocess

import pytest

import tightwire
from support import parts, plain_blocks, vectors
from support.paths import CLI
from support.process import cli

BODY = plain_blocks.compress(random.Random(1).randbytes(60_000), 20_000)


def write_part(folder, case=None):
    for path, recipe in (case or vectors.load("parts", "parts")[0])["files"].items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(vectors.build(recipe))
    return folder


def edit(path, change, *arguments):
    path.write_bytes(change(path.read_bytes(), *arguments))


@vectors.each("parts", "parts")
def test_the_command_and_python_name_the_rows_that_the_server_cannot_read(case, tmp_path):
    assert cli("inspect", write_part(tmp_path, case)).stdout.startswith(b"This part is valid: ")
    for damage in case["damages"]:
        path = write_part(tmp_path, case) / damage["file"]
        edit(path, parts.overwrite, damage["offset"], bytes(40))
        done = cli("inspect", "--json", tmp_path)
        report = json.loads(done.stdout)
        assert (done.returncode, report) == (1, tightwire.inspect(tmp_path))
        assert {loss["column"]: loss["rows"] for loss in report["part"]["lost"]} == damage["lost"]


def test_the_decoded_content_is_compared_with_its_hash(tmp_path):
    path = write_part(tmp_path) / "checksums.txt"
    version, blocks = path.read_bytes().split(b"\n", 1)
    entries = tightwire.clickhouse.decompress(blocks)
    # An entry ends with the hash of the content, and the next starts with the length of its name.
    entries = parts.flip(entries, entries.index(b"\x08id.cmrk2") - 1)
    path.write_bytes(version + b"\n" + tightwire.clickhouse.compress(entries))
    (finding,) = tightwire.inspect(tmp_path)["findings"]
    assert (finding["code"], finding["file"]) == ("CHECKSUM_MISMATCH", "id.bin")


def test_a_folder_that_is_no_part_is_said_to_be_so(tmp_path):
    assert cli("inspect", tmp_path).stdout.startswith(b"This folder is not a part: it is empty.")
    write_part(tmp_path / "all_1_1_0")
    done = cli("inspect", tmp_path)
    assert done.returncode == 1
    assert done.stdout.startswith(b"This folder is not a part: it holds 1 part.")


def test_a_file_that_cannot_be_opened_is_a_finding(tmp_path):
    (write_part(tmp_path) / "id.bin").unlink()
    (tmp_path / "id.bin").symlink_to("nowhere")
    (finding,) = tightwire.inspect(tmp_path)["findings"]
    assert (finding["code"], finding["file"]) == ("UNREADABLE_FILE", "id.bin")


def test_python_takes_a_path_and_never_a_str_for_a_file(tmp_path):
    path = tmp_path / "id.bin"
    path.write_bytes(parts.flip(BODY, 30_000))
    assert "deep=True" in tightwire.inspect(path)["findings"][0]["hint"]
    assert tightwire.inspect(path, deep=True)["findings"][0]["offset"] == 30_000
    assert tightwire.inspect(str(path))["format"] == "unknown"
    with pytest.raises(FileNotFoundError):
        tightwire.inspect(tmp_path / "none")
    with pytest.raises(ValueError, match="do not apply to a part"):
        tightwire.inspect(tmp_path, row=3)


def test_several_inputs_get_one_line_each(tmp_path):
    good, bad = write_part(tmp_path / "good"), write_part(tmp_path / "b\x1b[2J\nad")
    (bad / "id.bin").unlink()
    (tmp_path / "body").write_bytes(BODY)
    assert cli("inspect", good, tmp_path / "body").returncode == 0
    assert cli("inspect", bad, good).returncode == 1
    inputs = [good, bad, tmp_path / "none", tmp_path / "body"]
    done = cli("inspect", *inputs)
    lines = done.stdout.decode().splitlines()
    assert [line.split()[0] for line in lines] == ["ok", "FAULTY", "UNREAD", "ok"]
    assert lines[1].endswith("id.bin is missing. Lost: all rows of the column id.")
    assert (done.returncode, b"\x1b" in done.stdout) == (2, False)
    lines = [json.loads(line) for line in cli("inspect", "--json", *inputs).stdout.splitlines()]
    assert [line["path"] for line in lines] == list(map(str, inputs))
    assert [line["report"] and line["report"]["ok"] for line in lines] == [True, False, None, True]


def test_a_long_run_shows_a_progress_bar_on_a_terminal(tmp_path):
    body = plain_blocks.compress(random.Random(1).randbytes(1 << 20), 1 << 20)
    (tmp_path / "id.bin").write_bytes(parts.flip(parts.flip(body, 1000), 2000))
    screen, terminal = pty.openpty()
    command = [CLI, "inspect", "--deep", write_part(tmp_path / "part"), tmp_path / "id.bin"]
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal, env=env) as process:
        os.close(terminal)
        try:
            shown = b""
            while b"1/2 done  searching block 1" not in shown:
                shown += os.read(screen, 4096)
        finally:
            process.kill()
            os.close(screen)


def test_repair_writes_a_file_only_when_it_is_then_whole(tmp_path):
    broken, out = tmp_path / "id.bin", tmp_path / "out"
    flipped = parts.flip(parts.flip(BODY, 5_000), 50_000)
    for data, status in [(BODY, 0), (parts.flip(flipped, 5_001), 1), (flipped[:-1], 1)]:
        broken.write_bytes(data)
        assert cli("inspect", broken, "--repair", "-o", out).returncode == status
        assert not out.exists()
    broken.write_bytes(flipped)
    assert cli("inspect", broken, "--repair", "-o", broken).returncode == 2
    assert cli("inspect", broken, "--repair", "-o", out).returncode == 0
    assert (out.read_bytes(), broken.read_bytes()) == (BODY, flipped)


def test_repair_writes_a_part_only_when_it_is_then_whole(tmp_path):
    folder, out = write_part(tmp_path / "part"), tmp_path / "out"
    healthy = parts.contents(folder)
    for name in ("id.bin", "id.cmrk2", "total.proj/count.txt"):
        edit(folder / name, parts.flip, len(healthy[name]) // 2)
    with parts.damaged(folder / "count.txt", None):
        assert cli("inspect", folder, "--repair", "-o", out).returncode == 1
        assert list(tmp_path.iterdir()) == [folder]
    assert cli("inspect", folder, "--repair", "-o", out).returncode == 0
    assert parts.contents(out) == healthy
    assert cli("inspect", folder, "--repair", "-o", out).returncode == 2


def test_no_output_goes_into_an_input(tmp_path):
    folder = write_part(tmp_path / "part")
    edit(folder / "id.bin", parts.flip, 30)
    (tmp_path / "link").symlink_to(folder)
    before = parts.contents(folder)
    for out in (folder, folder / "id.bin", folder / "new", tmp_path / "link" / "new"):
        for more in ([], ["--repair"], [folder / "count.txt"]):
            assert cli("inspect", folder, *more, "-o", out).returncode == 2
    assert parts.contents(folder) == before


@pytest.mark.parametrize("flags", [["--repair"], ["--extract"], ["--row=1"], [".", "--extract"]])
def test_bad_usage_is_status_2(flags, tmp_path):
    done = cli("inspect", write_part(tmp_path), *flags)
    assert (done.returncode, done.stdout) == (2, b"")
