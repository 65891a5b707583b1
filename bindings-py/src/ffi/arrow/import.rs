//! Takes a producer's stream, and turns its pointers into slices.

use std::ffi::{CStr, c_char, c_int};
use std::sync::Arc;
use std::{ptr, slice};

use arrow_schema::DataType;
use arrow_schema::ffi::FFI_ArrowSchema;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use tightwire::{Error, ErrorCode};

use super::{ArrowArray, ArrowArrayStream, Failure, RecordBatch, STREAM_CAPSULE};
use crate::error::Result;
use crate::lag::array::{Array, bit, index_at};
use crate::lag::layout::{Layout, Shape, VIEW_WIDTH};

const UNKNOWN_COUNT: i64 = -1;
/// Types and values are walked by recursion.
const MAX_DEPTH: usize = 128;

/// A stream of record batches.
pub struct Source {
    stream: ArrowArrayStream,
    schema: FFI_ArrowSchema,
    layouts: Arc<[Option<Layout>]>,
}

impl Source {
    /// Takes the stream out of `capsule` and asks for its schema, but for no rows.
    pub fn new(capsule: &Bound<'_, PyCapsule>) -> Result<Self> {
        let inside = capsule.pointer_checked(Some(STREAM_CAPSULE))?.cast::<ArrowArrayStream>();
        // SAFETY: a capsule of this name holds this struct, and the way to take it is to copy it
        // and mark the original as released.
        let mut stream = unsafe {
            let stream = inside.read();
            (*inside.as_ptr()).release = None;
            stream
        };
        let (Some(_), Some(get_schema)) = (stream.release, stream.get_schema) else {
            return Err(Error::invalid_argument("the input has been read already").into());
        };
        let mut schema = FFI_ArrowSchema::empty();
        // SAFETY: the stream is live, and `schema` holds nothing that would be lost.
        let errno = capsule.py().detach(|| unsafe { get_schema(&mut stream, &mut schema) });
        let refuse = |cause| Err(Error::invalid_argument(cause).into());
        if let Err(Failure { message, .. }) = stream.check(errno) {
            return refuse(format!("the input has no schema: {message}"));
        }
        check_schema(&schema, 0)?;
        if schema.format() != "+s" {
            return refuse("expected a stream of record batches, found a single column".into());
        }
        let layout = |column| Layout::of(&DataType::try_from(column).ok()?);
        Ok(Self { layouts: schema.children().map(layout).collect(), stream, schema })
    }

    pub fn schema(&self) -> &FFI_ArrowSchema {
        &self.schema
    }

    /// How a column is stored, unless we cannot read its type.
    pub fn layout(&self, column: usize) -> Option<&Layout> {
        self.layouts[column].as_ref()
    }

    pub fn next(&mut self) -> std::result::Result<Option<RecordBatch>, Failure> {
        let malformed = || Error::new(ErrorCode::Corrupt, "the input is not whole record batches");
        let get_next = self.stream.get_next.ok_or_else(malformed)?;
        let mut batch = ArrowArray::RELEASED;
        // SAFETY: the stream is live, and `batch` holds nothing that would be lost.
        let errno = unsafe { get_next(&mut self.stream, &mut batch) };
        self.stream.check(errno)?;
        if batch.release.is_none() {
            return Ok(None);
        }
        if batch.n_children as usize != self.layouts.len() {
            return Err(malformed().into());
        }
        if batch.has_nulls() {
            let message = "expected record batches, found a struct column with a NULL for a row";
            return Err(Error::new(ErrorCode::Corrupt, message).into());
        }
        // The columns share the whole batch, since not every producer's outlive their parent.
        let batch = Arc::new(batch);
        let column = |index| {
            let mut column = batch.child(index)?.owned_by(Arc::clone(&batch));
            if column.length < batch.offset + batch.length {
                return None;
            }
            if column.length != batch.length {
                column.offset += batch.offset;
                column.length = batch.length;
                column.null_count = if column.null_count == 0 { 0 } else { UNKNOWN_COUNT };
            }
            // Polars gives the null type a buffer, which the format forbids and DuckDB refuses.
            if let Some(Layout { shape: Shape::Null, .. }) = self.layouts[index] {
                column.n_buffers = 0;
            }
            Some(column)
        };
        let columns = (0..self.layouts.len()).map(column).collect::<Option<_>>();
        let (len, layouts) = (batch.length as usize, Arc::clone(&self.layouts));
        Ok(Some(RecordBatch { len, columns: columns.ok_or_else(malformed)?, layouts }))
    }
}

