//! Explains a checksum that does not match, by trying each mistake until one gives it.

use alloc::vec::Vec;

use cityhash_rs::cityhash_110_128;

use super::header::{Claims, FieldOrder, is_boundary, starts_like_block};
use crate::clickhouse::block::layout::{
    Block, HEADER_LEN, Header, MAX_SIZE, METHOD_AT, SIZED_HEADER_LEN,
};
use crate::clickhouse::checksum;
use crate::inspect::formats::bytes::FUZZING;

/// The longest block whose every bit is tried. The search takes time quadratic in it.
pub(super) const MAX_FLIP_SEARCH: usize = if FUZZING { 256 } else { 8 << 10 };

/// A way to get the checksum wrong while the rest of the block is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WrongHash {
    Zero,
    HalvesSwapped,
    BigEndian,
    Cityhash11,
    OfPayloadOnly,
}

/// A way to get the compressed size wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WrongSize {
    ExcludesHeader,
    IncludesChecksum,
    BigEndian,
}

/// How many more bytes a kind of search may hash, so that time stays linear in the body.
struct Budget(u64);

impl Budget {
    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.0 = self.0.checked_sub(bytes as u64)?;
        Some(())
    }
}

pub(super) struct Search {
    for_flips: Budget,
    for_framing: Budget,
    copy: Vec<u8>,
}

fn stored(block: &[u8]) -> u128 {
    u128::from_le_bytes(core::array::from_fn(|at| block[at]))
}

fn hash(bytes: &[u8]) -> u128 {
    u128::from_le_bytes(checksum(bytes))
}

pub(super) fn is_correct(block: &[u8]) -> bool {
    stored(block) == hash(&block[METHOD_AT..])
}

pub(super) fn wrong_hash(block: &[u8]) -> Option<WrongHash> {
    let (stored, hashed) = (stored(block), &block[METHOD_AT..]);
    let in_any_order = |hash: u128| {
        [stored, stored.swap_bytes()].iter().any(|&it| it == hash || it == hash.rotate_left(64))
    };
    Some(match hash(hashed) {
        _ if stored == 0 => WrongHash::Zero,
        correct if stored == correct.rotate_left(64) => WrongHash::HalvesSwapped,
        correct if stored != correct && in_any_order(correct) => WrongHash::BigEndian,
        _ if in_any_order(cityhash_110_128(hashed)) => WrongHash::Cityhash11,
        _ if in_any_order(hash(&block[HEADER_LEN..])) => WrongHash::OfPayloadOnly,
        _ => return None,
    })
}

impl Search {
    pub fn new(body_len: usize) -> Self {
        // The longest block's every bit, and some more for its header.
        let for_flips = Budget(9 * (MAX_FLIP_SEARCH * MAX_FLIP_SEARCH) as u64);
        Self { for_flips, for_framing: Budget((16 << 20) + 8 * body_len as u64), copy: Vec::new() }
    }

    /// Charges the budget for bytes that were hashed as a block and turned out not to be one.
    pub fn waste(&mut self, bytes: usize) {
        self.for_framing.0 = self.for_framing.0.saturating_sub(bytes as u64);
    }

    /// Whether the checksum, right or wrong in a known way, was computed over just this block.
    fn is_vouched_for(&mut self, block: &[u8]) -> bool {
        self.for_framing.spend(block.len()).is_some()
            && (is_correct(block) || wrong_hash(block).is_some_and(|how| how != WrongHash::Zero))
    }

    /// The real length of the block that starts `rest`, if its size is wrong in a known way.
    pub fn wrong_size(&mut self, rest: &[u8], claims: &Claims) -> Option<(WrongSize, usize)> {
        let size = claims.compressed_size as usize;
        let guesses = [
            (WrongSize::ExcludesHeader, size.saturating_add(SIZED_HEADER_LEN)),
            (WrongSize::IncludesChecksum, size.saturating_sub(METHOD_AT)),
            (WrongSize::BigEndian, claims.compressed_size.swap_bytes() as usize),
        ];
        guesses.into_iter().find_map(|(mistake, real_size)| {
            let is_new = real_size != size && (SIZED_HEADER_LEN..=MAX_SIZE).contains(&real_size);
            let block = rest.get(..is_new.then(|| METHOD_AT + real_size)?)?;
            let only_this_fits = || {
                stored(block) == 0
                    && claims.has_known_method()
                    && is_boundary(rest, block.len())
                    && !is_boundary(rest, size.saturating_add(METHOD_AT))
            };
            (only_this_fits() || self.is_vouched_for(block)).then_some((mistake, block.len()))
        })
    }

