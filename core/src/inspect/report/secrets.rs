//! Keeps passwords, keys and cookies out of the text that a report quotes.
//!
//! A secret cannot be told by its looks, but what introduces one can: a name such as `password`, a
//! command's flag, the user in a URL. Nothing is quoted after the first of those, since it is not
//! known where the secret ends. Text of which nothing is known is not quoted at all.

use alloc::borrow::Cow;

pub const MASK: &str = "***";

/// No quotation is longer, and so nothing further on is looked at.
const MAX_LEN: usize = 4 << 10;

/// `text` with a mask in place of all that follows the first sign of a secret.
pub fn mask(text: &[u8]) -> Cow<'_, [u8]> {
    match start(text) {
        Some(at) => [&text[..at], MASK.as_bytes()].concat().into(),
        None => text.into(),
    }
}

/// Where a secret may start in `text`.
pub fn start(text: &[u8]) -> Option<usize> {
    let text = &text[..text.len().min(MAX_LEN)];
    let is_in_name = |next: &u8| next.is_ascii_alphanumeric() || matches!(next, b'_' | b'-');
    let mut at = 0;
    while at < text.len() {
        let len = text[at..].iter().take_while(|next| is_in_name(next)).count();
        let (name, rest) = text[at..].split_at(len);
        let word = || rest.iter().take_while(|next| next.is_ascii_graphic());
        let is_flag = matches!(name, [b'-', b'a'..=b'z' | b'A'..=b'Z', ..] | [b'-', b'-', b'a'..=b'z', ..])
            && at.checked_sub(1).is_none_or(|before| text[before].is_ascii_whitespace());
        if is_flag {
            return Some(at);
        }
        let kept = match rest {
            [_, _, ..] if is_secret_name(name) => 1,
            // A user and a password before a host, and the parameters of a URL.
            [b':', ..] if word().any(|&next| next == b'@') => 1,
            [b'?', ..] if word().any(|&next| next == b'=') => 1,
            // The arguments of a table function or an engine.
            [b'(', b'\'', ..] if len > 0 && !name.eq_ignore_ascii_case(b"values") => 1,
            _ => 0,
        };
        if kept > 0 {
            return Some(at + len + kept);
        }
        at += len + 1;
    }
    None
}

/// Whether a column, a key, a header or a variable with this name holds a secret.
pub fn is_secret_name(name: &[u8]) -> bool {
    const ANYWHERE: &str =
        "passw passphrase secret credential cookie authoriz authenticat bearer identified";
    const AT_THE_END: &str = "pwd token apikey accesskey privatekey clickhousekey";
    let letters = name.iter().filter(|next| next.is_ascii_alphabetic());
    let letters: alloc::vec::Vec<u8> = letters.map(u8::to_ascii_lowercase).collect();
    let last_word = name.rsplit(|next| !next.is_ascii_alphabetic()).next().unwrap_or_default();
    ANYWHERE.split(' ').any(|word| letters.windows(word.len()).any(|it| it == word.as_bytes()))
        || AT_THE_END.split(' ').any(|word| letters.ends_with(word.as_bytes()))
        || last_word.eq_ignore_ascii_case(b"pass")
        || last_word.eq_ignore_ascii_case(b"auth")
}
