//! Sets of transaction numbers, as sorted lists of intervals.

use alloc::vec::Vec;
use core::ops::RangeInclusive;

use crate::sort;

/// Intervals in rising order, with a gap between any two, so that equal sets are equal lists.
///
/// Numbers are from 1 to 2^63 - 1, so adding or subtracting 1 cannot overflow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Intervals(Vec<RangeInclusive<u64>>);

impl Intervals {
    /// Sorts `intervals`, and joins those that touch or overlap.
    pub(super) fn new(mut intervals: Vec<RangeInclusive<u64>>) -> Self {
        sort::sort_by_key(&mut intervals, |interval| *interval.start());
        let mut joined = Self(Vec::with_capacity(intervals.len()));
        intervals.iter().for_each(|interval| joined.push(interval));
        joined
    }

    /// Adds an interval that does not start before the last one does.
    fn push(&mut self, next: &RangeInclusive<u64>) {
        match self.0.last_mut() {
            Some(last) if *next.start() <= last.end() + 1 => {
                *last = *last.start()..=*last.end().max(next.end());
            }
            _ => self.0.push(next.clone()),
        }
    }

    pub(super) fn as_slice(&self) -> &[RangeInclusive<u64>] {
        &self.0
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn count(&self) -> u64 {
        self.0.iter().map(|interval| interval.end() - interval.start() + 1).sum()
    }

    pub(super) fn contains(&self, other: &Self) -> bool {
        let mut ours = self.0.iter().peekable();
        other.0.iter().all(|wanted| {
            while ours.next_if(|ours| ours.end() < wanted.end()).is_some() {}
            ours.peek().is_some_and(|ours| ours.start() <= wanted.start())
        })
    }

    pub(super) fn union(&self, other: &Self) -> Self {
        let mut union = Self::default();
        let mut theirs = other.0.iter().peekable();
        for ours in &self.0 {
            while let Some(earlier) = theirs.next_if(|theirs| theirs.start() < ours.start()) {
                union.push(earlier);
            }
            union.push(ours);
        }
        theirs.for_each(|later| union.push(later));
        union
    }

    pub(super) fn intersection(&self, other: &Self) -> Self {
        self.difference(&self.difference(other))
    }

    pub(super) fn difference(&self, other: &Self) -> Self {
        let mut kept = Vec::new();
        let mut holes = other.0.iter().peekable();
        for interval in &self.0 {
            let (mut first, last) = (*interval.start(), *interval.end());
            while let Some(&hole) = holes.peek().filter(|hole| *hole.start() <= last) {
                if first < *hole.start() {
                    kept.push(first..=hole.start() - 1);
                }
                first = first.max(hole.end() + 1);
                if *hole.end() > last {
                    break; // This hole may reach into the next interval too.
                }
                holes.next();
            }
            if first <= last {
                kept.push(first..=last);
            }
        }
        Self(kept)
    }
}
