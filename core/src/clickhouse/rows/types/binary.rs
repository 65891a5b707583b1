//! Types inside data: by name, or in the binary encoding that precedes a single Dynamic value.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::tree::{Enum, JsonType, Scalar, Type};
use crate::clickhouse::rows::fault::unsupported_type;
use crate::clickhouse::rows::input::Input;
use crate::{Error, ErrorCode, Result};

// A type's name leaves these parameters out, but its binary form always has them.
const DEFAULT_MAX_TYPES: u8 = 32;
const DEFAULT_MAX_PATHS: u64 = 1024;

/// Reads a type's name from the data, where bad syntax is damage and no mistake of the caller's.
pub(in crate::clickhouse::rows) fn read_type_name<'a>(
    input: &mut Input<'a>,
) -> Result<(&'a str, Type)> {
    let (start, name) = (input.offset(), input.text()?);
    let ty = Type::parse(name).map_err(|error| match error.code() {
        ErrorCode::InvalidArgument => Error::new(ErrorCode::Corrupt, error.message()).at(start),
        _ => error.at(start),
    })?;
    Ok((name, ty))
}

pub(in crate::clickhouse::rows) fn read_type(input: &mut Input<'_>) -> Result<Type> {
    let start = input.offset();
    let ty = input.nested(read_allowed_type)?;
    ty.ok_or_else(|| input.corrupt("a value has a type that ClickHouse does not allow").at(start))
}

fn read_allowed_type(input: &mut Input<'_>) -> Result<Option<Type>> {
    let start = input.offset();
    let unsupported = |name| Err(unsupported_type(name).at(start));
    let scalar = match input.byte()? {
        0x00 => Scalar::Nothing,
        code @ 0x01..=0x06 => Scalar::Int { bytes: 1 << (code - 0x01), signed: false },
        code @ 0x07..=0x0c => Scalar::Int { bytes: 1 << (code - 0x07), signed: true },
        0x0d => Scalar::Float32,
        0x0e => Scalar::Float64,
        0x0f => Scalar::Date,
        0x10 => Scalar::Date32,
        0x11 => Scalar::DateTime { zone: None },
        0x12 => Scalar::DateTime { zone: Some(text(input)?) },
        0x13 => Scalar::DateTime64 { scale: input.byte()?, zone: None },
        0x14 => Scalar::DateTime64 { scale: input.byte()?, zone: Some(text(input)?) },
        0x15 => Scalar::String,
        0x16 => return Ok(Type::fixed_string(input.varint()?)),
        0x17 => return enum_members(input, 1),
        0x18 => return enum_members(input, 2),
        0x19..=0x1c => return Ok(Type::decimal(input.byte()?.into(), input.byte()?.into())),
        0x1d => Scalar::Uuid,
        0x1e => return Ok(Some(Type::Array(read_type(input)?.into()))),
        0x1f => return Ok(Some(Type::Tuple { names: None, types: input.list(read_type)? })),
        0x20 => return Ok(Type::named_tuple(input.list(element)?)),
        0x22 => return unsupported("Interval"),
        0x23 => return Ok(Type::nullable(read_type(input)?)),
        0x25 => return unsupported("AggregateFunction"),
        0x26 => return Ok(Type::low_cardinality(read_type(input)?)),
        0x27 => return Ok(Some(Type::Map(read_type(input)?.into(), read_type(input)?.into()))),
        0x28 => Scalar::Ipv4,
        0x29 => Scalar::Ipv6,
        0x2a => return Ok(Type::variant(input.list(read_type)?)),
        0x2b => return Ok(Some(Type::Dynamic { max_types: max_types(input)? })),
        0x2c => {
            let name = input.text()?;
            return Type::geo(name).map_or_else(|| unsupported(name), |ty| Ok(Some(ty)));
        }
        0x2d => Scalar::Bool,
        0x2e => return simple_aggregate(input),
        0x2f => return Ok(Type::nested(input.list(element)?)),
        0x30 => return json(input),
        0x31 => Scalar::BFloat16,
        0x32 => Scalar::Time,
        0x34 => Scalar::Time64 { scale: input.byte()? },
        0x36 => return unsupported("QBit"),
        code => return Err(input.corrupt(format_args!("no type has the code {code}")).at(start)),
    };
    Ok((scalar.scale() <= 9).then(|| scalar.into()))
}

fn text(input: &mut Input<'_>) -> Result<String> {
    input.text().map(String::from)
}

fn element(input: &mut Input<'_>) -> Result<(String, Type)> {
    Ok((text(input)?, read_type(input)?))
}

fn max_types(input: &mut Input<'_>) -> Result<Option<u8>> {
    Ok(Some(input.byte()?).filter(|&max| max != DEFAULT_MAX_TYPES))
}

fn enum_members(input: &mut Input<'_>, bytes: u8) -> Result<Option<Type>> {
    let members = input.list(|input| {
        let name = text(input)?;
        Ok(match bytes {
            1 => (name, i8::from_le_bytes(input.array()?).into()),
            _ => (name, i16::from_le_bytes(input.array()?)),
        })
    })?;
    Ok(Enum::new(bytes, members).map(|members| Scalar::Enum(members).into()))
}

fn simple_aggregate(input: &mut Input<'_>) -> Result<Option<Type>> {
    const UNSIGNED: u8 = 1;
    let mut function = text(input)?;
    let parameters = input.list(|input| match input.byte()? {
        UNSIGNED => Ok(input.varint()?.to_string()),
        _ => Err(unsupported_type("SimpleAggregateFunction with such a parameter")),
    })?;
    if !parameters.is_empty() {
        function = format!("{function}({})", parameters.join(", "));
    }
    let arguments: Vec<Type> = input.list(read_type)?;
    Ok(<[Type; 1]>::try_from(arguments)
        .ok()
        .map(|[inner]| Type::simple_aggregate(&function, inner)))
}

fn json(input: &mut Input<'_>) -> Result<Option<Type>> {
    let version = input.byte()?;
    let json = JsonType {
        max_paths: Some(input.varint()?).filter(|&max| max != DEFAULT_MAX_PATHS),
        max_types: max_types(input)?,
        typed_paths: input.list(element)?,
        skipped_paths: input.list(text)?,
        skipped_patterns: input.list(text)?,
    };
    Ok(Type::json(json).filter(|_| version == 0))
}
