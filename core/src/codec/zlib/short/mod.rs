//! Deflates a short input as one block (RFC 1951), with tables no larger than it needs.
//!
//! zlib-rs clears a 128 KiB hash table for every stream, even a reused one, which leaves it slower
//! than plain zlib on a value of a few hundred bytes.

mod bits;
mod header;
mod huffman;
mod matcher;

use alloc::vec::Vec;

use self::bits::{BitWriter, Symbol};
use self::header::Header;
use self::huffman::Code;
use self::matcher::{MAX_MATCH, Match};
use super::format::{
    DISTANCE_SYMBOLS, END_OF_BLOCK, FIXED_DISTANCES, FIXED_LITERALS, LITERAL_SYMBOLS, MAX_CODE_LEN,
};

/// For longer input, zlib-rs's set-up time no longer matters, and several blocks may be smaller.
pub(super) const MAX_LEN: usize = 16 << 10;

/// A block's first three bits: that it is the last, and its type.
const STORED: u32 = 0b001;
const FIXED: u32 = 0b011;
const DYNAMIC: u32 = 0b101;

/// Appends `data`, which is at most [`MAX_LEN`] long, in the smallest type of block.
pub(super) fn append_block(data: &[u8], out: &mut Vec<u8>) {
    let matches = matcher::find_matches(data);
    let counts = Counts::of(data, &matches);
    let literals = huffman::lengths(&counts.literals, MAX_CODE_LEN);
    let distances = huffman::lengths(&counts.distances, MAX_CODE_LEN);
    let header = Header::new(&literals, &distances);
    let dynamic_bits = header.bits() + counts.bits(&literals, &distances);
    let fixed_bits = counts.bits(&FIXED_LITERALS, &FIXED_DISTANCES);

    let len = data.len() as u32;
    out.reserve(data.len() + 16);
    let mut writer = BitWriter::new(out);
    if 8 * (len + 4) < dynamic_bits.min(fixed_bits) {
        writer.write(STORED, 8);
        writer.write(len | !len << 16, 32);
        writer.finish();
        out.extend_from_slice(data);
    } else if fixed_bits <= dynamic_bits {
        writer.write(FIXED, 3);
        write_content(data, &matches, &FIXED_LITERALS, &FIXED_DISTANCES, writer);
    } else {
        writer.write(DYNAMIC, 3);
        header.write(&mut writer);
        write_content(data, &matches, &literals, &distances, writer);
    }
}

/// How often a block uses each symbol.
struct Counts {
    literals: [u16; LITERAL_SYMBOLS],
    distances: [u16; DISTANCE_SYMBOLS],
    extra_bits: u32,
}

impl Counts {
    fn of(data: &[u8], matches: &[Match]) -> Self {
        let (mut literals, mut distances) = ([0; LITERAL_SYMBOLS], [0; DISTANCE_SYMBOLS]);
        let mut extra_bits = 0;
        for (run, found) in runs(data, matches) {
            for &byte in run {
                literals[usize::from(byte)] += 1;
            }
            if let Some((length, distance)) = found {
                literals[length.index()] += 1;
                distances[distance.index()] += 1;
                extra_bits += u32::from(length.extra_bits + distance.extra_bits);
            }
        }
        literals[END_OF_BLOCK] = 1;
        Self { literals, distances, extra_bits }
    }

    /// The size of the content under these code lengths.
    fn bits(&self, literals: &[u8], distances: &[u8]) -> u32 {
        huffman::bits(&self.literals, literals)
            + huffman::bits(&self.distances, distances)
            + self.extra_bits
    }
}

fn write_content(
    data: &[u8],
    matches: &[Match],
    literals: &[u8; LITERAL_SYMBOLS],
    distances: &[u8; DISTANCE_SYMBOLS],
    mut writer: BitWriter<'_>,
) {
    let (literals, distances) = (Code::new(literals), Code::new(distances));
    for (run, found) in runs(data, matches) {
        for &byte in run {
            literals.write(Symbol::plain(byte.into()), &mut writer);
        }
        if let Some((length, distance)) = found {
            literals.write(length, &mut writer);
            distances.write(distance, &mut writer);
        }
    }
    literals.write(Symbol::plain(END_OF_BLOCK as u16), &mut writer);
    writer.finish();
}

/// Each run of literals, with the length and distance of the match that follows it.
fn runs<'a>(
    data: &'a [u8],
    matches: &'a [Match],
) -> impl Iterator<Item = (&'a [u8], Option<(Symbol, Symbol)>)> {
    let mut at = 0;
    matches.iter().map(Some).chain([None]).map(move |found| {
        let Some(&Match { start, len, distance }) = found else { return (&data[at..], None) };
        let run = &data[at..start.into()];
        at = usize::from(start + len);
        let length = match usize::from(len) {
            MAX_MATCH => Symbol::plain(285),
            _ => ranged(257, len - 3, 2),
        };
        (run, Some((length, ranged(0, distance - 1, 1))))
    })
}

/// The length or distance symbol for `value`. The symbols start at `first`, and each group of
/// `1 << group_bits` symbols has one extra bit more than the group before it.
fn ranged(first: u16, value: u16, group_bits: u32) -> Symbol {
    let extra_bits = (value | 1).ilog2().saturating_sub(group_bits) as u8;
    let number = first + (u16::from(extra_bits) << group_bits) + (value >> extra_bits);
    Symbol { number, extra: value & ((1 << extra_bits) - 1), extra_bits }
}
