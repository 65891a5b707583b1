//! What an audit finds. Its JSON form is the same in every language.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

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
    /// All records, the bad ones too, less those that are out of order.
    pub records: u64,
    /// The protocol versions that occur, from low to high.
    pub versions: Vec<VersionReport>,
    /// The sums over all partitions.
    pub totals: ByMode<Total>,
    /// In order of topic and number.
    pub partitions: Vec<PartitionReport>,
    /// What is wrong or unusual.
    pub problems: Problems,
    /// What the figures rest on, in sentences.
    pub assumptions: &'static [&'static str],
}

/// One value for the topic as it is, and one for each mode that it could have been written under.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub struct ByMode<T> {
    /// With the headers that the records really have.
    pub as_written: T,
    /// Under `SOS_AND_HB`.
    pub sos_and_hb: T,
    /// Under `SOS_ONLY`.
    pub sos_only: T,
    /// Under `NONE`.
    pub none: T,
}

impl<T> ByMode<T> {
    /// Each value after its name in the JSON form.
    #[doc(hidden)]
    pub fn named(&self) -> [(&'static str, &T); 4] {
        [
            ("AS_WRITTEN", &self.as_written),
            ("SOS_AND_HB", &self.sos_and_hb),
            ("SOS_ONLY", &self.sos_only),
            ("NONE", &self.none),
        ]
    }

    pub(super) fn each_mut(&mut self) -> [&mut T; 4] {
        [&mut self.as_written, &mut self.sos_and_hb, &mut self.sos_only, &mut self.none]
    }
}

/// One protocol version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct VersionReport {
    /// The version byte.
    pub version: u8,
    /// How many records have it.
    pub records: u64,
    /// The length of the first sound schema seen for it.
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

/// One partition under one mode.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// How many `vtp` headers there are.
    pub headers: u64,
    /// Their size in the record batches.
    pub header_bytes: u64,
    /// Header bytes as written, less these. Negative if this mode adds headers.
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

/// All partitions under one mode.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Total {
    /// See [`Outcome::headers`].
    pub headers: u64,
    /// See [`Outcome::header_bytes`].
    pub header_bytes: u64,
    /// See [`Outcome::saved_bytes`].
    pub saved_bytes: i64,
    /// See [`Outcome::unsized_headers`].
    pub unsized_headers: u64,
    /// Partitions in which a reader from the first offset fails.
    pub failing_partitions: u64,
}

/// The lines, records and headers that need a look, by kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problems {
    /// Lines of a dump that hold no record.
    pub bad_lines: Tally,
    /// Records that [`peek`](super::peek) refuses.
    pub bad_records: Tally,
    /// Records whose offset is not above the one before. The audit leaves them out.
    pub out_of_order: Tally,
    /// Headers that are not an Avro schema.
    pub malformed_headers: Tally,
    /// Headers whose bytes differ from the first sound one of their version.
    pub conflicting_headers: Tally,
    /// A producer's first records, DoL stamps among them, that have no header.
    pub missing_headers: Tally,
    /// Heartbeats that have no header, as is normal under `SOS_ONLY`.
    pub bare_heartbeats: Tally,
}

impl Problems {
    /// Each kind after its name in the JSON form, and whether it means that the data is bad.
    #[doc(hidden)]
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
