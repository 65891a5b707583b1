//! A record batch as core's operator reads it.

use std::sync::Arc;

use arrow_data::ArrayData;
use arrow_schema::{DataType, Field, TimeUnit};
use tightwire::lag::{Batch, Key};
use tightwire::{Error, ErrorCode, Result};

use super::{describe, packed};
use crate::checked::{Cell, CheckedArray, Scalar, float};

/// A column that the operator reads.
pub(super) struct Input {
    /// Its place in the source's batches.
    pub(super) index: usize,
    /// Its name and its decoded type.
    pub(super) field: Field,
}

/// The columns that the operator reads, in the order of [`tightwire::lag::Lag::columns`].
pub(super) struct Rows {
    inputs: Arc<[Input]>,
    pub(super) columns: Vec<CheckedArray>,
}

impl Rows {
    /// `array` gives the source's column at an index.
    pub(super) fn new(
        inputs: &Arc<[Input]>,
        array: impl Fn(usize) -> Result<ArrayData>,
    ) -> Result<Self> {
        let column = |Input { index, field }: &Input| {
            CheckedArray::new(&array(*index)?).ok_or_else(|| malformed(field))
        };
        Ok(Self {
            columns: inputs.iter().map(column).collect::<Result<_>>()?,
            inputs: inputs.clone(),
        })
    }

    fn field(&self, column: usize) -> &Field {
        &self.inputs[column].field
    }
}

#[cold]
pub(super) fn malformed(field: &Field) -> Error {
    let (name, cause) = (field.name(), "a buffer is missing, or an offset or index is outside it");
    Error::new(ErrorCode::Corrupt, format_args!("column {name:?} is not valid Arrow: {cause}"))
}

impl Batch for Rows {
    #[inline]
    fn row_count(&self) -> usize {
        // The lag has at least one value column.
        self.columns[0].len()
    }

    fn write_key(&self, column: usize, row: usize, key: &mut Key) -> Result<()> {
        write_key(&self.columns[column], row, key).ok_or_else(|| malformed(self.field(column)))
    }

    #[inline]
    fn repeats(&self, column: usize, row: usize) -> bool {
        let column = &self.columns[column];
        match (column.get(row - 1), column.get(row)) {
            (Some(Cell::Fixed(_, before)), Some(Cell::Fixed(_, now)))
            | (Some(Cell::Bytes(before)), Some(Cell::Bytes(now))) => before == now,
            _ => false,
        }
    }

    #[inline]
    fn value<'a>(
        &'a self,
        column: usize,
        row: usize,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Option<&'a [u8]>> {
        let packed = self.columns[column].get(row).and_then(|cell| match cell {
            Cell::Null => Some(None),
            Cell::Fixed(_, bytes) | Cell::Bytes(bytes) => Some(Some(bytes)),
            cell => packed::write(cell, scratch).map(|()| Some(&scratch[..])),
        });
        packed.ok_or_else(|| malformed(self.field(column)))
    }

    fn describe(&self, column: usize, row: usize, text: &mut String) {
        let (cell, data_type) = (self.columns[column].get(row), self.field(column).data_type());
        text.extend(cell.and_then(|cell| describe::cell(cell, data_type)));
    }

    fn local_time_units(&self, column: usize) -> Option<u32> {
        let DataType::Timestamp(unit, None) = self.field(column).data_type() else { return None };
        Some(match unit {
            TimeUnit::Second => 1,
            TimeUnit::Millisecond => 1_000,
            TimeUnit::Microsecond => 1_000_000,
            TimeUnit::Nanosecond => 1_000_000_000,
        })
    }
}

fn write_key(column: &CheckedArray, row: usize, key: &mut Key) -> Option<()> {
    match column.get(row)? {
        Cell::Null => key.null(),
        Cell::Boolean(value) => key.boolean(value),
        Cell::Bytes(bytes) | Cell::Fixed(Scalar::Binary, bytes) => key.bytes(bytes),
        Cell::Fixed(Scalar::Float, bytes) => key.float(float(bytes)),
        Cell::Fixed(Scalar::Interval(widths), mut bytes) => {
            for &width in widths {
                key.integer(Scalar::Signed.integer(bytes.split_off(..width)?).as_i128());
            }
        }
        Cell::Fixed(scalar, bytes) if bytes.len() <= size_of::<i128>() => {
            key.integer(scalar.integer(bytes).as_i128());
        }
        Cell::Fixed(scalar, bytes) => {
            // The signed high half of a 256-bit decimal sorts first, and then its unsigned rest.
            let (low, high) = scalar.integer(bytes).to_parts();
            key.integer(high);
            key.bytes(&low.to_be_bytes());
        }
        Cell::List(items, mut rows) => {
            key.open();
            rows.try_for_each(|row| write_key(items, row, key))?;
            key.close();
        }
        Cell::Struct(fields, row) => {
            key.open();
            fields.iter().try_for_each(|field| write_key(field, row, key))?;
            key.close();
        }
    }
    Some(())
}
