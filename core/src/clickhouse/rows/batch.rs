//! Rows on their way into a table.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::block::Block;
use super::column::Column;
use super::fault::{in_row, invalid_row};
use super::native::write_block;
use super::types::{Field, Type};
use crate::sort;
use crate::{Error, Result};

/// The [`Batch::byte_size`] at which a long insert should write a block and go on.
pub const BLOCK_BYTES: usize = 4 << 20;

/// With more runs than this, a batch is worth sending with NULL for its omitted cells.
const IRREGULAR_RUNS: usize = 500;
/// Such a batch still starts with this many plain runs.
const PLAIN_RUNS: usize = 32;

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
    null_means_default: bool,
}

impl Batch {
    /// An empty batch.
    pub fn new(fields: Vec<Field>) -> Self {
        Self { block: Block::empty(fields), omitted: Vec::new(), null_means_default: false }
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
        sort::sort_by(&mut omitted, Ord::cmp);
        omitted.dedup();
        Ok(Self { block, omitted, null_means_default: false })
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
        let mut runs = self.runs_from(0, &[])?;
        if self.null_means_default && runs.len() > PLAIN_RUNS {
            let start = runs[PLAIN_RUNS].rows.start;
            runs.truncate(PLAIN_RUNS);
            write_runs(&self.block, &runs, out)?;
            // The server checks the type of a column that it gets in a plain run. Without that, a
            // column that became Nullable in the meantime would store the NULLs.
            let is_checked = |column: &usize| runs.iter().any(|run| !run.left_out.contains(column));
            let checked: Vec<usize> = (0..self.block.fields.len()).filter(is_checked).collect();
            let (block, marked) = self.with_nulls_for_omitted(checked);
            write_runs(&block, &self.runs_from(start, &marked)?, out)?;
        } else {
            write_runs(&self.block, &runs, out)?;
        }
        self.truncate(0);
        Ok(())
    }

    /// Lets the batch send NULL for an omitted scalar from now on. The insert then needs
    /// [`NULL_AS_DEFAULT`](super::NULL_AS_DEFAULT).
    pub fn use_null_as_default(&mut self) {
        self.null_means_default = true;
    }

    /// Whether the rows so far make so many blocks that
    /// [`use_null_as_default`](Self::use_null_as_default) is worth it. Each block costs the server
    /// as much as hundreds of rows do.
    pub fn is_irregular(&self) -> bool {
        self.runs_from(0, &[]).is_ok_and(|runs| runs.len() > IRREGULAR_RUNS)
    }

    /// Cuts the rows from `start` on wherever the omitted columns change, `marked` ones aside.
    fn runs_from(&self, start: usize, marked: &[usize]) -> Result<Vec<Run>> {
        let mut runs: Vec<Run> = Vec::new();
        let mut add = |rows: Range<usize>, left_out: Vec<usize>| match runs.last_mut() {
            _ if rows.is_empty() => {}
            Some(last) if last.left_out == left_out => last.rows.end = rows.end,
            _ => runs.push(Run { rows, left_out }),
        };
        let mut next = start;
        for cells in self.omitted.chunk_by(|a, b| a.0 == b.0) {
            let row = cells[0].0 as usize;
            if cells.len() == self.block.fields.len() {
                return Err(in_row(no_values(), row as u64));
            }
            if (start..self.block.rows).contains(&row) {
                let columns = cells.iter().map(|cell| cell.1 as usize);
                add(next..row, Vec::new());
                add(row..row + 1, columns.filter(|column| !marked.contains(column)).collect());
                next = row + 1;
            }
        }
        add(next..self.block.rows, Vec::new());
        Ok(runs)
    }

    /// A copy of the block in which those `columns` that can be have NULL for their omitted cells,
    /// and the list of them.
    fn with_nulls_for_omitted(&self, mut columns: Vec<usize>) -> (Block, Vec<usize>) {
        let mut block = self.block.clone();
        columns.retain(|&at| {
            let (field, column) = (&mut block.fields[at], &mut block.columns[at]);
            let is_plain = matches!(column, Column::Fixed { .. } | Column::String { .. });
            let nullable = Type::Nullable(field.ty.plain().clone().into());
            field.ty = match field.ty {
                _ if !(field.has_default && is_plain) => return false,
                Type::Scalar(_) => nullable,
                Type::LowCardinality(_) => Type::LowCardinality(nullable.into()),
                _ => return false,
            };
            let mut nulls = vec![0; self.block.rows];
            let cells = self.omitted.iter().filter(|cell| cell.1 as usize == at);
            cells.for_each(|cell| nulls[cell.0 as usize] = 1);
            let values = core::mem::replace(column, Column::strings()).into();
            *column = Column::Nullable { nulls, values };
            true
        });
        (block, columns)
    }
}

/// Neighbouring rows that omit the same columns.
struct Run {
    rows: Range<usize>,
    left_out: Vec<usize>,
}

fn write_runs(block: &Block, runs: &[Run], out: &mut Vec<u8>) -> Result<()> {
    runs.iter().try_for_each(|run| write_block(block, run.rows.clone(), &run.left_out, out))
}

fn no_values() -> Error {
    invalid_row("a row needs a value for at least one column")
}
