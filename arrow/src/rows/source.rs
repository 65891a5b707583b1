//! An Arrow array on its way into a column, and what its values mean.

use std::fmt::Display;
use std::sync::{LazyLock, OnceLock};

use arrow_data::ArrayData;
use arrow_schema::{DataType, Field};
use tightwire::clickhouse::rows::{Kind, Scalar, Type, dynamic, misfit};
use tightwire::{Error, ErrorCode, Result};

use super::copy::DYNAMIC;
use super::schema::{EXTENSION_KEY, UUID_EXTENSION, scale_of};
use crate::checked::{Cell, CheckedArray};

/// An array that [`Writer`](super::Writer) can read. It need not have been validated.
pub struct Source {
    pub(super) data: ArrayData,
    cells: CheckedArray,
    pub(super) meaning: Meaning,
    member_types: OnceLock<Option<Vec<Type>>>,
}

/// What the values are, whatever layout they have. The scale of a time is as in ClickHouse.
pub(super) enum Meaning {
    Null,
    Bool,
    Int {
        bytes: u8,
        signed: bool,
    },
    Float {
        is_double: bool,
    },
    Decimal {
        precision: u8,
        scale: i8,
    },
    Text,
    Bytes,
    Uuid,
    Date {
        ticks_per_day: i64,
    },
    Instant {
        scale: u8,
        is_naive: bool,
    },
    Duration {
        scale: u8,
    },
    List(Box<Source>),
    /// The entries, which are structs of a key and a value.
    Map(Box<Source>),
    Struct(Vec<(String, Source)>),
}

