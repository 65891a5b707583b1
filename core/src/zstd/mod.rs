//! ZSTD frames, through the reference library or, where there is no C, through ruzstd.

mod bound;
#[cfg_attr(feature = "zstd-c", path = "reference.rs")]
#[cfg_attr(not(feature = "zstd-c"), path = "pure_rust.rs")]
mod codec;

use alloc::string::String;

pub(crate) use bound::max_decompressed_len;
pub(crate) use codec::{compress, decompress};

/// Why a payload is not ZSTD of the expected size.
pub(crate) enum Malformed {
    /// It holds more than the output has room for.
    Overflow,
    Invalid(String),
    /// There is no memory for the decoder's window.
    #[cfg(not(feature = "zstd-c"))]
    OutOfMemory,
}
