//! Native blocks into Python's rows.

use std::collections::HashSet;

use pyo3::prelude::*;
use tightwire::Error;
use tightwire::clickhouse::rows::{Block, NativeReader};

use super::classes::Classes;
use super::fault::Outcome;
use super::read::{Readers, list};
use crate::arguments::Bytes;
use crate::error::Result;
use crate::shared::Shared;

/// As much as the offsets of a column can address.
const MAX_BLOCK_BYTES: usize = u32::MAX as usize;
/// Python's objects take many times the memory of a block, so a block is given out in parts.
const ROWS_PER_PART: usize = 8192;

#[pyclass(frozen, module = "tightwire._native.rows")]
pub struct RowDecoder(Shared<Decoder>);

struct Decoder {
    reader: NativeReader,
    block: Block,
    next_row: usize,
    part_bytes: usize,
    tuples: bool,
    exact: bool,
}

#[pymethods]
impl RowDecoder {
    /// `read` holds the GIL while it makes a part, so `part_bytes` can limit the data in one.
    #[new]
    #[pyo3(signature = (tuples, exact, part_bytes = usize::MAX))]
    fn new(tuples: bool, exact: bool, part_bytes: usize) -> Self {
        let (reader, block) = (NativeReader::new(MAX_BLOCK_BYTES), Block::default());
        Self(Shared::new(Decoder { reader, block, next_row: 0, part_bytes, tuples, exact }))
    }

    fn feed(&self, py: Python<'_>, chunk: Bytes) -> Result<()> {
        self.0.with(py, |decoder| {
            decoder.reader.push(&chunk);
            Ok(())
        })
    }

    /// Says that no more bytes will come. `read` then raises if a block was cut off.
    fn end(&self, py: Python<'_>) -> Result<()> {
        self.0.with(py, |decoder| {
            decoder.reader.end();
            Ok(())
        })
    }

    /// The next rows as a list, or None if they have not all arrived.
    fn read<'py>(&self, py: Python<'py>) -> Result<Option<Bound<'py, PyAny>>> {
        self.0.with(py, |decoder| {
            while decoder.next_row == decoder.block.rows {
                (decoder.block, decoder.next_row) = (Block::default(), 0);
                let reader = &mut decoder.reader;
                let Some(block) = py.detach(|| reader.next_block())? else { return Ok(None) };
                decoder.block = block;
            }
            Ok(Some(decoder.next_part(py)?))
        })
    }
}

impl Decoder {
    fn next_part<'py>(&mut self, py: Python<'py>) -> Outcome<Bound<'py, PyAny>> {
        let readers = Readers { py, classes: Classes::get(py)?, exact: self.exact };
        let Block { fields, columns, rows } = &self.block;
        let distinct: HashSet<_> = fields.iter().map(|field| &field.name).collect();
        if !self.tuples && distinct.len() < fields.len() {
            let message = "two columns have the same name: rename one, or pass tuples=True";
            return Err(Error::invalid_argument(message).into());
        }
        let cells = fields.iter().zip(columns).map(|(field, column)| readers.of(&field.ty, column));
        let names = (!self.tuples).then(|| fields.iter().map(|field| &field.name));
        let read_row = readers.record(names, cells.collect::<Outcome<_>>()?);
        let row_bytes = self.block.byte_size() / rows + 1;
        let part_rows = (self.part_bytes / row_bytes).clamp(1, ROWS_PER_PART);
        let part = self.next_row..(self.next_row + part_rows).min(*rows);
        self.next_row = part.end;
        list(py, part, &read_row)
    }
}
