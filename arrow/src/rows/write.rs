//! Arrow's values into columns of any type. The rules for each scalar are the core's.

use std::ops::Range;

use tightwire::clickhouse::rows::{
    Column, Field, Scalar, Type, Variant, in_cell, misfit, push_offset,
};
use tightwire::{Error, ErrorCode, Result};

use super::bulk::{self, Step};
use super::copy::{copy_row, mismatch};
use super::json::{Lossy, check_object, to_json};
use super::source::{Meaning, Source, malformed};
use super::zones::Zones;
use super::{boxed, scalar};
use crate::checked::Cell;

/// Adds the values of arrays to columns.
pub struct Writer {
    zones: Zones,
}

type Fields = [(String, Source)];

impl Writer {
    /// A writer that reads naive times in `zones`.
    pub fn new(zones: Zones) -> Self {
        Self { zones }
    }

    /// Adds `rows` of `source` to a column that `Column::new` made for `field`. An error calls the
    /// first of them row `first_number`, and may leave some of them behind.
    ///
    /// # Errors
    /// `INVALID_ROW` for a value that the type cannot take, and `CORRUPT` for an array that breaks
    /// Arrow's rules.
    pub fn write(
        &mut self,
        field: &Field,
        column: &mut Column,
        source: &Source,
        rows: Range<usize>,
        first_number: u64,
    ) -> Result<()> {
        let start = rows.start;
        let placed =
            |(row, error)| in_cell(error, first_number + (row - start) as u64, &field.name);
        self.extend(&field.ty, column, source, rows).map_err(placed)
    }

    /// Adds each run of valid rows in bulk if it can. An error comes with its row.
    fn extend(
        &mut self,
        ty: &Type,
        column: &mut Column,
        source: &Source,
        rows: Range<usize>,
    ) -> std::result::Result<(), (usize, Error)> {
        if rows.end > source.data.len() {
            return Err((rows.start, malformed()));
        }
        let mut row = rows.start;
        while row < rows.end {
            let next_null =
                source.data.nulls().and_then(|nulls| (row..rows.end).find(|&it| nulls.is_null(it)));
            let (end, len) = (next_null.unwrap_or(rows.end), column.len());
            if row < end && self.extend_in_bulk(ty, column, source, row..end).is_some() {
                row = end;
            } else {
                column.truncate(len);
            }
            let singles = row..rows.end.min(end + 1);
            row = singles.end;
            for row in singles {
                self.push(ty, column, source, row).map_err(|error| (row, error))?;
            }
        }
        Ok(())
    }

    fn extend_in_bulk(
        &mut self,
        ty: &Type,
        column: &mut Column,
        source: &Source,
        rows: Range<usize>,
    ) -> Option<()> {
        let steps = bulk::extend(ty, column, source, rows, &self.zones)?;
        steps.into_iter().try_for_each(|Step { ty, column, source, rows }| {
            self.extend(ty, column, source, rows).ok()
        })
    }

    #[inline]
    fn push(&mut self, ty: &Type, column: &mut Column, source: &Source, row: usize) -> Result<()> {
        self.push_cell(ty, column, source, source.get(row)?)
    }

