//! ZSTD frames, through the reference library or, where there is no C, through ruzstd.

mod bound;
#[cfg_attr(feature = "zstd-c", path = "reference.rs")]
#[cfg_attr(not(feature = "zstd-c"), path = "pure_rust.rs")]
mod codec;
#[cfg(feature = "zstd-c")]
mod ffi;
mod locate;

use alloc::string::String;

use crate::buffer::Uninit;

pub(crate) use bound::max_decompressed_len;
pub(crate) use codec::compress;
pub(crate) use locate::first_faulty_block;

/// Decodes every frame of `payload` into the start of `out` and returns that part.
pub(crate) fn decompress<'a>(
    payload: &[u8],
    out: &'a mut Uninit,
) -> Result<&'a mut [u8], Malformed> {
    let room = out.len() as u64;
    // The two libraries check a frame in different orders, so they can fail differently on the same
    // payload. Choosing the error from the size that the frames state makes them agree.
    codec::decompress(payload, out).map_err(|fault| {
        match (fault, bound::sizes(payload).and_then(|sizes| sizes.stated)) {
            (_, Some(stated)) if stated > room => Malformed::Overflow,
            (Malformed::Overflow, Some(_)) => {
                Malformed::Invalid("a frame holds more than its content size".into())
            }
            (fault, _) => fault,
        }
    })
}

/// Why a payload is not ZSTD of the expected size.
pub(crate) enum Malformed {
    /// The payload holds more than the output has room for.
    Overflow,
    Invalid(String),
    /// There is no memory for the decoder or its window.
    OutOfMemory,
}
