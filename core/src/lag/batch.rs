//! What the operator reads, and what it returns.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Key, cell};
use crate::Result;

/// Some consecutive rows. A `column` is an index into [`Lag::columns`](super::Lag::columns).
pub trait Batch {
    /// How many rows there are.
    fn row_count(&self) -> usize;

    /// Writes one cell of a partition or sort column to `key`.
    ///
    /// # Errors
    ///
    /// Fails if the cell cannot be read. The operator stops and returns that error.
    fn write_key(&self, column: usize, row: usize, key: &mut Key) -> Result<()>;

    /// Whether one cell of a sort column is known to equal the cell above it, which is in this
    /// batch. `true` saves the operator from writing the key, and `false` is always correct.
    fn repeats(&self, _column: usize, _row: usize) -> bool {
        false
    }

    /// One cell of a value column, or `None` for NULL. The bytes may take any form, since the
    /// operator only hands them back. They can be built in `scratch`, which is empty.
    ///
    /// # Errors
    ///
    /// Fails if the cell cannot be read. The operator stops and returns that error.
    fn value<'a>(
        &'a self,
        column: usize,
        row: usize,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Option<&'a [u8]>>;

    /// Appends one cell of a sort column to `text`, as an error message should show it.
    fn describe(&self, column: usize, row: usize, text: &mut String);

    /// If the column's keys are integers that count local time, how many of them make a second.
    /// An `UNORDERED` error uses this to point out a change of the clocks.
    fn local_time_units(&self, _column: usize) -> Option<u32> {
        None
    }
}

/// The lagged values of one column of one batch.
#[derive(Clone, Debug, Default)]
pub struct Column(Vec<u8>);

impl Column {
    /// Each row's lagged value as [`Batch::value`] gave it, or the default.
    pub fn iter(&self) -> impl Iterator<Item = Option<&[u8]>> {
        let mut cells = &self.0[..];
        core::iter::from_fn(move || (!cells.is_empty()).then(|| cell::take(&mut cells)))
    }

    #[inline]
    pub(super) fn push(&mut self, value: Option<&[u8]>) {
        cell::put(&mut self.0, value);
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}
