//! Checks the text that encloses a clear position.
//!
//! A position has no checksum, and a part of one is often valid. So only the VGTID, statement or
//! table row around it can show that something is missing.

use crate::ErrorCode;
use crate::inspect::formats::bytes::find;
use crate::inspect::report::{Code, Finding};
use crate::mysql::{self, dump};

/// The fault of the VGTID, dump or table in `text`, whose last position starts at `last_start`.
pub fn fault(text: &[u8], last_start: usize) -> Option<Finding> {
    of_vgtid(text).or_else(|| of_dump(text)).or_else(|| of_row(text, last_start))
}

/// Other errors do not count: a log may well have many VGTIDs.
fn of_vgtid(text: &[u8]) -> Option<Finding> {
    let text = str::from_utf8(text).ok().filter(|text| mysql::is_vgtid(text))?;
    let error = mysql::parse_vgtid(text).err().filter(|it| it.code() == ErrorCode::Truncated)?;
    let finding = Finding { offset: None, ..Finding::from_error("The VGTID", &error) };
    Some(finding.with_hint("Shards may be missing. Copy all of the VGTID again."))
}

fn of_dump(text: &[u8]) -> Option<Finding> {
    let error = dump::statements(text).find_map(Result::err)?;
    let finding = Finding { offset: None, ..Finding::from_error("The SET statement", &error) };
    Some(finding.with_hint("Copy the statement as the dump has it, with the set in one string."))
}

fn of_row(text: &[u8], start: usize) -> Option<Finding> {
    let (before, rest) = text.split_at(start);
    let line = before.rsplit(|&next| next == b'\n').next()?;
    let is_open =
        line.starts_with(b"| ") && !rest.contains(&b'|') && find(before, b"+--").is_some();
    let message = format_args!("The table ends inside this row, so the position may be cut short.");
    is_open.then(|| {
        Finding::new(Code::Truncated, None, message).with_hint("Copy all of the table again.")
    })
}
