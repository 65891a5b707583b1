//! Finds each partition's simulation by topic and number.

use alloc::vec::Vec;

use super::by_mode::MODES;
use super::report::PartitionReport;
use super::simulation::Simulation;
use super::starts::FailingStarts;
use crate::vtp::Record;
use crate::{Error, ErrorCode, Result};

const MAX_PARTITIONS: usize = 50_000;
/// Kafka's own limit.
const MAX_TOPIC_LEN: usize = 249;

#[derive(Default)]
pub(super) struct PartitionIndex {
    /// In order of arrival, as they are too large to shift for each new one.
    all: Vec<Simulation>,
    /// Indexes into `all`, in order of topic and number.
    order: Vec<u32>,
}

impl PartitionIndex {
    /// The partition of `record`, which is added if it is new.
    pub fn of(&mut self, record: &Record<'_>) -> Result<&mut Simulation> {
        let Record { topic, partition, offset, .. } = *record;
        if partition < 0 || offset < 0 {
            return Err(Error::invalid_argument(format_args!(
                "a partition and an offset must be 0 or more, found {partition} and {offset}"
            )));
        }
        let found = self.order.binary_search_by_key(&(topic, partition), |&index| {
            let report = &self.all[index as usize].report;
            (&report.topic, report.partition)
        });
        let position = match found {
            Ok(position) => return Ok(&mut self.all[self.order[position] as usize]),
            Err(position) => position,
        };
        let index = self.all.len();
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
        self.all.push(Simulation::new(record));
        Ok(&mut self.all[index])
    }

    /// The starts that fail under each mode, in all partitions.
    pub fn starts(&self) -> [FailingStarts; MODES.len()] {
        let mut totals = Default::default();
        self.all.iter().for_each(|partition| partition.starts.add_to(&mut totals));
        totals
    }

    /// The reports in order. See [`Simulation::finish`].
    pub fn finish(mut self, header_len: &dyn Fn(u8) -> Option<u64>) -> Vec<PartitionReport> {
        // Swapped into place, since a sorted copy would double their memory.
        let mut destinations = alloc::vec![0; self.all.len()];
        for (position, &index) in self.order.iter().enumerate() {
            destinations[index as usize] = position;
        }
        for index in 0..destinations.len() {
            while destinations[index] != index {
                let destination = destinations[index];
                self.all.swap(index, destination);
                destinations.swap(index, destination);
            }
        }
        self.all.into_iter().map(|partition| partition.finish(header_len)).collect()
    }
}
