//! A flipped bit, and the short search for one in a block's checksum or header.

use alloc::vec::Vec;

use crate::clickhouse::block::checksum;
use crate::clickhouse::block::layout::{Block, HEADER_LEN, Header, METHOD_AT};

/// A bit that, flipped back, makes a block match its checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flip {
    /// The byte, counted from the block's first. The server's log counts from byte 16.
    pub byte: usize,
    /// The bit of that byte, from 0 for the lowest.
    pub bit: u8,
    /// The length of the mended block. If the flip is in the size, the header gave another.
    pub block_len: usize,
}

impl Flip {
    pub(super) fn new(bit: usize, block_len: usize) -> Self {
        Self { byte: bit / 8, bit: (bit % 8) as u8, block_len }
    }

    /// Flips the bit in `block`, which starts at the block's first byte.
    ///
    /// # Panics
    ///
    /// If `block` ends before the bit.
    pub fn apply(&self, block: &mut [u8]) {
        block[self.byte] ^= 1 << self.bit;
    }

    /// Looks for a flip in the first 25 bytes of a block of any size, with at most 73 hashes.
    ///
    /// `rest` starts at the block and may go on past it, since a flipped size hides the real end.
    /// The bytes that are hashed are subtracted from `budget`, and a candidate that it cannot pay
    /// for is skipped.
    pub fn in_header(rest: &[u8], budget: &mut u64) -> Option<Self> {
        // On the shortest blocks, the set-up costs more than the hashing.
        const SET_UP: u64 = 1024;
        let damaged: [u8; HEADER_LEN] = *rest.first_chunk()?;
        let mut pay =
            |len: usize| budget.checked_sub(len as u64 + SET_UP).map(|left| *budget = left);

        if let Some(block) = Block::parse(rest).ok().filter(|it| pay(it.bytes.len()).is_some()) {
            let difference = stored_hash(block.bytes) ^ computed_hash(block.bytes);
            if difference.count_ones() <= 1 {
                let bit = difference.trailing_zeros() as usize;
                return (difference != 0).then(|| Self::new(bit, block.bytes.len()));
            }
        }
        let mut copy = Vec::new();
        (METHOD_AT * 8..HEADER_LEN * 8).find_map(|bit| {
            let mut header = damaged;
            header[bit / 8] ^= 1 << (bit % 8);
            let len = Header::parse(&header).ok()?.block_len();
            let missing = rest.get(..len)?.get(copy.len()..).unwrap_or_default();
            pay(len + missing.len())?;
            crate::buffer::extend(&mut copy, missing).ok()?;
            copy[..HEADER_LEN].copy_from_slice(&header);
            (stored_hash(&copy) == computed_hash(&copy[..len])).then(|| Self::new(bit, len))
        })
    }
}

pub(super) fn stored_hash(block: &[u8]) -> u128 {
    u128::from_le_bytes(core::array::from_fn(|at| block[at]))
}

pub(super) fn computed_hash(block: &[u8]) -> u128 {
    u128::from_le_bytes(checksum(&block[METHOD_AT..]))
}
