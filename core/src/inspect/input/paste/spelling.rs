//! The ways in which tools write bytes as text.

use core::fmt;
use core::str::FromStr;

use super::dump::{self, ByteOrder};
use super::loss::{Decoded, Decoding};
use super::{digits, escapes};
use crate::Error;
use crate::inspect::formats::bytes::head;
use crate::inspect::report::{Code, Finding};

/// How the input writes its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spelling {
    /// The bytes themselves.
    Raw,
    /// Hex digits, with or without `0x`, `\x` and separators.
    Hex,
    /// Base64 in either alphabet, with or without padding and line breaks.
    Base64,
    /// Decimal bytes, signed or not, as Go, Java and JavaScript print arrays.
    Decimal,
    /// The backslash escapes of Python, Go, C, JSON and PostgreSQL.
    Escaped,
    /// The backslash escapes of MySQL's literals, dumps and batch output.
    Sql,
    /// Lines of an offset and hex digits, as from `xxd` or `hexdump -C`.
    Hexdump,
    /// A dump of little-endian words, as from plain `hexdump` or `od -x`.
    HexdumpSwapped,
}

impl Spelling {
    /// Every spelling.
    pub const ALL: &[Self] = &[
        Self::Raw,
        Self::Hex,
        Self::Base64,
        Self::Decimal,
        Self::Escaped,
        Self::Sql,
        Self::Hexdump,
        Self::HexdumpSwapped,
    ];

    /// The name in reports and options.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Raw => "raw",
            Self::Hex => "hex",
            Self::Base64 => "base64",
            Self::Decimal => "decimal",
            Self::Escaped => "escaped",
            Self::Sql => "sql",
            Self::Hexdump => "hexdump",
            Self::HexdumpSwapped => "hexdump-swapped",
        }
    }

    /// Whether plain text stands for itself in this spelling.
    pub(crate) fn keeps_text(self) -> bool {
        matches!(self, Self::Raw | Self::Escaped | Self::Sql)
    }

    /// The finding for a text that is not in this spelling.
    pub(crate) fn mismatch(self, text: &[u8]) -> Option<Finding> {
        let at = self.decode(text).err()?;
        let line = 1 + memchr::memchr_iter(b'\n', &text[..at]).count();
        let found = head(&text[at..], 1).escape_ascii();
        let message = format_args!("Expected {self}, found \"{found}\" on line {line}.");
        Some(Finding::new(Code::WrongSpelling, None, message))
    }

    pub(crate) fn decode(self, text: &[u8]) -> Decoding {
        match self {
            Self::Raw => Ok(Decoded { bytes: text.to_vec(), loss: None }),
            Self::Hex => digits::up_to_ellipsis(text, digits::hex),
            Self::Base64 => digits::up_to_ellipsis(text, digits::base64),
            Self::Decimal => digits::up_to_ellipsis(text, digits::decimal),
            Self::Escaped => escapes::c_style(text),
            Self::Sql => escapes::mysql(text),
            Self::Hexdump => dump::decode(text, ByteOrder::AsWritten),
            Self::HexdumpSwapped => dump::decode(text, ByteOrder::Swapped),
        }
    }
}

impl fmt::Display for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Spelling {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|known| known.as_str().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| {
            Error::invalid_argument(format_args!(
                "spelling must be raw, hex, base64, decimal, escaped, sql, hexdump or \
                 hexdump-swapped, found {name:?}"
            ))
        })
    }
}
