//! Positions in PostgreSQL's write-ahead log.

use alloc::format;
use alloc::string::String;
use core::fmt;
use core::str::FromStr;

use serde::Deserialize;

use crate::Error;

/// The length of `FFFFFFFF/FFFFFFFF`.
const MAX_TEXT_LEN: usize = 17;

/// A byte position in the WAL. It parses and prints as `pg_lsn` does: `16/B374D848`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Lsn(pub u64);

impl FromStr for Lsn {
    type Err = Error;

    /// # Errors
    ///
    /// Fails unless the text is two groups of 1 to 8 hex digits with a slash between them.
    fn from_str(text: &str) -> Result<Self, Error> {
        let halves = text.split_once('/').and_then(|(high, low)| half(high).zip(half(low)));
        halves.map(|(high, low)| Self(high << 32 | low)).ok_or_else(|| {
            let found: String = text.chars().take(2 * MAX_TEXT_LEN).collect();
            Error::invalid_argument(format!("expected an LSN such as 16/B374D848, found {found:?}"))
        })
    }
}

fn half(digits: &str) -> Option<u64> {
    // `from_str_radix` alone would take a sign.
    let is_plain = digits.len() <= 8 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    u64::from_str_radix(digits, 16).ok().filter(|_| is_plain)
}

impl TryFrom<String> for Lsn {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl fmt::Display for Lsn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:X}/{:X}", self.0 >> 32, self.0 as u32)
    }
}
