//! The C data interface's array struct.
//!
//! arrow-rs's `FFI_ArrowArray` is the same struct with private fields. We need the fields to pass
//! a column on without parsing it.

use std::ffi::c_void;
use std::{mem, ptr};

use arrow_data::ffi::FFI_ArrowArray;

/// Dropping it releases it.
#[repr(C)]
pub(super) struct ArrowArray {
    pub length: i64,
    pub null_count: i64,
    pub offset: i64,
    pub n_buffers: i64,
    pub n_children: i64,
    pub buffers: *const *const u8,
    pub children: *mut *mut ArrowArray,
    pub dictionary: *mut ArrowArray,
    release: Option<unsafe extern "C" fn(*mut ArrowArray)>,
    private_data: *mut c_void,
}

impl ArrowArray {
    /// An array with the fields of `self`, whose pointers `owner` keeps valid.
    pub fn owned_by<Owner: 'static>(&self, owner: Owner) -> Self {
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

    /// A struct array with no NULLs, which is how the interface carries a record batch.
    pub fn record_batch(len: usize, mut columns: Vec<Self>) -> Self {
        let validity = vec![ptr::null()];
        let mut children: Vec<_> = columns.iter_mut().map(ptr::from_mut).collect();
        let mut array = Self::from(FFI_ArrowArray::empty());
        (array.length, array.n_buffers, array.buffers) = (len as i64, 1, validity.as_ptr());
        (array.n_children, array.children) = (children.len() as i64, children.as_mut_ptr());
        // Moving a `Vec` does not move its items, so the pointers stay valid.
        array.owned_by((validity, children, columns))
    }
}

impl From<FFI_ArrowArray> for ArrowArray {
    fn from(array: FFI_ArrowArray) -> Self {
        // SAFETY: both are the specification's struct, and both release it when they are dropped.
        unsafe { mem::transmute(array) }
    }
}

impl From<ArrowArray> for FFI_ArrowArray {
    fn from(array: ArrowArray) -> Self {
        // SAFETY: as above.
        unsafe { mem::transmute(array) }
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
