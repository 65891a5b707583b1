//! Arrow's many types as the few ways in which they are stored.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, IntervalUnit};

/// The size of one entry of a string or binary view.
pub const VIEW_WIDTH: usize = 16;
/// The longest value that a view holds by itself.
pub const VIEW_INLINE_LEN: usize = 12;

pub struct Layout {
    pub data_type: DataType,
    pub shape: Shape,
    /// A list's items, a struct's fields, a dictionary's values, or run ends and their values.
    pub children: Vec<Layout>,
}

/// `width` is the size in bytes of a value, an offset or an index. A Map is a list of structs.
#[derive(Clone, Copy)]
pub enum Shape {
    Null,
    Boolean,
    Fixed { width: usize, scalar: Scalar },
    Bytes { width: usize },
    View,
    List { width: usize },
    ListView { width: usize },
    FixedList { len: usize },
    Struct,
    Dictionary { width: usize, signed: bool },
    RunEnd,
}

/// What the bytes of a fixed-width value mean.
#[derive(Clone, Copy)]
pub enum Scalar {
    /// Also times and decimals, as counts of their unit.
    Signed,
    Unsigned,
    Float,
    Binary,
    /// Signed integers of these widths.
    Interval(&'static [usize]),
}

impl Shape {
    pub fn has_validity(self) -> bool {
        !matches!(self, Self::Null | Self::RunEnd)
    }
}

impl Layout {
    /// `None` if there is a union at any depth.
    pub fn of(data_type: &DataType) -> Option<Self> {
        use DataType as T;
        fn of(field: &FieldRef) -> &DataType {
            field.data_type()
        }
        let fixed = |scalar| Some(Shape::Fixed { width: data_type.primitive_width()?, scalar });
        let (shape, children) = match data_type {
            T::Null => (Shape::Null, vec![]),
            T::Boolean => (Shape::Boolean, vec![]),
            T::FixedSizeBinary(width) => {
                (Shape::Fixed { width: (*width).try_into().ok()?, scalar: Scalar::Binary }, vec![])
            }
            T::Utf8 | T::Binary => (Shape::Bytes { width: 4 }, vec![]),
            T::LargeUtf8 | T::LargeBinary => (Shape::Bytes { width: 8 }, vec![]),
            T::Utf8View | T::BinaryView => (Shape::View, vec![]),
            T::List(items) | T::Map(items, _) => (Shape::List { width: 4 }, vec![of(items)]),
            T::LargeList(items) => (Shape::List { width: 8 }, vec![of(items)]),
            T::ListView(items) => (Shape::ListView { width: 4 }, vec![of(items)]),
            T::LargeListView(items) => (Shape::ListView { width: 8 }, vec![of(items)]),
            T::FixedSizeList(items, len) => {
                (Shape::FixedList { len: (*len).try_into().ok()? }, vec![of(items)])
            }
            T::Struct(fields) => (Shape::Struct, fields.iter().map(of).collect()),
            T::Dictionary(index, values) if index.is_integer() => {
                let (width, signed) = (index.primitive_width()?, index.is_signed_integer());
                (Shape::Dictionary { width, signed }, vec![&**values])
            }
            T::RunEndEncoded(ends, values) if of(ends).is_signed_integer() => {
                (Shape::RunEnd, vec![of(ends), of(values)])
            }
            T::Interval(IntervalUnit::DayTime) => (fixed(Scalar::Interval(&[4, 4]))?, vec![]),
            T::Interval(IntervalUnit::MonthDayNano) => {
                (fixed(Scalar::Interval(&[4, 4, 8]))?, vec![])
            }
            _ if data_type.is_floating() => (fixed(Scalar::Float)?, vec![]),
            _ if data_type.is_unsigned_integer() => (fixed(Scalar::Unsigned)?, vec![]),
            _ => (fixed(Scalar::Signed)?, vec![]),
        };
        let children = children.into_iter().map(Self::of).collect::<Option<_>>()?;
        Some(Self { data_type: data_type.clone(), shape, children })
    }
}

/// `field` without dictionaries and runs: a lagged value may come from a batch with other ones.
/// Of the metadata only an extension type is kept, since the rest, such as a Parquet field id,
/// belongs to the original.
pub fn decoded(field: &Field) -> Field {
    use DataType as T;
    let inner = |field: &FieldRef| Arc::new(decoded(field));
    let renamed = |data_type: &T| decoded(&Field::new(field.name(), data_type.clone(), true));
    let data_type = match field.data_type() {
        T::Dictionary(_, values) => return renamed(values).with_nullable(field.is_nullable()),
        T::RunEndEncoded(_, values) => {
            return renamed(values.data_type()).with_nullable(field.is_nullable());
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
    let same_storage = data_type == *field.data_type();
    metadata.retain(|key, _| same_storage && key.starts_with("ARROW:extension:"));
    Field::new(field.name(), data_type, field.is_nullable()).with_metadata(metadata)
}
