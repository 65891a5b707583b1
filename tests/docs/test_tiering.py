"""The examples in docs/tiering.md, on two real PostgreSQL clusters and a real ClickHouse."""

import re
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from support import clickhouse_server, vectors
from support.examples import examples, run_examples
from support.paths import ROOT
from support.tiering import DAY, chunk, drop, rows, wait_until
from tightwire.tiering import Tiering

pytest_plugins = ["support.tiering_fixtures"]

PAGE = "docs/tiering.md"
FEED_COLUMNS = "_peerdb_is_deleted Int8, _peerdb_version Int64"
ENGINE = "ReplacingMergeTree(_peerdb_version) ORDER BY id"


def addresses(pair):
    return {
        "postgresql://hot/shop": pair.hot_dsn,
        "postgresql://cold/shop": pair.cold_dsn,
        "archive": pair.name,
    }


@pytest.mark.parametrize("language", ["python", "sh"])
def test_examples(pair, tmp_path, clickhouse_url, language):
    # No other session takes a lock here, and the marks are passed, so the first run drops.
    pair.start()
    pair.both("ALTER TABLE jan RENAME TO events_2020_01")
    pair.manage()
    pair.hot.execute(
        "CREATE VIEW feeds AS SELECT 'public.events' AS source, 'streaming' AS state,"
        " confirmed_flush_lsn AS committed_lsn FROM pg_replication_slots"
    )
    replace = addresses(pair) | {
        "http://localhost:8123": clickhouse_url,
        "python -m": f"{sys.executable} -m",
    }
    printed = run_examples(PAGE, language, tmp_path, replace)
    assert 'tightwire_tiering_pending_chunks{table="public.events"} 0.0' in printed
    assert len(rows(pair.hot, "events_2020_01")) == 10
    assert not pair.exists("feb")


def test_the_dashboard_role_needs_only_the_two_grants(pair):
    pair.start()
    role, (example,) = pair.role(), examples(PAGE, "sql")
    grants, query = example.replace("dashboard", role).split("\n\n")
    pair.hot.execute(grants)
    with pair.hot_cluster.connect(pair.name, role) as dashboard:
        assert dashboard.execute(query).fetchall() == [("public.events", 2, None, None)]
        assert len(rows(dashboard, "tightwire_tiering.status")) == 1


