//! The log of `curl -v`, with the command above it and the reply's body in it if those are there.
//!
//! The log itself has the headers of both messages and no body. A terminal, or `2>&1`, mixes in what
//! curl writes to its output, which is the reply's body.

use alloc::string::String;
use alloc::vec::Vec;

use super::exchange::{Exchange, Message};
use super::shell::Command;
use super::{curl, raw};
use crate::inspect::formats::bytes::{find, head, range_in, span};
use crate::inspect::formats::clickhouse::Statement;
use crate::inspect::input::text::lines;
use crate::inspect::input::value::MAX_VALUES;
use crate::inspect::report::{Code, Finding};

const HINT: &str = "Run curl with --trace FILE in place of -v, and inspect that file.";
/// The progress meter is redrawn after a carriage return, always in this many columns.
const METER_LEN: usize = 78;
/// As in `15:36:24.681920 `.
const TIME_LEN: usize = 16;

pub fn read(text: &[u8]) -> Option<Vec<Exchange<'static>>> {
    let starts_message = |line| logged_message(without_prefix(line)).is_some();
    (starts_like_log(text) && lines(head(text, 1 << 20)).any(starts_message)).then_some(())?;
    let (mut log, mut rest) = (Log::default(), text);
    while let Some(line) = lines(rest).next().filter(|_| log.exchanges.len() <= MAX_VALUES) {
        if curl::command_at(line).is_some() {
            let mut command = Command::read(curl::command_at(rest)?);
            (log.command, log.place) = (Some(curl::request(&mut command)), Place::Outside);
            rest = &command.rest[span(command.rest, |next| next != b'\n')..];
        } else {
            let (line, after) = rest.split_at((line.len() + 1).min(rest.len()));
            log.add_line(line);
            rest = after;
        }
    }
    log.exchanges.iter_mut().for_each(note_missing_bodies);
    Some(log.exchanges).filter(|exchanges| !exchanges.is_empty())
}

/// Whether the first line of `text` is a curl command, or one that curl logs.
pub fn starts_like_log(text: &[u8]) -> bool {
    let line =
        without_prefix(lines(head(text.trim_ascii_start(), 8 << 10)).next().unwrap_or_default());
    let starts: [&[u8]; 4] = [b"> ", b"< ", b"== Info", b"=> Send"];
    is_remark(line)
        || starts.iter().any(|start| line.starts_with(start))
        || curl::command_at(text).is_some()
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Outside,
    RequestHeaders,
    ReplyHeaders,
    ReplyBody,
}

#[derive(Default)]
struct Log {
    exchanges: Vec<Exchange<'static>>,
    place: Place,
    /// The request as its command gives it, which may have the body.
    command: Option<Message<'static>>,
}

impl Log {
    /// `whole` has its line feed.
    fn add_line(&mut self, whole: &[u8]) {
        let line = without_prefix(whole);
        if let Some(message) = logged_message(line) {
            return self.start(message);
        }
        let Some(Exchange { request, reply }) = self.exchanges.last_mut() else { return };
        let message = if self.place == Place::RequestHeaders { request } else { reply };
        let Some(message) = message else { return };
        match (self.place, line) {
            (Place::RequestHeaders, [b'>', header @ ..])
            | (Place::ReplyHeaders, [b'<', header @ ..]) => {
                match String::from_utf8_lossy(header).trim().split_once(':') {
                    Some((name, value)) => message.headers.push((name.into(), value.into())),
                    None if self.place == Place::ReplyHeaders => self.place = Place::ReplyBody,
                    None => self.place = Place::Outside,
                }
            }
            (Place::ReplyBody, _) => add_output(message, whole),
            _ => {}
        }
    }

    fn start(&mut self, mut message: Message<'static>) {
        self.place = match message.status {
            None => Place::RequestHeaders,
            Some(100..=199) => Place::Outside,
            Some(_) => Place::ReplyHeaders,
        };
        match (self.place, self.exchanges.last_mut()) {
            (Place::Outside, _) => {}
            (Place::ReplyHeaders, Some(Exchange { reply: reply @ None, .. })) => {
                *reply = Some(message)
            }
            (Place::ReplyHeaders, _) => {
                self.exchanges.push(Exchange { request: None, reply: Some(message) })
            }
            _ => {
                if let Some(Message { body, findings, .. }) = self.command.take() {
                    (message.body, message.findings) = (body, findings);
                }
                self.exchanges.push(Exchange { request: Some(message), reply: None });
            }
        }
    }
}

