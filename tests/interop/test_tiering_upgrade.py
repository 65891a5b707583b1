"""A database that version 1 of the stored schema wrote is upgraded whole."""

import pathlib
from datetime import UTC, datetime

import pytest

import tightwire
from support.tiering import DAY, NO_TRUNCATE, chunk, drop, rows, value
from tightwire.tiering import Policy, Tiering
from tightwire.tiering._database import query_file

pytest_plugins = ["support.tiering_fixtures"]

STORED = (pathlib.Path(__file__).parent / "data" / "tiering_schema_1.sql").read_text("utf-8")
TABLE = """
CREATE TABLE events (
    id bigint, at timestamptz, note text, twice bigint GENERATED ALWAYS AS (id * 2) STORED,
    PRIMARY KEY (id, at)
)"""
PARTITIONS = """
CREATE TABLE apr PARTITION OF events FOR VALUES FROM ('2020-04-01Z') TO ('2020-05-01Z');
CREATE TABLE may PARTITION OF events FOR VALUES FROM ('2020-05-01Z') TO ('2020-06-01Z');
CREATE TABLE live PARTITION OF events FOR VALUES FROM ('2021-01-01Z') TO (MAXVALUE)
"""
ROWS = """
INSERT INTO events SELECT n, make_timestamptz(2020, month, 15, 0, 0, 0, 'UTC'), 'note ' || n
FROM generate_series(1, 10) n, generate_series({}, 5) month
"""


def load_version_1(pair, publication="FOR TABLE events", role="postgres"):
    pair.hot.execute(f"GRANT CREATE ON DATABASE {pair.name} TO {role}")
    pair.hot.execute(f"GRANT CREATE ON SCHEMA public TO {role}; SET ROLE {role}")
    pair.hot.execute(f"{TABLE} PARTITION BY RANGE (at); {PARTITIONS}; {ROWS.format(4)}")
    pair.hot.execute(query_file("schema_1") + STORED.replace("'pair_1'", f"'{pair.name}'"))
    pair.hot.execute("RESET ROLE")
    pair.cold.execute(f"{TABLE}; {ROWS.format(1)}")
    if publication == "FOR ALL TABLES":
        pair.cold.execute(query_file("schema_1"))
    pair.subscribe(f"{publication} WITH ({NO_TRUNCATE}, publish_via_partition_root)", copy=False)


def test_policies_records_and_rights_survive(pair):
    owner, reader = pair.role(), pair.role()
    load_version_1(pair, role=owner)
    pair.hot.execute(
        f"GRANT USAGE ON SCHEMA tightwire_tiering TO {reader};"
        f"GRANT SELECT ON ALL TABLES IN SCHEMA tightwire_tiering TO {reader}"
    )
    tiering = Tiering(pair.hot_cluster.dsn(pair.name, owner), cold=pair.cold_dsn)
    with pytest.raises(tightwire.DataError, match="found 1: run install"):
        tiering.run()

    # The role that upgrades need not be the one that installed.
    pair.tiering().install()
    assert tiering.show_policy() == [Policy("public.events", DAY, pair.name)]
    (status,) = Tiering(pair.hot_cluster.dsn(pair.name, reader), verify=False).status()
    assert [(c.name, c.state, c.reason, c.rows) for c in status.chunks] == [
        ("public.jan", "tiered", None, 10),
        ("public.feb", "tiered", None, None),
        ("public.mar", "tiered", None, 10),
        ("public.apr", "hot", "held", None),
        ("public.may", "pending", "unmarked", None),
        ("public.live", "hot", "window_open", None),
    ]
    assert status.last_run is None
    assert status.last_drop > datetime(2026, 1, 1, tzinfo=UTC)

    # The stored checksum still tells the dropped rows from others.
    pair.cold.execute("UPDATE events SET note = upper(note)")
    with pytest.raises(tightwire.DataError, match="its values differ"):
        tiering.untier_chunk("jan")
    pair.cold.execute("UPDATE events SET note = lower(note)")
    assert [tiering.untier_chunk(name) for name in ("jan", "feb", "mar")] == [10, 10, 10]
    assert rows(pair.hot, "events") == rows(pair.cold, "events")
    assert len(rows(pair.hot, "mar_1")) == 1

    pair.hot.execute("DROP TABLE may")
    assert (tiering.run(), chunk(tiering, "may").state) == ([], "dropped")
    tiering.uninstall()


@pytest.mark.parametrize("published", [False, True])
def test_a_subscriber_to_all_tables_is_upgraded_first_and_keeps_running(pair, published):
    load_version_1(pair, "FOR ALL TABLES")
    tiering = pair.tiering()
    tiering.install(published=published)
    assert value(pair.cold, "SELECT tightwire_tiering.version()") == 2
    pair.cold.execute("ALTER SUBSCRIPTION sub REFRESH PUBLICATION")
    pair.await_first_sync()
    tiering.run()
    pair.catch_up()
    drop(tiering, "may")
    assert tiering.untier_chunk("jan") == 10
    pair.catch_up()
    assert rows(pair.cold, "tightwire_tiering.seen") == []


def test_version_1_can_be_uninstalled(pair):
    pair.hot.execute(query_file("schema_1"))
    pair.tiering().uninstall()
    assert value(pair.hot, "SELECT to_regnamespace('tightwire_tiering')") is None
