"""Integer keys, ignored columns, and the columns that a mismatch names."""

import time

import pytest

import tightwire
from support.tiering import DAY, EVENTS, ROWS, VIA_ROOT, chunk, command, drop, rows, value
from tightwire.tiering import Policy

pytest_plugins = ["support.tiering_fixtures"]


def mismatch(tiering):
    assert tiering.tier_chunk("jan") is False
    assert chunk(tiering, "jan").reason == "mismatch"
    return chunk(tiering, "jan").message


@pytest.mark.parametrize(
    ("kind", "epoch", "per_second"),
    [
        ("integer", "seconds", 1),
        ("bigint", "milliseconds", 10**3),
        ("bigint", "microseconds", 10**6),
        ("bigint", "nanoseconds", 10**9),
    ],
)
def test_an_integer_key_counts_in_its_unit(pair, kind, epoch, per_second):
    now, hour = int(time.time()) * per_second, 3600 * per_second
    # 20200101 would also parse as a date.
    ends = ["MINVALUE", -5, 20200101, now - 25 * hour, now - 23 * hour, now + hour, "MAXVALUE"]
    table = f"CREATE TABLE events (at {kind} PRIMARY KEY)"
    pair.hot.execute(f"{table} PARTITION BY RANGE (at)")
    pair.hot.execute("CREATE TABLE rest PARTITION OF events DEFAULT")
    for n in range(6):
        bounds = f"FROM ({ends[n]}) TO ({ends[n + 1]})"
        pair.hot.execute(f"CREATE TABLE p{n} PARTITION OF events FOR VALUES {bounds}")
    pair.cold.execute(table)
    pair.subscribe(VIA_ROOT, copy=False)
    pair.hot.execute("INSERT INTO events SELECT unnest(%s)", [[-6, *ends[1:-1]]])
    tiering = pair.tiering()
    tiering.install()

    other = "nanoseconds" if epoch == "seconds" else "seconds"
    for wrong, message in [(None, "give its epoch"), ("ms", "one of"), (other, f"like {epoch}")]:
        with pytest.raises(tightwire.DataError, match=message):
            tiering.add_policy("events", DAY, pair.name, epoch=wrong)
    assert tiering.show_policy() == []
    assert tiering.add_policy("events", DAY, pair.name, epoch=epoch).epoch == epoch
    pair.catch_up()
    assert value(pair.hot, "SELECT pending FROM tightwire_tiering.status") == 3
    for n in range(3):
        drop(tiering, f"p{n}")
    assert [(c.lower, c.upper, c.reason, c.rows) for c in tiering.status()[0].chunks[:6]] == [
        (None, -5, None, 1),
        (-5, 20200101, None, 1),
        (20200101, ends[3], None, 1),
        (ends[3], ends[4], "not_due", None),
        (ends[4], ends[5], "window_open", None),
        (ends[5], None, "window_open", None),
    ]
    pair.hot.execute("INSERT INTO events VALUES (-7)")
    assert chunk(tiering, "p0").late_rows == 1
    assert [tiering.untier_chunk(f"p{n}") for n in range(3)] == [2, 1, 1]


def test_a_mismatch_names_only_the_columns_that_differ(pair):
    pair.both(f"{EVENTS}; ALTER TABLE events ADD score int")
    pair.subscribe(copy=False)
    pair.hot.execute(ROWS)
    tiering = pair.manage()
    pair.cold.execute("UPDATE jan SET note = 'note ' || 3 - id WHERE id <= 2")
    assert mismatch(tiering).endswith("not the same values in the column 'note'")
    pair.cold.execute("UPDATE jan SET score = 1 WHERE id = 3")
    assert mismatch(tiering).endswith("in the columns 'note', 'score'")
    pair.cold.execute("UPDATE jan SET id = 99 WHERE id = 4")
    assert mismatch(tiering).endswith("in the columns 'id', 'score'")


def test_ignored_columns_neither_block_a_drop_nor_hide_another_difference(pair):
    tiering = pair.start()
    pair.both("ALTER TABLE events ADD added timestamptz DEFAULT now()")
    pair.manage()
    assert mismatch(tiering).endswith("in the column 'added'")

    pair.hot.execute('ALTER TABLE events ADD "hot, only" int DEFAULT 7')
    for options, error, message in [
        ({"ignore_columns": "added"}, TypeError, "a list of names"),
        ({"ignore_columns": ["Added"]}, tightwire.DataError, "no column 'Added'; it has id"),
        ({"ignore_columns": ["at"]}, tightwire.DataError, "partition key 'at' cannot"),
        ({"epoch": "seconds"}, tightwire.DataError, "Leave epoch out"),
    ]:
        with pytest.raises(error, match=message):
            tiering.add_policy("events", DAY, pair.name, **options)
    flags = "--after", "1d", "--slot", pair.name, "--ignore-columns", 'added, "hot, only"'
    assert "ignoring added, hot, only" in command(pair, "add-policy", "events", *flags).stdout
    ignored = "added", "hot, only"
    assert tiering.show_policy() == [Policy("public.events", DAY, pair.name, None, ignored)]
    pair.catch_up()
    pair.cold.execute("UPDATE jan SET note = upper(note)")
    assert mismatch(tiering).endswith("in the column 'note'")
    pair.cold.execute("UPDATE jan SET note = lower(note)")
    drop(tiering, "jan")
    assert tiering.untier_chunk("jan") == 10
    assert rows(pair.hot, "jan") == [(*row, 7) for row in rows(pair.cold, "jan")]


def test_a_generated_column_is_compared_where_the_cold_one_is_plain(pair):
    pair.both(EVENTS)
    pair.hot.execute(
        "ALTER TABLE events ADD twice bigint GENERATED ALWAYS AS (id * 2) STORED,"
        " ADD hot_only bigint GENERATED ALWAYS AS (id * 3) STORED"
    )
    pair.cold.execute("ALTER TABLE events ADD twice bigint")
    pair.subscribe(copy=False)
    pair.hot.execute(ROWS)
    tiering, expected = pair.manage(), rows(pair.hot, "jan")
    assert mismatch(tiering).endswith("in the column 'twice'")
    pair.cold.execute("UPDATE jan SET twice = id * 2")
    drop(tiering, "jan")
    assert tiering.untier_chunk("jan") == 10
    assert rows(pair.hot, "jan") == expected
