//! Deflate streams, in one call each way.
//!
//! zlib-rs can do everything here. The other coders take the cases in which they are faster: `short`
//! and `libdeflate` write, and `whole` reads.

mod deflate;
mod format;
mod inflate;
#[cfg(feature = "fast-deflate")]
mod libdeflate;
mod short;
#[cfg(feature = "fast-deflate")]
mod whole;

pub(crate) use deflate::append_compressed;
pub(crate) use inflate::{Inflated, Stop, inflate_declared, inflate_exactly};
#[cfg(feature = "inspect")]
pub(crate) use inflate::{Wrapper, inflate};

/// The length of the Adler-32 that closes a zlib stream.
pub(crate) const TRAILER_LEN: usize = 4;

const MAX_WINDOW_BITS: u8 = 15;

/// The checksum that closes a zlib stream of `content`.
pub(crate) fn adler32(content: &[u8]) -> u32 {
    zlib_rs::adler32::adler32(1, content)
}

/// Whether `bytes` start with a zlib header that needs no preset dictionary.
///
/// This is weak evidence: text such as `8O` or `HK` passes too.
pub(crate) fn has_header(bytes: &[u8]) -> bool {
    const DEFLATE: u8 = 8;
    const NEEDS_DICTIONARY: u8 = 0x20;
    let [method, flags, ..] = *bytes else { return false };
    method & 0x8F == DEFLATE
        && flags & NEEDS_DICTIONARY == 0
        && u16::from_be_bytes([method, flags]).is_multiple_of(31)
}
