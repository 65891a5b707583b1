//! What the inspector says. Its JSON form is the same in every language.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use serde::Serialize;

use super::Finding;
use super::words::Hex;
use crate::vtp;

/// All that was learnt about a body.
///
/// Offsets and ranges count bytes of the body: the input once its spelling, and any gzip layer or
/// character set conversion, has been undone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this layout: 1.
    pub version: u32,
    /// What the body is.
    pub format: Format,
    /// The name of the [`Spelling`](super::Spelling) in which the input was read.
    pub spelling: &'static str,
    /// Whether no finding is an error.
    pub ok: bool,
    /// The outcome, in a sentence.
    pub verdict: String,
    /// Why the body was taken for this format.
    pub evidence: &'static str,
    /// The length of the body.
    pub size: u64,
    /// What is wrong. A sound body has none.
    pub findings: Vec<Finding>,
    /// What the body holds, if any of it could be decoded.
    pub content: Option<Content>,
    /// The audit of a `kcat -J` dump.
    pub audit: Option<vtp::Report>,
    /// The body's parts in order, up to `max_nodes`.
    pub nodes: Vec<Node>,
    /// How many more parts there are.
    pub omitted: u64,
}

impl Report {
    /// The report as compact JSON. Kafka offsets are strings, since JavaScript would round them.
    pub fn to_json(&self) -> String {
        let json = serde_json::to_string(self).expect("a report has only string keys");
        if self.audit.is_some() { quote_kafka_offsets(&json) } else { json }
    }
}

/// Works on the text, so that the audit needs no second serialiser.
fn quote_kafka_offsets(json: &str) -> String {
    const KEYS: [&[u8]; 5] =
        [b"offset", b"first_offset", b"last_offset", b"first_failure", b"failing_starts"];
    let mut out = Vec::new();
    let (mut before, mut in_audit) = (&b""[..], false);
    for piece in json.as_bytes().split(|&next| next == b'"') {
        // A quote inside a string has a backslash before it, so only a key is followed by `":`.
        let key = if piece.starts_with(b":") { before } else { b"" };
        in_audit |= key == b"audit";
        let holds_offsets = in_audit && KEYS.contains(&key);
        let mut in_number = false;
        for &next in piece {
            if holds_offsets && in_number != matches!(next, b'-' | b'0'..=b'9') {
                in_number = !in_number;
                out.push(b'"');
            }
            out.push(next);
        }
        out.push(b'"');
        before = piece;
    }
    out.pop();
    String::from_utf8(out).unwrap_or_default()
}

/// The kinds of body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// Compressed blocks, or the plain exception that a server sent in their place.
    Clickhouse,
    /// A value of `COMPRESS()`, which may hold a position.
    Mysql,
    /// A position in clear text.
    VitessPosition,
    /// A record's key or value, or a `kcat -J` dump.
    Venice,
    /// None of those.
    #[default]
    Unknown,
}

/// A part or a field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Node {
    /// Its name.
    pub label: String,
    /// What it says, as text.
    pub value: String,
    /// Its first byte and the one after its last. What lies inside compressed or escaped data has
    /// the range of that data.
    pub range: [u64; 2],
    /// Its fields.
    pub children: Vec<Node>,
}

impl Node {
    pub(super) fn new(label: &str, range: Range<usize>, value: fmt::Arguments<'_>) -> Self {
        let range = [range.start as u64, range.end as u64];
        Self { label: label.into(), value: value.to_string(), range, children: Vec::new() }
    }

    pub(super) fn with(self, children: Vec<Self>) -> Self {
        Self { children, ..self }
    }

    /// Gives every descendant this node's range.
    pub(super) fn pin_children(&mut self) {
        for child in &mut self.children {
            child.range = self.range;
            child.pin_children();
        }
    }
}

/// The decoded content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Content {
    /// How many bytes could be decoded.
    pub size: u64,
    /// Whether that is all of them.
    pub complete: bool,
    /// `text` if the preview is the content itself, or `hex`.
    pub encoding: &'static str,
    /// The start: 64 KiB of text or 1 KiB of other data. Control characters are not escaped.
    pub preview: String,
}

impl Content {
    pub(super) const PREVIEW_LEN: usize = 64 << 10;
    const HEX_PREVIEW_LEN: usize = 1 << 10;

    pub(super) fn new(start: &[u8], size: u64, complete: bool) -> Self {
        let head = &start[..start.len().min(Self::PREVIEW_LEN)];
        let text = head.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let may_end_in_a_character = size > head.len() as u64 || !complete;
        let spare = if may_end_in_a_character && !text.is_empty() { 3 } else { 0 };
        let (encoding, preview) = if text.len() + spare >= head.len() && !head.contains(&0) {
            ("text", text.into())
        } else {
            ("hex", Hex(&head[..head.len().min(Self::HEX_PREVIEW_LEN)]).to_string())
        };
        Self { size, complete, encoding, preview }
    }
}
