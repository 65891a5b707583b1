//! Columns as the `ColumnData` of js/src/operations/rows.ts.

use alloc::string::ToString;
use alloc::vec::Vec;
use core::mem;

use tightwire::clickhouse::rows::{Block, Column, NativeReader, Scalar, Type, Variant};
use tightwire::{Error, Result};

use super::texts::{Texts, strings};
use crate::{Value, record};

const MILLISECONDS_PER_DAY: f64 = 86_400_000.0;
/// The most milliseconds from 1970 that a `Date` holds.
const MAX_DATE: f64 = 8.64e15;

/// Hands a block over one column at a time, so that the event loop can run in between.
pub struct Reader {
    pub native: NativeReader,
    block: Block,
}

impl Reader {
    pub fn new(max_block_bytes: usize) -> Self {
        Self { native: NativeReader::new(max_block_bytes), block: Block::default() }
    }

    pub fn next_block<'a>(&mut self) -> Result<Option<Value<'a>>> {
        let Some(block) = self.native.next_block()? else { return Ok(None) };
        self.block = block;
        let Block { fields, columns, rows } = &self.block;
        Ok(Some(record! {
            "rows": *rows,
            "names": fields.iter().map(|field| field.name.clone()).collect::<Value>(),
            "sizes": columns.iter().map(Column::byte_size).collect::<Value>(),
        }))
    }

    pub fn take_column(&mut self, index: usize, is_exact: bool) -> Result<Value<'static>> {
        let column = take(self.block.columns.get_mut(index).ok_or_else(mismatch)?);
        let field = &self.block.fields[index];
        let converted = Converter { is_exact }.column(&field.ty, column, &[]);
        converted.map_err(|error| error.with_column(&field.name))
    }
}

fn take(column: &mut Column) -> Column {
    mem::replace(column, Column::Tuple(Vec::new()))
}

struct Converter {
    is_exact: bool,
}

