//! HTTP/1 messages as they were on the wire, or as `curl -i` prints them.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use httparse::Status;

use super::exchange::{Exchange, Message};
use crate::inspect::formats::bytes::{find, head, range_in};
use crate::inspect::input::layers::Compression;
use crate::inspect::input::text::lines;
use crate::inspect::input::value::MAX_VALUES;
use crate::inspect::report::{Code, Finding};

const METHODS: [&[u8]; 5] = [b"POST ", b"GET ", b"PUT ", b"HEAD ", b"OPTIONS "];
/// A statement in a URL may be this long.
const MAX_FIRST_LINE: usize = 1 << 20;

/// The exchanges of one connection, in which replies come in the order of their requests.
pub fn read(text: &[u8]) -> Option<Vec<Exchange<'_>>> {
    let mut rest = text.trim_ascii_start();
    start_of_message(rest)?;
    let (mut exchanges, mut answered) = (Vec::<Exchange<'_>>::new(), 0);
    while let Some(mut message) = start_of_message(rest).filter(|_| exchanges.len() <= MAX_VALUES) {
        rest = read_message(rest, &mut message).trim_ascii_start();
        let mut starts = lines(rest).map(|line| range_in(rest, line).start);
        let next = starts.find(|&start| start_of_message(&rest[start..]).is_some());
        let (between, after) = rest.split_at(next.unwrap_or(rest.len()));
        message.is_followed_by(between);
        rest = after;
        match message.status {
            None => exchanges.push(Exchange { request: Some(message), reply: None }),
            Some(100..=199) => {}
            Some(_) => {
                if answered == exchanges.len() {
                    exchanges.push(Exchange::default());
                }
                exchanges[answered].reply = Some(message);
                answered += 1;
            }
        }
    }
    Some(exchanges)
}

/// The message whose request line or status line starts `text`.
///
/// httparse reads only HTTP/1 here, but `curl -i` prints HTTP/2 replies in the same form.
pub fn start_of_message<'a>(text: &[u8]) -> Option<Message<'a>> {
    let is_reply = text.starts_with(b"HTTP/");
    (is_reply || METHODS.iter().any(|method| text.starts_with(method))).then_some(())?;
    let line = lines(head(text, MAX_FIRST_LINE)).next()?;
    let mut words = line.trim_ascii_end().split(|&next| next == b' ');
    let second = words.nth(1)?;
    if is_reply {
        let status = str::from_utf8(second)
            .ok()?
            .parse()
            .ok()
            .filter(|status| (100..600).contains(status))?;
        return Some(Message { status: Some(status), ..Message::default() });
    }
    let is_cut = line.len() == text.len() && second.starts_with(b"/?");
    let is_request =
        is_cut || words.next_back().is_some_and(|version| version.starts_with(b"HTTP/"));
    is_request.then(|| Message { url: second.to_vec(), ..Message::default() })
}

/// Reads the headers and the body, and returns what follows them.
fn read_message<'a>(text: &'a [u8], message: &mut Message<'a>) -> &'a [u8] {
    let after_first_line = memchr::memchr(b'\n', text).map_or(&[][..], |end| &text[end + 1..]);
    let count = lines(after_first_line)
        .take(100_000)
        .take_while(|line| !line.trim_ascii().is_empty())
        .count();
    let mut headers = vec![httparse::EMPTY_HEADER; count];
    let rest = match httparse::parse_headers(after_first_line, &mut headers) {
        Ok(Status::Complete((len, headers))) => {
            let owned = |header: &httparse::Header<'_>| {
                (header.name.into(), String::from_utf8_lossy(header.value).into())
            };
            message.headers = headers.iter().map(owned).collect();
            &after_first_line[len..]
        }
        Ok(Status::Partial) => {
            message.findings.push(Finding::new(
                Code::Truncated,
                None,
                format_args!("The capture ends inside the headers."),
            ));
            return &[];
        }
        Err(fault) => {
            message.findings.push(Finding::new(
                Code::Corrupt,
                None,
                format_args!("The headers cannot be read: {fault}."),
            ));
            return &[];
        }
    };

    // A client that sends `Expect: 100-continue` waits for this reply before it sends its body.
    let rest = match find(head(rest, 1024), b"\r\n\r\n") {
        Some(end) if message.status.is_none() && rest.starts_with(b"HTTP/1.1 100 ") => {
            &rest[end + 4..]
        }
        _ => rest,
    };

    let is_chunked = message
        .header("Transfer-Encoding")
        .is_some_and(|value| value.eq_ignore_ascii_case("chunked"));
    let is_cut_request = message.status.is_none() && rest.is_empty();
    if is_chunked && (is_cut_request || starts_with_chunk(rest)) {
        return read_chunks(rest, message);
    }
    let is_end = |after: &[u8]| {
        let after = after.trim_ascii_start();
        after.is_empty() || start_of_message(after).is_some()
    };
    let declared = message.content_length().filter(|_| !is_chunked);
    let len = match declared.unwrap_or(0) {
        len if rest.get(len..).is_some_and(is_end) => len,
        _ => start_of_next_message(rest),
    };
    message.body = Cow::Borrowed(&rest[..len]);
    // After `curl --compressed` the length is that of a body which is no longer there.
    let was_decoded = message.status.is_some()
        && message.header("Content-Encoding").is_some()
        && Compression::of(rest).is_none();
    if declared.is_some() && !was_decoded {
        message.check_content_length();
    }
    &rest[len..]
}

/// `curl -i` prints `Transfer-Encoding: chunked` but takes the chunks apart, and then a first row
/// such as `1;2` or `0` must not pass for a chunk's size.
fn starts_with_chunk(body: &[u8]) -> bool {
    body.first().is_some_and(u8::is_ascii_hexdigit)
        && match httparse::parse_chunk_size(body) {
            Ok(Status::Complete((end, 0))) => body.get(end).is_none_or(u8::is_ascii_whitespace),
            Ok(Status::Complete((end, _))) => !body[..end - 1].contains(&b'\n'),
            Ok(Status::Partial) => !body.contains(&b'\n'),
            Err(_) => false,
        }
}

/// Where a body ends whose length is unknown or wrong: before the next reply, or else at the end.
fn start_of_next_message(text: &[u8]) -> usize {
    let is_reply = |&at: &usize| {
        let start = head(&text[at..], 256);
        start_of_message(start).is_some() && find(start, b"\r\n").is_some()
    };
    memchr::memmem::find_iter(text, b"HTTP/1.1 ").find(is_reply).unwrap_or(text.len())
}

fn read_chunks<'a>(mut rest: &'a [u8], message: &mut Message<'a>) -> &'a [u8] {
    let body = message.body.to_mut();
    let (code, fault) = loop {
        let (start, size) = match httparse::parse_chunk_size(rest) {
            Ok(Status::Complete((start, 0))) => return &rest[start..],
            Ok(Status::Complete(found)) => found,
            Ok(Status::Partial) => break (Code::Truncated, "ends without its last chunk"),
            Err(_) => break (Code::Corrupt, "has no size where a chunk should start"),
        };
        let chunk = head(&rest[start..], size.try_into().unwrap_or(usize::MAX));
        body.extend_from_slice(chunk);
        rest = match &rest[start + chunk.len()..] {
            [b'\r', b'\n', after @ ..] => after,
            [] | [b'\r'] => break (Code::Truncated, "ends without its last chunk"),
            _ => break (Code::Corrupt, "has a chunk that is not as long as its size says"),
        };
    };

    message.findings.push(Finding::new(code, None, format_args!("The chunked encoding {fault}.")));
    &rest[start_of_next_message(rest)..]
}
