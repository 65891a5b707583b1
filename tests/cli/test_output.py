"""Where the output of any command goes: links, named pipes, and readers that leave early."""

import os
import stat
import subprocess

import pytest

from support.paths import CLI
from support.process import cli
from tightwire import clickhouse

ROWS = b"".join(b"%d\tpage %d\n" % (n, n % 7) for n in range(400_000))
BODY = clickhouse.compress(ROWS)
LAG = ["lag", "--value", "t", "--order-by", "t", "--sorted-by", "t"]
AUDIT = ["vtp", "audit", "--reader-version", "13"]
KCAT_RECORD = b'{"topic":"t","partition":0,"offset":0,"key":"k","payload":"not an envelope"}\n'


def test_a_dangling_link_stays_and_its_target_is_created(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "first").symlink_to("data/second")
    (tmp_path / "data/second").symlink_to("rows")
    command = [CLI, "clickhouse", "decompress", "-o", "first"]
    failed = subprocess.run(command, input=BODY[:-1], cwd=tmp_path, capture_output=True)
    assert (failed.returncode, os.listdir(tmp_path / "data")) == (1, ["second"])

    subprocess.run(command, input=BODY, cwd=tmp_path, umask=0o027, check=True)
    assert (tmp_path / "first").is_symlink()
    assert (tmp_path / "data/second").is_symlink()
    assert (tmp_path / "data/rows").read_bytes() == ROWS
    assert stat.S_IMODE((tmp_path / "data/rows").stat().st_mode) == 0o640


@pytest.mark.parametrize("target", ["link", "missing/file", "folder/"])
def test_a_link_to_nowhere_writable_is_an_error(tmp_path, target):
    link = tmp_path / "link"
    os.symlink(target, link)
    done = cli("clickhouse", "compress", "-o", link, input=b"rows")
    assert (done.returncode, os.listdir(tmp_path), os.readlink(link)) == (2, ["link"], target)


@pytest.mark.parametrize(("wanted", "status"), [(9, 2), (len(ROWS), 0)])
def test_a_named_pipe_must_be_read_to_the_end(tmp_path, wanted, status):
    (tmp_path / "body").write_bytes(BODY)
    os.mkfifo(tmp_path / "pipe")
    command = [CLI, "clickhouse", "decompress", "body", "-o", "pipe"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        with open(tmp_path / "pipe", "rb") as pipe:
            assert pipe.read(wanted) == ROWS[:wanted]
        assert (b"its reader left" in process.stderr.read()) == (status == 2)
    assert process.returncode == status


def into_closed_pipe(*args, **options):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as stdout:
        return subprocess.run(
            [CLI, *args], stdout=stdout, stderr=subprocess.PIPE, timeout=60, **options
        )


@pytest.mark.parametrize(
    ("args", "given", "status"),
    [
        pytest.param(AUDIT, KCAT_RECORD, 1, id="audit"),
        pytest.param([*AUDIT, "--json"], KCAT_RECORD, 1, id="audit-json"),
        pytest.param(["inspect"], BODY[:-1], 1, id="inspect"),
        pytest.param(["inspect", "--extract"], BODY[:-1], 1, id="extract"),
        pytest.param(["inspect", "-o", "/dev/stdout"], BODY[:-1], 1, id="dev-stdout"),
        pytest.param(["clickhouse", "decompress"], BODY[:-1], 1, id="decompress"),
        pytest.param(LAG, b'{"t":2}\n{"t":1}\n', 1, id="lag"),
        pytest.param(["inspect"], BODY, 0, id="valid-inspect"),
        pytest.param(["clickhouse", "decompress"], BODY, 0, id="valid-decompress"),
        pytest.param(["mysql", "compress"], b"rows", 0, id="valid-mysql"),
    ],
)
def test_a_closed_pipe_does_not_change_the_status(tmp_path, args, given, status):
    (tmp_path / "input").write_bytes(given)
    done = into_closed_pipe(*args, tmp_path / "input")
    assert (done.returncode, bool(done.stderr)) == (status, bool(status))
    assert done.stderr == cli(*args, tmp_path / "input").stderr


def test_a_closed_pipe_keeps_the_verdict_on_piped_input():
    assert into_closed_pipe("inspect", input=BODY[:-1]).returncode == 1
    assert into_closed_pipe(*AUDIT, input=KCAT_RECORD).returncode == 1


def test_a_closed_pipe_ends_work_on_endless_input():
    done = into_closed_pipe("clickhouse", "compress", "/dev/zero")
    assert (done.returncode, done.stderr) == (0, b"")
