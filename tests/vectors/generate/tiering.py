"""Writes tiering.json. PostgreSQL judges the LSNs; the gate's cases state the protocol."""

import psycopg

from support import postgresql_server, vectors

DESCRIPTION = (
    "lsn: `text` parses to `position` and prints as `printed`, or is an error."
    " gate: `facts` defer with the code `reason`, or drop where that is null."
    " `needs_comparison` says that finding the same values in the cold store would lift the reason."
)
LSNS = [
    *["0/0", "0/1", "16/B374D848", "16/b374d848", "0/FFFFFFFF", "1/0", "00000001/00000002"],
    *["FFFFFFFF/FFFFFFFF", "", "/", "0/", "/0", "0", "0/0/0", "100000000/0", "0/000000001"],
    *["+1/0", "0/-1", " 0/0", "0/0\n", "0x1/0", "G/0", "\ufeff0/0", "\uff11/0"],
]
MARK = {"id": "first", "lsn": "1/0", "signature": "a"}
SLOT = {"active": True, "wal_status": "reserved", "confirmed_flush_lsn": "1/0"}
FEED = {"state": "streaming", "committed_lsn": "1/0"}
READY = {
    "is_default": False,
    "is_closed": True,
    "is_due": True,
    "is_held": False,
    "is_logged": True,
    "has_dependents": False,
    "publishes_truncate": False,
    "mark": MARK,
    "signature": "a",
    "is_dirty": False,
    "consumer": {"slot": SLOT},
    "wal_end": "9/0",
    "verification": {"matched": "first"},
}
SAME_VALUES = {"verification": {"same_values": "first"}}
OWN_REASON = {"mark": "unmarked", "consumer": "consumer_missing"}


def slot(**changes):
    return {"consumer": {"slot": SLOT | changes}}


def feed(**changes):
    return {"consumer": {"feed": FEED | changes}}


IDLE_FEED = feed(committed_lsn="0/1")
# Each of these is deferred, and the same values in the cold store would permit the drop.
COMPARABLE = [
    ("feed-one-byte-short", feed(committed_lsn="0/FFFFFFFF"), "behind"),
    ("verified-under-another-mark", {"verification": {"matched": "second"}}, "unverified"),
    ("same-values-under-another-mark", {"verification": {"same_values": "second"}}, "unverified"),
    ("mismatched", {"verification": "mismatched"}, "mismatch"),
    ("verification-failed", {"verification": "failed"}, "verification_failed"),
    ("no-verification", {"verification": None}, "unverified"),
    ("idle-feed-not-compared", IDLE_FEED | {"verification": None}, "behind"),
    ("idle-feed-verification-off", IDLE_FEED | {"verification": "off"}, "behind"),
    ("idle-feed-mismatched", IDLE_FEED | {"verification": "mismatched"}, "behind"),
    ("idle-feed-failed", IDLE_FEED | {"verification": "failed"}, "verification_failed"),
    ("idle-feed-another-mark", IDLE_FEED | {"verification": {"same_values": "second"}}, "behind"),
]
GATE = [
    ("slot-at-the-mark", {}, None),
    ("slot-at-the-log-end", slot(confirmed_flush_lsn="9/0"), None),
    ("slot-extended", slot(wal_status="extended"), None),
    ("feed-at-the-mark", feed(), None),
    ("feed-in-capitals", feed(state="STREAMING"), None),
    ("verification-off", {"verification": "off"}, None),
    ("default", {"is_default": True}, "default_partition"),
    ("open", {"is_closed": False}, "window_open"),
    ("held", {"is_held": True}, "held"),
    ("unlogged", {"is_logged": False}, "unlogged"),
    ("mark-at-zero", {"mark": MARK | {"lsn": "0/0"}}, "unmarked"),
    ("unmarked-before-due", {"mark": None, "is_due": False}, "unmarked"),
    ("other-signature", {"signature": "b"}, "changed"),
    ("dirty", {"is_dirty": True}, "dirty"),
    ("dirty-without-verification", {"is_dirty": True, "verification": "off"}, "dirty"),
    ("young", {"is_due": False}, "not_due"),
    ("slot-lost", slot(wal_status="lost"), "slot_lost"),
    ("slot-unreserved", slot(wal_status="unreserved"), None),
    ("slot-unreserved-and-inactive", slot(wal_status="unreserved", active=False), "slot_inactive"),
    ("slot-in-a-new-status", slot(wal_status="other"), "slot_lost"),
    ("slot-inactive", slot(active=False), "slot_inactive"),
    ("slot-one-byte-short", slot(confirmed_flush_lsn="0/FFFFFFFF"), "behind"),
    ("slot-past-the-log-end", slot(confirmed_flush_lsn="9/1"), "consumer_ahead"),
    ("feed-snapshotting", feed(state="snapshotting"), "feed_not_streaming"),
    ("feed-past-the-log-end", feed(committed_lsn="10/0"), "consumer_ahead"),
    ("truncate", {"publishes_truncate": True}, "publishes_truncate"),
    ("dependents", {"has_dependents": True}, "has_dependents"),
    ("same-values", SAME_VALUES, None),
    ("same-values-idle-feed", SAME_VALUES | IDLE_FEED, None),
    ("same-values-slot-short", SAME_VALUES | slot(confirmed_flush_lsn="0/1"), "behind"),
    ("same-values-feed-paused", SAME_VALUES | feed(state="paused"), "feed_not_streaming"),
    ("same-values-feed-ahead", SAME_VALUES | feed(committed_lsn="10/0"), "consumer_ahead"),
    ("same-values-dirty", SAME_VALUES | IDLE_FEED | {"is_dirty": True}, "dirty"),
    ("idle-feed-dependents", IDLE_FEED | {"has_dependents": True}, "has_dependents"),
    *[
        (f"no-{name}", {name: None}, OWN_REASON.get(name, "unknown"))
        for name in READY
        if name != "verification"
    ],
    *[(f"no-{name}", slot(**{name: None}), "unknown") for name in SLOT],
    *[(f"no-{name}", feed(**{name: None}), "unknown") for name in FEED],
]


def lsn_case(server, text):
    case = {"id": ascii(text), "origin": f"PostgreSQL {server.info.server_version // 10000}"}
    query = "SELECT (lsn - '0/0')::text, lsn::text FROM CAST(%s AS pg_lsn) lsn"
    try:
        position, printed = server.execute(query, [text]).fetchone()
    except psycopg.DataError:
        return case | {"text": text, "error": {"code": "INVALID_ARGUMENT", "offset": None}}
    return case | {"text": text, "position": position, "printed": printed}


def main():
    with postgresql_server.running() as cluster, cluster.connect() as server:
        lsns = [lsn_case(server, text) for text in LSNS]
    origin = "the protocol in docs/tiering.md"
    gate = [
        {"id": name, "origin": origin, "reason": reason}
        | {"needs_comparison": cases is COMPARABLE, "facts": READY | changes}
        for cases in (GATE, COMPARABLE)
        for name, changes, reason in cases
    ]
    vectors.write("tiering", DESCRIPTION, lsn=lsns, gate=gate)


if __name__ == "__main__":
    main()
