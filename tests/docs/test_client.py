"""The examples of the client's manual and of the recipes, against a real server."""

import sys
import uuid

import pytest

from support import clickhouse_server
from support.examples import examples, run_examples
from support.javascript import WITHOUT_BUFFERS
from support.process import run

ADDRESS = "http://localhost:8123"
RECIPES = "docs/client-recipes.md"


@pytest.fixture
def names(clickhouse_url):
    """The test's own server and table, in place of those on the page."""
    table = f"t_{uuid.uuid4().hex}"
    yield {ADDRESS: clickhouse_url, "visits": table}
    clickhouse_server.query(clickhouse_url, f"DROP TABLE IF EXISTS {table}")


def renamed(text, names):
    return text.replace(ADDRESS, names[ADDRESS]).replace("visits", names["visits"])


def test_the_manual(names, tmp_path):
    printed = run_examples("docs/client.md", "python", tmp_path, names).splitlines()
    assert printed[0].startswith("9000 ")
    assert printed[1:] == ["b'1000\\n'", "SERVER_ERROR 60"]
    assert (tmp_path / "export.csv").read_text() == "1\n" * 1000
    assert "\n2000\n" in run_examples("docs/client.md", "js", tmp_path, names, WITHOUT_BUFFERS)


def test_the_recipes(names, tmp_path):
    def query(sql):
        return clickhouse_server.query(names[ADDRESS], renamed(sql, names))

    def run_python(program):
        (tmp_path / "recipe.py").write_text(renamed(program, names))
        return run([sys.executable, "recipe.py"], cwd=tmp_path)

    query(*examples(RECIPES, "sql"))
    # Each is a program of its own, since Dask's workers import theirs again.
    connect, dask = examples(RECIPES, "python")
    run_python(connect)
    run_examples(RECIPES, "js", tmp_path, names)
    run_examples(RECIPES, "sh", tmp_path, names)
    assert '"rows": 1' in (tmp_path / "count.json").read_text()
    assert query("SELECT id FROM visits ORDER BY id") == b"1\n2\n3\n"
    assert b"bytes stored" in run_python(dask)
    assert query("SELECT count(), uniqExact(id) FROM visits") == b"8003\t8000\n"


def test_the_manual_for_asyncio(names, tmp_path):
    page = "docs/client-asyncio.md"
    assert run_examples(page, "python", tmp_path, names) == "".join(examples(page, "text"))
