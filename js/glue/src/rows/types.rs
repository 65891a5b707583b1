//! Types as the `TypeTree` of js/src/operations/rows.ts.

use alloc::borrow::ToOwned;
use alloc::string::ToString;
use alloc::vec::Vec;

use tightwire::clickhouse::rows::{Kind, Scalar, Type, dynamic};
use tightwire::{Error, Result};

use crate::{Value, record};

/// The kinds of value that JavaScript has.
const KINDS: [(&str, Kind); 8] = [
    ("bool", Kind::Bool),
    ("int", Kind::Int),
    ("float", Kind::Float),
    ("text", Kind::Text),
    ("bytes", Kind::Bytes),
    ("instant", Kind::Instant),
    ("list", Kind::List),
    ("mapping", Kind::Mapping),
];

pub fn to_value(ty: &Type) -> Value<'static> {
    let plain = ty.plain();
    let (kind, details) = match plain {
        Type::Scalar(Scalar::String) => ("string", Value::Null),
        Type::Scalar(scalar) => ("fixed", fixed(scalar)),
        Type::Nullable(_) => ("nullable", Value::Null),
        Type::Array(_) => ("array", Value::Null),
        Type::Map(..) => ("map", Value::Null),
        Type::Tuple { names, .. } => ("tuple", names.clone().map(Value::from_iter).into()),
        Type::Variant(members) => ("variant", candidates(members)),
        Type::Dynamic { .. } => ("dynamic", Value::Null),
        Type::Json(json) => {
            ("json", json.typed_paths.iter().map(|(path, _)| path.clone()).collect())
        }
        Type::LowCardinality(inner) | Type::Alias { inner, .. } => return to_value(inner),
    };
    let children: Value = plain.children().into_iter().map(to_value).collect();
    record! { "kind": kind, "name": ty.to_string(), "children": children, "details": details }
}

/// What the fast paths of a scalar's writer need to know.
fn fixed(scalar: &Scalar) -> Value<'static> {
    let family = match scalar {
        Scalar::Int { bytes: ..=8, .. } => "int",
        Scalar::Int { .. } => "wideInt",
        Scalar::Float32 | Scalar::Float64 => "float",
        Scalar::Bool => "bool",
        Scalar::Decimal { .. } => "decimal",
        Scalar::Date | Scalar::Date32 => "date",
        Scalar::DateTime { .. } | Scalar::DateTime64 { .. } => "instant",
        Scalar::Enum(_) => "enum",
        Scalar::Uuid => "uuid",
        Scalar::Ipv4 => "ipv4",
        Scalar::Ipv6 => "ipv6",
        Scalar::FixedString(_) => "fixedString",
        _ => "other",
    };
    let members = match scalar {
        Scalar::Enum(it) => it.members(),
        _ => &[],
    };
    let member = |(name, value): &(_, i16)| {
        Value::List(vec![ToString::to_string(name).into(), (*value).into()])
    };
    let (min, max) = scalar.range().map_or((0, 0), |range| range.into_inner());
    record! {
        "family": family,
        "width": scalar.width(),
        "scale": scalar.scale(),
        "zone": scalar.zone().map(str::to_owned),
        "min": Value::BigInt(min),
        "max": Value::BigInt(max),
        "members": members.iter().map(member).collect::<Value>(),
    }
}

/// For each kind of value, the members of a Variant to try.
fn candidates(members: &[Type]) -> Value<'static> {
    let of_kind = |(name, kind): (&'static str, Kind)| {
        (name.into(), Value::from_iter(kind.candidates(members)))
    };
    Value::Record(KINDS.map(of_kind).into())
}

/// The name of the type that a value gets in a Dynamic column.
pub fn dynamic_type<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    let types = |name| -> Result<Vec<Option<Type>>> {
        let names = args.get::<Vec<Option<&str>>>(name)?.into_iter();
        names.map(|name| name.map(Type::parse).transpose()).collect()
    };
    let kind = crate::find(&KINDS, args.get("kind")?)
        .ok_or_else(|| Error::invalid_argument("there is no such kind of value"))?;
    let ty = match (kind, args.get("digits")?) {
        (Kind::Int, Some(digits)) => dynamic::of_int(digits),
        (Kind::List, _) => dynamic::of_list(types("values")?),
        (Kind::Mapping, _) => dynamic::of_map(types("keys")?, types("values")?),
        _ => dynamic::of_kind(kind),
    };
    Ok(ty.to_string().into())
}
