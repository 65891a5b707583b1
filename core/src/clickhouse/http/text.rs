//! Searching a reply, and making what it says fit to print.

use alloc::string::String;
use alloc::vec::Vec;

const EXCERPT_LEN: usize = 200;

/// Where `word` starts in `bytes`. The words are short, and `memmem` is large in wasm.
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

/// The inside of a JSON string. serde_json's reader would add kilobytes to the wasm file.
pub(super) fn unescape_json(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        match byte {
            b'"' | ..b' ' => return None,
            b'\\' => {
                let escaped = match *rest.split_off_first()? {
                    b'b' => '\x08',
                    b'f' => '\x0c',
                    b'n' => '\n',
                    b'r' => '\r',
                    b't' => '\t',
                    // The server escapes no character that needs a surrogate pair.
                    b'u' => {
                        let digits = str::from_utf8(rest.split_off(..4)?).ok()?;
                        let unit = u32::from_str_radix(digits, 16).ok()?;
                        char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)
                    }
                    same @ (b'"' | b'\\' | b'/') => same.into(),
                    _ => return None,
                };
                text.extend(escaped.encode_utf8(&mut [0; 4]).as_bytes());
            }
            _ => text.push(byte),
        }
    }
    Some(text)
}

/// The text of an XML element, in which the server escapes only these two characters.
pub(super) fn unescape_xml(text: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(text).replace("&lt;", "<").replace("&amp;", "&").into_bytes()
}
