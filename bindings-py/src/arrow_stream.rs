//! A lazy Arrow stream that Python code can read once.
//!
//! Some consumers export a stream once for its schema and again for its rows, so exporting costs
//! nothing. The first export to be asked for a batch takes the rows, and any other gets an error
//! rather than a part of them. No lock is held while a batch is made, which may need the GIL.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use arrow_schema::ffi::FFI_ArrowSchema;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use tightwire::Error;

use crate::error::{Result, exception};
use crate::ffi::arrow::{
    Failure, OutputBatch, Producer, bad_schema, copy_schema, schema_capsule, stream_capsule,
};

/// Makes the batches of a stream. It is called on any thread, with or without the GIL, and is
/// dropped at the end of the stream, on an error, or when its consumer leaves.
pub trait Batches: Send + 'static {
    /// The columns must have the layouts of the stream's schema.
    fn next(&mut self) -> std::result::Result<Option<OutputBatch>, Failure>;
}

/// The inside of a Python class that has `__arrow_c_stream__`, `__arrow_c_schema__` and `error`.
pub struct OnePassStream(Arc<Shared>);

struct Shared {
    schema: Mutex<FFI_ArrowSchema>,
    unread: Mutex<Option<Box<dyn Batches>>>,
    failure: OnceLock<Failure>,
    /// The call that makes such a stream, for the message that a second reader gets.
    made_by: &'static str,
}

impl OnePassStream {
    pub fn new(schema: FFI_ArrowSchema, batches: impl Batches, made_by: &'static str) -> Self {
        Self(Arc::new(Shared {
            schema: Mutex::new(schema),
            unread: Mutex::new(Some(Box::new(batches))),
            failure: OnceLock::new(),
            made_by,
        }))
    }

    pub fn stream_capsule<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        stream_capsule(py, Export { shared: Arc::clone(&self.0), batches: None, has_ended: false })
    }

    pub fn schema_capsule<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyCapsule>> {
        Ok(schema_capsule(py, self.0.schema()?)?)
    }

    /// The `tightwire.Error` that stopped the stream, unless it was the input that failed.
    pub fn error<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(Failure::Ours(error)) = self.0.failure.get() else { return Ok(None) };
        exception(py, error).map(Some)
    }
}

impl Shared {
    fn schema(&self) -> tightwire::Result<FFI_ArrowSchema> {
        copy_schema(&lock(&self.schema), vec![]).map_err(bad_schema)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What one consumer holds.
struct Export {
    shared: Arc<Shared>,
    batches: Option<Box<dyn Batches>>,
    has_ended: bool,
}

impl Producer for Export {
    fn schema(&mut self) -> std::result::Result<FFI_ArrowSchema, Failure> {
        Ok(self.shared.schema()?)
    }

    fn next(&mut self) -> std::result::Result<Option<OutputBatch>, Failure> {
        let Shared { unread, failure, made_by, .. } = &*self.shared;
        if let Some(failure) = failure.get() {
            return Err(failure.clone());
        }
        if self.has_ended {
            return Ok(None);
        }
        let mut batches = self.batches.take().or_else(|| lock(unread).take()).ok_or_else(|| {
            let message = format!("this stream has been read already: call {made_by}() again");
            Error::invalid_argument(message)
        })?;
        let batch = batches.next().map_err(|cause| failure.get_or_init(|| cause).clone())?;
        // The batches are put back only if more may follow, so the end or an error frees them.
        self.has_ended = batch.is_none();
        self.batches = batch.is_some().then_some(batches);
        Ok(batch)
    }
}
