"""A managed feed whose LSN stands still while its table is idle, and the verifiers that free it."""

import dataclasses
import hashlib
import pickle

from support.tiering import DAY, chunk, drop, rows, value
from tightwire.tiering import Chunk, Comparison

pytest_plugins = ["support.tiering_fixtures"]

NEVER_MOVES = "streaming", "0/1"


def start(pair, consumer=lambda _: NEVER_MOVES, ignore_columns=(), **options):
    pair.start()
    tiering = pair.tiering(consumer=consumer, **options)
    tiering.add_policy("events", after=DAY, ignore_columns=ignore_columns)
    return tiering


def assert_deferred(tiering, reason, message=""):
    assert tiering.tier_chunk("jan") is False
    assert chunk(tiering, "jan").reason == reason
    assert message in chunk(tiering, "jan").message


def test_a_chunk_is_freed_once_its_own_writes_are_delivered(pair):
    tiering = start(pair)
    for write, difference in [
        ("UPDATE jan SET note = 'new' WHERE id = 1", "in the column 'note'"),
        ("DELETE FROM jan WHERE id = 1", "expected 9 rows, found 10"),
        ("INSERT INTO jan VALUES (11, '2020-01-20Z')", "expected 10 rows, found 9"),
    ]:
        with pair.stalled():
            pair.hot.execute(write)
            assert_deferred(tiering, "behind", difference)
            drop(tiering, "feb")
        pair.catch_up()
    expected = rows(pair.hot, "jan")
    drop(tiering, "jan")
    assert rows(pair.cold, "jan") == expected


def test_nothing_less_than_equal_values_and_a_streaming_feed_frees_it(pair):
    start(pair)

    def tiering(report=NEVER_MOVES, **options):
        return pair.tiering(consumer=lambda _: report, **options)

    assert_deferred(tiering(verify=False), "behind")
    assert_deferred(tiering(cold=lambda _: True), "behind", "only a comparison of values")
    assert_deferred(tiering(cold=lambda _: Comparison(False, "sums differ")), "behind", "sums")
    assert_deferred(tiering(cold=lambda _: Comparison("no")), "verification_failed", "found str")
    assert_deferred(tiering(("paused", "0/1")), "feed_not_streaming")

    assert_deferred(tiering(cold=lambda _: False), "behind", "returned False")
    passed = "streaming", pair.slot("confirmed_flush_lsn")
    assert chunk(tiering(passed), "jan").reason == "unverified"

    def writes_meanwhile(_chunk):
        pair.hot.execute("UPDATE jan SET note = 'new'")
        return Comparison(True)

    assert_deferred(tiering(cold=writes_meanwhile), "dirty")


def test_an_undelivered_write_to_an_ignored_column_keeps_the_chunk(pair):
    position = "0/1"
    tiering = start(pair, lambda _: ("streaming", position), ignore_columns=["note"])
    drop(tiering, "feb")
    with pair.stalled():
        pair.hot.execute("UPDATE jan SET note = 'new'")
        committed = value(pair.hot, "SELECT pg_current_wal_lsn()")
        assert_deferred(tiering, "behind", "only ignored columns")
        # The record of the write outlasts the next mark.
        pair.hot.execute("ALTER TABLE jan SET (fillfactor = 90)")
        assert_deferred(tiering, "behind", "only ignored columns")
    pair.catch_up()
    position = committed
    drop(tiering, "jan")


def test_a_verifier_can_compute_the_documented_checksum_itself(pair):
    def checksum(texts):
        return sum(int.from_bytes(hashlib.sha256(text).digest()[:8]) for text in texts) % 2**64

    def encoded(field):
        return b"-" if field is None else b"%d:%b" % (len(str(field).encode()), str(field).encode())

    def same_values(candidate):
        assert candidate.columns == {"id": "int8", "at": "timestamptz", "note": "text"}
        cold = [[encoded(it) for it in (n, at.day, note)] for n, at, note in rows(pair.cold, "jan")]
        return candidate.compare(
            len(cold),
            checksum(map(b"".join, cold)),
            [checksum(column) for column in zip(*cold, strict=True)],
            as_text={"at": "extract(day FROM {}) % 100"},
        )

    tiering = start(pair, cold=same_values)
    pair.hot.execute("UPDATE jan SET note = NULL WHERE id = 1")
    pair.hot.execute("UPDATE jan SET note = '東京' WHERE id = 2")
    pair.catch_up()
    pair.cold.execute("UPDATE jan SET note = '-' WHERE id = 1")
    assert_deferred(tiering, "behind", "in the column 'note'")
    pair.cold.execute("UPDATE jan SET note = NULL WHERE id = 1")
    drop(tiering, "jan")


def test_a_verifier_can_read_the_hot_side_but_not_write_to_it(pair):
    def sums(candidate):
        fields = dataclasses.asdict(candidate)
        assert pickle.loads(pickle.dumps(candidate)) == Chunk(**fields)
        query = f"SELECT sum(id) FROM {candidate.name} WHERE {candidate.key} >= %s"
        return Comparison(candidate.query(query, [candidate.lower]) == [(55,)])

    writing = start(pair, cold=lambda it: it.query(f"DELETE FROM {it.name} RETURNING id"))
    assert_deferred(writing, "verification_failed", "the callback raised")
    assert len(rows(pair.hot, "jan")) == 10
    drop(pair.tiering(cold=sums, consumer=lambda _: NEVER_MOVES), "jan")
