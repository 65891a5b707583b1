//! The commands that a browser's "Copy as cURL" writes for a POSIX shell. Nothing is run.

use alloc::string::String;
use alloc::vec::Vec;

use super::exchange::{Exchange, Message, from_string};
use crate::inspect::formats::bytes::{find, head, range_in, span};
use crate::inspect::input::paste::Spelling;
use crate::inspect::input::text::lines;
use crate::inspect::input::value::MAX_VALUES;
use crate::inspect::report::{Code, Finding};

pub fn read(text: &[u8]) -> Option<Vec<Exchange<'static>>> {
    if let Some(why) = unreadable_form(text) {
        return Some(Vec::from([Exchange::unreadable(why)]));
    }
    let (mut next, mut exchanges, mut has_other_text) = (command_at(text), Vec::new(), false);
    while let Some(command) = next.filter(|_| exchanges.len() <= MAX_VALUES) {
        let mut shell = Shell { rest: command, is_unclosed: false };
        let mut request = request(core::iter::from_fn(|| shell.word()).collect());
        if shell.is_unclosed {
            let message = format_args!("The command stops before its closing quote.");
            request.findings = Vec::from([Finding::new(Code::IncompletePaste, None, message)
                .with_hint("Copy the whole command again.")]);
        }
        let is_separator = |next: u8| next.is_ascii_whitespace() || matches!(next, b';' | b'&');
        let rest = &shell.rest[span(shell.rest, is_separator)..];
        let start = lines(rest).find(|line| command_at(line).is_some());
        let (between, after) =
            rest.split_at(start.map_or(rest.len(), |line| range_in(rest, line).start));
        request.is_followed_by(between);
        has_other_text |= !between.is_empty();
        next = command_at(after);
        exchanges.push(Exchange { request: Some(request), reply: None });
    }
    // A command with its output below it is a paste like any other, unless it sends a body.
    let sends_body =
        |exchange: &Exchange<'_>| exchange.request.as_ref().is_some_and(|it| !it.body.is_empty());
    (!exchanges.is_empty() && (!has_other_text || exchanges.iter().any(sends_body)))
        .then_some(exchanges)
}

/// What stands on the lines below the curl command that `text` starts with.
pub fn output_of_command(text: &[u8]) -> Option<&[u8]> {
    let mut shell = Shell { rest: command_at(text)?, is_unclosed: false };
    while shell.word().is_some() {}
    Some(&shell.rest[memchr::memchr(b'\n', shell.rest)? + 1..]).filter(|output| !output.is_empty())
}

/// `text` without its prompt, if it starts with a curl command.
fn command_at(text: &[u8]) -> Option<&[u8]> {
    let text = text.trim_ascii_start();
    let text = text.strip_prefix(b"$ ").unwrap_or(text);
    (text.starts_with(b"curl ") || text.starts_with(b"curl.exe ")).then_some(text)
}

/// Names the forms that hold passwords and cookies, but no body that can be trusted.
fn unreadable_form(text: &[u8]) -> Option<Finding> {
    let start = head(text, 8 << 10);
    let is_for_cmd = |command| find(head(command, 32), b" ^\"").is_some();
    let is_logged_request = |line: &[u8]| {
        (line.starts_with(b"> GET /") || line.starts_with(b"> POST /"))
            && find(line, b" HTTP/").is_some()
    };
    let starts_like_log =
        start.starts_with(b"* ") || start.starts_with(b"> ") || command_at(start).is_some();
    let (form, hint) = if command_at(start).is_some_and(is_for_cmd) {
        ("a curl command for cmd.exe", "Choose \"Copy as cURL (bash)\", or export a HAR file.")
    } else if starts_like_log && lines(start).any(is_logged_request) {
        ("the log of curl -v", "Run curl with -i in place of -v, and inspect what it writes.")
    } else {
        return None;
    };
    let message = format_args!("The input is {form}, which the inspector does not read.");
    Some(Finding::new(Code::UnknownFormat, None, message).with_hint(hint))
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
            b"--data-raw" => add_data(&mut request, words.next().unwrap_or_default()),
            b"-d" | b"--data" | b"--data-binary" | b"--data-ascii" | b"--json" => {
                add_data_or_file(&mut request, words.next().unwrap_or_default());
            }
            [b'-', b'd', data @ ..] => add_data_or_file(&mut request, data.to_vec()),
            [b'-', b'T', ..] | b"--upload-file" => lacks_file(&mut request),
            [b'-', b'F', ..] | b"--form" | b"--data-urlencode" => {
                request
                    .lacks_body("curl builds it as a form", "Capture the request as it is sent.");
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

fn add_data_or_file(request: &mut Message<'_>, data: Vec<u8>) {
    if data.starts_with(b"@") { lacks_file(request) } else { add_data(request, data) }
}

fn lacks_file(request: &mut Message<'_>) {
    request.lacks_body("the command reads it from a file", "Inspect that file.");
}

/// curl joins the data of several options with `&`.
fn add_data(request: &mut Message<'_>, data: Vec<u8>) {
    let body = request.body.to_mut();
    if !body.is_empty() {
        body.push(b'&');
    }
    body.extend(from_string(data));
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