def test_the_cron_line_is_silent_until_the_consumer_stops(pair):
    pair.start()
    (script,) = examples(PAGE, "crontab")
    replace = addresses(pair) | {"*/15 * * * * ": "", "/opt/venv/bin/python": sys.executable}
    for old, new in replace.items():
        script = script.replace(old, new)

    def cron():
        done = subprocess.run(["sh", "-ac", script], capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    assert cron() == (0, "")
    pair.disconnect_subscriber()
    status, mail = cron()
    assert (status, "CONSUMER_DOWN" in mail) == (1, True)


def clickhouse_verifier(url, table):
    (recipe,) = [text for text in examples(PAGE, "python") if "def same_values" in text]
    recipe = recipe.replace("http://localhost:8123", url).replace("FROM events", f"FROM {table}")
    names = {}
    exec(recipe.partition("to_clickhouse =")[0], names)
    return names["same_values"]


def idle_feed(pair, verifier, **policy):
    tiering = Tiering(pair.hot_dsn, cold=verifier, consumer=lambda _: ("streaming", "0/1"))
    tiering.install()
    tiering.add_policy("events", after=DAY, **policy)
    return tiering


def refusal(tiering):
    def has_compared():
        assert tiering.tier_chunk("jan") is False
        return chunk(tiering, "jan").reason == "behind"

    wait_until(has_compared, seconds=10)
    return chunk(tiering, "jan").message


# A column's type on each side, a value as each side writes it, and a nearby ClickHouse value.
TYPES = {
    "note": ("text", "String", r"E'東\t''\\'", r"'東\t\'\\'", "'-'"),
    "a `b\\": ("int", "Int32", "-1", "-1", "1"),
    "flag": ("boolean", "Bool", "true", "true", "false"),
    "day": ("date", "Date32", "'1969-12-31'", "'1969-12-31'", "'1970-01-01'"),
    "uid": ("uuid", "UUID", f"'{'a' * 32}'", f"'{'a' * 32}'", f"'{'b' * 32}'"),
    "price": ("numeric(12, 4)", "Decimal(76, 38)", "100.5", "'100.5'", "'100.5001'"),
    "small": ("real", "Float32", "-0.1", "-0.1", "-0.10000001"),
    "ratio": ("float8", "Float64", "1e20", "1e20", "1.0000000000000002e20"),
    "blob": ("bytea", "String", r"'\x00ff'", r"'\x00\xff'", "''"),
    "doc": ("jsonb", "String", """'{"a":1}'""", """'{"a": 1}'""", "'{}'"),
    "seen": (
        "timestamp",
        "DateTime64(6, 'UTC')",
        *["'1969-12-31 23:59:59.000001'"] * 2,
        "'1969-12-31 23:59:59.000002'",
    ),
}


def test_the_clickhouse_recipe_finds_a_difference_in_any_type(pair, clickhouse_url):
    hot_columns = ", ".join(f'"{name}" {it[0]}' for name, it in TYPES.items())
    pair.hot.execute(
        f"CREATE TABLE events (id bigint, at timestamptz, {hot_columns}) PARTITION BY RANGE (at);"
        "CREATE TABLE jan PARTITION OF events FOR VALUES FROM ('2020-01-01Z') TO ('2020-02-01Z');"
        f"INSERT INTO jan VALUES (1, '2020-01-01Z', {', '.join(it[2] for it in TYPES.values())});"
        "INSERT INTO jan VALUES (2, '2020-01-31 23:59:59.999999Z')"
    )
    escaped = {name: name.replace("\\", "\\\\") for name in TYPES}
    cold_columns = ", ".join(f'"{escaped[name]}" Nullable({it[1]})' for name, it in TYPES.items())
    columns = f"id Int64, at DateTime64(6, 'Asia/Tokyo'), {cold_columns}, {FEED_COLUMNS}"
    with clickhouse_server.table(clickhouse_url, columns, ENGINE) as table:
        versions = iter(range(100))

        def deliver(row_id, at, values, is_deleted=0):
            row = f"{row_id}, toDateTime64('{at}', 6, 'UTC'), {', '.join(values)}"
            insert = f"INSERT INTO {table} VALUES ({row}, {is_deleted}, {next(versions)})"
            clickhouse_server.query(clickhouse_url, insert)

        right, nulls = {name: it[3] for name, it in TYPES.items()}, ["NULL"] * len(TYPES)
        tiering = idle_feed(pair, clickhouse_verifier(clickhouse_url, table))
        assert refusal(tiering).endswith("expected 2 rows, found 0")
        deliver(2, "2020-01-31 23:59:59.999999", nulls)
        deliver(3, "2020-02-01 00:00:00", nulls)
        for name, it in TYPES.items():
            deliver(1, "2020-01-01 00:00:00", (right | {name: it[4]}).values())
            assert refusal(tiering).endswith(f"in the column {name!r}")
        deliver(4, "2020-01-02 00:00:00", nulls)
        deliver(1, "2020-01-01 00:00:00", right.values())
        assert refusal(tiering).endswith("expected 2 rows, found 3")
        deliver(4, "2020-01-02 00:00:00", nulls, is_deleted=1)
        drop(tiering, "jan")


END = int(datetime(2020, 2, 1, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    ("hot_type", "cold_type", "inside", "end", "epoch"),
    [
        ("date", "Date32", "'2020-01-31'", "'2020-02-01'", None),
        ("bigint", "Int64", END - 1, END, "seconds"),
    ],
)
def test_the_clickhouse_recipe_takes_other_keys(
    pair, clickhouse_url, hot_type, cold_type, inside, end, epoch
):
    pair.hot.execute(
        f"CREATE TABLE events (id int, at {hot_type}) PARTITION BY RANGE (at);"
        f"CREATE TABLE jan PARTITION OF events FOR VALUES FROM (MINVALUE) TO ({end});"
        f"INSERT INTO jan SELECT n, {inside} FROM generate_series(1, 1000) n"
    )
    columns = f"id Int32, at {cold_type}, {FEED_COLUMNS}"
    with clickhouse_server.table(clickhouse_url, columns, ENGINE) as table:
        fill = f"INSERT INTO {table} (id, at) SELECT number, if(number = 0, {end}, {inside})"
        clickhouse_server.query(clickhouse_url, f"{fill} FROM numbers(1001)")
        (dropped,) = idle_feed(pair, clickhouse_verifier(clickhouse_url, table), epoch=epoch).run()
        assert (dropped.state, dropped.rows) == ("tiered", 1000)


def test_every_reason_is_explained():
    explained = set(re.findall(r"`(\w+)`", (ROOT / PAGE).read_text(encoding="utf-8")))
    assert {case["reason"] for case in vectors.load("tiering", "gate")} - explained == {None}
