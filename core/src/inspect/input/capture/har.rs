//! The HTTP archives that browsers and proxies export.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use serde::Deserialize;

use super::exchange::{Exchange, Message, from_string};
use crate::inspect::formats::bytes::{find, head};
use crate::inspect::input::paste::Spelling;
use crate::inspect::report::{Code, Finding};

#[derive(Deserialize)]
struct Archive {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    request: Side,
    response: Option<Side>,
}

/// A request or a response. Each has only some of these keys.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Side {
    url: String,
    status: i64,
    headers: Vec<Header>,
    body_size: Option<i64>,
    #[serde(alias = "postData")]
    content: Option<Body>,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    text: Option<String>,
    #[serde(alias = "_encoding")]
    encoding: Option<String>,
    size: Option<i64>,
}

pub fn read(text: &[u8]) -> Option<Vec<Exchange<'static>>> {
    let inside = text.trim_ascii_start().strip_prefix(b"{")?.trim_ascii_start();
    let log = inside.strip_prefix(b"\"log\"")?.trim_ascii_start().strip_prefix(b":")?;
    let has_entries = find(head(log, 1 << 20), b"\"entries\"").is_some();
    (log.trim_ascii_start().starts_with(b"{") && has_entries).then_some(())?;
    Some(match serde_json::from_slice::<Archive>(text) {
        Ok(archive) => archive.log.entries.into_iter().map(exchange).collect(),
        // The parser's own message may quote the file, which has cookies in it.
        Err(fault) => {
            let code = if fault.is_eof() { Code::Truncated } else { Code::Corrupt };
            let (line, column) = (fault.line(), fault.column());
            let message =
                format_args!("The HAR file cannot be read past line {line}, column {column}.");
            vec![Exchange::unreadable(Finding::new(code, None, message))]
        }
    })
}

fn exchange(Entry { request, response }: Entry) -> Exchange<'static> {
    let mut request = message(request);
    if request.findings.is_empty() {
        request.check_content_length();
    }
    // A status of 0 stands for a request that got no answer.
    let reply = response.filter(|response| response.status > 0).map(|mut response| {
        // An archive holds a reply as the page saw it, which is already decoded.
        response.headers.retain(|header| !header.name.eq_ignore_ascii_case("Content-Encoding"));
        Message { status: response.status.try_into().ok(), ..message(response) }
    });
    Exchange { request: Some(request), reply }
}

fn message(Side { url, headers, body_size, content, .. }: Side) -> Message<'static> {
    let headers = headers.into_iter().map(|Header { name, value }| (name, value)).collect();
    let mut message = Message { url: url.into_bytes(), headers, ..Message::default() };
    let Body { text, encoding, size } = content.unwrap_or_default();
    let text = text.unwrap_or_default().into_bytes();
    if text.is_empty() && size.or(body_size) > Some(0) {
        message.lacks_body(
            "the archive has only its size",
            "Export the archive with content, or use \"Copy as cURL\".",
        );
    } else if encoding.as_deref() == Some("base64") {
        message.findings.extend(Spelling::Base64.mismatch(&text));
        message.body =
            Cow::Owned(Spelling::Base64.decode(&text).map(|it| it.bytes).unwrap_or_default());
    } else {
        message.body = Cow::Owned(from_string(text));
    }
    message
}
