//! Writing Native blocks.

use alloc::collections::BTreeMap;
use alloc::string::ToString;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::marks::{
    DICTIONARY_HAS_KEYS, DICTIONARY_IS_NEW, DICTIONARY_VERSION, FLATTENED, JSON_AS_TEXT,
    VARIANT_BASIC, VARIANT_NULL, index_width,
};
use crate::Result;
use crate::clickhouse::rows::block::Block;
use crate::clickhouse::rows::column::{Column, Variant, mismatch};
use crate::clickhouse::rows::types::Type;

type HashMap<K, V> = hashbrown::HashMap<K, V, foldhash::fast::RandomState>;

impl Block {
    /// Appends the block to `out` in the format Native.
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` if a column is not of its field's type.
    pub fn write_native(&self, out: &mut Vec<u8>) -> Result<()> {
        write_block(self, 0..self.rows, &[], out)
    }
}

/// Writes some rows of a valid block, without the columns in `left_out`.
pub(in crate::clickhouse::rows) fn write_block(
    block: &Block,
    rows: Range<usize>,
    left_out: &[usize],
    out: &mut Vec<u8>,
) -> Result<()> {
    let columns = block.fields.iter().zip(&block.columns).enumerate();
    let columns = columns.filter(|(index, _)| !left_out.contains(index));
    put_varint(columns.clone().count(), out);
    put_varint(rows.len(), out);
    let rows = Rows(vec![rows]);
    for (_, (field, column)) in columns {
        put_string(field.name.as_bytes(), out);
        put_string(field.ty.to_string().as_bytes(), out);
        if rows.len() > 0 {
            let start = out.len();
            let mut writer = Writer { prefix: Vec::new(), data: out };
            writer.column(&field.ty, column, &rows)?;
            let prefix = writer.prefix;
            out.splice(start..start, prefix);
        }
    }
    Ok(())
}

/// The rows of a column that are to be written, as runs.
#[derive(Clone, Default)]
struct Rows(Vec<Range<usize>>);

impl Rows {
    fn len(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().cloned().flatten()
    }

    fn push(&mut self, row: usize) {
        match self.0.last_mut() {
            Some(run) if run.end == row => run.end += 1,
            _ => self.0.push(row..row + 1),
        }
    }

    /// The items of the arrays in these rows.
    fn items(&self, offsets: &[u32]) -> Self {
        Self(
            self.0
                .iter()
                .map(|run| offsets[run.start] as usize..offsets[run.end] as usize)
                .collect(),
        )
    }
}

/// Gathers a column's prefix and its data in one pass over its type.
struct Writer<'a> {
    prefix: Vec<u8>,
    data: &'a mut Vec<u8>,
}

impl Writer<'_> {
    fn column(&mut self, ty: &Type, column: &Column, rows: &Rows) -> Result<()> {
        match (ty, column) {
            (Type::Alias { inner, .. }, _) => self.column(inner, column, rows)?,
            (Type::LowCardinality(inner), _) => self.dictionary(inner, column, rows)?,
            // An empty tuple has the digit zero in place of a value.
            (Type::Tuple { .. }, Column::Fixed { .. }) => {
                self.data.resize(self.data.len() + rows.len(), b'0');
            }
            (_, Column::Fixed { width, bytes }) => self.copy(bytes, *width, rows),
            (_, Column::String { offsets, bytes }) => {
                if let Type::Json(_) = ty {
                    self.prefix.extend(JSON_AS_TEXT.to_le_bytes());
                }
                for ends in rows.0.iter().flat_map(|run| offsets[run.start..=run.end].windows(2)) {
                    put_string(&bytes[ends[0] as usize..ends[1] as usize], self.data);
                }
            }
            (Type::Nullable(inner), Column::Nullable { nulls, values }) => {
                self.copy(nulls, 1, rows);
                self.column(inner, values, rows)?;
            }
            (Type::Array(item), Column::Array { offsets, items }) => {
                self.offsets(offsets, rows);
                self.column(item, items, &rows.items(offsets))?;
            }
            (Type::Map(key, value), _) => {
                let (offsets, keys, values) = column.as_map().ok_or_else(|| mismatch(ty))?;
                self.offsets(offsets, rows);
                self.column(key, keys, &rows.items(offsets))?;
                self.column(value, values, &rows.items(offsets))?;
            }
            (Type::Tuple { types, .. }, Column::Tuple(elements)) => {
                types.iter().zip(elements).try_for_each(|(ty, it)| self.column(ty, it, rows))?;
            }
            (Type::Variant(types), Column::Variant(values)) => self.variant(types, values, rows)?,
            (Type::Dynamic { .. }, Column::Dynamic { types, values }) => {
                self.dynamic(types, values, rows.iter().map(Some))?;
            }
            (Type::Json(_), Column::Json { typed, others }) => {
                self.json(ty, typed, others, rows)?
            }
            _ => return Err(mismatch(ty)),
        }
        Ok(())
    }

    fn copy(&mut self, bytes: &[u8], width: usize, rows: &Rows) {
        for run in &rows.0 {
            self.data.extend_from_slice(&bytes[run.start * width..run.end * width]);
        }
    }

    fn offsets(&mut self, offsets: &[u32], rows: &Rows) {
        let mut end = 0;
        for ends in rows.0.iter().flat_map(|run| offsets[run.start..=run.end].windows(2)) {
            end += u64::from(ends[1] - ends[0]);
            self.data.extend_from_slice(&end.to_le_bytes());
        }
    }

    fn indexes(&mut self, indexes: &[u32], count: usize) {
        match index_width(count) {
            1 => self.data.extend(indexes.iter().map(|&index| index as u8)),
            2 => self.data.extend(indexes.iter().flat_map(|&index| (index as u16).to_le_bytes())),
            _ => self.data.extend(indexes.iter().flat_map(|index| index.to_le_bytes())),
        }
    }

    fn dictionary(&mut self, inner: &Type, column: &Column, rows: &Rows) -> Result<()> {
        self.prefix.extend(DICTIONARY_VERSION.to_le_bytes());
        if rows.len() == 0 {
            return Ok(());
        }
        // A dictionary starts with a placeholder for NULL, if the type has it, and then the default.
        let width = inner.scalar().ok_or_else(|| mismatch(inner))?.width();
        let default = vec![0; width.unwrap_or(0)];
        let mut keys = vec![&default[..]; 1 + usize::from(inner.takes_null())];
        let mut known = HashMap::default();
        known.insert(&default[..], keys.len() as u32 - 1);
        let mut index_of = |key| match key {
            None => 0,
            Some(key) => *known.entry(key).or_insert_with(|| {
                keys.push(key);
                keys.len() as u32 - 1
            }),
        };
        let mut indexes = Vec::with_capacity(rows.len());
        match column {
            Column::Dictionary { indexes: old, values } if values.len() <= rows.len() => {
                let mut new = vec![None; values.len()];
                indexes.extend(
                    rows.iter()
                        .map(|row| old[row] as usize)
                        .map(|old| *new[old].get_or_insert_with(|| index_of(values.stored(old)))),
                );
            }
            _ => indexes.extend(rows.iter().map(|row| index_of(column.stored(row)))),
        }

        let log_width = u64::from(index_width(keys.len()).ilog2());
        self.data.extend((DICTIONARY_HAS_KEYS | DICTIONARY_IS_NEW | log_width).to_le_bytes());
        self.data.extend((keys.len() as u64).to_le_bytes());
        for key in &keys {
            match width {
                Some(_) => self.data.extend_from_slice(key),
                None => put_string(key, self.data),
            }
        }
        self.data.extend((indexes.len() as u64).to_le_bytes());
        self.indexes(&indexes, keys.len());
        Ok(())
    }

    fn variant(&mut self, types: &[Type], values: &Variant, rows: &Rows) -> Result<()> {
        self.prefix.extend(VARIANT_BASIC.to_le_bytes());
        let mut member_rows = vec![Rows::default(); types.len()];
        for row in rows.iter() {
            self.data.push(values.get(row).map_or(VARIANT_NULL, |(member, position)| {
                member_rows[member].push(position);
                member as u8
            }));
        }
        let mut members = types.iter().zip(&values.members).zip(&member_rows);
        members.try_for_each(|((ty, member), rows)| self.column(ty, member, rows))
    }

    /// Writes the flattened form, which holds any number of types. A row of `None` is NULL.
    fn dynamic(
        &mut self,
        types: &[Type],
        values: &Variant,
        rows: impl Iterator<Item = Option<usize>>,
    ) -> Result<()> {
        let cells: Vec<_> = rows.map(|row| values.get(row?)).collect();
        let mut used = BTreeMap::<usize, Rows>::new();
        for &(member, position) in cells.iter().flatten() {
            used.entry(member).or_default().push(position);
        }
        self.prefix.extend(FLATTENED.to_le_bytes());
        put_varint(used.len(), &mut self.prefix);
        for &member in used.keys() {
            put_string(types[member].to_string().as_bytes(), &mut self.prefix);
        }
        let order: Vec<usize> = used.keys().copied().collect();
        let index = |cell: &Option<(usize, usize)>| {
            cell.map_or(order.len(), |(member, _)| order.partition_point(|&it| it < member)) as u32
        };
        self.indexes(&cells.iter().map(index).collect::<Vec<_>>(), order.len() + 1);
        used.iter().try_for_each(|(&at, rows)| self.column(&types[at], &values.members[at], rows))
    }

    fn json(&mut self, ty: &Type, typed: &[Column], others: &Column, rows: &Rows) -> Result<()> {
        let Some((offsets, keys, Column::Dynamic { types, values })) = others.as_map() else {
            return Err(mismatch(ty));
        };
        // For each path, the entry of `others` that each row has for it.
        let mut paths = BTreeMap::<&[u8], BTreeMap<usize, usize>>::new();
        for row in rows.iter() {
            for entry in offsets[row] as usize..offsets[row + 1] as usize {
                paths.entry(keys.stored(entry).unwrap_or_default()).or_default().insert(row, entry);
            }
        }
        self.prefix.extend(FLATTENED.to_le_bytes());
        put_varint(paths.len(), &mut self.prefix);
        paths.keys().for_each(|path| put_string(path, &mut self.prefix));
        ty.children().into_iter().zip(typed).try_for_each(|(ty, it)| self.column(ty, it, rows))?;
        paths.values().try_for_each(|entries| {
            self.dynamic(types, values, rows.iter().map(|row| entries.get(&row).copied()))
        })
    }
}

#[inline]
fn put_varint(mut value: usize, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline]
fn put_string(bytes: &[u8], out: &mut Vec<u8>) {
    put_varint(bytes.len(), out);
    out.extend_from_slice(bytes);
}
