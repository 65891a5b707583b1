//! Hex, decimal and base64.

use alloc::vec::Vec;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};

use super::loss::{Decoded, Decoding, Loss};
use crate::inspect::formats::bytes::find;

/// Decodes what comes before a `...`, with which tools shorten long values.
pub(super) fn up_to_ellipsis(text: &[u8], decode: fn(&[u8]) -> Decoding) -> Decoding {
    match decode(text) {
        Err(at) if at > 0 && ellipsis_len(&text[at..]) > 0 => {
            Ok(Decoded { loss: Some(Loss::Ellipsis), ..decode(&text[..at])? })
        }
        whole => whole,
    }
}

/// The length of the ellipsis that starts `text`, or 0.
pub(super) fn ellipsis_len(text: &[u8]) -> usize {
    if text.starts_with(b"...") || text.starts_with("…".as_bytes()) { 3 } else { 0 }
}

pub(super) fn hex_digit(character: u8) -> Option<u8> {
    char::from(character).to_digit(16).map(|digit| digit as u8)
}

/// The number that all of `digits` spell.
pub(super) fn number(digits: &[u8], radix: u32) -> Option<u64> {
    digits.first()?;
    digits.iter().try_fold(0u64, |value, &digit| {
        value.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    })
}

const JAVA_CAST: &[u8] = b"(byte)";

pub(super) fn hex(text: &[u8]) -> Decoding {
    let mut bytes = Vec::new();
    // A terminal may wrap a line between the two digits of a byte.
    let mut high = None;
    let mut rest = text;
    while let [first, after @ ..] = rest {
        rest = match (rest, high) {
            ([b'0', b'x' | b'X', digit, after @ ..], None)
                if !bytes.is_empty() || after.first().is_some_and(|&next| next == b',') =>
            {
                // Go's `%#v` leaves out a leading zero.
                let digit = hex_digit(*digit).ok_or(text.len() - after.len() - 1)?;
                match after.first() {
                    Some(next) if next.is_ascii_hexdigit() => high = Some(digit),
                    _ => bytes.push(digit),
                }
                after
            }
            ([b'0' | b'\\', b'x' | b'X', after @ ..] | [b'\\', b'\\', b'x', after @ ..], None) => {
                after
            }
            ([b',' | b':' | b'-', ..], None) => after,
            _ if first.is_ascii_whitespace() => after,
            ([b'(', ..], None) if rest.starts_with(JAVA_CAST) => &rest[JAVA_CAST.len()..],
            _ => {
                let digit = hex_digit(*first).ok_or(text.len() - rest.len())?;
                match high.take() {
                    Some(high) => bytes.push(high << 4 | digit),
                    None => high = Some(digit),
                }
                after
            }
        };
    }
    Ok(Decoded { bytes, loss: high.map(|_| Loss::HalfByte) })
}

pub(super) fn decimal(text: &[u8]) -> Decoding {
    let mut bytes = Vec::new();
    let mut at = 0;
    for item in text.split(|&next| next == b',' || next.is_ascii_whitespace()) {
        // JSON.stringify writes a Uint8Array as {"0":59,"1":1}.
        let value = match item {
            [b'"', ..] => find(item, b"\":").map_or(item, |key_end| &item[key_end + 2..]),
            _ => item.strip_prefix(JAVA_CAST).unwrap_or(item),
        };
        let byte = match value {
            [] => None,
            [b'0', _, ..] => return Err(at),
            [b'-', digits @ ..] => {
                let magnitude = number(digits, 10).filter(|&magnitude| magnitude <= 128);
                Some((magnitude.ok_or(at)? as u8).wrapping_neg())
            }
            _ => Some(number(value, 10).and_then(|value| u8::try_from(value).ok()).ok_or(at)?),
        };
        bytes.extend(byte);
        at += item.len() + 1;
    }
    Ok(Decoded { bytes, loss: None })
}

/// MySQL, PostgreSQL and MIME break base64 into lines of this length.
const BASE64_LINE: usize = 76;

pub(super) fn base64(text: &[u8]) -> Decoding {
    const ENGINE: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        NO_PAD.with_decode_allow_trailing_bits(true),
    );
    let mut symbols = Vec::new();
    let mut line_start = 0;
    let mut padded = false;
    let mut rest = without_base64_label(text);
    while let [first, after @ ..] = rest {
        let at = text.len() - rest.len();
        rest = after;
        match (first, after) {
            (b'\\', [b'n' | b'r', after @ ..]) => rest = after,
            (b'\\', [b'/', ..]) => {}
            // psql marks each line that a cell goes on from.
            (b'+', [b'\r' | b'\n', ..]) if symbols.len() - line_start == BASE64_LINE => {}
            (b'\n', _) => line_start = symbols.len(),
            (b'=', _) => padded = true,
            _ if first.is_ascii_whitespace() => {}
            _ if padded => return Err(at),
            (b'+' | b'-', _) => symbols.push(b'+'),
            (b'/' | b'_', _) => symbols.push(b'/'),
            _ if first.is_ascii_alphanumeric() => symbols.push(*first),
            _ => return Err(at),
        }
    }
    let loss = (symbols.len() % 4 == 1).then(|| {
        symbols.pop();
        Loss::HalfByte
    });
    Ok(Decoded { bytes: ENGINE.decode(symbols).map_err(|_| 0usize)?, loss })
}

/// Drops the `base64:type251:` of MySQL's JSON, or the head of a data URL.
fn without_base64_label(text: &[u8]) -> &[u8] {
    let head = &text[..text.len().min(64)];
    let is_labelled = head.starts_with(b"base64:") || head.starts_with(b"data:");
    match head.iter().rposition(|next| matches!(next, b':' | b',')) {
        Some(label_end) if is_labelled => &text[label_end + 1..],
        _ => text,
    }
}
