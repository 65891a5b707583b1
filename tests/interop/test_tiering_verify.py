"""Verification and restoring: types, settings, layouts and stores that are not what they seem."""

import contextlib
import os
import signal
from datetime import UTC, date, datetime

import pytest

import tightwire
from support import postgresql_server
from support.tiering import (
    COLUMNS,
    DAY,
    EVENTS,
    FLAT_EVENTS,
    NO_TRUNCATE,
    ROWS,
    VIA_ROOT,
    chunk,
    drop,
    rows,
    value,
    wait_until,
)
from tightwire.tiering import Tiering

pytest_plugins = ["support.tiering_fixtures"]

ODD_SETTINGS = [
    "TimeZone = 'Asia/Kolkata'",
    "DateStyle = 'SQL, DMY'",
    "IntervalStyle = sql_standard",
    "extra_float_digits = -10",
    "bytea_output = escape",
    "quote_all_identifiers = on",
    "standard_conforming_strings = off",
    "array_nulls = off",
    "client_encoding = LATIN1",
]


def assert_deferred(tiering, reason, message):
    assert tiering.tier_chunk("jan") is False
    assert chunk(tiering, "jan").reason == reason
    assert message in chunk(tiering, "jan").message


@pytest.mark.parametrize("odd_sides", [["hot"], ["cold"], ["hot", "cold"]], ids="+".join)
def test_settings_neither_fake_a_difference_nor_hide_one(pair, odd_sides):
    pair.both(
        f"{EVENTS}; ALTER TABLE events ADD ratio float8, ADD blob bytea, ADD span interval,"
        " ADD tags text[], ADD chunk date, ADD twice bigint GENERATED ALWAYS AS (id * 2) STORED"
    )
    pair.subscribe(copy=False)
    pair.hot.execute(
        r"INSERT INTO events VALUES (1, '2020-01-02Z', E'東\t\\京', 0.1::float8 + 0.2, '\x00ff',"
        " '-1 day +2 hours', ARRAY[NULL, 'NULL'], '2020-03-04')"
    )
    for side in odd_sides:
        for setting in ODD_SETTINGS:
            getattr(pair, side).execute(f"ALTER DATABASE {pair.name} SET {setting}")
    tiering, expected = pair.manage(), rows(pair.hot, "jan")
    pair.cold.execute("UPDATE jan SET ratio = 0.3")
    assert_deferred(tiering, "mismatch", "not the same values")
    pair.cold.execute("UPDATE jan SET ratio = 0.1::float8 + 0.2")
    drop(tiering, "jan")
    assert tiering.untier_chunk("jan") == 1
    assert rows(pair.hot, "jan") == expected


