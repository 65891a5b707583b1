//! What a damaged payload tells about the place of its flipped bit.
//!
//! Clues only order the search. A wrong one costs some time and never the result.

use alloc::vec::Vec;
use core::ops::Range;

use crate::clickhouse::block::codec::{Codec, split_chain};
use crate::clickhouse::block::layout::{Block, HEADER_LEN, SIZED_HEADER_LEN};
use crate::codec::{lz4, zstd};

/// Places count from the start of the block.
#[derive(Default)]
pub struct Clues {
    /// Single bits to try first, in ascending order.
    pub bits: Vec<usize>,
    /// Bytes to try next.
    pub bytes: Range<usize>,
}

pub fn gather(block: &Block<'_>) -> Clues {
    let Some((codec, payload, raw_len)) = outermost(block) else { return Clues::default() };
    let start = block.bytes.len() - payload.len();
    let mut clues = Clues::default();
    if codec == Codec::Lz4 {
        clues.bits = lz4::suspect_bits(payload, raw_len);
        clues.bits.iter_mut().for_each(|bit| *bit += start * 8);
    } else if codec == Codec::Zstd {
        let bytes = zstd::first_faulty_block(payload, raw_len).unwrap_or_default();
        clues.bytes = start + bytes.start..start + bytes.end;
    }
    clues
}

/// The codec that was applied last, its payload, and the size that this should decode to.
fn outermost<'a>(block: &Block<'a>) -> Option<(Codec, &'a [u8], usize)> {
    if block.header.method != Codec::Multiple {
        return Some((block.header.method, &block.bytes[HEADER_LEN..], block.header.raw_len));
    }
    let (_, stage) = split_chain(block.payload())?;
    let (&[method, .., r0, r1, r2, r3], payload) = stage.split_first_chunk::<SIZED_HEADER_LEN>()?;
    Some((Codec::from_byte(method)?, payload, u32::from_le_bytes([r0, r1, r2, r3]) as usize))
}
