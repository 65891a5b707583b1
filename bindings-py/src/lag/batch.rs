//! A record batch as the core's operator reads it.

use tightwire::lag::{Batch, Key};
use tightwire::{Error, ErrorCode, Result};

use super::array::{Array, Cell, float, integer};
use super::layout::Scalar;
use super::{describe, packed};
use crate::ffi::arrow::RecordBatch;

/// A column that the operator reads: its name and its place in the source.
pub struct Input {
    pub name: String,
    pub index: usize,
}

pub struct Rows<'a> {
    len: usize,
    inputs: &'a [Input],
    columns: Vec<Array<'a>>,
}

impl<'a> Rows<'a> {
    pub fn new(batch: &'a RecordBatch, inputs: &'a [Input]) -> Result<Self> {
        let column = |input: &Input| batch.column(input.index).ok_or_else(|| malformed(input));
        let columns = inputs.iter().map(column).collect::<Result<_>>()?;
        Ok(Self { len: batch.len(), inputs, columns })
    }
}

fn malformed(Input { name, .. }: &Input) -> Error {
    let cause = "a buffer is missing, or an offset or index points outside it";
    Error::new(ErrorCode::Corrupt, format_args!("column {name:?} is not valid Arrow: {cause}"))
}

impl Batch for Rows<'_> {
    fn row_count(&self) -> usize {
        self.len
    }

    fn write_key(&self, column: usize, row: usize, key: &mut Key) -> Result<()> {
        write_key(&self.columns[column], row, key).ok_or_else(|| malformed(&self.inputs[column]))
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
            Cell::Fixed(_, bytes) => Some(Some(bytes)),
            cell => packed::write(cell, scratch).map(|()| Some(&scratch[..])),
        });
        packed.ok_or_else(|| malformed(&self.inputs[column]))
    }

    fn describe(&self, column: usize, row: usize, text: &mut String) {
        text.push_str(&describe::value(&self.columns[column], row).unwrap_or_default());
    }
}

fn write_key(array: &Array, row: usize, key: &mut Key) -> Option<()> {
    match array.get(row)? {
        Cell::Null => key.null(),
        Cell::Boolean(value) => key.boolean(value),
        Cell::Bytes(bytes) | Cell::Fixed(Scalar::Binary, bytes) => key.bytes(bytes),
        Cell::Fixed(Scalar::Float, bytes) => key.float(float(bytes)),
        Cell::Fixed(Scalar::Unsigned, bytes) => key.integer(integer(bytes, false)),
        Cell::Fixed(Scalar::Signed, bytes) => {
            // A 256-bit decimal: the sign and high bits first, then the rest as unsigned words.
            let (low, high) = bytes.split_at(bytes.len().saturating_sub(size_of::<i128>()));
            key.integer(integer(high, true));
            low.rchunks(8).for_each(|word| key.integer(integer(word, false)));
        }
        Cell::Fixed(Scalar::Interval(widths), mut bytes) => {
            for &width in widths {
                key.integer(integer(bytes.split_off(..width)?, true));
            }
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
