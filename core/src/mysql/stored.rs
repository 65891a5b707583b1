//! A position as `_vt.vreplication.pos` holds it: clear text or a compressed value.

use alloc::string::String;
use alloc::vec::Vec;

use super::frame::{self, DEFAULT_LEVEL, DecompressOptions, LENGTH_LEN};
use crate::{Error, ErrorCode, Result, buffer};

/// The bytes to store for a position, clear or compressed.
///
/// The text is not parsed, so any flavour can be stored. To be sure that Vitess can read it, pass
/// [`GtidSet::position_text`](super::GtidSet::position_text).
///
/// # Errors
///
/// `INVALID_ARGUMENT` for text that [`decode_position`] would take for a damaged value: 1 to 4
/// bytes, a control character or U+FFFD.
pub fn encode_position(text: &str, compress: bool) -> Result<Vec<u8>> {
    let text = text.as_bytes();
    if let Some(offset) = first_non_text(text) {
        return Err(not_text(ErrorCode::InvalidArgument, text, offset).at(offset as u64));
    }
    if (1..=LENGTH_LEN).contains(&text.len()) {
        return Err(Error::invalid_argument(format_args!(
            "expected a position such as MariaDB/0-1-5, found only {} bytes",
            text.len()
        )));
    }
    if compress {
        return frame::compress(text, DEFAULT_LEVEL);
    }
    let mut clear = Vec::new();
    buffer::extend(&mut clear, text)?;
    Ok(clear)
}

/// The text of a stored position, whether it is clear or compressed.
///
/// A compressed one is read strictly, as Vitess reads it, up to `max_output` bytes.
///
/// # Errors
///
/// Those of [`decompress`](super::decompress), and `CORRUPT` if the content is not text.
pub fn decode_position(stored: &[u8], max_output: usize) -> Result<String> {
    let clear = is_clear(stored);
    let mut text = Vec::new();
    if clear {
        buffer::extend(&mut text, stored)?;
    } else {
        text = frame::decompress(stored, &DecompressOptions { max_output, strict: true })?;
    }
    let Some(offset) = first_non_text(&text) else {
        return Ok(String::from_utf8(text).expect("text is UTF-8"));
    };
    let error = not_text(ErrorCode::Corrupt, &text, offset);
    // An offset in decompressed content is not a place in the input.
    Err(if clear { error.at(offset as u64) } else { error })
}

/// Whether `stored` is clear text, valid or not, rather than a compressed value.
///
/// The zlib header cannot tell: text may pass its check, and a damaged value may fail it. But a
/// compressed position is under 16 MiB, so its length field ends in a zero byte. Text has no such
/// byte, and neither truncation nor a character set conversion removes it.
pub(crate) fn is_clear(stored: &[u8]) -> bool {
    const LONGEST_GARBLED_LENGTH: usize = 10;
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    let start = &stored[..stored.len().min(LONGEST_GARBLED_LENGTH)];
    stored.len() > LENGTH_LEN && !start.iter().any(is_control)
}

/// The offset of the first control character, replacement character or byte that is not UTF-8.
fn first_non_text(bytes: &[u8]) -> Option<usize> {
    // `fold` has no early exit, so the compiler can vectorise this check for plain ASCII.
    if bytes.iter().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~' | b'\n')) {
        return None;
    }
    let text = bytes.utf8_chunks().next()?.valid();
    let is_damage =
        |c: char| (c.is_control() && !c.is_ascii_whitespace()) || c == char::REPLACEMENT_CHARACTER;
    text.find(is_damage).or((text.len() < bytes.len()).then_some(text.len()))
}

fn not_text(code: ErrorCode, text: &[u8], offset: usize) -> Error {
    Error::new(
        code,
        format_args!(
            "expected the text of a position, found byte {:#04x} after {offset} bytes of text",
            text[offset]
        ),
    )
}
