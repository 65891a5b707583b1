//! Recognises a block's header, even one that the real parser refuses.

use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::layout::{
    Block, COMPRESSED_SIZE_AT, HEADER_LEN, MAX_SIZE, METHOD_AT, RAW_SIZE_AT, SIZED_HEADER_LEN,
};
use crate::inspect::formats::bytes::{is_binary, looks_random};
use crate::inspect::formats::evidence::{Evidence, Grade};

/// The most text that may stand before the first block.
pub const MAX_PREFIX: usize = 256 << 10;

/// A header's fields as they are written, in range or not.
#[derive(Clone, Copy)]
pub(super) struct Claims {
    pub method: u8,
    pub compressed_size: u32,
    pub raw_size: u32,
}

/// Where the three fields after the checksum stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldOrder {
    pub method: u8,
    pub compressed_size: u8,
    pub raw_size: u8,
}

impl FieldOrder {
    pub const CORRECT: Self =
        Self::at(METHOD_AT as u8, COMPRESSED_SIZE_AT as u8, RAW_SIZE_AT as u8);
    pub const MISTAKEN: [Self; 5] = [
        Self::at(24, 16, 20),
        Self::at(16, 21, 17),
        Self::at(24, 20, 16),
        Self::at(20, 16, 21),
        Self::at(20, 21, 16),
    ];

    const fn at(method: u8, compressed_size: u8, raw_size: u8) -> Self {
        Self { method, compressed_size, raw_size }
    }
}

pub(super) fn size_at(bytes: &[u8], at: usize) -> Option<u32> {
    bytes.get(at..)?.first_chunk().copied().map(u32::from_le_bytes)
}

pub(super) fn is_known_method(byte: u8) -> bool {
    Codec::from_byte(byte).is_some()
}

/// Whether `byte` is a method that is used over the network too.
pub(super) fn is_general_method(byte: u8) -> bool {
    Codec::from_byte(byte).is_some_and(Codec::is_general)
}

impl Claims {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        Self::read_in(FieldOrder::CORRECT, bytes)
    }

    pub fn read_in(order: FieldOrder, bytes: &[u8]) -> Option<Self> {
        let header = bytes.get(..HEADER_LEN)?;
        Some(Self {
            method: header[usize::from(order.method)],
            compressed_size: size_at(header, order.compressed_size.into())?,
            raw_size: size_at(header, order.raw_size.into())?,
        })
    }

    pub fn has_known_method(&self) -> bool {
        is_known_method(self.method)
    }

    /// The block at the start of `rest`, if it is all there.
    pub fn block<'a>(&self, rest: &'a [u8]) -> Option<&'a [u8]> {
        let size = self.compressed_size as usize;
        rest.get(..(SIZED_HEADER_LEN..=MAX_SIZE).contains(&size).then(|| METHOD_AT + size)?)
    }
}

/// Whether `bytes` start with a known method and two sizes that suit it. Noise seldom does.
pub fn starts_like_block(bytes: &[u8]) -> bool {
    const USUAL_RAW_SIZE: u64 = 64 << 20;
    let Some(claims) = Claims::read(bytes).filter(Claims::has_known_method) else { return false };
    let (size, raw) = (u64::from(claims.compressed_size), u64::from(claims.raw_size));
    let sizes_suit = match Codec::from_byte(claims.method) {
        Some(Codec::None) => (raw..=raw + HEADER_LEN as u64).contains(&size),
        Some(codec) if !codec.is_general() => size <= codec.max_payload_len(raw),
        _ => size <= raw + raw / 2 + 128,
    };
    size > 0 && sizes_suit && (raw <= USUAL_RAW_SIZE || claims.block(bytes).is_some())
}

/// Whether `bytes` have a method and a compressed size, but end before the raw size does.
fn is_cut_header(bytes: &[u8]) -> bool {
    bytes.len() < HEADER_LEN
        && size_at(bytes, COMPRESSED_SIZE_AT).is_some_and(|size| (9..1 << 24).contains(&size))
        && is_general_method(bytes[METHOD_AT])
}

