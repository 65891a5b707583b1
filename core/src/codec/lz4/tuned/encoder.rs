//! Compresses a block greedily, in stretches of up to 4 KiB.
//!
//! In rows of data, matches are long, and a match that is noticed a byte late can be extended
//! backward to its real start. So after a stretch with long matches, the next stretch is searched
//! sparsely: only every second or third position is tested. Every such choice depends on the data
//! alone, so the output is the same on all machines.

use core::mem::MaybeUninit;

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

/// The settings that trade output size for speed.
struct Tuning {
    /// The bits at a position that are hashed. A wide key overlooks matches that save little.
    key_bits: u32,
    /// The bytes that a stretch's average match must save for the next search to be sparse.
    sparse_saving: usize,
}

/// Each tuning is the fastest that keeps the output within about 1% of liblz4's. A smaller block
/// has few long matches to make up for the short ones that it misses.
pub fn encode<'a>(raw: &[u8], out: &'a mut Uninit) -> &'a mut [u8] {
    match raw.len() {
        ..=0x2000 => run::<true, 3>(raw, out, Tuning { key_bits: 40, sparse_saving: 13 }),
        0x2001..=0x1_0000 => run::<false, 2>(raw, out, Tuning { key_bits: 40, sparse_saving: 17 }),
        _ => run::<false, 2>(raw, out, Tuning { key_bits: 48, sparse_saving: 12 }),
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
    let matcher = Matcher::<SMALL>::new(raw, &mut table, tuning.key_bits);
    let mut encoder = Encoder { matcher, writer: Writer::new(raw, out) };

    let mut stretch = encoder.stretch::<PROBES, DENSE>();
    while let Some(Stretch { matches, saved }) = stretch {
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
    saved: usize,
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
        Some(Stretch { matches, saved: consumed.saturating_sub(written) })
    }
}
