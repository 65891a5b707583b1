//! What an audit learns across partitions: each version's schema, and the problems.

use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

use cityhash_rs::cityhash_102_128;

use super::report::{Problem, Problems, Tally, VersionReport};
use crate::vtp::header::find_vtp;
use crate::vtp::{Envelope, Header, Mode, Record, check_schema, should_attach};

pub(super) struct Findings {
    /// Indexed by version.
    versions: Vec<Version>,
    pub problems: Problems,
}

#[derive(Clone, Copy, Default)]
struct Version {
    records: u64,
    schema: Option<FirstSchema>,
}

/// The first schema seen for a version: its size, and a hash to notice a different one later.
#[derive(Clone, Copy)]
struct FirstSchema {
    digest: u128,
    len: u64,
    wire_len: u64,
    partition: i32,
    offset: i64,
}

/// Where a problem is, and how many of its kind to list.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub record: Option<&'a Record<'a>>,
    pub line: Option<u64>,
    pub max_listed: usize,
}

impl Tally {
    pub(super) fn add(
        &mut self,
        Place { record, line, max_listed }: Place<'_>,
        message: &dyn fmt::Display,
    ) {
        self.count += 1;
        if self.listed.len() < max_listed {
            self.listed.push(Problem {
                topic: record.map(|record| record.topic.to_string()),
                partition: record.map(|record| record.partition),
                offset: record.map(|record| record.offset),
                line,
                message: message.to_string(),
            });
        }
    }
}

impl Findings {
    pub fn new() -> Self {
        Self { versions: alloc::vec![Version::default(); 256], problems: Problems::default() }
    }

    /// Takes a readable record, and says whether the header that a reader sees is malformed.
    pub fn push(&mut self, record: &Record<'_>, envelope: &Envelope, place: Place<'_>) -> bool {
        self.versions[usize::from(envelope.version)].records += 1;
        let Some(header) = find_vtp(record.headers) else {
            self.check_absence(envelope, place);
            return false;
        };
        !self.check_header(header, envelope, record, place)
    }

    /// The size of the first valid header of `version` in a record batch.
    pub fn header_len(&self, version: u8) -> Option<u64> {
        Some(self.versions[usize::from(version)].schema?.wire_len)
    }

    /// The versions that occur, from low to high.
    pub fn versions(&self) -> Vec<VersionReport> {
        let seen = (0..=u8::MAX).zip(&self.versions).filter(|(_, seen)| seen.records > 0);
        let report = |(version, &Version { records, schema })| VersionReport {
            version,
            records,
            schema_bytes: schema.map(|schema| schema.len),
        };
        seen.map(report).collect()
    }

    /// Says whether the header holds a schema.
    fn check_header(
        &mut self,
        header: Header<'_>,
        &Envelope { version, .. }: &Envelope,
        &Record { partition, offset, .. }: &Record<'_>,
        place: Place<'_>,
    ) -> bool {
        let schema = header.value.unwrap_or_default();
        let (digest, len) = (cityhash_102_128(schema), schema.len() as u64);
        let first = &mut self.versions[usize::from(version)].schema;
        if first.is_some_and(|first| first.digest == digest) {
            return true;
        }
        if let Err(error) = check_schema(header.value) {
            self.problems.malformed_headers.add(place, &error);
            return false;
        }
        let wire_len = header.wire_len();
        let first = first.get_or_insert(FirstSchema { digest, len, wire_len, partition, offset });
        if first.digest != digest {
            let message = format_args!(
                "expected version {version}'s schema as at partition {}, offset {} ({} bytes), \
                 found another ({len} bytes)",
                first.partition, first.offset, first.len
            );
            self.problems.conflicting_headers.add(place, &message);
        }
        true
    }

    fn check_absence(&mut self, record: &Envelope, place: Place<'_>) {
        if !should_attach(Mode::SosAndHb, record.segment, record.sequence, record.is_heartbeat) {
            return;
        }
        let (tally, what) = match record {
            Envelope { is_heartbeat: true, .. } => {
                (&mut self.problems.bare_heartbeats, "heartbeat")
            }
            Envelope { is_dol_stamp: true, .. } => {
                (&mut self.problems.missing_headers, "DoL stamp")
            }
            _ => (&mut self.problems.missing_headers, "producer's first record"),
        };
        tally.add(place, &format_args!("a {what} of version {} has no vtp header", record.version));
    }
}
