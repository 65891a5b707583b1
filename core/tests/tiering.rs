//! The tiering gate and LSNs against the golden vectors.

#![cfg(feature = "tiering")]

mod common;

use proptest::prelude::*;
use serde_json::Value;
use tightwire::tiering::{Decision, Facts, Lsn, decide, needs_comparison};

fn reason(facts: &Value) -> Option<&'static str> {
    match decide(&serde_json::from_value::<Facts>(facts.clone()).unwrap()) {
        Decision::Drop => None,
        Decision::Defer(reason) => Some(reason.code()),
    }
}

#[test]
fn gate_vectors() {
    for case in common::cases("tiering", "gate") {
        assert_eq!(reason(&case["facts"]), case["reason"].as_str(), "{}", case["id"]);
        let facts = serde_json::from_value(case["facts"].clone()).unwrap();
        assert_eq!(needs_comparison(&facts), case["needs_comparison"], "{}", case["id"]);
    }
}

#[test]
fn no_drop_survives_the_loss_of_a_fact() {
    let cases = common::cases("tiering", "gate");
    for case in cases.iter().filter(|case| case["reason"].is_null()) {
        for name in case["facts"].as_object().unwrap().keys() {
            let mut facts = case["facts"].clone();
            facts[name] = Value::Null;
            assert!(reason(&facts).is_some(), "{} without {name}", case["id"]);
        }
    }
}

#[test]
fn lsn_vectors() {
    for case in common::cases("tiering", "lsn") {
        match case["text"].as_str().unwrap().parse::<Lsn>() {
            Ok(lsn) => {
                assert_eq!(lsn.0.to_string(), case["position"], "{}", case["id"]);
                assert_eq!(lsn.to_string(), case["printed"], "{}", case["id"]);
            }
            Err(error) => common::assert_error(&error, &case),
        }
    }
}

proptest! {
    #![proptest_config(common::seeded(512))]

    #[test]
    fn an_lsn_reads_back(position: u64) {
        prop_assert_eq!(Lsn(position).to_string().parse(), Ok(Lsn(position)));
    }

    #[test]
    fn only_two_hex_halves_parse(text in "[0-9a-gA-G+ é]{0,10}/?[0-9a-g/-]{0,10}") {
        let is_half = |half: &str| {
            (1..=8).contains(&half.len()) && half.chars().all(|c| c.is_ascii_hexdigit())
        };
        let is_lsn = text.split('/').count() == 2 && text.split('/').all(is_half);
        prop_assert_eq!(text.parse::<Lsn>().is_ok(), is_lsn);
    }
}
