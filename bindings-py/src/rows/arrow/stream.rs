//! A reply as an Arrow stream.

use std::ffi::c_int;
use std::mem;
use std::sync::{Arc, OnceLock};

use arrow_schema::Schema;
use arrow_schema::ffi::FFI_ArrowSchema;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyIterator};
use tightwire::Error;
use tightwire::clickhouse::rows::Block;
use tightwire_arrow::rows::Reader;

use super::reply::Reply;
use crate::arrow_stream::{Batches, OnePassStream};
use crate::error::Result;
use crate::ffi::arrow::{Failure, OutputBatch};
use crate::ffi::attach_in_callback;

const EIO: c_int = 5;

/// The result of a query as a lazy Arrow stream. It can be read once.
#[pyclass(frozen, module = "tightwire._native.arrow")]
pub struct ArrowStream {
    stream: OnePassStream,
    raised: Arc<OnceLock<PyErr>>,
}

impl ArrowStream {
    pub(super) fn with_batches(schema: Schema, batches: impl Batches) -> Result<Self> {
        let schema = FFI_ArrowSchema::try_from(schema).map_err(Error::invalid_argument)?;
        let stream = OnePassStream::new(schema, batches, "query_arrow");
        Ok(Self { stream, raised: Arc::default() })
    }
}

#[pymethods]
impl ArrowStream {
    #[new]
    fn new(
        chunks: Bound<'_, PyIterator>,
        describe: &Bound<'_, PyAny>,
        exact: bool,
    ) -> Result<Self> {
        let (reply, reader, raised) =
            (Reply::new(chunks, describe)?, Reader { exact }, Arc::default());
        let schema = reader.schema(&reply.fields);
        let batches = ReplyBatches { reply, reader, raised: Arc::clone(&raised) };
        Ok(Self { raised, ..Self::with_batches(schema, batches)? })
    }

    /// The protocol lets a producer ignore `requested_schema`, and leave casts to the consumer.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        let _ = requested_schema;
        self.stream.stream_capsule(py)
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyCapsule>> {
        self.stream.schema_capsule(py)
    }

    /// The exception that stopped the stream, or None. A consumer gets only its text.
    #[getter]
    fn error<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        match self.raised.get() {
            Some(error) => Ok(Some(error.value(py).clone().into_any())),
            None => self.stream.error(py),
        }
    }
}

struct ReplyBatches {
    reply: Reply,
    reader: Reader,
    raised: Arc<OnceLock<PyErr>>,
}

impl ReplyBatches {
    fn next_block(&mut self, py: Python<'_>) -> std::result::Result<Option<Block>, Failure> {
        self.reply.next_block(py).map_err(|raised| {
            let error = self.raised.get_or_init(|| raised.into());
            // The text of our own exceptions starts with their code.
            let message = match error.value(py).getattr("code") {
                Ok(_) => error.value(py).to_string(),
                Err(_) => error.to_string(),
            };
            Failure::Source { errno: EIO, message }
        })
    }
}

impl Batches for ReplyBatches {
    fn next(&mut self) -> std::result::Result<Option<OutputBatch>, Failure> {
        let exiting = || Err(Error::invalid_argument("Python is shutting down").into());
        let block = attach_in_callback(|py| self.next_block(py)).unwrap_or_else(exiting)?;
        Ok(block.map(|block| to_batch(&self.reader, block)).transpose()?)
    }
}

impl Drop for ReplyBatches {
    /// This may be the last owner of the exception, and a consumer need not hold the GIL.
    fn drop(&mut self) {
        if self.raised.get().is_some() {
            attach_in_callback(|_| drop(mem::take(&mut self.raised)));
        }
    }
}

pub(super) fn to_batch(reader: &Reader, block: Block) -> tightwire::Result<OutputBatch> {
    let Block { fields, columns, rows } = block;
    let arrays = fields.iter().zip(columns).map(|(field, column)| reader.read(field, column));
    Ok(OutputBatch::new(rows).with_columns(&arrays.collect::<tightwire::Result<Vec<_>>>()?))
}
