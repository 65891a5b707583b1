//! Reading RowBinary, where the values of each row follow one another with nothing in between.

use alloc::vec;
use alloc::vec::Vec;

use super::block::Block;
use super::column::{Column, Variant, mismatch, push_offset};
use super::fault::{in_cell, in_column, in_row};
use super::input::{FILLER_ALLOWANCE, Input};
use super::types::{Field, JsonType, Scalar, Type, read_type, read_type_name};
use crate::{Error, Result};

/// A block ends once its rows have taken this much input, far below the limit of its offsets.
const MAX_BLOCK_INPUT: usize = 1 << 30;

/// Reads rows in the format RowBinary or RowBinaryWithNamesAndTypes.
#[derive(Debug)]
pub struct RowBinaryReader<'a> {
    data: &'a [u8],
    at: usize,
    fields: Vec<Field>,
    rows_read: u64,
}

impl<'a> RowBinaryReader<'a> {
    /// A reader of RowBinary, which does not say what its columns are.
    pub fn new(data: &'a [u8], fields: Vec<Field>) -> Self {
        Self { data, at: 0, fields, rows_read: 0 }
    }

    /// A reader of RowBinaryWithNamesAndTypes.
    ///
    /// # Errors
    /// `TRUNCATED`, `CORRUPT` or `UNSUPPORTED_METHOD` if the names and types cannot be read.
    pub fn with_names_and_types(data: &'a [u8]) -> Result<Self> {
        let mut input = Input::new(data, 0);
        let fields = input.list(Input::text)?.into_iter().map(|name| {
            let (_, ty) = read_type_name(&mut input).map_err(|error| in_column(error, name))?;
            Ok(Field { name: name.into(), ty, has_default: false })
        });
        let fields = fields.collect::<Result<_>>()?;
        Ok(Self { at: input.consumed(), ..Self::new(data, fields) })
    }

    /// The name and type of each column.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// Where the next row starts.
    pub fn offset(&self) -> u64 {
        self.at as u64
    }

    /// How many rows have been read.
    pub fn rows_read(&self) -> u64 {
        self.rows_read
    }

    /// Up to `max_rows` more rows, or `None` at the end. The good rows before a fault come as a
    /// block, and the next call gives the error.
    ///
    /// # Errors
    /// `TRUNCATED`, `CORRUPT`, `UNSUPPORTED_METHOD` or `LIMIT_EXCEEDED`, with the row, the column
    /// and the offset of the fault.
    pub fn next_block(&mut self, max_rows: usize) -> Result<Option<Block>> {
        let start = self.at;
        let mut input = Input::new(&self.data[start..], start as u64);
        let mut block = Block::empty(self.fields.clone());
        while !input.rest().is_empty()
            && block.rows < max_rows.max(1)
            && input.consumed() < MAX_BLOCK_INPUT
            && input.uncovered_filler() < FILLER_ALLOWANCE / 2
        {
            match self.read_row(&mut block.columns, &mut input) {
                Ok(()) => block.rows += 1,
                Err(error) if block.rows == 0 => return Err(error),
                Err(_) => break,
            }
            self.at = start + input.consumed();
            self.rows_read += 1;
        }
        block.truncate(block.rows);
        Ok((block.rows > 0).then_some(block))
    }

    fn read_row(&self, columns: &mut [Column], input: &mut Input<'_>) -> Result<()> {
        for (field, column) in self.fields.iter().zip(columns) {
            let start = input.offset();
            read_value(&field.ty, column, input).map_err(|error| {
                let offset = error.offset().unwrap_or(start);
                in_cell(error.at(offset), self.rows_read, &field.name)
            })?;
        }
        if input.offset() == self.offset() {
            let error = input.corrupt("bytes are left, but the columns take none");
            return Err(in_row(error, self.rows_read));
        }
        Ok(())
    }
}

fn read_value(ty: &Type, column: &mut Column, input: &mut Input<'_>) -> Result<()> {
    match ty.plain() {
        Type::Scalar(scalar) => read_scalar(scalar, column, input),
        ty => input.nested(|input| read_container(ty, column, input)),
    }
}

fn read_scalar(scalar: &Scalar, column: &mut Column, input: &mut Input<'_>) -> Result<()> {
    let start = input.offset();
    let stored = match scalar.width() {
        _ if *scalar == Scalar::Nothing => return Err(input.corrupt("Nothing has no values")),
        Some(width) => input.take(width)?,
        None => input.string()?,
    };
    match scalar {
        Scalar::Enum(members) => {
            members.index(scalar.stored_int(stored) as i16).map_err(|error| error.at(start))?;
        }
        Scalar::Bool if stored[0] > 1 => return Err(bad_flag("Bool", stored[0], input)),
        _ => {}
    }
    column.push_stored(stored)
}

