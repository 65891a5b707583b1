import contextlib
import os
import pty
import signal
import subprocess
import sys
import time

import pytest

import tightwire
from support import plain_blocks
from support.paths import CLI
from support.process import cli, peak_memory, run
from tightwire import clickhouse

ROWS = b"".join(b"%d\tpage %d\n" % (n, n % 7) for n in range(400_000))
BODY = clickhouse.compress(ROWS)


def test_pipes_both_ways_and_reports_sizes():
    stats = f"{len(ROWS)} raw bytes, {len(BODY)} wire bytes, ratio {len(ROWS) / len(BODY):.2f}\n"
    for action, given, expected in (("compress", ROWS, BODY), ("decompress", BODY, ROWS)):
        done = cli("clickhouse", action, "--stats", input=given)
        assert (done.returncode, done.stdout, done.stderr.decode()) == (0, expected, stats)


def test_each_option_is_a_flag():
    flags = ["--method", "zstd", "--level", "5", "--block-size", "64K", "--threads", "3"]
    body = cli("clickhouse", "compress", *flags, input=ROWS).stdout
    assert body == clickhouse.compress(ROWS, method="zstd", level=5, block_size=65536)
    done = cli("clickhouse", "decompress", "--max-output", "63K", input=body)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"LIMIT_EXCEEDED at byte 0" in done.stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--method", "gzip"], "method must be lz4, zstd or none"),
        (["--block-size", "0"], "block_size must be from 1"),
        (["--block-size", "lots"], "expected a size such as"),
        (["no such file"], "cannot read no such file"),
        (["-o", "no/such/folder"], "cannot write no/such/folder"),
        (["-o", "/dev/full"], "No space left"),
    ],
)
def test_bad_usage_and_io_exit_with_2(args, message):
    done = cli("clickhouse", "compress", *args, input=b"rows")
    assert (done.returncode, done.stdout) == (2, b"")
    assert message in done.stderr.decode()


def test_bad_data_leaves_the_old_output_in_place(tmp_path):
    out = tmp_path / "rows.tsv"
    out.write_bytes(b"precious")
    done = cli("clickhouse", "decompress", "-o", out, input=BODY[:-1])
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [out])
    assert done.stderr.startswith(b"tightwire: TRUNCATED at byte ")
    assert out.read_bytes() == b"precious"
    assert cli("clickhouse", "decompress", "-o", out, input=BODY).returncode == 0
    assert out.read_bytes() == ROWS


def test_an_interrupted_run_leaves_no_file(tmp_path):
    command = [CLI, "clickhouse", "compress", "-o", tmp_path / "rows.blocks"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(ROWS)
        process.send_signal(signal.SIGTERM)
        process.wait()
    assert not (tmp_path / "rows.blocks").exists()


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_never_writes_over_its_input(tmp_path, link):
    source = out = tmp_path / "rows.tsv"
    source.write_bytes(b"precious")
    if link:
        link(source, out := tmp_path / "alias")
    done = cli("clickhouse", "compress", source, "-o", out)
    assert (done.returncode, source.read_bytes()) == (2, b"precious")
    assert b"it is also the input" in done.stderr


def test_keeps_what_else_went_to_a_redirected_standard_output(tmp_path):
    log = tmp_path / "log"
    log.write_bytes(b"before\n")
    with log.open("ab") as stdout:
        command = [CLI, "clickhouse", "decompress", "-o", "/dev/stdout"]
        subprocess.run(command, input=clickhouse.compress(b"rows"), stdout=stdout, check=True)
    assert log.read_bytes() == b"before\nrows"


def test_does_not_make_a_file_of_a_missing_folder(tmp_path):
    done = cli("clickhouse", "compress", "-o", f"{tmp_path}/folder/", input=b"rows")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])


def test_is_quiet_on_a_closed_pipe(tmp_path):
    (tmp_path / "body").write_bytes(BODY)
    command = [CLI, "clickhouse", "decompress", tmp_path / "body"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(9) == b"0\tpage 0\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def on_a_terminal(action, chunks, **streams):
    """What the command shows on a terminal when `chunks` arrive slowly."""
    screen, terminal = pty.openpty()
    streams = {"stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal} | streams
    command, env = [CLI, "clickhouse", action], os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, env=env, bufsize=0, **streams) as process:
        os.close(terminal)
        for chunk in chunks:
            process.stdin.write(chunk)
            time.sleep(0.3)
    shown = b""
    with open(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):
        while more := file.read(4096):
            shown += more
    return shown


def test_shows_progress_for_long_work():
    assert b"iB/s" in on_a_terminal("compress", [ROWS] * 4, stdout=subprocess.DEVNULL)


def test_keeps_binary_and_control_characters_off_a_terminal():
    assert b"use -o FILE or a pipe" in on_a_terminal("compress", [])
    body = plain_blocks.compress(b"\x1b[2Jrow\xff")
    assert on_a_terminal("decompress", [body]) == rb"\u{1b}[2Jrow\xff"


def test_streams_more_than_4_gib_in_under_32_mib(tmp_path):
    (tmp_path / "rows").write_bytes(ROWS * 10)
    repeats = (1 << 32) // (len(ROWS) * 10) + 1
    tool = f"'{CLI}' clickhouse --threads 2"
    pipeline = f"cat {'rows ' * repeats} | {tool} compress | {tool} decompress --stats >/dev/null"
    # The shell's peak is that of its largest child.
    done, mebibytes = peak_memory(["sh", "-c", pipeline], cwd=tmp_path, stderr=subprocess.PIPE)
    assert done.stderr.startswith(b"%d raw bytes" % (len(ROWS) * 10 * repeats))
    assert mebibytes < 32


def test_python_runs_the_same_command():
    module = [sys.executable, "-m", "tightwire"]
    assert run([*module, "clickhouse", "compress"], input=ROWS) == BODY
    assert run([*module, "--version"]).decode() == f"tightwire {tightwire.__version__}\n"
