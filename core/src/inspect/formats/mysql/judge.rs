//! What is wrong with a value.

use alloc::format;
use alloc::vec::Vec;

use super::value::Value;
use crate::codec::zlib::{Inflated, Stop, TRAILER_LEN, Wrapper};
use crate::inspect::formats::analysis::Analysis;
use crate::inspect::formats::position;
use crate::inspect::report::words::{self, Excerpt, Grouped};
use crate::inspect::report::{Code, Finding, Findings, Format, Hole, HoleKind, Node};
use crate::mysql::frame::MAX_LENGTH;

pub fn analyse(bytes: &[u8], max_output: usize) -> Option<Analysis> {
    Value::find(bytes, max_output)
        .filter(|value| value.evidence().suffices())
        .map(|value| describe(value, max_output))
}

/// Bare deflate has no header to recognise, so try this after every other format.
pub fn analyse_bare_deflate(bytes: &[u8], max_output: usize) -> Option<Analysis> {
    Value::find_bare_deflate(bytes, max_output).map(|value| describe(value, max_output))
}

fn describe(value: Value<'_>, max_output: usize) -> Analysis {
    let evidence = match (value.length_field, value.wrapper) {
        (Some(_), Wrapper::Zlib) => "A zlib header follows a 4-byte length.",
        (Some(_), _) => "A deflate stream follows a 4-byte length.",
        (None, _) => "It is one deflate stream.",
    };
    let mut analysis = Analysis::<Vec<Node>>::new(Format::Mysql, "MySQL value", evidence);
    let (content, is_whole) = (&value.inflated.content, value.inflated.stop == Stop::End);
    value.check_framing(&mut analysis.findings);
    if let Some(field) = value.length_field.filter(|_| is_whole) {
        value.check_length(field, &mut analysis.findings);
    }
    value.check_stream(max_output, &mut analysis.findings);

    let (wire, raw) = (words::bytes(value.bytes.len()), words::bytes(content.len()));
    analysis.summary = format!("{wire} that hold {raw}");
    let position = position::inside(content).map(|position| {
        match position.fault {
            Some(fault) if is_whole => analysis.findings.push(Finding { offset: None, ..fault }),
            _ => analysis.summary = format!("a compressed Vitess position, {}", position.summary),
        }
        let value = format_args!("{}", position.summary);
        Node::new("Vitess position", 0..0, value).with(position.nodes)
    });
    analysis.outline = value.nodes(position);
    let holes = holes(&value.inflated);
    analysis.set_content(value.inflated.content, holes);
    analysis
}

/// The only checksum is at the end of the stream, so nothing is verified unless all of it is.
fn holes(Inflated { content, stop, .. }: &Inflated) -> Vec<Hole> {
    let end = content.len() as u64;
    let hole = |kind, range, message| Hole { kind, blocks: None, range, message };
    let mut holes = Vec::new();
    if *stop != Stop::End {
        let message = "The content is unverified: no checksum vouches for it.".into();
        holes.push(hole(HoleKind::Unverified, [0, end], message));
    }
    if !matches!(stop, Stop::End | Stop::Checksum) {
        let message = format!("The content is missing from byte {} on.", Grouped(end));
        holes.push(hole(HoleKind::Missing, [end, end], message));
    }
    holes
}

impl Value<'_> {
    fn check_framing(&self, findings: &mut Findings) {
        let start = self.stream().start;
        if self.length_field.is_none() {
            let message = format_args!("The stream has no 4-byte length before it.");
            findings.add(Code::MissingLength, 0, message);
        }
        if self.wrapper == Wrapper::Raw {
            let message =
                format_args!("The stream is raw deflate, with no zlib header or Adler-32.");
            findings.add(Code::RawDeflate, start, message);
        } else if self.wrapper == Wrapper::Gzip {
            let message = format_args!("The stream is deflate in gzip's wrapping, not in zlib's.");
            findings.add(Code::RawDeflate, start, message);
        }
    }

    fn check_length(&self, field: u32, findings: &mut Findings) {
        let (declared, found) = (field as usize & MAX_LENGTH, self.inflated.content.len());
        let mismatch = |outcome: &str| {
            let (declared, found) = (words::bytes(field as usize), Grouped(found as u64));
            let message =
                format_args!("The value declares {declared} for content of {found}{outcome}.");
            Finding::new(Code::LengthMismatch, Some(0), message)
        };
        if field as usize == found {
            return;
        }
        findings.push(if field.swap_bytes() as usize == found {
            let (read, meant) = (Grouped(field.into()), Grouped(found as u64));
            let message = format_args!("The length is big-endian: {meant} reads as {read}.");
            Finding::new(Code::BigEndianLength, Some(0), message)
        } else if declared < found {
            mismatch("")
        } else {
            mismatch(", which MySQL accepts and Vitess does not").into_warning()
        });
    }

    fn check_stream(&self, max_output: usize, findings: &mut Findings) {
        let Inflated { content, stop, consumed } = &self.inflated;
        let (stream, decoded) = (self.stream(), words::bytes(content.len()));
        match stop {
            Stop::End => {}
            Stop::Cut => {
                let len = words::bytes(stream.end);
                let message = format_args!(
                    "The value ends inside its stream, after {len}, which decode to {decoded}."
                );
                findings.push(Finding::new(Code::Truncated, Some(stream.end), message).with_hint(
                    "Check that the column is long enough, and that all of the value was copied.",
                ));
            }
            Stop::Checksum => {
                let message = format_args!("The content does not match the stream's checksum.");
                findings.add(Code::ChecksumMismatch, stream.end - TRAILER_LEN, message);
            }
            Stop::Invalid(cause) => {
                let message = format_args!("The stream is damaged after {decoded}: {cause}.");
                findings.add(Code::Corrupt, (stream.start + consumed).min(stream.end - 1), message);
            }
            Stop::Limit | Stop::OutOfMemory => {
                let limit = if content.len() == max_output { "the limit" } else { "memory" };
                let message = format_args!("The content outgrows {limit} at {decoded}.");
                findings.add(Code::LimitExceeded, stream.start, message);
            }
        }
        if let stray @ [_, ..] = self.stray() {
            let (len, text) = (words::bytes(stray.len()), Excerpt(stray));
            let message =
                format_args!("The stream is followed by {len} that servers skip: {text}.");
            let offset = self.bytes.len() - stray.len();
            findings.push(Finding::new(Code::TrailingBytes, Some(offset), message).into_warning());
        }
    }
}
