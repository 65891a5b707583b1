//! T64 drops the high bits that all values share, and stores the rest in groups of 64 values.
//!
//! ```text
//! u8      the column's type, plus 0x80 in the variant T64('bit')
//! bytes   the first `raw size % width` raw bytes, as they are
//! 8 + 8   the least and the greatest value, from which the number of stored bits follows
//! groups  8 bytes for each stored bit; the last group is padded
//! ```
//!
//! A group is a run of planes. The first plane has the lowest byte of all 64 values, the second has
//! their next byte, and so on. A plane of fewer than 8 bits is stored as rows: one `u64` for each
//! bit, with the first value's bit lowest. The variant `bit` stores every plane as rows.

use super::values::{cut_header, cut_values, load, store};
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::fault::Fault;
use crate::codec::processor::for_this_processor;

const GROUP: usize = 64;
const BIT_VARIANT: u8 = 0x80;

#[derive(Default)]
pub struct Layout<'a> {
    width: usize,
    is_bit_variant: bool,
    odd_bytes: &'a [u8],
    stored_bits: usize,
    /// The dropped bits, as the least value has them.
    high_bits: u64,
    /// The stored bit that is the sign, if the values are on both sides of zero. Otherwise 0.
    sign_bit: u64,
    groups: &'a [u8],
}

/// The width of a type that the payload names, and whether T64 treats it as signed.
fn width_and_sign(type_id: u8) -> Option<(usize, bool)> {
    Some(match type_id {
        1 | 17 => (1, false),          // UInt8, Enum8
        2 | 13 | 18 => (2, false),     // UInt16, Date, Enum16
        3 | 14 | 21 => (4, false),     // UInt32, DateTime, IPv4
        4 => (8, false),               // UInt64
        6 => (1, true),                // Int8
        7 => (2, true),                // Int16
        8 | 19 | 22 | 23 => (4, true), // Int32, Decimal32, Date32, Time
        9 | 15 | 20 | 24 => (8, true), // Int64, DateTime64, Decimal64, Time64
        _ => return None,
    })
}

pub fn parse(payload: &[u8], raw_len: usize) -> Result<Layout<'_>, Fault> {
    let cut = || cut_header(Codec::T64);
    let (&kind, mut rest) = payload.split_first().ok_or_else(cut)?;
    let (width, is_signed) =
        width_and_sign(kind & !BIT_VARIANT).ok_or(Fault::UnknownT64Type { byte: kind })?;
    let odd_bytes = rest.split_off(..raw_len % width).ok_or_else(cut)?;
    if raw_len < width {
        return Ok(Layout { width, odd_bytes, ..Default::default() });
    }
    let range = rest.split_off(..16).ok_or_else(cut)?;
    let (min, max) = (load(range, 0), load(range, 8));

    let bit_len = |value: u64| 64 - value.leading_zeros();
    let (stored_bits, high_bits, sign_bit) = if is_signed && min >> 63 > max >> 63 {
        let magnitude_bits = bit_len(max | !min);
        (magnitude_bits + 1, 0, 1 << magnitude_bits)
    } else {
        let stored_bits = bit_len(min ^ max);
        (stored_bits, min & u64::MAX.checked_shl(stored_bits).unwrap_or(0), 0)
    };
    let stored_bits = stored_bits as usize;
    if stored_bits > width * 8 {
        return Err(Fault::payload(Codec::T64, "its range of values is too wide for its type"));
    }
    let expected = (raw_len / width).div_ceil(GROUP) * stored_bits * 8;
    if rest.len() < expected {
        return Err(cut_values(Codec::T64));
    } else if rest.len() > expected {
        return Err(Fault::Overflow { declared: raw_len });
    }
    let is_bit_variant = kind & BIT_VARIANT != 0;
    Ok(Layout { width, is_bit_variant, odd_bytes, stored_bits, high_bits, sign_bit, groups: rest })
}

