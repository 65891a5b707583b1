//! The commands that a browser's "Copy as cURL" writes, for a POSIX shell or for cmd.exe.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;
use core::mem;

use super::exchange::{Exchange, Message, from_string};
use super::shell::Command;
use crate::inspect::formats::bytes::{find, head, is_text, range_in, span};
use crate::inspect::formats::clickhouse::Statement;
use crate::inspect::input::text::lines;
use crate::inspect::input::value::MAX_VALUES;
use crate::inspect::report::{Code, Finding};

pub fn read(text: &[u8]) -> Option<Vec<Exchange<'static>>> {
    let (mut next, mut exchanges, mut has_other_text) = (command_at(text), Vec::new(), false);
    while let Some(command) = next.filter(|_| exchanges.len() <= MAX_VALUES) {
        let mut command = Command::read(command);
        let mut request = request(&mut command);
        let is_separator = |next: u8| next.is_ascii_whitespace() || matches!(next, b';' | b'&');
        let rest = &command.rest[span(command.rest, is_separator)..];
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
    let rest = Command::read(command_at(text)?).rest;
    Some(&rest[memchr::memchr(b'\n', rest)? + 1..]).filter(|output| !output.is_empty())
}

/// `text` without its prompt, if it starts with a curl command.
pub fn command_at(text: &[u8]) -> Option<&[u8]> {
    const MAX_PROMPT_LEN: usize = 128;
    let text = text.trim_ascii_start();
    let line = lines(head(text, MAX_PROMPT_LEN)).next()?;
    let at = find(line, b"curl ").or(find(line, b"curl.exe "))?;
    let is_prompt = match line[..at].trim_ascii_end() {
        [.., b'$' | b'%' | b'#' | b'>'] => is_text(&line[..at]) && !line[..at].contains(&b'\t'),
        prompt => prompt.is_empty(),
    };
    is_prompt.then_some(&text[at..])
}

/// The request that `command` sends.
pub fn request(command: &mut Command<'_>) -> Message<'static> {
    let mut request = Message::default();
    let mut words = mem::take(&mut command.words).into_iter().skip(1);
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
    if command.is_unclosed {
        let message = format_args!("The command stops before its closing quote.");
        let finding = Finding::new(Code::IncompletePaste, None, message);
        request.findings = Vec::from([finding.with_hint("Copy the whole command again.")]);
    } else if command.is_for_cmd {
        check_losses(&mut request, command.lost);
    }
    if request.findings.is_empty() {
        request.check_content_length();
    }
    request
}

/// For cmd.exe, Chrome writes a blank in place of a tab, a control character or one outside ASCII.
fn check_losses(request: &mut Message<'_>, lost: usize) {
    let query = request.parameter("query");
    let format = Statement::read(query.as_ref().map_or(&request.body[..], |query| query))
        .and_then(|statement| statement.format.filter(|_| statement.is_insert))
        .unwrap_or_default();
    let has_lost_tabs = (format.starts_with("TSV") || format.starts_with("TabSeparated"))
        && request.body.contains(&b' ')
        && !request.body.contains(&b'\t');
    if request.body.is_empty() || lost == 0 && !has_lost_tabs {
        return;
    }
    let is_binary = request.parameter("decompress").is_some()
        || request.header("Content-Encoding").is_some()
        || format == "Native"
        || format.starts_with("RowBinary");
    // Text with a few letters missing is still worth a look, but the rest would only mislead.
    if is_binary || has_lost_tabs || lost > request.body.len() / 8 {
        request.body = Cow::Borrowed(&[]);
    }
    let message = format_args!(
        "A command for cmd.exe loses tabs, binary data and letters outside ASCII from its body."
    );
    let finding = Finding::new(Code::IncompletePaste, None, message);
    request
        .findings
        .push(finding.with_hint("Choose \"Copy as cURL (bash)\", or export a HAR file."));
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
