"""The examples of the rows manual and the README's first, against a real server."""

import sys
import uuid

import pytest

from support import clickhouse_server
from support.examples import examples, run_examples
from support.process import run

PAGE = "docs/rows.md"


@pytest.fixture
def names(clickhouse_url):
    """The test's own server and table, by the names that the examples have for them."""
    table = f"t_{uuid.uuid4().hex}"
    yield {"http://localhost:8123": clickhouse_url, "visits": table}
    clickhouse_server.query(clickhouse_url, f"DROP TABLE IF EXISTS {table}")


def test_the_example_prints_what_the_page_shows(names, tmp_path):
    assert run_examples(PAGE, "python", tmp_path, names).startswith(examples(PAGE, "text")[0])


def test_the_javascript_example(names, tmp_path):
    assert run_examples(PAGE, "js", tmp_path, names).splitlines() == [
        "bigint 1970-01-01T00:00:00.000Z /",
        "bigint 2026-01-31T12:00:00.000Z /cart",
    ]


def test_the_readme(names):
    program = examples("README.md", "python")[0]
    for old, new in names.items():
        program = program.replace(old, new)
    assert program.endswith("# " + run([sys.executable, "-c", program]).decode())
