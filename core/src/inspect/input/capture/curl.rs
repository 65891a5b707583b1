//! The commands that a browser's "Copy as cURL" writes for a POSIX shell. Nothing is run.

use alloc::string::String;
use alloc::vec::Vec;

use super::exchange::{Exchange, Message, from_string};
use crate::inspect::formats::bytes::{find, span};
use crate::inspect::input::paste::Spelling;
use crate::inspect::input::value::MAX_VALUES;
use crate::inspect::report::{Code, Finding};

pub fn read(text: &[u8]) -> Option<Vec<Exchange<'static>>> {
    let text = text.trim_ascii_start();
    let mut shell = Shell { rest: text.strip_prefix(b"$ ").unwrap_or(text), is_unclosed: false };
    let mut exchanges = Vec::new();
    while shell.rest.starts_with(b"curl ") && exchanges.len() <= MAX_VALUES {
        let words: Vec<Vec<u8>> = core::iter::from_fn(|| shell.word()).collect();
        let mut request = request(words);
        if shell.is_unclosed {
            let message = format_args!("The command stops before its closing quote.");
            request.findings = Vec::from([Finding::new(Code::IncompletePaste, None, message)
                .with_hint("Copy the whole command again.")]);
        }
        exchanges.push(Exchange { request: Some(request), reply: None });
        shell.rest = &shell.rest
            [span(shell.rest, |next| next.is_ascii_whitespace() || matches!(next, b';' | b'&'))..];
    }
    // A command with its output below it is a paste like any other, unless it sends a body.
    let sends_body =
        |exchange: &Exchange<'_>| exchange.request.as_ref().is_some_and(|it| !it.body.is_empty());
    (!exchanges.is_empty() && (shell.rest.is_empty() || exchanges.iter().any(sends_body)))
        .then_some(exchanges)
}

fn request(words: Vec<Vec<u8>>) -> Message<'static> {
    let mut request = Message::default();
    let mut words = words.into_iter().skip(1);
    while let Some(word) = words.next() {
        match &word[..] {
            b"-H" | b"--header" => {
                let header =
                    String::from_utf8_lossy(&words.next().unwrap_or_default()).into_owned();
                request.headers.extend(
                    header.split_once(':').map(|(name, value)| (name.into(), value.into())),
                );
            }
            b"-d" | b"--data" | b"--data-binary" | b"--data-raw" => {
                match words.next().unwrap_or_default() {
                    data if data.starts_with(b"@") && word != b"--data-raw" => {
                        request
                            .lacks_body("the command reads it from a file", "Inspect that file.");
                    }
                    data => request.body = from_string(data).into(),
                }
            }
            b"-u" | b"--user" | b"-b" | b"--cookie" | b"-e" | b"--referer" | b"-x" | b"--proxy" => {
                drop(words.next())
            }
            _ if request.url.is_empty()
                && (find(&word, b"://").is_some() || word.contains(&b'?')) =>
            {
                request.url = word
            }
            _ => {}
        }
    }
    if request.findings.is_empty() {
        request.check_content_length();
    }
    request
}

/// Splits one command into words.
struct Shell<'a> {
    rest: &'a [u8],
    is_unclosed: bool,
}

impl<'a> Shell<'a> {
    /// The next word, or `None` at the end of the command.
    fn word(&mut self) -> Option<Vec<u8>> {
        let mut word: Option<Vec<u8>> = None;
        loop {
            self.rest = match self.rest {
                [b'\\', b'\n', rest @ ..] | [b'\\', b'\r', b'\n', rest @ ..] => rest,
                [b' ' | b'\t', rest @ ..] if word.is_none() => rest,
                [] | [b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|', ..] => return word,
                [b'$', b'\'', rest @ ..] => {
                    let (inside, rest) = self.quoted(rest, b'\'', true);
                    let decoded = Spelling::Escaped.decode(inside);
                    word.get_or_insert_default()
                        .extend(decoded.map_or_else(|_| inside.to_vec(), |it| it.bytes));
                    rest
                }
                [b'\'', rest @ ..] => {
                    let (inside, rest) = self.quoted(rest, b'\'', false);
                    word.get_or_insert_default().extend_from_slice(inside);
                    rest
                }
                [b'"', rest @ ..] => {
                    let (mut inside, rest) = self.quoted(rest, b'"', true);
                    let word = word.get_or_insert_default();
                    while let [b'\\', next @ (b'"' | b'\\' | b'$' | b'`'), after @ ..]
                    | [next, after @ ..] = inside
                    {
                        word.push(*next);
                        inside = after;
                    }
                    rest
                }
                [b'\\', next, rest @ ..] | [next, rest @ ..] => {
                    word.get_or_insert_default().push(*next);
                    rest
                }
            };
        }
    }

    /// What stands before the closing `quote`, and what follows it.
    fn quoted(&mut self, text: &'a [u8], quote: u8, has_escapes: bool) -> (&'a [u8], &'a [u8]) {
        let mut end = 0;
        while end < text.len() && text[end] != quote {
            end += if has_escapes && text[end] == b'\\' { 2 } else { 1 };
        }
        self.is_unclosed |= end >= text.len();
        (&text[..end.min(text.len())], text.get(end + 1..).unwrap_or_default())
    }
}