def test_rows_hidden_by_row_level_security_do_not_pass_for_absent(pair):
    role = pair.role()
    pair.both(f"{EVENTS}; ALTER DATABASE {pair.name} OWNER TO {role}")
    for table in ("events", "jan", "feb", "live"):
        pair.both(f"ALTER TABLE {table} OWNER TO {role}")
    pair.hot.execute(ROWS)
    pair.subscribe(copy=False)
    pair.hot_dsn = pair.hot_cluster.dsn(pair.name, role)
    pair.cold_dsn = pair.cold_cluster.dsn(pair.name, role)
    pair.hot.execute("ALTER TABLE jan ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    tiering = pair.manage()
    assert_deferred(tiering, "verification_failed", "row-level security")

    # With that out of the way, an owner who is no superuser can do everything.
    pair.hot.execute("ALTER TABLE jan NO FORCE ROW LEVEL SECURITY")
    pair.cold.execute(ROWS)
    drop(tiering, "jan")
    assert tiering.untier_chunk("jan") == 10
    tiering.uninstall()


def test_the_hot_database_is_no_cold_store(pair):
    tiering = pair.start()
    mirror = pair.tiering(cold=f"{pair.hot_dsn}?application_name=other")
    with pytest.raises(tightwire.Error, match="the hot database itself"):
        mirror.add_policy("events", after=DAY, slot=pair.name)
    assert_deferred(mirror, "verification_failed", "the hot database itself")

    pair.cold.execute(
        "DROP TABLE jan; ALTER TABLE events DROP CONSTRAINT events_pkey;"
        "CREATE EXTENSION postgres_fdw;"
        "CREATE SERVER hot FOREIGN DATA WRAPPER postgres_fdw"
        f" OPTIONS (host '127.0.0.1', port '{pair.hot_cluster.port}', dbname '{pair.name}');"
        "CREATE USER MAPPING FOR USER SERVER hot"
        f" OPTIONS (user 'postgres', password '{postgresql_server.PASSWORD}');"
        "CREATE FOREIGN TABLE jan PARTITION OF events"
        " FOR VALUES FROM ('2020-01-01Z') TO ('2020-02-01Z') SERVER hot"
    )
    assert len(rows(pair.cold, "jan")) == 10
    assert_deferred(tiering, "mismatch", "expected 10 rows, found 0")


def test_a_standby_or_a_restored_backup_serves_as_neither_side(pair):
    tiering = pair.start()
    # The copy inherits this, which does not make it a subscriber of the hot database.
    pair.hot.execute(
        f"CREATE SUBSCRIPTION upstream CONNECTION '{pair.cold_dsn}' PUBLICATION other"
        " WITH (connect = false)"
    )
    with postgresql_server.running(backup_of=pair.hot_cluster, standby=True) as copy:
        pair.hot.execute(
            "ALTER SUBSCRIPTION upstream SET (slot_name = NONE); DROP SUBSCRIPTION upstream"
        )
        as_cold = pair.tiering(cold=copy.dsn(pair.name))
        as_hot = Tiering(
            copy.dsn(pair.name), verify=False, consumer=lambda _: ("streaming", "FF/0")
        )
        assert_deferred(as_cold, "verification_failed", "a standby or a copy")
        with pytest.raises(tightwire.Error, match="is a standby"):
            as_hot.run()

        copy.execute("SELECT pg_promote()")
        assert_deferred(as_cold, "verification_failed", "a standby or a copy")
        assert chunk(as_hot, "jan").reason == "unmarked"
        assert {chunk.reason for chunk in as_hot.run()} == {"consumer_missing"}
        as_hot.add_policy("events", after=DAY)
        assert {chunk.reason for chunk in as_hot.run()} == {"consumer_ahead"}
    drop(tiering, "jan")


def test_a_subscriber_cloned_from_the_hot_cluster_serves(pair):
    pair.hot.execute(
        f"{EVENTS}; {ROWS}; CREATE PUBLICATION pub FOR ALL TABLES WITH ({NO_TRUNCATE})"
    )
    with (
        postgresql_server.running(backup_of=pair.hot_cluster) as clone,
        clone.connect(pair.name) as cold,
    ):
        cold.execute(
            f"CREATE SUBSCRIPTION sub CONNECTION '{pair.hot_dsn}' PUBLICATION pub"
            f" WITH (slot_name = {pair.name}, copy_data = false)"
        )
        pair.hot.execute("INSERT INTO events VALUES (11, '2020-01-20Z')")
        tiering = pair.manage(cold=clone.dsn(pair.name))
        drop(tiering, "jan")
        cold.execute("DROP SUBSCRIPTION sub")
        assert tiering.untier_chunk("jan") == 11


def test_a_cold_store_that_cannot_be_read_defers(pair):
    tiering = pair.start()
    wrong = pair.tiering(cold=pair.cold_dsn.replace(postgresql_server.PASSWORD, "hunter2"))
    assert_deferred(wrong, "verification_failed", "password authentication failed")
    assert "hunter2" not in repr(wrong.status())
    stranger = pair.tiering(cold=pair.cold_cluster.dsn(pair.name, pair.role()))
    assert_deferred(stranger, "verification_failed", "cold store: permission denied")
    pair.cold.execute("ALTER TABLE events DROP note")
    assert_deferred(tiering, "verification_failed", "note does not exist")
    pair.cold.execute("DROP TABLE events")
    assert_deferred(tiering, "verification_failed", "neither a table public.events")


def test_rows_that_a_crash_of_the_cold_store_would_lose_are_flushed_before_the_drop(pair):
    pair.both(EVENTS)
    pair.hot.execute(ROWS)
    pair.subscribe(copy=False)
    reader = pair.role()
    pair.cold.execute(
        f"GRANT SELECT ON events TO {reader};"
        f"ALTER ROLE {reader} SET default_transaction_read_only = on;"
        f"ALTER ROLE {reader} SET synchronous_commit = off"
    )
    tiering = pair.manage(cold=pair.cold_cluster.dsn(pair.name, reader))
    flusher = value(pair.cold, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'")
    wait_until(lambda: stop_while_idle(pair.cold, flusher))
    try:
        # A first copy commits in this way.
        pair.cold.execute(f"SET synchronous_commit = off; {ROWS}")
        copied = value(pair.cold, "SELECT pg_current_wal_insert_lsn()")
        drop(tiering, "jan")
        assert value(pair.cold, "SELECT pg_current_wal_flush_lsn() >= %s", copied)
    finally:
        os.kill(flusher, signal.SIGCONT)


def stop_while_idle(connection, pid):
    """Stopped at work, the log's writer would keep a lock that commits need."""
    os.kill(pid, signal.SIGSTOP)
    activity = value(connection, "SELECT wait_event_type FROM pg_stat_activity WHERE pid = %s", pid)
    if activity != "Activity":
        os.kill(pid, signal.SIGCONT)
    return activity == "Activity"


def test_a_lock_on_the_cold_side_defers_only_its_own_chunk(pair):
    tiering = pair.start()
    with pair.cold.transaction():
        pair.cold.execute("LOCK jan, live")
        assert_deferred(tiering, "verification_failed", "lock timeout")
        drop(tiering, "feb")


def test_only_true_from_a_callback_drops(pair):
    pair.start()
    assert_deferred(pair.tiering(cold=lambda _: False), "mismatch", "returned False")
    assert_deferred(pair.tiering(cold=lambda _: "no"), "verification_failed", "found str")
    assert_deferred(pair.tiering(cold=lambda _: 1 / 0), "verification_failed", "ZeroDivisionError")
    seen = []
    drop(pair.tiering(cold=lambda chunk: seen.append(chunk) is None), "jan")
    assert (seen[0].name, seen[0].table, seen[0].rows) == ("public.jan", "public.events", 10)
    assert seen[0].lower == datetime(2020, 1, 1, tzinfo=UTC)
    assert seen[0].upper == datetime(2020, 2, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("kind", "lower", "upper"),
    [
        ("date", "MINVALUE", date(2020, 2, 1)),
        ("timestamp", "'-infinity'", datetime(2020, 2, 1)),
        ("timestamptz(3)", "'0044-03-15 BC'", datetime(2020, 2, 1, tzinfo=UTC)),
    ],
)
def test_each_kind_of_key(pair, kind, lower, upper):
    pair.both(
        f"SET TimeZone = UTC; CREATE TABLE events (id int, at {kind}) PARTITION BY RANGE (at);"
        f"CREATE TABLE jan PARTITION OF events FOR VALUES FROM ({lower}) TO ('2020-02-01');"
        "CREATE TABLE live PARTITION OF events FOR VALUES FROM ('2020-02-01') TO (MAXVALUE)"
    )
    pair.subscribe(copy=False)
    pair.hot.execute(
        "INSERT INTO events VALUES (1, '2020-01-31'), (1, '2020-01-31'), (2, '2020-02-01')"
    )
    tiering, expected = pair.manage(), rows(pair.hot, "events")
    drop(tiering, "jan")
    assert (chunk(tiering, "jan").lower, chunk(tiering, "jan").upper) == (None, upper)
    assert tiering.untier_chunk("jan") == 2
    assert rows(pair.hot, "events") == expected


def test_sub_partitions_are_watched_dropped_and_restored_as_one(pair):
    pair.both(
        f"{EVENTS}; DROP TABLE jan; CREATE TABLE jan PARTITION OF events"
        " FOR VALUES FROM ('2020-01-01Z') TO ('2020-02-01Z') PARTITION BY LIST (id);"
        "CREATE TABLE jan_1 PARTITION OF jan FOR VALUES IN (1);"
        "CREATE TABLE jan_rest PARTITION OF jan DEFAULT;"
        "ALTER TABLE jan_1 REPLICA IDENTITY FULL"
    )
    pair.subscribe(copy=False)
    pair.hot.execute(ROWS)
    tiering = pair.manage()
    with pytest.raises(tightwire.Error, match="not a partition of a table that has a policy"):
        tiering.tier_chunk("jan_1")
    pair.hot.execute("UPDATE jan_1 SET note = 'new'")
    assert chunk(tiering, "jan").reason == "dirty"
    pair.hot.execute("CREATE TABLE jan_99 PARTITION OF jan FOR VALUES IN (99)")
    assert chunk(tiering, "jan").reason == "changed"

    layout = """(
        SELECT relname, parentrelid::text, pg_get_expr(relpartbound, 0), relreplident,
            relpersistence
        FROM pg_partition_tree('jan') JOIN pg_class ON oid = relid
    ) layout"""
    before = rows(pair.hot, layout), rows(pair.hot, "jan_1")
    drop(tiering, "jan")
    assert not pair.exists("jan_1")
    assert tiering.untier_chunk("jan") == 10
    assert (rows(pair.hot, layout), rows(pair.hot, "jan_1")) == before


@pytest.mark.parametrize(
    ("cold_tables", "publication"),
    [
        (EVENTS, f"FOR TABLE events WITH ({NO_TRUNCATE})"),
        (FLAT_EVENTS, VIA_ROOT),
        (
            ";".join(f"CREATE TABLE {name} ({COLUMNS})" for name in ("jan", "feb", "live")),
            f"FOR TABLES IN SCHEMA public WITH ({NO_TRUNCATE})",
        ),
        (EVENTS, f"FOR ALL TABLES WITH ({NO_TRUNCATE})"),
    ],
    ids=["partitioned", "flat", "leaves", "all tables"],
)
def test_restoring_replicates_nothing_but_later_writes(pair, cold_tables, publication):
    pair.hot.execute(EVENTS)
    pair.cold.execute(cold_tables)
    if "ALL TABLES" in publication:
        Tiering(pair.cold_dsn, verify=False).install()
        pair.tiering().install()
    pair.subscribe(publication, copy=False)
    toasted = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 1000) n)"
    pair.hot.execute(f"{ROWS}; UPDATE jan SET note = {toasted} WHERE id = 1")
    tiering, expected = pair.manage(), rows(pair.hot, "events")
    drop(tiering, "jan")

    pair.hot.execute("SELECT pg_create_logical_replication_slot('spy', 'pgoutput', true)")
    assert tiering.untier_chunk("jan") == 10
    assert rows(pair.hot, "events") == expected
    pair.hot.execute("INSERT INTO events VALUES (11, '2020-01-20Z')")
    pair.catch_up()
    inserts = """
        SELECT count(*) FROM pg_logical_slot_get_binary_changes(
            'spy', NULL, NULL, 'proto_version', '1', 'publication_names', 'pub'
        ) WHERE get_byte(data, 0) = ascii('I')
    """
    assert value(pair.hot, inserts) == 1

    assert [chunk.name for chunk in tiering.run(dry_run=True)] == ["public.feb"]
    assert (chunk(tiering, "jan").state, chunk(tiering, "jan").reason) == ("hot", "held")
    drop(tiering, "jan")
    assert chunk(tiering, "jan").rows == 11


