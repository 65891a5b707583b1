//! Reads single values out of Arrow's buffers.
//!
//! `None` means that an offset or index points outside its buffer.

use std::ops::Range;

use super::layout::{Layout, Scalar, Shape, VIEW_INLINE_LEN, VIEW_WIDTH};

const _: () = assert!(cfg!(target_endian = "little"), "Arrow's buffers are read as little-endian");

pub struct Array<'a> {
    pub layout: &'a Layout,
    pub len: usize,
    pub offset: usize,
    /// Empty if there are no NULLs.
    pub validity: &'a [u8],
    pub buffers: Vec<&'a [u8]>,
    pub children: Vec<Array<'a>>,
}

/// One value, whatever layout it was stored in.
pub enum Cell<'a> {
    Null,
    Boolean(bool),
    Fixed(Scalar, &'a [u8]),
    Bytes(&'a [u8]),
    /// These rows of the items.
    List(&'a Array<'a>, Range<usize>),
    /// This row of each field.
    Struct(&'a [Array<'a>], usize),
}

impl Array<'_> {
    #[inline(always)]
    pub fn get(&self, row: usize) -> Option<Cell<'_>> {
        let slot = (row < self.len).then_some(self.offset + row)?;
        if !self.validity.is_empty() && !bit(self.validity, slot)? {
            return Some(Cell::Null);
        }
        let between = |width| {
            let offsets = self.buffers[0];
            Some(index_at(offsets, width, slot)?..index_at(offsets, width, slot + 1)?)
        };
        Some(match self.layout.shape {
            Shape::Null => Cell::Null,
            Shape::Boolean => Cell::Boolean(bit(self.buffers[0], slot)?),
            Shape::Fixed { width, scalar } => {
                Cell::Fixed(scalar, at(self.buffers[0], width, slot)?)
            }
            Shape::Bytes { width } => Cell::Bytes(self.buffers[1].get(between(width)?)?),
            Shape::View => Cell::Bytes(self.viewed(slot)?),
            Shape::List { width } => Cell::List(&self.children[0], between(width)?),
            Shape::ListView { width } => {
                let start = index_at(self.buffers[0], width, slot)?;
                Cell::List(
                    &self.children[0],
                    start..start + index_at(self.buffers[1], width, slot)?,
                )
            }
            Shape::FixedList { len } => Cell::List(&self.children[0], slot * len..(slot + 1) * len),
            Shape::Struct => Cell::Struct(&self.children, slot),
            Shape::Dictionary { .. } | Shape::RunEnd => return self.decode(slot),
        })
    }

    fn viewed(&self, slot: usize) -> Option<&[u8]> {
        let view = at(self.buffers[0], VIEW_WIDTH, slot)?;
        let len = index_at(view, 4, 0)?;
        if len <= VIEW_INLINE_LEN {
            return Some(&view[4..4 + len]);
        }
        let (buffer, start) = (index_at(view, 4, 2)?, index_at(view, 4, 3)?);
        self.buffers.get(1 + buffer)?.get(start..start + len)
    }

    fn decode(&self, slot: usize) -> Option<Cell<'_>> {
        let index = match self.layout.shape {
            Shape::Dictionary { width, signed } => {
                integer(at(self.buffers[0], width, slot)?, signed).try_into().ok()?
            }
            _ => self.children[0].first_above(slot)?,
        };
        self.children.last()?.get(index)
    }

    /// In an array of run ends, the run that holds `slot`.
    fn first_above(&self, slot: usize) -> Option<usize> {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            let Cell::Fixed(_, end) = self.get(middle)? else { return None };
            if integer(end, true) > slot as i128 { high = middle } else { low = middle + 1 }
        }
        Some(low)
    }
}

#[inline]
pub fn bit(bits: &[u8], slot: usize) -> Option<bool> {
    Some(bits.get(slot / 8)? >> (slot % 8) & 1 == 1)
}

#[inline]
fn at(buffer: &[u8], width: usize, slot: usize) -> Option<&[u8]> {
    buffer.get(slot * width..(slot + 1) * width)
}

/// An offset or length of 4 or 8 bytes.
#[inline]
pub fn index_at(buffer: &[u8], width: usize, slot: usize) -> Option<usize> {
    match width {
        4 => i32::from_le_bytes(*buffer.as_chunks().0.get(slot)?).try_into().ok(),
        _ => i64::from_le_bytes(*buffer.as_chunks().0.get(slot)?).try_into().ok(),
    }
}

/// An integer of 1 to 16 bytes.
#[inline]
pub fn integer(bytes: &[u8], signed: bool) -> i128 {
    if let (Ok(word), true) = (bytes.try_into(), signed) {
        return i64::from_le_bytes(word).into();
    }
    let is_negative = signed && bytes[bytes.len() - 1] >= 0x80;
    let mut wide = [if is_negative { 0xff } else { 0 }; 16];
    wide[..bytes.len()].copy_from_slice(bytes);
    i128::from_le_bytes(wide)
}

/// A float of 2, 4 or 8 bytes.
#[inline]
pub fn float(bytes: &[u8]) -> f64 {
    if let Ok(double) = bytes.try_into() {
        return f64::from_le_bytes(double);
    }
    if let Ok(single) = bytes.try_into() {
        return f32::from_le_bytes(single).into();
    }
    let half = integer(bytes, false) as i32;
    let magnitude = match (half >> 10 & 0x1f, half & 0x3ff) {
        (0x1f, 0) => f64::INFINITY,
        (0x1f, _) => f64::NAN,
        (0, fraction) => f64::from(fraction) * 2f64.powi(-24),
        (exponent, fraction) => f64::from(0x400 + fraction) * 2f64.powi(exponent - 25),
    };
    if half & 0x8000 == 0 { magnitude } else { -magnitude }
}
