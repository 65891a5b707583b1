//! Recognises a block's header, even one that the real parser refuses.

use crate::clickhouse::Method;
use crate::clickhouse::block::layout::{
    Block, COMPRESSED_SIZE_AT, HEADER_LEN, MAX_SIZE, METHOD_AT, RAW_SIZE_AT, SIZED_HEADER_LEN,
};
use crate::clickhouse::block::method::column_codec_name;
use crate::inspect::paste::is_binary;
use crate::inspect::recognise::Match;

/// The most text that may stand before the first block.
pub(crate) const MAX_PREFIX: usize = 256 << 10;

/// A header's fields as they are written, in range or not.
#[derive(Clone, Copy)]
pub(super) struct Claims {
    pub method: u8,
    pub compressed_size: u32,
    pub raw_size: u32,
}

pub(super) fn size_at(bytes: &[u8], at: usize) -> Option<u32> {
    bytes.get(at..)?.first_chunk().copied().map(u32::from_le_bytes)
}

pub(super) fn is_known_method(byte: u8) -> bool {
    Method::from_byte(byte).is_ok() || column_codec_name(byte).is_some()
}

impl Claims {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let raw_size = size_at(bytes, RAW_SIZE_AT)?;
        let compressed_size = size_at(bytes, COMPRESSED_SIZE_AT)?;
        Some(Self { method: bytes[METHOD_AT], compressed_size, raw_size })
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
pub(crate) fn starts_like_block(bytes: &[u8]) -> bool {
    const USUAL_RAW_SIZE: u64 = 64 << 20;
    let Some(claims) = Claims::read(bytes).filter(Claims::has_known_method) else { return false };
    let (size, raw) = (u64::from(claims.compressed_size), u64::from(claims.raw_size));
    let sizes_suit = match claims.method == Method::None as u8 {
        true => (raw..=raw + HEADER_LEN as u64).contains(&size),
        false => size <= raw + raw / 2 + 128,
    };
    size > 0 && sizes_suit && (raw <= USUAL_RAW_SIZE || claims.block(bytes).is_some())
}

/// A method and a compressed size, and then the end.
pub(super) fn is_cut_header(bytes: &[u8]) -> bool {
    bytes.len() < HEADER_LEN
        && size_at(bytes, COMPRESSED_SIZE_AT).is_some_and(|size| (9..1 << 24).contains(&size))
        && Method::from_byte(bytes[METHOD_AT]).is_ok()
}

/// Where the first block starts, if nothing but text comes before it.
pub(crate) fn first_block(bytes: &[u8]) -> Option<usize> {
    // A header has a control character by its end.
    let text_len = bytes.iter().take(MAX_PREFIX).position(|&next| is_binary(next))?;
    let mut starts = (text_len.saturating_sub(HEADER_LEN)..=text_len)
        .filter(|&at| starts_like_block(&bytes[at..]));
    // A header may pass when read a few bytes early, but then its size leads nowhere.
    let fits = |&at: &usize| {
        let block = Claims::read(&bytes[at..]).and_then(|claims| claims.block(&bytes[at..]));
        block.is_some_and(|block| is_boundary(bytes, at + block.len()))
    };
    let has_method = |&at: &usize| Method::from_byte(bytes[at + METHOD_AT]).is_ok();
    starts.clone().find(fits).or_else(|| starts.clone().rfind(has_method)).or_else(|| starts.next())
}

/// Whether the body ends at `end`, or another block starts there.
pub(super) fn is_boundary(body: &[u8], end: usize) -> bool {
    body.get(end..).is_some_and(|after| after.is_empty() || starts_like_block(after))
}

/// Whether a header's two sizes, each ending in a zero, have outlasted a conversion to UTF-8.
pub(crate) fn has_traces_of_header(bytes: &[u8]) -> bool {
    const GROWTH: usize = 3;
    let header = bytes.get(METHOD_AT..bytes.len().min(HEADER_LEN * GROWTH)).unwrap_or_default();
    let has_magic = bytes.first().is_some_and(|&first| first == 0x1f);
    !has_magic && header.iter().filter(|&&next| next == 0).count() >= 2
}

fn verified_block(bytes: &[u8]) -> Option<Block<'_>> {
    Block::parse(bytes).ok().filter(|block| block.verify_checksum().is_ok())
}

pub(crate) fn certainty(bytes: &[u8]) -> Match {
    if !starts_like_block(bytes) {
        let Some(start) = first_block(bytes) else { return Match::None };
        return if verified_block(&bytes[start..]).is_some() {
            Match::Likely
        } else {
            Match::Hinted
        };
    }
    let mut rest = bytes;
    while let Some(block) = verified_block(rest) {
        rest = &rest[block.bytes.len()..];
    }
    if rest.is_empty() { Match::Sound } else { Match::Likely }
}
