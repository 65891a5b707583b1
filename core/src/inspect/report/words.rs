//! Numbers and bytes as a report words them. Floating point would add much to the wasm file.

use alloc::string::String;
use core::fmt;

use super::secrets;

/// `1,048,576`.
pub struct Grouped(pub u64);

impl fmt::Display for Grouped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 / 1000 {
            0 => write!(f, "{}", self.0),
            thousands => write!(f, "{},{:03}", Self(thousands), self.0 % 1000),
        }
    }
}

/// `1 block` or `2 blocks`.
pub struct Count(pub u64, pub &'static str);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", Grouped(self.0), self.1, if self.0 == 1 { "" } else { "s" })
    }
}

pub fn bytes(len: usize) -> Count {
    Count(len as u64, "byte")
}

/// The compression ratio, to two decimal places.
pub struct Ratio {
    pub raw: u64,
    pub wire: u64,
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hundredths = (self.raw * 100 + self.wire / 2) / self.wire.max(1);
        write!(f, "{}.{:02}", hundredths / 100, hundredths % 100)
    }
}

pub struct Hex<'a>(pub &'a [u8]);

impl fmt::Display for Hex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// A checksum as the server prints it: as one number, and so with its last byte first.
pub struct ServerHex<'a>(pub &'a [u8; 16]);

impl fmt::Display for ServerHex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().rev().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// The start of some of the user's bytes, quoted, with all but printable ASCII escaped and
/// anything that may be a secret masked.
pub struct Excerpt<'a>(pub &'a [u8]);

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_LEN: usize = 48;
        let bytes = secrets::mask(self.0);
        let (shown, rest) = bytes.split_at(bytes.len().min(MAX_LEN));
        write!(f, "\"{}\"{}", shown.escape_ascii(), if rest.is_empty() { "" } else { "..." })
    }
}

/// The start of some of the user's text, for a label. Bytes that are not text are escaped.
pub fn shorten(text: &[u8]) -> String {
    const MAX_CHARACTERS: usize = 64;
    let mut short = String::new();
    let mut characters = text.utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().chain(chunk.invalid().escape_ascii().map(char::from))
    });
    for character in characters.by_ref().take(MAX_CHARACTERS) {
        match character.is_control() {
            true => short.extend(character.escape_default()),
            false => short.push(character),
        }
    }
    if characters.next().is_some() {
        short.push_str("...");
    }
    short
}
