//! ClickHouse's columns into Arrow's arrays. A buffer is moved where both have the same layout.

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::{ArrayData, ArrayDataBuilder};
use arrow_schema::{DataType, Schema};
use tightwire::clickhouse::rows::{Column, Field, Scalar, Type, Variant, misfit, push_offset};
use tightwire::{Error, ErrorCode, Result};

use super::copy::{mismatch, take};
use super::json::{Lossy, to_json};
use super::{boxed, schema};

/// Turns the columns of a reply into arrays.
#[derive(Clone, Copy, Debug)]
pub struct Reader {
    /// Whether to choose Arrow types that hold every value, such as binary for a String.
    pub exact: bool,
}

impl Reader {
    /// The schema of the arrays that columns with these fields give.
    pub fn schema(self, fields: &[Field]) -> Schema {
        Schema::new(Vec::from_iter(
            fields.iter().map(|it| schema::field(&it.name, &it.ty, self.exact)),
        ))
    }

    /// The type of the array that a column of `ty` gives.
    pub fn data_type(self, ty: &Type) -> DataType {
        schema::data_type(ty, self.exact)
    }

    /// The values of a valid column.
    ///
    /// # Errors
    /// `INVALID_ROW` for a value that only an exact read can give, `CORRUPT` for a number that is
    /// no member of its Enum, and `LIMIT_EXCEEDED` for more than 2 GiB of text.
    pub fn read(self, field: &Field, column: Column) -> Result<ArrayData> {
        self.array(&field.ty, column, None).map_err(|error| {
            let remedy =
                if error.code() == ErrorCode::InvalidRow { ": pass exact=True" } else { "" };
            let message = format_args!("column {:?}: {}{remedy}", field.name, error.message());
            Error::new(error.code(), message).with_column(field.name.as_str())
        })
    }

    /// `nulls` hides the rows of `column` that hold only a placeholder.
    fn array(self, ty: &Type, column: Column, nulls: Option<NullBuffer>) -> Result<ArrayData> {
        let data_type = self.data_type(ty);
        let array = ArrayData::builder(data_type.clone()).len(column.len());
        let array = if data_type.is_null() { array } else { array.nulls(nulls) };
        build(match (ty.plain(), column) {
            (_, Column::Dictionary { indexes, values }) => {
                let rows = indexes.iter().map(|&index| Some(index as usize));
                return self.array(ty, take(ty, &values, rows)?, None);
            }
            (Type::Nullable(inner), Column::Nullable { nulls, mut values }) => {
                // The server may leave anything behind a NULL, such as a number that no Enum has.
                if nulls.contains(&1) && !data_type.is_numeric() {
                    let rows =
                        nulls.iter().enumerate().map(|(row, &flag)| (flag == 0).then_some(row));
                    *values = take(inner, &values, rows)?;
                }
                return self.array(
                    inner,
                    *values,
                    Some(valid_where(nulls.len(), |row| nulls[row] == 0)),
                );
            }
            (Type::Scalar(_), Column::String { offsets, bytes }) => {
                strings(array, &data_type, offsets, bytes)?
            }
            (Type::Scalar(scalar), Column::Fixed { width, bytes }) => {
                fixed(array, &data_type, scalar, width, bytes)?
            }
            (Type::Array(item), Column::Array { offsets, items }) => array
                .add_buffer(offset_buffer(offsets)?)
                .add_child_data(self.array(item, *items, None)?),
            (ty @ Type::Map(..), Column::Array { offsets, items }) => {
                let (DataType::Map(entries, _) | DataType::List(entries)) = data_type else {
                    return Err(mismatch(ty));
                };
                let entries = ArrayData::builder(entries.data_type().clone()).len(items.len());
                let entries = build(entries.child_data(self.elements(ty, *items)?))?;
                array.add_buffer(offset_buffer(offsets)?).add_child_data(entries)
            }
            (ty @ Type::Tuple { .. }, column) => array.child_data(self.elements(ty, column)?),
            (Type::Variant(types), Column::Variant(values)) => {
                let members =
                    (0..types.len()).map(|member| self.member(&types[member], &values, member));
                array.nulls(Some(chosen(&values))).child_data(members.collect::<Result<_>>()?)
            }
            (_, Column::Dynamic { types, values }) => {
                let cell =
                    |(member, at): (usize, usize)| (&types[member], &values.members[member], at);
                let cells = (0..values.choices.len()).map(|row| values.get(row).map(cell));
                array.nulls(Some(chosen(&values))).child_data(boxes(cells)?)
            }
            (ty @ Type::Json(_), column) if self.exact => {
                array.child_data(boxes((0..column.len()).map(|row| Some((ty, &column, row))))?)
            }
            (ty @ Type::Json(_), column) => {
                texts(array, (0..column.len()).map(|row| to_json(ty, &column, row, Lossy::Refuse)))?
            }
            _ => return Err(mismatch(ty)),
        })
    }

    fn elements(self, ty: &Type, tuple: Column) -> Result<Vec<ArrayData>> {
        let Column::Tuple(elements) = tuple else { return Ok(Vec::new()) };
        ty.children().into_iter().zip(elements).map(|(ty, it)| self.array(ty, it, None)).collect()
    }

