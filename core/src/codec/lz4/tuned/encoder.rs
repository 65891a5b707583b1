//! Compresses a block greedily, in stretches of up to 4 KiB.
//!
//! In rows of data, matches are long, and a match that is noticed a byte late can be extended
//! backward to its real start. So after a stretch with long matches, the next stretch is searched
//! sparsely: only every second or third position is tested. After one with short matches, a column
//! of numbers may follow, which has a search of its own. Every such choice depends on the data
//! alone, so the output is the same on all machines.

use core::mem::MaybeUninit;

use super::column::{BATCH_LEN, Column};
use super::matcher::Matcher;
use super::writer::Writer;
use crate::buffer::Uninit;

/// Stretches double in length between these two, so that a small block adapts too.
const FIRST_STRETCH: usize = 512;
const LONGEST_STRETCH: usize = 4096;
/// The positions that are tested between two checks for the end of the block.
const PROBES: usize = 4;
/// The distance between two tested positions in a dense search.
const DENSE: usize = 1;
/// A column may come out 3% larger than the stretch before it did, or else the general search resumes.
const COLUMN_BUDGET: u64 = BATCH_LEN as u64 * 103 / 100;

/// The settings that trade output size for speed.
struct Tuning {
    /// The bits at a position that are hashed. A wide key overlooks matches that save little.
    key_bits: u32,
    /// A second key for long runs without a match. The search then tests so few positions that a wide
    /// key is slow to notice where the data starts to compress again.
    noise_key_bits: u32,
    /// The bytes that a stretch's average match must save for the next search to be sparse.
    sparse_saving: usize,
    /// A column of numbers is looked for if the average match saved fewer bytes than this.
    column_saving: usize,
}

// Each tuning is the fastest that keeps the output within about 1% of liblz4's. A smaller block
// has few long matches to make up for the short ones that it misses.
const SMALL_BLOCK: Tuning =
    Tuning { key_bits: 40, noise_key_bits: 40, sparse_saving: 13, column_saving: 0 };
const MEDIUM_BLOCK: Tuning = Tuning { sparse_saving: 17, ..SMALL_BLOCK };
const LARGE_BLOCK: Tuning =
    Tuning { key_bits: 48, noise_key_bits: 32, sparse_saving: 12, column_saving: 7 };

pub fn encode<'a>(raw: &[u8], out: &'a mut Uninit) -> &'a mut [u8] {
    match raw.len() {
        ..=0x2000 => run::<true, 3>(raw, out, SMALL_BLOCK),
        0x2001..=0x1_0000 => run::<false, 2>(raw, out, MEDIUM_BLOCK),
        _ => run::<false, 2>(raw, out, LARGE_BLOCK),
    }
}

/// Not inlined, because the variants run slower when they share one function.
#[inline(never)]
fn run<'a, const SMALL: bool, const SPARSE: usize>(
    raw: &[u8],
    out: &'a mut Uninit,
    tuning: Tuning,
) -> &'a mut [u8] {
    super::for_this_processor(
        #[inline(always)]
        move || encode_with::<SMALL, SPARSE>(raw, out, tuning),
    )
}

/// A sparse search tests every `SPARSE`th position. For `SMALL`, see [`Matcher`].
#[inline(always)]
fn encode_with<'a, const SMALL: bool, const SPARSE: usize>(
    raw: &[u8],
    out: &'a mut Uninit,
    tuning: Tuning,
) -> &'a mut [u8] {
    let mut table = MaybeUninit::uninit();
    let matcher = Matcher::<SMALL>::new(raw, &mut table, tuning.key_bits, tuning.noise_key_bits);
    let mut encoder = Encoder { matcher, writer: Writer::new(raw, out) };

    let mut stretch = encoder.stretch::<PROBES, DENSE>();
    while let Some(Stretch { matches, consumed, written }) = stretch {
        let saved = consumed.saturating_sub(written);
        if !SMALL && saved < matches * tuning.column_saving {
            // In 64 bits, because a stretch that starts with noise can be as long as the block.
            let budget = written as u64 * COLUMN_BUDGET / consumed as u64;
            encoder = encoder.column(budget as usize);
        }
        stretch = if saved >= matches * tuning.sparse_saving {
            encoder.stretch::<PROBES, SPARSE>()
        } else {
            encoder.stretch::<PROBES, DENSE>()
        };
    }
    // Search the last few positions one at a time, since a whole group no longer fits.
    encoder.stretch::<1, DENSE>();
    encoder.writer.finish()
}

/// A matcher and a writer of the same block.
struct Encoder<'raw, 'out, const SMALL: bool> {
    matcher: Matcher<'raw, SMALL>,
    writer: Writer<'raw, 'out>,
}

struct Stretch {
    matches: usize,
    consumed: usize,
    written: usize,
}

impl<const SMALL: bool> Encoder<'_, '_, SMALL> {
    /// Encodes the next stretch. Returns `None` if the search came to the end of the block in it.
    #[inline(always)]
    fn stretch<const PROBES: usize, const STRIDE: usize>(&mut self) -> Option<Stretch> {
        let (start, written) = (self.writer.consumed(), self.writer.written());
        let stop = start + start.clamp(FIRST_STRETCH, LONGEST_STRETCH);
        let mut matches = 0;
        while self.writer.consumed() < stop {
            let found = self.matcher.next::<PROBES, STRIDE>()?;
            // SAFETY: the matcher gives the matches of this block, in order.
            unsafe {
                match STRIDE {
                    DENSE => self.writer.push_likely_short(found),
                    _ => self.writer.push(found),
                }
            }
            matches += 1;
        }
        let (consumed, written) = (self.writer.consumed() - start, self.writer.written() - written);
        Some(Stretch { matches, consumed, written })
    }

    /// Encodes the column of numbers that comes next, if one does. See [`Column::encode`].
    #[inline(always)]
    fn column(mut self, budget: usize) -> Self {
        if let Some(column) = Column::detect(self.writer.raw(), self.writer.consumed()) {
            // SAFETY: a stretch ends with a match, and neither search remembers a position beyond
            // its last match.
            unsafe {
                self.writer = column.encode(self.matcher.lend_table(), self.writer, budget);
                self.matcher.resume(self.writer.consumed());
            }
        }
        self
    }
}
