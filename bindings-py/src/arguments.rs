//! Converts Python's arguments to the types that the core takes.

use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::marker::Ungil;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use tightwire::Error;

use crate::error::{Raised, Result};
use crate::ffi;

/// For fewer bytes than this, releasing and reacquiring the GIL costs more than the work.
const DETACH_FROM: usize = 64 << 10;

/// Runs `work` over `len` bytes, without the GIL if that is worth it.
pub fn detach_if_large<T: Ungil>(
    py: Python<'_>,
    len: usize,
    work: impl Ungil + FnOnce() -> T,
) -> T {
    if len < DETACH_FROM { work() } else { py.detach(work) }
}

/// Any contiguous buffer. `bytes` is borrowed. Other buffers are copied, since another thread could
/// change them while the GIL is released. The length comes from the memory itself, never from a
/// `__len__` that a subclass could override.
pub enum Bytes<'a> {
    Borrowed(&'a [u8]),
    Copied(Vec<u8>),
}

impl<'a, 'py> FromPyObject<'a, 'py> for Bytes<'a> {
    type Error = Raised;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> Result<Self> {
        if object.is_instance_of::<PyBytes>() {
            return Ok(Self::Borrowed(object.extract().map_err(PyErr::from)?));
        }
        if object.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err("expected bytes, found str: call .encode()").into());
        }
        Ok(Self::Copied(ffi::copy_buffer(&object)?))
    }
}

impl std::ops::Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Copied(bytes) => bytes,
        }
    }
}

/// An integer argument, clamped to 64 bits. A huge value then gives an `INVALID_ARGUMENT` that names
/// its option, and not an `OverflowError`.
#[derive(Clone, Copy)]
pub struct Int(pub i64);

impl<'py> FromPyObject<'_, 'py> for Int {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.extract() {
            Err(error) if PyErr::is_instance_of::<PyOverflowError>(&error, object.py()) => {
                Ok(Self(if object.lt(0)? { i64::MIN } else { i64::MAX }))
            }
            value => value.map(Self),
        }
    }
}

impl Int {
    /// The value of the option `name`, if it fits `T`.
    pub fn named<T: TryFrom<i64>>(self, name: &str) -> Result<T> {
        let Self(value) = self;
        let out_of_range = |_| Error::invalid_argument(format!("{name} is out of range: {value}"));
        Ok(T::try_from(value).map_err(out_of_range)?)
    }
}
