//! The tree of a type.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::sort;
use crate::{Error, ErrorCode, Result};

/// How deeply types, and the values of Dynamic and JSON, may nest.
pub const MAX_DEPTH: usize = 100;

/// A column's name and type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The name, without quotes.
    pub name: String,
    /// The type.
    pub ty: Type,
    /// Whether the server computes the value that a row leaves out. If not, it is the type's own.
    pub has_default: bool,
}

/// A type of ClickHouse. It prints as the server names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// A type that holds no other.
    Scalar(Scalar),
    /// `Nullable(T)`.
    Nullable(Box<Type>),
    /// `LowCardinality(T)`.
    LowCardinality(Box<Type>),
    /// `Array(T)`.
    Array(Box<Type>),
    /// `Map(K, V)`.
    Map(Box<Type>, Box<Type>),
    /// `Tuple(T, U)` or `Tuple(a T, b U)`.
    Tuple {
        /// The name of each element, if they have names.
        names: Option<Vec<String>>,
        /// The type of each element.
        types: Vec<Type>,
    },
    /// `Variant(T, U)`, with its members in the order in which the server numbers them.
    Variant(Vec<Type>),
    /// `Dynamic`, each of whose values has a type of its own.
    Dynamic {
        /// The parameter of that name.
        max_types: Option<u8>,
    },
    /// `JSON`.
    Json(Box<JsonType>),
    /// A geo type, `Nested` or `SimpleAggregateFunction`: another name for `inner`.
    Alias {
        /// The whole name, with its parameters.
        name: String,
        /// The type whose values it has.
        inner: Box<Type>,
    },
}

/// A type that holds no other. All numbers are stored little-endian.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// `Int8` to `UInt256`.
    Int {
        /// 1, 2, 4, 8, 16 or 32.
        bytes: u8,
        /// Whether it can be negative.
        signed: bool,
    },
    /// The upper half of a `Float32`.
    BFloat16,
    /// An IEEE 754 single.
    Float32,
    /// An IEEE 754 double.
    Float64,
    /// One byte, 0 for false.
    Bool,
    /// A signed integer of 4 to 32 bytes: the value times ten to the power of `scale`.
    Decimal {
        /// The number of digits, from 1 to 76.
        precision: u8,
        /// The number of digits after the point.
        scale: u8,
    },
    /// Any bytes.
    String,
    /// So many bytes, padded with zeros.
    FixedString(usize),
    /// The high 64 bits and then the low 64 bits.
    Uuid,
    /// The address as a `u32`.
    Ipv4,
    /// The address in network order.
    Ipv6,
    /// Days since 1970 as a `u16`.
    Date,
    /// Days since 1970 as an `i32`.
    Date32,
    /// Unix seconds as a `u32`.
    DateTime {
        /// The time zone's name, if it is not the server's.
        zone: Option<String>,
    },
    /// Ticks since 1970 as an `i64`.
    DateTime64 {
        /// The number of digits of a second's fraction, from 0 to 9.
        scale: u8,
        /// The time zone's name, if it is not the server's.
        zone: Option<String>,
    },
    /// Seconds as an `i32`, within 999:59:59 of zero.
    Time,
    /// Ticks as an `i64`, within 1000 hours of zero.
    Time64 {
        /// The number of digits of a second's fraction, from 0 to 9.
        scale: u8,
    },
    /// `Enum8` or `Enum16`.
    Enum(Enum),
    /// The type of `NULL` and of the items of `[]`. Native stores a byte that means nothing.
    Nothing,
}

/// The names and values of an `Enum8` or `Enum16`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enum {
    bytes: u8,
    by_value: Vec<(String, i16)>,
    /// Indexes into `by_value`.
    by_name: Vec<usize>,
}