fn bad_flag(family: &str, found: u8, input: &Input<'_>) -> Error {
    input.corrupt(format_args!("a {family} starts with 0 or 1, not {found}")).at(input.offset() - 1)
}

fn read_container(ty: &Type, column: &mut Column, input: &mut Input<'_>) -> Result<()> {
    match (ty, &mut *column) {
        (Type::Nullable(inner), Column::Nullable { nulls, values }) => match input.byte()? {
            0 => {
                nulls.push(0);
                read_value(inner, values, input)
            }
            1 => push_filler(ty, column, input),
            flag => Err(bad_flag("Nullable", flag, input)),
        },
        (Type::Array(item), Column::Array { offsets, items }) => {
            (0..input.varint()?).try_for_each(|_| read_value(item, items, input))?;
            push_offset(offsets, items.len())
        }
        (Type::Map(key, value), _) => {
            let (offsets, keys, values) = column.as_map_mut().ok_or_else(|| mismatch(ty))?;
            for _ in 0..input.varint()? {
                read_value(key, keys, input)?;
                read_value(value, values, input)?;
            }
            push_offset(offsets, keys.len())
        }
        (Type::Tuple { types, .. }, Column::Tuple(elements)) => {
            types.iter().zip(elements).try_for_each(|(ty, it)| read_value(ty, it, input))
        }
        (Type::Tuple { .. }, _) => push_filler(ty, column, input),
        (Type::Variant(types), Column::Variant(values)) => match usize::from(input.byte()?) {
            255 => push_filler(ty, column, input),
            member if member < types.len() => {
                read_value(&types[member], values.choose(member), input)
            }
            member => {
                let message =
                    format_args!("a value has type number {member} of only {}", types.len());
                Err(input.corrupt(message).at(input.offset() - 1))
            }
        },
        (Type::Dynamic { .. }, Column::Dynamic { types, values }) => {
            read_dynamic_value(types, values, input)
        }
        (Type::Json(json), _) => {
            if let Column::String { .. } = column {
                // The column starts as text, and so far it can hold only placeholders.
                let rows = column.len();
                *column = Column::json_paths(ty);
                (0..rows).try_for_each(|_| push_filler(ty, column, input))?;
            }
            let Column::Json { typed, others } = column else { return Err(mismatch(ty)) };
            read_json(json, typed, others, input)
        }
        _ => Err(mismatch(ty)),
    }
}

/// Adds a default for which the input has no bytes.
fn push_filler(ty: &Type, column: &mut Column, input: &mut Input<'_>) -> Result<()> {
    fn size(ty: &Type) -> usize {
        match ty {
            Type::Scalar(scalar) => scalar.width().unwrap_or(4),
            Type::Array(_) | Type::Map(..) | Type::Variant(_) => 8,
            _ => ty.children().into_iter().map(size).fold(4, usize::saturating_add),
        }
    }
    input.add_filler(size(ty))?;
    column.push_default(ty)
}

/// Reads a type and then a value of it.
pub(super) fn read_dynamic_value(
    types: &mut Vec<Type>,
    values: &mut Variant,
    input: &mut Input<'_>,
) -> Result<()> {
    let ty = read_type(input)?;
    if ty == Type::Scalar(Scalar::Nothing) {
        values.push_null();
        return Ok(());
    }
    let member = values.member_for(types, &ty)?;
    read_value(&ty, values.choose(member), input)
}

fn read_json(
    json: &JsonType,
    typed: &mut [Column],
    others: &mut Column,
    input: &mut Input<'_>,
) -> Result<()> {
    let Some((offsets, keys, Column::Dynamic { types, values })) = others.as_map_mut() else {
        return Err(mismatch(&"JSON"));
    };
    let mut is_given = vec![false; typed.len()];
    for _ in 0..input.varint()? {
        let path = input.string()?;
        match json.typed_paths.binary_search_by_key(&path, |typed| typed.0.as_bytes()) {
            Ok(at) if is_given[at] => return Err(input.corrupt("a JSON object repeats a path")),
            Ok(at) => {
                is_given[at] = true;
                read_value(&json.typed_paths[at].1, &mut typed[at], input)?;
            }
            Err(_) => {
                read_dynamic_value(types, values, input)?;
                match values.choices.last() {
                    Some(&Variant::NULL) => values.truncate(keys.len()),
                    _ => keys.push_stored(path)?,
                }
            }
        }
    }
    for at in (0..typed.len()).filter(|&at| !is_given[at]) {
        push_filler(&json.typed_paths[at].1, &mut typed[at], input)?;
    }
    push_offset(offsets, keys.len())
}
