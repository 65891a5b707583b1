//! Turns a Python value into the core's `Param`.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use tightwire::clickhouse::http::Param;

use crate::error::Raised;

/// `name` is the parameter's, for errors.
pub fn to_param(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Param> {
    convert(name, value, Param::MAX_DEPTH)
}

fn convert(name: &str, value: &Bound<'_, PyAny>, depth_left: usize) -> PyResult<Param> {
    let Some(depth_left) = depth_left.checked_sub(1) else {
        let message = format_args!("parameter {name} is nested too deeply, or contains itself");
        return Err(Raised::from(tightwire::Error::invalid_argument(message)).into());
    };
    let inner = |item: Bound<'_, PyAny>| convert(name, &item, depth_left);
    // A subclass may print itself in any way, so only the exact types are read here.
    Ok(if value.is_none() {
        Param::Null
    } else if let Ok(flag) = value.cast_exact::<PyBool>() {
        Param::Bool(flag.is_true())
    } else if value.is_exact_instance_of::<PyInt>() {
        Param::Number(value.str()?.extract()?)
    } else if let Ok(float) = value.cast_exact::<PyFloat>() {
        Param::Float(float.value())
    } else if value.is_exact_instance_of::<PyString>() {
        Param::Text(value.extract()?)
    } else if let Ok(bytes) = value.cast_exact::<PyBytes>() {
        Param::Bytes(bytes.as_bytes().into())
    } else if let Ok(list) = value.cast_exact::<PyList>() {
        Param::List(list.iter().map(inner).collect::<PyResult<_>>()?)
    } else if let Ok(tuple) = value.cast_exact::<PyTuple>() {
        Param::Tuple(tuple.iter().map(inner).collect::<PyResult<_>>()?)
    } else if let Ok(dict) = value.cast_exact::<PyDict>() {
        let entries = dict.copy()?.into_iter().map(|(key, value)| Ok((inner(key)?, inner(value)?)));
        Param::Map(entries.collect::<PyResult<_>>()?)
    } else {
        let module = value.py().import("tightwire.clickhouse._params")?;
        let (kind, plain): (String, Bound<'_, PyAny>) =
            module.call_method1("simplify", (value,))?.extract()?;
        match kind.as_str() {
            "plain" => inner(plain)?,
            "decimal" => Param::Number(plain.extract()?),
            "datetime" => {
                let (wall_clock, nanos, unix_seconds) = plain.extract()?;
                Param::DateTime { wall_clock, nanos, unix_seconds }
            }
            _ => {
                let found = value.get_type().name()?;
                let message = format!("parameter {name} cannot be or hold a value of type {found}");
                return Err(PyTypeError::new_err(message));
            }
        }
    })
}
