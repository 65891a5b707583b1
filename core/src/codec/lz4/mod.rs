//! Raw LZ4 blocks: no frame and no size prefix.
//!
//! The feature `tuned` selects our own kernels, and its absence lz4_flex's all-safe ones. They
//! compress to different bytes, but read the same payloads and refuse the rest alike.

#[cfg(not(feature = "tuned"))]
mod flex;
#[cfg(feature = "tuned")]
mod tuned;

#[cfg(not(feature = "tuned"))]
use flex as kernels;
#[cfg(feature = "tuned")]
use tuned as kernels;

use crate::buffer::Uninit;

/// Why a payload is not an LZ4 block of the expected size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    /// The payload ends inside a sequence, or with a match.
    #[error("it ends before its last literals do")]
    Cut,
    /// A match copies from itself.
    #[error("a match has the offset 0")]
    ZeroOffset,
    /// A match copies from before the first byte.
    #[error("a match reaches back before the start of the block")]
    OffsetBeforeStart,
    /// The payload holds more than the output has room for.
    #[error("it holds more than its raw size")]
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
pub fn decompress<'a>(payload: &[u8], out: &'a mut Uninit) -> Result<&'a mut [u8], Malformed> {
    kernels::decompress(payload, out)
}
