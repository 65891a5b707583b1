//! The buffers that js/src/clickhouse/rows/write fills, as core's columns.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::slice;

use tightwire::clickhouse::rows::{Column, Type, Variant, push_offset};
use tightwire::{Result, buffer};

use crate::Value;
use crate::arguments::Argument;

/// Marks the length of a string that counts bytes. Any other counts UTF-16 units.
const IN_BYTES: u32 = 1 << 31;

/// The buffers of all columns in one list: each column's own, and then those of its children.
pub struct Buffers<'a>(pub slice::Iter<'a, Value<'a>>);

impl<'a> Buffers<'a> {
    fn next<T: Argument<'a>>(&mut self) -> Result<T> {
        T::read(self.0.next().unwrap_or(&Value::Null), "a column's buffer")
    }

    fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut copy = Vec::new();
        buffer::extend(&mut copy, self.next()?)?;
        Ok(copy)
    }

    fn indexes(&mut self) -> Result<Vec<u32>> {
        Ok(numbers(self.next()?, u32::from_le_bytes))
    }

    fn columns(&mut self, types: &[Type]) -> Result<Vec<Column>> {
        types.iter().map(|ty| self.column(ty)).collect()
    }

    fn variant(&mut self, types: &[Type]) -> Result<Variant> {
        Ok(Variant::from_choices(self.indexes()?, self.columns(types)?))
    }

    pub fn column(&mut self, ty: &Type) -> Result<Column> {
        Ok(match (ty.plain(), Column::new(ty)) {
            (_, Column::Fixed { width, .. }) => Column::Fixed { width, bytes: self.bytes()? },
            (Type::Nullable(inner), _) => {
                Column::Nullable { nulls: self.bytes()?, values: Box::new(self.column(inner)?) }
            }
            (Type::Array(item), _) => {
                Column::Array { offsets: self.indexes()?, items: Box::new(self.column(item)?) }
            }
            (Type::Map(key, value), _) => {
                Column::map(self.indexes()?, self.column(key)?, self.column(value)?)
            }
            (Type::Tuple { types, .. }, _) => Column::Tuple(self.columns(types)?),
            (Type::Variant(types), _) => Column::Variant(self.variant(types)?),
            (Type::Dynamic { .. }, _) => {
                let types = self
                    .next::<Vec<&str>>()?
                    .into_iter()
                    .map(Type::parse)
                    .collect::<Result<Vec<_>>>()?;
                Column::Dynamic { values: self.variant(&types)?, types }
            }
            (Type::Json(json), _) if matches!(self.0.as_slice(), [Value::List(_), ..]) => {
                self.0.next();
                let typed = json
                    .typed_paths
                    .iter()
                    .map(|(_, ty)| self.column(ty))
                    .collect::<Result<_>>()?;
                let others = self.column(&Type::parse("Map(String, Dynamic)")?)?.into();
                Column::Json { typed, others }
            }
            _ => {
                let (lengths, bytes) = (self.next()?, self.bytes()?);
                Column::String { offsets: string_offsets(lengths, &bytes)?, bytes }
            }
        })
    }
}

/// The numbers in the bytes of a typed array.
pub fn numbers<const N: usize, T>(bytes: &[u8], parse: fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().map(|&number| parse(number)).collect()
}

/// Where each string starts in `bytes`, given the bytes of a `Uint32Array` of their lengths.
pub fn string_offsets(lengths: &[u8], bytes: &[u8]) -> Result<Vec<u32>> {
    let mut offsets = Vec::with_capacity(lengths.len() / 4 + 1);
    let (mut end, is_ascii) = (0_usize, bytes.is_ascii());
    offsets.push(0);
    for length in lengths.as_chunks().0.iter().map(|&length| u32::from_le_bytes(length)) {
        let count = (length & !IN_BYTES) as usize;
        let rest = bytes.get(end..).unwrap_or_default();
        let counts_bytes =
            is_ascii || length >= IN_BYTES || rest.get(..count).is_some_and(<[u8]>::is_ascii);
        end = end.saturating_add(if counts_bytes { count } else { utf8_len(rest, count) });
        push_offset(&mut offsets, end)?;
    }
    Ok(offsets)
}

/// The bytes that the first `units` UTF-16 units of the UTF-8 `text` take.
fn utf8_len(text: &[u8], mut units: usize) -> usize {
    let mut len = 0;
    while let (Some(first), 1..) = (text.get(len), units) {
        let width = first.leading_ones().max(1) as usize;
        len += width;
        units = units.saturating_sub(if width == 4 { 2 } else { 1 });
    }
    len
}