    fn push_cell(
        &mut self,
        ty: &Type,
        column: &mut Column,
        source: &Source,
        cell: Cell,
    ) -> Result<()> {
        let ty = ty.plain();
        match (ty, &mut *column, &source.meaning, cell) {
            (.., Cell::Null) if ty.takes_null() || ty.scalar() == Some(&Scalar::Nothing) => {
                column.push_default(ty)
            }
            (.., Cell::Null) => Err(misfit("null", ty)),
            (Type::Scalar(scalar), Column::Fixed { bytes, .. }, _, cell) => {
                scalar::push(scalar, source, cell, &mut self.zones, bytes)
            }
            (Type::Scalar(scalar), Column::String { offsets, bytes }, _, cell) => {
                scalar::push(scalar, source, cell, &mut self.zones, bytes)?;
                push_offset(offsets, bytes.len())
            }
            (Type::Nullable(inner), Column::Nullable { nulls, values }, _, cell) => {
                nulls.push(0);
                self.push_cell(inner, values, source, cell)
            }
            (
                Type::Array(item),
                Column::Array { offsets, items },
                Meaning::List(from) | Meaning::Map(from),
                Cell::List(_, rows),
            ) => {
                rows.into_iter().try_for_each(|row| self.push(item, items, from, row))?;
                push_offset(offsets, items.len())
            }
            (Type::Map(key, value), _, _, cell) => {
                self.push_map(ty, [key, value], column, source, cell)
            }
            (
                Type::Tuple { names: Some(names), types },
                Column::Tuple(elements),
                Meaning::Struct(fields),
                Cell::Struct(_, row),
            ) => self.push_by_name(ty, names.iter().zip(types).zip(elements), fields, row),
            (Type::Tuple { types, .. }, _, Meaning::Struct(fields), Cell::Struct(_, row)) => {
                self.push_in_order(ty, types, column, fields.iter().map(|field| (&field.1, row)))
            }
            (Type::Tuple { types, .. }, _, Meaning::List(from), Cell::List(_, rows)) => {
                self.push_in_order(ty, types, column, rows.map(|row| (&**from, row)))
            }
            (Type::Variant(members), Column::Variant(values), _, cell) => {
                self.push_variant(ty, members, values, source, cell)
            }
            (Type::Dynamic { .. }, Column::Dynamic { types, values }, _, cell) => {
                match unboxed(ty, source, &cell)? {
                    Some((own, _)) if own.takes_null() => Err(misfit(format_args!("a {own}"), ty)),
                    Some((own, value)) => {
                        let member = values.member_for(types, &own)?;
                        copy_row(&own, &value, 0, values.choose(member))
                    }
                    None => {
                        let own = source.own_type();
                        let member = values.member_for(types, &own)?;
                        self.push_cell(&own, values.choose(member), source, cell)
                    }
                }
            }
            (Type::Json(_), _, _, cell) => self.push_json(ty, column, source, cell),
            _ => Err(source.refused_by(ty)),
        }
    }

    fn push_map(
        &mut self,
        ty: &Type,
        [key, value]: [&Type; 2],
        column: &mut Column,
        source: &Source,
        cell: Cell,
    ) -> Result<()> {
        let (offsets, keys, values) = column.as_map_mut().ok_or_else(|| mismatch(ty))?;
        match (&source.meaning, cell) {
            (Meaning::Map(entries) | Meaning::List(entries), Cell::List(_, rows)) => {
                for row in rows {
                    let (Some(pairs), Cell::Struct(_, row)) =
                        (entries.as_pairs(), entries.get(row)?)
                    else {
                        return Err(misfit("an entry that is not a key and a value", ty));
                    };
                    self.push(key, keys, pairs[0], row)?;
                    self.push(value, values, pairs[1], row)?;
                }
            }
            (Meaning::Struct(fields), Cell::Struct(_, row)) => {
                let text = Source::of_text();
                for (name, field) in fields {
                    self.push_cell(key, keys, text, Cell::Bytes(name.as_bytes()))?;
                    self.push(value, values, field, row)?;
                }
            }
            _ => return Err(source.refused_by(ty)),
        }
        push_offset(offsets, keys.len())
    }

    /// An element that the struct lacks gets its type's default.
    fn push_by_name<'a>(
        &mut self,
        ty: &Type,
        elements: impl Iterator<Item = ((&'a String, &'a Type), &'a mut Column)>,
        fields: &Fields,
        row: usize,
    ) -> Result<()> {
        let mut unused: Vec<_> = fields.iter().collect();
        for ((name, ty), element) in elements {
            match unused.iter().position(|field| field.0 == *name) {
                Some(at) => self.push(ty, element, &unused.remove(at).1, row)?,
                None => element.push_default(ty)?,
            }
        }
        unused
            .first()
            .map_or(Ok(()), |(name, _)| Err(misfit(format_args!("the field {name:?}"), ty)))
    }

