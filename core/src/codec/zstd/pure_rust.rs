//! ZSTD through ruzstd.

use alloc::string::ToString;
use alloc::vec::Vec;

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use ruzstd::encoding::{self, CompressionLevel};
use ruzstd::io::Read;

use super::{Malformed, bound};
use crate::buffer::{self, Uninit};

/// Appends one frame that holds `raw`. ruzstd implements only its fastest level.
pub(crate) fn compress(raw: &[u8], _level: i32, out: &mut Vec<u8>) -> crate::Result<()> {
    buffer::reserve(out, raw.len() + raw.len() / 128 + 64)?;
    encoding::compress(raw, out, CompressionLevel::Fastest);
    Ok(())
}

/// Decodes every frame of `payload` into the start of `out` and returns that part.
pub(crate) fn decompress<'a>(
    mut payload: &[u8],
    out: &'a mut Uninit,
) -> Result<&'a mut [u8], Malformed> {
    check_room_for_window(out.len())?;
    let out = buffer::zero(out);
    let mut written = 0;
    while !payload.is_empty() {
        written += take_frame(&mut payload, &mut out[written..])?;
    }
    Ok(&mut out[..written])
}

/// ruzstd panics if its window cannot grow, which is a real risk in wasm's 4 GiB. The window
/// doubles as it fills, and is at most a few [`ROUND`]s larger than the output.
fn check_room_for_window(raw_len: usize) -> Result<(), Malformed> {
    let largest = (raw_len + 4 * ROUND).next_power_of_two();
    let mut room = Vec::<u8>::new();
    room.try_reserve(largest.saturating_mul(2)).map_err(|_| Malformed::OutOfMemory)?;
    core::hint::black_box(room);
    Ok(())
}

/// Decodes one frame. ruzstd's own `decode_all` checks neither the checksum nor the content size.
fn take_frame(payload: &mut &[u8], out: &mut [u8]) -> Result<usize, Malformed> {
    let stated = bound::take_frame(&mut &**payload).and_then(|sizes| sizes.stated);
    // A fresh decoder grows with the content. A reused one allocates the window that a frame claims.
    let mut decoder = FrameDecoder::new();
    decoder.set_max_window_size(1 << 30);
    match decoder.init(&mut *payload) {
        Ok(()) => {}
        Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
            length,
            ..
        })) => {
            payload.split_off(..length as usize).ok_or(invalid("a skippable frame is cut"))?;
            return Ok(0);
        }
        Err(_) => return Err(invalid("the frame's header is damaged or unsupported")),
    }

    // The decoder keeps a whole window of output to itself until the frame ends. Limiting the
    // rounds stops an oversized frame even if it has returned no output yet.
    let mut written = 0;
    let mut rounds_left = out.len() / ROUND + 2;
    while !decoder.is_finished() {
        rounds_left = rounds_left.checked_sub(1).ok_or(Malformed::Overflow)?;
        let round = BlockDecodingStrategy::UptoBytes(ROUND);
        decoder.decode_blocks(&mut *payload, round).map_err(damaged)?;
        written += decoder.read(&mut out[written..]).map_err(damaged)?;
        if decoder.can_collect() > 0 {
            return Err(Malformed::Overflow);
        }
    }

    let stored = decoder.get_checksum_from_data();
    if stored.is_some() && stored != decoder.get_calculated_checksum() {
        return Err(invalid("the frame's own checksum does not match"));
    }
    if stated.is_some_and(|stated| stated != written as u64) {
        return Err(invalid("the frame's content size is wrong"));
    }
    Ok(written)
}

/// How much output to ask the decoder for at a time.
const ROUND: usize = 128 << 10;

/// ruzstd's own messages name its internals, and would add kilobytes to the wasm file.
fn damaged<Cause>(_: Cause) -> Malformed {
    invalid("a block of the frame is damaged")
}

fn invalid(cause: &str) -> Malformed {
    Malformed::Invalid(cause.to_string())
}
