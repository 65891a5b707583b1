//! Reading the data of one column. Every buffer is sized by bytes that have arrived.

use alloc::vec;
use alloc::vec::Vec;

use super::marks::{
    DICTIONARY_HAS_KEYS, DICTIONARY_IS_NEW, DICTIONARY_WIDTH, VARIANT_NULL, index_width,
};
use super::prefix::{DynamicLayout, Layout, read_layout};
use crate::Result;
use crate::clickhouse::rows::column::{Column, Variant, push_offset};
use crate::clickhouse::rows::input::Input;
use crate::clickhouse::rows::row_binary::read_dynamic_value;
use crate::clickhouse::rows::types::Type;

pub(super) fn read_column(
    ty: &Type,
    rows: usize,
    has_string_offsets: bool,
    input: &mut Input<'_>,
) -> Result<Column> {
    // A block without rows has no prefixes either.
    if rows == 0 {
        return Ok(Column::new(ty));
    }
    let mut layout = read_layout(ty, input)?;
    if has_string_offsets {
        layout.put_offsets_before_strings();
    }
    read(&layout, rows, input)
}

fn read(layout: &Layout<'_>, rows: usize, input: &mut Input<'_>) -> Result<Column> {
    Ok(match layout {
        &Layout::Fixed(width) => {
            Column::Fixed { width, bytes: input.take_values(rows, width)?.to_vec() }
        }
        Layout::String => read_strings(rows, input)?,
        Layout::StringAfterOffsets => {
            let offsets = read_offsets(rows, input)?;
            Column::String { bytes: input.take(offsets[rows] as usize)?.to_vec(), offsets }
        }
        Layout::Nullable(inner) => {
            let nulls = input.take(rows)?.iter().map(|&flag| u8::from(flag != 0)).collect();
            Column::Nullable { nulls, values: read(inner, rows, input)?.into() }
        }
        Layout::Array(item) => {
            let offsets = read_offsets(rows, input)?;
            let items = read(item, offsets[rows] as usize, input)?.into();
            Column::Array { offsets, items }
        }
        Layout::Tuple(elements) => Column::Tuple(read_each(elements, rows, input)?),
        Layout::Dictionary { keys, is_nullable } => {
            read_dictionary(keys, *is_nullable, rows, input)?
        }
        Layout::Variant(members) => {
            let (choices, counts) =
                read_choices(members.len(), 1, VARIANT_NULL.into(), rows, input)?;
            let members = members.iter().zip(counts).map(|(it, rows)| read(it, rows, input));
            Column::Variant(Variant::from_choices(choices, members.collect::<Result<_>>()?))
        }
        Layout::Dynamic(layout) => {
            let (types, values) = read_dynamic(layout, rows, input)?;
            Column::Dynamic { types, values }
        }
        Layout::Json { typed, paths, has_shared } => {
            let typed = read_each(typed, rows, input)?;
            Column::Json { typed, others: read_paths(paths, *has_shared, rows, input)?.into() }
        }
    })
}

