//! Copies single rows from one column to another of the same type.

use std::ops::Range;

use tightwire::clickhouse::rows::{Column, Scalar, Type, misfit, push_offset};
use tightwire::{Error, Result};

pub(super) const STRING: &Type = &Type::Scalar(Scalar::String);
pub(super) const DYNAMIC: &Type = &Type::Dynamic { max_types: None };

/// The items of one row of an array or a map.
pub(super) fn span(offsets: &[u32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

pub(super) fn mismatch(ty: &Type) -> Error {
    Error::invalid_argument(format_args!("the buffers are not a column of {ty}"))
}

/// A plain column of these rows, with the type's default for each `None`.
pub(super) fn take(
    ty: &Type,
    from: &Column,
    rows: impl Iterator<Item = Option<usize>>,
) -> Result<Column> {
    let mut to = Column::new(ty);
    for row in rows {
        match row {
            Some(row) => copy_row(ty, from, row, &mut to)?,
            None => to.push_default(ty)?,
        }
    }
    Ok(to)
}

pub(super) fn copy_row(ty: &Type, from: &Column, row: usize, to: &mut Column) -> Result<()> {
    match (ty.plain(), from, &mut *to) {
        (_, Column::Dictionary { indexes, values }, _) => {
            copy_row(ty, values, indexes[row] as usize, to)
        }
        (_, Column::Fixed { .. }, Column::Fixed { bytes, .. }) => {
            bytes.extend_from_slice(from.stored(row).unwrap_or_default());
            Ok(())
        }
        (_, Column::String { .. }, Column::String { offsets, bytes }) => {
            bytes.extend_from_slice(from.stored(row).unwrap_or_default());
            push_offset(offsets, bytes.len())
        }
        (_, Column::Nullable { nulls, .. }, _) if nulls[row] != 0 => to.push_default(ty),
        (
            Type::Nullable(inner),
            Column::Nullable { values: from, .. },
            Column::Nullable { nulls, values },
        ) => {
            nulls.push(0);
            copy_row(inner, from, row, values)
        }
        (
            Type::Array(item),
            Column::Array { offsets: ends, items: from },
            Column::Array { offsets, items },
        ) => {
            span(ends, row).try_for_each(|at| copy_row(item, from, at, items))?;
            push_offset(offsets, items.len())
        }
        (Type::Map(key, value), ..) => copy_map([key, value], from, row, to),
        (Type::Tuple { .. }, Column::Tuple(from), Column::Tuple(to)) => {
            copy_each(ty, from, row, to)
        }
        (Type::Variant(types), Column::Variant(from), Column::Variant(values)) => {
            match from.get(row) {
                Some((member, at)) => {
                    copy_row(&types[member], &from.members[member], at, values.choose(member))
                }
                None => to.push_default(ty),
            }
        }
        (_, Column::Dynamic { types: own, values: from }, Column::Dynamic { types, values }) => {
            let Some((member, at)) = from.get(row) else { return to.push_default(ty) };
            let chosen = values.member_for(types, &own[member])?;
            copy_row(&own[member], &from.members[member], at, values.choose(chosen))
        }
        (_, Column::Json { typed: from_typed, others: from }, Column::Json { typed, others }) => {
            copy_each(ty, from_typed, row, typed)?;
            copy_map([STRING, DYNAMIC], from, row, others)
        }
        // A new JSON column holds text. It can change to paths while it has only empty objects.
        (Type::Json(_), Column::Json { .. }, Column::String { .. }) => {
            let rows = to.len();
            if (0..rows).any(|row| to.stored(row) != Some(b"{}")) {
                return Err(misfit("both exact values and text in one insert", ty));
            }
            *to = Column::json_paths(ty);
            (0..rows).try_for_each(|_| to.push_default(ty))?;
            copy_row(ty, from, row, to)
        }
        _ => Err(mismatch(ty)),
    }
}

fn copy_each(ty: &Type, from: &[Column], row: usize, to: &mut [Column]) -> Result<()> {
    let mut parts = ty.plain().children().into_iter().zip(from).zip(to);
    parts.try_for_each(|((ty, from), to)| copy_row(ty, from, row, to))
}

fn copy_map([key, value]: [&Type; 2], from: &Column, row: usize, to: &mut Column) -> Result<()> {
    let maps = from.as_map().zip(to.as_map_mut()).ok_or_else(|| mismatch(key))?;
    let ((ends, from_keys, from_values), (offsets, keys, values)) = maps;
    for at in span(ends, row) {
        copy_row(key, from_keys, at, keys)?;
        copy_row(value, from_values, at, values)?;
    }
    push_offset(offsets, keys.len())
}
