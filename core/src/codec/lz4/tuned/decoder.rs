//! Decompresses a block. `fast_decoder` handles the common sequences. The bounds-checked code here
//! handles those that are very long, near an end of either buffer, or faulty.

use super::{FULL_BYTE, FULL_NIBBLE, MIN_MATCH, fast_decoder};
use crate::buffer::{self, Uninit};
use crate::codec::lz4::Malformed;

#[inline(always)]
pub fn decode<'a>(mut input: &[u8], out: &'a mut Uninit) -> Result<&'a mut [u8], Malformed> {
    // A block that shrank by less than half has short matches, for which a narrow copy is faster.
    let long_matches = input.len() < out.len() / 2;
    let mut written = 0;
    // The checks are in lz4_flex's order, so that both report the same fault if a block has two.
    loop {
        // SAFETY: the first `written` bytes are initialised, as explained at the end.
        (input, written) = unsafe {
            if long_matches {
                fast_decoder::decode_common::<64>(input, out, written)
            } else {
                fast_decoder::decode_common::<32>(input, out, written)
            }
        };

        let token = usize::from(take_byte(&mut input)?);
        let literal_len = take_length(&mut input, token >> 4)?;
        let literals = input.split_off(..literal_len).ok_or(Malformed::Cut)?;
        buffer::copy(literals, out[written..].get_mut(..literal_len).ok_or(Malformed::Overflow)?);
        written += literal_len;
        if input.is_empty() {
            break;
        }

        let offset = u16::from_le_bytes([take_byte(&mut input)?, take_byte(&mut input)?]);
        if offset == 0 {
            return Err(Malformed::ZeroOffset);
        }
        let match_len = take_length(&mut input, token & FULL_NIBBLE)?.saturating_add(MIN_MATCH);
        if match_len > out.len() - written {
            return Err(Malformed::Overflow);
        }
        let source = written.checked_sub(offset.into()).ok_or(Malformed::OffsetBeforeStart)?;
        repeat(&mut out[source..written + match_len], offset.into());
        written += match_len;
    }
    // SAFETY: a byte counts as written only once it was copied from the payload or from a byte
    // before it.
    Ok(unsafe { buffer::assume_init(&mut out[..written]) })
}

#[inline(always)]
fn take_byte(input: &mut &[u8]) -> Result<u8, Malformed> {
    input.split_off_first().copied().ok_or(Malformed::Cut)
}

/// Reads the length that starts in a token's `nibble`. The sum saturates, which is safe because no
/// buffer is `usize::MAX` long.
#[inline(always)]
fn take_length(input: &mut &[u8], nibble: usize) -> Result<usize, Malformed> {
    if nibble < FULL_NIBBLE {
        return Ok(nibble);
    }
    let full = input.iter().take_while(|&&byte| usize::from(byte) == FULL_BYTE).count();
    *input = &input[full..];
    let last = usize::from(take_byte(input)?);
    Ok(full.saturating_mul(FULL_BYTE).saturating_add(FULL_NIBBLE + last))
}

/// Fills `span` with repeats of its first `period` bytes, doubling the filled part with each copy.
fn repeat(span: &mut Uninit, period: usize) {
    if period == 1 {
        return span.fill(span[0]);
    }
    let mut filled = period;
    while filled < span.len() {
        let len = filled.min(span.len() - filled);
        span.copy_within(..len, filled);
        filled += len;
    }
}
