//! Builds an array out of packed values.
//!
//! The array has the layout of the type that was asked for, which is all that the C data interface
//! carries, but it may have another name for it. Text is built as binary, because ClickHouse's
//! strings need not be UTF-8, and a Map as a list of structs.

use std::iter;
use std::sync::Arc;

use arrow_array::builder::{BinaryViewBuilder, GenericBinaryBuilder};
use arrow_array::{BooleanArray, OffsetSizeTrait};
use arrow_buffer::{Buffer, MutableBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_data::{ArrayData, ArrayDataBuilder};
use arrow_schema::{DataType, Field, FieldRef};
use tightwire::{Error, ErrorCode, Result};

use super::packed::Members;
use crate::checked::fixed_width;

type Value<'a> = Option<&'a [u8]>;
type Values<'a, 'b> = &'b mut dyn Iterator<Item = Value<'a>>;

/// A value of any type that is zero or empty. It fills the members of a NULL struct or fixed-size
/// list, which take up slots in arrays that may forbid NULL.
const BLANK: Value = Some(&[]);

/// An array of the `len` packed `values`. `data_type` is free of dictionaries and runs.
pub(super) fn build(data_type: &DataType, len: usize, values: Values) -> Result<ArrayData> {
    use DataType as T;
    let mut nulls = NullBufferBuilder::new(len);
    let values = &mut values.inspect(|value| nulls.append(value.is_some()));
    let array = match data_type {
        T::Null => return ArrayData::builder(T::Null).len(len).build().map_err(too_large),
        T::Boolean => {
            let bits = values.map(|value| value == Some(&[1]));
            ArrayData::from(BooleanArray::new(bits.collect(), None)).into_builder()
        }
        T::Utf8 | T::Binary => binary::<i32>(len, values)?,
        T::LargeUtf8 | T::LargeBinary => binary::<i64>(len, values)?,
        T::Utf8View | T::BinaryView => {
            let mut views = BinaryViewBuilder::with_capacity(len);
            for value in values {
                views.try_append_value(value.unwrap_or_default()).map_err(too_large)?;
            }
            ArrayData::from(views.finish()).into_builder()
        }
        T::List(item) | T::Map(item, _) => list::<i32>(T::List, item, values)?,
        T::LargeList(item) => list::<i64>(T::LargeList, item, values)?,
        T::ListView(item) => list::<i32>(T::ListView, item, values)?,
        T::LargeListView(item) => list::<i64>(T::LargeListView, item, values)?,
        T::FixedSizeList(item, size) => fixed_size_list(item, *size, values)?,
        T::Struct(fields) => structure(fields, values)?,
        _ => {
            let width = fixed_width(data_type).expect("every other type has a fixed width");
            let mut bytes = MutableBuffer::new(len * width);
            for value in values {
                match value {
                    Some(value) if value.len() == width => bytes.extend_from_slice(value),
                    _ => bytes.extend_zeros(width),
                }
            }
            ArrayData::builder(data_type.clone()).add_buffer(bytes.into())
        }
    };
    array.len(len).nulls(nulls.finish()).build().map_err(too_large)
}

fn binary<Offset: OffsetSizeTrait>(len: usize, values: Values) -> Result<ArrayDataBuilder> {
    let mut builder = GenericBinaryBuilder::<Offset>::with_capacity(len, 0);
    for value in values.map(Option::unwrap_or_default) {
        // The builder would panic.
        if Offset::from_usize(builder.values_slice().len() + value.len()).is_none() {
            return Err(too_large("offset overflow"));
        }
        builder.append_value(value);
    }
    Ok(ArrayData::from(builder.finish()).into_builder())
}

fn list<Offset: OffsetSizeTrait>(
    list_of: fn(FieldRef) -> DataType,
    item: &Field,
    values: Values,
) -> Result<ArrayDataBuilder> {
    let (width, mut items) = (fixed_width(item.data_type()), Vec::new());
    let sizes = values.map(|value| {
        let start = items.len();
        items.extend(Members(value.unwrap_or_default()).all(width));
        items.len() - start
    });
    let offsets = OffsetBuffer::<Offset>::try_from_lengths(sizes).map_err(too_large)?;
    let (item, items) = child(item, items)?;
    let data_type = list_of(item);
    let is_view = matches!(data_type, DataType::ListView(_) | DataType::LargeListView(_));
    let sizes = is_view.then(|| offsets.lengths().map(Offset::usize_as).collect::<Buffer>());
    let array = ArrayData::builder(data_type).add_child_data(items);
    Ok(array.add_buffer(offsets.into_inner().into()).add_buffers(sizes))
}

fn fixed_size_list(item: &Field, size: i32, values: Values) -> Result<ArrayDataBuilder> {
    let width = fixed_width(item.data_type());
    let items = values.flat_map(|value| {
        let items = Members(value.unwrap_or_default()).all(width);
        items.chain(iter::repeat(BLANK)).take(size as usize)
    });
    let (item, items) = child(item, items.collect())?;
    Ok(ArrayData::builder(DataType::FixedSizeList(item, size)).add_child_data(items))
}

fn structure(fields: &[FieldRef], values: Values) -> Result<ArrayDataBuilder> {
    let mut rows: Vec<_> = values.map(|value| Members(value.unwrap_or_default())).collect();
    let children = fields.iter().map(|field| {
        let width = fixed_width(field.data_type());
        child(field, rows.iter_mut().map(|row| row.take(width).unwrap_or(BLANK)).collect())
    });
    let (fields, children): (Vec<_>, Vec<_>) = children.collect::<Result<_>>()?;
    Ok(ArrayData::builder(DataType::Struct(fields.into())).child_data(children))
}

/// The array of a list's items or of a struct's member, and a field with the type that it got.
fn child(field: &Field, values: Vec<Value>) -> Result<(FieldRef, ArrayData)> {
    let array = build(field.data_type(), values.len(), &mut values.into_iter())?;
    Ok((Arc::new(Field::new(field.name(), array.data_type().clone(), true)), array))
}

/// The values are well formed, so only their size can make arrow-rs refuse them.
fn too_large(cause: impl std::fmt::Display) -> Error {
    let message = format!("the values of one batch are too large ({cause}): use smaller batches");
    Error::new(ErrorCode::LimitExceeded, message)
}
