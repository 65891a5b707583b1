"""The example of the Arrow manual, against a real server."""

import uuid

from support import clickhouse_server
from support.examples import examples, run_examples

PAGE = "docs/arrow.md"


def test_the_example_prints_what_the_page_shows(clickhouse_url, tmp_path):
    table = f"t_{uuid.uuid4().hex}"
    names = {"http://localhost:8123": clickhouse_url, "orders": table}
    try:
        assert run_examples(PAGE, "python", tmp_path, names).startswith(examples(PAGE, "text")[0])
    finally:
        clickhouse_server.query(clickhouse_url, f"DROP TABLE IF EXISTS {table}")
