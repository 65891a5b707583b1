//! Finds matches through a hash table of recent positions.

use core::mem::{self, MaybeUninit};

use super::MIN_MATCH;
use super::simd::{self, Chunk};

/// The format lets no match start nearer to the end of the block than this.
const LAST_MATCH_START: usize = 12;
/// The format ends a block with at least this many literals.
const LAST_LITERALS: usize = 5;
/// The first offset that is too large for the format.
const WINDOW: usize = 1 << 16;
/// After this many groups without a match, the search skips ahead, and further each time.
const SKIP_TRIGGER: usize = 48;
/// After this many, every other group hashes the key for noise, until there is a match.
const NOISE_TRIGGER: usize = 192;
const PREFETCH_DISTANCE: usize = 8192;
const CACHE_LINE: usize = 64;
pub const WORD: usize = size_of::<u64>();
/// 2^64 divided by the golden ratio, which spreads keys evenly over the top bits of a product.
pub const HASH_MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;
/// A table of 16 KiB leaves room for the data in a first-level cache.
const SLOT_BITS: u32 = 13;

/// Positions modulo [`WINDOW`]. An entry that is older than the window is read as a nearer position.
/// That one is also inside the block and its bytes are compared, so entries need no age check.
pub type Table = [u16; 1 << SLOT_BITS];

/// The result ends in zero bits, so that only the low `key_bits` of a word affect its hash.
const fn multiplier_for(key_bits: u32) -> u64 {
    let unused = u64::BITS - key_bits;
    (HASH_MULTIPLIER >> unused | 1) << unused
}

/// The place in a [`Table`] for a hash, whose top bits are its best.
#[inline(always)]
pub fn slot(hash: u64) -> usize {
    (hash >> (u64::BITS - SLOT_BITS)) as usize
}

/// The bytes `start..end`, at least [`MIN_MATCH`] of them, repeat those `offset` before them.
#[derive(Clone, Copy)]
pub struct Match {
    pub start: usize,
    pub end: usize,
    pub offset: usize,
}

/// `SMALL` is for a block that fits in the window, where the table holds positions exactly.
pub struct Matcher<'a, const SMALL: bool> {
    raw: &'a [u8],
    table: &'a mut Table,
    multiplier: u64,
    noise_multiplier: u64,
    /// The next position to test. All those in the table are before it.
    at: usize,
    last_match_end: usize,
}

impl<'a, const SMALL: bool> Matcher<'a, SMALL> {
    /// The table is borrowed so that the other fields can live in registers.
    #[inline(always)]
    pub fn new(
        raw: &'a [u8],
        table: &'a mut MaybeUninit<Table>,
        key_bits: u32,
        noise_key_bits: u32,
    ) -> Self {
        assert!(!SMALL || raw.len() <= WINDOW);
        // Every slot starts at position 0, which has nothing before it to match.
        let table = table.write([0; 1 << SLOT_BITS]);
        let [multiplier, noise_multiplier] = [key_bits, noise_key_bits].map(multiplier_for);
        Self { raw, table, multiplier, noise_multiplier, at: 1, last_match_end: 0 }
    }

    /// Finds the next match. Tests every `STRIDE`th position, in groups of `PROBES`, and gives up when a
    /// whole group no longer fits in the block.
    #[inline(always)]
    pub fn next<const PROBES: usize, const STRIDE: usize>(&mut self) -> Option<Match> {
        let group = PROBES * STRIDE;
        let groups_end = (self.raw.len() + 2).saturating_sub(LAST_MATCH_START + group);
        let mut misses = 0;
        let mut multiplier = self.multiplier;
        let (hit, offset) = loop {
            if self.at >= groups_end {
                return None;
            }
            // SAFETY: the whole group is `LAST_MATCH_START` or more from the end.
            match unsafe { self.test_group::<PROBES, STRIDE>(multiplier) } {
                Some((hit, WINDOW)) if !SMALL => self.at = hit + 1,
                Some(found) => break found,
                None => {
                    misses += 1;
                    self.at += group;
                    if misses > SKIP_TRIGGER {
                        if !SMALL && misses > NOISE_TRIGGER {
                            // The usual key keeps its turn, since only it finds what came before.
                            multiplier = match misses % 2 {
                                0 => self.multiplier,
                                _ => self.noise_multiplier,
                            };
                        }
                        self.skip((misses - SKIP_TRIGGER) / 2);
                    }
                }
            }
        };

        // SAFETY: `hit` is in the group, and its offset came from `remember`.
        let (start, end) =
            unsafe { (self.start_of(hit, offset), self.end_of::<STRIDE>(hit, offset)) };
        if end < groups_end {
            // SAFETY: both are after `hit` and before `end`, where the search goes on.
            unsafe {
                self.remember(hit + 1, self.multiplier);
                self.remember(end - 1, self.multiplier);
            }
        }
        (self.at, self.last_match_end) = (end, end);
        Some(Match { start, end, offset })
    }

