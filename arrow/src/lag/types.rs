//! Which types the lag reads, and which types it returns them as.

use std::sync::Arc;

use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{DataType, Field, FieldRef};
use tightwire::{Error, Result};

/// The names of the columns of a record batch's `schema`.
pub fn column_names(schema: &FFI_ArrowSchema) -> Vec<&str> {
    schema.children().map(|column| column.name().unwrap_or_default()).collect()
}

/// The place and the field of the one column called `name`.
pub(super) fn find(schema: &FFI_ArrowSchema, name: &str) -> Result<(usize, Field)> {
    let names = column_names(schema);
    let matches: Vec<usize> = (0..names.len()).filter(|&index| names[index] == name).collect();
    Err(Error::invalid_argument(match matches[..] {
        [index] => return Ok((index, supported_field(schema.child(index))?)),
        [] => format!("expected a column {name:?}, found only {names:?}"),
        _ => format!("expected one column {name:?}, found {}", matches.len()),
    }))
}

pub(super) fn supported_field(column: &FFI_ArrowSchema) -> Result<Field> {
    let kind = match Field::try_from(column) {
        Ok(field) if is_supported(field.data_type()) => return Ok(field),
        Ok(field) => field.data_type().to_string(),
        Err(_) => column.format().into(),
    };
    let name = column.name().unwrap_or_default();
    Err(Error::invalid_argument(format_args!("column {name:?} has the unsupported type {kind}")))
}

fn is_supported(data_type: &DataType) -> bool {
    use DataType as T;
    match data_type {
        T::Union(..) | T::FixedSizeBinary(..0) | T::FixedSizeList(_, ..0) => false,
        T::Dictionary(index, values) => index.is_integer() && is_supported(values),
        T::RunEndEncoded(ends, values) => {
            ends.data_type().is_signed_integer() && is_supported(values.data_type())
        }
        _ => members(data_type).iter().all(|member| is_supported(member.data_type())),
    }
}

/// The fields of a struct, or the one field of a list's items. A Map is a list of structs.
pub(super) fn members(data_type: &DataType) -> &[FieldRef] {
    use DataType as T;
    match data_type {
        T::Struct(fields) => fields,
        T::List(items)
        | T::LargeList(items)
        | T::ListView(items)
        | T::LargeListView(items)
        | T::FixedSizeList(items, _)
        | T::Map(items, _) => std::slice::from_ref(items),
        _ => &[],
    }
}

/// `field` without dictionaries and runs, since a value may come from a batch that had other ones.
/// Of the metadata only an extension type is kept. The rest, such as a Parquet field id, describes
/// the original column.
pub(super) fn decoded(field: &Field) -> Field {
    use DataType as T;
    let inner = |field: &FieldRef| Arc::new(decoded(field));
    let of_values = |values: &T| decoded(&Field::new(field.name(), values.clone(), true));
    let data_type = match field.data_type() {
        T::Dictionary(_, values) => return of_values(values).with_nullable(field.is_nullable()),
        T::RunEndEncoded(_, values) => {
            return of_values(values.data_type()).with_nullable(field.is_nullable());
        }
        T::List(items) => T::List(inner(items)),
        T::LargeList(items) => T::LargeList(inner(items)),
        T::ListView(items) => T::ListView(inner(items)),
        T::LargeListView(items) => T::LargeListView(inner(items)),
        T::FixedSizeList(items, len) => T::FixedSizeList(inner(items), *len),
        T::Map(entries, sorted) => T::Map(inner(entries), *sorted),
        T::Struct(fields) => T::Struct(fields.iter().map(inner).collect()),
        plain => plain.clone(),
    };
    let mut metadata = field.metadata().clone();
    let has_same_storage = data_type == *field.data_type();
    metadata.retain(|key, _| has_same_storage && key.starts_with("ARROW:extension:"));
    Field::new(field.name(), data_type, field.is_nullable()).with_metadata(metadata)
}
