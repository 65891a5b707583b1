//! Searching a reply, and making what it says fit to print.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

const EXCERPT_LEN: usize = 200;

/// Every place where `word` starts in `bytes`. Unlike `memmem`'s search, it runs from either end.
pub(super) fn positions<'a>(
    bytes: &'a [u8],
    word: &'a [u8],
) -> impl DoubleEndedIterator<Item = usize> + 'a {
    memchr::memchr_iter(word[0], bytes).filter(move |&at| bytes[at..].starts_with(word))
}

/// Where the line that holds byte `at` starts.
pub(super) fn line_start(bytes: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1)
}

/// As much of the start of `text` as fits in `max_len` bytes.
pub(super) fn prefix(text: &str, max_len: usize) -> &str {
    (0..=max_len.min(text.len())).rev().find_map(|len| text.get(..len)).unwrap_or_default()
}

/// The number that `bytes` starts with, and what follows it.
pub(super) fn leading_number(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let len = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (digits, rest) = bytes.split_at(len);
    let number = || digits.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'));
    (1..=9).contains(&len).then(|| (number(), rest))
}

/// `bytes` as text that cannot steer a terminal: messages quote the user's data.
pub(super) fn printable(bytes: &[u8]) -> String {
    let shown = |c: char| if c.is_control() && c != '\n' && c != '\t' { '\u{fffd}' } else { c };
    String::from_utf8_lossy(bytes.trim_ascii()).chars().filter(|&c| c != '\r').map(shown).collect()
}

/// The first whole words of a page, on one line and without its markup.
pub(super) fn excerpt(page: &[u8]) -> String {
    let pieces = page.split(|&byte| byte == b'<').enumerate();
    let prose = pieces.map(|(index, piece)| match memchr::memchr(b'>', piece) {
        Some(tag_end) if index > 0 => &piece[tag_end + 1..],
        _ => piece,
    });
    let mut excerpt = String::new();
    let words = prose.flat_map(|prose| prose.split(u8::is_ascii_whitespace));
    for word in words.filter(|word| !word.is_empty()) {
        if !excerpt.is_empty() {
            excerpt.push(' ');
        }
        if excerpt.len() + word.len() > EXCERPT_LEN {
            excerpt.push('…');
            break;
        }
        excerpt.push_str(&printable(word));
    }
    excerpt
}

/// The text of a JSON string, given without its quotes. A message may quote data that is not UTF-8.
pub(super) fn unescape_json(inside: &[u8]) -> Option<Vec<u8>> {
    let quoted = format!("\"{}\"", String::from_utf8_lossy(inside));
    serde_json::from_str::<String>(&quoted).ok().map(String::into_bytes)
}

/// The text of an XML element, in which the server escapes only these two characters.
pub(super) fn unescape_xml(text: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(text).replace("&lt;", "<").replace("&amp;", "&").into_bytes()
}
