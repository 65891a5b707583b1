//! Writes sequences. The room for the worst case is checked once, at the start.
//!
//! A sequence spends three bytes on its token and offset, and its match saves at least four. The
//! byte that is left pays for the first length byte of its literals, and a long match pays for its
//! own. So the output never outgrows the input by more than one byte in 255, plus two at the end.

use super::matcher::{Match, WORD};
use super::{FULL_BYTE, FULL_NIBBLE, MIN_MATCH};
use crate::buffer::{self, Uninit};

/// The fixed widths in which literals are copied.
const NARROW: usize = 16;
const WIDE: usize = 32;

pub fn max_compressed_len(raw_len: usize) -> usize {
    raw_len + raw_len / FULL_BYTE + 2 + WIDE
}

pub struct Writer<'raw, 'out> {
    raw: &'raw [u8],
    consumed: usize,
    out: &'out mut Uninit,
    written: usize,
}

impl<'raw, 'out> Writer<'raw, 'out> {
    #[inline(always)]
    pub fn new(raw: &'raw [u8], out: &'out mut Uninit) -> Self {
        assert!(out.len() >= max_compressed_len(raw.len()), "room for the worst case");
        Self { raw, consumed: 0, out, written: 0 }
    }

    pub fn raw(&self) -> &'raw [u8] {
        self.raw
    }

    pub fn consumed(&self) -> usize {
        self.consumed
    }

    pub fn written(&self) -> usize {
        self.written
    }

    /// Writes one sequence: the literals before `found`, and then the match itself.
    ///
    /// # Safety
    ///
    /// `found` must be a match in `raw[consumed..]`.
    #[inline(always)]
    pub unsafe fn push(&mut self, found: Match) {
        let (literal_len, match_len) = self.lengths(found);
        // SAFETY: the literals are in `raw`. `new` checked that `out` has room for the worst case,
        // and for a wide copy beyond it.
        unsafe {
            self.put(&[token(literal_len, match_len)], 1);
            if literal_len <= WIDE && self.consumed + WIDE <= self.raw.len() {
                self.put_length(literal_len);
                self.put_literals(WIDE, literal_len);
            } else {
                self.put_length(literal_len);
                self.put_literals(literal_len, literal_len);
            }
            self.put(&(found.offset as u16).to_le_bytes(), 2);
            self.put_length(match_len);
        }
        self.consumed = found.end;
    }

    /// As [`Self::push`], but quicker where both lengths usually fit in the token.
    ///
    /// # Safety
    ///
    /// As for [`Self::push`].
    #[inline(always)]
    pub unsafe fn push_likely_short(&mut self, found: Match) {
        let (literal_len, match_len) = self.lengths(found);
        let is_short = literal_len < FULL_NIBBLE && match_len < FULL_NIBBLE;
        // SAFETY: as in `push`.
        unsafe {
            if is_short && self.consumed + NARROW <= self.raw.len() {
                self.put(&[token(literal_len, match_len)], 1);
                self.put_literals(NARROW, literal_len);
                self.put(&(found.offset as u16).to_le_bytes(), 2);
                self.consumed = found.end;
            } else {
                self.push(found);
            }
        }
    }

    /// Writes the next word as one sequence: `literal_len` literals, and a match for the rest.
    ///
    /// # Safety
    ///
    /// That must be a match in `raw`, which leaves at most 4 literals.
    #[inline(always)]
    pub unsafe fn push_word(&mut self, literal_len: usize, offset: u16) {
        // SAFETY: as in `push`.
        unsafe {
            self.put(&[((literal_len << 4) + WORD - MIN_MATCH - literal_len) as u8], 1);
            self.put_literals(WORD - MIN_MATCH, literal_len);
            self.put(&offset.to_le_bytes(), 2);
        }
        self.consumed += WORD;
    }

    /// Writes what is left as literals, and returns the payload.
    #[inline(always)]
    pub fn finish(mut self) -> &'out mut [u8] {
        let literal_len = self.raw.len() - self.consumed;
        // SAFETY: there is room as in `push`, and `put` counts only bytes that it wrote.
        unsafe {
            self.put(&[token(literal_len, 0)], 1);
            self.put_length(literal_len);
            self.put_literals(literal_len, literal_len);
            buffer::assume_init(&mut self.out[..self.written])
        }
    }

    /// The two lengths as the format counts them.
    #[inline(always)]
    fn lengths(&self, found: Match) -> (usize, usize) {
        (found.start - self.consumed, found.end - found.start - MIN_MATCH)
    }

    /// Writes the length bytes that follow a token. A length below 15 has none.
    ///
    /// # Safety
    ///
    /// There must be room for that, and for one byte in any case.
    #[inline(always)]
    unsafe fn put_length(&mut self, mut length: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            while length >= FULL_NIBBLE + FULL_BYTE {
                self.put(&[FULL_BYTE as u8], 1);
                length -= FULL_BYTE;
            }
            self.put(&[length.wrapping_sub(FULL_NIBBLE) as u8], usize::from(length >= FULL_NIBBLE));
        }
    }

    /// # Safety
    ///
    /// `width` bytes must be left in both `raw` and `out`, and `keep <= width`.
    #[inline(always)]
    unsafe fn put_literals(&mut self, width: usize, keep: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.put(self.raw.get_unchecked(self.consumed..self.consumed + width), keep) }
    }

    /// Writes all of `bytes` but advances only by `keep`. This avoids a branch on the length.
    ///
    /// # Safety
    ///
    /// There must be room for `bytes`, and `keep <= bytes.len()`.
    #[inline(always)]
    unsafe fn put(&mut self, bytes: &[u8], keep: usize) {
        // SAFETY: the caller's promise, and `out` is exclusive, so the two cannot overlap.
        unsafe {
            let room = self.out.get_unchecked_mut(self.written..self.written + bytes.len());
            room.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        self.written += keep;
    }
}

#[inline(always)]
fn token(literal_len: usize, match_len: usize) -> u8 {
    (literal_len.min(FULL_NIBBLE) << 4 | match_len.min(FULL_NIBBLE)) as u8
}
