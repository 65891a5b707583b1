//! A request and its reply, whatever kind of capture they were in.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use percent_encoding::percent_decode;

use crate::inspect::formats::bytes::{head, is_binary};
use crate::inspect::input::layers;
use crate::inspect::report::words::{self, Grouped};
use crate::inspect::report::{Code, Finding};

#[derive(Default)]
pub struct Exchange<'a> {
    pub request: Option<Message<'a>>,
    pub reply: Option<Message<'a>>,
}

impl Exchange<'_> {
    /// Stands for a capture that cannot be read, so that none of its text reaches the report.
    pub fn unreadable(why: Finding) -> Self {
        let request = Message { findings: Vec::from([why]), ..Message::default() };
        Self { request: Some(request), reply: None }
    }
}

#[derive(Default)]
pub struct Message<'a> {
    /// A request's URL, or only its path and query.
    pub url: Vec<u8>,
    /// A reply's status.
    pub status: Option<u16>,
    pub headers: Vec<(String, String)>,
    /// Without its chunked encoding, but still under its `Content-Encoding`.
    pub body: Cow<'a, [u8]>,
    /// What is wrong with the framing, or with the capture.
    pub findings: Vec<Finding>,
}

impl Message<'_> {
    pub fn into_owned(self) -> Message<'static> {
        let Self { url, status, headers, body, findings } = self;
        Message { url, status, headers, body: body.into_owned().into(), findings }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) =
            self.headers.iter().rfind(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(value.trim())
    }

    /// The value of a parameter in the URL.
    pub fn parameter(&self, name: &str) -> Option<Vec<u8>> {
        let query = self.url.splitn(2, |&next| next == b'?').nth(1)?;
        let mut pairs = query.split(|next| matches!(next, b'&' | b'#'));
        let value =
            pairs.find_map(|pair| pair.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
        let spaced: Vec<u8> =
            value.iter().map(|&next| if next == b'+' { b' ' } else { next }).collect();
        Some(percent_decode(&spaced).collect())
    }

    pub fn content_length(&self) -> Option<usize> {
        self.header("Content-Length")
            .and_then(|digits| digits.parse::<u64>().ok())
            .map(|len| len.try_into().unwrap_or(usize::MAX))
    }

    /// Adds a finding if the body is not as long as its header says.
    pub fn check_content_length(&mut self) {
        let Some(declared) = self.content_length().filter(|&len| len != self.body.len()) else {
            return;
        };
        let (declared, found) = (Grouped(declared as u64), words::bytes(self.body.len()));
        let message = format_args!("The Content-Length is {declared}, but the body has {found}.");
        self.findings.push(Finding::new(Code::LengthMismatch, None, message).with_hint(
            "Send the length of the compressed body in bytes. If that was sent, the capture is incomplete.",
        ));
    }

    /// Notes that `text` follows the message and is no part of another. It is not quoted, because
    /// it may hold a password.
    pub fn is_followed_by(&mut self, text: &[u8]) {
        let len = text.trim_ascii().len();
        if len > 0 {
            let message = format_args!("It is followed by {} of other text.", words::bytes(len));
            self.findings.push(Finding::new(Code::NotExamined, None, message).into_warning());
        }
    }

    /// Notes that the message had a body which the capture does not hold.
    pub fn lacks_body(&mut self, why: &str, hint: &'static str) {
        let message = format_args!("The capture does not hold the body: {why}.");
        self.findings.push(Finding::new(Code::IncompletePaste, None, message).with_hint(hint));
    }
}

/// The bytes behind a body that a browser has written as a string.
///
/// It writes binary data with one character for each byte, and text as itself.
pub fn from_string(text: Vec<u8>) -> Vec<u8> {
    let has_binary = head(&text, 4096).iter().any(|&next| is_binary(next));
    str::from_utf8(&text).ok().filter(|_| has_binary).and_then(layers::from_latin1).unwrap_or(text)
}
