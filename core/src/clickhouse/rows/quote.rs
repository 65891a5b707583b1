//! Quoted names and strings, as ClickHouse's SQL writes them.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};

/// Shows `text` between two `mark`s, escaped as the server escapes it.
pub(super) struct Quoted<'a> {
    mark: char,
    text: &'a str,
}

pub(super) fn string(text: &str) -> Quoted<'_> {
    Quoted { mark: '\'', text }
}

pub(super) fn identifier(text: &str) -> Quoted<'_> {
    Quoted { mark: '`', text }
}

const ESCAPES: [(u8, u8); 6] =
    [(8, b'b'), (12, b'f'), (b'\n', b'n'), (b'\r', b'r'), (b'\t', b't'), (0, b'0')];

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char(self.mark)?;
        for c in self.text.chars() {
            match ESCAPES.iter().find(|(plain, _)| char::from(*plain) == c) {
                Some(&(_, letter)) => write!(f, "\\{}", char::from(letter))?,
                None if c == self.mark || c == '\\' => write!(f, "\\{c}")?,
                None => f.write_char(c)?,
            }
        }
        f.write_char(self.mark)
    }
}

/// Shows a name inside a type, which the server quotes only where it must.
pub(super) struct Name<'a>(pub(super) &'a str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const RESERVED: [&str; 8] =
            ["null", "distinct", "all", "table", "select", "from", "values", "skip"];
        let is_bare = self.0.starts_with(|c: char| !c.is_ascii_digit())
            && self.0.chars().all(is_word_char)
            && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(self.0));
        if is_bare { f.write_str(self.0) } else { identifier(self.0).fmt(f) }
    }
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Reads the quoted text at the start of `text`, whose first byte is the quotation mark, and
/// returns it with what follows. Gives `None` if it has no end or is not UTF-8 once unescaped.
pub(super) fn unquote(text: &str) -> Option<(String, &str)> {
    let (&mark, mut rest) = text.as_bytes().split_first()?;
    let mut content = Vec::new();
    loop {
        match *rest.split_off_first()? {
            b'\\' => match *rest.split_off_first()? {
                b'x' => {
                    let digits = str::from_utf8(rest.split_off(..2)?).ok()?;
                    content.push(u8::from_str_radix(digits, 16).ok()?);
                }
                escaped @ (b'\\' | b'\'' | b'"' | b'`') => content.push(escaped),
                other => match ESCAPES.iter().find(|(_, letter)| *letter == other) {
                    Some(&(plain, _)) => content.push(plain),
                    // The server keeps an unknown escape whole, for the sake of regular expressions.
                    None => content.extend([b'\\', other]),
                },
            },
            byte if byte != mark => content.push(byte),
            _ if rest.first() == Some(&mark) => content.push(*rest.split_off_first()?),
            _ => return Some((String::from_utf8(content).ok()?, &text[text.len() - rest.len()..])),
        }
    }
}
