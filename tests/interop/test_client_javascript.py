"""The JavaScript client, in Node and in Chromium, against a real server and the fault proxy."""

import contextlib
import json

import pytest

from support import clickhouse_server, client_checks, fault_proxy, forward_proxy, mock_http
from support.javascript import environment_of, run_tests
from support.process import run

FAULTS_WITHOUT_RESETS = [fault for fault in fault_proxy.FAULTS if "reset" not in fault]


def insert_batches(host, table, batches, **options):
    """Returns, for each batch, "stored" or the code of its error."""
    command = ["node", "js/tests/server/insert-batches.mjs", host]
    arguments = json.dumps({"options": options, "table": table, "batches": batches})
    return json.loads(run(command, env=environment_of(host), input=arguments.encode()))


@pytest.fixture
def table(clickhouse_url):
    """A table with a materialized view that fails every 50th batch with code 202."""
    with clickhouse_server.table(clickhouse_url, client_checks.COLUMNS) as name:
        clickhouse_server.query(
            clickhouse_url,
            f"""CREATE MATERIALIZED VIEW {name}_view ENGINE = Null
            AS SELECT throwIf(batch % 50 = 0, 'busy', toInt16(202)) AS busy FROM {name}
            SETTINGS allow_custom_error_code_in_throwif = 1""",
        )
        yield name
        clickhouse_server.query(clickhouse_url, f"DROP VIEW {name}_view")


@pytest.mark.parametrize("host", ["native", "wasm", "chromium"])
def test_the_suite_under_each_profile(clickhouse_url, host):
    setup = {
        "url": clickhouse_url,
        "password": clickhouse_server.PASSWORD,
        "userWithRoles": clickhouse_server.USER_WITH_ROLES,
        "users": {
            "default": clickhouse_server.USER,
            "compatible": clickhouse_server.COMPATIBLE_USER,
            "readonly": clickhouse_server.READONLY_USER,
        },
    }
    run_tests("js/tests/server/client.test.mjs", host, SETUP=json.dumps(setup))


def test_nodes_connections_certificates_and_proxy(tmp_path):
    def control(exchange):
        {"/kill": server.kill, "/start": server.start}[exchange.path]()
        exchange.reply()

    tls, ca = mock_http.certified("127.0.0.1")
    mutual_tls, files = mock_http.mutually_certified("127.0.0.1", tmp_path)
    with contextlib.ExitStack() as stack:
        start = stack.enter_context
        server = start(clickhouse_server.private("<keep_alive_timeout>2</keep_alive_timeout>"))
        mutual = start(fault_proxy.running(server.url, tls=mutual_tls))
        plain = start(forward_proxy.running(server.url, login="me:p@ss é"))
        tunnel = start(forward_proxy.running(mutual.url, login="me:p@ss é"))
        setup = {
            "url": server.url,
            "control": start(mock_http.serving(control)).url,
            "secure": {"url": start(fault_proxy.running(server.url, tls=tls)).url, "ca": ca},
            "mutual": mutual.url,
            "files": {name.replace("_file", "File"): str(path) for name, path in files.items()},
            "proxies": {"plain": plain.url, "tunnel": tunnel.url},
            "proxyLogin": "me:p%40ss%20%C3%A9",
        }
        run_tests("js/tests/server/client-node.test.mjs", "native", SETUP=json.dumps(setup))
    assert {target.partition("?")[0] for _, target, _ in plain.requests} == {f"{server.url}/"}
    assert {method for method, _, _ in tunnel.requests} == {"CONNECT"}


@pytest.mark.parametrize(
    ("host", "count", "faults"),
    [("native", 1000, fault_proxy.FAULTS), ("chromium", 120, FAULTS_WITHOUT_RESETS)],
    ids=["native", "chromium"],
)
def test_inserts_with_faults_store_nothing_twice(clickhouse_url, table, host, count, faults):
    batches = [client_checks.rows_of(batch) for batch in range(count)]
    plan = fault_proxy.at_random(client_checks.FAULT_SHARE, faults)
    with fault_proxy.running(clickhouse_url, plan) as proxy:
        outcomes = insert_batches(host, table, batches, url=proxy.url, timeout=2000, blockSize=12)
    client_checks.assert_exactly_once(clickhouse_url, table, outcomes)
    assert "stored" not in outcomes[::50]
    assert set(proxy.seen) == {None, *faults}


def test_chromium_itself_repeats_a_request_when_a_reused_connection_is_reset():
    """No script can see or stop this, so the manual warns of it."""
    cors = {"Access-Control-Allow-Origin": "*"}
    steps = (429, b"", cors), mock_http.Exchange.reset, (200, b"", cors)
    with mock_http.scripted(*steps) as server:
        assert insert_batches("chromium", "t", ["1\n"], url=server.url, retries=1) == ["stored"]
    assert len(server.requests) == 3


def test_a_browser_cannot_tell_that_nothing_was_sent():
    with mock_http.refusing() as url:
        assert insert_batches("chromium", "t", ["1\n"], url=url) == ["OUTCOME_UNKNOWN"]
        assert insert_batches("native", "t", ["1\n"], url=url, retries=1) == ["CONNECTION_FAILED"]
