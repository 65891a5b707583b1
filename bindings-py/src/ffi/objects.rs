//! Quick ways to make the objects of a row, which pyo3 has no safe form of.

use pyo3::ffi::{PyObject_GenericSetAttr, PyType_GenericAlloc};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyType};

/// Makes an instance of a class written in Python and sets its attributes, as unpickling does:
/// neither `__init__` nor `__setattr__` runs. For a UUID that takes a tenth of the time.
pub fn new_instance<'py, const N: usize>(
    class: &Bound<'py, PyAny>,
    attributes: [(&Bound<'py, PyString>, &Bound<'py, PyAny>); N],
) -> PyResult<Bound<'py, PyAny>> {
    let (py, class) = (class.py(), class.cast::<PyType>()?);
    // SAFETY: `class` is a live type, and the reference that the call returns is ours. A zeroed
    // instance is what `object.__new__` gives, and is valid for a class written in Python.
    let instance =
        unsafe { Bound::from_owned_ptr_or_err(py, PyType_GenericAlloc(class.as_type_ptr(), 0))? };
    for (name, value) in attributes {
        // SAFETY: all three objects are alive, and the call takes no reference from us.
        if unsafe { PyObject_GenericSetAttr(instance.as_ptr(), name.as_ptr(), value.as_ptr()) } != 0
        {
            return Err(PyErr::fetch(py));
        }
    }
    Ok(instance)
}
