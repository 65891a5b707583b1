//! One of our formats inside gzip.

use alloc::vec::Vec;

use super::finding::{Code, Finding};
use super::recognise::{Match, plain_certainty};
use super::unknown::GZIP_MAGIC;
use super::venice;
use crate::buffer;
use crate::codec::zlib::{self, Stop, Wrapper};

/// Enough content to tell what it is.
const PROBE_LEN: usize = 64 << 10;

pub(super) fn certainty(bytes: &[u8]) -> Match {
    if !bytes.starts_with(GZIP_MAGIC) {
        return Match::None;
    }
    let start = zlib::inflate(bytes, Wrapper::Gzip, PROBE_LEN);
    match plain_certainty(&start.content) {
        Match::None => Match::None,
        _ if start.stop == Stop::End && start.consumed == bytes.len() => Match::Sound,
        _ => Match::Likely,
    }
}

/// What `bytes` hold, if they are gzip around one of our formats.
pub(super) fn unwrap(
    bytes: &[u8],
    max_output: usize,
    findings: &mut Vec<Finding>,
) -> Option<Vec<u8>> {
    bytes.starts_with(GZIP_MAGIC).then_some(())?;
    let start = zlib::inflate(bytes, Wrapper::Gzip, PROBE_LEN).content;
    let is_dump = venice::is_dump(&start);
    if !is_dump && plain_certainty(&start) == Match::None {
        return None;
    }
    // A dump is only ever a file, so no server is there to refuse it.
    if !is_dump {
        let message = format_args!("The body is wrapped in gzip.");
        findings.push(Finding::new(Code::GzipWrapped, Some(0), message));
    }

    let (mut inner, mut rest) = (Vec::new(), bytes);
    let mut stop = Stop::End;
    while stop == Stop::End && rest.starts_with(GZIP_MAGIC) {
        let room = max_output - inner.len();
        // Room is taken in proportion to the input, so a small member must not be given it all.
        let mut limit = room.min(PROBE_LEN);
        let mut member = zlib::inflate(rest, Wrapper::Gzip, limit);
        while member.stop == Stop::Limit && limit < room {
            limit = limit.saturating_mul(16).min(room);
            member = zlib::inflate(rest, Wrapper::Gzip, limit);
        }
        (stop, rest) = (member.stop, &rest[member.consumed..]);
        if inner.is_empty() {
            inner = member.content;
        } else if buffer::extend(&mut inner, &member.content).is_err() {
            stop = Stop::OutOfMemory;
        }
    }
    let (code, state) = match stop {
        Stop::End if rest.is_empty() => return Some(inner),
        Stop::End => (Code::TrailingBytes, "has bytes after its end"),
        Stop::Cut => (Code::Truncated, "is cut short"),
        Stop::Checksum | Stop::Invalid(_) => (Code::Corrupt, "is damaged"),
        Stop::Limit | Stop::OutOfMemory => (Code::LimitExceeded, "holds more than the limit"),
    };
    findings.push(Finding::new(code, None, format_args!("The gzip layer {state}.")));
    Some(inner)
}
