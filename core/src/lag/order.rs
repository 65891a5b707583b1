//! Checks that rows arrive in the order of `sorted_by`.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::mem;

use super::collation::Collation;
use super::time::Time;
use super::{Batch, Key, SortKey};
use crate::{Error, ErrorCode, Result};

/// The most characters of a value that an error shows.
const SHOWN_LEN: usize = 200;
/// How far clocks are set back when summer time ends.
const CLOCK_CHANGE_SECONDS: u128 = 3600;

/// Follows one stream of rows.
#[derive(Clone)]
pub(super) struct OrderCheck {
    pub(super) columns: Vec<SortColumn>,
    /// How many rows it has seen.
    pub(super) rows: u64,
}

impl OrderCheck {
    /// Checks the next row. Returns the first position in `sorted_by` where it differs from the
    /// row before, which is the only position that can put it out of order.
    #[inline]
    pub(super) fn advance(&mut self, batch: &impl Batch, row: usize) -> Result<Option<usize>> {
        self.rows += 1;
        let mut first_change = None;
        for (position, column) in self.columns.iter_mut().enumerate() {
            if column.advance(batch, row)? && first_change.is_none() && self.rows > 1 {
                match column.compare_with_previous() {
                    Some(Ordering::Less) => first_change = Some(position),
                    // One instant in two spellings is a tie, so the next column decides.
                    Some(Ordering::Equal) => {}
                    _ => return Err(column.unordered(batch, row, self.rows)),
                }
            }
        }
        if row + 1 == batch.row_count() {
            for SortColumn { index, end_of_last_batch, .. } in &mut self.columns {
                describe(batch, *index, row, end_of_last_batch);
            }
        }
        Ok(first_change)
    }
}

/// One column of `sorted_by`.
#[derive(Clone)]
pub(super) struct SortColumn {
    pub(super) order: SortKey,
    /// The collations that the column's text has followed so far, the likeliest first.
    pub(super) collations: Vec<Collation>,
    pub(super) current: Key,
    previous: Key,
    index: usize,
    /// The last value of the last batch, as text. That batch is gone when an error needs it.
    end_of_last_batch: String,
}

impl SortColumn {
    pub(super) fn new(order: SortKey, index: usize) -> Self {
        Self {
            order,
            collations: vec![Collation::Bytes],
            current: Key::default(),
            previous: Key::default(),
            index,
            end_of_last_batch: String::new(),
        }
    }

    /// Moves on to `row`, and says whether its key differs from the one before.
    #[inline]
    fn advance(&mut self, batch: &impl Batch, row: usize) -> Result<bool> {
        if row > 0 && batch.repeats(self.index, row) {
            return Ok(false);
        }
        mem::swap(&mut self.previous, &mut self.current);
        self.current.clear();
        batch.write_key(self.index, row, &mut self.current)?;
        Ok(self.current != self.previous)
    }

    /// `Less` if the previous key comes first. Text rules out the collations that it breaks.
    fn compare_with_previous(&mut self) -> Option<Ordering> {
        let Some((previous, current)) = self.previous.text().zip(self.current.text()) else {
            return self.previous.compare(&self.current, &self.order);
        };
        let mut found = None;
        self.collations.retain(|collation| {
            let ascending = collation.compare(previous, current);
            let ordering = ascending.map(|it| self.order.directed(it)).filter(|it| it.is_le());
            found = found.or(ordering);
            ordering.is_some()
        });
        found
    }

    /// The error for `row` of the batch, which is row `number` of the stream, counted from 1.
    #[cold]
    fn unordered(&self, batch: &impl Batch, row: usize, number: u64) -> Error {
        let (mut found, mut before) = (String::new(), self.end_of_last_batch.clone());
        describe(batch, self.index, row, &mut found);
        if row > 0 {
            describe(batch, self.index, row - 1, &mut before);
        }
        let (order, hint) = (&self.order, self.hint(batch.local_time_units(self.index)));
        Error::new(
            ErrorCode::Unordered,
            format_args!("row {number} breaks {order}: found {found} after {before}{hint}"),
        )
    }

    /// Why two keys are out of order, where the values alone would not tell a reader.
    fn hint(&self, local_time_units: Option<u32>) -> &'static str {
        let keys = [&self.previous, &self.current];
        if self.previous.compare(&self.current, &self.order).is_none() {
            return ", which is of another type";
        }
        let local_seconds_apart = match keys.map(|key| Time::parse(key.text()?)) {
            [Some(previous), Some(current)] if previous.is_local != current.is_local => {
                return ": a time with a UTC offset cannot be compared with one that has none";
            }
            [Some(previous), Some(current)] if current.is_local => {
                Some(previous.seconds.abs_diff(current.seconds).into())
            }
            _ => match (keys.map(Key::as_integer), local_time_units) {
                ([Some(previous), Some(current)], Some(units)) => {
                    previous.abs_diff(current).checked_div(units.into())
                }
                _ => None,
            },
        };
        if local_seconds_apart.is_some_and(|seconds| seconds <= CLOCK_CHANGE_SECONDS) {
            return ". If these are local times, an hour of them repeats when clocks change back \
                    from daylight saving time: give the times in UTC, or with their offsets";
        }
        ""
    }
}

/// Replaces `text` with one cell, shortened if it is long.
fn describe(batch: &impl Batch, column: usize, row: usize, text: &mut String) {
    text.clear();
    batch.describe(column, row, text);
    if text.len() > SHOWN_LEN
        && let Some((end, _)) = text.char_indices().nth(SHOWN_LEN)
    {
        text.replace_range(end.., "...");
    }
}
