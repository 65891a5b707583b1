//! Backslash escapes, in two dialects that disagree on `\x`, `\f` and digits.

use alloc::vec::Vec;

use super::digits::number;
use super::loss::{Decoded, Decoding, Loss};
use crate::inspect::formats::bytes::find;
use crate::inspect::input::text::push_char;

/// Appends what an escape stands for and returns its length, both without the backslash.
type Dialect = fn(&[u8], &mut Vec<u8>) -> Option<usize>;

pub(super) fn c_style(text: &[u8]) -> Decoding {
    let once = unescape(text, c_escape)?;
    // A JSON log or PostgreSQL's COPY escapes the escapes.
    let still_escaped = once.bytes.iter().all(|next| matches!(next, b' '..=b'~'))
        && (find(&once.bytes, br"\x").is_some() || find(&once.bytes, br"\000").is_some());
    if still_escaped { unescape(&once.bytes, c_escape).or(Ok(once)) } else { Ok(once) }
}

/// Reads the literal of a string, in which `\xe9` is a character and not a byte, as UTF-8.
///
/// That differs from [`c_style`] only where such escapes stand among characters outside ASCII.
pub(super) fn of_string(text: &[u8]) -> Option<Decoded> {
    (!text.is_ascii() && find(text, br"\x").is_some()).then_some(())?;
    let dialect: Dialect = |escape, out| match escape {
        [b'x', ..] => {
            push_char((number(escape.get(1..3)?, 16)? as u8).into(), out);
            Some(3)
        }
        _ => c_escape(escape, out),
    };
    unescape(text, dialect).ok()
}

pub(super) fn mysql(text: &[u8]) -> Decoding {
    unescape(text, mysql_escape)
}

fn unescape(text: &[u8], dialect: Dialect) -> Decoding {
    const LONGEST_CUT_ESCAPE: usize = br"\x0".len();
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        bytes.extend_from_slice(&rest[..backslash]);
        rest = &rest[backslash..];
        match dialect(&rest[1..], &mut bytes) {
            Some(len) => rest = &rest[1 + len..],
            None if rest.len() <= LONGEST_CUT_ESCAPE => {
                return Ok(Decoded { bytes, loss: Some(Loss::HalfByte) });
            }
            None => return Err(text.len() - rest.len()),
        }
    }
    bytes.extend_from_slice(rest);
    Ok(Decoded { bytes, loss: None })
}

fn c_escape(escape: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let (byte, len) = match *escape {
        [b'x', ..] => (number(escape.get(1..3)?, 16)? as u8, 3),
        [b'0'..=b'3', b'0'..=b'7', b'0'..=b'7', ..] => (number(&escape[..3], 8)? as u8, 3),
        [letter @ (b'u' | b'U'), ..] => {
            let len = if letter == b'u' { 5 } else { 9 };
            let code_point = number(escape.get(1..len)?, 16)? as u32;
            push_char(char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER), out);
            return Some(len);
        }
        [quoted @ (b'\\' | b'\'' | b'"' | b'/'), ..] => (quoted, 1),
        [letter, ..] => (b"\0\x07\x08\t\n\x0b\x0c\r\x1b"[memchr::memchr(letter, b"0abtnvfre")?], 1),
        [] => return None,
    };
    out.push(byte);
    Some(len)
}

fn mysql_escape(escape: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    match *escape.first()? {
        // These two are escapes only in a LIKE pattern.
        wildcard @ (b'%' | b'_') => out.extend([b'\\', wildcard]),
        letter => out.push(
            memchr::memchr(letter, b"0btnrZ").map_or(letter, |index| b"\0\x08\t\n\r\x1a"[index]),
        ),
    }
    Some(1)
}
