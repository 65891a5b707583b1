//! Compresses a column of 64-bit numbers, such as ids, times or array offsets.
//!
//! # Theory of operation
//!
//! The numbers in a column tend to share their high bytes. So each becomes one sequence: its low
//! bytes are literals, and its high bytes are a match. The general search is slow on that, because
//! it cannot start on a number until it knows where the last match ended. Here every position is
//! known in advance, so the processor works on several numbers at once.
//!
//! A number takes its match from whichever of three earlier ones shares the most high bytes: its
//! neighbour, the last with the same highest varying byte, and the last with the same hash.
//! Where the neighbour is always best, as in a rising column, the other two are seldom tried.
//! Batches are searched first and written afterwards, so that each loop fits in the registers.
//!
//! Nothing here knows a format. A "number" is any 8 bytes whose last 4 repeat those of the 8 before.

use core::hint::select_unpredictable;
use core::mem;

use super::matcher::{HASH_MULTIPLIER, Match, Table, WORD, slot};
use super::writer::Writer;

/// The numbers that are read to recognise a column.
const SAMPLE: usize = 16;
const BATCH: usize = 32;
pub const BATCH_LEN: usize = BATCH * WORD;
/// The format wants this many bytes after a batch, because no match may start in the last 12.
const END_MARGIN: usize = WORD;
/// A batch that shrinks to less than this has long matches, which the general search finds better.
const SMALLEST_BATCH: usize = BATCH_LEN / 4;
/// The bytes by which a column may exceed its budget, since batches vary in size.
const OVERDRAFT: usize = 32;
/// One batch in this many tests whether the tables find anything. In a rising column they do not.
const TRIAL_INTERVAL: usize = 16;

/// A column that goes on from where a writer stands.
#[derive(Clone, Copy)]
pub struct Column {
    /// The position of the first number, less than a word after the last match.
    start: usize,
    /// The lowest bit of the highest byte that varies.
    top_shift: u32,
}

/// The earlier number that a number resembles most.
#[derive(Clone, Copy, Default)]
struct Found {
    /// The XOR of the two. Its high half is zero.
    different: u32,
    offset: u16,
}

impl Column {
    /// Recognises a column that starts within a word of `at`.
    #[inline(always)]
    pub fn detect(raw: &[u8], at: usize) -> Option<Self> {
        let ahead = raw.get(at.checked_sub(WORD)?..)?;
        let sample = ahead.first_chunk::<{ SAMPLE * WORD }>()?.as_chunks().0;
        let first = u64::from_le_bytes(sample[0]);
        let varying = sample.iter().fold(0, |bits, &word| bits | u64::from_le_bytes(word) ^ first);
        if varying.count_ones() > u32::BITS {
            return None;
        }
        (0..WORD).find_map(|skipped| {
            let varying = u32::try_from(varying.rotate_right(8 * skipped as u32)).ok()?;
            let column = || Self { start: at + skipped, top_shift: varying.ilog2() / 8 * 8 };
            (varying as u8 != 0).then(column)
        })
    }

    /// Writes numbers until the column ends, or until they have taken more than `budget` bytes for
    /// every 256. Puts in `table` only positions that it has written.
    ///
    /// # Safety
    ///
    /// `self` must come from [`Self::detect`] on the writer's block, at the end of its last match.
    /// All positions in `table` must be before that.
    #[inline(never)]
    pub unsafe fn encode<'raw, 'out>(
        self,
        table: &mut Table,
        writer: Writer<'raw, 'out>,
        budget: usize,
    ) -> Writer<'raw, 'out> {
        super::for_this_processor(
            #[inline(always)]
            move || {
                // The writer is moved here and back, so that both sides can keep it in registers.
                let mut writer = writer;
                // SAFETY: the caller's promise.
                unsafe { self.encode_batches(table, &mut writer, budget) };
                writer
            },
        )
    }

    /// # Safety
    ///
    /// As for [`Self::encode`].
    #[inline(always)]
    unsafe fn encode_batches(self, table: &mut Table, writer: &mut Writer, budget: usize) {
        let (raw, end) = (writer.raw(), self.start + WORD);
        // SAFETY: `detect` found the high half of the first number in the word before it too.
        unsafe { writer.push(Match { start: end - WORD / 2, end, offset: WORD }) };

        let mut search = Search::new(self, raw, table);
        let mut found = [Found::default(); BATCH];
        let mut allowed = writer.written() + OVERDRAFT;
        let mut tables_help = true;
        for batch in 0.. {
            let (at, before) = (writer.consumed(), writer.written());
            if at + BATCH_LEN + END_MARGIN > raw.len() {
                return;
            }
            let is_trial = batch % TRIAL_INTERVAL == 0;
            // SAFETY: the batch and the margin fit. The tables hold only written positions.
            let count = unsafe {
                let count = match tables_help || is_trial {
                    true => search.batch::<true>(at, &mut found),
                    false => search.batch::<false>(at, &mut found),
                };
                if is_trial {
                    tables_help = search.beats_neighbours(at, &found[..count]);
                }
                write(writer, &found[..count]);
                count
            };
            allowed += budget;
            if count < BATCH || !(before + SMALLEST_BATCH..=allowed).contains(&writer.written()) {
                return;
            }
        }
    }
}

