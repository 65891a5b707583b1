//! The kernels of lz4_flex, for builds that want no `unsafe` in LZ4.

pub use lz4_flex::block::get_maximum_output_size as max_compressed_len;
use lz4_flex::block::{self, DecompressError};

use super::Malformed;
use crate::buffer::{self, Uninit};

pub fn compress<'a>(raw: &[u8], out: &'a mut Uninit) -> &'a mut [u8] {
    let out = buffer::zero(out);
    let written = block::compress_into(raw, out).expect("room for the worst case");
    &mut out[..written]
}

pub fn decompress<'a>(payload: &[u8], out: &'a mut Uninit) -> Result<&'a mut [u8], Malformed> {
    let out = buffer::zero(out);
    match block::decompress_into(payload, out) {
        Ok(written) => Ok(&mut out[..written]),
        Err(DecompressError::OutputTooSmall { .. }) => Err(Malformed::Overflow),
        Err(DecompressError::OffsetZero) => Err(Malformed::ZeroOffset),
        Err(DecompressError::OffsetOutOfBounds) => Err(Malformed::OffsetBeforeStart),
        Err(_) => Err(Malformed::Cut),
    }
}