    fn push_in_order<'a>(
        &mut self,
        ty: &Type,
        types: &[Type],
        column: &mut Column,
        cells: impl ExactSizeIterator<Item = (&'a Source, usize)>,
    ) -> Result<()> {
        match column {
            _ if cells.len() != types.len() => {
                Err(misfit(format_args!("{} values", cells.len()), ty))
            }
            Column::Tuple(elements) => (types.iter().zip(elements).zip(cells))
                .try_for_each(|((ty, element), (source, row))| self.push(ty, element, source, row)),
            empty => empty.push_default(ty),
        }
    }

    fn push_variant(
        &mut self,
        ty: &Type,
        members: &[Type],
        values: &mut Variant,
        source: &Source,
        cell: Cell,
    ) -> Result<()> {
        // A read gives a struct with a field for each member, named after its type.
        if let (Some(types), Meaning::Struct(fields), Cell::Struct(_, row)) =
            (source.member_types(), &source.meaning, &cell)
            && types.iter().any(|own| members.contains(own))
        {
            let mut set = types
                .iter()
                .zip(fields)
                .filter(|(_, field)| !matches!(field.1.get(*row), Ok(Cell::Null)));
            match (set.next(), set.next()) {
                (None, _) => values.push_null(),
                (Some((own, (_, field))), None) => {
                    let member = members.iter().position(|member| member == own);
                    let member = member.ok_or_else(|| misfit(format_args!("a {own}"), ty))?;
                    self.push(own, values.choose(member), field, *row)?;
                }
                _ => return Err(misfit("values for two of its members", ty)),
            }
            return Ok(());
        }
        let (rows, mut first_error) = (values.choices.len(), None);
        for member in source.kind().candidates(members) {
            match self.push_cell(&members[member], values.choose(member), source, cell.clone()) {
                Err(error) if error.code() == ErrorCode::InvalidRow => {
                    first_error.get_or_insert(error)
                }
                result => return result,
            };
            values.truncate(rows);
        }
        Err(first_error.unwrap_or_else(|| source.refused_by(ty)))
    }

    /// Sends an object as text, so that the server gives its paths the types that JSONEachRow would.
    fn push_json(
        &mut self,
        ty: &Type,
        column: &mut Column,
        source: &Source,
        cell: Cell,
    ) -> Result<()> {
        let text = match (unboxed(ty, source, &cell)?, &source.meaning, cell) {
            (Some((own, value)), ..) if own == *ty => return copy_row(ty, &value, 0, column),
            (Some((own, value)), ..) => to_json(&own, &value, 0, Lossy::Refuse)?.into_bytes(),
            (_, _, Cell::Bytes(text)) => text.to_vec(),
            (_, Meaning::Struct(_) | Meaning::Map(_), cell) => {
                let own = source.own_type();
                let mut value = Column::new(&own);
                self.push_cell(&own, &mut value, source, cell)?;
                to_json(&own, &value, 0, Lossy::Refuse)?.into_bytes()
            }
            _ => return Err(source.refused_by(ty)),
        };
        check_object(ty, &text)?;
        let Column::String { offsets, bytes } = column else {
            return Err(misfit("both exact values and text in one insert", ty));
        };
        bytes.extend_from_slice(&text);
        push_offset(offsets, bytes.len())
    }
}

/// The value in a cell of the struct that `boxed` describes, or `None` for any other cell.
fn unboxed(ty: &Type, source: &Source, cell: &Cell) -> Result<Option<(Type, Column)>> {
    let (Meaning::Struct(fields), &Cell::Struct(_, row)) = (&source.meaning, cell) else {
        return Ok(None);
    };
    if !fields.iter().map(|field| &field.0).eq(boxed::NAMES) {
        return Ok(None);
    }
    let part = |at: usize| match fields[at].1.get(row)? {
        Cell::Bytes(bytes) => Ok(bytes),
        _ => Err(source.refused_by(ty)),
    };
    boxed::unpack([part(0)?, part(1)?, part(2)?], ty).map(Some)
}
