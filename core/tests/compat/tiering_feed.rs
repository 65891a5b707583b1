#![cfg(feature = "tiering")]

use tightwire::tiering::{Decision, Facts, Verification, decide, needs_comparison};

#[test]
fn equal_values_free_an_idle_feed() {
    let mut facts: Facts = serde_json::from_str(
        r#"{
            "is_default": false, "is_closed": true, "is_due": true, "is_held": false,
            "is_logged": true, "has_dependents": false, "publishes_truncate": false,
            "mark": {"id": "first", "lsn": "1/0", "signature": "same"},
            "signature": "same", "is_dirty": false, "wal_end": "2/0",
            "consumer": {"feed": {"state": "streaming", "committed_lsn": "0/1"}}
        }"#,
    )
    .unwrap();
    assert!(needs_comparison(&facts));
    facts.verification = Some(Verification::SameValues("first".into()));
    assert_eq!(decide(&facts), Decision::Drop);
}