/// Adds a line that follows the headers of `reply` to its body, unless curl wrote that line.
fn add_output(reply: &mut Message<'_>, whole: &[u8]) {
    // The output is written in pieces, so curl's words may start inside one of its lines.
    let starts: [&[u8]; 4] =
        [b"* Connection #", b"* Closing connection", b"* transfer closed", b"curl: ("];
    let start = starts.iter().filter_map(|start| find(whole, start)).min();
    let data_note = whole
        .trim_ascii_end()
        .ends_with(b" bytes data]")
        .then(|| whole.windows(3).rposition(|start| matches!(start, b"{ [" | b"} [")));
    let (mut output, ending) = whole.split_at(start.or(data_note.flatten()).unwrap_or(whole.len()));
    if let Some(at) = output.len().checked_sub(TIME_LEN).filter(|&at| is_time(&output[at..])) {
        output = &output[..at];
    }
    if !is_remark(without_prefix(output)) {
        add_without_meters(output, reply.body.to_mut());
    }
    // A partial file, a timeout, a failure to receive, and a broken stream of HTTP/2.
    let failures: [&[u8]; 4] = [b"curl: (18)", b"curl: (28)", b"curl: (56)", b"curl: (92)"];
    if failures.iter().any(|failure| ending.starts_with(failure)) {
        let message = format_args!("The connection ended before the reply did.");
        reply.findings.push(Finding::new(Code::Truncated, None, message));
    }
}

fn add_without_meters(mut output: &[u8], body: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr_iter(b'\r', output).find(|&at| is_meter(&output[at + 1..]))
    {
        body.extend_from_slice(&output[..at]);
        let after = &output[at + 1 + METER_LEN..];
        output = after.strip_prefix(b"\n").unwrap_or(after);
    }
    body.extend_from_slice(output);
}

fn note_missing_bodies(Exchange { request, reply }: &mut Exchange<'_>) {
    let not_examined = |what: &str| {
        let message = format_args!("The log does not hold {what}.");
        Finding::new(Code::NotExamined, None, message).into_warning().with_hint(HINT)
    };
    let mut is_insert = false;
    if let Some(request) = request {
        let query = request.parameter("query");
        let statement = Statement::read(query.as_ref().map_or(&request.body[..], |query| query));
        is_insert =
            statement.is_some_and(|it| it.is_insert) || request.parameter("decompress").is_some();
        let had_body =
            request.content_length() > Some(0) || request.header("Transfer-Encoding").is_some();
        if had_body && request.body.is_empty() && request.findings.is_empty() {
            match reply.as_mut().filter(|_| !is_insert) {
                Some(reply) => reply.findings.push(not_examined("the body of the request")),
                None => request.lacks_body("curl -v logs only the headers of a request", HINT),
            }
        }
    }
    let Some(reply) = reply else { return };
    // With `-i` the headers are in the output too, or on a terminal only their last, empty line.
    let body = reply.body.to_mut();
    if raw::start_of_message(body).is_some() || body.starts_with(b"\r\n") {
        let blank = lines(body).find(|line| line.trim_ascii().is_empty());
        let len = blank.map_or(body.len(), |line| body.len().min(range_in(body, line).end + 1));
        body.drain(..len);
    }
    let is_decoded = reply.header("Content-Encoding").is_some();
    match (reply.content_length().filter(|_| !is_decoded), reply.body.len()) {
        // What follows a body of known length is the next prompt.
        (Some(declared), len) if declared <= len => reply.body.to_mut().truncate(declared),
        (None, 0) if is_insert => {}
        (_, 0) => reply.findings.push(not_examined("the body of the reply")),
        (Some(_), _) => reply.findings.push(not_examined("all of the reply's body")),
        (None, _) => {}
    }
}

/// The request or the reply that starts on this line of the log.
fn logged_message(line: &[u8]) -> Option<Message<'static>> {
    let [b'>' | b'<', b' ', first_line @ ..] = line else { return None };
    raw::start_of_message(first_line)
}

/// `line` without the progress meter, and without the time that `--trace-time` adds.
pub fn without_prefix(mut line: &[u8]) -> &[u8] {
    while let rest = line.strip_prefix(b"\r").unwrap_or(line)
        && is_meter(rest)
    {
        line = &rest[METER_LEN..];
    }
    if is_time(head(line, TIME_LEN)) { &line[TIME_LEN..] } else { line }
}

fn is_meter(text: &[u8]) -> bool {
    text.get(..METER_LEN).is_some_and(|meter| {
        meter.iter().all(|next| b"0123456789 :-.kMG".contains(next))
            && meter.iter().filter(|&&next| next == b':').count() == 6
    })
}

fn is_time(text: &[u8]) -> bool {
    matches!(text, [_, _, b':', _, _, b':', _, _, b'.', _, _, _, _, _, _, b' '])
}

/// Whether curl says something of its own on `line`.
fn is_remark(line: &[u8]) -> bool {
    let starts: [&[u8]; 5] = [b"* ", b"Note: ", b"Warning: ", b"% Total", b"Dload  Upload"];
    let line = line.trim_ascii();
    starts.iter().any(|start| line.starts_with(start))
}
