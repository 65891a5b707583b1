//! Named columns of one length.

use alloc::string::String;
use alloc::vec::Vec;

use super::cell_text::cell_text;
use super::column::Column;
use super::fault::in_column;
use super::types::Field;
use crate::{Error, Result};

/// Named columns of one length. The readers and [`Block::new`] give only valid blocks; the
/// methods may panic on one whose fields were changed afterwards so that they disagree.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    /// The name and type of each column.
    pub fields: Vec<Field>,
    /// The values of each column.
    pub columns: Vec<Column>,
    /// The number of rows.
    pub rows: usize,
}

impl Block {
    /// Assembles a block from finished buffers.
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` unless each field has a column with `rows` values of its type.
    pub fn new(fields: Vec<Field>, columns: Vec<Column>, rows: usize) -> Result<Self> {
        let block = Self { fields, columns, rows };
        block.validate()?;
        Ok(block)
    }

    /// A block with no rows.
    pub fn empty(fields: Vec<Field>) -> Self {
        let columns = fields.iter().map(|field| Column::new(&field.ty)).collect();
        Self { fields, columns, rows: 0 }
    }

    pub(super) fn validate(&self) -> Result<()> {
        if self.fields.len() != self.columns.len() {
            return Err(Error::invalid_argument("a block needs one column for each field"));
        }
        self.fields.iter().zip(&self.columns).try_for_each(|(field, column)| {
            column.validate(&field.ty, self.rows).map_err(|error| in_column(error, &field.name))
        })
    }

    /// Keeps the first `rows` rows, and removes what a half-written row left behind.
    pub fn truncate(&mut self, rows: usize) {
        self.rows = self.rows.min(rows);
        self.columns.iter_mut().for_each(|column| column.truncate(self.rows));
    }

    /// About how many bytes the values take in Native.
    pub fn byte_size(&self) -> usize {
        self.columns.iter().map(Column::byte_size).sum()
    }

    /// One value as text for people, much as ClickHouse shows it. Times are in UTC and end in `Z`.
    /// Text beyond `max_len` bytes gives way to an ellipsis.
    ///
    /// # Panics
    /// If there is no such row or column.
    pub fn cell_text(&self, row: usize, column: usize, max_len: usize) -> String {
        cell_text(&self.fields[column].ty, &self.columns[column], row, max_len)
    }
}
