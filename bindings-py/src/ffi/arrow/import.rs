//! Takes a stream of record batches from its producer.

use std::ffi::{CStr, c_int};
use std::sync::Arc;
use std::{ptr, slice};

use arrow_array::ffi::{FFI_ArrowArray, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_buffer::bit_util::get_bit;
use arrow_data::ArrayData;
use arrow_schema::Field;
use arrow_schema::ffi::FFI_ArrowSchema;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use tightwire::{Error, ErrorCode};

use super::array::ArrowArray;
use super::schema::check_schema;
use super::{Failure, OutputBatch, STREAM_CAPSULE};
use crate::error::Result;

const UNKNOWN_NULL_COUNT: i64 = -1;

/// A stream of record batches that some Python object exported.
pub struct Source {
    stream: FFI_ArrowArrayStream,
    schema: FFI_ArrowSchema,
    /// `None` for a column whose type arrow-rs does not know.
    fields: Arc<[Option<Field>]>,
}

impl Source {
    /// Calls `object.__arrow_c_stream__()`, and asks the stream for its schema, but for no rows.
    pub fn new(object: &Bound<'_, PyAny>) -> Result<Self> {
        let capsule = object.call_method0("__arrow_c_stream__")?;
        let capsule = capsule.cast::<PyCapsule>().map_err(PyErr::from)?;
        let inside = capsule.pointer_checked(Some(STREAM_CAPSULE))?;
        // SAFETY: a capsule of this name holds this struct.
        let mut stream = unsafe { FFI_ArrowArrayStream::from_raw(inside.as_ptr().cast()) };
        let refuse = |cause| Err(Error::invalid_argument(cause).into());
        let (Some(_), Some(get_schema)) = (stream.release(), stream.get_schema()) else {
            return refuse("the input has been read already".into());
        };
        let mut schema = FFI_ArrowSchema::empty();
        // SAFETY: the stream is live, and `schema` holds nothing that would be lost.
        let errno = object.py().detach(|| unsafe { get_schema(&mut stream, &mut schema) });
        if let Err(failure) = check(&mut stream, errno) {
            return refuse(format!("the input has no schema: {}", failure.message()));
        }
        check_schema(&schema, 0)?;
        if schema.format() != "+s" {
            return refuse("expected a stream of record batches, found a single column".into());
        }
        let fields = schema.children().map(|column| Field::try_from(column).ok()).collect();
        Ok(Self { stream, schema, fields })
    }

    pub fn schema(&self) -> &FFI_ArrowSchema {
        &self.schema
    }

    /// The next batch, or `None` at the end. The producer may wait for the GIL, or for a thread
    /// that needs it, so a caller that holds the GIL should release it first.
    pub fn next(&mut self) -> std::result::Result<Option<InputBatch>, Failure> {
        let malformed = || Error::new(ErrorCode::Corrupt, "the input is not whole record batches");
        let get_next = self.stream.get_next().ok_or_else(malformed)?;
        let mut batch = FFI_ArrowArray::empty();
        // SAFETY: the stream is live, and `batch` holds nothing that would be lost.
        let errno = unsafe { get_next(&mut self.stream, &mut batch) };
        check(&mut self.stream, errno)?;
        if batch.is_released() {
            return Ok(None);
        }
        let end = batch.offset() + batch.len();
        if batch.num_children() != self.fields.len()
            || (0..batch.num_children()).any(|index| batch.child(index).len() < end)
        {
            return Err(malformed().into());
        }
        let mut batch = ArrowArray::from(batch);
        // SAFETY: the batch is ours, and the schema is that of its stream.
        unsafe { drop_buffers_of_null_type(&mut batch, &self.schema) };
        let batch = InputBatch { array: Arc::new(batch), fields: Arc::clone(&self.fields) };
        if batch.has_null_rows() {
            let message = "expected record batches, found a struct column with a NULL for a row";
            return Err(Error::new(ErrorCode::Corrupt, message).into());
        }
        Ok(Some(batch))
    }
}

/// Turns the result of the last call on `stream` into its failure, if it was one.
fn check(stream: &mut FFI_ArrowArrayStream, errno: c_int) -> std::result::Result<(), Failure> {
    if errno == 0 {
        return Ok(());
    }
    // SAFETY: the last call failed, so this gives null or text that lasts until the next call.
    let message = unsafe {
        let text = stream.get_last_error().map_or(ptr::null(), |get| get(stream));
        if text.is_null() { c"the input failed" } else { CStr::from_ptr(text) }
    };
    Err(Failure::Source { errno, message: message.to_string_lossy().into() })
}

/// Polars gives the null type a buffer, which the format forbids, and arrow-rs and DuckDB refuse.
///
/// # Safety
///
/// `array` must be null, or a live array of type `schema` that nothing else is using.
unsafe fn drop_buffers_of_null_type(array: *mut ArrowArray, schema: &FFI_ArrowSchema) {
    // SAFETY: `children` holds `n_children` pointers. They and `dictionary` belong to the array.
    unsafe {
        let Some(array) = array.as_mut() else { return };
        if schema.format() == "n" {
            array.n_buffers = 0;
        }
        for (index, child) in schema.children().take(array.n_children as usize).enumerate() {
            drop_buffers_of_null_type(array.children.add(index).read(), child);
        }
        if let Some(values) = schema.dictionary() {
            drop_buffers_of_null_type(array.dictionary, values);
        }
    }
}

/// A record batch from a [`Source`]. A column is parsed only when it is asked for.
pub struct InputBatch {
    array: Arc<ArrowArray>,
    fields: Arc<[Option<Field>]>,
}

impl InputBatch {
    pub fn len(&self) -> usize {
        self.array.length as usize
    }

    /// One column, without a copy. Its buffers have the lengths that its type calls for, but its
    /// offsets, indices and text have not been validated.
    pub fn column(&self, index: usize) -> tightwire::Result<ArrayData> {
        let Some(field) = &self.fields[index] else {
            return Err(Error::invalid_argument(format!("column {index} has an unknown type")));
        };
        let data_type = field.data_type().clone();
        // A producer may leave out the buffers of an empty array, which arrow-rs would refuse.
        if self.len() == 0 {
            return Ok(ArrayData::new_empty(&data_type));
        }
        // SAFETY: the type comes from the schema of the stream that the column came from.
        unsafe { from_ffi_and_data_type(self.share(index).into(), data_type) }.map_err(|error| {
            let message = format!("column {:?} is not valid Arrow: {error}", field.name());
            Error::new(ErrorCode::Corrupt, message)
        })
    }

    /// Every column, as [`column`](Self::column) gives it.
    pub fn columns(&self) -> tightwire::Result<Vec<ArrayData>> {
        (0..self.fields.len()).map(|index| self.column(index)).collect()
    }

    /// The same columns for a consumer, neither parsed nor copied.
    pub fn pass_on(self) -> OutputBatch {
        let columns = (0..self.fields.len()).map(|index| self.share(index)).collect();
        OutputBatch { len: self.len(), columns }
    }

    /// The batch's rows of one column. The result keeps the whole batch alive, because some
    /// producers' columns do not outlive their parent.
    fn share(&self, index: usize) -> ArrowArray {
        let batch = &self.array;
        assert!(index < batch.n_children as usize);
        // SAFETY: `children` holds `n_children` pointers, which are valid while the batch is.
        let child = unsafe { &*batch.children.add(index).read() };
        let mut column = child.owned_by(Arc::clone(batch));
        if column.length != batch.length {
            column.offset += batch.offset;
            column.length = batch.length;
            column.null_count = if column.null_count == 0 { 0 } else { UNKNOWN_NULL_COUNT };
        }
        column
    }

    /// The producer may have left the count of NULLs unknown, so this looks at the bits.
    fn has_null_rows(&self) -> bool {
        let ArrowArray { length, offset, null_count, n_buffers, buffers, .. } = *self.array;
        if null_count == 0 || n_buffers == 0 {
            return false;
        }
        let mut slots = offset as usize..(offset + length) as usize;
        // SAFETY: a struct's first buffer is null, or has a bit for each slot.
        let validity = unsafe {
            let start = buffers.read();
            (!start.is_null()).then(|| slice::from_raw_parts(start, slots.end.div_ceil(8)))
        };
        validity.is_some_and(|bits| slots.any(|slot| !get_bit(bits, slot)))
    }
}
