//! Inflates a whole, valid zlib stream into a buffer that can hold it.
//!
//! # Theory of operation
//!
//! zlib-rs can stop and resume anywhere, and says what is wrong with a stream. This decoder does
//! neither, which makes it faster. It returns `None` for any stream that is not valid, and the caller
//! then asks zlib-rs for the verdict. So it must never accept a stream that zlib refuses.
//!
//! That rules out libdeflate, which accepts the reserved length and distance symbols, headers that
//! declare them, and the unused code word of a distance code with one symbol or none. One flipped
//! bit can make such a stream, and only decoding it shows that it is one.

mod bits;
mod codes;
mod entry;
mod symbols;
mod table;
#[cfg(test)]
mod tests;

use self::bits::BitReader;
use self::codes::Codes;
use super::has_header;

const HEADER_LEN: usize = 2;

/// The types of block.
const STORED: usize = 0;
const FIXED: usize = 1;
const DYNAMIC: usize = 2;

/// Inflates the zlib stream at the start of `input`, and returns the content's length and its own.
///
/// Returns `None` if the stream is not valid or does not fit. Any byte of `out` may be overwritten.
pub(super) fn inflate(input: &[u8], out: &mut [u8]) -> Option<(usize, usize)> {
    if !has_header(input) {
        return None;
    }
    let (len, rest) = decode_blocks(&input[HEADER_LEN..], out)?;
    let (&checksum, rest) = rest.split_first_chunk()?;
    // libdeflate's Adler-32 uses wider instructions than zlib-rs's.
    let is_intact = u32::from_be_bytes(checksum) == libdeflater::adler32(&out[..len]);
    is_intact.then_some((len, input.len() - rest.len()))
}

/// Returns the length of the content, and the input after the last block.
fn decode_blocks<'a>(input: &'a [u8], out: &mut [u8]) -> Option<(usize, &'a [u8])> {
    let mut reader = BitReader::new(input);
    let mut codes = Codes::EMPTY;
    let mut written = 0;
    loop {
        reader.refill()?;
        let is_last = reader.take(1) == 1;
        let block_type = reader.take(2);
        if block_type == STORED {
            written += copy_stored(&mut reader, &mut out[written..])?;
        } else {
            match block_type {
                FIXED => codes.load_fixed(),
                DYNAMIC => codes.read(&mut reader)?,
                _ => return None,
            }
            written = symbols::decode_block(&mut reader, &codes, out, written)?;
        }
        if is_last {
            return Some((written, reader.rest()?));
        }
    }
}

fn copy_stored(reader: &mut BitReader<'_>, out: &mut [u8]) -> Option<usize> {
    let (&[low, high, not_low, not_high], rest) = reader.rest()?.split_first_chunk()?;
    if [low, high] != [!not_low, !not_high] {
        return None;
    }
    let (content, rest) = rest.split_at_checked(u16::from_le_bytes([low, high]).into())?;
    out.get_mut(..content.len())?.copy_from_slice(content);
    *reader = BitReader::new(rest);
    Some(content.len())
}