    /// The fields of the header that starts `rest`, if they are written in the wrong order.
    ///
    /// The writer may have hashed them as it wrote them, or in the right order.
    pub fn wrong_order(&mut self, rest: &[u8]) -> Option<(FieldOrder, Claims)> {
        FieldOrder::MISTAKEN.into_iter().find_map(|order| {
            let claims = Claims::read_in(order, rest).filter(Claims::has_known_method)?;
            let block = claims.block(rest)?;
            self.for_framing.spend(2 * block.len())?;
            let sizes = [claims.compressed_size, claims.raw_size].map(u32::to_le_bytes);
            let reordered = || {
                [&block[..METHOD_AT], &[claims.method], sizes.as_flattened(), &block[HEADER_LEN..]]
                    .concat()
            };
            (is_correct(block) || is_correct(&reordered())).then_some((order, claims))
        })
    }

    /// The flipped bit in the header that starts `rest`, and the header as it was before.
    pub fn flip_in_header(&mut self, rest: &[u8]) -> Option<(u32, Header)> {
        const MAX_BLOCK_LEN: usize = 4 << 20;
        let damaged: [u8; HEADER_LEN] = *rest.first_chunk()?;
        (METHOD_AT * 8..HEADER_LEN * 8).find_map(|bit| {
            let mut bytes = damaged;
            bytes[bit / 8] ^= 1 << (bit % 8);
            let header = Header::parse(&bytes).ok().filter(|it| it.block_len() <= MAX_BLOCK_LEN)?;
            let block = rest.get(..header.block_len())?;
            // Copying and set-up cost more than hashing, on the shortest blocks most of all.
            self.for_flips.spend(2 * block.len() + 1024)?;
            self.copy.clear();
            self.copy.extend_from_slice(block);
            self.copy[..HEADER_LEN].copy_from_slice(&bytes);
            is_correct(&self.copy).then_some((bit as u32, header))
        })
    }

    /// The flipped bit in the checksum or the payload of `block`.
    pub fn flip_elsewhere(&mut self, block: &[u8]) -> Option<u32> {
        let difference = stored(block) ^ hash(&block[METHOD_AT..]);
        if difference.is_power_of_two() {
            return Some(difference.trailing_zeros());
        }
        let bits = (block.len() <= MAX_FLIP_SEARCH).then_some(HEADER_LEN * 8..block.len() * 8)?;
        self.for_flips.spend(bits.len() * block.len().max(256))?;
        self.copy.clear();
        self.copy.extend_from_slice(block);
        bits.into_iter().find_map(|bit| {
            self.copy[bit / 8] ^= 1 << (bit % 8);
            let is_repaired = is_correct(&self.copy);
            self.copy[bit / 8] ^= 1 << (bit % 8);
            is_repaired.then_some(bit as u32)
        })
    }

    /// Where the next block that its checksum vouches for starts, past the first byte of `rest`.
    pub fn next_block(&mut self, rest: &[u8]) -> Option<usize> {
        let methods = rest.get(METHOD_AT + 1..)?;
        (self.for_framing.0 >= methods.len() as u64).then_some(())?;
        let found = memchr::memchr3_iter(0x82, 0x90, 0x02, methods).map(|at| at + 1).find(|&at| {
            starts_like_block(&rest[at..])
                && Block::parse(&rest[at..]).is_ok_and(|block| self.is_vouched_for(block.bytes))
        });
        self.waste(found.unwrap_or(rest.len()));
        found
    }
}
