"""`tightwire mysql position` with bare sets, `--against` and `--all`."""

import json

import pytest

from support import vectors
from support.mysql_values import framed
from support.process import cli
from support.vectors import build

U, V = "0b6f1c52-9d3e-11f0-8a47-42010a800007", "e8d4a7f0-1c2b-11ef-b3c9-42010a800007"
SOURCE = f"{U}:1-100"
STREAMS = [
    ("1", "orders", f"MySQL56/{U}:1-100"),
    ("2", "not started", ""),
    ("3", "users", f"MySQL56/{U}:1-50,{V}:1-4"),
]
COLUMNS = ("id", "workflow", "pos")


def position(*args, input):
    done = cli(
        "mysql", "position", *args, input=input.encode() if isinstance(input, str) else input
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def batch(rows, columns=COLUMNS):
    return "".join("\t".join(row) + "\n" for row in [columns, *rows])


def without_heading(rows):
    return batch(rows).partition("\n")[2]


def table(rows):
    widths = [max(map(len, column)) for column in zip(COLUMNS, *rows, strict=True)]
    rule = "+" + "+".join("-" * (width + 2) for width in widths) + "+"
    heading, *lines = (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in [COLUMNS, *rows])
    return "\n".join([rule, heading, rule, *lines, rule, f"{len(rows)} rows in set (0.00 sec)\n"])


def vertical(rows):
    return "".join(
        f"{'*' * 27} {number}. row {'*' * 27}\n"
        + "".join(f"{name:>8}: {cell}\n" for name, cell in zip(COLUMNS, row, strict=True))
        for number, row in enumerate(rows, 1)
    )


def compressed(text):
    return f"0x{framed(text.encode()).hex().upper()}" if text else "0x"


@vectors.each("gtid_sets", "forms")
def test_each_form_is_stored_as_the_text_that_vitess_reads(case):
    flavour = ["--flavour", case["flavour"]] if case["flavour"] else []
    status, stored, warning = position(*flavour, "--format", "raw", input=build(case["input"]))
    assert (status, stored) == (0, case["position"])
    assert "tags, which Vitess cannot read" in warning if case["id"] == "tags" else not warning
    assert position(*flavour, input=build(case["input"])) == (0, case["position"] + "\n", "")


@vectors.each("gtid_sets", "binary")
def test_the_binary_form_is_read_raw_or_as_hex(case):
    for given in (build(case["bytes"]), "0x" + case["bytes"]["hex"]):
        assert position(input=given) == (0, f"MySQL56/{case['text']}\n", "")


@vectors.each("gtid_sets", "arithmetic")
def test_against(case):
    status, printed, _ = position(
        "--json", "--against", f"MySQL56/{case['a']}", input=f"MySQL56/{case['b']}"
    )
    report = json.loads(printed)
    assert report["behind"]["set"] == case["difference"]
    assert status == (not case["contains"]) == (report["errant"]["count"] != "0")


def test_the_source_may_be_a_file_of_the_clients_output(tmp_path):
    (source := tmp_path / "source").write_text(f"@@gtid_executed\n{U}:1-100,\\n{V}:1-2\n")
    status, printed, complaint = position("--against", source, input=STREAMS[2][2])
    assert printed == f"{STREAMS[2][2]}\tbehind=50 ({U}:51-100)\terrant=2 ({V}:3-4)\n"
    assert (status, complaint) == (1, "tightwire: the position has errant transactions\n")


@pytest.mark.parametrize(
    ("source", "given", "cause"),
    [
        ("", STREAMS[0][2], "the source is empty"),
        ("missing.txt", STREAMS[0][2], "neither a file nor a GTID set"),
        (f"{U}:1-", STREAMS[0][2], "TRUNCATED"),
        ("0-1-9", "MariaDB/0-1-5", "does not list its transactions"),
        (SOURCE, "MariaDB/0-1-5", "one flavour"),
    ],
)
def test_a_comparison_with_no_meaning_is_refused(source, given, cause):
    status, printed, complaint = position("--against", source, input=given)
    assert (status, printed) == (2, "")
    assert cause in complaint


@pytest.mark.parametrize("layout", [batch, table, vertical])
@pytest.mark.parametrize("store", [str, compressed])
def test_all_gives_a_line_for_each_row(layout, store):
    output = layout([(id, workflow, store(pos)) for id, workflow, pos in STREAMS])
    lines = "".join("\t".join(row) + "\n" for row in STREAMS)
    for saved in (output, output.replace("\n", "\r\n").encode("utf-16")):
        assert position("--all", input=saved) == (0, lines, "")
    status, _, complaint = position(input=output)
    assert status == 1 and "use --all" in complaint


def test_all_against_a_source():
    status, printed, complaint = position(
        "--all", "--json", "--against", SOURCE, input=batch(STREAMS)
    )
    rows = list(map(json.loads, printed.splitlines()))
    assert [(row["id"], row["workflow"], row["position"]) for row in rows] == STREAMS
    assert [row["behind"]["count"] for row in rows] == ["0", "100", "50"]
    assert [row["errant"]["set"] for row in rows] == ["", "", f"{V}:1-4"]
    assert (status, complaint) == (1, "tightwire: found errant transactions in 1 of 3 rows\n")
    assert position("--all", "--against", SOURCE, input=batch(STREAMS[:2]))[::2] == (0, "")


@pytest.mark.parametrize(
    "bad", [f"MySQL56/{U}:1-", compressed(STREAMS[0][2])[:-8], "MariaDB/0-1-5"]
)
def test_a_bad_row_is_reported_among_the_others(bad):
    output = batch([("7", "bad", bad), STREAMS[0]])
    status, printed, complaint = position("--all", "--json", "--against", SOURCE, input=output)
    first, second = map(json.loads, printed.splitlines())
    assert (sorted(first), second["behind"]["count"]) == (["error", "id", "workflow"], "0")
    assert (status, complaint) == (1, "tightwire: found an error in 1 of 2 rows\n")


def test_a_query_that_printed_nothing_does_not_pass():
    assert position("--all", "--against", SOURCE, input="")[:2] == (1, "")
    assert position("--against", SOURCE, input="")[:2] == (1, "")


@pytest.mark.parametrize("layout", [batch, table, vertical, without_heading])
def test_streams_that_have_not_started_are_rows(layout):
    output = layout([("1", "a", ""), ("2", "b", "")])
    assert position("--all", input=output) == (0, "1\ta\t\n2\tb\t\n", "")


@pytest.mark.parametrize("layout", [batch, table, vertical])
@pytest.mark.parametrize("joint", [" ,", ",,", ",\u00a0", ";"])
def test_no_entry_of_a_cell_is_lost(layout, joint):
    output = layout([("1", "a", f"MySQL56/{U}:1-5{joint}{V}:1")])
    for flags in (["--all"], []):
        status, printed, complaint = position(*flags, "--against", SOURCE, input=output)
        assert status == 1
        assert ("expected a comma" if joint == ";" else f"errant=1 ({V}:1)") in printed + complaint


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (batch([STREAMS[0], ("2", "users")]), "No position was found"),
        (batch([STREAMS[0], ("2", "users", "current")]), "expected a flavour"),
        (batch([STREAMS[0], ("2", "users", "x " + STREAMS[0][2])]), "expected a flavour"),
        (batch(STREAMS[:1]) + "\n" + batch([("2", "users", "garbage")]), "expected a flavour"),
        (batch(STREAMS[:1]) + "ERROR 2013 (HY000): Lost connection\n", "ERROR 2013"),
        (table(STREAMS).partition("sers")[0], "No position was found"),
        (table(STREAMS).partition("0," + V)[0], "ends inside this row"),
        (vertical(STREAMS).partition("sers")[0], "ends before its position"),
    ],
)
def test_a_row_that_was_not_compared_does_not_pass(output, cause):
    status, printed, _ = position("--all", "--against", SOURCE, input=output)
    assert status == 1
    assert printed.startswith("\t".join(STREAMS[0])) and cause in printed.splitlines()[-1]


