//! The audit of a topic. It takes one record at a time, and keeps none of them.

mod by_mode;
mod dump;
mod findings;
mod partition_index;
mod report;
mod simulation;
mod starts;
mod verdict;

pub use by_mode::{ByMode, Total};
pub use dump::DumpAudit;
use findings::{Findings, Place};
use partition_index::PartitionIndex;
use report::ASSUMPTIONS;
pub use report::{Outcome, PartitionReport, Problem, Problems, Report, Tally, VersionReport};
use simulation::Written;
use verdict::Extent;
pub use verdict::{Share, Verdict};

use super::{Line, Record, peek};
use crate::{Error, Result};

/// The default for [`AuditOptions::max_listed`].
pub const DEFAULT_MAX_LISTED: usize = 1000;

/// The options of an [`Audit`].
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
    partitions: PartitionIndex,
    findings: Findings,
    /// The size of all keys, values and headers so far.
    record_bytes: u64,
}

impl Audit {
    /// An audit that has seen no record yet.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if an option is 0.
    pub fn new(options: &AuditOptions) -> Result<Self> {
        if options.reader_version == 0 {
            return Err(Error::invalid_option("reader_version", "must be 1 to 255, found 0"));
        }
        if options.max_listed == 0 {
            return Err(Error::invalid_option("max_listed", "must be 1 or more, found 0"));
        }
        Ok(Self {
            options: *options,
            partitions: PartitionIndex::default(),
            findings: Findings::new(),
            record_bytes: 0,
        })
    }

    /// Takes the next record. A record that is not Venice's is counted in the report.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` for a negative partition or offset, and `LIMIT_EXCEEDED` for too many
    /// partitions or too long a topic name.
    pub fn push(&mut self, record: &Record<'_>) -> Result<()> {
        self.push_at(record, None)
    }

    /// Takes the next line of a dump. What [`Self::push`] refuses counts as a bad line.
    fn push_line(&mut self, line: &Line<'_>) {
        let record = line.record.as_ref().map_err(Error::clone);
        if let Err(error) = record.and_then(|record| self.push_at(record, Some(line.number))) {
            self.add_bad_line(line.number, &error);
        }
    }

    fn add_bad_line(&mut self, number: u64, error: &Error) {
        let place = Place { record: None, line: Some(number), max_listed: self.options.max_listed };
        self.findings.problems.bad_lines.add(place, error);
    }

    fn push_at(&mut self, record: &Record<'_>, line: Option<u64>) -> Result<()> {
        let place = Place { record: Some(record), line, max_listed: self.options.max_listed };
        let partition = self.partitions.of(record)?;
        let seen = &mut partition.report;
        if record.offset <= seen.last_offset {
            let (last, found) = (seen.last_offset, record.offset);
            let message = format_args!("expected an offset above {last}, found {found}");
            self.findings.problems.out_of_order.add(place, &message);
            return Ok(());
        }
        seen.last_offset = record.offset;
        seen.records += 1;
        self.record_bytes += record.content_len();

        let mut written = Written::default();
        for header in record.headers.iter().filter(|header| header.is_vtp()) {
            written.count += 1;
            written.bytes += header.wire_len();
        }
        match peek(record.key, record.value) {
            Ok(envelope) => {
                written.is_malformed = self.findings.push(record, &envelope, place);
                partition.push(record.offset, &envelope, written, &self.options);
            }
            Err(error) => {
                self.findings.problems.bad_records.add(place, &error);
                partition.push_bad(written);
            }
        }
        Ok(())
    }

    /// The report on all that was pushed.
    pub fn finish(self) -> Report {
        let Self { options, partitions, findings, record_bytes } = self;
        let (starts, versions) = (partitions.starts(), findings.versions());
        let partitions = partitions.finish(&|version| findings.header_len(version));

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
        let extent = Extent {
            partitions: partitions.len() as u64,
            starts: partitions.iter().map(PartitionReport::starts).fold(0, u64::saturating_add),
            record_bytes,
            has_readable_records: !versions.is_empty(),
        };
        Report {
            verdicts: verdict::for_each_mode(&totals, &starts, &extent),
            starts: extent.starts,
            record_bytes,
            reader_version: options.reader_version,
            records: partitions.iter().map(|partition| partition.records).sum(),
            versions,
            totals,
            partitions,
            problems: findings.problems,
            assumptions: ASSUMPTIONS,
        }
    }
}
