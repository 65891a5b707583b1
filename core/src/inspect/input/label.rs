//! Says whose a value is, from what stands around it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::paste::{Spelling, unquoted};
use crate::inspect::report::secrets;
use crate::inspect::report::words::shorten;

/// A status listing has dozens of cells. The first few are the ones that name a row.
const MAX_IN_LABEL: usize = 8;
const MAX_CELLS: usize = 64;

/// The names and texts of a row's cells, less those that have neither.
pub fn cells<'a>(cells: impl Iterator<Item = (&'a str, &'a [u8])>) -> Vec<(String, String)> {
    let named = cells.map(|(name, text)| (name, unquoted(text.trim_ascii())));
    let kept = named.filter(|(name, text)| !name.is_empty() || !text.is_empty()).take(MAX_CELLS);
    let shown = |(name, text): (&str, &[u8])| match secrets::is_secret_name(name.as_bytes()) {
        true if !text.is_empty() => (masked(name), secrets::MASK.into()),
        _ => (masked(name), readable(text)),
    };
    kept.map(shown).collect()
}

/// A name may be a secret's line of a script, which only looks like a heading.
fn masked(name: &str) -> String {
    String::from_utf8_lossy(&secrets::mask(name.as_bytes())).into()
}

/// Under `--binary-as-hex`, MySQL's client prints even a workflow's name in hex.
fn readable(text: &[u8]) -> String {
    let bytes = text.starts_with(b"0x").then(|| Spelling::Hex.decode(text).ok()).flatten();
    let is_name =
        |bytes: &Vec<u8>| bytes.len() > 1 && bytes.iter().all(|next| matches!(next, b' '..=b'~'));
    let name = bytes.map(|decoded| decoded.bytes).filter(is_name);
    shorten(&secrets::mask(name.as_deref().unwrap_or(text)))
}

/// `after.request`, from `after` and `request`.
pub fn path(parent: &str, name: &str) -> String {
    let dot = if parent.is_empty() || name.starts_with('[') { "" } else { "." };
    format!("{parent}{dot}{name}")
}

/// `pos: id=1, workflow=orders`. Either part may be empty.
pub fn of_row(column: &str, cells: &[(String, String)]) -> String {
    let mut label = masked(column);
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
    // What introduces a secret may stand further back on the line.
    let up_to_end = &before[..before.len().saturating_sub(MAX_LEN) + end];
    let line = up_to_end.rsplit(|&next| next == b'\n').next().unwrap_or_default();
    if secrets::start(&line[line.len().saturating_sub(1 << 10)..]).is_some() {
        return String::new();
    }
    let start =
        near.iter().rposition(|next| matches!(next, b'\n' | b'(' | b'{')).map_or(0, |at| at + 1);
    shorten(near[start..].trim_ascii())
}
