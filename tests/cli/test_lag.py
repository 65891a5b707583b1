"""`tightwire lag`."""

import gzip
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


def files_of(folder, *contents):
    paths = [folder / f"part{number}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    return paths


@vectors.each("lag", "merged")
def test_merged_vectors(case, tmp_path):
    first, second, *others = map(vectors.build, case["inputs"])
    files = files_of(tmp_path, b"", gzip.compress(second), *others)
    done = cli("lag", "-", *files, *flags(case["window"]), input=first)
    assert (done.returncode, done.stderr, done.stdout) == (0, b"", vectors.build(case["output"]))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ROWS * 2, 'UNORDERED at byte 52: {}: row 3 breaks "t"'),
        (ROWS[:-5], "TRUNCATED at byte 46: {}: row 2"),
        (gzip.compress(ROWS)[:-1], "TRUNCATED: {}: the gzip data"),
    ],
    ids=["unordered", "cut", "cut gzip"],
)
def test_a_merge_names_the_file_that_is_at_fault(content, cause, tmp_path):
    files = files_of(tmp_path, ROWS, content)
    done = cli("lag", *files, *WINDOW)
    assert done.returncode == 1
    assert cause.format(files[1]) in done.stderr.decode()


@pytest.mark.parametrize("index", [0, 1])
def test_no_input_of_a_merge_can_be_its_output(index, tmp_path):
    files = files_of(tmp_path, ROWS, ROWS)
    assert cli("lag", *files, *WINDOW, "-o", files[index]).returncode == 2
    assert files[index].read_bytes() == ROWS


def test_gzip_of_several_members_is_read_whole():
    members = gzip.compress(ROWS[:30]) + gzip.compress(ROWS[30:])
    done = cli("lag", *WINDOW, input=members)
    assert (done.returncode, done.stdout) == (0, cli("lag", *WINDOW, input=ROWS).stdout)


def test_damaged_gzip_is_bad_data():
    whole = gzip.compress(ROWS)
    for damaged, code in [(whole[:-9], b"TRUNCATED"), (whole[:-8] + bytes(8), b"CORRUPT")]:
        done = cli("lag", *WINDOW, input=damaged)
        assert (done.returncode, code in done.stderr) == (1, True)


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
        (["--delta", "rate"], 2, '"difference" or "counter"'),
        (["--delta", "counter", "--default", '"none"'], 2, "expected a number as the default"),
        (["-", "-"], 2, "standard input can be read only once"),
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


def test_the_memory_of_a_merge_is_flat(tmp_path):
    def peak(rows):
        text = "".join(f'{{"m":1,"k":{n % 1000},"t":{n},"v":{n}}}\n' for n in range(rows))
        files = files_of(tmp_path, text.encode(), text.encode())
        done, mebibytes = peak_memory([CLI, "lag", *files, *WINDOW], stdout=subprocess.DEVNULL)
        assert done.returncode == 0
        return mebibytes

    assert peak(150_000) < peak(15_000) + 2
