//! The Arrow type that each ClickHouse type is read as.
//!
//! A Variant is a struct and not a union, because Polars and pandas read no unions. LowCardinality
//! and Enum are plain values, because each block has a dictionary of its own.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, TimeUnit};
use tightwire::clickhouse::rows::{Scalar, Type};

use super::boxed;

pub(super) const EXTENSION_KEY: &str = "ARROW:extension:name";
pub(super) const UUID_EXTENSION: &str = "arrow.uuid";

pub(super) fn field(name: &str, ty: &Type, exact: bool) -> Field {
    let data_type = data_type(ty, exact);
    let is_nullable = ty.takes_null() || data_type.is_null();
    let field = Field::new(name, data_type, is_nullable);
    match ty.scalar() {
        Some(Scalar::Uuid) => field.with_metadata(HashMap::from([
            (EXTENSION_KEY.to_string(), UUID_EXTENSION.to_string()),
            ("ARROW:extension:metadata".to_string(), String::new()),
        ])),
        _ => field,
    }
}

pub(super) fn data_type(ty: &Type, exact: bool) -> DataType {
    match ty {
        Type::Scalar(scalar) => scalar_type(scalar, exact),
        Type::Nullable(inner) | Type::LowCardinality(inner) | Type::Alias { inner, .. } => {
            data_type(inner, exact)
        }
        Type::Array(item) => DataType::List(field("item", item, exact).into()),
        Type::Map(key, value) => {
            let pair = Fields::from(vec![field("key", key, exact), field("value", value, exact)]);
            let has_null_keys = pair[0].is_nullable();
            let entries = Arc::new(Field::new_struct("entries", pair, false));
            if has_null_keys { DataType::List(entries) } else { DataType::Map(entries, false) }
        }
        Type::Tuple { names, types } => {
            let name =
                |at: usize| names.as_ref().map_or((at + 1).to_string(), |names| names[at].clone());
            DataType::Struct(
                (0..types.len()).map(|at| field(&name(at), &types[at], exact)).collect(),
            )
        }
        Type::Variant(members) => {
            let member = |ty: &Type| field(&ty.to_string(), ty, exact).with_nullable(true);
            DataType::Struct(members.iter().map(member).collect())
        }
        Type::Json(_) if !exact => DataType::Utf8,
        Type::Json(_) | Type::Dynamic { .. } => {
            let parts = boxed::NAMES.into_iter().zip(boxed::TYPES);
            DataType::Struct(parts.map(|(name, ty)| Field::new(name, ty, true)).collect())
        }
    }
}

fn scalar_type(scalar: &Scalar, exact: bool) -> DataType {
    use DataType as T;
    match *scalar {
        Scalar::Int { bytes: bytes @ ..=8, signed } => {
            let signed_types = [T::Int8, T::Int16, T::Int32, T::Int64];
            let types =
                if signed { signed_types } else { [T::UInt8, T::UInt16, T::UInt32, T::UInt64] };
            types[bytes.ilog2() as usize].clone()
        }
        Scalar::BFloat16 | Scalar::Float32 => T::Float32,
        Scalar::Float64 => T::Float64,
        Scalar::Bool => T::Boolean,
        Scalar::Decimal { precision: precision @ ..=38, scale } => {
            T::Decimal128(precision, scale as i8)
        }
        Scalar::Decimal { precision, scale } => T::Decimal256(precision, scale as i8),
        Scalar::String if exact => T::Binary,
        Scalar::FixedString(width) => T::FixedSizeBinary(width as i32),
        Scalar::Uuid => T::FixedSizeBinary(16),
        Scalar::Date | Scalar::Date32 => T::Date32,
        // These reach beyond the years that nanoseconds can count.
        Scalar::DateTime64 { scale: 7 | 8, .. } if exact => T::Utf8,
        Scalar::DateTime { .. } | Scalar::DateTime64 { .. } => {
            T::Timestamp(unit(scalar), Some(arrow_zone(scalar.zone().unwrap_or("UTC")).into()))
        }
        Scalar::Time | Scalar::Time64 { .. } => T::Duration(unit(scalar)),
        Scalar::Nothing => T::Null,
        Scalar::Int { .. } | Scalar::String | Scalar::Ipv4 | Scalar::Ipv6 | Scalar::Enum(_) => {
            T::Utf8
        }
    }
}

const UNITS: [TimeUnit; 4] =
    [TimeUnit::Second, TimeUnit::Millisecond, TimeUnit::Microsecond, TimeUnit::Nanosecond];

/// The coarsest unit that loses nothing.
fn unit(scalar: &Scalar) -> TimeUnit {
    UNITS[usize::from(scalar.scale().div_ceil(3))]
}

/// The digits of a second's fraction that a unit has.
pub(super) fn scale_of(unit: TimeUnit) -> u8 {
    3 * UNITS.iter().take_while(|&&it| it != unit).count() as u8
}

/// Arrow spells the server's `Fixed/UTC+05:30:00` as `+05:30`, and has no offsets with seconds.
fn arrow_zone(zone: &str) -> &str {
    zone.strip_prefix("Fixed/UTC")
        .map_or(zone, |offset| offset.strip_suffix(":00").unwrap_or("UTC"))
}
