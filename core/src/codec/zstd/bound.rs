//! How much a ZSTD payload can really hold (RFC 8878, section 3.1).
//!
//! A frame's content size is optional and is only a claim, so we count its blocks instead.

const FRAME_MAGIC: u64 = 0xFD2F_B528;
const SKIPPABLE_MAGICS: core::ops::RangeInclusive<u64> = 0x184D_2A50..=0x184D_2A5F;
const RESERVED_BIT: u64 = 8;
const MAX_BLOCK_CONTENT: u64 = 128 << 10;

/// The size of the content, as far as the frame and block headers tell it.
pub(super) struct Sizes {
    at_most: u64,
    /// The content size, unless a frame omits it.
    pub stated: Option<u64>,
}

const EMPTY: Sizes = Sizes { at_most: 0, stated: Some(0) };

/// The most that `payload` can decode to, or `None` if it does not consist of complete frames.
pub(crate) fn max_decompressed_len(payload: &[u8]) -> Option<u64> {
    Some(sizes(payload)?.at_most)
}

pub(super) fn sizes(mut payload: &[u8]) -> Option<Sizes> {
    let mut total = EMPTY;
    while !payload.is_empty() {
        let Sizes { at_most, stated } = take_frame(&mut payload)?;
        total.at_most += at_most;
        total.stated = total.stated.zip(stated).map(|(sum, size)| sum.saturating_add(size));
    }
    Some(total)
}

pub(super) fn take_frame(input: &mut &[u8]) -> Option<Sizes> {
    match take_le(input, 4)? {
        FRAME_MAGIC => take_data_frame(input),
        magic if SKIPPABLE_MAGICS.contains(&magic) => {
            let len = take_le(input, 4)?;
            take(input, len).map(|_| EMPTY)
        }
        _ => None,
    }
}

fn take_data_frame(input: &mut &[u8]) -> Option<Sizes> {
    let FrameHeader { stated, checksum_len } = take_frame_header(input)?;
    let mut total = 0;
    loop {
        let Block { is_last, at_most } = take_block(input)?;
        total += at_most;
        if is_last {
            take(input, checksum_len)?;
            return Some(Sizes { at_most: total, stated });
        }
    }
}

pub(super) struct FrameHeader {
    stated: Option<u64>,
    checksum_len: u64,
}

/// Takes what stands between a frame's magic number and its first block.
pub(super) fn take_frame_header(input: &mut &[u8]) -> Option<FrameHeader> {
    let descriptor = take_le(input, 1).filter(|bits| bits & RESERVED_BIT == 0)? as usize;
    let single_segment = u64::from(descriptor & 0x20 != 0);
    let window_len = 1 - single_segment;
    let dictionary_id_len = [0, 1, 2, 4][descriptor & 3];
    let content_size_len = [single_segment, 2, 4, 8][descriptor >> 6];
    let checksum_len = if descriptor & 4 != 0 { 4 } else { 0 };
    take(input, window_len + dictionary_id_len)?;
    let stated = match content_size_len {
        0 => None,
        2 => Some(take_le(input, 2)? + 256),
        len => Some(take_le(input, len)?),
    };
    Some(FrameHeader { stated, checksum_len })
}

pub(super) struct Block {
    pub is_last: bool,
    at_most: u64,
}

pub(super) fn take_block(input: &mut &[u8]) -> Option<Block> {
    let header = take_le(input, 3)?;
    let (is_last, kind, size) = (header & 1 == 1, (header >> 1) & 3, header >> 3);
    let (stored, content) = match kind {
        0 => (size, size),              // raw
        1 => (1, size),                 // one repeated byte
        2 => (size, MAX_BLOCK_CONTENT), // compressed
        _ => return None,
    };
    take(input, stored)?;
    Some(Block { is_last, at_most: content.min(MAX_BLOCK_CONTENT) })
}

fn take<'a>(input: &mut &'a [u8], len: u64) -> Option<&'a [u8]> {
    input.split_off(..usize::try_from(len).ok()?)
}

fn take_le(input: &mut &[u8], len: u64) -> Option<u64> {
    Some(take(input, len)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
}
