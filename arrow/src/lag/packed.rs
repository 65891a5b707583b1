//! A value as plain bytes.
//!
//! A fixed-width value or a string is its own bytes, and a boolean is one byte. A list or a struct
//! is its members, one after another. A member is a byte that says whether it is present, then its
//! length unless its type has a fixed width, and then its bytes.

use crate::checked::Cell;

const LENGTH_SIZE: usize = size_of::<usize>();

/// Appends `cell` to `out`. `None` means that the cell points outside its array.
pub(super) fn write(cell: Cell, out: &mut Vec<u8>) -> Option<()> {
    match cell {
        Cell::Null => {}
        Cell::Boolean(value) => out.push(value.into()),
        Cell::Fixed(_, bytes) | Cell::Bytes(bytes) => out.extend_from_slice(bytes),
        Cell::List(items, mut rows) => rows.try_for_each(|row| write_cell(items.get(row)?, out))?,
        Cell::Struct(fields, row) => {
            fields.iter().try_for_each(|field| write_cell(field.get(row)?, out))?;
        }
    }
    Some(())
}

/// Appends `cell` as a member.
#[inline]
pub(super) fn write_cell(cell: Cell, out: &mut Vec<u8>) -> Option<()> {
    if let Cell::Null = cell {
        write_null(out);
        return Some(());
    }
    write_member(matches!(cell, Cell::Fixed(..)), out, |out| write(cell, out))
}

pub(super) fn write_null(out: &mut Vec<u8>) {
    out.push(false.into());
}

/// Appends a member that is present, whose bytes `write_bytes` appends.
#[inline]
pub(super) fn write_member<T>(
    has_fixed_width: bool,
    out: &mut Vec<u8>,
    write_bytes: impl FnOnce(&mut Vec<u8>) -> T,
) -> T {
    out.push(true.into());
    if has_fixed_width {
        return write_bytes(out);
    }
    let header = out.len();
    out.extend_from_slice(&[0; LENGTH_SIZE]);
    let result = write_bytes(out);
    let len = out.len() - header - LENGTH_SIZE;
    out[header..][..LENGTH_SIZE].copy_from_slice(&len.to_ne_bytes());
    result
}

/// The members that are left of a packed list or struct.
pub(super) struct Members<'a>(pub(super) &'a [u8]);

impl<'a> Members<'a> {
    /// Takes the next member, whose type has `fixed_width`. A NULL is `Some(None)`.
    #[inline]
    pub(super) fn take(&mut self, fixed_width: Option<usize>) -> Option<Option<&'a [u8]>> {
        if *self.0.split_off_first()? == u8::from(false) {
            return Some(None);
        }
        let len = match fixed_width {
            Some(width) => width,
            None => usize::from_ne_bytes(self.0.split_off(..LENGTH_SIZE)?.try_into().ok()?),
        };
        self.0.split_off(..len).map(Some)
    }

    /// All the members, which are of one type.
    pub(super) fn all(mut self, width: Option<usize>) -> impl Iterator<Item = Option<&'a [u8]>> {
        std::iter::from_fn(move || self.take(width))
    }
}
