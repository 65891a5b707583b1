//! Counts the start offsets from which a fresh reader fails, exactly and in bounded memory.
//!
//! A reader fails if the first record that it meets of some unknown version carries no schema. So a
//! record decides, for its version, the fate of every start since the previous record of that
//! version. Starts that lie between the same two versions' latest records share all their future,
//! so they are kept as one group for each set of modes under which they already fail.

use alloc::vec::Vec;

use super::by_mode::MODES;
use crate::sort;

/// A set of modes, with one bit for each entry of [`MODES`].
pub(super) type ModeSet = u8;

const AS_WRITTEN: ModeSet = 1;

#[derive(Default)]
pub(super) struct StartGroups(Vec<Group>);

struct Group {
    /// How many versions have had no record since these starts.
    rank: u8,
    fails_under: ModeSet,
    count: u64,
}

/// A record, as it affects the starts before it.
pub(super) struct Step {
    /// How many starts there are after the last record of any version, up to this one.
    pub new_starts: u64,
    /// How many versions had their latest record before this version's, if it had one.
    pub old_rank: Option<u8>,
    /// How many versions had occurred before this record.
    pub versions: u8,
    /// The modes under which a reader fails if this is the first record of its version.
    pub fails_under: ModeSet,
}

/// The starts that fail under one mode.
#[derive(Clone, Copy, Default)]
pub(super) struct FailingStarts {
    pub all: u64,
    /// Those of them that work as written.
    pub new: u64,
}

impl StartGroups {
    pub fn push(&mut self, step: &Step) {
        let groups = &mut self.0;
        groups.push(Group { rank: step.versions, fails_under: 0, count: step.new_starts });
        for group in groups.iter_mut().filter(|group| Some(group.rank) > step.old_rank) {
            group.fails_under |= step.fails_under;
            group.rank -= u8::from(step.old_rank.is_some());
        }
        sort::sort_by_key(groups, |group| (group.rank, group.fails_under));
        groups.dedup_by(|later, kept| {
            let is_alike = (later.rank, later.fails_under) == (kept.rank, kept.fails_under);
            kept.count += if is_alike { later.count } else { 0 };
            is_alike
        });
    }

    /// Adds this partition's failing starts to `totals`.
    pub fn add_to(&self, totals: &mut [FailingStarts; MODES.len()]) {
        for (index, total) in totals.iter_mut().enumerate() {
            for group in self.0.iter().filter(|group| group.fails_under & 1 << index != 0) {
                total.all = total.all.saturating_add(group.count);
                if group.fails_under & AS_WRITTEN == 0 {
                    total.new = total.new.saturating_add(group.count);
                }
            }
        }
    }
}
