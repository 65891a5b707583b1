"""The inserter's examples. Its Kafka consumers run in tests/interop/test_inserter_kafka.py."""

import sys
import uuid

import pytest

from support import clickhouse_server
from support.examples import examples
from support.javascript import each_backend
from support.paths import ROOT
from support.process import run

PAGE = "docs/inserter.md"


@pytest.fixture
def renamed(clickhouse_url):
    """Puts the test's own server and table in place of those on the page."""

    def rename(text):
        return text.replace("http://localhost:8123", clickhouse_url).replace("visits", table)

    table = f"t_{uuid.uuid4().hex}"
    clickhouse_server.query(clickhouse_url, rename(*examples(PAGE, "sql")))
    yield rename
    clickhouse_server.query(clickhouse_url, f"DROP TABLE {table}")


def test_python(renamed):
    programs = [it for it in examples(PAGE, "python") if "localhost:9092" not in it]
    printed = [run([sys.executable, "-Werror", "-c", renamed(it)]).decode() for it in programs]
    assert printed[0].splitlines() == [
        "1000 rows stored, up to 999",
        "1000 rows stored, up to 1999",
        "500 rows stored, up to 2499",
    ]
    assert printed[1] == "SERVER_ERROR ['first'] []\n"


@each_backend
def test_javascript(renamed, backend):
    (program,) = (it for it in examples(PAGE, "js") if "localhost:9092" not in it)
    command = ["node", "--input-type=module", "-e", renamed(program)]
    assert run(command, cwd=ROOT, env={"TIGHTWIRE_BACKEND": backend}).decode().splitlines() == [
        "1000 rows stored, up to 999",
        "1000 rows stored, up to 1999",
        "500 rows stored, up to 2499",
    ]
