//! Raw LZ4 blocks: no frame and no size prefix.

use lz4_flex::block;

use crate::buffer::{self, Uninit};

/// Why a payload is not an LZ4 block of the expected size.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Malformed(block::DecompressError);

impl Malformed {
    /// Whether the payload holds more than the output has room for.
    pub fn is_overflow(&self) -> bool {
        matches!(self.0, block::DecompressError::OutputTooSmall { .. })
    }
}

/// The room that [`compress`] needs for `raw_len` bytes.
pub fn max_compressed_len(raw_len: usize) -> usize {
    block::get_maximum_output_size(raw_len)
}

/// Compresses `raw` into the start of `out` and returns that part.
pub fn compress<'a>(raw: &[u8], out: &'a mut Uninit) -> &'a mut [u8] {
    let out = buffer::zero(out);
    let written = block::compress_into(raw, out).expect("room for the worst case");
    &mut out[..written]
}

/// Decompresses `payload` into the start of `out` and returns that part.
pub fn decompress<'a>(payload: &[u8], out: &'a mut Uninit) -> Result<&'a mut [u8], Malformed> {
    let out = buffer::zero(out);
    let written = block::decompress_into(payload, out).map_err(Malformed)?;
    Ok(&mut out[..written])
}