pub fn decode(payload: &[u8], out: &mut [u8]) -> Result<(), Fault> {
    let layout = parse(payload, out.len())?;
    let (odd_bytes, out) = out.split_at_mut(layout.odd_bytes.len());
    odd_bytes.copy_from_slice(layout.odd_bytes);
    let group_len = layout.stored_bits * 8;
    for_this_processor(
        #[inline(always)]
        || {
            let mut packed = [0; GROUP * 8];
            for (index, out) in out.chunks_mut(GROUP * layout.width).enumerate() {
                let values = layout.values(&layout.groups[index * group_len..][..group_len]);
                pack(&values, layout.width, &mut packed);
                out.copy_from_slice(&packed[..out.len()]);
            }
        },
    );
    Ok(())
}

impl Layout<'_> {
    #[inline(always)]
    fn values(&self, group: &[u8]) -> [u64; GROUP] {
        let mut values = [0; GROUP];
        for (index, stored) in group.chunks(GROUP).enumerate() {
            let plane = match stored.first_chunk::<GROUP>() {
                Some(bytes) if !self.is_bit_variant => *bytes,
                _ => rows_to_bytes(stored),
            };
            let mut number = 0;
            while number < GROUP {
                values[number] |= u64::from(plane[number]) << (8 * index);
                number += 1;
            }
        }
        for value in &mut values {
            // The XOR and the subtraction copy the sign into all the bits above it.
            *value = (*value ^ self.sign_bit).wrapping_sub(self.sign_bit) | self.high_bits;
        }
        values
    }
}

#[inline(always)]
fn pack(values: &[u64; GROUP], width: usize, out: &mut [u8; GROUP * 8]) {
    // The limit changes nothing, but it lets the compiler drop the bounds checks.
    let (width, mut number) = (width.min(8), 0);
    while number < GROUP {
        store(out, number * width, values[number]);
        number += 1;
    }
}

/// Turns up to 8 rows of 64 bits into 64 bytes, each with one bit from every row.
#[inline(always)]
fn rows_to_bytes(stored: &[u8]) -> [u8; GROUP] {
    let (mut rows, mut bytes) = ([0; 8], [0; GROUP]);
    for (row, at) in rows.iter_mut().zip((0..stored.len()).step_by(8)) {
        *row = load(stored, at);
    }
    // The first step gathers each value's bits in a byte, and the second puts the bytes in order.
    transpose(&mut rows, BITS);
    transpose(&mut rows, BYTES);
    for (index, &row) in rows.iter().enumerate() {
        store(&mut bytes, index * 8, row);
    }
    bytes
}

/// The size of a matrix's cell in bits, and the masks of every other 1, 2 and 4 cells.
type Cells = (usize, [u64; 3]);
const BITS: Cells = (1, [0x5555_5555_5555_5555, 0x3333_3333_3333_3333, 0x0F0F_0F0F_0F0F_0F0F]);
const BYTES: Cells = (8, [0x00FF_00FF_00FF_00FF, 0x0000_FFFF_0000_FFFF, 0x0000_0000_FFFF_FFFF]);

/// Transposes a matrix of 8 by 8 cells, whose rows are the words. With cells of one bit, the words
/// hold eight such matrices side by side. It swaps squares of 1, 2 and 4 cells across the diagonal.
#[inline(always)]
fn transpose(rows: &mut [u64; 8], (cell_bits, masks): Cells) {
    let [a, b, c, d, e, f, g, h] = rows;
    swap_squares([a, c, e, g], [b, d, f, h], cell_bits, masks[0]);
    swap_squares([a, b, e, f], [c, d, g, h], 2 * cell_bits, masks[1]);
    swap_squares([a, b, c, d], [e, f, g, h], 4 * cell_bits, masks[2]);
}

#[inline(always)]
fn swap_squares(upper: [&mut u64; 4], lower: [&mut u64; 4], shift: usize, mask: u64) {
    for pair in 0..4 {
        let difference = (*upper[pair] >> shift ^ *lower[pair]) & mask;
        *upper[pair] ^= difference << shift;
        *lower[pair] ^= difference;
    }
}
