//! Reads the LZ4 frame format, as `lz4` and `Content-Encoding: lz4` write it.
//!
//! Only the inspector needs this. lz4_flex reads frames only through `std::io`, so the few fields
//! around the blocks are read here.

use alloc::vec::Vec;

use lz4_flex::block::decompress_into_with_dict;
use twox_hash::XxHash32;

use super::zlib::Stop;
use crate::buffer;

pub(crate) const MAGIC: &[u8] = b"\x04\x22\x4d\x18";

const HAS_DICTIONARY: u8 = 0x01;
const HAS_CONTENT_CHECKSUM: u8 = 0x04;
const HAS_CONTENT_SIZE: u8 = 0x08;
const HAS_BLOCK_CHECKSUMS: u8 = 0x10;
const IS_STORED: u32 = 1 << 31;
/// No LZ4 block holds more than this many times its length.
const MAX_RATIO: usize = 255;

/// Appends the content of the frame that starts `input`, and moves `input` past that frame.
///
/// `out` grows to at most `limit` bytes. After a failure it keeps the blocks before the fault.
pub(crate) fn decompress(input: &mut &[u8], limit: usize, out: &mut Vec<u8>) -> Result<(), Stop> {
    let start = out.len();
    take(input, MAGIC.len())?;
    let descriptor = *input;
    let (flags, sizes) = (take(input, 1)?[0], take(input, 1)?[0]);
    if flags & HAS_DICTIONARY != 0 {
        return Err(Stop::Invalid("needs a preset dictionary"));
    }
    take(input, if flags & HAS_CONTENT_SIZE == 0 { 0 } else { 8 })?;
    let [_, header_checksum, ..] =
        hash(&descriptor[..descriptor.len() - input.len()]).to_le_bytes();
    if take(input, 1)? != [header_checksum] {
        return Err(Stop::Checksum);
    }

    let max_block_len = 1usize << (8 + 2 * (sizes >> 4 & 7));
    let mut room = Vec::new();
    while let size @ 1.. = take_u32(input)? {
        let data = take(input, (size & !IS_STORED) as usize)?;
        if flags & HAS_BLOCK_CHECKSUMS != 0 && take_u32(input)? != hash(data) {
            return Err(Stop::Checksum);
        }
        let content = if size & IS_STORED == 0 {
            room.resize(max_block_len.min(data.len().saturating_mul(MAX_RATIO)).max(room.len()), 0);
            // A block may refer to the content of those before it.
            let len = decompress_into_with_dict(data, &mut room, &out[start..]);
            &room[..len.map_err(|_| Stop::Invalid("a block is not valid LZ4"))?]
        } else {
            data
        };
        if content.len() > limit.saturating_sub(out.len()) {
            return Err(Stop::Limit);
        }
        buffer::extend(out, content).map_err(|_| Stop::OutOfMemory)?;
    }
    if flags & HAS_CONTENT_CHECKSUM != 0 && take_u32(input)? != hash(&out[start..]) {
        return Err(Stop::Checksum);
    }
    Ok(())
}

fn hash(bytes: &[u8]) -> u32 {
    XxHash32::oneshot(0, bytes)
}

fn take<'a>(input: &mut &'a [u8], len: usize) -> Result<&'a [u8], Stop> {
    input.split_off(..len).ok_or(Stop::Cut)
}

fn take_u32(input: &mut &[u8]) -> Result<u32, Stop> {
    take(input, 4).map(|bytes| u32::from_le_bytes(core::array::from_fn(|at| bytes[at])))
}
