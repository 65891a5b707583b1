//! Adds many rows at once where an array's layout is close to the column's.
//!
//! Nothing here reports a fault. `None` sends the rows to the writer of single values, which knows
//! every conversion and can name the row.

use std::ops::Range;

use arrow_buffer::ArrowNativeType;
use arrow_data::ArrayData;
use arrow_schema::DataType;
use tightwire::clickhouse::rows::{Column, Scalar, Type};

use super::source::{Meaning, Source};
use super::zones::Zones;
use crate::checked::fixed_width;

/// Items that the caller has yet to add, after the offsets of their arrays or maps were added.
pub(super) struct Step<'a> {
    pub ty: &'a Type,
    pub column: &'a mut Column,
    pub source: &'a Source,
    pub rows: Range<usize>,
}

/// Adds rows that are not null. After `None`, the caller truncates the column.
pub(super) fn extend<'a>(
    ty: &'a Type,
    column: &'a mut Column,
    source: &'a Source,
    rows: Range<usize>,
    zones: &Zones,
) -> Option<Vec<Step<'a>>> {
    let data = &source.data;
    match (ty.plain(), column, &source.meaning) {
        (Type::Nullable(inner), Column::Nullable { nulls, values }, _) => {
            nulls.resize(nulls.len() + rows.len(), 0);
            extend(inner, values, source, rows, zones)
        }
        (Type::Scalar(scalar), Column::Fixed { bytes, .. }, meaning) => {
            let width = fixed_width(data.data_type())?;
            let slots = (data.offset() + rows.start) * width..(data.offset() + rows.end) * width;
            let is_utc = zones.is_utc(scalar.zone());
            fixed(scalar, meaning, is_utc, width, data.buffers().first()?.get(slots)?, bytes)?;
            Some(Vec::new())
        }
        (Type::Scalar(_), Column::String { offsets, bytes }, Meaning::Text | Meaning::Bytes) => {
            let span = extend_offsets(offsets, data, rows)?;
            bytes.extend_from_slice(data.buffers().get(1)?.get(span)?);
            Some(Vec::new())
        }
        (Type::Array(item), Column::Array { offsets, items }, Meaning::List(from)) => {
            let span = extend_offsets(offsets, data, rows)?;
            Some(vec![Step { ty: item, column: items, source: from, rows: span }])
        }
        (Type::Map(key, value), column, Meaning::Map(entries) | Meaning::List(entries)) => {
            let ([from_keys, from_values], (offsets, keys, values)) =
                (entries.as_pairs()?, column.as_map_mut()?);
            let (span, entries) = (extend_offsets(offsets, data, rows)?, &entries.data);
            let is_plain =
                matches!(entries.data_type(), DataType::Struct(_)) && entries.null_count() == 0;
            (is_plain && span.end <= entries.len()).then_some(())?;
            let slots = entries.offset() + span.start..entries.offset() + span.end;
            Some(vec![
                Step { ty: key, column: keys, source: from_keys, rows: slots.clone() },
                Step { ty: value, column: values, source: from_values, rows: slots },
            ])
        }
        _ => None,
    }
}

/// Continues `offsets` with those of `rows`, and returns the bytes or items that they cover.
fn extend_offsets(
    offsets: &mut Vec<u32>,
    data: &ArrayData,
    rows: Range<usize>,
) -> Option<Range<usize>> {
    fn extend<T: ArrowNativeType>(offsets: &mut Vec<u32>, ends: &[T]) -> Option<Range<usize>> {
        let (start, end, base) =
            (ends.first()?.to_usize()?, ends.last()?.to_usize()?, *offsets.last()?);
        ends.is_sorted().then_some(())?;
        base.checked_add((end - start).try_into().ok()?)?;
        offsets.extend(ends[1..].iter().map(|end| base + (end.as_usize() - start) as u32));
        Some(start..end)
    }
    use DataType as T;
    let (buffer, slots) =
        (data.buffers().first()?, data.offset() + rows.start..=data.offset() + rows.end);
    match data.data_type() {
        T::Utf8 | T::Binary | T::List(_) | T::Map(..) => {
            extend(offsets, buffer.typed_data::<i32>().get(slots)?)
        }
        T::LargeUtf8 | T::LargeBinary | T::LargeList(_) => {
            extend(offsets, buffer.typed_data::<i64>().get(slots)?)
        }
        _ => None,
    }
}

fn fixed(
    scalar: &Scalar,
    meaning: &Meaning,
    is_utc: bool,
    width: usize,
    from: &[u8],
    out: &mut Vec<u8>,
) -> Option<()> {
    let words = || from.as_chunks().0.iter().map(|&word| i64::from_le_bytes(word));
    match (scalar, meaning) {
        (&Scalar::Int { bytes, signed }, &Meaning::Int { bytes: own, signed: own_sign })
            if (bytes, signed) == (own, own_sign) =>
        {
            out.extend_from_slice(from);
        }
        (Scalar::Float32 | Scalar::Float64, Meaning::Float { .. })
        | (Scalar::FixedString(_), Meaning::Bytes)
            if scalar.width() == Some(width) =>
        {
            out.extend_from_slice(from);
        }
        (Scalar::Uuid, Meaning::Uuid | Meaning::Bytes) if width == size_of::<u128>() => {
            out.extend(words().flat_map(i64::to_be_bytes));
        }
        // Most producers count in 64 bits, whatever the table has.
        (Scalar::Int { .. }, Meaning::Int { bytes: 8, signed: true }) => {
            narrow(scalar, words(), out)?
        }
        (
            Scalar::DateTime { .. } | Scalar::DateTime64 { .. },
            &Meaning::Instant { scale, is_naive },
        ) if is_utc || !is_naive => match 10_i64.pow(scale.checked_sub(scalar.scale())?.into()) {
            1 => narrow(scalar, words(), out)?,
            divisor => narrow(scalar, words().map(|ticks| ticks.div_euclid(divisor)), out)?,
        },
        _ => return None,
    }
    Some(())
}

/// Appends stored integers, unless one is out of range.
fn narrow(
    scalar: &Scalar,
    values: impl Iterator<Item = i64> + Clone,
    out: &mut Vec<u8>,
) -> Option<()> {
    let clamped = |bound: &i128| (*bound).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
    let range = scalar.range().map(|range| clamped(range.start())..=clamped(range.end()))?;
    values.clone().all(|value| range.contains(&value)).then_some(())?;
    match scalar.width()? {
        1 => out.extend(values.map(|value| value as u8)),
        2 => out.extend(values.flat_map(|value| (value as u16).to_le_bytes())),
        4 => out.extend(values.flat_map(|value| (value as u32).to_le_bytes())),
        8 => out.extend(values.flat_map(i64::to_le_bytes)),
        _ => return None,
    }
    Some(())
}
