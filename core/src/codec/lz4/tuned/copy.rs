//! Copies that write more bytes than asked for ("wild copies"), so that they need few branches.
//!
//! The extra bytes may be uninitialised. They are only moved, and never read as values.

/// The most that a copy runs past its end.
pub const WIDEST: usize = 64;

const WORD: usize = size_of::<u64>();

/// Copies `N` bytes. The two ranges may overlap.
///
/// # Safety
///
/// Both ranges must be in bounds.
#[inline(always)]
pub unsafe fn fixed<const N: usize>(from: *const u8, to: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { to.copy_from(from, N) }
}

/// Copies `len` bytes or more, `STEP` at a time. A step may read what those before it wrote.
///
/// # Safety
///
/// `len + STEP` bytes must be in bounds at both ends.
#[inline(always)]
pub unsafe fn in_steps<const STEP: usize>(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: no step starts beyond `len`.
    unsafe {
        // The first step is outside the loop. Most copies need only that one, and so skip the
        // set-up that the compiler adds when it unrolls the loop.
        fixed::<STEP>(from, to);
        let mut done = STEP;
        while done < len {
            fixed::<STEP>(from.add(done), to.add(done));
            done += STEP;
        }
    }
}

/// Writes `len` bytes or more at `to`, each equal to the one `offset` before it.
///
/// # Safety
///
/// `len + WIDEST` bytes must be in bounds at `to`. Before it, `offset` bytes and at least a
/// word must be initialised. `offset` must not be 0.
#[inline(always)]
pub unsafe fn repeat(to: *mut u8, offset: usize, len: usize) {
    // SAFETY: no step is wider than `WIDEST`, or than the offset, so each reads written bytes.
    unsafe {
        let from = to.sub(offset);
        match offset {
            WIDEST.. => in_steps::<WIDEST>(from, to, len),
            16.. => in_steps::<16>(from, to, len),
            WORD.. => in_steps::<WORD>(from, to, len),
            _ => repeat_from_register(to, offset, len),
        }
    }
}

/// Indexed by the length of a pattern that is shorter than a word: the multiplier that repeats the
/// pattern across a word, and how many bytes of that word are complete repeats.
const PERIODS: [(u64, usize); WORD] = [
    (0, 0),
    (0x0101_0101_0101_0101, 8),
    (0x0001_0001_0001_0001, 8),
    (0x0001_0000_0100_0001, 6),
    (0x0000_0001_0000_0001, 8),
    (0x0000_0100_0000_0001, 5),
    (0x0001_0000_0000_0001, 6),
    (0x0100_0000_0000_0001, 7),
];

/// Repeats the last `period` bytes by building a word of them and storing that over and over.
///
/// # Safety
///
/// As for [`repeat`], and `period < WORD`.
#[inline(always)]
unsafe fn repeat_from_register(to: *mut u8, period: usize, len: usize) {
    let (factor, step) = PERIODS[period];
    // SAFETY: the word before `to` is initialised.
    let before = u64::from_le_bytes(unsafe { *to.sub(WORD).cast() });
    let pattern = (before >> (8 * (WORD - period))).wrapping_mul(factor).to_le_bytes();
    let mut done = 0;
    while done < len {
        for _ in 0..4 {
            // SAFETY: four words are less than `WIDEST`.
            unsafe { *to.add(done).cast() = pattern };
            done += step;
        }
    }
}
