//! The type that a value gets in a Dynamic column.

use alloc::vec::Vec;

use ethnum::U256;

use super::kind::Kind;
use super::scalar::Number;
use super::types::{Scalar, Type};

/// The type of any value of a kind. A number gets the type that most do: see [`of_int`] and
/// [`of_decimal`]. A list, tuple or mapping gets one that holds anything: see [`of_list`],
/// [`of_tuple`] and [`of_map`].
pub fn of_kind(kind: Kind) -> Type {
    let any = || Type::Dynamic { max_types: None }.into();
    Type::Scalar(match kind {
        Kind::Bool => Scalar::Bool,
        Kind::Int => Scalar::Int { bytes: 8, signed: true },
        Kind::Float => Scalar::Float64,
        Kind::Decimal => Scalar::Decimal { precision: 76, scale: 38 },
        Kind::Text | Kind::Bytes => Scalar::String,
        Kind::Uuid => Scalar::Uuid,
        Kind::Ipv4 => Scalar::Ipv4,
        Kind::Ipv6 => Scalar::Ipv6,
        Kind::Date => Scalar::Date32,
        Kind::Instant => Scalar::DateTime64 { scale: 6, zone: None },
        Kind::Duration => Scalar::Time64 { scale: 6 },
        Kind::List | Kind::Tuple => return Type::Array(any()),
        Kind::Mapping => return Type::Map(Type::from(Scalar::String).into(), any()),
    })
}

/// The first of Int64, UInt64, Int128, UInt128, Int256 and UInt256 that holds these digits.
pub fn of_int(digits: &str) -> Type {
    let types = [8, 16, 32].map(|bytes| [true, false].map(|signed| Scalar::Int { bytes, signed }));
    let fits = |ty: &Scalar| ty.push_text(digits, &mut Ok, &mut Vec::new()).is_ok();
    let found = types.into_iter().flatten().find(fits);
    found.unwrap_or(Scalar::Int { bytes: 32, signed: true }).into()
}

/// A Decimal with as many digits after the point as `text` has.
pub fn of_decimal(text: &str) -> Type {
    let number = Number::parse(text);
    let scale = number.as_ref().map_or(0, |number| number.scale().min(76) as u8);
    let magnitude = number.and_then(|number| number.scaled(scale)).map_or(U256::MAX, |it| it.0);
    let holds = |&digits: &u8| scale <= digits && magnitude < U256::new(10).pow(digits.into());
    Scalar::Decimal { precision: [18, 38].into_iter().find(holds).unwrap_or(76), scale }.into()
}

/// An Array for items of these types, where `None` stands for a null.
pub fn of_list(items: impl IntoIterator<Item = Option<Type>>) -> Type {
    Type::Array(common(items).into())
}

/// A Tuple for elements of these types, where `None` stands for a null.
pub fn of_tuple(elements: impl IntoIterator<Item = Option<Type>>) -> Type {
    Type::Tuple { names: None, types: elements.into_iter().map(|it| common([it])).collect() }
}

/// A Map for keys and values of these types, where `None` stands for a null.
pub fn of_map(
    keys: impl IntoIterator<Item = Option<Type>>,
    values: impl IntoIterator<Item = Option<Type>>,
) -> Type {
    Type::Map(common(keys).into(), common(values).into())
}

/// The one type that all have, made Nullable if need be, and else Dynamic. With nothing to go by
/// it is String, as in the server's own inference.
fn common(types: impl IntoIterator<Item = Option<Type>>) -> Type {
    const ANY: Type = Type::Dynamic { max_types: None };
    let (mut common, mut has_null) = (None, false);
    for ty in types {
        match (ty, &common) {
            (None, _) => has_null = true,
            (Some(ty), Some(common)) if ty != *common => return ANY,
            (ty, _) => common = ty,
        }
    }
    match common.unwrap_or(Scalar::String.into()) {
        ty if !has_null => ty,
        ty @ Type::Scalar(_) => Type::Nullable(ty.into()),
        _ => ANY,
    }
}
