//! Merges several sorted streams of record batches into one.

use std::sync::Arc;

use arrow_data::ArrayData;
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{Field, Fields, Schema};
use tightwire::lag::{Batch, Merge};
use tightwire::{Error, Result};

use super::build::build;
use super::operator::ArrowLag;
use super::packed::{self, Members};
use super::rows::{Input, Rows, malformed};
use super::types::{column_names, decoded, supported_field};
use crate::checked::CheckedArray;
use crate::checked::fixed_width;

/// A merged batch ends when it has this many rows, or this many bytes.
const BATCH_ROWS: usize = 8192;
const BATCH_BYTES: usize = 4 << 20;

fn stream_name(index: usize) -> String {
    format!("stream[{index}]")
}

/// The schema of the merged rows. It is the first of `schemas`, with dictionaries and runs decoded.
/// A column is nullable if it is so in any stream.
///
/// # Errors
///
/// `INVALID_ARGUMENT` if there are no schemas, if they differ in the names or types of their
/// columns, or if a type is not supported.
pub fn merged_schema(schemas: &[&FFI_ArrowSchema]) -> Result<Schema> {
    let Some((first, others)) = schemas.split_first() else {
        return Err(Error::invalid_argument("expected at least one stream, found none"));
    };
    let mut fields = merged_fields(first).map_err(|error| error.within(&stream_name(0)))?;
    for (index, other) in (1..).zip(others) {
        unify(&mut fields, other).map_err(|error| error.within(&stream_name(index)))?;
    }
    Ok(Schema::new(fields).with_metadata(first.metadata().unwrap_or_default()))
}

fn merged_fields(schema: &FFI_ArrowSchema) -> Result<Vec<Field>> {
    let merged = |field: Field| match decoded(&field) {
        // Such a column keeps its metadata.
        plain if plain.data_type() == field.data_type() => field,
        // A dictionary may hold a NULL although its indices do not.
        plain => plain.with_nullable(true),
    };
    schema.children().map(|column| supported_field(column).map(merged)).collect()
}

fn unify(fields: &mut [Field], schema: &FFI_ArrowSchema) -> Result<()> {
    let expected: Vec<&str> = fields.iter().map(|field| field.name().as_str()).collect();
    let found = column_names(schema);
    if found != expected {
        return Err(Error::invalid_argument(format_args!(
            "expected the first stream's columns {expected:?}, found {found:?}"
        )));
    }
    for (field, other) in fields.iter_mut().zip(merged_fields(schema)?) {
        let (name, expected, found) = (field.name(), field.data_type(), other.data_type());
        if found != expected {
            return Err(Error::invalid_argument(format_args!(
                "expected the first stream's type {expected} in column {name:?}, found {found}"
            )));
        }
        field.set_nullable(field.is_nullable() || other.is_nullable());
    }
    Ok(())
}

/// Merges streams that are each in a lag's order. It holds one batch of each stream.
pub struct ArrowMerge {
    merge: Merge,
    fields: Fields,
    inputs: Arc<[Input]>,
    /// For each stream. It is empty before the stream's first batch and after its last.
    cursors: Vec<Option<Cursor>>,
    /// The streams that must offer a row, or end, before the next row can be chosen.
    awaited: Vec<usize>,
}

/// The batch that a stream is in, and the row of it that comes next.
struct Cursor {
    keys: Rows,
    columns: Vec<CheckedArray>,
    row: usize,
}

impl ArrowMerge {
    /// A merge of `streams` streams, whose [`merged_schema`] is `schema`. `lag` is for that schema.
    pub fn new(schema: &Schema, lag: &ArrowLag, streams: usize) -> Self {
        Self {
            merge: Merge::new(&lag.lag, (0..streams).map(stream_name).collect()),
            fields: schema.fields().clone(),
            inputs: Arc::clone(&lag.inputs),
            cursors: (0..streams).map(|_| None).collect(),
            awaited: (0..streams).rev().collect(),
        }
    }

    /// The columns of the next merged batch, or `None` at the end. They are made for export, as
    /// those of [`ArrowLag::process`] are. `read` gives the columns of a stream's next batch.
    ///
    /// # Errors
    ///
    /// `UNORDERED` if a stream is out of order, `CORRUPT` if a column is not valid Arrow,
    /// `LIMIT_EXCEEDED` if a value is too large for a batch, or an error of `read`.
    pub fn next_batch<E: From<Error>>(
        &mut self,
        mut read: impl FnMut(usize) -> std::result::Result<Option<Vec<ArrayData>>, E>,
    ) -> std::result::Result<Option<Vec<ArrayData>>, E> {
        // Each column is packed as one list, so that a stream's batch is freed once it is used up.
        let mut packed = vec![Vec::new(); self.fields.len()];
        let (mut rows, mut bytes) = (0, 0);
        while rows < BATCH_ROWS && bytes < BATCH_BYTES {
            while let Some(stream) = self.awaited.pop() {
                while !self.offer_next_row(stream)? {
                    let Some(arrays) = read(stream)? else { break };
                    let cursor = self.cursor(&arrays);
                    self.cursors[stream] = Some(cursor.map_err(|it| self.merge.blame(stream, it))?);
                }
            }
            let Some(stream) = self.merge.pop() else { break };
            bytes = self.take_row(stream, &mut packed)?;
            rows += 1;
        }
        let column = |(field, packed): (&Arc<Field>, Vec<u8>)| {
            let data_type = field.data_type();
            build(data_type, rows, &mut Members(&packed).all(fixed_width(data_type)))
        };
        let columns = self.fields.iter().zip(packed).map(column);
        Ok((rows > 0).then(|| columns.collect::<Result<_>>()).transpose()?)
    }

    fn cursor(&self, arrays: &[ArrayData]) -> Result<Cursor> {
        let column = |(array, field): (_, &Arc<Field>)| {
            CheckedArray::new(array).ok_or_else(|| malformed(field))
        };
        Ok(Cursor {
            keys: Rows::new(&self.inputs, |index| Ok(arrays[index].clone()))?,
            columns: arrays.iter().zip(&self.fields).map(column).collect::<Result<_>>()?,
            row: 0,
        })
    }

    /// Returns false, and frees the stream's batch, if that has no more rows.
    fn offer_next_row(&mut self, stream: usize) -> Result<bool> {
        self.cursors[stream].take_if(|cursor| cursor.row == cursor.keys.row_count());
        let Some(Cursor { keys, row, .. }) = &self.cursors[stream] else { return Ok(false) };
        self.merge.offer(stream, keys, *row).map(|()| true)
    }

    /// Appends the row that `stream` has on offer to `packed`, and returns the new size of that.
    fn take_row(&mut self, stream: usize, packed: &mut [Vec<u8>]) -> Result<usize> {
        let cursor = self.cursors[stream].as_mut().expect("a row on offer is in a batch");
        for ((column, out), field) in cursor.columns.iter().zip(&mut *packed).zip(&self.fields) {
            let written = column.get(cursor.row).and_then(|cell| packed::write_cell(cell, out));
            written.ok_or_else(|| self.merge.blame(stream, malformed(field)))?;
        }
        cursor.row += 1;
        self.awaited.push(stream);
        Ok(packed.iter().map(Vec::len).sum())
    }
}