/// arrow-schema panics on a name that is not UTF-8, and cannot copy such metadata.
fn check_schema(schema: &FFI_ArrowSchema, depth: usize) -> tightwire::Result<()> {
    if depth > MAX_DEPTH {
        let message = format_args!("expected a type of at most {MAX_DEPTH} levels, found more");
        return Err(Error::new(ErrorCode::LimitExceeded, message));
    }
    // SAFETY: the specification's struct starts with its format and its name, each null or text.
    let texts = unsafe {
        let texts = ptr::from_ref(schema).cast::<[*const c_char; 2]>().read();
        texts.into_iter().filter(|text| !text.is_null()).map(|text| CStr::from_ptr(text))
    };
    for text in texts {
        text.to_str().map_err(|_| {
            Error::invalid_argument(format_args!("expected names in UTF-8, found {text:?}"))
        })?;
    }
    if schema.metadata().is_err() {
        let owner = match schema.name() {
            None | Some("") => "the schema".into(),
            Some(name) => format!("{name:?}"),
        };
        return Err(Error::invalid_argument(format_args!(
            "expected metadata in UTF-8, found binary metadata on {owner}: remove it first"
        )));
    }
    schema.children().chain(schema.dictionary()).try_for_each(|part| check_schema(part, depth + 1))
}

impl ArrowArrayStream {
    fn check(&mut self, errno: c_int) -> std::result::Result<(), Failure> {
        if errno == 0 {
            return Ok(());
        }
        // SAFETY: the last call failed, so this gives null or text that lasts until the next.
        let message = unsafe {
            let text = self.get_last_error.map_or(ptr::null(), |get| get(self));
            if text.is_null() { c"the input failed" } else { CStr::from_ptr(text) }
        };
        Err(Failure { errno, message: message.to_string_lossy().into() })
    }
}

impl RecordBatch {
    pub fn len(&self) -> usize {
        self.len
    }

    /// A column of the source, unless it does not have the parts that its type calls for.
    pub fn column(&self, index: usize) -> Option<Array<'_>> {
        // SAFETY: the layout comes from the schema of the stream that the column came from.
        unsafe { self.columns[index].view(self.layouts[index].as_ref()?) }
    }
}

impl ArrowArray {
    /// For a struct. Its producer may have left the count unknown.
    fn has_nulls(&self) -> bool {
        let mut slots = self.offset as usize..(self.offset + self.length) as usize;
        // SAFETY: a struct's first buffer is null, or has a bit for each slot.
        let validity = unsafe { self.buffer(0, slots.end.div_ceil(8)) }.unwrap_or_default();
        self.null_count != 0 && slots.any(|slot| bit(validity, slot) == Some(false))
    }

    fn child(&self, index: usize) -> Option<&Self> {
        if index >= self.n_children as usize {
            return None;
        }
        // SAFETY: `children` holds `n_children` pointers, which are valid while `self` is.
        unsafe { self.children.add(index).read().as_ref() }
    }

    /// # Safety
    ///
    /// The buffer must be null or hold `len` bytes.
    unsafe fn buffer(&self, index: usize, len: usize) -> Option<&[u8]> {
        // SAFETY: `buffers` holds `n_buffers` pointers, and the caller vouches for `len`.
        (index < self.n_buffers as usize).then(|| unsafe {
            let start = self.buffers.add(index).read();
            if start.is_null() { &[] } else { slice::from_raw_parts(start, len) }
        })
    }

    /// # Safety
    ///
    /// `layout` must be that of this array's type.
    unsafe fn view<'a>(&'a self, layout: &'a Layout) -> Option<Array<'a>> {
        let (len, offset) = (self.length.try_into().ok()?, self.offset.try_into().ok()?);
        let slots: usize = offset + len;
        // SAFETY: each length below is the one that the columnar format gives that buffer.
        let buffer = |index, len| unsafe { self.buffer(index, len) };
        let buffers = match layout.shape {
            _ if len == 0 => vec![],
            Shape::Null | Shape::FixedList { .. } | Shape::Struct | Shape::RunEnd => vec![],
            Shape::Boolean => vec![buffer(1, slots.div_ceil(8))?],
            Shape::Fixed { width, .. } | Shape::Dictionary { width, .. } => {
                vec![buffer(1, slots * width)?]
            }
            Shape::List { width } => vec![buffer(1, (slots + 1) * width)?],
            Shape::ListView { width } => vec![buffer(1, slots * width)?, buffer(2, slots * width)?],
            Shape::Bytes { width } => {
                let offsets = buffer(1, (slots + 1) * width)?;
                vec![offsets, buffer(2, index_at(offsets, width, slots)?)?]
            }
            Shape::View => {
                let count = usize::try_from(self.n_buffers - 3).ok()?;
                let lengths = buffer(2 + count, count * 8)?;
                let data = (0..count).map(|index| buffer(2 + index, index_at(lengths, 8, index)?));
                [buffer(1, slots * VIEW_WIDTH)].into_iter().chain(data).collect::<Option<_>>()?
            }
        };
        let may_have_nulls = self.null_count != 0 && layout.shape.has_validity();
        let validity = if may_have_nulls { buffer(0, slots.div_ceil(8))? } else { &[] };
        // SAFETY: a dictionary is null or valid while `self` is, and children go with their types.
        let child = |(index, child_layout)| unsafe {
            match layout.shape {
                Shape::Dictionary { .. } => self.dictionary.as_ref()?.view(child_layout),
                _ => self.child(index)?.view(child_layout),
            }
        };
        let children = layout.children.iter().enumerate().map(child).collect::<Option<_>>()?;
        Some(Array { layout, len, offset, validity, buffers, children })
    }
}
