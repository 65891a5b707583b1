//! Deflates with libdeflate, which writes faster and smaller than zlib-rs.

use alloc::vec::Vec;

use libdeflater::{CompressionLvl, Compressor};

use super::TRAILER_LEN;
use crate::buffer;

/// Up to this length, setting up libdeflate's tables costs more than it saves.
const MAX_SHORT_LEN: usize = 4 << 10;

/// Appends the deflate blocks of `data` to `out`, which holds only a few bytes.
///
/// Returns `None`, with `out` unchanged, if another encoder should do it: `data` is short or only to
/// be stored, or memory is too tight for the worst case, which libdeflate needs at once.
pub(super) fn append_blocks(data: &[u8], level: u8, out: &mut Vec<u8>) -> Option<()> {
    if data.len() <= MAX_SHORT_LEN || level == 0 {
        return None;
    }
    let mut compressor = Compressor::new(CompressionLvl::new(level.into()).ok()?);
    let mut whole = buffer::zeroed(out.len() + compressor.deflate_compress_bound(data.len()))?;
    let (before, room) = whole.split_at_mut(out.len());
    before.copy_from_slice(out);
    let end = out.len() + compressor.deflate_compress(data, room).ok()?;
    whole.truncate(end);
    // Keep room for the checksum and for one byte of the caller's.
    whole.shrink_to(end + TRAILER_LEN + 1);
    *out = whole;
    Some(())
}
