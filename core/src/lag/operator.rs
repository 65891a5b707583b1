//! Batches in, lagged columns out.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::order::OrderCheck;
use super::state::{Full, GROUP_LEN, State};
use super::{Key, Options, Plan, Value, cell, options};
use crate::{Error, ErrorCode, Result};

/// Some consecutive rows. A `column` is an index into [`Lag::columns`].
pub trait Batch {
    /// How many rows there are.
    fn row_count(&self) -> usize;

    /// Writes one cell of a partition or sort column to `key`.
    fn write_key(&self, column: usize, row: usize, key: &mut Key) -> Result<()>;

    /// Whether one cell of a sort column is known to equal that of the row before, which is in
    /// this batch. An answer that is quicker than writing the key saves time; `false` is safe.
    fn repeats(&self, _column: usize, _row: usize) -> bool {
        false
    }

    /// One cell of a value column, or `None` for NULL. The bytes may take any form, since they are
    /// only handed back. `scratch` is empty, and is there to build them in.
    fn value<'a>(
        &'a self,
        column: usize,
        row: usize,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Option<&'a [u8]>>;

    /// Appends one cell of a sort column to `text`, as an error should show it.
    fn describe(&self, column: usize, row: usize, text: &mut String);
}

/// The lagged values of one column of one batch.
#[derive(Clone, Debug, Default)]
pub struct Column(Vec<u8>);

impl Column {
    /// Each row's value as [`Batch::value`] gave it, or the default.
    pub fn iter(&self) -> impl Iterator<Item = Option<&[u8]>> {
        let mut cells = &self.0[..];
        core::iter::from_fn(move || (!cells.is_empty()).then(|| cell::take(&mut cells)))
    }

    #[inline]
    pub(super) fn push(&mut self, value: Option<&[u8]>) {
        cell::put(&mut self.0, value);
    }
}

/// The operator. After an error, every call returns that error.
pub struct Lag {
    columns: Vec<String>,
    sorted_by: Vec<OrderCheck>,
    prefix_len: usize,
    suffix: Vec<usize>,
    values: Vec<(usize, Option<Vec<u8>>)>,
    state: State,
    rows: u64,
    failure: Option<Error>,
    // Reused from row to row, and from batch to batch.
    keys: Key,
    cells: Vec<u8>,
    scratch: Vec<u8>,
    lagged: Vec<Column>,
}

impl Lag {
    /// An operator that lags `values` within the series of `plan`.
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
            sorted_by: (plan.sorted_by.iter())
                .map(|order| OrderCheck::new(order.clone(), index(&order.column)))
                .collect(),
            prefix_len: plan.prefix().len(),
            suffix: plan.suffix().iter().map(index).collect(),
            columns,
            state: State::new(*options),
            rows: 0,
            failure: None,
            keys: Key::default(),
            cells: Vec::new(),
            scratch: Vec::new(),
            lagged: alloc::vec![Column::default(); values.len()],
        })
    }

    /// The names of the columns that are read, each once.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Takes the next rows, and returns one column for each value.
    pub fn process(&mut self, batch: &impl Batch) -> Result<&[Column]> {
        if self.failure.is_none() {
            self.failure = self.process_rows(batch).err();
        }
        self.failure.clone().map_or(Ok(&self.lagged), Err)
    }

    pub(super) fn allow_quoted_integers(&mut self) {
        self.sorted_by.iter_mut().for_each(OrderCheck::allow_quoted_integers);
    }

    fn process_rows(&mut self, batch: &impl Batch) -> Result<()> {
        self.lagged.iter_mut().for_each(|column| column.0.clear());
        for start in (0..batch.row_count()).step_by(GROUP_LEN) {
            self.process_group(batch, start..batch.row_count().min(start + GROUP_LEN))?;
        }
        if let Some(last_row) = batch.row_count().checked_sub(1) {
            self.sorted_by.iter_mut().for_each(|check| check.end_batch(batch, last_row));
        }
        Ok(())
    }

    /// Hashes the keys of a few rows first, so that the state can fetch their series together.
    fn process_group(&mut self, batch: &impl Batch, rows: Range<usize>) -> Result<()> {
        let (mut borders, mut hashes) = ([0; GROUP_LEN + 1], [0; GROUP_LEN]);
        self.keys.clear();
        for (index, row) in rows.clone().enumerate() {
            for &column in &self.suffix {
                batch.write_key(column, row, &mut self.keys)?;
            }
            borders[index + 1] = self.keys.encoded().len();
        }
        for index in 0..rows.len() {
            hashes[index] =
                self.state.hash(&self.keys.encoded()[borders[index]..borders[index + 1]]);
        }
        self.state.warm(&hashes[..rows.len()]);

        for (index, row) in rows.enumerate() {
            self.rows += 1;
            if self.first_change(batch, row)?.is_some_and(|position| position < self.prefix_len) {
                self.state.clear();
            }
            self.lag_row(batch, row, hashes[index], borders[index]..borders[index + 1])?;
        }
        Ok(())
    }

    /// The first position in `sorted_by` where `row` differs from the one before, which is also
    /// the only one that can put it out of order.
    fn first_change(&mut self, batch: &impl Batch, row: usize) -> Result<Option<usize>> {
        let mut first = None;
        for (position, check) in self.sorted_by.iter_mut().enumerate() {
            if check.advance(batch, row)? && first.is_none() && self.rows > 1 {
                check.check(batch, row, self.rows)?;
                first = Some(position);
            }
        }
        Ok(first)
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
        if !exchanged.map_err(|full| self.state_error(full))? {
            for (column, (_, default)) in self.lagged.iter_mut().zip(&self.values) {
                column.push(default.as_deref());
            }
        }
        Ok(())
    }

    fn state_error(&self, Full { needed }: Full) -> Error {
        let (row, series, limit) = (self.rows, self.state.series_count(), self.state.max_bytes());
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
