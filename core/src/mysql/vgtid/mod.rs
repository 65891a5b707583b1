//! A VGTID: the position of each shard in a VStream.
//!
//! Programs save one as JSON, and logs print it as protobuf text. Either may stand in the middle
//! of a log line, or in a string inside a larger JSON document such as a Debezium offset.

mod json;
mod shard;
mod text_format;

use alloc::vec::Vec;

pub use shard::ShardPosition;
use shard::{Shards, corrupt};

use crate::Result;

/// How many times a VGTID may have been put into a JSON string.
const MAX_NESTING: usize = 3;

/// Whether `text` has the field names of a VGTID. It may still be damaged.
pub fn is_vgtid(text: &str) -> bool {
    let has_json_key = |name: &str| {
        text.match_indices(name).any(|(at, _)| {
            text[..at].ends_with('"') && text[at + name.len()..].starts_with(['"', '\\'])
        })
    };
    text.contains(text_format::SHARD_FIELD)
        || has_json_key("shardGtids")
        || (has_json_key("keyspace") && has_json_key("gtid"))
}

/// Reads the one VGTID in `text`, which has it as JSON or as a log prints it.
///
/// # Errors
///
/// `TRUNCATED` if the VGTID or one of its positions ends early. `CORRUPT` if it breaks the
/// grammar, lists a shard twice, or `text` has no VGTID or several different ones.
pub fn parse_vgtid(text: &str) -> Result<Vec<ShardPosition>> {
    let mut found = Vec::new();
    search(text, MAX_NESTING, &mut found)?;
    found.dedup();
    match found.pop() {
        Some(shards) if found.is_empty() => shard::parse_positions(shards),
        Some(_) => Err(corrupt(format_args!("expected one VGTID, found {}", found.len() + 1))),
        None if text.trim() == "[]" => Ok(Vec::new()),
        None => Err(corrupt(
            "expected a VGTID, such as [{\"keyspace\":...}] or shard_gtids:{...}, found none",
        )),
    }
}

/// Adds each VGTID in `text` to `found`.
fn search(text: &str, nesting_left: usize, found: &mut Vec<Shards>) -> Result<()> {
    let mut at = 0;
    while at < text.len() {
        if json::starts_at(text, at) {
            let mut strings = Vec::new();
            at = json::read(text, at, found, &mut strings)?;
            for string in strings.iter().filter(|string| nesting_left > 0 && is_vgtid(string)) {
                // An offset in an unescaped string is not a place in the input.
                search(string, nesting_left - 1, found)
                    .map_err(|error| crate::Error::new(error.code(), error.message()))?;
            }
        } else if text_format::starts_at(text, at) {
            at = text_format::read(text, at, found)?;
        } else {
            at += 1;
        }
    }
    Ok(())
}
