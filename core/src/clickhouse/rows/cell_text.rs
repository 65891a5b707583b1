//! One value as text for people.

use alloc::string::String;
use core::fmt::{self, Write};

use super::column::{Column, Variant};
use super::quote;
use super::types::{Scalar, Type};

pub(super) fn cell_text(ty: &Type, column: &Column, row: usize, max_len: usize) -> String {
    let mut shown = Shown { text: String::new(), max_len, is_nested: false };
    if shown.value(ty, column, row).is_err() {
        shown.text.push('…');
    }
    shown.text
}

/// Fails once it is full, which ends the walk over a huge value early.
struct Shown {
    text: String,
    max_len: usize,
    /// Inside an array or the like, text is quoted.
    is_nested: bool,
}

impl Write for Shown {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = self.max_len - self.text.len();
        let len = (0..=room.min(text.len())).rfind(|&len| text.is_char_boundary(len)).unwrap_or(0);
        self.text.push_str(&text[..len]);
        if len == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

impl Shown {
    fn value(&mut self, ty: &Type, column: &Column, row: usize) -> fmt::Result {
        let items = |offsets: &[u32]| offsets[row] as usize..offsets[row + 1] as usize;
        match (ty.plain(), column) {
            (_, Column::Dictionary { indexes, values }) => {
                self.value(ty, values, indexes[row] as usize)
            }
            (Type::Scalar(scalar), _) => {
                self.scalar(scalar, column.stored(row).unwrap_or_default())
            }
            (Type::Nullable(inner), Column::Nullable { nulls, values }) if nulls[row] == 0 => {
                self.value(inner, values, row)
            }
            (Type::Array(item), Column::Array { offsets, items: all }) => {
                self.list("[]", items(offsets), |shown, at| shown.value(item, all, at))
            }
            (Type::Map(key, value), _) => {
                let (offsets, keys, values) = column.as_map().ok_or(fmt::Error)?;
                self.list("{}", items(offsets), |shown, at| {
                    shown.entry(key, keys, value, values, at)
                })
            }
            (Type::Tuple { types, .. }, Column::Tuple(elements)) => {
                self.list("()", 0..types.len(), |shown, at| {
                    shown.value(&types[at], &elements[at], row)
                })
            }
            (Type::Tuple { .. }, _) => self.write_str("()"),
            (Type::Variant(types), Column::Variant(values))
            | (_, Column::Dynamic { types, values }) => self.member(types, values, row),
            (Type::Json(json), Column::Json { typed, others }) => {
                let (offsets, keys, values) = others.as_map().ok_or(fmt::Error)?;
                let (key, value) = (Scalar::String.into(), Type::Dynamic { max_types: None });
                let entries = items(offsets);
                self.list("{}", 0..typed.len() + entries.len(), |shown, at| {
                    let Some((path, ty)) = json.typed_paths.get(at) else {
                        let at = entries.start + at - typed.len();
                        return shown.entry(&key, keys, &value, values, at);
                    };
                    write!(shown, "{}:", quote::string(path))?;
                    shown.value(ty, &typed[at], row)
                })
            }
            (Type::Json(_), _) => self.bytes(column.stored(row).unwrap_or_default()),
            _ => self.write_str("NULL"),
        }
    }

    fn member(&mut self, types: &[Type], values: &Variant, row: usize) -> fmt::Result {
        match values.get(row) {
            Some((member, position)) => {
                self.value(&types[member], &values.members[member], position)
            }
            None => self.write_str("NULL"),
        }
    }

    fn entry(
        &mut self,
        key: &Type,
        keys: &Column,
        value: &Type,
        values: &Column,
        at: usize,
    ) -> fmt::Result {
        self.value(key, keys, at)?;
        self.write_char(':')?;
        self.value(value, values, at)
    }

    fn list(
        &mut self,
        brackets: &str,
        items: core::ops::Range<usize>,
        mut item: impl FnMut(&mut Self, usize) -> fmt::Result,
    ) -> fmt::Result {
        self.is_nested = true;
        self.write_str(&brackets[..1])?;
        for at in items.clone() {
            self.write_str(if at == items.start { "" } else { "," })?;
            item(self, at)?;
        }
        self.write_str(&brackets[1..])
    }

    fn scalar(&mut self, scalar: &Scalar, stored: &[u8]) -> fmt::Result {
        use Scalar::{BFloat16, Bool, Decimal, Float32, Float64, Int, Nothing};
        let is_bare = matches!(
            scalar,
            Int { .. } | BFloat16 | Float32 | Float64 | Bool | Decimal { .. } | Nothing
        );
        let mark = if self.is_nested && !is_bare { "'" } else { "" };
        self.write_str(mark)?;
        match scalar {
            Scalar::String | Scalar::FixedString(_) => self.bytes(stored)?,
            Scalar::DateTime { .. } | Scalar::DateTime64 { .. } => {
                self.write_str(&scalar.text(stored).replace('T', " "))?;
            }
            _ => self.bytes(scalar.text(stored).as_bytes())?,
        }
        self.write_str(mark)
    }

    /// Escapes control characters, and bytes that are not UTF-8.
    fn bytes(&mut self, bytes: &[u8]) -> fmt::Result {
        // Four bytes beyond the room are enough to finish a character and to overflow.
        for chunk in bytes[..bytes.len().min(self.max_len.saturating_add(4))].utf8_chunks() {
            for c in chunk.valid().chars() {
                match c {
                    '\'' | '\\' if self.is_nested => write!(self, "\\{c}")?,
                    _ if c.is_control() => write!(self, "{}", c.escape_debug())?,
                    _ => self.write_char(c)?,
                }
            }
            chunk.invalid().iter().try_for_each(|byte| write!(self, "\\x{byte:02X}"))?;
        }
        Ok(())
    }
}
