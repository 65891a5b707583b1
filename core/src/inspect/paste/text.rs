//! Text as editors and shells save it.

use alloc::borrow::Cow;
use alloc::vec::Vec;

const UTF8_BOM: &[u8] = "\u{feff}".as_bytes();

/// `input` without a byte order mark, and in UTF-8 if it was in UTF-16.
pub(super) fn normalise(input: &[u8]) -> Cow<'_, [u8]> {
    let Some(read_unit) = utf16_order(input) else {
        return Cow::Borrowed(input.strip_prefix(UTF8_BOM).unwrap_or(input));
    };
    let units = input.as_chunks().0.iter().map(|&pair| read_unit(pair));
    let mut text = Vec::new();
    for character in char::decode_utf16(units.skip_while(|&unit| unit == 0xfeff)) {
        push_char(character.unwrap_or(char::REPLACEMENT_CHARACTER), &mut text);
    }
    Cow::Owned(text)
}

/// A checksum or length can start like a byte order mark, so the text must start as text does.
fn utf16_order(input: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    const SAMPLE_UNITS: usize = 16;
    let orders: [fn([u8; 2]) -> u16; 2] = [u16::from_le_bytes, u16::from_be_bytes];
    orders.into_iter().find(|read_unit| {
        let mut units = input.as_chunks().0.iter().map(|&pair| read_unit(pair)).peekable();
        let has_mark = units.next_if_eq(&0xfeff).is_some();
        let sample = units.len().min(SAMPLE_UNITS);
        if has_mark {
            let is_latin_or_rule = |unit: &u16| matches!(unit >> 8, 0 | 0x25);
            units.take(sample).filter(is_latin_or_rule).count() * 2 >= sample
        } else {
            let is_text =
                |unit| matches!(unit, 9..=13 | 32..=126 | 0xa0 | 0x2018..=0x201d | 0x2500..=0x251f);
            let units = units.take(sample);
            sample == SAMPLE_UNITS
                && units.clone().all(is_text)
                && units.filter(|&unit| unit < 127).count() > 2
        }
    })
}

/// Chat tools and word processors put in no-break spaces, invisible spaces and curly quotes.
pub(super) fn without_typography(text: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(text).ok().filter(|text| !text.is_ascii())?;
    let mut plain = Vec::new();
    for character in text.chars() {
        match character {
            '\u{200b}' | '\u{feff}' | '\u{ad}' => {}
            '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => plain.push(b' '),
            '‘' | '’' => plain.push(b'\''),
            '“' | '”' => plain.push(b'"'),
            _ => push_char(character, &mut plain),
        }
    }
    (plain != text.as_bytes()).then_some(plain)
}

pub(super) fn push_char(character: char, out: &mut Vec<u8>) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

/// Whether `byte` is a control character that plain text does not hold.
pub(crate) fn is_binary(byte: u8) -> bool {
    byte < b' ' && !byte.is_ascii_whitespace()
}

/// Where the short, non-empty `needle` first occurs.
pub(crate) fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    memchr::memchr_iter(needle[0], haystack).find(|&at| haystack[at..].starts_with(needle))
}

pub(super) fn without_line_ending(text: &[u8]) -> &[u8] {
    text.strip_suffix(b"\r\n").or(text.strip_suffix(b"\n")).unwrap_or(text)
}
