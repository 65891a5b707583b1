//! Byte strings and NULLs, one after another in a buffer.
//!
//! A cell is its length plus one as a LEB128 number, then its bytes. NULL is a single zero.

use alloc::vec::Vec;

#[inline]
pub(super) fn put(out: &mut Vec<u8>, cell: Option<&[u8]>) {
    let Some(bytes) = cell else { return out.push(0) };
    let mut header = bytes.len() + 1;
    while header >= 0x80 {
        out.push(header as u8 | 0x80);
        header >>= 7;
    }
    out.push(header as u8);
    out.extend_from_slice(bytes);
}

/// Removes the first of `cells`, which [`put`] wrote.
#[inline]
pub(super) fn take<'a>(cells: &mut &'a [u8]) -> Option<&'a [u8]> {
    let mut header = 0;
    for shift in (0..).step_by(7) {
        let byte = *cells.split_off_first()?;
        header |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            break;
        }
    }
    cells.split_off(..header.checked_sub(1)?)
}
