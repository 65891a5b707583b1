//! The operator, which takes batches of rows and returns their lagged columns.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::collation::Collation;
use super::order::{OrderCheck, SortColumn};
use super::state::{GROUP_LEN, OutOfRoom, State};
use super::{Batch, Column, Key, Options, Plan, Value, cell, options};
use crate::{Error, ErrorCode, Result};

/// The operator. After an error, every call returns that error.
pub struct Lag {
    columns: Vec<String>,
    order_check: OrderCheck,
    prefix_len: usize,
    suffix: Vec<usize>,
    values: Vec<(usize, Option<Vec<u8>>)>,
    state: State,
    failure: Option<Error>,
    // These buffers are reused from row to row, and from batch to batch.
    keys: Key,
    cells: Vec<u8>,
    scratch: Vec<u8>,
    lagged: Vec<Column>,
}

impl Lag {
    /// An operator that lags `values` within the series of `plan`.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if the offset is 0, or `values` is empty or names a column twice.
    pub fn new(plan: &Plan, values: &[Value], options: &Options) -> Result<Self> {
        options::validate(values, options)?;
        let mut columns = Vec::<String>::new();
        let mut index = |name: &String| {
            columns.iter().position(|column| column == name).unwrap_or_else(|| {
                columns.push(name.clone());
                columns.len() - 1
            })
        };
        Ok(Self {
            values: values.iter().map(|each| (index(&each.column), each.default.clone())).collect(),
            order_check: OrderCheck {
                columns: (plan.sorted_by.iter())
                    .map(|order| SortColumn::new(order.clone(), index(&order.column)))
                    .collect(),
                rows: 0,
            },
            prefix_len: plan.prefix().len(),
            suffix: plan.suffix().iter().map(index).collect(),
            columns,
            state: State::new(*options),
            failure: None,
            keys: Key::default(),
            cells: Vec::new(),
            scratch: Vec::new(),
            lagged: alloc::vec![Column::default(); values.len()],
        })
    }

    /// The names of the columns that are read, each once. The values come first, in their order.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Takes the next rows, and returns one column for each value.
    ///
    /// # Errors
    ///
    /// `UNORDERED` if a row breaks the plan's order, `LIMIT_EXCEEDED` if the state outgrows
    /// `max_state_bytes`, or an error of `batch`.
    pub fn process(&mut self, batch: &impl Batch) -> Result<&[Column]> {
        if self.failure.is_none() {
            self.failure = self.process_rows(batch).err();
        }
        self.failure.clone().map_or(Ok(&self.lagged), Err)
    }

    pub(super) fn order_check(&self) -> &OrderCheck {
        &self.order_check
    }

    /// Lets text in a sort column stand for a time or an integer.
    pub(super) fn use_json_collations(&mut self) {
        for (position, column) in self.order_check.columns.iter_mut().enumerate() {
            let is_prefix = position < self.prefix_len;
            let collations = if is_prefix { Collation::JSON_PREFIX } else { Collation::JSON_ORDER };
            column.collations = collations.to_vec();
        }
    }

    fn process_rows(&mut self, batch: &impl Batch) -> Result<()> {
        self.lagged.iter_mut().for_each(Column::clear);
        for start in (0..batch.row_count()).step_by(GROUP_LEN) {
            self.process_group(batch, start..batch.row_count().min(start + GROUP_LEN))?;
        }
        Ok(())
    }

    /// Hashes the keys of a few rows first, so that the state can fetch their series together.
    fn process_group(&mut self, batch: &impl Batch, rows: Range<usize>) -> Result<()> {
        let (mut key_ends, mut hashes) = ([0; GROUP_LEN + 1], [0; GROUP_LEN]);
        self.keys.clear();
        for (index, row) in rows.clone().enumerate() {
            for &column in &self.suffix {
                batch.write_key(column, row, &mut self.keys)?;
            }
            key_ends[index + 1] = self.keys.encoded().len();
        }
        for index in 0..rows.len() {
            hashes[index] =
                self.state.hash(&self.keys.encoded()[key_ends[index]..key_ends[index + 1]]);
        }
        self.state.prefetch(&hashes[..rows.len()]);

        for (index, row) in rows.enumerate() {
            let first_change = self.order_check.advance(batch, row)?;
            if first_change.is_some_and(|position| position < self.prefix_len) {
                self.state.clear();
            }
            self.lag_row(batch, row, hashes[index], key_ends[index]..key_ends[index + 1])?;
        }
        Ok(())
    }

    fn lag_row(
        &mut self,
        batch: &impl Batch,
        row: usize,
        hash: u64,
        key: Range<usize>,
    ) -> Result<()> {
        self.cells.clear();
        for &(column, _) in &self.values {
            self.scratch.clear();
            cell::put(&mut self.cells, batch.value(column, row, &mut self.scratch)?);
        }
        let key = &self.keys.encoded()[key];
        let exchanged = self.state.exchange(hash, key, &self.cells, &mut self.lagged);
        if !exchanged.map_err(|cause| self.state_error(cause))? {
            for (column, (_, default)) in self.lagged.iter_mut().zip(&self.values) {
                column.push(default.as_deref());
            }
        }
        Ok(())
    }

    fn state_error(&self, OutOfRoom { needed }: OutOfRoom) -> Error {
        let row = self.order_check.rows;
        let (series, limit) = (self.state.series_count(), self.state.max_bytes());
        let cause = if needed > limit { "max_state_bytes is" } else { "memory ran out before" };
        let advice = match self.prefix_len {
            0 => ": no partition column leads sorted_by, so no series is ever forgotten",
            _ => "",
        };
        Error::new(
            ErrorCode::LimitExceeded,
            format_args!(
                "row {row} needs {needed} bytes of state with {series} series held, but {cause} \
                 {limit}{advice}"
            ),
        )
    }
}
