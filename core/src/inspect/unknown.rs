//! Input that is none of our formats, and what it may be instead.

use alloc::vec;

use super::analysis::{Analysis, Parts};
use super::finding::{Code, Finding};
use super::paste::is_binary;
use super::words::{self, Excerpt};
use super::{Format, Node};

pub(super) const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";
pub(super) const LZ4_FRAME_MAGIC: &[u8] = b"\x04\x22\x4d\x18";

/// Each magic number, what it marks, and a hint.
const MAGIC_NUMBERS: [(&[u8], &str, &str); 3] = [
    (GZIP_MAGIC, "gzip", "What the gzip holds is no known format either. Read it with gunzip."),
    (
        LZ4_FRAME_MAGIC,
        "an LZ4 frame",
        "An LZ4 frame goes with Content-Encoding: lz4, not with decompress=1. Read it with lz4 -d.",
    ),
    (
        b"\x28\xb5\x2f\xfd",
        "a ZSTD frame",
        "Bare ZSTD goes with Content-Encoding: zstd, not with decompress=1. Read it with zstd -d.",
    ),
];

pub(super) fn has_magic(bytes: &[u8]) -> bool {
    MAGIC_NUMBERS.iter().any(|(magic, ..)| bytes.starts_with(magic))
}

fn is_html(bytes: &[u8]) -> bool {
    let start = bytes.trim_ascii_start();
    let tags: [&[u8]; 5] = [b"<!doctype html", b"<html", b"<head", b"<body", b"<h1"];
    tags.iter().any(|tag| start.get(..tag.len()).is_some_and(|head| head.eq_ignore_ascii_case(tag)))
}

pub(super) fn analyse(bytes: &[u8]) -> Analysis {
    let mut analysis = unread(bytes, Format::Unknown);
    let unknown = |looks: &str| {
        let message = format_args!("The input is no format that tightwire reads{looks}.");
        Finding::new(Code::UnknownFormat, None, message)
    };
    let magic = MAGIC_NUMBERS.iter().find(|(magic, ..)| bytes.starts_with(magic));
    analysis.findings.push(match magic {
        Some((_, name, hint)) => unknown(&[": it is ", name].concat()).with_hint(hint),
        None if bytes.is_empty() => {
            Finding::new(Code::EmptyInput, None, format_args!("The input is empty.")).into_warning()
        }
        None if is_html(bytes) => unknown(": it is HTML").with_hint(
            "An HTML page comes from a proxy or a log-in screen, not from the database.",
        ),
        None if !bytes.iter().take(4096).any(|&next| is_binary(next)) && bytes.is_ascii() => {
            unknown(": it is plain text")
        }
        None => unknown(""),
    });
    analysis
}

/// An analysis that reads none of `bytes`.
pub(super) fn unread(bytes: &[u8], format: Format) -> Analysis {
    let noun = match format {
        Format::Clickhouse => "ClickHouse body",
        Format::Mysql => "MySQL value",
        Format::Venice => "Venice data",
        _ => "",
    };
    let evidence = match format {
        Format::Unknown => "No block header, zlib stream, flavour or envelope was found.",
        _ => "Traces of its header are left.",
    };
    let mut analysis = Analysis::new(format, noun, evidence);
    if !bytes.is_empty() {
        let value = format_args!("{}: {}", words::bytes(bytes.len()), Excerpt(bytes));
        analysis.parts = Parts::Nodes(vec![Node::new("Unread bytes", 0..bytes.len(), value)]);
    }
    analysis
}
