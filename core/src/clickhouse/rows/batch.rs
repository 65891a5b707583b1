//! Rows on their way into a table.

use alloc::vec::Vec;

use super::block::Block;
use super::column::Column;
use super::fault::{in_row, invalid_row};
use super::native::write_block;
use super::types::Field;
use crate::{Error, Result};

/// The [`Batch::byte_size`] at which a long insert should write a block and go on.
pub const BLOCK_BYTES: usize = 4 << 20;

/// Rows on their way into a table, some of which may leave columns to their `DEFAULT`.
///
/// For each row, add one value to each of [`columns_mut`](Self::columns_mut) or call
/// [`omit`](Self::omit) for it. Then call [`finish_row`](Self::finish_row), or
/// [`discard_row`](Self::discard_row) if a value was bad.
///
/// Native has no mark for a missing value, but the server fills in a column that a whole block
/// lacks. So a batch is written as one block for each run of rows that omit the same columns. The
/// rows keep their order, which matters to engines such as ReplacingMergeTree.
#[derive(Clone, Debug)]
pub struct Batch {
    block: Block,
    /// The row and column of each omitted cell whose column has a `DEFAULT`, by row.
    omitted: Vec<(u32, u32)>,
}

impl Batch {
    /// An empty batch.
    pub fn new(fields: Vec<Field>) -> Self {
        Self { block: Block::empty(fields), omitted: Vec::new() }
    }

    /// A batch of finished buffers. `omitted` has the row and column of each cell that holds only
    /// a placeholder, and that the server should fill in.
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` if one of those cells is outside the block.
    pub fn from_block(block: Block, mut omitted: Vec<(u32, u32)>) -> Result<Self> {
        let (rows, columns) = (block.rows, block.fields.len());
        if omitted.iter().any(|&(row, column)| row as usize >= rows || column as usize >= columns) {
            return Err(Error::invalid_argument("an omitted cell is outside the block"));
        }
        omitted.sort_unstable();
        omitted.dedup();
        Ok(Self { block, omitted })
    }

    /// The name and type of each column.
    pub fn fields(&self) -> &[Field] {
        &self.block.fields
    }

    /// The columns, to add the next row's values to.
    #[inline]
    pub fn columns_mut(&mut self) -> &mut [Column] {
        &mut self.block.columns
    }

    /// The number of finished rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.block.rows
    }

    /// About how many bytes the rows take in Native.
    pub fn byte_size(&self) -> usize {
        self.block.byte_size()
    }

    /// Leaves a column of the current row to its default.
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` if the column was replaced by one of another type.
    pub fn omit(&mut self, column: usize) -> Result<()> {
        let field = &self.block.fields[column];
        if field.has_default {
            self.omitted.push((self.block.rows as u32, column as u32));
        }
        self.block.columns[column].push_default(&field.ty)
    }

    /// Ends the current row.
    ///
    /// # Errors
    /// `INVALID_ROW` if every column is left to a `DEFAULT`, which Native cannot express.
    #[inline]
    pub fn finish_row(&mut self) -> Result<()> {
        let first_if_all = self.omitted.len().checked_sub(self.block.fields.len());
        let cell = first_if_all.and_then(|index| self.omitted.get(index));
        if cell.is_some_and(|&(row, _)| row as usize == self.block.rows) {
            return Err(no_values());
        }
        self.block.rows += 1;
        Ok(())
    }

    /// Removes whatever was added since the last finished row.
    pub fn discard_row(&mut self) {
        self.truncate(self.block.rows);
    }

    /// Keeps the first `rows` rows.
    pub fn truncate(&mut self, rows: usize) {
        self.block.truncate(rows);
        let kept = self.omitted.partition_point(|&(row, _)| (row as usize) < self.block.rows);
        self.omitted.truncate(kept);
    }

    /// Appends the rows to `out` as Native blocks, and empties the batch.
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` if a column does not hold one value for each row, and `INVALID_ROW` if a
    /// row of [`from_block`](Self::from_block) omits every column.
    pub fn write_native(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.block.validate()?;
        let (mut start, mut left_out) = (0, Vec::new());
        let mut rest = &self.omitted[..];
        for row in 0..if rest.is_empty() { 0 } else { self.block.rows } {
            let len = rest.iter().take_while(|cell| cell.0 as usize == row).count();
            let columns = rest[..len].iter().map(|cell| cell.1 as usize);
            rest = &rest[len..];
            if len == self.block.fields.len() {
                return Err(in_row(no_values(), row as u64));
            }
            if !columns.clone().eq(left_out.iter().copied()) {
                if start < row {
                    write_block(&self.block, start..row, &left_out, out)?;
                }
                (start, left_out) = (row, columns.collect());
            }
        }
        if start < self.block.rows {
            write_block(&self.block, start..self.block.rows, &left_out, out)?;
        }
        self.truncate(0);
        Ok(())
    }
}

fn no_values() -> Error {
    invalid_row("a row needs a value for at least one column")
}
