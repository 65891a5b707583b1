//! A value as the bytes that the operator remembers, so that no batch is kept alive for it.
//!
//! A fixed-width value is its own bytes, and a boolean is one byte. A string is a length and its
//! bytes, a list is a length and its members, and a struct is its members. A member is a byte that
//! says whether it is present, and then, if so, its value.

use super::array::{Array, Cell};

pub fn write(cell: Cell, out: &mut Vec<u8>) -> Option<()> {
    match cell {
        Cell::Null => {}
        Cell::Boolean(value) => out.push(value.into()),
        Cell::Fixed(_, bytes) => out.extend_from_slice(bytes),
        Cell::Bytes(bytes) => {
            write_len(bytes.len(), out);
            out.extend_from_slice(bytes);
        }
        Cell::List(items, mut rows) => {
            write_len(rows.len(), out);
            rows.try_for_each(|row| write_member(items, row, out))?;
        }
        Cell::Struct(fields, row) => {
            fields.iter().try_for_each(|field| write_member(field, row, out))?;
        }
    }
    Some(())
}

fn write_member(array: &Array, row: usize, out: &mut Vec<u8>) -> Option<()> {
    let cell = array.get(row)?;
    write_presence(!matches!(cell, Cell::Null), out);
    write(cell, out)
}

pub fn write_presence(is_present: bool, out: &mut Vec<u8>) {
    out.push(is_present.into());
}

pub fn write_len(len: usize, out: &mut Vec<u8>) {
    out.extend_from_slice(&len.to_ne_bytes());
}

/// Reads what the functions above wrote, given the same type.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn bytes(&mut self, len: usize) -> &'a [u8] {
        self.0.split_off(..len).expect("a packed value is whole")
    }

    pub fn flag(&mut self) -> bool {
        self.bytes(1) == [1]
    }

    pub fn length(&mut self) -> usize {
        usize::from_ne_bytes(self.bytes(size_of::<usize>()).try_into().expect("the sizes match"))
    }
}