/// Finds the earlier numbers that those of a column resemble.
struct Search<'a> {
    raw: &'a [u8],
    by_hash: &'a mut Table,
    by_top_byte: [u16; 256],
    hashed_bits: u64,
    top_shift: u32,
}

impl<'a> Search<'a> {
    #[inline(always)]
    fn new(Column { start, top_shift }: Column, raw: &'a [u8], by_hash: &'a mut Table) -> Self {
        // Numbers with three varying bytes seldom repeat, but often do without their lowest byte.
        let hashed_bits = if top_shift >= 16 { !0xFF } else { u64::MAX };
        Self { raw, by_hash, by_top_byte: [start as u16; 256], hashed_bits, top_shift }
    }

    /// Finds a match for each number of the batch at `start`, up to the first whose high half is
    /// not its neighbour's. Returns how many it found. Without `TABLES`, it only tries neighbours.
    ///
    /// # Safety
    ///
    /// The batch and a word before it must be in `raw`, and both tables hold earlier positions.
    #[inline(always)]
    unsafe fn batch<const TABLES: bool>(&mut self, start: usize, found: &mut [Found]) -> usize {
        for (index, found) in found[..BATCH].iter_mut().enumerate() {
            let at = start + index * WORD;
            // SAFETY: the caller's promise.
            let (number, neighbour) = unsafe { (word(self.raw, at), word(self.raw, at - WORD)) };
            let mut best = (number ^ neighbour, WORD as u16);
            if best.0 > u32::MAX.into() {
                return index;
            }
            let hash = (number & self.hashed_bits).wrapping_mul(HASH_MULTIPLIER);
            let same_hash = mem::replace(&mut self.by_hash[slot(hash)], at as u16);
            if TABLES {
                let top_byte = usize::from((number >> self.top_shift) as u8);
                let same_top_byte = mem::replace(&mut self.by_top_byte[top_byte], at as u16);
                for earlier in [same_top_byte, same_hash] {
                    // An entry that is exactly one window old would give the offset 0.
                    let offset = (at as u16).wrapping_sub(earlier).max(1);
                    // SAFETY: the entry is an earlier position, so the offset is at most `at`.
                    let different = number ^ unsafe { word(self.raw, at - usize::from(offset)) };
                    best = select_unpredictable(different < best.0, (different, offset), best);
                }
            }
            *found = Found { different: best.0 as u32, offset: best.1 };
        }
        BATCH
    }

    /// Whether any of the numbers at `start` has a longer match than its neighbour would give it.
    ///
    /// # Safety
    ///
    /// `found` must be what [`Self::batch`] found at `start`.
    #[inline(always)]
    unsafe fn beats_neighbours(&self, start: usize, found: &[Found]) -> bool {
        found.iter().enumerate().any(|(index, found)| {
            let at = start + index * WORD;
            // SAFETY: `batch` read the same two words.
            let different = unsafe { word(self.raw, at) ^ word(self.raw, at - WORD) };
            literal_len(found.different) < literal_len(different as u32)
        })
    }
}

/// The low bytes of a number, up to the highest that is `different`.
#[inline(always)]
fn literal_len(different: u32) -> usize {
    (u32::BITS + 7 - different.leading_zeros()) as usize / 8
}

/// Writes a sequence for each number, or one for several where a match goes on through whole numbers.
///
/// # Safety
///
/// `found` must come from a search where the writer stands, with [`END_MARGIN`] after the batch.
#[inline(always)]
unsafe fn write(writer: &mut Writer, found: &[Found]) {
    let (raw, mut rest) = (writer.raw(), found.iter());
    while let Some(&Found { different, offset }) = rest.next() {
        let literal_len = literal_len(different);
        let (start, mut end) = (writer.consumed() + literal_len, writer.consumed() + WORD);
        // SAFETY: `end` stays inside the batch, which the margin follows. `search` compared the
        // rest of this number at `offset`, and `repeats` compares each further one.
        unsafe {
            let repeats = |at| word(raw, at) == word(raw, at - usize::from(offset));
            if repeats(end) {
                while repeats(end) && rest.next().is_some() {
                    end += WORD;
                }
                writer.push(Match { start, end, offset: offset.into() });
            } else {
                writer.push_word(literal_len, offset);
            }
        }
    }
}

/// # Safety
///
/// A word must fit at `at`.
#[inline(always)]
unsafe fn word(raw: &[u8], at: usize) -> u64 {
    // SAFETY: the caller's promise, and an array of bytes needs no alignment.
    u64::from_le_bytes(unsafe { *raw.get_unchecked(at..at + WORD).as_ptr().cast() })
}