    /// Lends the table to another search, which takes over at the end of the last match.
    ///
    /// # Safety
    ///
    /// [`Self::resume`] must follow before the next call of [`Self::next`].
    #[inline(always)]
    pub unsafe fn lend_table(&mut self) -> &mut Table {
        self.table
    }

    /// Goes on from `at`, where another search ended its last match.
    ///
    /// # Safety
    ///
    /// All positions in the table must be before `at`.
    #[inline(always)]
    pub unsafe fn resume(&mut self, at: usize) {
        (self.at, self.last_match_end) = (at, at);
    }

    /// Skips `len` positions of data that does not compress.
    #[inline(always)]
    fn skip(&mut self, len: usize) {
        self.at += len;
        // Prefetch, because the processor cannot predict these jumps, and the skipped bytes will
        // still be copied as literals.
        let ahead = self.raw.as_ptr().wrapping_add(self.at + PREFETCH_DISTANCE);
        for line in 0..len / CACHE_LINE + 1 {
            simd::prefetch(ahead.wrapping_add(line * CACHE_LINE));
        }
    }

    /// Adds a group's positions to the table, up to the first that matches. Returns that position
    /// and the offset of its match.
    ///
    /// # Safety
    ///
    /// A word must fit at each of them.
    #[inline(always)]
    unsafe fn test_group<const PROBES: usize, const STRIDE: usize>(
        &mut self,
        multiplier: u64,
    ) -> Option<(usize, usize)> {
        for step in 0..PROBES * STRIDE {
            let at = self.at + step;
            // SAFETY: the caller's promise. `at` only ever rises, and the offset is at most `at`.
            unsafe {
                let (key, offset) = (self.word(at) as u32, self.remember(at, multiplier));
                if step % STRIDE == 0 && self.word(at - offset) as u32 == key {
                    return Some((at, offset));
                }
            }
        }
        None
    }

    /// Puts `at` in the table. Returns the distance to the position that it replaces, which is from
    /// 1 to [`WINDOW`], and at most `at`.
    ///
    /// # Safety
    ///
    /// A word must fit at `at`, and all positions in the table must be before it.
    #[inline(always)]
    unsafe fn remember(&mut self, at: usize, multiplier: u64) -> usize {
        // SAFETY: the caller's promise.
        let hash = unsafe { self.word(at) }.wrapping_mul(multiplier);
        let earlier = usize::from(mem::replace(&mut self.table[slot(hash)], at as u16));
        if SMALL { at - earlier } else { (earlier.wrapping_sub(at) | !(WINDOW - 1)).wrapping_neg() }
    }

    /// Extends the match at `hit` backward by up to one word. A loop would rarely find more.
    ///
    /// # Safety
    ///
    /// `offset <= hit <= raw.len()`.
    #[inline(always)]
    unsafe fn start_of(&self, hit: usize, offset: usize) -> usize {
        if hit - offset < WORD {
            return hit;
        }
        // SAFETY: both words lie between the start of the block and `hit`.
        let different = unsafe { self.word(hit - WORD) ^ self.word(hit - WORD - offset) };
        self.last_match_end.max(hit - different.leading_zeros() as usize / 8)
    }

    /// Extends the match at `hit` forward, and returns its end.
    ///
    /// # Safety
    ///
    /// `offset <= hit <= raw.len() - LAST_MATCH_START`.
    #[inline(always)]
    unsafe fn end_of<const STRIDE: usize>(&self, hit: usize, offset: usize) -> usize {
        let limit = self.raw.len() - LAST_LITERALS;
        let mut end = hit + MIN_MATCH;
        // A dense search expects short matches, for which comparing a word is faster than a vector.
        if STRIDE == 1 && end + WORD <= limit {
            // SAFETY: both words lie between the start of the block and `limit`.
            let different = unsafe { self.word(end) ^ self.word(end - offset) };
            if different != 0 {
                return end + different.trailing_zeros() as usize / 8;
            }
        }
        while end + size_of::<Chunk>() <= limit {
            // SAFETY: both chunks lie between the start of the block and `limit`.
            let (ahead, behind) = unsafe { (self.bytes(end), self.bytes(end - offset)) };
            match simd::first_difference(ahead, behind) {
                Some(same) => return end + same,
                None => end += size_of::<Chunk>(),
            }
        }
        while end < limit && self.raw[end] == self.raw[end - offset] {
            end += 1;
        }
        end
    }

    /// # Safety
    ///
    /// A word must fit at `at`.
    #[inline(always)]
    unsafe fn word(&self, at: usize) -> u64 {
        // SAFETY: the caller's promise.
        u64::from_le_bytes(*unsafe { self.bytes(at) })
    }

    /// # Safety
    ///
    /// `N` bytes must fit at `at`.
    #[inline(always)]
    unsafe fn bytes<const N: usize>(&self, at: usize) -> &'a [u8; N] {
        // SAFETY: the caller's promise, and an array of bytes needs no alignment.
        unsafe { &*self.raw.get_unchecked(at..at + N).as_ptr().cast() }
    }
}
