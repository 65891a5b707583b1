//! A reply as the columns of a pandas frame, for `_frames.py` to join.

use arrow_buffer::BooleanBuffer;
use arrow_data::ArrayData;
use arrow_schema::DataType;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator};
use tightwire::clickhouse::rows::{Block, Column, Field, Scalar};
use tightwire_arrow::rows::Reader;

use super::reply::Reply;
use crate::error::Result;
use crate::rows::classes::Classes;
use crate::rows::read::{Reader as ValueReader, Readers, list};
use crate::shared::Shared;

const ROWS_PER_PAUSE: usize = 512;

#[pyclass(frozen, module = "tightwire._native.arrow")]
pub struct FrameReader {
    reply: Shared<Reply>,
    reader: Reader,
    /// The name, the NumPy type, whether it takes NULL, and the time zone of each column. A column
    /// of objects has the type "str" if they are text, and else "object".
    #[pyo3(get)]
    columns: Vec<(String, String, bool, Option<String>)>,
}

#[pymethods]
impl FrameReader {
    #[new]
    fn new(
        chunks: Bound<'_, PyIterator>,
        describe: &Bound<'_, PyAny>,
        exact: bool,
    ) -> Result<Self> {
        let (reply, reader) = (Reply::new(chunks, describe)?, Reader { exact });
        let column = |Field { name, ty, .. }: &Field| {
            let data_type = reader.data_type(ty);
            let is_text = matches!(ty.scalar(), Some(Scalar::String | Scalar::Enum(_)));
            let dtype =
                numpy_type(&data_type).unwrap_or(if is_text { "str" } else { "object" }.into());
            let zone = if let DataType::Timestamp(_, Some(zone)) = data_type {
                Some(zone.to_string())
            } else {
                None
            };
            (name.clone(), dtype, ty.takes_null(), zone)
        };
        Ok(Self {
            columns: reply.fields.iter().map(column).collect(),
            reply: Shared::new(reply),
            reader,
        })
    }

    /// The next block, or None after the last. A column is a list of objects, or else the bytes of
    /// its values and of its mask. The mask is empty if nothing is missing.
    ///
    /// Making objects holds the GIL, so `pause` is called every few hundred rows.
    fn read<'py>(&self, pause: &Bound<'py, PyAny>) -> Result<Option<Vec<Bound<'py, PyAny>>>> {
        let py = pause.py();
        let block = self.reply.with(py, |reply| reply.next_block(py))?;
        let Some(Block { fields, columns, .. }) = block else { return Ok(None) };
        let columns =
            fields.iter().zip(columns).map(|(field, column)| self.column(field, column, pause));
        columns.collect::<Result<_>>().map(Some)
    }
}

impl FrameReader {
    fn column<'py>(
        &self,
        field: &Field,
        column: Column,
        pause: &Bound<'py, PyAny>,
    ) -> Result<Bound<'py, PyAny>> {
        let py = pause.py();
        if numpy_type(&self.reader.data_type(&field.ty)).is_none() {
            let readers = Readers { py, classes: Classes::get(py)?, exact: self.reader.exact };
            let read = readers.of(&field.ty, &column)?;
            let read_with_pauses: ValueReader = Box::new(|row| {
                if row % ROWS_PER_PAUSE == 0 {
                    pause.call0()?;
                }
                read(row)
            });
            return Ok(list(py, 0..column.len(), &read_with_pauses)?);
        }
        pause.call0()?;
        let array = self.reader.read(field, column)?;
        let mask = array.nulls().map(|nulls| flags(&!nulls.inner())).unwrap_or_default();
        Ok((values(py, &array), PyBytes::new(py, &mask)).into_bound_py_any(py)?)
    }
}

fn numpy_type(data_type: &DataType) -> Option<String> {
    Some(match data_type {
        DataType::Boolean => "bool".into(),
        DataType::Date32 => "datetime64[D]".into(),
        DataType::Timestamp(unit, _) => format!("datetime64[{unit}]"),
        DataType::Duration(unit) => format!("timedelta64[{unit}]"),
        _ if data_type.is_integer() || data_type.is_floating() => {
            data_type.to_string().to_lowercase()
        }
        _ => return None,
    })
}

fn values<'py>(py: Python<'py>, array: &ArrayData) -> Bound<'py, PyBytes> {
    let buffer = &array.buffers()[0];
    match array.data_type() {
        DataType::Boolean => {
            PyBytes::new(py, &flags(&BooleanBuffer::new(buffer.clone(), 0, array.len())))
        }
        DataType::Date32 => {
            let days =
                buffer.typed_data::<i32>().iter().flat_map(|&day| i64::from(day).to_le_bytes());
            PyBytes::new(py, &Vec::from_iter(days))
        }
        _ => PyBytes::new(py, buffer),
    }
}

fn flags(bits: &BooleanBuffer) -> Vec<u8> {
    bits.iter().map(u8::from).collect()
}