/// The parameters of a `JSON` type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JsonType {
    /// The paths that have a declared type, sorted by path.
    pub typed_paths: Vec<(String, Type)>,
    /// The parameter `max_dynamic_paths`.
    pub max_paths: Option<u64>,
    /// The parameter `max_dynamic_types`.
    pub max_types: Option<u8>,
    /// The paths after `SKIP`.
    pub skipped_paths: Vec<String>,
    /// The patterns after `SKIP REGEXP`.
    pub skipped_patterns: Vec<String>,
}

impl Type {
    /// The type whose values this one has: itself without any `Alias` or `LowCardinality` on top.
    pub fn plain(&self) -> &Self {
        match self {
            Self::Alias { inner, .. } | Self::LowCardinality(inner) => inner.plain(),
            _ => self,
        }
    }

    /// Whether NULL is one of its values.
    pub fn takes_null(&self) -> bool {
        matches!(self.plain(), Self::Nullable(_) | Self::Variant(_) | Self::Dynamic { .. })
    }

    /// The types directly inside this one.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Scalar(_) | Self::Dynamic { .. } => Vec::new(),
            Self::Nullable(inner)
            | Self::LowCardinality(inner)
            | Self::Array(inner)
            | Self::Alias { inner, .. } => [&**inner].into(),
            Self::Map(key, value) => [&**key, &**value].into(),
            Self::Tuple { types, .. } | Self::Variant(types) => types.iter().collect(),
            Self::Json(json) => json.typed_paths.iter().map(|(_, ty)| ty).collect(),
        }
    }

    /// The scalar of a type that is one, or is a `Nullable` one.
    pub fn scalar(&self) -> Option<&Scalar> {
        match self.plain() {
            Self::Scalar(scalar) => Some(scalar),
            Self::Nullable(inner) => inner.scalar(),
            _ => None,
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl Scalar {
    /// The bytes that one value takes. A `String` has no fixed width.
    #[inline]
    pub fn width(&self) -> Option<usize> {
        Some(match self {
            Self::String => return None,
            Self::Int { bytes, .. } | Self::Enum(Enum { bytes, .. }) => usize::from(*bytes),
            Self::FixedString(width) => *width,
            Self::Bool | Self::Nothing => 1,
            Self::BFloat16 | Self::Date => 2,
            Self::Float32 | Self::Ipv4 | Self::Date32 | Self::DateTime { .. } | Self::Time => 4,
            Self::Float64 | Self::DateTime64 { .. } | Self::Time64 { .. } => 8,
            Self::Uuid | Self::Ipv6 => 16,
            Self::Decimal { precision: ..=9, .. } => 4,
            Self::Decimal { precision: ..=18, .. } => 8,
            Self::Decimal { precision: ..=38, .. } => 16,
            Self::Decimal { .. } => 32,
        })
    }

    /// The time zone that the type names.
    pub fn zone(&self) -> Option<&str> {
        match self {
            Self::DateTime { zone } | Self::DateTime64 { zone, .. } => zone.as_deref(),
            _ => None,
        }
    }

    /// The number of digits after the point of a decimal or a time, and 0 for any other type.
    #[inline]
    pub fn scale(&self) -> u8 {
        match self {
            Self::Decimal { scale, .. }
            | Self::DateTime64 { scale, .. }
            | Self::Time64 { scale } => *scale,
            _ => 0,
        }
    }
}

impl Enum {
    /// Gives `None` unless there are members, and all their names and values differ and fit.
    pub(super) fn new(bytes: u8, mut by_value: Vec<(String, i16)>) -> Option<Self> {
        sort::sort_by_key(&mut by_value, |member| member.1);
        let mut by_name: Vec<usize> = (0..by_value.len()).collect();
        sort::sort_by_key(&mut by_name, |&index| &by_value[index].0);
        let is_valid = !by_value.is_empty()
            && by_value.windows(2).all(|pair| pair[0].1 != pair[1].1)
            && by_name.windows(2).all(|pair| by_value[pair[0]].0 != by_value[pair[1]].0)
            && (bytes == 2 || by_value.iter().all(|member| i8::try_from(member.1).is_ok()));
        is_valid.then_some(Self { bytes, by_value, by_name })
    }

    /// 1 for an `Enum8` and 2 for an `Enum16`.
    pub fn bytes(&self) -> u8 {
        self.bytes
    }

    /// The names and values, sorted by value. There is at least one, and the first is the default.
    pub fn members(&self) -> &[(String, i16)] {
        &self.by_value
    }

    /// Where a stored value is in [`members`](Self::members).
    ///
    /// # Errors
    /// `CORRUPT` if no member has the value.
    pub fn index(&self, value: i16) -> Result<usize> {
        self.by_value.binary_search_by_key(&value, |member| member.1).map_err(|_| {
            Error::new(ErrorCode::Corrupt, format_args!("the Enum has no member {value}"))
        })
    }

    /// The name of a stored value.
    pub fn name(&self, value: i16) -> Option<&str> {
        Some(&self.by_value[self.index(value).ok()?].0)
    }

    /// The stored value of a name.
    pub fn value(&self, name: &str) -> Option<i16> {
        let found = self.by_name.binary_search_by_key(&name, |&index| &self.by_value[index].0);
        Some(self.by_value[self.by_name[found.ok()?]].1)
    }
}

/// The constructors that both parsers use. Each gives `None` where the server would refuse.
impl Type {
    pub(super) fn decimal(precision: u64, scale: u64) -> Option<Self> {
        ((1..=76).contains(&precision) && scale <= precision)
            .then(|| Scalar::Decimal { precision: precision as u8, scale: scale as u8 }.into())
    }

    pub(super) fn fixed_string(width: u64) -> Option<Self> {
        (1..1 << 24).contains(&width).then(|| Scalar::FixedString(width as usize).into())
    }

    pub(super) fn nullable(inner: Self) -> Option<Self> {
        let is_allowed = !matches!(inner, Self::LowCardinality(_))
            && matches!(inner.plain(), Self::Scalar(_) | Self::Tuple { .. } | Self::Json(_));
        is_allowed.then(|| Self::Nullable(inner.into()))
    }

    pub(super) fn low_cardinality(inner: Self) -> Option<Self> {
        let keys = if let Self::Nullable(keys) = &inner { keys } else { &inner };
        matches!(keys, Self::Scalar(_)).then(|| Self::LowCardinality(inner.into()))
    }

    pub(super) fn named_tuple(elements: Vec<(String, Self)>) -> Option<Self> {
        let (names, types): (Vec<_>, _) = elements.into_iter().unzip();
        let is_valid = !names.is_empty() && first_repeated(names.iter()).is_none();
        is_valid.then_some(Self::Tuple { names: Some(names), types })
    }

    pub(super) fn variant(mut members: Vec<Self>) -> Option<Self> {
        members.retain(|member| *member != Self::Scalar(Scalar::Nothing));
        let mut named: Vec<_> = members.into_iter().map(|it| (it.to_string(), it)).collect();
        sort::sort_by(&mut named, |a, b| a.0.cmp(&b.0));
        let mut members: Vec<_> = named.into_iter().map(|(_, member)| member).collect();
        members.dedup();
        (members.len() <= 255 && !members.iter().any(Self::takes_null))
            .then_some(Self::Variant(members))
    }

    pub(super) fn json(mut json: JsonType) -> Option<Self> {
        sort::sort_by(&mut json.typed_paths, |a, b| a.0.cmp(&b.0));
        let is_valid = json.typed_paths.windows(2).all(|pair| pair[0].0 != pair[1].0);
        is_valid.then(|| Self::Json(json.into()))
    }
}

pub(in crate::clickhouse::rows) fn first_repeated<'a>(
    names: impl Iterator<Item = &'a String>,
) -> Option<&'a String> {
    let mut names: Vec<_> = names.collect();
    sort::sort_by(&mut names, Ord::cmp);
    names.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
