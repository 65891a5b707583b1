"""`tightwire lag`."""

import subprocess

import pytest

from support import vectors
from support.lag_flags import flags
from support.paths import CLI
from support.process import cli, peak_memory

WINDOW = ["--value", "v", "--partition-by", "m,k", "--order-by", "t", "--sorted-by", "m,t"]
ROWS = b'{"m":1,"k":1,"t":1,"v":5}\n{"m":1,"k":1,"t":2,"v":8}\n'


@vectors.each("lag", "lagged")
def test_vectors(case):
    done = cli("lag", *flags(case["window"]), input=vectors.build(case["input"]))
    assert (done.returncode, done.stderr, done.stdout) == (0, b"", vectors.build(case["output"]))


@vectors.each("lag", "unordered")
def test_unordered_vectors(case):
    done = cli("lag", *flags(case["window"]), input=vectors.build(case["input"]))
    message = done.stderr.decode()
    assert done.returncode == 1
    assert f"UNORDERED at byte {case['error']['offset']}: row {case['row']} " in message
    assert f"found {case['found']} after {case['after']}" in message
    assert done.stdout.count(b"\n") == case["row"] - 1


def test_each_value_can_have_its_own_default():
    done = cli("lag", *WINDOW, "--value", "t", "--default", "-1", "--default", '"x"', input=ROWS)
    assert done.stdout.splitlines()[0].endswith(b'"v_lag":-1,"t_lag":"x"}')


def test_the_output_file_appears_only_on_success(tmp_path):
    source, target = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_bytes(ROWS * 2)
    assert cli("lag", source, "-o", target, *WINDOW).returncode == 1
    assert not target.exists()
    source.write_bytes(ROWS)
    assert cli("lag", source, "-o", target, *WINDOW).returncode == 0
    assert target.read_bytes().endswith(b'"v":8,"v_lag":5}\n')


@pytest.mark.parametrize(
    ("extra", "status", "cause"),
    [
        (["--value", "typo"], 2, 'expected a field "typo"'),
        (["--value", "v"], 2, '"v" twice'),
        (["--order-by", "v"], 2, "cannot stream"),
        (["--offset", "0"], 2, "offset must be at least 1"),
        (["--default", "none"], 2, "as JSON"),
        (["--default", "1", "--default", "2"], 2, "once for each --value"),
        (["--max-state-bytes", "10"], 1, "max_state_bytes is 10"),
        (["--max-row-bytes", "10"], 1, "max_row_bytes (10)"),
    ],
)
def test_refusals(extra, status, cause):
    done = cli("lag", *WINDOW, *extra, input=ROWS)
    assert (done.returncode, done.stdout) == (status, b"")
    assert cause in done.stderr.decode()


def test_a_row_comes_out_before_the_input_ends():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([CLI, "lag", *WINDOW], **pipes) as process:
        process.stdin.write(ROWS)
        assert process.stdout.readline().endswith(b'"v_lag":null}\n')
        assert process.stdout.readline().endswith(b'"v_lag":5}\n')


def test_memory_is_flat_at_ten_times_the_rows():
    def peak(rows):
        text = "".join(f'{{"m":1,"k":{n % 1000},"t":{n},"v":{n}}}\n' for n in range(rows))
        done, mebibytes = peak_memory(
            [CLI, "lag", *WINDOW], input=text.encode(), stdout=subprocess.DEVNULL
        )
        assert done.returncode == 0
        return mebibytes

    assert peak(500_000) < peak(50_000) + 2
