//! FPC predicts each float in two ways, and stores its XOR with the better prediction.
//!
//! ```text
//! u8      the width of a value: 4 or 8
//! u8      the level, from 1 to 28: each predictor's table has 2^level entries
//! pairs   a byte with a nibble for each of two values, the high one first, and then their XORs
//! ```
//!
//! A nibble's top bit chooses the predictor. The others count the XOR's leading zero bytes, which
//! are not stored. One predictor recalls which value followed the same recent values last time. The
//! other does so for the differences between values. The last pair is padded with zeros.

use super::sparse_table::SparseTable;
use super::values::{bad_width, cut_header, cut_values, load, store};
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::fault::Fault;

const MAX_LEVEL: u8 = 28;

/// All that depends on the width of a value.
pub struct Format {
    width: usize,
    /// The stored bytes of an XOR, by the three low bits of its nibble.
    stored_len: [u8; 8],
    /// For the predictor of values and that of differences: how far a hash moves left to forget
    /// older input, and how far new input moves right to leave its top bits.
    shifts: [(u32, u32); 2],
}

const IMPOSSIBLE: u8 = u8::MAX;
const FLOAT32: Format = Format {
    width: 4,
    stored_len: [4, 3, 2, 1, 0, IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE],
    shifts: [(1, 22), (4, 23)],
};
// Three bits cannot tell nine lengths apart, so an XOR of 4 bytes is stored in 5.
const FLOAT64: Format =
    Format { width: 8, stored_len: [8, 7, 6, 5, 3, 2, 1, 0], shifts: [(6, 48), (2, 40)] };

/// The format, the level and the pairs.
pub fn parse(payload: &[u8], raw_len: usize) -> Result<(&'static Format, u8, &[u8]), Fault> {
    let (&[width, level], pairs) =
        payload.split_first_chunk().ok_or_else(|| cut_header(Codec::Fpc))?;
    let format = match width {
        4 => &FLOAT32,
        8 => &FLOAT64,
        _ => return Err(bad_width(Codec::Fpc, width)),
    };
    if !(1..=MAX_LEVEL).contains(&level) {
        let cause = format_args!("expected a level from 1 to {MAX_LEVEL}, found {level}");
        return Err(Fault::payload(Codec::Fpc, cause));
    }
    Fault::unless_within(raw_len, pairs.len() as u64 * 2 * u64::from(width))?;
    Ok((format, level, pairs))
}

pub fn decode(payload: &[u8], out: &mut [u8]) -> Result<(), Fault> {
    let declared = out.len();
    let (format, level, pairs) = parse(payload, declared)?;
    let no_memory = || Fault::OutOfMemory { codec: Codec::Fpc, declared };
    let predictor = |shifts| Predictor::new(level, declared / format.width, shifts);
    let (mut of_values, mut of_deltas) = (predictor(format.shifts[0]), predictor(format.shifts[1]));
    let value_mask = low_bytes(format.width as u8);

    let (mut previous, mut read, mut at) = (0u64, 0, 0);
    while at < declared {
        let nibbles = *pairs.get(read).ok_or_else(|| cut_values(Codec::Fpc))?;
        read += 1;
        for nibble in [nibbles >> 4, nibbles & 15] {
            let len = format.stored_len[usize::from(nibble & 7)];
            if len == IMPOSSIBLE {
                return Err(Fault::payload(Codec::Fpc, "a value has more zeros than bytes"));
            }
            let predictions = [of_values.predict(), of_deltas.predict().wrapping_add(previous)];
            let xor = load(pairs, read) & low_bytes(len);
            let value = (predictions[usize::from(nibble >> 3)] ^ xor) & value_mask;
            of_values.learn(value).ok_or_else(no_memory)?;
            of_deltas.learn(value.wrapping_sub(previous) & value_mask).ok_or_else(no_memory)?;
            store(out, at, value);
            (previous, read, at) = (value, read + usize::from(len), at + format.width);
        }
    }
    if read > pairs.len() { Err(cut_values(Codec::Fpc)) } else { Ok(()) }
}

/// A mask of the `count` lowest bytes.
#[inline(always)]
fn low_bytes(count: u8) -> u64 {
    // Two shifts, because one of 64 bits would overflow.
    !(u64::MAX << (4 * count) << (4 * count))
}

struct Predictor {
    table: SparseTable,
    shifts: (u32, u32),
    hash_mask: u32,
    hash: u32,
    /// The place of `hash` in `table`.
    slot: usize,
}

impl Predictor {
    fn new(level: u8, value_count: usize, shifts: (u32, u32)) -> Self {
        let table = SparseTable::new(level.into(), value_count);
        Self { table, shifts, hash_mask: (1 << level) - 1, hash: 0, slot: 0 }
    }

    #[inline(always)]
    fn predict(&self) -> u64 {
        self.table.values[self.slot]
    }

    /// Returns `None` if memory runs out.
    #[inline(always)]
    fn learn(&mut self, actual: u64) -> Option<()> {
        self.table.values[self.slot] = actual;
        self.hash =
            (self.hash << self.shifts.0 ^ (actual >> self.shifts.1) as u32) & self.hash_mask;
        self.slot = self.table.slot(self.hash)?;
        Some(())
    }
}
