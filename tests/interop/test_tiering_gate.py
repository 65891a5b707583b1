"""Whatever keeps rows from the cold store also keeps their partition."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.tiering import (
    COLUMNS,
    DAY,
    EVENTS,
    NO_TRUNCATE,
    ROWS,
    chunk,
    drop,
    rows,
    value,
    wait_until,
)

pytest_plugins = ["support.tiering_fixtures"]

LATE = "VALUES (11, '2020-01-20Z', 'late')"
JANUARY = "FOR VALUES FROM ('2020-01-01Z') TO ('2020-02-01Z')"
WRITES = {
    "insert": (f"INSERT INTO events {LATE}", "dirty"),
    "insert into the partition": (f"INSERT INTO jan {LATE}", "dirty"),
    "update": ("UPDATE events SET note = 'new' WHERE id = 1", "dirty"),
    "delete": ("DELETE FROM jan WHERE id = 1", "dirty"),
    "move out": ("UPDATE events SET at = '2021-02-01Z' WHERE at < '2020-02-01Z'", "dirty"),
    "move in": ("UPDATE events SET at = '2020-01-20Z' WHERE at = '2020-02-15Z'", "dirty"),
    "upsert": (
        "INSERT INTO events VALUES (1, '2020-01-15Z')"
        " ON CONFLICT (id, at) DO UPDATE SET note = 'new'",
        "dirty",
    ),
    "merge": (
        "MERGE INTO events USING (SELECT 1 AS n) s ON id = n WHEN MATCHED THEN DELETE",
        "dirty",
    ),
    "replica role": (
        f"SET LOCAL session_replication_role = replica; INSERT INTO events {LATE}",
        "dirty",
    ),
    "truncate": ("TRUNCATE jan", "changed"),
    "truncate the parent": ("TRUNCATE events", "changed"),
    "trigger switched off": (
        f"ALTER TABLE jan DISABLE TRIGGER ALL; INSERT INTO jan {LATE};"
        "ALTER TABLE jan ENABLE ALWAYS TRIGGER tightwire_tiering",
        "changed",
    ),
    "trigger dropped": (
        f"DROP TRIGGER tightwire_tiering ON jan; INSERT INTO jan {LATE}",
        "changed",
    ),
    "detached and attached": (
        "ALTER TABLE events DETACH PARTITION jan;"
        f"ALTER TABLE events ATTACH PARTITION jan {JANUARY}",
        "changed",
    ),
    "rewritten": ("ALTER TABLE events ALTER note TYPE text USING upper(note)", "changed"),
    "column added": ("ALTER TABLE events ADD extra int DEFAULT 7", "changed"),
    "created again": (
        f"DROP TABLE jan; CREATE TABLE jan PARTITION OF events {JANUARY}; INSERT INTO jan {LATE}",
        "unmarked",
    ),
}


def assert_deferred(pair, tiering, reason, name="jan"):
    before = rows(pair.hot, name)
    assert tiering.tier_chunk(name) is False
    assert rows(pair.hot, name) == before
    assert chunk(tiering, name).reason == reason


@pytest.mark.parametrize("path", WRITES)
def test_a_write_after_the_mark_defers_even_without_verification(pair, path):
    statements, reason = WRITES[path]
    tiering = pair.start(verify=False)
    assert chunk(tiering, "jan").reason is None
    with pair.stalled():
        pair.hot.execute(statements)
        assert chunk(tiering, "jan").reason == reason
        assert_deferred(pair, tiering, "behind")


def test_a_copy_by_a_role_without_rights_is_recorded_and_then_tiered(pair):
    tiering, role = pair.start(), pair.role()
    pair.hot.execute(f"GRANT INSERT ON events TO {role}")
    with pair.stalled(), pair.hot_cluster.connect(pair.name, role) as writer:
        # Nothing in the writer's search path is used with the trigger's rights.
        writer.execute("CREATE TEMP TABLE dirty (); SET search_path = pg_temp, public")
        with writer.cursor().copy("COPY events FROM STDIN") as copy:
            copy.write_row((11, "2020-01-20Z", "late"))
        assert chunk(tiering, "jan").reason == "dirty"
        assert_deferred(pair, tiering, "behind")
    drop(tiering, "jan")
    assert len(rows(pair.cold, "jan")) == 11


@pytest.mark.parametrize("is_marked", [False, True])
@pytest.mark.parametrize("is_prepared", [False, True])
def test_a_transaction_in_flight_defers(pair, is_marked, is_prepared):
    tiering = pair.start(verify=False)
    if not is_marked:
        pair.hot.execute("DROP TRIGGER tightwire_tiering ON jan; TRUNCATE tightwire_tiering.mark")
    with pair.hot_cluster.connect(pair.name) as writer:
        writer.execute(f"BEGIN; INSERT INTO jan {LATE}")
        if is_prepared:
            writer.execute("PREPARE TRANSACTION 'late'")
        reasons = {chunk.name: chunk.reason for chunk in tiering.run()}
        with pair.stalled():
            writer.execute("COMMIT PREPARED 'late'" if is_prepared else "COMMIT")
            assert reasons["public.jan"] == "locked"
            assert_deferred(pair, tiering, "behind")


def test_a_marked_chunk_is_dropped_while_the_subscriber_is_stuck_behind_hot_writes(pair):
    tiering = pair.start()
    expected = rows(pair.hot, "jan")
    with pair.stalled():
        pair.hot.execute("INSERT INTO events SELECT n, now() FROM generate_series(1, 1000) n")
        drop(tiering, "jan")
        assert rows(pair.cold, "live") == []
        assert tiering.status()[0].lag_bytes > 50_000
    assert not pair.exists("jan")
    assert rows(pair.cold, "jan") == expected


@pytest.mark.parametrize("marks_again", [False, True])
def test_a_write_during_verification_voids_it(pair, marks_again):
    def verify_while_writing(_chunk):
        pair.hot.execute(f"INSERT INTO jan {LATE}")
        if marks_again:
            wait_until(
                lambda: not rival.tier_chunk("jan") and chunk(rival, "jan").reason != "dirty"
            )
            pair.catch_up()
        return True

    tiering, rival = pair.start(cold=verify_while_writing), pair.tiering(cold=lambda _: False)
    assert tiering.tier_chunk("jan") is False
    assert len(rows(pair.hot, "jan")) == 11


def test_a_write_that_commits_while_the_driver_waits_for_its_lock_is_seen(pair):
    tiering = pair.start(verify=False, lock_timeout=DAY / 1000)
    pair.hot.execute(f"ALTER DATABASE {pair.name} SET default_transaction_isolation = serializable")
    with pair.hot_cluster.connect(pair.name) as writer, ThreadPoolExecutor() as pool:
        with writer.transaction():
            writer.execute(f"INSERT INTO events {LATE}")
            outcome = pool.submit(tiering.tier_chunk, "jan")
            waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype = 'relation'"
            wait_until(lambda: value(pair.hot, waiting))
        assert outcome.result() is False
    assert chunk(tiering, "jan").reason == "dirty"


# Set-ups in which the slot moves on, although rows never went.


def first_sync_unfinished(pair, stack):
    rival = stack.enter_context(pair.cold_cluster.connect(pair.name))
    rival.execute("BEGIN; INSERT INTO jan VALUES (1, '2020-01-15Z')")
    pair.hot.execute(ROWS)
    pair.subscribe(wait=False)


def table_unpublished(pair, _):
    pair.subscribe(f"WITH ({NO_TRUNCATE})")
    pair.hot.execute(ROWS)


def row_filter(pair, _):
    pair.subscribe(f"FOR TABLE jan WHERE (id > 1) WITH ({NO_TRUNCATE})")
    pair.hot.execute(ROWS)


def column_list(pair, _):
    pair.subscribe(f"FOR TABLE jan (id, at) WITH ({NO_TRUNCATE})")
    pair.hot.execute(ROWS)


def inserts_only(pair, _):
    pair.subscribe("FOR TABLE events WITH (publish = 'insert')", copy=False)
    pair.hot.execute(f"{ROWS}; UPDATE jan SET note = 'new' WHERE id = 1")


def no_first_copy(pair, _):
    pair.hot.execute(ROWS)
    pair.subscribe(copy=False)


def filled_table_attached(pair, _):
    pair.subscribe(copy=False)
    pair.hot.execute(
        f"DROP TABLE jan; CREATE TABLE jan ({COLUMNS}); INSERT INTO jan {LATE};"
        f"ALTER TABLE events ATTACH PARTITION jan {JANUARY}"
    )


def spell_unlogged(pair, _):
    pair.subscribe(copy=False)
    pair.hot.execute(f"ALTER TABLE jan SET UNLOGGED; {ROWS}; ALTER TABLE jan SET LOGGED")


def spell_outside_the_publication(pair, _):
    pair.subscribe(copy=False)
    pair.hot.execute(ROWS)
    pair.hot.execute("ALTER PUBLICATION pub DROP TABLE events")
    pair.hot.execute(f"INSERT INTO jan {LATE}")
    pair.hot.execute("ALTER PUBLICATION pub ADD TABLE events")


def new_partition_without_refresh(pair, _):
    pair.both("DROP TABLE jan")
    pair.subscribe(copy=False)
    pair.both(f"CREATE TABLE jan PARTITION OF events {JANUARY}")
    pair.hot.execute(ROWS)


def slot_created_again(pair, _):
    pair.subscribe(copy=False)
    pair.disconnect_subscriber()
    pair.hot.execute(ROWS)
    pair.hot.execute("SELECT pg_drop_replication_slot(%s)", [pair.name])
    pair.hot.execute("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", [pair.name])
    pair.cold.execute("ALTER SUBSCRIPTION sub ENABLE")


@pytest.mark.parametrize(
    "set_up",
    [
        first_sync_unfinished,
        table_unpublished,
        row_filter,
        column_list,
        inserts_only,
        no_first_copy,
        filled_table_attached,
        spell_unlogged,
        spell_outside_the_publication,
        new_partition_without_refresh,
        slot_created_again,
    ],
)
def test_verification_catches_what_the_slot_hides(pair, set_up):
    pair.both(EVENTS)
    with contextlib.ExitStack() as stack:
        set_up(pair, stack)
        tiering = pair.manage()
        assert chunk(tiering, "jan").reason == "unverified"
        assert_deferred(pair, tiering, "mismatch")


def test_an_unlogged_partition_defers_even_without_verification(pair):
    tiering = pair.start(verify=False)
    pair.hot.execute(f"ALTER TABLE jan SET UNLOGGED; INSERT INTO jan {LATE}")
    assert_deferred(pair, tiering, "unlogged")


def test_an_idle_lost_or_missing_slot_defers(pair):
    tiering = pair.start(verify=False)
    pair.disconnect_subscriber()
    assert_deferred(pair, tiering, "slot_inactive")

    def loses_its_log():
        pair.hot.execute("SELECT pg_logical_emit_message(true, 'test', ''), pg_switch_wal()")
        pair.hot.execute("CHECKPOINT")
        return pair.slot("wal_status") == "lost"

    try:
        pair.hot.execute("ALTER SYSTEM SET max_slot_wal_keep_size = 0")
        pair.hot.execute("SELECT pg_reload_conf()")
        wait_until(loses_its_log)
    finally:
        pair.hot.execute("ALTER SYSTEM RESET max_slot_wal_keep_size")
        pair.hot.execute("SELECT pg_reload_conf()")
    assert_deferred(pair, tiering, "slot_lost")

    pair.hot.execute("SELECT pg_drop_replication_slot(%s)", [pair.name])
    assert_deferred(pair, tiering, "consumer_missing")
    assert (tiering.status()[0].caught_up, tiering.status()[0].lag_bytes) == (False, None)


def test_an_unreserved_slot_is_not_lost(pair):
    tiering = pair.start()
    try:
        # No checkpoint may fall between the limit and the drop, or the slot would be lost.
        pair.hot.execute("CHECKPOINT")
        with pair.stalled():
            pair.hot.execute("ALTER SYSTEM SET max_slot_wal_keep_size = 0")
            pair.hot.execute("SELECT pg_reload_conf()")
            wait_until(lambda: value(pair.hot, "SHOW max_slot_wal_keep_size") == "0")
            for _ in range(2):
                pair.hot.execute("SELECT pg_logical_emit_message(true, 't', ''), pg_switch_wal()")
            assert pair.slot("wal_status") == "unreserved"
            assert tiering.status()[0].consumer_problem is None
            drop(tiering, "jan")
    finally:
        pair.hot.execute("ALTER SYSTEM RESET max_slot_wal_keep_size")
        pair.hot.execute("SELECT pg_reload_conf()")


def test_publishing_truncate_later_defers(pair):
    tiering = pair.start()
    pair.hot.execute("CREATE PUBLICATION other FOR TABLES IN SCHEMA public")
    assert_deferred(pair, tiering, "publishes_truncate")


@pytest.mark.parametrize(
    "dependent",
    [
        "VIEW dependent AS SELECT * FROM jan",
        "MATERIALIZED VIEW dependent AS SELECT count(*) FROM jan",
        "TABLE dependent (id bigint, at timestamptz, FOREIGN KEY (id, at) REFERENCES events)",
        "TABLE dependent (copy jan)",
    ],
)
def test_nothing_that_depends_on_a_chunk_goes_with_it(pair, dependent):
    pair.both(EVENTS)
    pair.hot.execute(f"CREATE {dependent}")
    pair.subscribe(copy=False)
    assert_deferred(pair, pair.manage(), "has_dependents")
    assert pair.exists("dependent")


def test_a_view_of_the_parent_and_an_outgoing_key_do_not_defer_but_a_cascade_does(pair):
    pair.both(EVENTS)
    pair.hot.execute(
        "CREATE VIEW recent AS SELECT * FROM events;"
        "CREATE TABLE owners AS SELECT generate_series(1, 10)::bigint AS id;"
        "ALTER TABLE owners ADD PRIMARY KEY (id);"
        "ALTER TABLE events ADD FOREIGN KEY (id) REFERENCES owners ON DELETE CASCADE"
    )
    pair.subscribe(copy=False)
    pair.hot.execute(ROWS)
    tiering = pair.manage()
    pair.hot.execute("DELETE FROM owners WHERE id = 1")
    assert chunk(tiering, "jan").reason == "dirty"
    drop(tiering, "jan")
    assert len(rows(pair.hot, "recent")) == 9


def test_default_unbounded_and_young_partitions_stay(pair):
    tiering = pair.start(verify=False)
    pair.hot.execute(
        "CREATE TABLE rest PARTITION OF events DEFAULT; DROP TABLE live;"
        "CREATE TABLE young PARTITION OF events FOR VALUES FROM ('2021-01-01Z') TO (now());"
        "CREATE TABLE soon PARTITION OF events FOR VALUES FROM (now()) TO ('9000-01-01Z');"
        "CREATE TABLE far PARTITION OF events FOR VALUES FROM ('9000-01-01Z') TO ('infinity');"
        "CREATE TABLE last PARTITION OF events FOR VALUES FROM ('infinity') TO (MAXVALUE)"
    )
    assert_deferred(pair, tiering, "default_partition", "rest")
    assert_deferred(pair, tiering, "not_due", "young")
    for name in ("soon", "far", "last"):
        assert_deferred(pair, tiering, "window_open", name)
    assert [chunk.name for chunk in tiering.run()] == ["public.jan", "public.feb"]
    wait_until(lambda: tiering.run() == [])
    triggers = "SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgname = 'tightwire_tiering'"
    assert pair.hot.execute(triggers).fetchall() == [("young",)]
