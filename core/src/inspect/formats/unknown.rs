//! Input that is none of our formats, and what it may be instead.

use alloc::vec;

use super::analysis::Analysis;
use super::bytes::{GZIP_MAGIC, ZSTD_MAGIC, head, is_binary, is_text};
use crate::codec::lz4_frame;
use crate::inspect::report::words;
use crate::inspect::report::{Code, Finding, Format, Node};

const PCAP_HINT: &str = "Open it in Wireshark, choose Follow TCP Stream, show one direction as Raw, \
    save that, and inspect the saved file.";

/// Each magic number, what it marks, and a hint.
const MAGIC_NUMBERS: [(&[u8], &str, &str); 8] = [
    (GZIP_MAGIC, "gzip", "What the gzip holds is no known format either. Read it with gunzip."),
    (
        lz4_frame::MAGIC,
        "an LZ4 frame",
        "An LZ4 frame goes with Content-Encoding: lz4, not with decompress=1. Read it with lz4 -d.",
    ),
    (
        ZSTD_MAGIC,
        "a ZSTD frame",
        "Bare ZSTD goes with Content-Encoding: zstd, not with decompress=1. Read it with zstd -d.",
    ),
    // Either byte order, with times in microseconds or in nanoseconds.
    (b"\xd4\xc3\xb2\xa1", "a pcap file", PCAP_HINT),
    (b"\xa1\xb2\xc3\xd4", "a pcap file", PCAP_HINT),
    (b"\x4d\x3c\xb2\xa1", "a pcap file", PCAP_HINT),
    (b"\xa1\xb2\x3c\x4d", "a pcap file", PCAP_HINT),
    (b"\x0a\x0d\x0d\x0a", "a pcapng file", PCAP_HINT),
];

fn magic(bytes: &[u8]) -> Option<(&'static str, &'static str)> {
    let &(_, name, hint) = MAGIC_NUMBERS.iter().find(|(magic, ..)| bytes.starts_with(magic))?;
    // Text may start with the blanks that pcapng has for a magic number.
    head(bytes, 16).iter().any(|&next| is_binary(next) || !next.is_ascii()).then_some((name, hint))
}

/// Whether `bytes` start as a well-known kind of file does.
pub fn has_magic(bytes: &[u8]) -> bool {
    magic(bytes).is_some()
}

fn is_html(bytes: &[u8]) -> bool {
    let start = bytes.trim_ascii_start();
    let tags: [&[u8]; 5] = [b"<!doctype html", b"<html", b"<head", b"<body", b"<h1"];
    tags.iter().any(|tag| head(start, tag.len()).eq_ignore_ascii_case(tag))
}

pub fn analyse(bytes: &[u8]) -> Analysis {
    let mut analysis = unread(bytes, Format::Unknown);
    let unknown = |looks: &str| {
        let message = format_args!("The input is no format that tightwire reads{looks}.");
        Finding::new(Code::UnknownFormat, None, message)
    };
    analysis.findings.push(match magic(bytes) {
        Some((name, hint)) => unknown(&[": it is ", name].concat()).with_hint(hint),
        None if bytes.is_empty() => {
            Finding::new(Code::EmptyInput, None, format_args!("The input is empty.")).into_warning()
        }
        None if is_html(bytes) => unknown(": it is HTML").with_hint(
            "An HTML page comes from a proxy or a log-in screen, not from the database.",
        ),
        None if is_text(head(bytes, 4096)) => unknown(": it is plain text"),
        None => unknown(""),
    });
    analysis
}

/// An analysis that reads none of `bytes`.
pub fn unread(bytes: &[u8], format: Format) -> Analysis {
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
        // They are not quoted, since bytes of no known format may be a password or a key.
        let value = format_args!("{}", words::bytes(bytes.len()));
        analysis.outline = vec![Node::new("Unread bytes", 0..bytes.len(), value)];
    }
    analysis
}
