//! One line of `kcat -J`, whose strings hold raw bytes.

use alloc::vec::Vec;
use core::ops::Range;

use crate::vtp::json::Json;
use crate::vtp::{Header, Record};
use crate::{Error, ErrorCode, Result};

/// Where the producer's GUID is in a value.
const GUID: Range<usize> = 3..19;

/// This limits memory: a header can take as few as 3 bytes of a line, but over 60 once parsed.
const MAX_HEADERS: usize = 10_000;

/// Where a string's bytes are in the buffer.
type Span = Range<usize>;

/// Reads a record into `buffer` and `headers`, which it then borrows.
pub(super) fn parse<'a, 'b: 'a>(
    line: &[u8],
    buffer: &'b mut Vec<u8>,
    headers: &'a mut Vec<Header<'b>>,
) -> Result<Record<'a>> {
    buffer.clear();
    let (mut topic, mut partition, mut offset, mut key, mut value) = (None, None, None, None, None);
    let mut header_spans = Vec::new();
    let mut json = Json::new(line);
    json.object(&mut |json, member| {
        match member {
            b"topic" => topic = nullable_bytes(json, buffer)?,
            b"partition" => partition = Some(json.whole_number(i32::MAX.into())? as i32),
            b"offset" => offset = Some(json.whole_number(i64::MAX)?),
            b"key" => key = nullable_bytes(json, buffer)?,
            b"payload" => value = Some(nullable_bytes(json, buffer)?),
            b"headers" => read_headers(json, buffer, &mut header_spans)?,
            _ => json.skip()?,
        }
        Ok(())
    })?;
    let partition = partition.ok_or_else(|| json.missing_member("partition"))?;
    let offset = offset.ok_or_else(|| json.missing_member("offset"))?;
    let value = value.ok_or_else(|| json.missing_member("payload"))?;
    json.end("a line feed after each record")?;

    let buffer: &'b [u8] = buffer;
    let bytes = |span: Option<Span>| span.map(|span| &buffer[span]);
    let header = |(name, value)| Header { name: &buffer[name], value: bytes(value) };
    headers.extend(header_spans.into_iter().map::<Header<'b>, _>(header));
    let (key, value) = (bytes(key), bytes(value));
    if value.is_some_and(was_decoded_as_text) {
        return Err(decoded_as_text());
    }
    let topic = str::from_utf8(bytes(topic).unwrap_or_default()).map_err(|_| {
        Error::new(ErrorCode::Corrupt, "expected a topic's name, found bytes that are not UTF-8")
    })?;
    Ok(Record { topic, partition, offset, key, value, headers })
}

/// kcat 1.7 prints `[name, value, ...]`. Other releases print `{name: value}` or `{name: [value]}`.
fn read_headers(
    json: &mut Json<'_>,
    buffer: &mut Vec<u8>,
    headers: &mut Vec<(Span, Option<Span>)>,
) -> Result<()> {
    let mut add = |name, value| {
        if headers.len() == MAX_HEADERS {
            let message = format_args!("expected at most {MAX_HEADERS} headers, found more");
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        headers.push((name, value));
        Ok(())
    };
    match json.peek() {
        Some(b'{') => json.object(&mut |json, name| {
            let name = unescape(name, buffer)?;
            let mut read_value =
                |json: &mut Json<'_>| add(name.clone(), nullable_bytes(json, buffer)?);
            if json.peek() == Some(b'[') { json.array(&mut read_value) } else { read_value(json) }
        }),
        _ if json.eat("null") => Ok(()),
        _ => json.array(&mut |json| {
            let name = unescape(json.string()?, buffer)?;
            if !json.eat(",") {
                return Err(json.unexpected("a header's value"));
            }
            add(name, nullable_bytes(json, buffer)?)
        }),
    }
}

fn nullable_bytes(json: &mut Json<'_>, buffer: &mut Vec<u8>) -> Result<Option<Span>> {
    if json.eat("null") { Ok(None) } else { unescape(json.string()?, buffer).map(Some) }
}

/// Appends the bytes of a string. `\u00XX` is one byte, so a Latin-1 rewrite of a dump reads too.
fn unescape(mut text: &[u8], buffer: &mut Vec<u8>) -> Result<Span> {
    let start = buffer.len();
    let nibble = |digit: u8| char::from(digit).to_digit(16).unwrap_or(0) as u8;
    buffer.reserve(text.len());
    loop {
        let (byte, len) = match *text {
            [] => return Ok(start..buffer.len()),
            [b'\\', b'u', b'0', b'0', high, low, ..] => (nibble(high) << 4 | nibble(low), 6),
            [b'\\', b'u', ..] => return Err(decoded_as_text()),
            [b'\\', b'b', ..] => (0x08, 2),
            [b'\\', b'f', ..] => (0x0c, 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        buffer.push(byte);
        text = &text[len..];
    }
}

/// A random GUID and a timestamp are practically never valid UTF-8. If they are, a tool has
/// re-encoded the dump, and the fields would read as plausible but wrong numbers.
fn was_decoded_as_text(value: &[u8]) -> bool {
    let has_binary_guid = value.get(GUID).is_some_and(|guid| !guid.is_ascii());
    value.starts_with(b"\x17") && has_binary_guid && str::from_utf8(value).is_ok()
}

fn decoded_as_text() -> Error {
    let message = "expected the raw bytes that kcat -J prints, found Unicode text: jq, an editor \
                   or the clipboard has changed them, so use kcat's own output";
    Error::new(ErrorCode::Corrupt, message)
}
