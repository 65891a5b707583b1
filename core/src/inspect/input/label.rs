//! Says whose a value is, from what stands around it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::paste::{Spelling, unquoted};
use crate::inspect::report::words::shorten;

/// A status listing has dozens of cells. The first few are the ones that name a row.
const MAX_IN_LABEL: usize = 8;
const MAX_CELLS: usize = 64;

/// The names and texts of a row's cells, less those that have neither.
pub fn cells<'a>(cells: impl Iterator<Item = (&'a str, &'a [u8])>) -> Vec<(String, String)> {
    let named = cells.map(|(name, text)| (name, unquoted(text.trim_ascii())));
    let kept = named.filter(|(name, text)| !name.is_empty() || !text.is_empty()).take(MAX_CELLS);
    kept.map(|(name, text)| (name.into(), readable(text))).collect()
}

/// Under `--binary-as-hex`, MySQL's client prints even a workflow's name in hex.
fn readable(text: &[u8]) -> String {
    let bytes = text.starts_with(b"0x").then(|| Spelling::Hex.decode(text).ok()).flatten();
    let is_name =
        |bytes: &Vec<u8>| bytes.len() > 1 && bytes.iter().all(|next| matches!(next, b' '..=b'~'));
    shorten(bytes.map(|decoded| decoded.bytes).filter(is_name).as_deref().unwrap_or(text))
}

/// `after.request`, from `after` and `request`.
pub fn path(parent: &str, name: &str) -> String {
    let dot = if parent.is_empty() || name.starts_with('[') { "" } else { "." };
    format!("{parent}{dot}{name}")
}

/// `pos: id=1, workflow=orders`. Either part may be empty.
pub fn of_row(column: &str, cells: &[(String, String)]) -> String {
    let mut label = String::from(column);
    let filled = cells.iter().filter(|(_, text)| !text.is_empty()).take(MAX_IN_LABEL);
    for (index, (name, text)) in filled.enumerate() {
        let joint = match index {
            _ if label.is_empty() => "",
            0 => ": ",
            _ => ", ",
        };
        label.extend([joint, name, if name.is_empty() { "" } else { "=" }, text]);
    }
    label
}

/// The words just before a value that stands in no table, such as the start of its tuple.
pub fn context(before: &[u8]) -> String {
    const MAX_LEN: usize = 64;
    let mut near = &before[before.len().saturating_sub(MAX_LEN)..];
    let punctuation = |next: &u8| !next.is_ascii_alphanumeric();
    let end =
        near.iter().rposition(|next| *next == b'\n' || !punctuation(next)).map_or(0, |at| at + 1);
    near = &near[..end];
    let start =
        near.iter().rposition(|next| matches!(next, b'\n' | b'(' | b'{')).map_or(0, |at| at + 1);
    shorten(near[start..].trim_ascii())
}
