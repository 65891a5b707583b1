"""Rows from Node and the browser, judged by the real server."""

from support.clickhouse_server import PASSWORD, READONLY_USER
from support.javascript import each_backend, run_tests


@each_backend
def test_rows(clickhouse_url, backend):
    login = {"READONLY_USER": READONLY_USER, "PASSWORD": PASSWORD}
    run_tests("js/tests/server/rows.test.mjs", backend, CLICKHOUSE_URL=clickhouse_url, **login)
