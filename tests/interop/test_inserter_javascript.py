"""The JavaScript inserter, in Node and in Chromium, against a real server and the fault proxy."""

import json

import pytest

from support import fault_proxy
from support.javascript import run_tests

FAULTS = ["reset_after_storing", "reset_within_body", "unavailable_after_storing"]


@pytest.mark.parametrize("host", ["native", "wasm", "chromium"])
def test_the_suite(clickhouse_url, host):
    plan = [step for fault in FAULTS for step in (None, fault)]
    with fault_proxy.running(clickhouse_url, plan, inserts_only=True) as proxy:
        setup = {"url": clickhouse_url, "faultyUrl": proxy.url}
        run_tests("js/tests/server/inserter.test.mjs", host, SETUP=json.dumps(setup))
    assert set(proxy.seen) == {None, *FAULTS}