def test_restoring_refuses_what_is_not_as_it_was_dropped(pair):
    tiering = pair.start()
    drop(tiering, "jan")
    drop(tiering, "feb")
    pair.both("ALTER TABLE events ADD extra int DEFAULT 7")
    assert tiering.untier_chunk("feb") == 10

    for change, message in [
        ("UPDATE jan SET note = '' WHERE id = 1", "its values differ"),
        ("DELETE FROM jan WHERE id = 1", "expected 10 rows, found 9"),
    ]:
        pair.cold.execute(change)
        with pytest.raises(tightwire.DataError, match=message):
            tiering.untier_chunk("jan")
        assert not pair.exists("jan")
    assert tiering.untier_chunk("jan", allow_changed=True) == 9
    with pytest.raises(tightwire.DataError, match="there is no tiered chunk 'jan'"):
        tiering.untier_chunk("jan")


def test_a_partition_created_again_is_not_taken_for_the_tiered_one(pair):
    tiering = pair.start()
    drop(tiering, "jan")
    assert tiering.tier_chunk("jan") is True
    pair.hot.execute(
        "CREATE TABLE jan PARTITION OF events FOR VALUES FROM ('2020-01-01Z') TO ('2020-02-01Z');"
        "INSERT INTO jan VALUES (11, '2020-01-20Z')"
    )
    pair.manage()
    assert_deferred(tiering, "mismatch", "expected 1 rows, found 11")
    with pytest.raises(tightwire.Error, match='"jan" already exists'):
        tiering.untier_chunk("jan")
    assert len(rows(pair.hot, "jan")) == 1


@pytest.mark.parametrize(
    "swap",
    [
        "ALTER TABLE jan RENAME TO x; ALTER TABLE live RENAME TO jan",
        "ALTER TABLE events DETACH PARTITION jan",
        "DELETE FROM tightwire_tiering.policy",
    ],
)
def test_nothing_is_dropped_if_the_chunk_is_swapped_during_verification(pair, swap):
    tiering = pair.start(cold=lambda _: bool(pair.hot.execute(swap)))
    tables = "SELECT array_agg(oid ORDER BY oid) FROM pg_class WHERE relkind = 'r'"
    before = value(pair.hot, tables)
    with contextlib.suppress(tightwire.DataError):
        assert tiering.tier_chunk("jan") is False
    assert value(pair.hot, tables) == before
