//! Simulates one partition under every mode at once.
//!
//! A fresh reader fails if the first record that it meets of an unknown version carries no schema.
//! So such a record makes every start fail, from just after the previous record of its version up
//! to its own offset. These ranges arrive in order of their ends, so a stack can merge them.

use alloc::string::ToString;
use alloc::vec::Vec;

use super::AuditOptions;
use super::by_mode::{ByMode, MODES};
use super::report::{Outcome, PartitionReport};
use super::starts::{ModeSet, StartGroups, Step};
use crate::vtp::{Envelope, Mode, Record, should_attach};

/// The `vtp` headers that a record really has.
#[derive(Clone, Copy, Default)]
pub(super) struct Written {
    pub count: u64,
    pub bytes: u64,
    /// Whether the header that a reader would use is not a schema.
    pub is_malformed: bool,
}

pub(super) struct Simulation {
    pub report: PartitionReport,
    pub starts: StartGroups,
    /// In the order of their latest records.
    versions: Vec<VersionState>,
}

struct VersionState {
    version: u8,
    latest_offset: i64,
    /// The headers that each mode would add. Their size may only show later in the topic.
    added: [u64; MODES.len()],
}

impl Simulation {
    pub fn new(first: &Record<'_>) -> Self {
        let report = PartitionReport {
            topic: first.topic.to_string(),
            partition: first.partition,
            records: 0,
            first_offset: first.offset,
            last_offset: -1,
            modes: ByMode::default(),
        };
        Self { report, starts: StartGroups::default(), versions: Vec::new() }
    }

    /// Takes a record that could not be read. Only `NONE` is sure to drop its headers.
    pub fn push_bad(&mut self, written: Written) {
        for (mode, outcome) in MODES.into_iter().zip(self.report.modes.each_mut()) {
            if mode != Some(Mode::None) {
                outcome.keep(written);
            }
        }
    }

    pub fn push(
        &mut self,
        offset: i64,
        record: &Envelope,
        written: Written,
        options: &AuditOptions,
    ) {
        let version = record.version;
        let latest =
            self.versions.last().map_or(self.report.first_offset - 1, |it| it.latest_offset);
        let old_rank = self.versions.iter().position(|state| state.version == version);
        let versions = self.versions.len() as u8;
        let old = old_rank.map(|rank| self.versions.remove(rank));
        let (previous, added) = old.map(|old| (old.latest_offset, old.added)).unzip();
        self.versions.reserve_exact(1);
        self.versions.push(VersionState {
            version,
            latest_offset: offset,
            added: added.unwrap_or_default(),
        });
        let state = self.versions.last_mut().expect("it was just added");
        let first_affected = previous.map_or(self.report.first_offset, |previous| previous + 1);

        let outcomes = self.report.modes.each_mut().into_iter().zip(&mut state.added);
        let mut fails_under: ModeSet = 0;
        for (bit, (mode, (outcome, added))) in MODES.into_iter().zip(outcomes).enumerate() {
            let has_header = mode.map_or(written.count > 0, |mode| {
                should_attach(mode, record.segment, record.sequence, record.is_heartbeat)
            });
            if has_header {
                outcome.keep(written);
                *added += u64::from(written.count == 0);
            }
            let teaches = has_header && record.has_control_key && !written.is_malformed;
            if version > options.reader_version && !teaches {
                if previous.is_none() {
                    outcome.first_failure.get_or_insert(offset);
                }
                outcome.add_failing_starts(first_affected, offset, options.max_listed);
                fails_under |= 1 << bit;
            }
        }

        let (new_starts, old_rank) = (offset.abs_diff(latest), old_rank.map(|rank| rank as u8));
        self.starts.push(&Step { new_starts, old_rank, versions, fails_under });
    }

    /// `header_len` gives the size of a version's header, if the topic showed one.
    pub fn finish(mut self, header_len: &dyn Fn(u8) -> Option<u64>) -> PartitionReport {
        let as_written = self.report.modes.as_written.header_bytes;
        for (index, outcome) in self.report.modes.each_mut().into_iter().enumerate() {
            for state in &self.versions {
                let added = state.added[index];
                outcome.headers += added;
                match header_len(state.version) {
                    Some(len) => outcome.header_bytes += added * len,
                    None => outcome.unsized_headers += added,
                }
            }
            outcome.saved_bytes = as_written as i64 - outcome.header_bytes as i64;
        }
        self.report
    }
}

impl Outcome {
    fn keep(&mut self, written: Written) {
        self.headers += written.count;
        self.header_bytes += written.bytes;
    }

    /// Adds the failing starts `first..=last`, which end after every range so far.
    fn add_failing_starts(&mut self, mut first: i64, last: i64, max_ranges: usize) {
        while let Some((start, _)) = self.failing_starts.pop_if(|(_, end)| *end >= first - 1) {
            // A range that is covered whole no longer hides any safe start.
            self.last_range_is_merged &= start < first;
            first = first.min(start);
        }
        let is_full = self.failing_starts.len() == max_ranges;
        match self.failing_starts.last_mut() {
            Some((_, end)) if is_full => (*end, self.last_range_is_merged) = (last, true),
            _ => {
                // These lists are most of an audit's memory, so they grow by less than double.
                let ranges = &mut self.failing_starts;
                if ranges.len() == ranges.capacity() {
                    ranges.reserve_exact(ranges.len() / 4 + 1);
                }
                ranges.push((first, last));
            }
        }
    }
}
