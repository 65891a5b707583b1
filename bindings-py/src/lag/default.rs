//! Converts a Python object to the default of a lagged column.

use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{DataType, Field};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};
use tightwire::Error;
use tightwire_arrow::lag::{Literal, fixed_width};

use crate::error::Result;

/// `default` in the form that the operator takes. `lagged` is the field of the lagged `column`.
pub fn pack(default: &Bound<'_, PyAny>, column: &str, lagged: &Field) -> Result<Option<Vec<u8>>> {
    let data_type = lagged.data_type();
    let literal = literal(default, data_type).map_err(|it| it.value(default.py()).to_string());
    literal.and_then(|literal| literal.pack(data_type)).or_else(|cause| {
        let found = default.repr()?;
        Err(Error::invalid_argument(format_args!(
            "expected a default for {column:?} that fits {data_type}, found {found}: {cause}"
        ))
        .into())
    })
}

/// A subclass can report any length, so none is asked for. This reads what the objects hold, and
/// `Literal::pack` checks that against the type.
fn literal(value: &Bound<'_, PyAny>, data_type: &DataType) -> PyResult<Literal> {
    use DataType as T;
    if value.is_none() {
        return Ok(Literal::Null);
    }
    let convert = value.py().import("tightwire._lag_default")?;
    let (members, fields) = match data_type {
        T::Struct(fields) => {
            let names: Vec<_> = fields.iter().map(|field| field.name()).collect();
            (convert.call_method1("fields", (value, names))?, &fields[..])
        }
        T::List(item)
        | T::LargeList(item)
        | T::ListView(item)
        | T::LargeListView(item)
        | T::FixedSizeList(item, _)
        | T::Map(item, _) => (convert.call_method1("items", (value,))?, std::slice::from_ref(item)),
        _ => {
            let schema = FFI_ArrowSchema::try_from(data_type)
                .map_err(|error| PyValueError::new_err(error.to_string()))?;
            let arguments = (value, schema.format(), fixed_width(data_type));
            let bytes = convert.call_method1("scalar", arguments)?;
            return Ok(Literal::Bytes(bytes.cast::<PyBytes>()?.as_bytes().to_vec()));
        }
    };
    let members = members.cast::<PyList>()?.iter().zip(fields.iter().cycle());
    let members = members.map(|(member, field)| literal(&member, field.data_type()));
    members.collect::<PyResult<_>>().map(Literal::Members)
}