/// Where the first block starts, if nothing but text comes before it.
pub fn first_block(bytes: &[u8]) -> Option<usize> {
    // A header has a control character by its end.
    let text_len = bytes.iter().take(MAX_PREFIX).position(|&next| is_binary(next))?;
    let mut starts = (text_len.saturating_sub(HEADER_LEN)..=text_len)
        .filter(|&at| starts_like_block(&bytes[at..]));
    // A header may pass when read a few bytes early, but then its size leads nowhere.
    let fits = |&at: &usize| {
        let block = Claims::read(&bytes[at..]).and_then(|claims| claims.block(&bytes[at..]));
        block.is_some_and(|block| is_boundary(bytes, at + block.len()))
    };
    let has_method = |&at: &usize| is_general_method(bytes[at + METHOD_AT]);
    // A chain of codecs has the header of its last member a few bytes after its own.
    let is_chain = |&at: &usize| match bytes[at + HEADER_LEN..] {
        [1..=16, member, ..] => {
            bytes[at + METHOD_AT] == Codec::Multiple as u8 && is_known_method(member)
        }
        _ => false,
    };
    let sure = starts.clone().find(|at| is_chain(at) || fits(at));
    sure.or_else(|| starts.clone().rfind(has_method)).or_else(|| starts.next())
}

/// Whether the body ends at `end`, or another block starts there.
pub(super) fn is_boundary(body: &[u8], end: usize) -> bool {
    body.get(end..).is_some_and(|after| after.is_empty() || starts_like_block(after))
}

/// Whether a header's two sizes, each ending in a zero, have outlasted a conversion to UTF-8.
pub fn has_traces_of_header(bytes: &[u8]) -> bool {
    const GROWTH: usize = 3;
    let header = bytes.get(METHOD_AT..bytes.len().min(HEADER_LEN * GROWTH)).unwrap_or_default();
    let has_magic = bytes.first().is_some_and(|&first| first == 0x1f);
    !has_magic && header.iter().filter(|&&next| next == 0).count() >= 2
}

fn verified_block(bytes: &[u8]) -> Option<Block<'_>> {
    Block::parse(bytes).ok().filter(|block| block.verify_checksum().is_ok())
}

/// Where the first header is, and how much it says on its own. No checksum is computed.
pub(super) fn header_evidence(bytes: &[u8]) -> Option<(usize, Evidence)> {
    let start = if is_cut_header(bytes) { 0 } else { first_block(bytes)? };
    let rest = &bytes[start..];
    let checksum = &rest[..METHOD_AT];
    let is_compressed = [Codec::Lz4 as u8, Codec::Zstd as u8].contains(&rest[METHOD_AT]);
    let block = Claims::read(rest).and_then(|claims| claims.block(rest));
    let fits = block.is_some_and(|block| is_boundary(rest, block.len()));
    // Columns of small numbers often read as a method and two sizes, but not after a checksum.
    let is_blank = checksum == [0; METHOD_AT] && (is_compressed || fits);
    if !looks_random(checksum) && !is_blank {
        return None;
    }
    let zeros = |at| size_at(rest, at).map_or(0, u32::leading_zeros);
    let bits = if is_compressed { 7 } else { 4 } + zeros(COMPRESSED_SIZE_AT) + zeros(RAW_SIZE_AT);
    let bits = bits + if fits { 24 } else { 0 };
    Some(match start {
        0 => (start, Evidence::new(Grade::Likely, bits)),
        // A header was looked for at each of some 16 offsets.
        _ => (start, Evidence::new(Grade::Hinted, bits.saturating_sub(4))),
    })
}

pub fn evidence(bytes: &[u8]) -> Evidence {
    let start = if starts_like_block(bytes) { Some(0) } else { first_block(bytes) };
    let blocks = &bytes[start.unwrap_or(bytes.len())..];
    let mut rest = blocks;
    while let Some(block) = verified_block(rest) {
        rest = &rest[block.bytes.len()..];
    }
    match rest.len() {
        len if len == blocks.len() => {
            header_evidence(bytes).map_or(Evidence::NONE, |found| found.1)
        }
        0 if start == Some(0) => Evidence::VALID,
        _ => Evidence::new(Grade::Likely, Evidence::CERTAIN_BITS),
    }
}
