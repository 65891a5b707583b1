//! Text as editors and shells save it, and the lines that tools print around their output.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use crate::inspect::formats::bytes::{find, head, is_binary, range_in, span};

const UTF8_BOM: &[u8] = "\u{feff}".as_bytes();

/// `input` without a byte order mark, and in UTF-8 if it was in UTF-16.
pub fn normalise(input: &[u8]) -> Cow<'_, [u8]> {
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
pub fn without_typography(text: &[u8]) -> Option<Vec<u8>> {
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

pub fn push_char(character: char, out: &mut Vec<u8>) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

pub fn without_line_ending(text: &[u8]) -> &[u8] {
    text.strip_suffix(b"\r\n").or(text.strip_suffix(b"\n")).unwrap_or(text)
}

/// The lines of `text` without their line feeds. A carriage return stays: it may be data.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let mut rest = Some(text);
    core::iter::from_fn(move || {
        let text = rest.take().filter(|text| !text.is_empty())?;
        let end = memchr::memchr(b'\n', text).unwrap_or(text.len());
        rest = text.get(end + 1..);
        Some(&text[..end])
    })
}

/// As [`lines`], but a row takes in the next line for as long as `goes_on(row, next)` says so.
pub fn with_continuations(
    text: &[u8],
    goes_on: impl Fn(&[u8], &[u8]) -> bool,
) -> impl Iterator<Item = &[u8]> {
    let mut lines = lines(text).peekable();
    core::iter::from_fn(move || {
        let mut row = range_in(text, lines.next()?);
        while let Some(next) = lines.next_if(|next| goes_on(&text[row.clone()], next)) {
            row.end = range_in(text, next).end;
        }
        Some(&text[row])
    })
}

/// Whether `line` is only the horizontal rule of a table.
pub fn is_rule(line: &[u8]) -> bool {
    let is_in_rule = |next: char| matches!(next, '-' | '+' | '=' | '|' | ':' | ' ' | '─'..='╿');
    let line = line.trim_ascii();
    let has_stroke = |line| {
        find(line, b"--").or(find(line, "─".as_bytes())).or(find(line, "━".as_bytes())).is_some()
    };
    line.first().is_some_and(|first| !first.is_ascii_alphanumeric())
        && str::from_utf8(head(line, 3)).is_ok_and(|start| start.chars().all(is_in_rule))
        && str::from_utf8(line).is_ok_and(|line| line.chars().all(is_in_rule))
        && has_stroke(line)
}

/// Whether `line` is a prompt, a rule or a footer, which tools print around their data.
pub fn is_furniture(line: &[u8]) -> bool {
    let prompts: [&[u8]; 8] =
        [b"mysql>", b"MariaDB [", b"MySQL [", b"$ ", b">>> ", b"```", b"Query OK", b"Empty set"];
    let count = line.strip_prefix(b"(").unwrap_or(line);
    let is_footer = count[span(count, |next| next.is_ascii_digit())..].starts_with(b" row");
    is_footer || is_rule(line) || prompts.iter().any(|prompt| line.starts_with(prompt))
}

/// Whether `text` has a long word of hex or base64, or binary data: it may be a damaged value.
pub fn is_data_like(text: &[u8]) -> bool {
    let mut words =
        text.split(|&next| !next.is_ascii_alphanumeric() && next != b'+' && next != b'/');
    words.any(|word| word.len() >= 32 && word.iter().any(u8::is_ascii_digit))
        || text.iter().any(|&next| is_binary(next) && next != 0x1b)
        || find(text, br"\x00").is_some()
}
