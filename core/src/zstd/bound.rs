//! How much a ZSTD payload can really hold (RFC 8878, section 3.1).
//!
//! A frame's content size is optional and is only a claim, so we count its blocks instead.

const FRAME_MAGIC: u64 = 0xFD2F_B528;
const SKIPPABLE_MAGICS: core::ops::RangeInclusive<u64> = 0x184D_2A50..=0x184D_2A5F;
const MAX_BLOCK_CONTENT: u64 = 128 << 10;

/// The most that `payload` can decode to, or `None` if it is not a run of whole frames.
pub(crate) fn max_decompressed_len(mut payload: &[u8]) -> Option<u64> {
    let mut total = 0;
    while !payload.is_empty() {
        match take_le(&mut payload, 4)? {
            FRAME_MAGIC => total += take_frame(&mut payload)?,
            magic if SKIPPABLE_MAGICS.contains(&magic) => {
                let len = take_le(&mut payload, 4)?;
                take(&mut payload, len)?;
            }
            _ => return None,
        }
    }
    Some(total)
}

fn take_frame(input: &mut &[u8]) -> Option<u64> {
    let descriptor = take_le(input, 1)? as usize;
    let single_segment = u64::from(descriptor & 0x20 != 0);
    let window_len = 1 - single_segment;
    let dictionary_id_len = [0, 1, 2, 4][descriptor & 3];
    let content_size_len = [single_segment, 2, 4, 8][descriptor >> 6];
    let checksum_len = if descriptor & 4 != 0 { 4 } else { 0 };
    take(input, window_len + dictionary_id_len + content_size_len)?;

    let mut total = 0;
    loop {
        let header = take_le(input, 3)?;
        let (is_last, kind, size) = (header & 1 == 1, (header >> 1) & 3, header >> 3);
        let (stored, content) = match kind {
            0 => (size, size),              // raw
            1 => (1, size),                 // one repeated byte
            2 => (size, MAX_BLOCK_CONTENT), // compressed
            _ => return None,
        };
        take(input, stored)?;
        total += content.min(MAX_BLOCK_CONTENT);
        if is_last {
            take(input, checksum_len)?;
            return Some(total);
        }
    }
}

fn take<'a>(input: &mut &'a [u8], len: u64) -> Option<&'a [u8]> {
    input.split_off(..usize::try_from(len).ok()?)
}

fn take_le(input: &mut &[u8], len: u64) -> Option<u64> {
    Some(take(input, len)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
}
