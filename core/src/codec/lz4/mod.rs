//! Raw LZ4 blocks: no frame and no size prefix.
//!
//! With the feature `tuned` these are tightwire's own kernels, and without it those of lz4_flex,
//! which use no `unsafe`. The two compress to different bytes, but they accept the same blocks and
//! return the same errors.
//!
//! ```
//! use std::mem::MaybeUninit;
//! use tightwire::lz4;
//!
//! let mut room = vec![MaybeUninit::uninit(); lz4::max_compressed_len(100)];
//! let block = lz4::compress(&[7; 100], &mut room);
//! assert_eq!(lz4::decompress(block, &mut [MaybeUninit::uninit(); 100])?, [7; 100]);
//! # Ok::<(), lz4::Malformed>(())
//! ```

mod cut;
#[cfg(not(feature = "tuned"))]
mod flex;
mod suspects;
#[cfg(feature = "tuned")]
mod tuned;

#[cfg(not(feature = "tuned"))]
use flex as kernels;
#[cfg(feature = "tuned")]
use tuned as kernels;

pub(crate) use cut::describe_cut;
pub(crate) use suspects::suspect_bits;

use crate::buffer::Uninit;

/// Why a payload is not an LZ4 block of the expected size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Malformed {
    /// The payload ends inside a sequence, or with a match.
    #[error("the block ends before its last sequence is complete")]
    Cut,
    /// A match has the offset 0, which the format forbids.
    #[error("a match has the offset 0")]
    ZeroOffset,
    /// A match copies from before the first byte.
    #[error("a match reaches back before the start of the block")]
    OffsetBeforeStart,
    /// The payload holds more than the output has room for.
    #[error("the block holds more than the output has room for")]
    Overflow,
}

impl Malformed {
    /// Whether the payload holds more than the output has room for.
    pub fn is_overflow(&self) -> bool {
        *self == Self::Overflow
    }
}

/// The room that [`compress`] needs for `raw_len` bytes.
pub fn max_compressed_len(raw_len: usize) -> usize {
    kernels::max_compressed_len(raw_len)
}

/// Compresses `raw` into the start of `out` and returns that part.
///
/// # Panics
///
/// If `out` is shorter than [`max_compressed_len`].
pub fn compress<'a>(raw: &[u8], out: &'a mut Uninit) -> &'a mut [u8] {
    kernels::compress(raw, out)
}

/// Decompresses `payload` into the start of `out` and returns that part.
///
/// # Errors
///
/// [`Malformed`] if `payload` is not an LZ4 block, or if its content does not fit in `out`.
pub fn decompress<'a>(payload: &[u8], out: &'a mut Uninit) -> Result<&'a mut [u8], Malformed> {
    kernels::decompress(payload, out)
}