def test_the_outputs_of_several_queries_may_be_joined():
    warning = "mysql: [Warning] Using a password on the command line interface can be insecure.\n"
    lines = "".join("\t".join(row) + "\n" for row in STREAMS) * 2
    for output in (batch(STREAMS), warning + batch(STREAMS), table(STREAMS), vertical(STREAMS)):
        assert position("--all", input=output * 2) == (0, lines, "")


def test_an_empty_last_column_is_not_taken_for_the_position():
    rows = [(*STREAMS[0], ""), (*STREAMS[2], "")]
    for output in (batch(rows, (*COLUMNS, "")), without_heading(rows)):
        assert position("--all", input=output)[1] == without_heading([STREAMS[0], STREAMS[2]])


def test_only_pos_and_stop_pos_are_positions():
    columns, message = ("id", "pos", "stop_pos", "message"), f"at MySQL56/{V}:1-9: failed"
    output = batch([("1", "", STREAMS[0][2], message)], columns)
    status, printed, _ = position("--all", "--json", "--against", SOURCE, input=output)
    rows = list(map(json.loads, printed.splitlines()))
    behind = [(row["column"], row["behind"]["count"]) for row in rows]
    assert (status, behind) == (0, [("pos", "100"), ("stop_pos", "0")])


def test_a_compressed_position_that_was_drawn_as_text_names_the_remedy():
    drawn = "[   x\x9c\x15\x01\x02\x03 drawn"
    printed = position("--all", input=table([STREAMS[0], ("2", "b", drawn)]))[1]
    assert "Select HEX(column)" in printed.splitlines()[1]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f'[{{"keyspace":"a","shard":"-80","gtid":"MySQL56/{U}:1-5"}},{{"keysp', "TRUNCATED"),
        (f'vgtid:{{shard_gtids:{{keyspace:"a" gtid:"MySQL56/{U}:1-5"}} shard_g', "TRUNCATED"),
        (f"SET @@GLOBAL.GTID_PURGED='{U}:1-5' '0';", "CORRUPT"),
        (table(STREAMS[:1]).partition("0 |")[0], "TRUNCATED"),
    ],
)
def test_a_valid_part_does_not_pass_for_the_whole(text, code):
    status, printed, complaint = position("--flavour", "MySQL56", input=text)
    assert (status, printed) == (1, "") and code in complaint
    inspected = cli("inspect", "--json", input=text.encode())
    assert inspected.returncode == 1 and code in inspected.stdout.decode()


