"""The JavaScript client, in Node and in Chromium, against a real server and the fault proxy."""

import json

import pytest

from support import clickhouse_server, client_checks, fault_proxy, mock_http
from support.clickhouse_server import PASSWORD, USER
from support.process import run

FAULTS_WITHOUT_RESETS = [fault for fault in fault_proxy.FAULTS if "reset" not in fault]


def scenario(host, name, **arguments):
    """Runs a function of js/tests/support/client-scenarios.mjs."""
    command = ["node", "js/tests/server/client-scenario.mjs", host, name]
    env = {} if host == "browser" else {"TIGHTWIRE_BACKEND": host}
    return json.loads(run(command, env=env, input=json.dumps(arguments).encode()))


@pytest.fixture
def table(clickhouse_url):
    with clickhouse_server.table(clickhouse_url, client_checks.COLUMNS) as name:
        yield name


@pytest.mark.parametrize("host", ["native", "wasm", "browser"])
def test_rows_and_errors_arrive(clickhouse_url, table, host):
    with fault_proxy.running(clickhouse_url) as proxy:
        url = proxy.url if host == "browser" else clickhouse_url
        scenario(host, "insertAndRead", url=url, user=USER, password=PASSWORD, table=table)
    assert clickhouse_server.query(clickhouse_url, f"SELECT count() FROM {table}") == b"200000\n"


@pytest.mark.parametrize(
    ("host", "count", "faults"),
    [("native", 1000, fault_proxy.FAULTS), ("browser", 120, FAULTS_WITHOUT_RESETS)],
    ids=["native", "browser"],
)
def test_inserts_with_faults_store_nothing_twice(clickhouse_url, table, host, count, faults):
    batches = [client_checks.rows_of(batch) for batch in range(count)]
    plan = fault_proxy.at_random(client_checks.FAULT_SHARE, faults)
    with fault_proxy.running(clickhouse_url, plan) as proxy:
        outcomes = scenario(host, "insertBatches", url=proxy.url, table=table, batches=batches)
    client_checks.assert_exactly_once(clickhouse_url, table, outcomes)
    assert set(proxy.seen) == {None, *faults}


def test_chromium_itself_repeats_a_request_when_a_reused_connection_is_reset():
    """No script can see or stop this, so the manual warns of it."""
    with mock_http.scripted((503,), mock_http.Exchange.reset, (200,)) as server:
        assert scenario("browser", "insertOnce", url=server.url, retries=1) == "stored"
    assert len(server.requests) == 3


def test_a_browser_cannot_tell_that_nothing_was_sent():
    with mock_http.refusing() as url:
        assert scenario("browser", "insertOnce", url=url).startswith("OUTCOME_UNKNOWN")
        assert scenario("native", "insertOnce", url=url).startswith("CONNECTION_FAILED")


def test_node_verifies_https():
    context, ca = mock_http.certified("127.0.0.1")
    other_context, other_ca = mock_http.certified("other.test")
    with (
        mock_http.scripted((200,), tls=context) as server,
        mock_http.scripted((200,), tls=other_context) as other,
    ):
        assert scenario("native", "insertOnce", url=server.url, ca=ca) == "stored"
        for options in (
            {"url": server.url},
            {"url": server.url, "ca": other_ca},
            {"url": other.url, "ca": other_ca},
        ):
            message = scenario("native", "insertOnce", **options)
            assert message.startswith("CONNECTION_FAILED") and "cert" in message
            assert "attempts" not in message
    assert (len(server.requests), len(other.requests)) == (1, 0)
