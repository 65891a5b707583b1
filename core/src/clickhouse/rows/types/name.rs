//! The names of types, as the server prints them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};

use super::tree::{JsonType, Scalar, Type};
use crate::clickhouse::rows::quote::{self, Name};

/// The scalars that have no parameter, integers aside.
pub(super) const SIMPLE: [(&str, Scalar); 12] = [
    ("BFloat16", Scalar::BFloat16),
    ("Float32", Scalar::Float32),
    ("Float64", Scalar::Float64),
    ("Bool", Scalar::Bool),
    ("String", Scalar::String),
    ("UUID", Scalar::Uuid),
    ("IPv4", Scalar::Ipv4),
    ("IPv6", Scalar::Ipv6),
    ("Date", Scalar::Date),
    ("Date32", Scalar::Date32),
    ("Time", Scalar::Time),
    ("Nothing", Scalar::Nothing),
];

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int { bytes, signed } => {
                write!(f, "{}Int{}", if *signed { "" } else { "U" }, u32::from(*bytes) * 8)
            }
            Self::Decimal { precision, scale } => write!(f, "Decimal({precision}, {scale})"),
            Self::FixedString(width) => write!(f, "FixedString({width})"),
            Self::DateTime { zone: None } => f.write_str("DateTime"),
            Self::DateTime { zone: Some(zone) } => write!(f, "DateTime({})", quote::string(zone)),
            Self::DateTime64 { scale, zone: None } => write!(f, "DateTime64({scale})"),
            Self::DateTime64 { scale, zone: Some(zone) } => {
                write!(f, "DateTime64({scale}, {})", quote::string(zone))
            }
            Self::Time64 { scale } => write!(f, "Time64({scale})"),
            Self::Enum(members) => {
                let shown = members.members().iter();
                let shown = shown.map(|(name, value)| format!("{} = {value}", quote::string(name)));
                write!(f, "Enum{}({})", members.bytes() * 8, list(shown))
            }
            _ => f.write_str(SIMPLE.iter().find(|entry| entry.1 == *self).ok_or(fmt::Error)?.0),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Nullable(inner) => write!(f, "Nullable({inner})"),
            Self::LowCardinality(inner) => write!(f, "LowCardinality({inner})"),
            Self::Array(item) => write!(f, "Array({item})"),
            Self::Map(key, value) => write!(f, "Map({key}, {value})"),
            Self::Tuple { names: None, types } => write!(f, "Tuple({})", list(types)),
            Self::Tuple { names: Some(names), types } => {
                write!(f, "Tuple({})", named_list(names.iter().zip(types)))
            }
            Self::Variant(members) => write!(f, "Variant({})", list(members)),
            Self::Dynamic { max_types: None } => f.write_str("Dynamic"),
            Self::Dynamic { max_types: Some(max) } => write!(f, "Dynamic(max_types={max})"),
            Self::Json(json) if **json == JsonType::default() => f.write_str("JSON"),
            Self::Json(json) => write!(f, "JSON({})", json_parameters(json)),
            Self::Alias { name, .. } => f.write_str(name),
        }
    }
}

fn json_parameters(json: &JsonType) -> String {
    let mut shown = Vec::new();
    shown.extend(json.max_types.map(|max| format!("max_dynamic_types={max}")));
    shown.extend(json.max_paths.map(|max| format!("max_dynamic_paths={max}")));
    shown.extend(json.typed_paths.iter().map(|(path, ty)| format!("{} {ty}", Name(path))));
    shown.extend(json.skipped_paths.iter().map(|path| format!("SKIP {}", Name(path))));
    let patterns = json.skipped_patterns.iter();
    shown.extend(patterns.map(|pattern| format!("SKIP REGEXP {}", quote::string(pattern))));
    shown.join(", ")
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn named_list<'a>(elements: impl Iterator<Item = (&'a String, &'a Type)>) -> String {
    list(elements.map(|(name, ty)| format!("{} {ty}", Name(name))))
}

/// The types that are another name for some other.
impl Type {
    pub(super) fn nested(elements: Vec<(String, Self)>) -> Option<Self> {
        let name = format!("Nested({})", named_list(elements.iter().map(|(name, ty)| (name, ty))));
        Some(Self::Alias { name, inner: Self::Array(Self::named_tuple(elements)?.into()).into() })
    }

    pub(super) fn simple_aggregate(function: &str, inner: Self) -> Self {
        let name = format!("SimpleAggregateFunction({function}, {inner})");
        Self::Alias { name, inner: inner.into() }
    }

    pub(super) fn geo(name: &str) -> Option<Self> {
        // The server numbers these by name, but for MultiPoint, which it added later.
        const GEOMETRY: [&str; 7] = [
            "LineString",
            "MultiLineString",
            "MultiPolygon",
            "Point",
            "Polygon",
            "Ring",
            "MultiPoint",
        ];
        let array_of = |item| Some(Self::Array(Self::geo(item)?.into()));
        let inner = match name {
            "Point" => {
                let types = [Scalar::Float64, Scalar::Float64].map(Self::from).into();
                Self::Tuple { names: None, types }
            }
            "Ring" | "LineString" | "MultiPoint" => array_of("Point")?,
            "MultiLineString" => array_of("LineString")?,
            "Polygon" => array_of("Ring")?,
            "MultiPolygon" => array_of("Polygon")?,
            "Geometry" => Self::Variant(GEOMETRY.into_iter().filter_map(Self::geo).collect()),
            _ => return None,
        };
        Some(Self::Alias { name: name.into(), inner: inner.into() })
    }
}
