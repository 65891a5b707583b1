//! Arrow's C stream interface, in both directions.
//!
//! Columns that are only passed on are never parsed, so they may be of any type and are not copied.
//! As every consumer of this interface must, we trust a producer's pointers and lengths.
//!
//! arrow-array's streams would not do: they parse every column, and put their own words before an
//! error's code.

mod export;
mod import;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::Arc;

use arrow_schema::ArrowError;
use arrow_schema::ffi::{FFI_ArrowSchema, Flags};
pub use export::{Producer, schema_capsule, stream_capsule};
pub use import::Source;

use crate::lag::layout::Layout;

const STREAM_CAPSULE: &CStr = c"arrow_array_stream";

/// Why a stream stopped, in the only form that the interface carries.
#[derive(Clone)]
pub struct Failure {
    pub errno: c_int,
    pub message: String,
}

impl From<tightwire::Error> for Failure {
    fn from(error: tightwire::Error) -> Self {
        const EINVAL: c_int = 22;
        Self { errno: EINVAL, message: error.to_string() }
    }
}

/// Rows from a [`Source`], on their way to a consumer.
pub struct RecordBatch {
    len: usize,
    columns: Vec<ArrowArray>,
    layouts: Arc<[Option<Layout>]>,
}

/// The specification's struct. Dropping it releases it.
#[repr(C)]
struct ArrowArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const u8,
    children: *mut *mut ArrowArray,
    dictionary: *mut ArrowArray,
    release: Option<unsafe extern "C" fn(*mut ArrowArray)>,
    private_data: *mut c_void,
}

impl ArrowArray {
    const RELEASED: Self = Self {
        length: 0,
        null_count: 0,
        offset: 0,
        n_buffers: 0,
        n_children: 0,
        buffers: ptr::null(),
        children: ptr::null_mut(),
        dictionary: ptr::null_mut(),
        release: None,
        private_data: ptr::null_mut(),
    };

    /// An array with the fields of `self`, whose pointers `owner` keeps valid.
    fn owned_by<Owner: 'static>(&self, owner: Owner) -> Self {
        unsafe extern "C" fn release<Owner>(array: *mut ArrowArray) {
            // SAFETY: an array is released once, and its private data is the box made below.
            unsafe {
                drop(Box::from_raw((*array).private_data.cast::<Owner>()));
                (*array).release = None;
            }
        }
        let private_data = Box::into_raw(Box::new(owner)).cast();
        Self { release: Some(release::<Owner>), private_data, ..*self }
    }
}

impl Drop for ArrowArray {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: an array that still has its callback is live, and this one is ours.
            unsafe { release(self) }
        }
    }
}

// SAFETY: the data is immutable, and the interface lets any thread release it.
unsafe impl Send for ArrowArray {}
// SAFETY: as above.
unsafe impl Sync for ArrowArray {}

/// The specification's struct. Dropping it releases it.
#[repr(C)]
struct ArrowArrayStream {
    get_schema: Option<unsafe extern "C" fn(*mut Self, *mut FFI_ArrowSchema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Self, *mut ArrowArray) -> c_int>,
    get_last_error: Option<unsafe extern "C" fn(*mut Self) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

impl Drop for ArrowArrayStream {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: a stream that still has its callback is live, and this one is ours.
            unsafe { release(self) }
        }
    }
}

// SAFETY: the interface lets a stream be used from any thread, one at a time.
unsafe impl Send for ArrowArrayStream {}

/// A copy of `schema`, whatever its types, with `added` after its children.
pub fn copy_schema(
    schema: &FFI_ArrowSchema,
    added: Vec<FFI_ArrowSchema>,
) -> Result<FFI_ArrowSchema, ArrowError> {
    let copy = |part| copy_schema(part, vec![]);
    let children = schema.children().map(copy).chain(added.into_iter().map(Ok));
    let children = children.collect::<Result<_, _>>()?;
    let dictionary = schema.dictionary().map(copy).transpose()?;
    let mut metadata = Vec::from_iter(schema.metadata()?);
    metadata.sort();
    let copy = FFI_ArrowSchema::try_new(schema.format(), children, dictionary)?
        .with_name(schema.name().unwrap_or_default())?
        .with_flags(schema.flags().unwrap_or(Flags::NULLABLE))?;
    // SAFETY: `copy` comes from `try_new`, so its private data is arrow-schema's own.
    unsafe { copy.with_metadata(metadata) }
}
