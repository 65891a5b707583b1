//! Reads the golden vectors, whose form `tests/vectors/README.md` describes.

#![allow(dead_code, reason = "each test file uses its own part")]

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tightwire::Error;

/// The cases of one group of one vector file.
pub fn cases(name: &str, group: &str) -> Vec<Value> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../tests/vectors/{name}.json"));
    let mut file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let cases: Vec<Value> = serde_json::from_value(file[group].take()).unwrap();
    assert!(!cases.is_empty());
    cases
}

pub fn size(number: &Value) -> Option<usize> {
    number.as_u64().map(|number| number as usize)
}

/// The bytes that a recipe describes.
pub fn build(recipe: &Value) -> Vec<u8> {
    if let Some(digits) = recipe["hex"].as_str() {
        return hex::decode(digits).unwrap();
    }
    if let Some(text) = recipe["text"].as_str() {
        return text.into();
    }
    if let Some(parts) = recipe["concat"].as_array() {
        return parts.iter().flat_map(build).collect();
    }
    let length = size(&recipe["length"]).unwrap();
    if let Some(unit) = recipe.get("repeat") {
        return build(unit).into_iter().cycle().take(length).collect();
    }
    let words: Vec<Vec<u8>> = match recipe["words"].as_array() {
        Some(words) => words.iter().map(|word| word.as_str().unwrap().into()).collect(),
        None => (0..=255).map(|byte| vec![byte]).collect(),
    };
    let mut state = recipe["seed"].as_u64().unwrap() as u32;
    let picks = std::iter::repeat_with(|| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        &words[(state >> 16) as usize % words.len()]
    });
    picks.flatten().copied().take(length).collect()
}

/// Checks `found` against the recipe or digest in `case[field]`.
#[track_caller]
pub fn assert_bytes(found: &[u8], case: &Value, field: &str) {
    let matches = match case[field]["sha256"].as_str() {
        Some(digest) => hex::encode(Sha256::digest(found)) == digest,
        None => found == build(&case[field]),
    };
    assert!(matches, "{}: wrong {field}", case["id"]);
}

/// Checks `found` against `case["error"]`.
#[track_caller]
pub fn assert_error(found: &Error, case: &Value) {
    let expected = (case["error"]["code"].as_str().unwrap(), case["error"]["offset"].as_u64());
    assert_eq!((found.code().as_str(), found.offset()), expected, "{}: {found}", case["id"]);
}

/// A path in the outside test data. Mark its tests `#[ignore = "needs TIGHTWIRE_CONFORMANCE_DIR"]`.
pub fn conformance(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("TIGHTWIRE_CONFORMANCE_DIR").unwrap()).join(path)
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
