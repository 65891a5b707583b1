//! Explains a checksum that does not match, by trying each mistake until one gives it.

use cityhash_rs::cityhash_110_128;

use super::header::{Claims, FieldOrder, is_boundary, is_known_method, starts_like_block};
use crate::clickhouse::block::layout::{Block, HEADER_LEN, MAX_SIZE, METHOD_AT, SIZED_HEADER_LEN};
use crate::clickhouse::checksum;
use crate::inspect::report::Code;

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

impl WrongHash {
    /// The code, what the block is said to do, and a hint if the code's own does not fit.
    pub fn wording(self) -> (Code, &'static str, Option<&'static str>) {
        let (code, what) = match self {
            Self::Zero => (Code::ZeroChecksum, "has zeros in place of a checksum"),
            Self::HalvesSwapped => {
                (Code::HalvesSwapped, "has the two halves of its checksum swapped")
            }
            Self::BigEndian => (Code::HalvesSwapped, "has its checksum in big-endian order"),
            Self::Cityhash11 => (Code::Cityhash11, "has a checksum from CityHash 1.1"),
            Self::OfPayloadOnly => {
                (Code::ChecksumMismatch, "has the checksum of its payload alone")
            }
        };
        let hint = "Hash the method byte and both sizes together with the payload.";
        (code, what, (self == Self::OfPayloadOnly).then_some(hint))
    }
}

impl WrongSize {
    /// The code, what the size is said to do, and a hint if the code's own does not fit.
    pub fn wording(self) -> (Code, &'static str, Option<&'static str>) {
        match self {
            Self::ExcludesHeader => {
                (Code::SizeExcludesHeader, "leaves out the 9 header bytes", None)
            }
            Self::IncludesChecksum => {
                let hint = "The compressed size is the payload's length plus 9.";
                (Code::LengthMismatch, "counts the checksum too", Some(hint))
            }
            Self::BigEndian => (Code::BigEndianLength, "is big-endian", None),
        }
    }
}

/// How many more bytes a search may hash, so that time stays linear in the body.
struct Budget(u64);

impl Budget {
    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.0 = self.0.checked_sub(bytes as u64)?;
        Some(())
    }
}

pub(super) struct Search {
    for_framing: Budget,
}

fn stored(block: &[u8]) -> u128 {
    block.first_chunk().map_or(0, |checksum| u128::from_le_bytes(*checksum))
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
        Self { for_framing: Budget((16 << 20) + 8 * body_len as u64) }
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

    /// Where the next block that its checksum vouches for starts, past the first byte of `rest`.
    pub fn next_block(&mut self, rest: &[u8]) -> Option<usize> {
        let methods = rest.get(METHOD_AT + 1..)?;
        (self.for_framing.0 >= methods.len() as u64).then_some(())?;
        let starts = (1..).zip(methods).filter(|&(_, &method)| is_known_method(method));
        let found = starts.map(|(at, _)| at).find(|&at| {
            starts_like_block(&rest[at..])
                && Block::parse(&rest[at..]).is_ok_and(|block| self.is_vouched_for(block.bytes))
        });
        self.waste(found.unwrap_or(rest.len()));
        found
    }
}
