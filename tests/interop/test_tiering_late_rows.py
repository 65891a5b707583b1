"""Rows that reach the default partition after their range was tiered."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

import tightwire
from support.tiering import (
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

DEFAULT = "CREATE TABLE rest PARTITION OF events DEFAULT"
FEBRUARY, STRAY = "2020-02-01Z", "2020-06-01Z"


def insert(pair, row_id, at="2020-01-01Z"):
    pair.hot.execute("INSERT INTO events (id, at, note) VALUES (%s, %s, 'late')", [row_id, at])


def tier_january(pair, default=DEFAULT, has_key=True, **options):
    pair.hot.execute(f"{EVENTS}; {default}")
    pair.cold.execute(FLAT_EVENTS)
    if not has_key:
        pair.both("ALTER TABLE events DROP CONSTRAINT events_pkey")
    pair.subscribe(VIA_ROOT, copy=False)
    pair.hot.execute(ROWS)
    tiering = pair.manage(**options)
    drop(tiering, "jan")
    return tiering


def assert_same_on_both_sides(pair, count):
    pair.catch_up()
    assert rows(pair.hot, "events") == rows(pair.cold, "events")
    assert len(rows(pair.hot, "events")) == count


def test_late_rows_are_reported_under_their_own_chunk(pair, caplog):
    tiering = tier_january(pair)
    drop(tiering, "feb")
    insert(pair, 1, STRAY)
    tiering.run()
    assert (tiering.status()[0].late_rows, caplog.text) == (0, "")

    for row_id, at in enumerate(["2020-01-01Z", "2020-01-31 23:59:59.999999Z", FEBRUARY], 11):
        insert(pair, row_id, at)
    assert [(c.reason, c.late_rows) for c in tiering.status()[0].chunks if c.state == "tiered"] == [
        ("late_rows", 2),
        ("late_rows", 1),
    ]
    assert tiering.run() == []
    assert "'public.jan': the default partition has 2 late rows" in caplog.text
    assert value(pair.hot, "SELECT late_rows FROM tightwire_tiering.status") == 3
    with pair.hot.transaction():
        pair.hot.execute("LOCK rest")
        assert tiering.status()[0].late_rows is None


@pytest.mark.parametrize("verify", [True, False])
@pytest.mark.parametrize("delivered", [0, 1, 2])
def test_a_restore_takes_late_rows_in_whether_or_not_they_were_delivered(pair, delivered, verify):
    tiering = tier_january(pair, verify=verify)
    insert(pair, 1, STRAY)
    for n in range(delivered):
        insert(pair, 11 + n)
    pair.catch_up()
    with pair.stalled():
        for n in range(delivered, 2):
            insert(pair, 11 + n)
        assert tiering.untier_chunk("jan") == 12
    assert [row[0] for row in rows(pair.hot, "rest")] == [1]
    assert tiering.status()[0].late_rows == 0

    # The default partition replicates as before.
    insert(pair, 2, STRAY)
    assert_same_on_both_sides(pair, 25)
    drop(pair.tiering(), "jan")


def test_equal_rows_are_neither_merged_nor_doubled(pair):
    tiering = tier_january(pair, has_key=False)
    again = "INSERT INTO events VALUES (1, '2020-01-15Z', 'note 1')"
    pair.hot.execute(again)
    pair.catch_up()
    pair.disconnect_subscriber()
    pair.hot.execute(again)
    # One of the two late copies is delivered, and no comparison can tell which rows those are.
    with pytest.raises(tightwire.DataError, match="wait for the consumer"):
        tiering.untier_chunk("jan")
    pair.cold.execute("ALTER SUBSCRIPTION sub ENABLE")
    pair.catch_up()
    assert tiering.untier_chunk("jan") == 12
    assert_same_on_both_sides(pair, 22)


def test_a_failed_restore_leaves_the_late_rows_where_they_are(pair):
    tiering = tier_january(pair)
    insert(pair, 11)
    pair.catch_up()
    with pair.stalled():
        pair.hot.execute("UPDATE events SET note = 'newer' WHERE id = 11")
        with pytest.raises(tightwire.DataError, match="wait for the consumer"):
            tiering.untier_chunk("jan")
        with pytest.raises(tightwire.Error, match="duplicate key"):
            tiering.untier_chunk("jan", allow_changed=True)
    pair.catch_up()
    with pair.hot.transaction(), pytest.raises(tightwire.Error, match="lock timeout"):
        pair.hot.execute("SELECT FROM rest")
        tiering.untier_chunk("jan")
    assert (pair.exists("jan"), len(rows(pair.hot, "rest"))) == (False, 1)

    # The cold store has lost a row and gained the late one, so its count is as at the drop.
    pair.cold.execute("DELETE FROM events WHERE id = 1")
    with pytest.raises(tightwire.DataError, match="expected 10 rows, found 9"):
        tiering.untier_chunk("jan")
    assert tiering.untier_chunk("jan", allow_changed=True) == 10
    assert value(pair.hot, "SELECT note FROM jan WHERE id = 11") == "newer"


def test_a_late_upsert_of_a_tiered_row_is_taken_in_as_the_message_says(pair):
    tiering = tier_january(pair)
    pair.disconnect_subscriber()
    pair.hot.execute(
        "INSERT INTO events VALUES (1, '2020-01-15Z', 'replaced')"
        " ON CONFLICT (id, at) DO UPDATE SET note = excluded.note"
    )
    with pytest.raises(tightwire.Error, match=r"\(1, 2020-01-15.*delete it in the cold store"):
        tiering.untier_chunk("jan")
    pair.cold.execute("DELETE FROM events WHERE id = 1 AND at = '2020-01-15Z'")
    pair.cold.execute("ALTER SUBSCRIPTION sub ENABLE")
    pair.catch_up()
    assert tiering.untier_chunk("jan", allow_changed=True) == 10
    assert value(pair.hot, "SELECT note FROM jan WHERE id = 1") == "replaced"
    assert_same_on_both_sides(pair, 20)


def test_the_default_partition_keeps_its_definition_and_nothing_sees_the_move(pair):
    tiering = tier_january(
        pair,
        f"""
        {DEFAULT} PARTITION BY HASH (id);
        CREATE TABLE rest_0 PARTITION OF rest FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE rest_1 PARTITION OF rest FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
        CREATE TRIGGER audit AFTER DELETE ON events FOR EACH ROW EXECUTE FUNCTION refuse();
        ALTER TABLE rest_0 ENABLE ALWAYS TRIGGER audit;
        CREATE PUBLICATION named FOR TABLE rest_0 (id, at) WHERE (id > 0), rest_1
            WITH ({NO_TRUNCATE})
        """,
    )
    for row_id in range(11, 17):
        insert(pair, row_id)
    definition = """(
        SELECT relname, relpersistence, tgenabled, pubname, attnames, rowfilter
        FROM pg_class c JOIN pg_trigger ON tgrelid = c.oid
        JOIN pg_publication_tables ON tablename = relname WHERE relname LIKE 'rest%'
    ) definition"""
    before = rows(pair.hot, definition)
    assert len(before) == 2
    pair.hot.execute("SELECT pg_create_logical_replication_slot('spy', 'pgoutput', true)")
    assert tiering.untier_chunk("jan") == 16
    assert (rows(pair.hot, definition), rows(pair.hot, "rest")) == (before, [])
    changes = """
        SELECT count(*) FROM pg_logical_slot_peek_binary_changes(
            'spy', NULL, NULL, 'proto_version', '1', 'publication_names', %s
        ) WHERE chr(get_byte(data, 0)) IN ('I', 'U', 'D', 'T')
    """
    assert [value(pair.hot, changes, name) for name in ("pub", "named")] == [0, 0]
    assert_same_on_both_sides(pair, 26)


def test_an_owner_who_is_no_superuser_keeps_the_late_rows_ignored_values(pair):
    role = pair.role()
    pair.hot.execute(f"ALTER DATABASE {pair.name} OWNER TO {role}")
    owners = [f"ALTER TABLE {it} OWNER TO {role}" for it in ("events", "jan", "feb", "rest")]
    pair.hot.execute(f"{EVENTS}; DROP TABLE live; {DEFAULT}; {';'.join(owners)}")
    pair.cold.execute(FLAT_EVENTS)
    pair.subscribe(VIA_ROOT, copy=False)
    pair.hot.execute(ROWS)
    tiering = Tiering(pair.hot_cluster.dsn(pair.name, role), cold=pair.cold_dsn)
    tiering.install()
    tiering.add_policy("events", DAY, pair.name, ignore_columns=["note"])
    pair.catch_up()
    drop(tiering, "jan")
    insert(pair, 11)
    pair.catch_up()
    pair.cold.execute("UPDATE events SET note = 'cold'")
    assert tiering.untier_chunk("jan") == 11
    assert [row[2] for row in rows(pair.hot, "jan")] == ["cold"] * 10 + ["late"]


def test_no_row_is_lost_or_doubled_while_writers_race_with_restores(pair):
    tiering, committed, done = tier_january(pair), [], threading.Event()

    def write(ids):
        with pair.hot_cluster.connect(pair.name) as writer:
            while not done.wait(0.002):
                row_id = next(ids)
                with contextlib.suppress(psycopg.errors.CheckViolation):
                    writer.execute("INSERT INTO events VALUES (%s, '2020-01-20Z')", [row_id])
                    committed.append(row_id)

    def restores():
        try:
            return tiering.untier_chunk("jan")
        except tightwire.Error as error:
            assert "lock timeout" in error.message, error

    ids = itertools.count(11)
    for _ in range(3):
        done.clear()
        with ThreadPoolExecutor() as pool:
            writers = [pool.submit(write, ids) for _ in range(2)]
            try:
                wait_until(lambda: chunk(tiering, "jan").late_rows)
                wait_until(restores)
            finally:
                done.set()
        for writer in writers:
            writer.result()
        assert [row[0] for row in rows(pair.hot, "jan")] == [*range(1, 11), *sorted(committed)]
        assert rows(pair.hot, "rest") == []
        assert_same_on_both_sides(pair, 20 + len(committed))
        drop(tiering, "jan")


def test_a_late_row_that_stops_a_subscriber_with_the_same_partitions_is_still_taken_in(pair):
    pair.both(f"{EVENTS}; {DEFAULT}")
    pair.subscribe(copy=False)
    pair.hot.execute(ROWS)
    tiering = pair.manage()
    drop(tiering, "jan")
    pair.cold.execute("ALTER SUBSCRIPTION sub SET (disable_on_error = true)")
    insert(pair, 11)
    wait_until(lambda: not value(pair.cold, "SELECT bool_or(subenabled) FROM pg_subscription"))
    assert tiering.untier_chunk("jan") == 11
    assert tiering.tier_chunk("jan") is False
