"""Rows from Node and the browser, judged by the real server."""

from support.clickhouse_server import PASSWORD, READONLY_USER, table
from support.javascript import each_backend, run_tests
from support.paths import ROOT
from support.process import peak_memory


@each_backend
def test_rows(clickhouse_url, backend):
    login = {"READONLY_USER": READONLY_USER, "PASSWORD": PASSWORD}
    run_tests("js/tests/server/rows.test.mjs", backend, CLICKHOUSE_URL=clickhouse_url, **login)


def test_memory_is_flat_at_ten_times_the_rows(clickhouse_url):
    def peak(count):
        with table(clickhouse_url, "id UInt32, data String CODEC(NONE)", "Log") as name:
            script = ROOT / "js/tests/support/rows-memory.mjs"
            done, mebibytes = peak_memory(["node", script, clickhouse_url, name, count])
        assert done.returncode == 0
        return mebibytes

    # The larger body has 180 MiB more. V8 lets some tens of MiB of garbage gather.
    small, large = peak(10_000), peak(100_000)
    assert large < small + 100
