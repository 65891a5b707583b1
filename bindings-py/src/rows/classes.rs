//! The Python classes that rows are made of, and the helpers of `_values.py`.

use std::fmt::Display;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use tightwire::clickhouse::rows::{Kind, misfit};

use super::fault::{Fault, Outcome};

/// Each field is the member of `_values.py` that has its name.
#[derive(FromPyObject)]
pub struct Classes {
    pub date: Py<PyAny>,
    pub datetime: Py<PyAny>,
    pub timedelta: Py<PyAny>,
    #[pyo3(attribute("Decimal"))]
    pub decimal: Py<PyAny>,
    #[pyo3(attribute("UUID"))]
    pub uuid: Py<PyAny>,
    #[pyo3(attribute("UNKNOWN_UUID_SAFETY"))]
    pub unknown_uuid_safety: Py<PyAny>,
    #[pyo3(attribute("IPv4Address"))]
    pub ipv4: Py<PyAny>,
    #[pyo3(attribute("IPv6Address"))]
    pub ipv6: Py<PyAny>,
    #[pyo3(attribute("Typed"))]
    pub typed: Py<PyAny>,
    #[pyo3(attribute("UTC"))]
    pub utc: Py<PyAny>,
    #[pyo3(attribute("EPOCH"))]
    pub epoch: Py<PyAny>,
    #[pyo3(attribute("NAIVE_EPOCH"))]
    pub naive_epoch: Py<PyAny>,
    pub field_names: Py<PyAny>,
    is_missing: Py<PyAny>,
    pub json_text: Py<PyAny>,
    pub simplified: Py<PyAny>,
    pub to_utc: Py<PyAny>,
    pub values_at: Py<PyAny>,
    pub zone_named: Py<PyAny>,
}

impl Classes {
    pub fn get(py: Python<'_>) -> PyResult<&'static Self> {
        static CLASSES: PyOnceLock<Classes> = PyOnceLock::new();
        CLASSES.get_or_try_init(py, || py.import("tightwire.clickhouse._values")?.extract())
    }

    /// The kind of a value whose class is exactly one of those that a read gives.
    pub fn kind(&self, value: &Bound<'_, PyAny>) -> Option<Kind> {
        let built_in = [
            (value.is_exact_instance_of::<PyString>(), Kind::Text),
            (value.is_exact_instance_of::<PyInt>(), Kind::Int),
            (value.is_exact_instance_of::<PyFloat>(), Kind::Float),
            (value.is_exact_instance_of::<PyBool>(), Kind::Bool),
            (value.is_exact_instance_of::<PyBytes>(), Kind::Bytes),
            (value.is_exact_instance_of::<PyList>(), Kind::List),
            (value.is_exact_instance_of::<PyTuple>(), Kind::Tuple),
            (value.is_exact_instance_of::<PyDict>(), Kind::Mapping),
        ];
        let library = [
            (&self.datetime, Kind::Instant),
            (&self.date, Kind::Date),
            (&self.timedelta, Kind::Duration),
            (&self.decimal, Kind::Decimal),
            (&self.uuid, Kind::Uuid),
            (&self.ipv4, Kind::Ipv4),
            (&self.ipv6, Kind::Ipv6),
        ];
        let library = library.into_iter().map(|(class, kind)| (is_exactly(value, class), kind));
        built_in.into_iter().chain(library).find(|(is_it, _)| *is_it).map(|(_, kind)| kind)
    }

    /// Whether the value is what numpy or pandas has in place of None.
    pub fn is_missing(&self, value: &Bound<'_, PyAny>) -> PyResult<bool> {
        self.is_missing.bind(value.py()).call1((value,))?.is_truthy()
    }

    /// The same value in one of the classes that have a kind, such as a `dict` for a dataclass.
    ///
    /// It fails with the error for a value that `ty` cannot take if there is no such class.
    pub fn simplify<'py>(
        &self,
        value: &Bound<'py, PyAny>,
        ty: &impl Display,
        by_name: bool,
    ) -> Outcome<Bound<'py, PyAny>> {
        if self.kind(value).is_none() {
            let simple = self.simplified.bind(value.py()).call1((value, by_name))?;
            if self.kind(&simple).is_some() {
                return Ok(simple);
            }
        }
        Err(refusal(value, ty))
    }
}

#[inline]
pub fn is_exactly(value: &Bound<'_, PyAny>, class: &Py<PyAny>) -> bool {
    value.get_type_ptr().cast() == class.as_ptr()
}

/// `str(value)`. Python refuses that for an `int` of thousands of digits, which is a bad value.
///
/// `str` also runs signal handlers, whose exception must not be taken for a fault of the row.
pub fn text_of<'py>(value: &Bound<'py, PyAny>, ty: &impl Display) -> Outcome<Bound<'py, PyString>> {
    value.str().map_err(|error| {
        if value.is_instance_of::<PyInt>() && error.is_instance_of::<PyValueError>(value.py()) {
            misfit("so large a number", ty).into()
        } else {
            error.into()
        }
    })
}

/// The error for a value of a class that `ty` cannot take.
#[cold]
pub fn refusal(value: &Bound<'_, PyAny>, ty: &impl Display) -> Fault {
    match value.get_type().name() {
        _ if value.is_none() => misfit("None", ty).into(),
        Ok(class) => misfit(format_args!("a value of type {class}"), ty).into(),
        Err(error) => error.into(),
    }
}
