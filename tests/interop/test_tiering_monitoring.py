"""The view for dashboards, chunks that something else dropped, and a consumer that is down."""

import pytest
from prometheus_client import CollectorRegistry
from psycopg.rows import dict_row

import tightwire
from support import postgresql_server
from support.tiering import chunk, command, drop, value, wait_until

pytest_plugins = ["support.tiering_fixtures"]


def view(connection):
    cursor = connection.cursor(row_factory=dict_row)
    (row,) = cursor.execute("SELECT * FROM tightwire_tiering.status")
    return row


def metric(tiering, name):
    registry = CollectorRegistry()
    registry.register(tiering.collector())
    return registry.get_sample_value(f"tightwire_tiering_{name}", {"table": "public.events"})


def test_the_view_the_status_and_the_metrics_agree(pair):
    tiering = pair.start()
    pair.cold.execute("DELETE FROM feb WHERE id = 1")
    tiering.run(dry_run=True)
    fresh = {"pending": 2, "tiered": 0, "consumer_up": True, "last_run": None, "last_drop": None}
    assert view(pair.hot).items() >= fresh.items()
    assert metric(tiering, "last_run_timestamp_seconds") is None

    before = value(pair.hot, "SELECT now()")
    drop(tiering, "jan")
    tiering.run()
    row, (status,) = view(pair.hot), tiering.status()
    assert before < status.last_drop < status.last_run < value(pair.hot, "SELECT now()")
    assert (row["table_name"], row["deferred"]) == ("public.events", {"mismatch": 1})
    for name in "pending", "tiered", "dropped", "late_rows", "caught_up", "last_run", "last_drop":
        assert row[name] == getattr(status, name), name
    assert metric(tiering, "last_run_timestamp_seconds") == status.last_run.timestamp()
    assert metric(tiering, "last_drop_timestamp_seconds") == status.last_drop.timestamp()

    # A restore does not undo the fact that there was a drop.
    tiering.untier_chunk("jan")
    with pair.stalled():
        assert tiering.tier_chunk("jan") is False
        assert view(pair.hot)["last_drop"] == tiering.status()[0].last_drop == status.last_drop
        assert view(pair.hot)["lag_bytes"] > 0

    # The reader's own settings change nothing, and a standby serves the view too.
    pair.hot.execute("SET TimeZone = 'Asia/Kolkata'; SET DateStyle = 'SQL, DMY'")
    counts = "SELECT ARRAY[pending, tiered, dropped] FROM tightwire_tiering.status"
    assert value(pair.hot, counts) == [2, 0, 0]
    with (
        postgresql_server.running(backup_of=pair.hot_cluster, standby=True) as standby,
        standby.connect(pair.name) as reader,
    ):
        assert view(reader).items() >= {"pending": 2, "caught_up": True}.items()


def test_a_chunk_that_something_else_dropped_shows_until_it_is_forgotten(pair, caplog):
    tiering = pair.start()
    drop(tiering, "jan")
    pair.hot.execute("ALTER TABLE feb RENAME TO february")
    pair.manage()
    assert tiering.status()[0].dropped == 0

    pair.hot.execute("DROP TABLE february; ALTER TABLE events DETACH PARTITION live")
    assert chunk(tiering, "february").state == chunk(tiering, "live").state == "dropped"
    pair.hot.execute(
        "ALTER TABLE events ATTACH PARTITION live FOR VALUES FROM ('2021-01-01Z') TO (MAXVALUE)"
    )
    assert tiering.run() == []
    assert "'public.february': something else dropped" in caplog.text
    assert [c.state for c in tiering.status()[0].chunks] == ["tiered", "dropped", "hot"]
    assert view(pair.hot)["dropped"] == metric(tiering, "dropped_chunks") == 1
    with pytest.raises(tightwire.DataError, match="there is no table"):
        tiering.tier_chunk("february")

    with pytest.raises(tightwire.DataError, match="shows no chunk 'jan' as dropped"):
        tiering.forget_chunk("jan")
    assert command(pair, "forget-chunk", "february").returncode == 0
    assert [c.state for c in tiering.status()[0].chunks] == ["tiered", "hot"]


def test_a_run_can_require_the_consumer_even_with_nothing_due(pair):
    tiering = pair.start()
    wait_until(lambda: tiering.run(require_consumer=True) == [])
    pair.disconnect_subscriber()
    assert view(pair.hot).items() >= {"consumer_up": False, "caught_up": False}.items()
    assert (tiering.run(), metric(tiering, "consumer_up")) == ([], 0)
    with pytest.raises(tightwire.Error, match=r"CONSUMER_DOWN.*public\.events.*nothing is reading"):
        tiering.run(require_consumer=True)
    done = command(pair, "run", "--no-verify", "--require-consumer")
    assert (done.returncode, "nothing is reading from the slot" in done.stderr) == (1, True)
