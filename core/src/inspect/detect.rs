//! Takes the wrappers off a body and hands it to the format that it is.

use alloc::vec::Vec;

use super::analysis::Analysis;
use super::charset::{self, Damage};
use super::finding::Finding;
use super::{Options, clickhouse, gzip, mysql, position, unknown, venice};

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
    let inner =
        gzip::unwrap(unwrapped.as_deref().unwrap_or(bytes), options.max_output, &mut findings);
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
