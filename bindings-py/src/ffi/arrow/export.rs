//! Hands a stream to a consumer.

use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use arrow_schema::ffi::FFI_ArrowSchema;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use tightwire::{Error, ErrorCode};

use super::{ArrowArray, ArrowArrayStream, Failure, RecordBatch, STREAM_CAPSULE};
use crate::lag::builder::Built;

/// The columns of each batch must match the schema. Calls may come with or without the GIL.
pub trait Producer: Send + 'static {
    fn schema(&mut self) -> Result<FFI_ArrowSchema, Failure>;
    fn next(&mut self) -> Result<Option<RecordBatch>, Failure>;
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
    let stream = ArrowArrayStream {
        get_schema: Some(get_schema),
        get_next: Some(get_next),
        get_last_error: Some(get_last_error),
        release: Some(release),
        private_data: Box::into_raw(Box::new(exported)).cast(),
    };
    PyCapsule::new_with_value(py, stream, STREAM_CAPSULE)
}

unsafe extern "C" fn get_schema(stream: *mut ArrowArrayStream, out: *mut FFI_ArrowSchema) -> c_int {
    // SAFETY: the interface asks the same of the consumer.
    unsafe { answer(stream, out, |producer| producer.schema()) }
}

unsafe extern "C" fn get_next(stream: *mut ArrowArrayStream, out: *mut ArrowArray) -> c_int {
    let as_struct =
        |RecordBatch { len, columns, .. }| new_array(len, 0, vec![ptr::null()], columns, ());
    // SAFETY: the interface asks the same of the consumer.
    unsafe {
        answer(stream, out, |producer| Ok(producer.next()?.map_or(ArrowArray::RELEASED, as_struct)))
    }
}

/// # Safety
///
/// `stream` must be a live one of ours that nothing else is using, and `out` must be writable.
unsafe fn answer<T>(
    stream: *mut ArrowArrayStream,
    out: *mut T,
    work: impl FnOnce(&mut dyn Producer) -> Result<T, Failure>,
) -> c_int {
    // SAFETY: the private data of our streams is an `Exported`.
    let exported = unsafe { &mut *(*stream).private_data.cast::<Exported>() };
    // A panic that reached C would end the process.
    let result = catch_unwind(AssertUnwindSafe(|| work(&mut *exported.producer)));
    match result.unwrap_or_else(|_| Err(Error::new(ErrorCode::Corrupt, "internal error").into())) {
        Ok(value) => {
            // SAFETY: `out` is writable, and what it holds is not ours to drop.
            unsafe { out.write(value) };
            0
        }
        Err(Failure { errno, message }) => {
            exported.last_error = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
            errno
        }
    }
}

unsafe extern "C" fn get_last_error(stream: *mut ArrowArrayStream) -> *const c_char {
    // SAFETY: the stream is a live one of ours.
    unsafe { (*(*stream).private_data.cast::<Exported>()).last_error.as_ptr() }
}

unsafe extern "C" fn release(stream: *mut ArrowArrayStream) {
    // SAFETY: a stream is released once, and its private data is the box of `stream_capsule`.
    unsafe {
        drop(Box::from_raw((*stream).private_data.cast::<Exported>()));
        (*stream).release = None;
    }
}

impl RecordBatch {
    pub fn push_column(&mut self, column: Built) {
        self.columns.push(export(column));
    }
}

/// The unit of a buffer, for the alignment that consumers assume.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Aligned([u8; 16]);

fn export(Built { len, null_count, buffers, children }: Built) -> ArrowArray {
    let align = |bytes: Vec<u8>| -> Vec<Aligned> {
        let (whole, rest) = bytes.as_chunks();
        let mut last = [0; size_of::<Aligned>()];
        last[..rest.len()].copy_from_slice(rest);
        whole.iter().copied().chain([last]).map(Aligned).collect()
    };
    let memory: Vec<_> = buffers.into_iter().map(align).collect();
    let pointers = memory.iter().map(|buffer| buffer.as_ptr().cast()).collect();
    new_array(len, null_count, pointers, children.into_iter().map(export).collect(), memory)
}

/// An array that owns its children, and the `memory` that `buffers` point into.
fn new_array(
    len: usize,
    null_count: usize,
    buffers: Vec<*const u8>,
    mut children: Vec<ArrowArray>,
    memory: impl Send + 'static,
) -> ArrowArray {
    let mut child_pointers: Vec<_> = children.iter_mut().map(ptr::from_mut).collect();
    let mut array = ArrowArray::RELEASED;
    (array.length, array.null_count) = (len as i64, null_count as i64);
    (array.n_buffers, array.buffers) = (buffers.len() as i64, buffers.as_ptr());
    (array.n_children, array.children) = (children.len() as i64, child_pointers.as_mut_ptr());
    // Moving a `Vec` does not move its items, so the pointers stay valid.
    array.owned_by((buffers, child_pointers, children, memory))
}