    /// One member of a Variant, with a null in each row that has another.
    fn member(self, ty: &Type, values: &Variant, member: usize) -> Result<ArrayData> {
        let rows = values.choices.len();
        let position = |row| values.get(row).filter(|cell| cell.0 == member).map(|cell| cell.1);
        let column = take(ty, &values.members[member], (0..rows).map(position))?;
        self.array(ty, column, Some(valid_where(rows, |row| position(row).is_some())))
    }
}

fn build(array: ArrayDataBuilder) -> Result<ArrayData> {
    array.align_buffers(true).build().map_err(|error| Error::new(ErrorCode::Corrupt, error))
}

fn valid_where(rows: usize, is_valid: impl FnMut(usize) -> bool) -> NullBuffer {
    BooleanBuffer::collect_bool(rows, is_valid).into()
}

fn chosen(values: &Variant) -> NullBuffer {
    valid_where(values.choices.len(), |row| values.choices[row] != Variant::NULL)
}

/// Arrow's offsets are signed.
fn offset_buffer(offsets: Vec<u32>) -> Result<Buffer> {
    if offsets.last().is_some_and(|&end| i32::try_from(end).is_err()) {
        return Err(Error::new(
            ErrorCode::LimitExceeded,
            "one block has over 2 GiB: lower max_block_size",
        ));
    }
    Ok(Buffer::from_vec(offsets))
}

fn strings(
    array: ArrayDataBuilder,
    data_type: &DataType,
    offsets: Vec<u32>,
    bytes: Vec<u8>,
) -> Result<ArrayDataBuilder> {
    let is_split_well = |text: &str| offsets.iter().all(|&at| text.is_char_boundary(at as usize));
    if *data_type == DataType::Utf8 && !str::from_utf8(&bytes).is_ok_and(is_split_well) {
        return Err(misfit("bytes that are not UTF-8", &"Arrow's string"));
    }
    Ok(array.add_buffer(offset_buffer(offsets)?).add_buffer(Buffer::from_vec(bytes)))
}

fn texts(
    array: ArrayDataBuilder,
    values: impl Iterator<Item = Result<impl AsRef<[u8]>>>,
) -> Result<ArrayDataBuilder> {
    let (mut offsets, mut bytes) = (vec![0], Vec::new());
    for value in values {
        bytes.extend_from_slice(value?.as_ref());
        push_offset(&mut offsets, bytes.len())?;
    }
    Ok(array.add_buffer(offset_buffer(offsets)?).add_buffer(Buffer::from_vec(bytes)))
}

fn boxes<'a>(
    cells: impl Iterator<Item = Option<(&'a Type, &'a Column, usize)>>,
) -> Result<Vec<ArrayData>> {
    let cells =
        cells.map(|cell| cell.map(|(ty, column, row)| boxed::pack(ty, column, row)).transpose());
    let cells = cells.collect::<Result<Vec<_>>>()?;
    let nulls = valid_where(cells.len(), |row| cells[row].is_some());
    let part = |(at, data_type): (usize, DataType)| {
        let values = cells.iter().map(|cell| Ok(cell.as_ref().map_or(&[][..], |parts| &parts[at])));
        build(texts(
            ArrayData::builder(data_type).len(cells.len()).nulls(Some(nulls.clone())),
            values,
        )?)
    };
    boxed::TYPES.into_iter().enumerate().map(part).collect()
}

fn fixed(
    array: ArrayDataBuilder,
    data_type: &DataType,
    scalar: &Scalar,
    width: usize,
    bytes: Vec<u8>,
) -> Result<ArrayDataBuilder> {
    let cells = bytes.chunks_exact(width);
    let integers = cells.clone().map(|stored| scalar.stored_int(stored));
    let buffer = match (scalar, data_type) {
        (Scalar::Nothing, _) => return Ok(array),
        (Scalar::Enum(members), _) => {
            let name = |value| Ok(&members.members()[members.index(value as i16)?].0);
            return texts(array, integers.map(name));
        }
        (_, DataType::Utf8) => return texts(array, cells.map(|stored| Ok(scalar.text(stored)))),
        (Scalar::Bool, _) => {
            BooleanBuffer::collect_bool(bytes.len(), |row| bytes[row] != 0).into_inner()
        }
        (Scalar::BFloat16, _) => cells.map(|stored| Scalar::stored_float(stored) as f32).collect(),
        (Scalar::Uuid, _) => {
            cells.map(|stored| Scalar::stored_uuid(stored).swap_bytes() as i128).collect()
        }
        (Scalar::Date, _) => integers.map(|days| days as i32).collect(),
        (_, DataType::Decimal128(..)) if width < size_of::<i128>() => integers.collect(),
        (_, DataType::Timestamp(unit, _) | DataType::Duration(unit)) => {
            let factor = 10_i64.pow((schema::scale_of(*unit) - scalar.scale()).into());
            let ticks: Option<Vec<_>> =
                integers.map(|ticks| (ticks as i64).checked_mul(factor)).collect();
            ticks.ok_or_else(|| misfit("so distant a time", data_type))?.into()
        }
        _ => Buffer::from_vec(bytes),
    };
    Ok(array.add_buffer(buffer))
}
