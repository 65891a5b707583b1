//! What an audit finds. Its JSON form is the same in every language.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

use super::by_mode::{ByMode, Total};
use super::verdict::Verdict;

pub(super) const ASSUMPTIONS: &[&str] = &[
    "A reader starts each partition with a cold cache: it has versions 1 to its own, and no other.",
    "It has no schema service to ask.",
    "Bytes are counted before the record batch is compressed.",
    "Under a mode, a record keeps the header it has, or else gets the first one seen for its version.",
    "Records that cannot be read do not count as a reader's failures.",
];

/// The result of an [`Audit`](super::Audit).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The last version that the reader has built in.
    pub reader_version: u8,
    /// How many records there are, with the bad ones and without those that are out of order.
    pub records: u64,
    /// The size of their keys, values and headers, as written.
    pub record_bytes: u64,
    /// How many offsets a reader could start at: each partition's, from its first to its last.
    pub starts: u64,
    /// What each mode saves and breaks, in the whole topic.
    pub verdicts: ByMode<Verdict>,
    /// The protocol versions that occur, from low to high.
    pub versions: Vec<VersionReport>,
    /// The sums over all partitions.
    pub totals: ByMode<Total>,
    /// In order of topic and number.
    pub partitions: Vec<PartitionReport>,
    /// What is wrong or unusual.
    pub problems: Problems,
    /// What the figures assume, in sentences.
    pub assumptions: &'static [&'static str],
}

/// One protocol version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct VersionReport {
    /// The version byte.
    pub version: u8,
    /// How many records have it.
    pub records: u64,
    /// The length of the first valid schema seen for it.
    pub schema_bytes: Option<u64>,
}

/// One partition of one topic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PartitionReport {
    /// Empty if the records named none.
    pub topic: String,
    /// The partition's number.
    pub partition: i32,
    /// All its records, the bad ones too.
    pub records: u64,
    /// The offset of the first.
    pub first_offset: i64,
    /// The offset of the last.
    pub last_offset: i64,
    /// What each mode costs and breaks.
    pub modes: ByMode<Outcome>,
}

impl PartitionReport {
    pub(super) fn starts(&self) -> u64 {
        self.last_offset.abs_diff(self.first_offset) + 1
    }
}

/// One partition under one mode.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// How many `vtp` headers there are.
    pub headers: u64,
    /// Their size in the record batches.
    pub header_bytes: u64,
    /// The header bytes as written, minus `header_bytes`. Negative if this mode adds headers.
    pub saved_bytes: i64,
    /// Headers that `header_bytes` leaves out, as no record shows their version's schema.
    pub unsized_headers: u64,
    /// Where a reader that starts at the first offset meets a record it has no schema for.
    pub first_failure: Option<i64>,
    /// The start offsets from which a fresh reader fails, as inclusive ranges in order.
    pub failing_starts: Vec<(i64, i64)>,
    /// There were more than `max_listed` ranges, so the last spans the rest, safe starts included.
    pub last_range_is_merged: bool,
}

/// The lines, records and headers that need a look, by kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problems {
    /// Lines of a dump that hold no record.
    pub bad_lines: Tally,
    /// Records that [`peek`](crate::vtp::peek) refuses.
    pub bad_records: Tally,
    /// Records whose offset is not above the one before. The audit leaves them out.
    pub out_of_order: Tally,
    /// Headers that are not an Avro schema.
    pub malformed_headers: Tally,
    /// Headers whose bytes differ from the first valid one of their version.
    pub conflicting_headers: Tally,
    /// A producer's first records, DoL stamps among them, that have no header.
    pub missing_headers: Tally,
    /// Heartbeats that have no header, as is normal under `SOS_ONLY`.
    pub bare_heartbeats: Tally,
}

impl Problems {
    /// Each kind with its name in the JSON form, and whether it means that the data is bad.
    pub fn named(&self) -> [(&'static str, &Tally, bool); 7] {
        [
            ("bad_lines", &self.bad_lines, true),
            ("bad_records", &self.bad_records, true),
            ("out_of_order", &self.out_of_order, true),
            ("malformed_headers", &self.malformed_headers, true),
            ("conflicting_headers", &self.conflicting_headers, true),
            ("missing_headers", &self.missing_headers, false),
            ("bare_heartbeats", &self.bare_heartbeats, false),
        ]
    }
}

/// The problems of one kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// All of them.
    pub count: u64,
    /// The first `max_listed`.
    pub listed: Vec<Problem>,
}

/// One problem and its place. A bad line has only `line`, and only a dump has lines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The record's topic.
    pub topic: Option<String>,
    /// The record's partition.
    pub partition: Option<i32>,
    /// The record's Kafka offset.
    pub offset: Option<i64>,
    /// The line of the dump, from 1.
    pub line: Option<u64>,
    /// What was expected and what was found.
    pub message: String,
}
