//! Holds the rows to the order that was promised for them.

use alloc::string::String;
use core::cmp::Ordering;
use core::mem;

use super::{Batch, Key, SortKey};
use crate::{Error, ErrorCode, Result};

/// The most characters of a value that an error shows.
const SHOWN_LEN: usize = 200;

/// One column of `sorted_by`.
pub(super) struct OrderCheck {
    order: SortKey,
    column: usize,
    previous: Key,
    current: Key,
    /// The last row of the last batch, which is gone by the time that an error needs it.
    border: String,
    sorted_as_text: bool,
    sorted_as_integers: bool,
}

impl OrderCheck {
    pub(super) fn new(order: SortKey, column: usize) -> Self {
        Self {
            order,
            column,
            previous: Key::default(),
            current: Key::default(),
            border: String::new(),
            sorted_as_text: true,
            sorted_as_integers: false,
        }
    }

    /// JSON writers quote 64-bit integers, so `"9"` before `"10"` may well be in order. This lets
    /// a column of text be sorted either way, as long as one way holds for all of it.
    pub(super) fn allow_quoted_integers(&mut self) {
        self.sorted_as_integers = true;
    }

    /// Moves on to `row`, and says whether its value differs from the one before.
    pub(super) fn advance(&mut self, batch: &impl Batch, row: usize) -> Result<bool> {
        if row > 0 && batch.repeats(self.column, row) {
            return Ok(false);
        }
        mem::swap(&mut self.previous, &mut self.current);
        self.current.clear();
        batch.write_key(self.column, row, &mut self.current)?;
        Ok(self.current != self.previous)
    }

    /// Checks a value that differs from the one before. `number` counts rows from 1.
    pub(super) fn check(&mut self, batch: &impl Batch, row: usize, number: u64) -> Result<()> {
        let ordering = self.previous.compare(&self.current, &self.order);
        let mut in_order = ordering == Some(Ordering::Less);
        if let (Some(previous), Some(current)) = (self.previous.text(), self.current.text()) {
            let expected = if self.order.descending { Ordering::Greater } else { Ordering::Less };
            self.sorted_as_text &= in_order;
            self.sorted_as_integers &= compare_integers(previous, current) == Some(expected);
            in_order = self.sorted_as_text || self.sorted_as_integers;
        }
        if in_order {
            return Ok(());
        }

        let shown = |row| {
            let mut text = String::new();
            self.describe(batch, row, &mut text);
            text
        };
        let (found, before) = (shown(row), row.checked_sub(1).map_or(self.border.clone(), shown));
        let cause = if ordering.is_none() { ", which is of another type" } else { "" };
        Err(Error::new(
            ErrorCode::Unordered,
            format_args!("row {number} breaks {}: found {found} after {before}{cause}", self.order),
        ))
    }

    pub(super) fn end_batch(&mut self, batch: &impl Batch, last_row: usize) {
        let mut border = mem::take(&mut self.border);
        self.describe(batch, last_row, &mut border);
        self.border = border;
    }

    fn describe(&self, batch: &impl Batch, row: usize, text: &mut String) {
        text.clear();
        batch.describe(self.column, row, text);
        if text.len() > SHOWN_LEN
            && let Some((end, _)) = text.char_indices().nth(SHOWN_LEN)
        {
            text.replace_range(end.., "...");
        }
    }
}

/// Compares integers of any size, if both are written in the one usual way.
fn compare_integers(left: &[u8], right: &[u8]) -> Option<Ordering> {
    fn parse(text: &[u8]) -> Option<(bool, (usize, &[u8]))> {
        let digits = text.strip_prefix(b"-").unwrap_or(text);
        let is_usual = text == b"0" || digits.first().is_some_and(|&first| first != b'0');
        let is_positive = digits.len() == text.len();
        (is_usual && digits.iter().all(u8::is_ascii_digit))
            .then_some((is_positive, (digits.len(), digits)))
    }
    Some(match (parse(left)?, parse(right)?) {
        ((false, left), (false, right)) => right.cmp(&left),
        (left, right) => left.cmp(&right),
    })
}