fn read_each(layouts: &[Layout<'_>], rows: usize, input: &mut Input<'_>) -> Result<Vec<Column>> {
    layouts.iter().map(|layout| read(layout, rows, input)).collect()
}

fn read_strings(rows: usize, input: &mut Input<'_>) -> Result<Column> {
    // Measure first, so that a column that has not all arrived costs no copy.
    input.require(rows)?;
    let (mut again, mut len) = (input.clone(), 0);
    for _ in 0..rows {
        len += input.string()?.len();
    }
    let (mut offsets, mut bytes) = (Vec::with_capacity(rows + 1), Vec::with_capacity(len));
    offsets.push(0);
    for _ in 0..rows {
        bytes.extend_from_slice(again.string()?);
        push_offset(&mut offsets, bytes.len())?;
    }
    Ok(Column::String { offsets, bytes })
}

/// Reads unsigned numbers of `width` bytes. Those beyond `u32` become its maximum.
fn read_numbers(rows: usize, width: usize, input: &mut Input<'_>) -> Result<Vec<u32>> {
    fn widen<const N: usize>(bytes: &[u8]) -> Vec<u32> {
        let number = |chunk: &[u8; N]| {
            let mut wide = [0; 8];
            wide[..N].copy_from_slice(chunk);
            u64::from_le_bytes(wide).try_into().unwrap_or(u32::MAX)
        };
        bytes.as_chunks().0.iter().map(number).collect()
    }
    let bytes = input.take_values(rows, width)?;
    Ok(match width {
        1 => widen::<1>(bytes),
        2 => widen::<2>(bytes),
        4 => widen::<4>(bytes),
        _ => widen::<8>(bytes),
    })
}

fn read_offsets(rows: usize, input: &mut Input<'_>) -> Result<Vec<u32>> {
    let start = input.offset();
    let mut offsets = read_numbers(rows, 8, input)?;
    offsets.insert(0, 0);
    if !offsets.is_sorted() || offsets[rows] == u32::MAX {
        return Err(input.corrupt("the offsets of the arrays go backwards or too far").at(start));
    }
    Ok(offsets)
}

fn read_dictionary(
    keys: &Layout<'_>,
    is_nullable: bool,
    rows: usize,
    input: &mut Input<'_>,
) -> Result<Column> {
    let start = input.offset();
    let (values, indexes) = if rows == 0 {
        (read(keys, 0, input)?, Vec::new())
    } else {
        let flags = input.u64()?;
        let log_width = flags & DICTIONARY_WIDTH;
        if log_width > 3 || flags & !(DICTIONARY_WIDTH | DICTIONARY_IS_NEW) != DICTIONARY_HAS_KEYS {
            let message = format_args!("a dictionary has the unknown flags {flags:#x}");
            return Err(input.corrupt(message).at(start));
        }
        let values = read(keys, input.u64()?.try_into().unwrap_or(usize::MAX), input)?;
        if input.u64()? != rows as u64 {
            return Err(input.corrupt("a dictionary does not have one index for each row"));
        }
        (values, read_numbers(rows, 1 << log_width, input)?)
    };
    let len = values.len();
    if indexes.iter().max().is_some_and(|&index| index as usize >= len) {
        return Err(input.corrupt("an index points outside its dictionary").at(start));
    }
    let values = match is_nullable {
        true => {
            let nulls = (0..len).map(|index| u8::from(index == 0)).collect();
            Column::Nullable { nulls, values: values.into() }
        }
        false => values,
    };
    Ok(Column::Dictionary { indexes, values: values.into() })
}

/// Reads the member of each row, and counts the rows of each member.
fn read_choices(
    members: usize,
    width: usize,
    null: u32,
    rows: usize,
    input: &mut Input<'_>,
) -> Result<(Vec<u32>, Vec<usize>)> {
    let start = input.offset();
    let (mut choices, mut counts) = (read_numbers(rows, width, input)?, vec![0; members]);
    for choice in &mut choices {
        match counts.get_mut(*choice as usize) {
            Some(count) => *count += 1,
            None if *choice == null => *choice = Variant::NULL,
            None => {
                let message = format_args!("a value has type number {choice} of only {members}");
                return Err(input.corrupt(message).at(start));
            }
        }
    }
    Ok((choices, counts))
}

fn read_dynamic(
    layout: &DynamicLayout<'_>,
    rows: usize,
    input: &mut Input<'_>,
) -> Result<(Vec<Type>, Variant)> {
    let listed = layout.members.len();
    let (mut choices, mut counts) = match layout.shared {
        Some(_) => read_choices(listed + 1, 1, VARIANT_NULL.into(), rows, input)?,
        None => read_choices(listed, index_width(listed + 1), listed as u32, rows, input)?,
    };
    let shared_rows = layout.shared.map_or(0, |at| counts.remove(at));
    let (mut members, mut shared_types, mut shared) = (Vec::new(), Vec::new(), Variant::default());
    for index in 0..=listed {
        if layout.shared == Some(index) {
            let read =
                if layout.has_shared_offsets { read_shared_after_offsets } else { read_shared };
            read(&mut shared_types, &mut shared, shared_rows, input)?;
        }
        if let Some((member, &rows)) = layout.members.get(index).zip(counts.get(index)) {
            members.push(read(member, rows, input)?);
        }
    }
    // The types of the shared values become members like the others, after them.
    if let Some(at) = layout.shared {
        let mut shared_choices = shared.choices.into_iter();
        for choice in choices.iter_mut().filter(|choice| **choice != Variant::NULL) {
            if *choice as usize == at {
                let own = shared_choices.next().unwrap_or(Variant::NULL);
                *choice = own.saturating_add(listed as u32);
            } else if *choice as usize > at {
                *choice -= 1;
            }
        }
    }
    members.append(&mut shared.members);
    Ok(([layout.types.clone(), shared_types].concat(), Variant::from_choices(choices, members)))
}

/// Reads strings that each hold a type and a value in RowBinary.
fn read_shared(
    types: &mut Vec<Type>,
    values: &mut Variant,
    rows: usize,
    input: &mut Input<'_>,
) -> Result<()> {
    input.require(rows)?;
    (0..rows)
        .try_for_each(|_| input.inside_string(|input| read_dynamic_value(types, values, input)))
}

/// As [`read_shared`], for strings that come after all their offsets.
fn read_shared_after_offsets(
    types: &mut Vec<Type>,
    values: &mut Variant,
    rows: usize,
    input: &mut Input<'_>,
) -> Result<()> {
    let offsets = read_offsets(rows, input)?;
    let start = input.offset();
    offsets[1..].iter().try_for_each(|&end| {
        read_dynamic_value(types, values, input)?;
        match input.offset() - start == u64::from(end) {
            true => Ok(()),
            false => Err(input.corrupt("a Dynamic value is not as long as it declares")),
        }
    })
}

/// Reads a column for each listed path of a JSON column and then the shared paths, and joins them
/// into a map that has only the paths that each row uses.
fn read_paths(
    paths: &[(&[u8], DynamicLayout<'_>)],
    has_shared: bool,
    rows: usize,
    input: &mut Input<'_>,
) -> Result<Column> {
    let (mut types, mut members) = (Vec::new(), Vec::new());
    let mut adopt = |mut own_types: Vec<Type>, mut values: Variant| {
        let first = members.len() as u32;
        values.choices.iter_mut().for_each(|choice| *choice = choice.saturating_add(first));
        types.append(&mut own_types);
        members.append(&mut values.members);
        values.choices
    };
    let mut listed = Vec::new();
    for (path, layout) in paths {
        let (types, values) = read_dynamic(layout, rows, input)?;
        listed.push((*path, adopt(types, values)));
    }
    let (mut shared_offsets, mut shared_paths, mut shared) = (vec![], Column::strings(), vec![]);
    if has_shared {
        shared_offsets = read_offsets(rows, input)?;
        shared_paths = read_strings(shared_offsets[rows] as usize, input)?;
        let (mut types, mut values) = (Vec::new(), Variant::default());
        read_shared(&mut types, &mut values, shared_paths.len(), input)?;
        shared = adopt(types, values);
    } else if paths.is_empty() {
        input.add_filler(rows.saturating_mul(4))?;
    }

    let (mut offsets, mut keys, mut choices) = (vec![0], Column::strings(), Vec::new());
    for row in 0..rows {
        let entries =
            shared_offsets.get(row..row + 2).map_or(0..0, |it| it[0] as usize..it[1] as usize);
        let shared = entries.map(|at| (shared_paths.stored(at).unwrap_or_default(), shared[at]));
        for (path, choice) in listed.iter().map(|(path, it)| (*path, it[row])).chain(shared) {
            if choice != Variant::NULL {
                // A listed path is sent once but copied for each row. Count what is beyond the usual.
                input.add_filler(path.len().saturating_sub(256))?;
                keys.push_stored(path)?;
                choices.push(choice);
            }
        }
        push_offset(&mut offsets, choices.len())?;
    }
    let values = Variant::from_choices(choices, members);
    Ok(Column::map(offsets, keys, Column::Dynamic { types, values }))
}
