//! Turns the core's errors into the exceptions of `tightwire._errors`.

use pyo3::prelude::*;

pub type Result<T> = std::result::Result<T, Raised>;

/// Lets `?` take both the core's errors and Python's.
pub struct Raised(PyErr);

impl From<tightwire::Error> for Raised {
    fn from(error: tightwire::Error) -> Self {
        Self(Python::attach(|py| exception(py, &error).map_or_else(|e| e, PyErr::from_value)))
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> Self {
        raised.0
    }
}

/// The `tightwire.Error` for `error`.
pub fn exception<'py>(py: Python<'py>, error: &tightwire::Error) -> PyResult<Bound<'py, PyAny>> {
    let fields = (error.code().as_str(), error.message(), error.offset(), error.server_code());
    let exception = py.import("tightwire._errors")?.call_method1("error_for", fields)?;
    exception.setattr("row", error.row())?;
    exception.setattr("column", error.column())?;
    exception.setattr("attempts", error.attempts())?;
    exception.setattr("query_id", error.query_id())?;
    Ok(exception)
}
