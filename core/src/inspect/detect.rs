//! Takes the wrappers off a body and hands it to the format that it is.

use alloc::vec::Vec;

use super::analysis::Analysis;
use super::charset::{self, Damage};
use super::finding::{Code, Finding};
use super::recognise::{Match, plain_certainty};
use super::unknown::{self, GZIP_MAGIC};
use super::{Options, clickhouse, mysql, position, venice};
use crate::buffer;
use crate::zlib::{self, Stop, Wrapper};

pub(super) struct Detected {
    /// The body, if it is not the bytes that were given.
    pub unwrapped: Option<Vec<u8>>,
    /// What was wrong before the format's own examination began.
    pub findings: Vec<Finding>,
    pub analysis: Analysis,
}

pub(super) fn detect(bytes: &[u8], options: &Options) -> Detected {
    let mut findings = Vec::new();
    let mut unwrapped = None;
    if let Some(damage) = charset::assess(bytes) {
        findings.push(damage.finding(bytes));
        match damage {
            Damage::Undone(original) => unwrapped = Some(original),
            Damage::Lasting(format) => {
                return Detected { unwrapped, findings, analysis: unknown::unread(bytes, format) };
            }
        }
    }
    let inner = gunzip(unwrapped.as_deref().unwrap_or(bytes), options.max_output, &mut findings);
    let unwrapped = inner.or(unwrapped);
    let analysis = analyse(unwrapped.as_deref().unwrap_or(bytes), options);
    Detected { unwrapped, findings, analysis }
}

/// The formats with the surest signs go first.
fn analyse(body: &[u8], &Options { max_output, reader_version, .. }: &Options) -> Analysis {
    let is_foreign = unknown::has_magic(body);
    clickhouse::analyse(body, max_output)
        .or_else(|| venice::analyse_dump(body, reader_version))
        .or_else(|| position::analyse(body))
        .or_else(|| mysql::analyse(body, max_output))
        .or_else(|| venice::analyse_record(body))
        // Other compressors store what does not shrink, so blocks may show through them.
        .or_else(|| (!is_foreign).then(|| clickhouse::analyse_damaged(body, max_output))?)
        .or_else(|| mysql::analyse_bare_deflate(body, max_output))
        .unwrap_or_else(|| unknown::analyse(body))
}

/// What `bytes` hold, if they are gzip around one of our formats.
fn gunzip(bytes: &[u8], max_output: usize, findings: &mut Vec<Finding>) -> Option<Vec<u8>> {
    const PROBE_LEN: usize = 64 << 10;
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
