//! Compresses a block greedily, stretch by stretch.
//!
//! In rows of data, matches are long, and one that is noticed a byte late is still found whole by
//! looking back. So after a stretch whose matches saved much, the next one tests only every second
//! position. Like every choice here, that depends on the data alone, never on the machine.

use core::mem::MaybeUninit;

use super::matcher::Matcher;
use super::writer::Writer;
use crate::buffer::Uninit;

/// Stretches double in length between these two, so that a small block adapts too.
const FIRST_STRETCH: usize = 512;
const LONGEST_STRETCH: usize = 4096;
/// The positions that are tested between two checks for the end of the block.
const PROBES: usize = 4;
/// The distance between two tested positions.
const DENSE: usize = 1;
const SPARSE: usize = 2;

/// What to trade for speed.
struct Tuning {
    /// The bits at a position that are hashed. A wide key overlooks matches that save little.
    key_bits: u32,
    /// The bytes that a stretch's average match must save for the next search to be sparse.
    sparse_saving: usize,
}

impl Tuning {
    fn for_block(raw_len: usize) -> Self {
        // Each is the fastest that keeps the output within about 1% of liblz4's. A small block has
        // few long matches to make up for the short ones that it misses.
        match raw_len {
            ..=0x2000 => Self { key_bits: 36, sparse_saving: 12 },
            0x2001..=0x1_0000 => Self { key_bits: 40, sparse_saving: 17 },
            _ => Self { key_bits: 48, sparse_saving: 12 },
        }
    }
}

#[inline(always)]
pub fn encode<'a>(raw: &[u8], out: &'a mut Uninit) -> &'a mut [u8] {
    let tuning = Tuning::for_block(raw.len());
    let mut table = MaybeUninit::uninit();
    let matcher = Matcher::new(raw, &mut table, tuning.key_bits);
    let mut encoder = Encoder { matcher, writer: Writer::new(raw, out) };

    let mut stretch = encoder.stretch::<PROBES, DENSE>();
    while let Some(Stretch { matches, saved }) = stretch {
        stretch = if saved >= matches * tuning.sparse_saving {
            encoder.stretch::<PROBES, SPARSE>()
        } else {
            encoder.stretch::<PROBES, DENSE>()
        };
    }
    // The last few positions, one at a time.
    encoder.stretch::<1, DENSE>();
    encoder.writer.finish()
}

/// A matcher and a writer of the same block.
struct Encoder<'raw, 'out> {
    matcher: Matcher<'raw>,
    writer: Writer<'raw, 'out>,
}

struct Stretch {
    matches: usize,
    saved: usize,
}

impl Encoder<'_, '_> {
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
        Some(Stretch { matches, saved: consumed.saturating_sub(written) })
    }
}
