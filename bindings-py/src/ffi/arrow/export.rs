//! Hands a stream to a consumer.

use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::ffi::FFI_ArrowArray;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_data::ArrayData;
use arrow_schema::ffi::FFI_ArrowSchema;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use tightwire::{Error, ErrorCode};

use super::array::ArrowArray;
use super::{Failure, STREAM_CAPSULE};

/// A record batch on its way to a consumer.
pub struct OutputBatch {
    pub(super) len: usize,
    pub(super) columns: Vec<ArrowArray>,
}

impl OutputBatch {
    /// A batch of `len` rows that has no columns yet.
    pub fn new(len: usize) -> Self {
        Self { len, columns: Vec::new() }
    }

    /// Appends `columns`, without a copy.
    pub fn with_columns(mut self, columns: &[ArrayData]) -> Self {
        assert!(columns.iter().all(|column| column.len() == self.len));
        self.columns.extend(columns.iter().map(|column| FFI_ArrowArray::new(column).into()));
        self
    }
}

/// The columns of each batch must match the schema. Calls may come with or without the GIL.
pub trait Producer: Send + 'static {
    fn schema(&mut self) -> Result<FFI_ArrowSchema, Failure>;
    fn next(&mut self) -> Result<Option<OutputBatch>, Failure>;
}

struct Exported {
    producer: Box<dyn Producer>,
    last_error: CString,
}

pub fn schema_capsule(py: Python<'_>, schema: FFI_ArrowSchema) -> PyResult<Bound<'_, PyCapsule>> {
    PyCapsule::new_with_value(py, schema, c"arrow_schema")
}

pub fn stream_capsule(py: Python<'_>, producer: impl Producer) -> PyResult<Bound<'_, PyCapsule>> {
    let exported = Exported { producer: Box::new(producer), last_error: CString::default() };
    // SAFETY: the callbacks follow the interface, and expect this private data.
    let stream = unsafe {
        FFI_ArrowArrayStream::new_unchecked(
            Some(get_schema),
            Some(get_next),
            Some(get_last_error),
            Some(release),
            Box::into_raw(Box::new(exported)).cast(),
        )
    };
    PyCapsule::new_with_value(py, stream, STREAM_CAPSULE)
}

unsafe extern "C" fn get_schema(
    stream: *mut FFI_ArrowArrayStream,
    out: *mut FFI_ArrowSchema,
) -> c_int {
    // SAFETY: the interface asks of the consumer what `answer` asks of us.
    unsafe { answer(stream, out, |producer| producer.schema()) }
}

unsafe extern "C" fn get_next(
    stream: *mut FFI_ArrowArrayStream,
    out: *mut FFI_ArrowArray,
) -> c_int {
    let as_array = |OutputBatch { len, columns }| ArrowArray::record_batch(len, columns).into();
    // SAFETY: the interface asks of the consumer what `answer` asks of us.
    unsafe {
        answer(stream, out, |producer| {
            Ok(producer.next()?.map_or(FFI_ArrowArray::empty(), as_array))
        })
    }
}

/// Writes the result of `work` to `out`, or keeps its error for `get_last_error`.
///
/// # Safety
///
/// `stream` must be a live one of ours that nothing else is using, and `out` must be writable.
unsafe fn answer<T>(
    stream: *mut FFI_ArrowArrayStream,
    out: *mut T,
    work: impl FnOnce(&mut dyn Producer) -> Result<T, Failure>,
) -> c_int {
    // SAFETY: the private data of our streams is an `Exported`.
    let exported = unsafe { &mut *(*stream).private_data().cast::<Exported>() };
    // A panic that reached C would end the process.
    let result = catch_unwind(AssertUnwindSafe(|| work(&mut *exported.producer)));
    match result.unwrap_or_else(|_| Err(Error::new(ErrorCode::Corrupt, "internal error").into())) {
        Ok(value) => {
            // SAFETY: `out` is writable, and what it holds is not ours to drop.
            unsafe { out.write(value) };
            0
        }
        Err(failure) => {
            exported.last_error =
                CString::new(failure.message().replace('\0', "\\0")).unwrap_or_default();
            failure.errno()
        }
    }
}

unsafe extern "C" fn get_last_error(stream: *mut FFI_ArrowArrayStream) -> *const c_char {
    // SAFETY: the stream is a live one of ours.
    unsafe { (*(*stream).private_data().cast::<Exported>()).last_error.as_ptr() }
}

unsafe extern "C" fn release(stream: *mut FFI_ArrowArrayStream) {
    // SAFETY: a stream is released once, and its private data is the box of `stream_capsule`.
    unsafe {
        drop(Box::from_raw((*stream).private_data().cast::<Exported>()));
        (*stream).set_release(None);
    }
}
