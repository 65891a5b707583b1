//! Takes the GIL in code that another library calls.

use pyo3::ffi::{Py_IsInitialized, PyGILState_Ensure, PyGILState_Release, PyGILState_STATE};
use pyo3::prelude::*;

/// `Python::try_attach` for a callback of the Arrow interface. Gives `None` once Python has ended.
///
/// pyo3 believes that a thread holds the GIL for as long as it is inside one of our calls. But
/// that call may run Python code, such as a generator of rows, in which pyarrow or DuckDB releases
/// the GIL and then reads a stream of ours. Only the interpreter knows, so this asks it.
pub fn attach_in_callback<T>(work: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    // SAFETY: the first call may be made at any time, and the second while Python is running.
    let _gil = unsafe { (Py_IsInitialized() != 0).then(|| Gil(PyGILState_Ensure())) }?;
    Python::try_attach(work)
}

struct Gil(PyGILState_STATE);

impl Drop for Gil {
    fn drop(&mut self) {
        // SAFETY: this thread got the state from `PyGILState_Ensure`, and gives it back once.
        unsafe { PyGILState_Release(self.0) };
    }
}
