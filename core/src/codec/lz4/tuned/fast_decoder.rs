//! Decodes common sequences with copies of fixed width.
//!
//! It reports no errors. It stops before any sequence that is unusual or faulty, and `decoder` then
//! decodes that sequence from its start.

use core::hint::{black_box, select_unpredictable};

use super::copy::{self, WIDEST};
use super::{FULL_BYTE, FULL_NIBBLE, MIN_MATCH};
use crate::buffer::Uninit;

/// The width of the copy for literals whose length fits in the token.
const NARROW: usize = 16;
/// The width of each copy for longer literals.
const WIDE: usize = 32;
/// What is read after the literals: the offset, a length byte and the next token.
const TRAILER: usize = 4;
/// The bytes that a sequence may touch in each buffer if its literals and match take one copy each.
const INPUT_MARGIN: usize = 1 + NARROW + TRAILER;
const OUTPUT_MARGIN: usize = NARROW + WIDEST;

/// Decodes sequences from `input` to `out[written..]`. Returns the remaining input and the new
/// `written`.
/// A match of up to `MATCH_WIDTH` bytes takes one copy and no branch on its length.
///
/// # Safety
///
/// `out[..written]` must be initialised.
#[inline(always)]
pub unsafe fn decode_common<'a, const MATCH_WIDTH: usize>(
    input: &'a [u8],
    out: &mut Uninit,
    written: usize,
) -> (&'a [u8], usize) {
    const { assert!(MATCH_WIDTH <= WIDEST) };
    if input.len() < INPUT_MARGIN || out[written..].len() < OUTPUT_MARGIN {
        return (input, written);
    }
    let (read, write) = (input.as_ptr_range(), out.as_mut_ptr_range());
    let bounds =
        Bounds { input_end: read.end, out_start: write.start.cast(), out_end: write.end.cast() };
    // Without `black_box`, the compiler keeps the token as a byte and widens it in every sequence.
    let token = black_box(usize::from(input[0]));
    // SAFETY: both buffers are longer than their margins. The cursor starts inside them, and `step`
    // is only called with the margins left, and leaves it inside them.
    unsafe {
        let last_read = bounds.input_end.sub(INPUT_MARGIN);
        let last_write = bounds.out_end.sub(OUTPUT_MARGIN);
        let mut cursor = Cursor { token, read: read.start, write: bounds.out_start.add(written) };
        while cursor.read <= last_read && cursor.write <= last_write {
            let Some(next) = cursor.step::<MATCH_WIDTH>(&bounds) else { break };
            cursor = next;
        }
        let consumed = cursor.read.offset_from_unsigned(read.start);
        (&input[consumed..], cursor.write.offset_from_unsigned(bounds.out_start))
    }
}

struct Bounds {
    input_end: *const u8,
    out_start: *mut u8,
    out_end: *mut u8,
}

/// The start of a sequence.
#[derive(Clone, Copy)]
struct Cursor {
    /// The byte at `read`. The address of each token depends on the token before it. That chain
    /// limits the speed, so the token is loaded as early, and in as few steps, as possible.
    token: usize,
    read: *const u8,
    write: *mut u8,
}

impl Cursor {
    /// Decodes one sequence.
    ///
    /// # Safety
    ///
    /// The margins must be left in both buffers, and the output before `write` be initialised.
    #[inline(always)]
    unsafe fn step<const MATCH_WIDTH: usize>(self, bounds: &Bounds) -> Option<Self> {
        let Self { token, read, write } = self;

        // `base` is `read` plus the length byte and the extra literals of a long run. From `base`,
        // the token alone says where the trailer is, whether the run is short or long.
        // SAFETY: the margins cover a narrow copy, and for a longer one, room is checked first.
        // Either way, `TRAILER` bytes are left after the literals, and `WIDEST` in the output.
        let (base, write) = unsafe {
            if token < FULL_NIBBLE << 4 {
                copy::fixed::<NARROW>(read.add(1), write);
                (read, write.add(token >> 4))
            } else {
                let (more, literals) = (usize::from(*read.add(1)), read.add(2));
                let len = FULL_NIBBLE + more;
                if more == FULL_BYTE
                    || len + WIDE > bounds.input_end.offset_from_unsigned(literals)
                    || len + WIDEST > bounds.out_end.offset_from_unsigned(write)
                {
                    return None;
                }
                copy::in_steps::<WIDE>(literals, write, len);
                (read.add(1 + more), write.add(len))
            }
        };

        // SAFETY: these are the `TRAILER` bytes.
        let (offset, more, read, next_token) = unsafe {
            let trailer = base.add(1 + (token >> 4));
            // If the match nibble is 15, adding 1 carries into the literal nibble, which skips the
            // match's length byte without a branch.
            let next = base.add(3 + ((token + 1) >> 4));
            (usize::from(u16::from_le_bytes(*trailer.cast())), *trailer.add(2), next, *next)
        };
        let nibble = token & FULL_NIBBLE;
        let len = MIN_MATCH + nibble + select_unpredictable(nibble == FULL_NIBBLE, more.into(), 0);

        // SAFETY: the source is checked to be in the output. There is room for one copy, and for
        // more, it is checked first.
        unsafe {
            let written = write.offset_from_unsigned(bounds.out_start);
            if len <= MATCH_WIDTH && len <= offset && offset <= written {
                copy::fixed::<MATCH_WIDTH>(write.sub(offset), write);
            } else if offset != 0
                && offset.max(size_of::<u64>()) <= written
                && len < MIN_MATCH + FULL_NIBBLE + FULL_BYTE
                && len + WIDEST <= bounds.out_end.offset_from_unsigned(write)
            {
                copy::repeat(write, offset, len);
            } else {
                return None;
            }
            Some(Self { token: next_token.into(), read, write: write.add(len) })
        }
    }
}
