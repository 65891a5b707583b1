//! Finds the part of a damaged frame at which decoding fails.
//!
//! The libraries do not say where they gave up. But a frame is a run of blocks of up to 128 KiB of
//! content, and each depends only on those before it. So its first blocks make a frame of their own,
//! and a binary search finds the shortest such frame that does not decode.

use alloc::vec::Vec;
use core::ops::Range;

use super::bound::{take_block, take_frame_header};
use super::codec::decompress;

/// The magic number, no optional fields, and a window of `MAX_CONTENT`.
const PLAIN_HEADER: [u8; 6] = [0x28, 0xB5, 0x2F, 0xFD, 0, 13 << 3];
const MAX_CONTENT: usize = 8 << 20;

/// The bytes of the first faulty block in a frame that should hold `raw_len` bytes.
pub(crate) fn first_faulty_block(frame: &[u8], raw_len: usize) -> Option<Range<usize>> {
    let mut rest = frame.get(4..)?;
    take_frame_header(&mut rest)?;
    let mut bounds = Vec::from([frame.len() - rest.len()]);
    while let Some(block) = take_block(&mut rest) {
        bounds.push(frame.len() - rest.len());
        if block.is_last {
            break;
        }
    }
    if bounds.len() <= 2 || raw_len > MAX_CONTENT {
        return None;
    }

    let mut room = Vec::new();
    room.try_reserve(raw_len).ok()?;
    let (mut valid, mut limit) = (0, bounds.len() - 1);
    while valid < limit {
        let last = (valid + limit) / 2;
        let mut shorter = [&PLAIN_HEADER, &frame[bounds[0]..bounds[last + 1]]].concat();
        // The lowest bit of a block's header marks the end of its frame.
        shorter[PLAIN_HEADER.len() + bounds[last] - bounds[0]] |= 1;
        match decompress(&shorter, &mut room.spare_capacity_mut()[..raw_len]) {
            Ok(_) => valid = last + 1,
            Err(_) => limit = last,
        }
    }
    Some(bounds[valid]..*bounds.get(valid + 1)?)
}
