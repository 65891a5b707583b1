//! Binary data that was taken for text on its way.
//!
//! Compressed bytes are almost never valid UTF-8. If they are, something has converted them.

use alloc::vec::Vec;

use crate::inspect::formats::bytes::{find, head, is_binary};
use crate::inspect::formats::{self, Grade, clickhouse, venice};
use crate::inspect::report::{Code, Finding, Format};

/// The characters that Windows-1252, which MySQL calls latin1, has for the bytes from 0x80.
const CP1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

/// How far into a value its first zero byte must come, even with a query before it.
const SAMPLE_LEN: usize = 4096;

pub(super) enum Damage {
    /// The bytes as they were before.
    Undone(Vec<u8>),
    /// What the bytes seem to have been, and the bits of evidence for that.
    Lasting(Format, u32),
}

pub(super) fn assess(bytes: &[u8]) -> Option<Damage> {
    let sample = &bytes[..bytes.len().min(SAMPLE_LEN)];
    let is_dump = venice::is_dump(bytes);
    if !is_dump && !sample.iter().any(|&next| is_binary(next)) {
        return None;
    }
    let text = as_text(bytes)?;
    if is_dump && (text.is_ascii() || find(bytes, br#""\u0017"#).is_none()) {
        return None;
    }
    let grade = formats::evidence(bytes).grade;
    if grade == Grade::Valid {
        return None;
    }
    if let Some(once) = from_latin1(text) {
        let original = str::from_utf8(&once).ok().and_then(from_latin1).unwrap_or(once);
        if is_dump || formats::evidence(&original).grade > Grade::None {
            return Some(Damage::Undone(original));
        }
    }

    let replacements = |len| memchr::memmem::find_iter(head(bytes, len), "\u{fffd}").count();
    let question_marks = |len| memchr::memchr_iter(b'?', head(bytes, len)).count();
    // About half of the bytes of compressed data are outside ASCII.
    let is_riddled = replacements(SAMPLE_LEN) + question_marks(SAMPLE_LEN) >= 3 + sample.len() / 32;
    let has_ruined_start = replacements(48) + question_marks(24) >= 3;
    // Each low byte of a MySQL length may have grown to three. Then come a zero and zlib's `x`.
    let stream = find(head(bytes, 11), b"\0x").filter(|&at| at >= 3);
    let (format, bits) = match stream.map(|at| bytes.get(at + 2)) {
        _ if is_dump => (Format::Venice, 64),
        Some(Some(b'?' | 0x80..)) if is_riddled => (Format::Mysql, 64),
        Some(None | Some(b'?' | 0x80..)) => (Format::Mysql, 32),
        _ if !is_riddled => return None,
        Some(_) => (Format::Mysql, 40),
        None if has_ruined_start && matches!(bytes, [0x17, 1..=40, 0 | 2 | 4 | 6 | 8, ..]) => {
            (Format::Venice, 40)
        }
        None if has_ruined_start && clickhouse::has_traces_of_header(bytes) => {
            (Format::Clickhouse, 40)
        }
        None if replacements(SAMPLE_LEN) > 0 => (Format::Unknown, 0),
        None => return None,
    };
    Some(Damage::Lasting(format, bits))
}

/// A short column may have cut the last character.
fn as_text(bytes: &[u8]) -> Option<&str> {
    match str::from_utf8(bytes) {
        Err(cut) if cut.error_len().is_none() && bytes.len() > 32 => {
            str::from_utf8(&bytes[..cut.valid_up_to()]).ok()
        }
        text => text.ok(),
    }
}

/// The bytes that were read as Latin-1 or Windows-1252 to give `text`, unless it is ASCII.
pub fn from_latin1(text: &str) -> Option<Vec<u8>> {
    let byte_of = |character: char| {
        let in_cp1252 = || Some(0x80 + CP1252.chars().position(|known| known == character)? as u8);
        u8::try_from(character).ok().or_else(in_cp1252)
    };
    if text.is_ascii() { None } else { text.chars().map(byte_of).collect() }
}

impl Damage {
    pub(super) fn finding(&self, bytes: &[u8]) -> Finding {
        let cause = match self {
            Self::Undone(_) => "read as Latin-1 and saved as UTF-8, which has been undone here",
            _ if find(bytes, "\u{fffd}".as_bytes()).is_some() => {
                "read as UTF-8, which put U+FFFD in place of many of them for good"
            }
            _ if bytes.ends_with(b"\0x") => "cut at the first one that is not text",
            _ => "converted as if they were text, which changed many of them for good",
        };
        Finding::new(Code::CharsetDamage, None, format_args!("The bytes were {cause}."))
    }
}
