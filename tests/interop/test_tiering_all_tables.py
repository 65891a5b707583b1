"""A FOR ALL TABLES publication carries tiering's own tables, and no subscriber stops for it."""

import pytest

import tightwire
from support.tiering import COLUMNS, DAY, EVENTS, NO_TRUNCATE, ROWS, drop, rows
from tightwire.tiering import Tiering

pytest_plugins = ["support.tiering_fixtures"]

ALL_TABLES = f"FOR ALL TABLES WITH ({NO_TRUNCATE})"
POLICY = "tightwire_tiering.policy"


@pytest.mark.parametrize("publish", ["insert", "insert, update, delete"])
def test_the_subscriber_is_prepared_and_keeps_none_of_the_hot_state(pair, publish):
    pair.both(EVENTS)
    pair.subscribe(f"FOR ALL TABLES WITH (publish = '{publish}')", copy=False)
    pair.hot.execute(ROWS)
    tiering = pair.manage()
    drop(tiering, "jan")
    pair.cold.execute("ALTER SUBSCRIPTION sub REFRESH PUBLICATION")
    pair.await_first_sync()
    assert rows(pair.cold, POLICY) == rows(pair.cold, "tightwire_tiering.tiered") == []

    # The same key is published again, and its removal never was.
    tiering.uninstall()
    drop(pair.manage(), "feb")
    pair.catch_up()
    assert (rows(pair.cold, POLICY), len(rows(pair.cold, "events"))) == ([], 20)


def test_install_refuses_where_it_cannot_prepare_every_subscriber(pair):
    def assert_refused(tiering, cause):
        with pytest.raises(tightwire.DataError, match=f"'pub' is FOR ALL TABLES.*{cause}"):
            tiering.install()
        assert not pair.exists(POLICY)

    pair.both(EVENTS)
    pair.subscribe(ALL_TABLES, copy=False)
    assert_refused(pair.tiering(cold=lambda _: True), "no cold DSN")
    reader = pair.cold_cluster.dsn(pair.name, pair.role())
    assert_refused(pair.tiering(cold=reader), "permission denied for database")
    other_slot = "SELECT pg_create_logical_replication_slot('other', 'pgoutput', true)"
    pair.cold.execute("CREATE PUBLICATION onward FOR ALL TABLES")
    pair.cold.execute(other_slot)
    assert_refused(pair.tiering(), "subscribers of its own")
    pair.cold.execute("DROP PUBLICATION onward")
    pair.hot.execute(other_slot)
    assert_refused(pair.tiering(), "the reader of slot other")

    Tiering(pair.cold_dsn, verify=False).install()
    pair.tiering().install(published=True)
    drop(pair.manage(), "jan")
    pair.catch_up()


def test_a_policy_that_the_subscriber_could_not_read_is_refused(pair):
    pair.hot.execute(EVENTS)
    for name in ("jan", "feb", "live"):
        pair.cold.execute(f"CREATE TABLE {name} ({COLUMNS})")
    pair.subscribe(ALL_TABLES, copy=False)
    tiering = pair.tiering()
    tiering.install()
    with pytest.raises(tightwire.DataError, match=r"needs a table public\.events"):
        tiering.add_policy("events", after=DAY, slot=pair.name)
    assert tiering.show_policy() == []
