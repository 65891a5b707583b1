import pytest

from support.clickhouse_server import query
from support.examples import examples, run_examples

PAGE = "docs/lag.md"
# Three parts whose times interleave. Each counter is above 2^63, and is reset now and then.
PART = """
    INSERT INTO counter_samples
    SELECT ['bytes', 'errors'][1 + number % 2], toString(intDiv(number, 2) % 50),
        1700000000 + 3 * intDiv(number, 100) + {part} AS time,
        9223372036854775808 + toUInt64(time % 97) * 1000 + cityHash64(number) % 1000
    FROM numbers(40000)
"""
BY_THE_SERVER = """
    SELECT *,
        lagInFrame(toNullable(value)) OVER (PARTITION BY metric, host ORDER BY time) AS previous,
        if(value < previous, value, toUInt64(value - previous))
    FROM counter_samples
"""


@pytest.fixture
def counters(clickhouse_url):
    """A server with the page's tables."""
    for statement in examples(PAGE, "sql")[1].split(";")[:-1]:
        query(clickhouse_url, statement)
    query(clickhouse_url, "SYSTEM STOP MERGES counter_samples")
    for part in range(3):
        query(clickhouse_url, PART.format(part=part))
    yield clickhouse_url
    query(clickhouse_url, "DROP TABLE counter_samples, counter_deltas")


def test_python_examples_print_and_store_what_the_page_says(tmp_path, counters):
    lines = "".join(examples(PAGE, "python")).splitlines()
    promised = [line.partition("  # ")[2] for line in lines if "print(" in line]
    printed = run_examples(PAGE, "python", tmp_path, {"http://localhost:8123": counters})
    assert printed.splitlines() == promised

    stored, expected = (
        query(counters, f"{select} ORDER BY metric, host, time").splitlines()
        for select in ("SELECT * FROM counter_deltas", BY_THE_SERVER)
    )
    assert len(stored) == 120_000
    assert [pair for pair in zip(stored, expected, strict=True) if pair[0] != pair[1]][:3] == []


def test_shell_example(tmp_path):
    assert [run_examples(PAGE, "sh", tmp_path)] == examples(PAGE, "text")