impl Converter {
    /// `nulls` marks the rows that hold only a placeholder.
    fn column(&self, ty: &Type, column: Column, nulls: &[u8]) -> Result<Value<'static>> {
        let ty = ty.plain();
        Ok(match (ty, column) {
            (_, Column::Dictionary { indexes, values }) => {
                dictionary(&indexes, self.column(ty, *values, &[])?)
            }
            (Type::Scalar(scalar), Column::Fixed { width, bytes }) => {
                self.fixed(scalar, width, bytes, nulls)?
            }
            (Type::Scalar(_), column) => strings(&column),
            (Type::Nullable(inner), Column::Nullable { nulls: mut own, values }) => {
                own.iter_mut().zip(nulls).for_each(|(own, outer)| *own |= outer);
                record! { "kind": "nullable", "values": self.column(inner, *values, &own)?, "nulls": own }
            }
            (Type::Array(item), Column::Array { offsets, items }) => {
                record! { "kind": "array", "offsets": bytes_of(&offsets), "items": self.column(item, *items, &[])? }
            }
            (Type::Map(key, value), column) => self.map(key, value, column)?,
            (Type::Tuple { names, types }, column) => {
                let elements =
                    if let Column::Tuple(elements) = column { elements } else { Vec::new() };
                let elements = self.columns(types, elements, nulls)?;
                record! { "kind": "tuple", "names": names.clone().map(Value::from_iter), "elements": elements }
            }
            (Type::Variant(types), Column::Variant(values)) => self.variant(types, values)?,
            (_, Column::Dynamic { types, values }) => self.variant(&types, values)?,
            (Type::Json(json), Column::Json { typed, others }) => {
                let (paths, types): (Vec<_>, Vec<_>) = json.typed_paths.iter().cloned().unzip();
                let any = Type::Dynamic { max_types: None };
                record! {
                    "kind": "json",
                    "type": ty.to_string(),
                    "paths": Value::from_iter(paths),
                    "typed": self.columns(&types, typed, nulls)?,
                    "others": self.map(&Scalar::String.into(), &any, *others)?,
                }
            }
            (Type::Json(_), column) => {
                record! { "kind": "jsonText", "texts": strings(&column) }
            }
            _ => return Err(mismatch()),
        })
    }

    fn columns(
        &self,
        types: &[Type],
        columns: Vec<Column>,
        nulls: &[u8],
    ) -> Result<Value<'static>> {
        types.iter().zip(columns).map(|(ty, column)| self.column(ty, column, nulls)).collect()
    }

    fn map(&self, key: &Type, value: &Type, mut column: Column) -> Result<Value<'static>> {
        let (offsets, keys, values) = column.as_map_mut().ok_or_else(mismatch)?;
        Ok(record! {
            "kind": "map",
            "offsets": bytes_of(offsets),
            "keys": self.column(key, take(keys), &[])?,
            "values": self.column(value, take(values), &[])?,
        })
    }

    fn variant(&self, types: &[Type], values: Variant) -> Result<Value<'static>> {
        Ok(record! {
            "kind": "variant",
            "types": types.iter().map(ToString::to_string).collect::<Value>(),
            "choices": bytes_of(&values.choices),
            "positions": bytes_of(&values.positions),
            "members": self.columns(types, values.members, &[])?,
        })
    }

    fn fixed(
        &self,
        scalar: &Scalar,
        width: usize,
        bytes: Vec<u8>,
        nulls: &[u8],
    ) -> Result<Value<'static>> {
        let stored = || bytes.chunks_exact(width);
        let numbers = |array: &'static str, bytes: Vec<u8>| record! { "kind": "numbers", "array": array, "bytes": bytes };
        let floats = |convert: &dyn Fn(&[u8]) -> f64| {
            stored().flat_map(|it| convert(it).to_le_bytes()).collect::<Vec<u8>>()
        };
        let dates = |milliseconds: &dyn Fn(&[u8]) -> f64| {
            // Only damage gives a time that a `Date` cannot hold. Its text is still exact.
            let fit = stored().all(|it| milliseconds(it).abs() <= MAX_DATE);
            fit.then(|| record! { "kind": "dates", "milliseconds": floats(milliseconds) })
        };
        let texts = || {
            let mut texts = Texts::default();
            stored().for_each(|it| texts.push(&scalar.text(it)));
            texts.finish()
        };
        Ok(match *scalar {
            Scalar::Int { bytes: 16.., .. } => {
                record! { "kind": "wideIntegers", "digits": texts() }
            }
            Scalar::Int { signed, .. } => {
                let arrays = [
                    ["Uint8", "Int8"],
                    ["Uint16", "Int16"],
                    ["Uint32", "Int32"],
                    ["BigUint64", "BigInt64"],
                ];
                numbers(arrays[width.ilog2() as usize][usize::from(signed)], bytes)
            }
            Scalar::Float32 => numbers("Float32", bytes),
            Scalar::Float64 => numbers("Float64", bytes),
            Scalar::BFloat16 => numbers("Float64", floats(&Scalar::stored_float)),
            Scalar::Bool => record! { "kind": "booleans", "bytes": bytes },
            Scalar::Nothing => record! { "kind": "nothing" },
            Scalar::FixedString(_) => strings(&Column::Fixed { width, bytes }),
            Scalar::Date | Scalar::Date32 => {
                dates(&|it| scalar.stored_int(it) as f64 * MILLISECONDS_PER_DAY)
                    .unwrap_or_else(texts)
            }
            Scalar::DateTime64 { scale: 4.., .. } if self.is_exact => texts(),
            Scalar::DateTime { .. } | Scalar::DateTime64 { .. } => {
                let milliseconds = |it: &[u8]| {
                    let (seconds, nanos) = scalar.stored_time(it);
                    seconds as f64 * 1000.0 + f64::from(nanos / 1_000_000)
                };
                dates(&milliseconds).unwrap_or_else(texts)
            }
            Scalar::Enum(ref members) => {
                let index = |(row, it)| match nulls.get(row) {
                    Some(1) => Ok(0),
                    _ => members.index(scalar.stored_int(it) as i16).map(|index| index as u32),
                };
                let mut names = Texts::default();
                members.members().iter().for_each(|(name, _)| names.push(name));
                dictionary(
                    &stored().enumerate().map(index).collect::<Result<Vec<_>>>()?,
                    names.finish(),
                )
            }
            _ => texts(),
        })
    }
}

fn dictionary(indexes: &[u32], values: Value<'static>) -> Value<'static> {
    record! { "kind": "dictionary", "indexes": bytes_of(indexes), "values": values }
}

fn bytes_of(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn mismatch() -> Error {
    Error::invalid_argument("a column is not of its type")
}
