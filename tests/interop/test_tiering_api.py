"""Installing, policies, status, the consumer callback, bad input and the command."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from prometheus_client import CollectorRegistry
from psycopg import sql

import tightwire
from support import postgresql_server
from support.process import run
from support.tiering import CENTURY, DAY, EVENTS, NO_TRUNCATE, chunk, command, drop, rows, value
from tightwire.tiering import Policy, Tiering

pytest_plugins = ["support.tiering_fixtures"]

TRIGGERS = "SELECT count(*) FROM pg_trigger WHERE tgname = 'tightwire_tiering'"


def refused(message):
    return pytest.raises(tightwire.Error, match=message)


def test_install_is_idempotent_and_uninstall_leaves_only_the_users_tables(pair):
    with refused("not installed in this database: run install"):
        pair.tiering().status()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: pair.tiering().install(), range(3)))
    tiering = pair.start()
    before = tiering.status()[0].chunks
    tiering.install()
    assert tiering.status()[0].chunks == before

    pair.hot.execute("CREATE VIEW mine AS SELECT * FROM tightwire_tiering.policy")
    with refused("view public.mine depends on"):
        tiering.uninstall()
    pair.hot.execute("DROP VIEW mine")
    tiering.uninstall()
    tiering.uninstall()
    assert value(pair.hot, "SELECT to_regnamespace('tightwire_tiering')") is None
    assert (value(pair.hot, TRIGGERS), len(rows(pair.hot, "events"))) == (0, 20)


def test_policies_and_records_survive_a_dump_but_marks_do_not(pair):
    tiering = pair.start()
    drop(tiering, "jan")
    pair.hot.execute(f"CREATE DATABASE {pair.name}_copy")
    copy_dsn = pair.hot_cluster.dsn(f"{pair.name}_copy")
    dump = run([postgresql_server.program("pg_dump"), "--format=custom", pair.hot_dsn])
    run([postgresql_server.program("pg_restore"), f"--dbname={copy_dsn}"], input=dump)

    copy = Tiering(copy_dsn, cold=pair.cold_dsn)
    assert copy.show_policy() == tiering.show_policy()
    assert chunk(copy, "feb").reason == "unmarked"
    assert [chunk.reason for chunk in copy.run()] == ["consumer_missing"]
    assert copy.untier_chunk("jan") == 10


def test_a_foreign_or_newer_schema_is_left_alone(pair):
    tiering = pair.tiering()
    pair.hot.execute("CREATE SCHEMA tightwire_tiering")
    with refused("install did not create it"):
        tiering.uninstall()
    pair.hot.execute("CREATE FUNCTION tightwire_tiering.version() RETURNS int RETURN 99")
    for call in (tiering.install, tiering.uninstall, tiering.run):
        with refused("found 99: upgrade tightwire"):
            call()


def test_policies(pair):
    tiering = pair.start()
    assert tiering.show_policy() == [Policy("public.events", DAY, pair.name)]
    assert tiering.show_policy("jan") == []
    pair.hot.execute("ALTER TABLE events DETACH PARTITION feb; UPDATE feb SET note = ''")
    pair.hot.execute("ALTER TABLE events RENAME TO renamed")
    tiering.add_policy("renamed", after=CENTURY, slot=pair.name)
    assert tiering.run() == []
    assert value(pair.hot, TRIGGERS) == 1
    assert (tiering.remove_policy("renamed"), tiering.remove_policy("renamed")) == (True, False)
    assert (tiering.show_policy(), tiering.run(), value(pair.hot, TRIGGERS)) == ([], [], 0)
    assert (
        rows(pair.hot, "tightwire_tiering.mark") == rows(pair.hot, "tightwire_tiering.dirty") == []
    )


def test_bad_input_changes_nothing(pair):
    pair.both(EVENTS)
    pair.subscribe("FOR TABLE jan", copy=False)
    pair.hot.execute(
        "CREATE TABLE plain (at date);"
        "CREATE TABLE by_id (id int) PARTITION BY RANGE (id);"
        "CREATE TABLE by_list (at date) PARTITION BY LIST (at);"
        "CREATE TABLE by_two (at date, id int) PARTITION BY RANGE (at, id);"
        "CREATE TABLE by_call (at date) PARTITION BY RANGE ((at + 1));"
        "CREATE TABLE years (at date) PARTITION BY RANGE (at);"
        "CREATE TABLE months PARTITION OF years DEFAULT PARTITION BY RANGE (at);"
        "SELECT pg_create_physical_replication_slot('physical', false, true)"
    )
    tiering = pair.tiering()
    tiering.install()
    remedy = "ALTER PUBLICATION pub SET \\(publish = 'insert, update, delete'\\)"
    for table, after, slot, message in [
        ("plain", DAY, pair.name, "public.plain is not a partitioned table"),
        ("by_id", DAY, pair.name, r"found RANGE \(id\)"),
        ("by_list", DAY, pair.name, r"found LIST \(at\)"),
        ("by_two", DAY, pair.name, r"found RANGE \(at, id\)"),
        ("by_call", DAY, pair.name, "found RANGE"),
        ("Years", DAY, pair.name, "there is no table 'Years'"),
        ("years\0", DAY, pair.name, "expected a table's name"),
        ("." * 10**6, DAY, pair.name, "expected a table's name"),
        ("years", DAY, "nope", f"no logical replication slot 'nope'.*found {pair.name}"),
        ("years", DAY, "physical", "no logical replication slot"),
        ("years", DAY, None, "expected a slot, or a consumer callback"),
        ("years", -DAY, pair.name, "expected after from 0"),
        ("years", timedelta.max, pair.name, "expected after from 0"),
        ("events", DAY, pair.name, remedy),
    ]:
        with pytest.raises(tightwire.DataError, match=message):
            tiering.add_policy(table, after=after, slot=slot)
    assert tiering.show_policy() == []

    tiering.add_policy("years", after=DAY, slot=pair.name)
    with refused("shares rows with public.years"):
        tiering.add_policy("months", after=DAY, slot=pair.name)
    with refused("public.events has no policy"):
        tiering.run("events")
    with refused("public.jan is not a partition of a table that has a policy"):
        tiering.tier_chunk("jan")
    with refused("there is no table 'nope'"):
        tiering.tier_chunk("nope")


def test_a_missing_privilege_is_named(pair):
    role = pair.role()
    stranger = Tiering(pair.hot_cluster.dsn(pair.name, role), cold=pair.cold_dsn)
    with refused("permission denied for database"):
        stranger.install()
    tiering = pair.start(verify=False)
    with refused("permission denied for schema tightwire_tiering"):
        stranger.run()
    pair.hot.execute(
        f"GRANT USAGE ON SCHEMA tightwire_tiering TO {role};"
        f"GRANT ALL ON ALL TABLES IN SCHEMA tightwire_tiering TO {role};"
        f"GRANT SELECT ON jan, feb TO {role}"
    )
    with refused(f"'{role}' must own public.events"):
        stranger.add_policy("events", after=DAY, slot=pair.name)
    with refused("permission denied for table jan") as raised:
        stranger.tier_chunk("jan")
    assert pickle.loads(pickle.dumps(raised.value)).code == "SERVER_ERROR"
    assert [chunk.reason for chunk in stranger.run()] == ["failed", "failed"]
    assert (tiering.status()[0].tiered, len(rows(pair.hot, "events"))) == (0, 20)


def test_a_refused_password_is_not_shown(pair):
    dsn = pair.hot_dsn.replace(postgresql_server.PASSWORD, "hunter2")
    with refused("CONNECTION_FAILED: hot database: .*authentication failed") as raised:
        Tiering(dsn, verify=False).status()
    assert raised.value.__context__ is None
    assert "hunter2" not in str(raised.value)


def test_names_stay_names(pair):
    schema, table, partition, key = 'My.Schema"', "Ev'ents; %s {x}", "Jan.%(x)s\x1b[0m é", 'At"%'
    parent, child = sql.Identifier(schema, table), sql.Identifier(schema, partition)
    create = """
        CREATE SCHEMA {0}; CREATE TABLE {1} (id int, {3} date) PARTITION BY RANGE ({3});
        CREATE TABLE {2} PARTITION OF {1} FOR VALUES FROM ('2020-01-01') TO ('2020-02-01')
    """
    pair.both(sql.SQL(create).format(sql.Identifier(schema), parent, child, sql.Identifier(key)))
    pair.subscribe(f"FOR TABLE {parent.as_string()} WITH ({NO_TRUNCATE})", copy=False)
    pair.hot.execute(sql.SQL("INSERT INTO {} VALUES (1, '2020-01-02')").format(parent))
    tiering = pair.manage(f"{schema}.{table}")
    assert tiering.show_policy(parent.as_string())[0].table == parent.as_string()
    assert r"Jan.%(x)s\x1b[0m é" in command(pair, "status").stdout
    drop(tiering, child.as_string())
    assert tiering.untier_chunk(f"{schema}.{partition}") == 1

    pair.hot.execute(
        f'{EVENTS}; CREATE TABLE "Events" (at date) PARTITION BY RANGE (at);'
        'CREATE TABLE "public.events" ()'
    )
    assert tiering.add_policy("Events", after=DAY, slot=pair.name).table == 'public."Events"'
    with refused('could be public."public.events" or public.events'):
        tiering.add_policy("public.events", after=DAY, slot=pair.name)


def test_a_dry_run_verifies_and_changes_nothing(pair):
    tiering = pair.start()
    pair.cold.execute("DELETE FROM feb")
    before = rows(pair.hot, "tightwire_tiering.mark")
    assert [(c.state, c.reason) for c in tiering.run(dry_run=True)] == [
        ("pending", None),
        ("pending", "mismatch"),
    ]
    pair.hot.execute("DELETE FROM jan WHERE id = 1")
    assert tiering.run(dry_run=True)[0].reason == "dirty"
    assert rows(pair.hot, "tightwire_tiering.mark") == before


def test_status_and_metrics(pair):
    tiering, registry = pair.start(), CollectorRegistry()
    registry.register(tiering.collector())

    def metric(name, **labels):
        labels["table"] = "public.events"
        return registry.get_sample_value(f"tightwire_tiering_{name}", labels)

    drop(tiering, "jan")
    assert [metric(name) for name in ("pending_chunks", "tiered_chunks", "caught_up")] == [1, 1, 1]
    with pair.stalled():
        pair.hot.execute("UPDATE feb SET note = 'new'")
        tiering.run()
        (status,) = tiering.status("events")
        assert (status.pending, status.tiered, status.caught_up) == (1, 1, False)
        assert [(chunk.state, chunk.reason) for chunk in status.chunks] == [
            ("tiered", None),
            ("pending", "behind"),
            ("hot", "window_open"),
        ]
        assert (metric("caught_up"), metric("deferred_chunks", reason="behind")) == (0, 1)
        assert metric("lag_bytes") > 0


def test_a_consumer_callback_stands_in_for_the_slot(pair):
    report = None

    def consumer(table):
        assert table == "public.events"
        return report

    pair.start()
    tiering = pair.tiering(consumer=consumer)
    tiering.add_policy("events", after=DAY)
    passed = pair.slot("confirmed_flush_lsn")
    for report, reason in [
        (None, "consumer_missing"),
        ("streaming", "consumer_missing"),
        (("streaming", "nonsense"), "consumer_missing"),
        (("streaming", -1), "consumer_missing"),
        ((True, passed), "consumer_missing"),
        (("streaming", None), "unknown"),
        (("snapshotting", passed), "feed_not_streaming"),
        (("streaming", "FFFF/0"), "consumer_ahead"),
    ]:
        assert (tiering.tier_chunk("jan"), chunk(tiering, "jan").reason) == (False, reason), report
    report = "streaming", 1
    assert chunk(tiering, "jan").reason == "behind"
    report = "STREAMING", passed
    assert pair.tiering().tier_chunk("jan") is False
    drop(tiering, "jan")


def test_the_commands_exit_status(pair):
    pair.start()
    cold = "--cold", pair.cold_dsn
    pair.cold.execute("DELETE FROM feb WHERE id = 1")
    for arguments, status, printed in [
        (["run"], 2, "needs --cold, --verifier or --no-verify"),
        (["add-policy", "events", "--after", "3m", "--slot", pair.name], 2, "such as 30d"),
        (["add-policy", "jan", "--after", "3 days", "--slot", pair.name], 2, "not a partitioned"),
        (["tier-chunk", "feb", *cold], 1, "expected 10 rows, found 9"),
        (["tier-chunk", "feb", "--verifier", "builtins:callable"], 1, "returned False"),
        (["tier-chunk", "feb", "--no-verify", "--lock-timeout", "1min"], 0, "tiered: dropped"),
    ]:
        done = command(pair, *arguments)
        assert (done.returncode, printed in done.stdout + done.stderr) == (status, True), done
    (report,) = json.loads(command(pair, "status", "--json").stdout)
    assert (report["tiered"], report["chunks"][0]["upper"]) == (1, "2020-03-01T00:00:00+00:00")
