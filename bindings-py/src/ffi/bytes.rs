//! The calls into CPython that pyo3 has no safe form of.

use std::ffi::c_char;
use std::{ptr, slice};

use pyo3::ffi::{
    Py_buffer, Py_ssize_t, PyBUF_FULL_RO, PyBuffer_IsContiguous, PyBuffer_Release,
    PyBytes_AsString, PyBytes_FromStringAndSize, PyObject_GetBuffer,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tightwire::Error;
use tightwire::buffer::{self, Uninit};

use crate::arguments::detach_if_large;
use crate::error::Result;

/// Makes a `bytes` of `len` and lets `fill` write all of it in place, without the GIL if large.
/// `PyBytes::new_with` would zero it first.
pub fn new_bytes<'py>(
    py: Python<'py>,
    len: usize,
    fill: impl Send + FnOnce(&mut Uninit) -> tightwire::Result<&mut [u8]>,
) -> Result<Bound<'py, PyBytes>> {
    // SAFETY: a null source asks for an uninitialised `bytes`, and the reference is ours. A length
    // that wraps to a negative one is refused by the call.
    let bytes: Bound<'py, PyBytes> = unsafe {
        let object = PyBytes_FromStringAndSize(ptr::null(), len as Py_ssize_t);
        Bound::from_owned_ptr_or_err(py, object)?.cast_into_unchecked()
    };
    // SAFETY: the object holds `len` bytes and outlives the slice. It is new, so nothing else can
    // see it, except the shared empty one, and then the slice is empty.
    let out = unsafe { slice::from_raw_parts_mut(PyBytes_AsString(bytes.as_ptr()).cast(), len) };
    let written = detach_if_large(py, len, || buffer::write_prefix(out, fill))?;
    assert_eq!(written, len, "uninitialised bytes must not reach Python");
    Ok(bytes)
}

/// Copies the memory of a contiguous buffer, whatever its item type. pyo3's own `PyBuffer` refuses
/// those without a shape or strides, such as ctypes arrays and numpy scalars.
pub fn copy_buffer(source: &Bound<'_, PyAny>) -> Result<Vec<u8>> {
    let mut view = Py_buffer::new();
    // SAFETY: `view` stays in place from a successful export to its one release.
    unsafe {
        if PyObject_GetBuffer(source.as_ptr(), &raw mut view, PyBUF_FULL_RO) != 0 {
            return Err(PyErr::fetch(source.py()).into());
        }
        let copy = copy_view(&view);
        PyBuffer_Release(&raw mut view);
        Ok(copy?)
    }
}

/// # Safety
///
/// `view` must be an export that has not been released.
unsafe fn copy_view(view: &Py_buffer) -> tightwire::Result<Vec<u8>> {
    // SAFETY: the caller guarantees a live export.
    if unsafe { PyBuffer_IsContiguous(view, b'C' as c_char) } == 0 {
        return Err(Error::invalid_argument(
            "expected a contiguous buffer in C order: call .tobytes()",
        ));
    }
    // The exporter's C code sets this. A Python class can only export another object's buffer.
    let len = view.len as usize;
    let mut copy = Vec::new();
    if len > 0 {
        buffer::reserve(&mut copy, len)?;
        buffer::advise_huge_pages(copy.spare_capacity_mut());
        // SAFETY: the export keeps `len` contiguous bytes alive, `copy` has room for them, and no
        // Rust reference to the foreign memory is formed.
        unsafe {
            ptr::copy_nonoverlapping(view.buf.cast::<u8>(), copy.as_mut_ptr(), len);
            copy.set_len(len);
        }
    }
    Ok(copy)
}
