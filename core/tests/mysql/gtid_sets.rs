//! GTID sets and VGTIDs, judged by the golden vectors and by plain sets of numbers.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::{Value, json};
use tightwire::mysql::{self, GtidSet};
use tightwire::{DEFAULT_MAX_OUTPUT, ErrorCode, Result};

use crate::common::{assert_error, build, cases, seeded};

const UUID: &str = "0b6f1c52-9d3e-11f0-8a47-42010a800007";

fn operands(case: &Value) -> [GtidSet; 2] {
    ["a", "b"].map(|name| case[name].as_str().unwrap().parse().unwrap())
}

fn input_text(case: &Value) -> &str {
    case["input"]["text"].as_str().unwrap()
}

fn read(bytes: &[u8]) -> Result<GtidSet> {
    GtidSet::read(bytes, None, DEFAULT_MAX_OUTPUT)
}

#[test]
fn operation_vectors() -> Result<()> {
    for case in cases("gtid_sets", "arithmetic") {
        let [a, b] = operands(&case);
        assert_eq!(case["text"], a.to_string());
        assert_eq!(case["count"], a.count()?.to_string());
        assert_eq!(case["union"], a.union(&b)?.to_string());
        assert_eq!(case["intersection"], a.intersection(&b)?.to_string());
        assert_eq!(case["difference"], a.difference(&b)?.to_string());
    }
    for case in [cases("gtid_sets", "arithmetic"), cases("gtid_sets", "containment")].concat() {
        let [a, b] = operands(&case);
        assert_eq!(case["contains"], a.contains(&b)?, "{}", case["id"]);
        assert_eq!(case["equals"], a == b, "{}", case["id"]);
    }
    for case in cases("gtid_sets", "mixed") {
        let [a, b] = operands(&case);
        assert_eq!(a.contains(&b).unwrap_err().code(), ErrorCode::InvalidArgument);
        assert_eq!(a.union(&b).unwrap_err().code(), ErrorCode::InvalidArgument);
    }
    Ok(())
}

#[test]
fn form_vectors() -> Result<()> {
    for case in cases("gtid_sets", "forms") {
        let flavour = case["flavour"].as_str().map(str::parse).transpose()?;
        assert_eq!(case["position"], GtidSet::parse(input_text(&case), flavour)?.position_text());
    }
    for case in cases("gtid_sets", "binary") {
        let (text, bytes) = (case["text"].as_str().unwrap(), build(&case["bytes"]));
        assert_eq!(GtidSet::from_bytes(&bytes)?.to_string(), text);
        assert_eq!(text.parse::<GtidSet>()?.to_bytes()?, bytes);
    }
    for case in cases("gtid_sets", "unreadable") {
        assert_error(&read(&build(&case["input"])).unwrap_err(), &case);
    }
    Ok(())
}

#[test]
fn vgtid_vectors() -> Result<()> {
    for case in cases("gtid_sets", "vgtid") {
        assert!(mysql::is_vgtid(input_text(&case)), "{}", case["id"]);
        let shards = mysql::parse_vgtid(input_text(&case))?.into_iter().map(|it| {
            let text = it.position.map(|it| GtidSet::try_from(&it).unwrap().position_text());
            json!([it.keyspace, it.shard, text])
        });
        assert_eq!(case["shards"], shards.collect::<Value>());
    }
    for case in cases("gtid_sets", "bad_vgtid") {
        assert_error(&mysql::parse_vgtid(input_text(&case)).unwrap_err(), &case);
    }
    Ok(())
}

#[test]
fn a_cut_never_gives_another_set() {
    for case in cases("gtid_sets", "binary") {
        let bytes = build(&case["bytes"]);
        for len in 0..bytes.len() {
            let error = GtidSet::from_bytes(&bytes[..len]).unwrap_err();
            assert_eq!(error.code(), ErrorCode::Truncated);
        }
    }
    let is_dump = |case: &Value| case["id"].as_str().unwrap().starts_with("dump");
    for case in cases("gtid_sets", "forms").into_iter().filter(is_dump) {
        let dump = build(&case["input"]);
        // `"+"` alone is a whole statement that adds nothing.
        for cut in (1..dump.len()).map(|len| dump[..len].trim_ascii()) {
            if let (Ok(set), false) = (read(cut), cut.ends_with(b"\"+\"")) {
                assert_eq!(case["position"], set.position_text(), "{}", cut.escape_ascii());
            }
        }
    }
}

#[test]
fn a_cut_never_gives_another_vgtid() {
    for case in cases("gtid_sets", "vgtid") {
        let text = input_text(&case);
        let whole = mysql::parse_vgtid(text).unwrap();
        // Without braces around all the shards, nothing shows that more were to follow.
        let has_no_end_mark = text.starts_with("shard_gtids");
        for (len, _) in text.char_indices() {
            if let Ok(shards) = mysql::parse_vgtid(&text[..len]) {
                assert!(shards == whole || (has_no_end_mark && whole.starts_with(&shards)));
            }
        }
    }
}

#[test]
fn a_changed_byte_gives_an_error_or_a_set_that_reads_back() {
    let inputs = ["forms", "unreadable", "vgtid"].map(|group| cases("gtid_sets", group)).concat();
    let binary = cases("gtid_sets", "binary");
    let recipes = inputs.iter().map(|it| &it["input"]).chain(binary.iter().map(|it| &it["bytes"]));
    for input in recipes.map(build) {
        for (at, &byte) in
            (0..input.len()).flat_map(|at| b"\0\xff\"\\}:9 ".iter().map(move |b| (at, b)))
        {
            let mut changed = input.clone();
            changed[at] = byte;
            let _ = mysql::parse_vgtid(&String::from_utf8_lossy(&changed));
            if let Ok(set) = read(&changed) {
                assert_eq!(set.position_text().parse(), Ok(set));
            }
        }
    }
}

/// A set of small intervals, and the same set as single numbers.
fn set_and_numbers() -> impl Strategy<Value = (GtidSet, BTreeSet<u64>)> {
    prop::collection::vec((1..40u64, 0..8u64), 0..8).prop_map(|intervals| {
        let entry = |&(first, more): &(u64, u64)| format!("{UUID}:{first}-{},", first + more);
        let numbers = intervals.iter().flat_map(|&(first, more)| first..=first + more);
        (intervals.iter().map(entry).collect::<String>().parse().unwrap(), numbers.collect())
    })
}

fn set_of(numbers: BTreeSet<u64>) -> GtidSet {
    numbers.iter().map(|number| format!("{UUID}:{number},")).collect::<String>().parse().unwrap()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn intervals_behave_as_sets_of_numbers((a, x) in set_and_numbers(), (b, y) in set_and_numbers()) {
        prop_assert_eq!(a.count()?, x.len() as u128);
        prop_assert_eq!(a.contains(&b)?, x.is_superset(&y));
        prop_assert_eq!(a.union(&b)?, set_of(&x | &y));
        prop_assert_eq!(a.intersection(&b)?, set_of(&x & &y));
        prop_assert_eq!(a.difference(&b)?, set_of(&x - &y));
    }
}
