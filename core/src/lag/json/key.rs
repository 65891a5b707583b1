//! Turns a JSON value into a key. Two spellings of one value, such as `1` and `1.0`, give one key.
//!
//! serde_json would round numbers to 64 bits and recurse into nesting. The text has passed its
//! parser already, so one flat scan is enough here.

use alloc::vec::Vec;
use core::fmt;

use serde::Deserializer;
use serde::de::Visitor;

use crate::lag::Key;

/// Writes the valid JSON in `json`. It fails only on an exponent that does not fit 32 bits.
pub(super) fn write(mut json: &[u8], key: &mut Key) -> Option<()> {
    while let Some(first) = json.first() {
        let mut len = 1;
        match first {
            b'"' => len = write_string(json, key)?,
            b'-' | b'0'..=b'9' => {
                let in_number = |byte: &&u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
                len = json.iter().take_while(in_number).count();
                key.json_number(&sortable_number(&json[..len])?);
            }
            b'[' => key.open(),
            b'{' => key.open_json_object(),
            b']' | b'}' => key.close(),
            b'n' => key.null(),
            b't' => key.boolean(true),
            b'f' => key.boolean(false),
            // Blanks, separators and the other letters of null, true and false.
            _ => {}
        }
        json = &json[len..];
    }
    Some(())
}

/// Writes the string that `json` starts with, and returns its length with the quotes.
fn write_string(json: &[u8], key: &mut Key) -> Option<usize> {
    let (mut end, mut has_escapes) = (1, false);
    loop {
        end += memchr::memchr2(b'"', b'\\', json.get(end..)?)?;
        if json[end] == b'"' {
            break;
        }
        (end, has_escapes) = (end + 2, true);
    }
    if has_escapes {
        // Asking for bytes lets half of a surrogate pair through.
        serde_json::Deserializer::from_slice(json).deserialize_bytes(Unescaped(key)).ok()?;
    } else {
        key.bytes(&json[1..end]);
    }
    Some(end + 1)
}

struct Unescaped<'a>(&'a mut Key);

impl Visitor<'_> for Unescaped<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, text: &[u8]) -> Result<(), E> {
        self.0.bytes(text);
        Ok(())
    }
}

/// The exact value of a number as bytes in numeric order: its sign, the place of its first
/// significant digit, and those digits. A negative number's bytes are inverted.
fn sortable_number(number: &[u8]) -> Option<Vec<u8>> {
    const ZERO: u8 = 0x80;
    const POSITIVE: u8 = 0xff;

    let mut parts = number.strip_prefix(b"-").unwrap_or(number).split(|byte| b"eE".contains(byte));
    let mantissa = parts.next()?;
    let exponent: i32 = match parts.next() {
        Some(digits) => str::from_utf8(digits).ok()?.parse().ok()?,
        None => 0,
    };
    let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
    let Some(first) = mantissa.iter().position(is_significant) else {
        return Some([ZERO].into());
    };
    let last = mantissa.iter().rposition(is_significant)?;
    let point = mantissa.iter().position(|&byte| byte == b'.').unwrap_or(mantissa.len());
    let place = i64::from(exponent) + point as i64 - first as i64 + i64::from(first > point);

    let mut sortable = Vec::with_capacity(mantissa.len() + 10);
    sortable.push(POSITIVE);
    sortable.extend((place ^ i64::MIN).to_be_bytes());
    sortable.extend(mantissa[first..=last].iter().filter(|&&byte| byte != b'.'));
    // Once it is inverted, this last byte puts -1.5 before -1.
    sortable.push(0);
    if number[0] == b'-' {
        sortable.iter_mut().for_each(|byte| *byte = !*byte);
    }
    Some(sortable)
}
