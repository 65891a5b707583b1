#![cfg(feature = "tiering")]

use tightwire::tiering::{Consumer, Decision, Facts, Lsn, Mark, Reason, Verification, decide};

#[test]
fn gate() -> Result<(), tightwire::Error> {
    let lsn: Lsn = "1/A".parse()?;
    assert_eq!((lsn.0, Lsn::try_from(lsn.to_string())?), (0x1_0000_000A, lsn));
    assert!(Lsn(1) < lsn);

    let feed = Consumer::Feed { state: Some("streaming".into()), committed_lsn: Some(lsn) };
    assert_eq!(feed.position(), Ok(lsn));

    let mut facts = Facts::default();
    assert_eq!(facts, serde_json::from_str("{}").unwrap());
    facts.is_default = Some(false);
    facts.is_closed = Some(true);
    facts.is_due = Some(true);
    facts.is_held = Some(false);
    facts.is_logged = Some(true);
    facts.has_dependents = Some(false);
    facts.publishes_truncate = Some(false);
    facts.mark = Some(Mark { id: "first".into(), lsn, signature: "same".into() });
    facts.signature = Some("same".into());
    facts.is_dirty = Some(false);
    facts.wal_end = Some(lsn);
    facts.consumer = Some(Consumer::Slot {
        active: Some(true),
        wal_status: Some("reserved".into()),
        confirmed_flush_lsn: Some(lsn),
    });
    for (verification, decision) in [
        (Verification::Off, Decision::Drop),
        (Verification::Matched("first".into()), Decision::Drop),
        (Verification::Mismatched, Decision::Defer(Reason::Mismatch)),
        (Verification::Failed, Decision::Defer(Reason::VerificationFailed)),
    ] {
        facts.verification = Some(verification);
        assert_eq!(decide(&facts), decision);
    }

    for (reason, code) in [
        (Reason::Unknown("wal_end"), "unknown"),
        (Reason::DefaultPartition, "default_partition"),
        (Reason::WindowOpen, "window_open"),
        (Reason::Held, "held"),
        (Reason::Unlogged, "unlogged"),
        (Reason::Unmarked, "unmarked"),
        (Reason::Changed, "changed"),
        (Reason::Dirty, "dirty"),
        (Reason::NotDue, "not_due"),
        (Reason::ConsumerMissing, "consumer_missing"),
        (Reason::SlotLost("lost".into()), "slot_lost"),
        (Reason::SlotInactive, "slot_inactive"),
        (Reason::FeedNotStreaming("paused".into()), "feed_not_streaming"),
        (Reason::ConsumerAhead { confirmed: lsn, wal_end: Lsn(1) }, "consumer_ahead"),
        (Reason::Behind { confirmed: Lsn(1), mark: lsn }, "behind"),
        (Reason::PublishesTruncate, "publishes_truncate"),
        (Reason::HasDependents, "has_dependents"),
        (Reason::Unverified, "unverified"),
        (Reason::Mismatch, "mismatch"),
        (Reason::VerificationFailed, "verification_failed"),
    ] {
        assert_eq!(reason.code(), code);
        assert!(!reason.to_string().is_empty());
    }
    Ok(())
}
