//! Takes a topic record by record, in memory that does not grow with their number.

use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

use cityhash_rs::cityhash_102_128;

use super::header::find_vtp;
use super::partition::{Partition, Written};
use super::report::ASSUMPTIONS;
use super::{
    ByMode, Envelope, Header, Line, Mode, Problem, Problems, Report, Tally, Total, VersionReport,
    check_schema, peek, should_attach,
};
use crate::{Error, ErrorCode, Result};

/// The default for [`AuditOptions::max_listed`].
pub const DEFAULT_MAX_LISTED: usize = 1000;
const MAX_PARTITIONS: usize = 50_000;
/// Kafka's own limit.
const MAX_TOPIC_LEN: usize = 249;

/// A Kafka record and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    /// May be empty if there is only one.
    pub topic: &'a str,
    /// 0 or more.
    pub partition: i32,
    /// 0 or more, and rising within a partition.
    pub offset: i64,
    /// `None` for null.
    pub key: Option<&'a [u8]>,
    /// `None` for null.
    pub value: Option<&'a [u8]>,
    /// In their order in the record.
    pub headers: &'a [Header<'a>],
}

/// What an [`Audit`] asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AuditOptions {
    /// The reader has the schemas of versions 1 to this one built in.
    pub reader_version: u8,
    /// The most entries in a list of failing starts or of problems.
    pub max_listed: usize,
}

impl AuditOptions {
    /// The defaults for a reader of this version.
    pub fn new(reader_version: u8) -> Self {
        Self { reader_version, max_listed: DEFAULT_MAX_LISTED }
    }
}

/// Works out what each mode costs in a topic, and which readers it breaks.
pub struct Audit {
    options: AuditOptions,
    partitions: Vec<Partition>,
    /// Indexes into `partitions`, in order of topic and number.
    order: Vec<u32>,
    /// Indexed by version.
    versions: Vec<Version>,
    problems: Problems,
}

#[derive(Clone, Copy, Default)]
struct Version {
    records: u64,
    schema: Option<FirstSchema>,
}

/// Enough to price a version's header and to notice a different one.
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
struct Place<'a> {
    record: Option<&'a Record<'a>>,
    line: Option<u64>,
    max_listed: usize,
}

impl Tally {
    fn add(&mut self, Place { record, line, max_listed }: Place<'_>, message: &dyn fmt::Display) {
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

impl Audit {
    /// Fails if an option is 0.
    pub fn new(options: &AuditOptions) -> Result<Self> {
        if options.reader_version == 0 {
            return Err(Error::invalid_argument("reader_version must be 1 to 255, found 0"));
        }
        if options.max_listed == 0 {
            return Err(Error::invalid_argument("max_listed must be 1 or more, found 0"));
        }
        Ok(Self {
            options: *options,
            partitions: Vec::new(),
            order: Vec::new(),
            versions: alloc::vec![Version::default(); 256],
            problems: Problems::default(),
        })
    }

    /// Takes the next record. A bad one is counted: only a place that Kafka cannot have, or one
    /// partition too many, is an error.
    pub fn push(&mut self, record: &Record<'_>) -> Result<()> {
        self.push_at(record, None)
    }

    /// Takes the next line of a dump. What [`Self::push`] refuses counts as a bad line.
    #[doc(hidden)]
    pub fn push_line(&mut self, line: &Line<'_>) {
        let number = Some(line.number);
        let record = line.record.as_ref().map_err(Error::clone);
        if let Err(error) = record.and_then(|record| self.push_at(record, number)) {
            let place = Place { record: None, line: number, max_listed: self.options.max_listed };
            self.problems.bad_lines.add(place, &error);
        }
    }

    fn push_at(&mut self, record: &Record<'_>, line: Option<u64>) -> Result<()> {
        let place = Place { record: Some(record), line, max_listed: self.options.max_listed };
        let index = self.partition_index(record)?;
        let seen = &mut self.partitions[index].report;
        if record.offset <= seen.last_offset {
            let (last, found) = (seen.last_offset, record.offset);
            let message = format_args!("expected an offset above {last}, found {found}");
            self.problems.out_of_order.add(place, &message);
            return Ok(());
        }
        seen.last_offset = record.offset;
        seen.records += 1;

        let mut written = Written::default();
        for header in record.headers.iter().filter(|header| header.is_vtp()) {
            written.count += 1;
            written.bytes += header.wire_len();
        }
        match peek(record.key, record.value) {
            Ok(envelope) => {
                self.versions[usize::from(envelope.version)].records += 1;
                match find_vtp(record.headers) {
                    Some(header) => {
                        written.is_malformed = !self.check_header(header, &envelope, record, place);
                    }
                    None => self.check_absence(&envelope, place),
                }
                self.partitions[index].push(record.offset, &envelope, written, &self.options);
            }
            Err(error) => {
                self.problems.bad_records.add(place, &error);
                self.partitions[index].push_bad(written);
            }
        }
        Ok(())
    }

    fn partition_index(&mut self, record: &Record<'_>) -> Result<usize> {
        let Record { topic, partition, offset, .. } = *record;
        if partition < 0 || offset < 0 {
            return Err(Error::invalid_argument(format_args!(
                "a partition and an offset must be 0 or more, found {partition} and {offset}"
            )));
        }
        let found = self.order.binary_search_by_key(&(topic, partition), |&index| {
            let report = &self.partitions[index as usize].report;
            (&report.topic, report.partition)
        });
        let position = match found {
            Ok(position) => return Ok(self.order[position] as usize),
            Err(position) => position,
        };
        let index = self.partitions.len();
        for (what, limit, found) in [
            ("bytes in a topic's name", MAX_TOPIC_LEN, topic.len()),
            ("partitions", MAX_PARTITIONS, index + 1),
        ] {
            if found > limit {
                let message = format_args!("expected at most {limit} {what}, found {found}");
                return Err(Error::new(ErrorCode::LimitExceeded, message));
            }
        }
        self.order.insert(position, index as u32);
        self.partitions.push(Partition::new(record));
        Ok(index)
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

    /// The report on all that was pushed.
    pub fn finish(self) -> Report {
        let Self { options, partitions, order, versions, problems } = self;
        let header_len = |version| Some(versions[usize::from(version)].schema?.wire_len);
        let mut unsorted: Vec<_> = partitions.into_iter().map(Some).collect();
        let sorted = order.iter().filter_map(|&index| unsorted[index as usize].take());
        let partitions: Vec<_> = sorted.map(|partition| partition.finish(&header_len)).collect();

        let mut totals = ByMode::<Total>::default();
        for partition in &partitions {
            for (total, (_, outcome)) in totals.each_mut().into_iter().zip(partition.modes.named())
            {
                total.headers += outcome.headers;
                total.header_bytes += outcome.header_bytes;
                total.saved_bytes += outcome.saved_bytes;
                total.unsized_headers += outcome.unsized_headers;
                total.failing_partitions += u64::from(outcome.first_failure.is_some());
            }
        }
        let seen = (0..=u8::MAX).zip(&versions).filter(|(_, seen)| seen.records > 0);
        let versions = seen.map(|(version, &Version { records, schema })| VersionReport {
            version,
            records,
            schema_bytes: schema.map(|schema| schema.len),
        });
        Report {
            reader_version: options.reader_version,
            records: partitions.iter().map(|partition| partition.records).sum(),
            versions: versions.collect(),
            totals,
            partitions,
            problems,
            assumptions: ASSUMPTIONS,
        }
    }
}
