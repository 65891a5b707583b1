//! The rows of the batch that is filling, in the form in which they will be sent.

use std::mem;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use tightwire::clickhouse::rows::{self, BLOCK_BYTES, Batch, in_row};
use tightwire::{Error, ErrorCode};

use crate::arguments::Bytes;
use crate::error::Result;
use crate::rows::encoder::Encoder;
use crate::rows::fault::Outcome;

#[pyclass(frozen, module = "tightwire._native.rows")]
pub struct RowFormat(pub rows::RowFormat);

#[pymethods]
impl RowFormat {
    #[new]
    fn new(name: &str) -> Result<Self> {
        Ok(Self(rows::RowFormat::new(name)?))
    }

    fn insert_statement(&self, table: &str, columns: Option<Vec<String>>) -> Result<String> {
        Ok(self.0.insert_statement(table, columns.as_deref())?)
    }

    #[getter]
    fn settings(&self) -> &'static [(&'static str, &'static str)] {
        self.0.settings()
    }
}

/// What the user's rows are.
pub enum Source {
    Values(Box<Encoder>),
    Serialised { format: rows::RowFormat, row_number: u64 },
}

/// Rows are gathered in buffers of about [`BLOCK_BYTES`], which are used again and again. No step
/// takes long and no buffer grows, however large a batch may be.
pub struct Payload {
    source: Source,
    /// Serialised rows gather here, and Native blocks pass through.
    buffer: Vec<u8>,
    gathered_bytes: usize,
    finished: Chunks,
    rows: u32,
}

#[derive(Default)]
pub struct Chunks {
    pub chunks: Vec<Py<PyBytes>>,
    pub needs_null_as_default: bool,
    bytes: usize,
}

impl Payload {
    pub fn new(source: Source) -> Self {
        Self { source, buffer: Vec::new(), gathered_bytes: 0, finished: Chunks::default(), rows: 0 }
    }

    pub fn rows(&self) -> u32 {
        self.rows
    }

    pub fn bytes(&self) -> usize {
        self.finished.bytes + self.gathered_bytes
    }

    /// Adds the row, or else fails and holds the same rows as before.
    #[inline]
    pub fn add(&mut self, row: &Bound<'_, PyAny>) -> Outcome {
        if self.gathered_bytes >= BLOCK_BYTES {
            self.finish_chunk(row.py())?;
        }
        self.gathered_bytes = match &mut self.source {
            Source::Values(encoder) => {
                encoder.add(row)?;
                encoder.batch.byte_size()
            }
            Source::Serialised { format, row_number } => {
                let number = mem::replace(row_number, *row_number + 1);
                append(*format, row, &mut self.buffer).map_err(|error| in_row(error, number))?;
                self.buffer.len()
            }
        };
        self.rows += 1;
        Ok(())
    }

    /// Gives up the rows so far, and goes on without them.
    pub fn take(&mut self, py: Python<'_>) -> tightwire::Result<Chunks> {
        self.finish_chunk(py)?;
        self.rows = 0;
        if let Source::Values(encoder) = &mut self.source
            && self.finished.needs_null_as_default
        {
            encoder.batch = Batch::new(encoder.batch.fields().to_vec());
        }
        Ok(mem::take(&mut self.finished))
    }

    #[cold]
    fn finish_chunk(&mut self, py: Python<'_>) -> tightwire::Result<()> {
        if let Source::Values(encoder) = &mut self.source {
            if encoder.batch.is_irregular() {
                encoder.batch.use_null_as_default();
                self.finished.needs_null_as_default = true;
            }
            self.buffer.clear();
            encoder.batch.write_native(&mut self.buffer)?;
        }
        self.finished.chunks.push(PyBytes::new(py, &self.buffer).unbind());
        self.finished.bytes += mem::take(&mut self.gathered_bytes);
        self.buffer.clear();
        Ok(())
    }
}

fn append(
    format: rows::RowFormat,
    row: &Bound<'_, PyAny>,
    out: &mut Vec<u8>,
) -> tightwire::Result<()> {
    let refuse = |problem: &str| Error::new(ErrorCode::InvalidRow, problem);
    let bytes = match row.cast::<PyString>() {
        Ok(text) if format.is_text() => {
            let text = text.to_str().map_err(|_| refuse("its text has a lone surrogate"))?;
            Bytes::Borrowed(text.as_bytes())
        }
        _ => row.extract().map_err(|_| {
            let expected = if format.is_text() { "bytes or text" } else { "bytes" };
            let found = row.get_type().name().map(|name| name.to_string()).unwrap_or_default();
            refuse(&format!("with a format, a row is {expected}, but this is {found}"))
        })?,
    };
    let (content, line_end) = format.frame(&bytes)?;
    out.extend_from_slice(content);
    out.extend_from_slice(line_end);
    Ok(())
}