def test_a_cell_cannot_steer_the_terminal_or_replace_a_key():
    output = batch([("1", "\u202ea", STREAMS[0][2])] * 2, columns=("id", "errant", "pos"))
    assert position("--all", input=output)[1] == f"1\t\\u{{202e}}a\t{STREAMS[0][2]}\n" * 2
    row = json.loads(position("--all", "--json", input=output)[1].splitlines()[0])
    assert row["cell_2"] == "\u202ea" and "errant" not in row


@vectors.each("gtid_sets", "vgtid")
def test_all_gives_a_line_for_each_shard(case):
    lines = [f"{k}\t{s}\t{'current' if text is None else text}\n" for k, s, text in case["shards"]]
    assert position("--all", input=build(case["input"])) == (0, "".join(lines), "")


def test_pastes_from_real_clients(conformance_dir):
    folder = conformance_dir / "cases" / "pastes"

    def printed(name, *args):
        return position(*args, folder / name, input="")[1]

    three = printed("three-rows-table.txt", "--all")
    assert three == printed("three-rows-batch.txt", "--all")
    positions = [line.split("\t")[-1] for line in three.splitlines()]
    assert positions == (folder / "three-clear-lines.txt").read_text().split()
    assert printed("three-clear-lines.txt", "--all").split() == positions
    assert printed("three-rows-two-damaged.txt", "--all").count("character set conversion") == 2
    assert printed("one-row-vertical.txt", "--all") == three.splitlines(keepends=True)[0]
    names = [
        "gtid-status-vertical.txt",
        "gtid-table.txt",
        "gtid-purged-dump.sql",
        "gtid-binary.hex",
    ]
    assert {printed(name, "--flavour", "MySQL56") for name in names} == {
        "MySQL56/324fd3b9-0055-11f2-8bda-02fc00000001:1-5:nightly:1,"
        "7a1b2c3d-0000-11f0-8000-0000000000aa:5\n"
    }