impl Source {
    /// Takes an array of the type that `field` has.
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` for a union or an interval.
    pub fn new(field: &Field, data: ArrayData) -> Result<Self> {
        let meaning = Meaning::of(field, &data)?;
        Ok(Self {
            cells: CheckedArray::new(&data).ok_or_else(malformed)?,
            data,
            meaning,
            member_types: OnceLock::new(),
        })
    }

    /// Stands for the array of a text cell that comes from none, such as the name of a field.
    pub(super) fn of_text() -> &'static Self {
        static TEXT: LazyLock<Source> = LazyLock::new(|| {
            let field = Field::new("", DataType::Utf8, false);
            Source::new(&field, ArrayData::new_empty(field.data_type())).expect("text is supported")
        });
        &TEXT
    }

    #[cold]
    pub(super) fn refused_by(&self, ty: &impl Display) -> Error {
        let found = match self.meaning {
            Meaning::List(_) => "list".into(),
            Meaning::Map(_) => "map".into(),
            Meaning::Struct(_) => "struct".into(),
            _ => self.data.data_type().to_string(),
        };
        misfit(format_args!("a value of type {found}"), ty)
    }

    /// The types after which the fields of a struct are named, if all of them are.
    pub(super) fn member_types(&self) -> Option<&[Type]> {
        let Meaning::Struct(fields) = &self.meaning else { return None };
        let parsed = || fields.iter().map(|field| Type::parse(&field.0).ok()).collect();
        self.member_types.get_or_init(parsed).as_deref()
    }

    #[inline(always)]
    pub(super) fn get(&self, row: usize) -> Result<Cell<'_>> {
        self.cells.get(row).ok_or_else(malformed)
    }

    /// The keys and the values, if these are the entries of a map.
    pub(super) fn as_pairs(&self) -> Option<[&Self; 2]> {
        let Meaning::Struct(fields) = &self.meaning else { return None };
        let [(_, keys), (_, values)] = &fields[..] else { return None };
        Some([keys, values])
    }

    /// How the values choose their member of a Variant.
    pub(super) fn kind(&self) -> Kind {
        match self.meaning {
            Meaning::Null | Meaning::Text => Kind::Text,
            Meaning::Bool => Kind::Bool,
            Meaning::Int { .. } => Kind::Int,
            Meaning::Float { .. } => Kind::Float,
            Meaning::Decimal { .. } => Kind::Decimal,
            Meaning::Bytes => Kind::Bytes,
            Meaning::Uuid => Kind::Uuid,
            Meaning::Date { .. } => Kind::Date,
            Meaning::Instant { .. } => Kind::Instant,
            Meaning::Duration { .. } => Kind::Duration,
            Meaning::List(_) => Kind::List,
            Meaning::Map(_) | Meaning::Struct(_) => Kind::Mapping,
        }
    }

    /// The type that holds the values as they are, which they get in a Dynamic column.
    pub(super) fn own_type(&self) -> Type {
        Type::Scalar(match self.meaning {
            Meaning::Int { bytes, signed } => Scalar::Int { bytes, signed },
            Meaning::Float { is_double: false } => Scalar::Float32,
            Meaning::Decimal { precision, scale } => {
                let precision = precision.saturating_add(scale.min(0).unsigned_abs()).clamp(1, 76);
                Scalar::Decimal { precision, scale: (scale.max(0) as u8).min(precision) }
            }
            Meaning::Instant { scale, .. } => Scalar::DateTime64 { scale, zone: None },
            Meaning::Duration { scale } => Scalar::Time64 { scale },
            Meaning::List(ref items) => return Type::Array(items.own_nullable_type().into()),
            Meaning::Map(ref entries) => {
                let Some([keys, values]) = entries.as_pairs() else { return entries.own_type() };
                return Type::Map(keys.own_type().into(), values.own_nullable_type().into());
            }
            Meaning::Struct(ref fields) => {
                let (names, types): (Vec<_>, _) =
                    fields.iter().map(|(name, it)| (name.clone(), it.own_nullable_type())).unzip();
                return Type::Tuple { names: (!names.is_empty()).then_some(names), types };
            }
            _ => return dynamic::of_kind(self.kind()),
        })
    }

    fn own_nullable_type(&self) -> Type {
        match self.own_type() {
            scalar @ Type::Scalar(_) => Type::Nullable(scalar.into()),
            _ if self.data.null_count() > 0 => DYNAMIC.clone(),
            nested => nested,
        }
    }
}

impl Meaning {
    fn of(field: &Field, data: &ArrayData) -> Result<Self> {
        use DataType as T;
        let child = |at: usize| data.child_data().get(at).ok_or_else(malformed);
        let source = |field, at| Source::new(field, child(at)?.clone());
        let is_uuid =
            field.metadata().get(EXTENSION_KEY).is_some_and(|name| name == UUID_EXTENSION);
        Ok(match data.data_type() {
            T::Null => Self::Null,
            T::Boolean => Self::Bool,
            ty if ty.is_integer() => Self::Int {
                bytes: ty.primitive_width().unwrap_or(8) as u8,
                signed: ty.is_signed_integer(),
            },
            ty if ty.is_floating() => Self::Float { is_double: *ty == T::Float64 },
            &(T::Decimal32(precision, scale)
            | T::Decimal64(precision, scale)
            | T::Decimal128(precision, scale)
            | T::Decimal256(precision, scale)) => Self::Decimal { precision, scale },
            T::Utf8 | T::LargeUtf8 | T::Utf8View => Self::Text,
            T::FixedSizeBinary(16) if is_uuid => Self::Uuid,
            T::Binary | T::LargeBinary | T::BinaryView | T::FixedSizeBinary(_) => Self::Bytes,
            T::Date32 => Self::Date { ticks_per_day: 1 },
            T::Date64 => Self::Date { ticks_per_day: 86_400_000 },
            T::Timestamp(unit, zone) => {
                Self::Instant { scale: scale_of(*unit), is_naive: zone.is_none() }
            }
            T::Duration(unit) | T::Time32(unit) | T::Time64(unit) => {
                Self::Duration { scale: scale_of(*unit) }
            }
            T::List(item)
            | T::LargeList(item)
            | T::ListView(item)
            | T::LargeListView(item)
            | T::FixedSizeList(item, _) => Self::List(source(item, 0)?.into()),
            T::Map(entries, _) => Self::Map(source(entries, 0)?.into()),
            T::Struct(fields) => {
                let fields = fields
                    .iter()
                    .enumerate()
                    .map(|(at, it)| Ok((it.name().clone(), source(it, at)?)));
                Self::Struct(fields.collect::<Result<_>>()?)
            }
            T::Dictionary(..) => Self::of(field, child(0)?)?,
            T::RunEndEncoded(_, values) => Self::of(values, child(1)?)?,
            other => {
                let message =
                    format_args!("Arrow's type {other} is not supported: cast it to another");
                return Err(Error::invalid_argument(message));
            }
        })
    }
}

#[cold]
pub(super) fn malformed() -> Error {
    Error::new(
        ErrorCode::Corrupt,
        "the array is not valid Arrow: an offset or index is out of bounds",
    )
}
