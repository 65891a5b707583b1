"""The manual's Kafka consumers: no committed offset lacks its row, whatever is killed."""

import threading
import time

import pytest

from support import clickhouse_server, kafka_broker, kafka_recipe
from support.kafka_recipe import TIMEOUT, Recipe, replaced


def tune_python(program, max_age_ms, session_timeout_ms):
    settings = {
        "session.timeout.ms": session_timeout_ms,
        "heartbeat.interval.ms": 200,
        "auto.commit.interval.ms": 50,
        "fetch.wait.max.ms": 50,
    }
    changes = {
        "max_age=1,": f"max_age={max_age_ms / 1000},",
        '"group.id"': f'**{settings}, "group.id"',
        "poll(1)": f"poll({min(max_age_ms / 500, 1)})",
    }
    return replaced(program, changes)


def tune_node(program, max_age_ms, session_timeout_ms):
    timing = f"maxWaitTimeInMs: 50, heartbeatInterval: 200, sessionTimeout: {session_timeout_ms}"
    changes = {"maxAge: 1000": f"maxAge: {max_age_ms}", "maxWaitTimeInMs: 1000": timing}
    return replaced(program, changes | {"{}), 500)": "{}), 100)"})


RECIPES = [Recipe("python", tune_python), Recipe("js", tune_node)]


@pytest.fixture(scope="module")
def broker():
    with kafka_broker.running() as running:
        yield running


@pytest.fixture(scope="module")
def server():
    with clickhouse_server.private() as running:
        yield running


@pytest.fixture(params=RECIPES, ids=lambda recipe: recipe.language)
def pipeline(request, broker, server, tmp_path):
    with kafka_recipe.pipeline(request.param, broker, server, tmp_path) as pipeline:
        yield pipeline


def assert_each_row_is_there_once(pipeline):
    assert pipeline.stored() == dict.fromkeys(pipeline.produced(), 1)


def test_a_living_consumer_stores_each_row_once(pipeline, server):
    def kill_server():
        server.kill()
        is_killed.set()

    consumer, is_killed = pipeline.start_consumer(), threading.Event()
    pipeline.produce_bad(b"{", b"\xff", None, b'{"id":-1,"page":"/"}')
    for fault in ["reset_within_body", "reset_after_storing", "unavailable_after_storing"]:
        pipeline.proxy.plan = iter([fault])
        pipeline.produce()
        pipeline.wait_until_all_is_committed()
        assert pipeline.proxy.seen[fault] == 1

    committed = pipeline.committed()
    pipeline.proxy.plan = iter([kill_server])
    pipeline.produce()
    assert is_killed.wait(TIMEOUT)
    try:
        pipeline.produce()
        assert pipeline.committed() == committed
    finally:
        server.start()
    pipeline.wait_until_all_is_committed()
    pipeline.stop(consumer)
    assert_each_row_is_there_once(pipeline)


def test_a_rebalance_repeats_nothing(pipeline):
    def produce_some():
        pipeline.produce(8)

    # Rows keep coming and no batch grows old, so there are rows in hand at each rebalance.
    first = pipeline.start_consumer(max_age_ms=600_000)
    pipeline.wait_until(lambda: pipeline.working_consumers() == 1, produce_some)
    pipeline.start_consumer()
    pipeline.wait_until(lambda: pipeline.working_consumers() == 2, produce_some)
    for _ in range(10):
        produce_some()
        time.sleep(0.02)
    pipeline.stop(first)
    pipeline.wait_until_all_is_committed()
    assert_each_row_is_there_once(pipeline)


def test_a_killed_consumer_loses_nothing_and_repeats_only_what_it_had_not_committed(pipeline):
    def start():
        return pipeline.start_consumer(session_timeout_ms=1500)

    consumer = start()
    pipeline.produce()
    pipeline.wait_until_all_is_committed()
    committed, copies = pipeline.committed(), pipeline.stored()

    pipeline.proxy.plan = iter(["stall_before_storing"])
    pipeline.produce()
    pipeline.wait_until(lambda: pipeline.proxy.seen["stall_before_storing"])
    time.sleep(0.3)  # A consumer that commits too early gets the time to do so.
    consumer.kill()
    assert pipeline.checked_commits() == committed

    # The next one is killed once its first batch is stored, before it hears of that.
    pipeline.proxy.plan = iter([lambda: consumer.kill()])
    consumer = start()
    consumer.wait(TIMEOUT)
    assert pipeline.checked_commits() == committed
    in_flight = pipeline.stored().keys() - committed

    start()
    pipeline.wait_until_all_is_committed()
    stored = pipeline.stored()
    assert all(stored[number] == copies[number] for number in committed)
    assert in_flight and all(stored[number] > 1 for number in in_flight)


def test_a_failure_ends_the_consumer_and_commits_nothing_more(pipeline):
    consumer = pipeline.start_consumer()
    pipeline.produce()
    pipeline.wait_until_all_is_committed()
    committed = pipeline.committed()
    pipeline.query("ALTER TABLE visits DROP COLUMN page")
    pipeline.produce()
    assert consumer.wait(TIMEOUT) > 0
    assert "the table was altered" in pipeline.log.read_text()
    assert pipeline.checked_commits() == committed
