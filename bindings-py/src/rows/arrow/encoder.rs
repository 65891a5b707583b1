//! Whole columns into Native blocks.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use tightwire::Error;
use tightwire::clickhouse::rows::{BLOCK_BYTES, Block};
use tightwire_arrow::rows::{Writer, Zones};

use super::frame_in::FrameColumn;
use super::input::{ArrowInput, Batches};
use crate::error::Result;
use crate::rows::Table;
use crate::rows::classes::Classes;
use crate::rows::scalar::ScalarWriter;
use crate::rows::write::ValueWriter;
use crate::shared::Shared;

/// A block's size is measured after this many rows at most.
const ROWS_PER_CHECK: usize = 4096;

/// The input's columns must be those of the table, in order. After an error it is of no more use.
#[pyclass(frozen, module = "tightwire._native.arrow")]
pub struct ColumnEncoder(Shared<Encoder>);

pub(super) struct Encoder {
    pub block: Block,
    pub arrays: Writer,
    pub objects: ValueWriter,
    /// The rows of the blocks before this one.
    pub earlier_rows: u64,
    native: Vec<u8>,
}

#[pymethods]
impl ColumnEncoder {
    #[new]
    fn new(py: Python<'_>, table: &Table, timezone: String) -> PyResult<Self> {
        Ok(Self(Shared::new(Encoder {
            block: Block::empty(table.0.fields().to_vec()),
            arrays: Writer::new(Zones::new(timezone.clone(), unix_seconds)),
            objects: ValueWriter::new(ScalarWriter::new(py, timezone)?),
            earlier_rows: 0,
            native: Vec::new(),
        })))
    }

    /// The next block of a stream, which is empty after the last.
    fn encode_stream<'py>(
        &self,
        py: Python<'py>,
        input: &ArrowInput,
    ) -> Result<Bound<'py, PyBytes>> {
        self.0.with(py, |encoder| {
            input.batches.with(py, |batches| Ok(py.detach(|| encoder.fill(batches))?))?;
            encoder.take(py)
        })
    }

    /// One block of `rows` rows of a frame. `missing` has the objects that stand for NULL.
    fn encode_frame<'py>(
        &self,
        columns: Vec<FrameColumn<'py>>,
        rows: usize,
        missing: &Bound<'py, PyTuple>,
    ) -> Result<Bound<'py, PyBytes>> {
        self.0.with(missing.py(), |encoder| {
            for (at, column) in columns.iter().enumerate() {
                column.write(encoder, at, missing)?;
            }
            encoder.block.rows = rows;
            encoder.take(missing.py())
        })
    }
}

impl Encoder {
    fn fill(&mut self, batches: &mut Batches) -> tightwire::Result<()> {
        while self.block.byte_size() < BLOCK_BYTES {
            let Block { fields, columns, rows: held } = &mut self.block;
            // The first steps are short, in case the rows are large.
            let Some((sources, rows)) = batches.next_rows((*held).clamp(16, ROWS_PER_CHECK))?
            else {
                break;
            };
            for ((field, column), source) in fields.iter().zip(columns).zip(sources) {
                self.arrays.write(
                    field,
                    column,
                    source,
                    rows.clone(),
                    self.earlier_rows + *held as u64,
                )?;
            }
            *held += rows.len();
        }
        Ok(())
    }

    fn take<'py>(&mut self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        let Self { block, native, .. } = self;
        native.clear();
        if block.rows > 0 {
            py.detach(|| {
                let mut columns = block.fields.iter().zip(&block.columns);
                columns.try_for_each(|(field, column)| column.validate(&field.ty, block.rows))?;
                block.write_native(native)
            })?;
        }
        self.earlier_rows += block.rows as u64;
        block.truncate(0);
        Ok(PyBytes::new(py, native))
    }
}

fn unix_seconds(zone: &str, wall_clock: i64) -> tightwire::Result<i64> {
    Python::attach(|py| {
        let seconds = Classes::get(py).and_then(|classes| {
            let zone = classes.zone_named.call1(py, (zone,))?;
            classes.to_utc.call1(py, (wall_clock, zone, false))?.extract(py)
        });
        seconds.map_err(|error| Error::invalid_argument(error.value(py)))
    })
}
