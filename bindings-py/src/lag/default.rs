//! Packs a Python object as a value of a column's type.

use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{DataType, Field};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tightwire::Error;

use super::layout::{Layout, Shape};
use super::packed;
use crate::error::Result;

/// `layout` is free of dictionaries and runs.
pub fn pack(default: &Bound<'_, PyAny>, column: &str, layout: &Layout) -> Result<Option<Vec<u8>>> {
    if default.is_none() {
        return Ok(None);
    }
    let mut out = Vec::new();
    if let Err(error) = write(default, layout, &mut out) {
        let (found, cause) = (default.repr()?, error.value(default.py()));
        return Err(Error::invalid_argument(format_args!(
            "expected a default for {column:?} that fits {}, found {found}: {cause}",
            layout.data_type
        ))
        .into());
    }
    Ok(Some(out))
}

fn write(value: &Bound<'_, PyAny>, layout: &Layout, out: &mut Vec<u8>) -> PyResult<()> {
    use DataType as T;
    let convert = value.py().import("tightwire._lag_default")?;
    match &layout.data_type {
        T::Struct(fields) => {
            let names: Vec<_> = fields.iter().map(|field| field.name()).collect();
            let members: Vec<_> = convert.call_method1("fields", (value, names))?.extract()?;
            for ((member, field), layout) in members.iter().zip(fields).zip(&layout.children) {
                write_member(member, field, layout, out)?;
            }
        }
        T::List(field)
        | T::LargeList(field)
        | T::ListView(field)
        | T::LargeListView(field)
        | T::FixedSizeList(field, _)
        | T::Map(field, _) => {
            let len = if let Shape::FixedList { len } = layout.shape { Some(len) } else { None };
            let items: Vec<_> = convert.call_method1("items", (value, len))?.extract()?;
            packed::write_len(items.len(), out);
            for item in &items {
                write_member(item, field, &layout.children[0], out)?;
            }
        }
        data_type => {
            let schema = FFI_ArrowSchema::try_from(data_type)
                .map_err(|error| PyValueError::new_err(error.to_string()))?;
            let width =
                if let Shape::Fixed { width, .. } = layout.shape { Some(width) } else { None };
            let bytes = convert.call_method1("scalar", (value, schema.format(), width))?;
            let bytes: &[u8] = bytes.extract()?;
            if let Shape::Bytes { .. } | Shape::View = layout.shape {
                packed::write_len(bytes.len(), out);
            }
            out.extend_from_slice(bytes);
        }
    }
    Ok(())
}

fn write_member(
    member: &Bound<'_, PyAny>,
    field: &Field,
    layout: &Layout,
    out: &mut Vec<u8>,
) -> PyResult<()> {
    packed::write_presence(!member.is_none(), out);
    match (member.is_none(), field.is_nullable()) {
        (false, _) => write(member, layout, out),
        (true, true) => Ok(()),
        (true, false) => Err(PyValueError::new_err(format!("{:?} cannot be None", field.name()))),
    }
}
