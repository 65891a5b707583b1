//! The columns of a pandas frame, as `_frames.py` hands them over.

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyList, PyTuple};
use tightwire::Error;
use tightwire::clickhouse::rows::{Scalar, Type, in_cell};
use tightwire_arrow::rows::Source;

use super::encoder::Encoder;
use super::input::ArrowInput;
use crate::error::Result;

#[derive(FromPyObject)]
pub enum FrameColumn<'py> {
    Objects(Bound<'py, PyList>),
    /// A stream of one column.
    Arrow(Bound<'py, ArrowInput>),
    Numbers(Numbers<'py>),
}

/// A copy of a NumPy array.
#[derive(FromPyObject)]
pub struct Numbers<'py> {
    /// As Arrow's C interface spells it.
    format: String,
    values: Bound<'py, PyBytes>,
    /// 1 for each missing value, else 0.
    mask: Bound<'py, PyBytes>,
    /// Whether the missing values are NaNs, which a column of floats without NULL keeps.
    masks_nan: bool,
}

impl FrameColumn<'_> {
    /// Fills column `at` of the encoder's block.
    pub(super) fn write(
        &self,
        encoder: &mut Encoder,
        at: usize,
        missing: &Bound<'_, PyTuple>,
    ) -> Result<()> {
        let Encoder { block, arrays, objects, earlier_rows, .. } = encoder;
        let (py, field, column) = (missing.py(), &block.fields[at], &mut block.columns[at]);
        let is_float = matches!(
            field.ty.plain(),
            Type::Scalar(Scalar::BFloat16 | Scalar::Float32 | Scalar::Float64)
        );
        match self {
            Self::Objects(values) => {
                // A read gives the NaN of a Variant or a Dynamic as an object.
                let keeps_nan =
                    is_float || matches!(field.ty.plain(), Type::Variant(_) | Type::Dynamic { .. });
                let (missing, none) = (Vec::from_iter(missing), py.None().into_bound(py));
                let is_nan = |value: &Bound<'_, PyAny>| {
                    value.cast::<PyFloat>().is_ok_and(|it| it.value().is_nan())
                };
                for (row, value) in (*earlier_rows..).zip(values) {
                    let is_missing =
                        missing.iter().any(|it| it.is(&value)) || (!keeps_nan && is_nan(&value));
                    let result =
                        objects.push(&field.ty, column, if is_missing { &none } else { &value });
                    result
                        .map_err(|fault| fault.placed(|error| in_cell(error, row, &field.name)))?;
                }
                Ok(())
            }
            Self::Arrow(input) => input.get().batches.with(py, |batches| {
                Ok(py.detach(|| {
                    while let Some(([source], rows)) = batches.next_rows(usize::MAX)? {
                        let first = *earlier_rows + column.len() as u64;
                        arrays.write(field, column, source, rows, first)?;
                    }
                    tightwire::Result::Ok(())
                })?)
            }),
            Self::Numbers(numbers) => {
                let data = numbers.array(is_float).map_err(Error::invalid_argument)?;
                let rows = 0..data.len();
                let source = Source::new(&Field::new("", data.data_type().clone(), true), data)?;
                Ok(arrays.write(field, column, &source, rows, *earlier_rows)?)
            }
        }
    }
}

impl Numbers<'_> {
    fn array(&self, keeps_nan: bool) -> std::result::Result<ArrayData, arrow_schema::ArrowError> {
        let schema = arrow_schema::ffi::FFI_ArrowSchema::try_new(&self.format, Vec::new(), None)?;
        let (data_type, values, mask) =
            (DataType::try_from(&schema)?, self.values.as_bytes(), self.mask.as_bytes());
        let bits = |bytes: &[u8]| BooleanBuffer::collect_bool(bytes.len(), |at| bytes[at] != 0);
        let values = if data_type == DataType::Boolean {
            bits(values).into_inner()
        } else {
            Buffer::from(values)
        };
        let has_nulls = mask.contains(&1) && !(self.masks_nan && keeps_nan);
        let nulls = has_nulls.then(|| NullBuffer::new(!&bits(mask)));
        ArrayData::builder(data_type).len(mask.len()).add_buffer(values).nulls(nulls).build()
    }
}
