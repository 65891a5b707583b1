//! Reads a stored value, raw or pasted.

use tightwire::inspect::{Spelling, read_paste};

use crate::commands::Files;
use crate::failure::{Failure, Result};
use crate::size;

/// The most input to read: room for the longest content, however badly it compressed.
pub const MAX_INPUT: u64 = 2 << 30;

/// Where a stored value comes from, and how to read it.
#[derive(clap::Args)]
pub struct Source {
    #[command(flatten)]
    pub files: Files,
    /// How the input writes its bytes: raw, hex, base64, decimal, escaped, sql, hexdump or
    /// hexdump-swapped [default: detected]
    #[arg(long)]
    pub spelling: Option<Spelling>,
    /// Refuse a value that declares more than this
    #[arg(long, default_value = "1G", value_name = "SIZE", value_parser = size::parse)]
    pub max_output: usize,
}

/// Decodes the value that `input` spells. Input that is valid as raw bytes is never read as a paste.
pub fn decode_paste<T>(
    input: &[u8],
    spelling: Option<Spelling>,
    decode: impl Fn(&[u8]) -> tightwire::Result<T>,
) -> Result<T> {
    // `echo` and `--format hex` print the empty value as a line break.
    if spelling.is_none() && matches!(input, b"\n" | b"\r\n") {
        return Ok(decode(b"")?);
    }
    if spelling.is_none() && input.trim_ascii() == b"NULL" {
        let message = "CORRUPT: expected a value, found the word NULL: the query gave no value";
        return Err(Failure::BadData(message.to_owned()));
    }
    let as_raw = match spelling.is_none().then(|| decode(input)) {
        Some(Ok(decoded)) => return Ok(decoded),
        refused => refused,
    };
    let spelled =
        read_paste(input, spelling).map_err(|finding| Failure::BadData(finding.to_string()))?;
    Ok(as_raw.filter(|_| *spelled == *input).unwrap_or_else(|| decode(&spelled))?)
}
