//! Decodes the literals and matches of one block.
//!
//! A fast loop takes the common cases, and calls no function so that its state stays in registers.
//! It stops before anything else: a long code word, the end of the block, or the last bytes of either
//! buffer. A careful step then decodes one entry, and the fast loop starts again.

use super::bits::BitReader;
use super::codes::Codes;
use crate::codec::processor;

/// The fast loop may write this far past the content so far.
const OVERRUN: usize = 32;

/// Decodes to `out[at..]`, and returns the position after the block.
pub(super) fn decode_block(
    shared_reader: &mut BitReader<'_>,
    codes: &Codes,
    out: &mut [u8],
    mut at: usize,
) -> Option<usize> {
    let mut reader = *shared_reader;
    loop {
        if at + OVERRUN < out.len() && reader.refill_before_end() {
            (reader, at) = processor::for_this_processor(
                #[inline(always)]
                || decode_common(reader, codes, out, at),
            )?;
        }

        // A length and a distance take at most 48 bits, so one refill is enough.
        reader.refill()?;
        let entry = codes.literals.find(reader.peek())?;
        let len = entry.length(reader.peek());
        reader.skip(entry.bits());
        if entry.is_special() {
            *shared_reader = reader;
            return entry.is_end_of_block().then_some(at);
        }
        let (literals, count) = entry.literals();
        for &literal in literals.iter().take(count) {
            *out.get_mut(at)? = literal;
            at += 1;
        }
        if entry.is_range() {
            let entry = codes.distances.find(reader.peek()).filter(|entry| entry.is_range())?;
            let distance = entry.distance(reader.peek());
            reader.skip(entry.bits());
            copy_exactly(out, at.checked_sub(distance)?, at, len)?;
            at += len;
        }
    }
}

/// The fast loop. It takes a reader that was just refilled, and returns where it stopped.
///
/// Each lookup waits for the one before it, so the next one starts before the copy and the refill.
/// A round skips at most 11 bits of literals, 16 of a length and 22 of a distance. That leaves enough
/// of a refill's 64 bits for that lookup.
#[inline(always)]
fn decode_common<'a>(
    mut reader: BitReader<'a>,
    codes: &Codes,
    out: &mut [u8],
    mut at: usize,
) -> Option<(BitReader<'a>, usize)> {
    let limit = out.len().checked_sub(OVERRUN)?;
    let out = &mut out[..limit + OVERRUN];
    let mut entry = codes.literals.lookup(reader.peek());
    while at < limit && reader.refill_before_end() {
        let room = &mut out[at..at + OVERRUN];
        let (literals, mut count) = entry.literals();
        room[..2].copy_from_slice(&literals);
        if entry.is_only_literals() {
            reader.skip(entry.bits());
            entry = codes.literals.lookup(reader.peek());
            at += count;
            let (literals, more) = entry.literals();
            room[count..count + 2].copy_from_slice(&literals);
            count = more;
            if entry.is_only_literals() {
                reader.skip(entry.bits());
                entry = codes.literals.lookup(reader.peek());
                at += count;
                continue;
            }
        }

        let distance_entry = codes.distances.lookup(reader.peek().wrapping_shr(entry.bits()));
        if entry.is_special() || distance_entry.is_special() {
            break;
        }
        let len = entry.length(reader.peek());
        reader.skip(entry.bits());
        let distance = distance_entry.distance(reader.peek());
        reader.skip(distance_entry.bits());
        entry = codes.literals.lookup(reader.peek());

        at += count;
        let from = at.checked_sub(distance)?;
        if len <= OVERRUN && len <= distance && at <= limit {
            out.copy_within(from..from + OVERRUN, at);
        } else if at + len <= limit {
            copy_in_pieces(&mut out[from..at + len + OVERRUN], distance, len);
        } else {
            copy_exactly(out, from, at, len)?;
        }
        at += len;
    }
    Some((reader, at))
}

/// `window` starts at the match's source, and ends [`OVERRUN`] bytes after the match.
#[inline(always)]
fn copy_in_pieces(window: &mut [u8], distance: usize, len: usize) {
    let starts = |step| {
        core::iter::successors(Some(0), move |done| Some(done + step))
            .take_while(|&done| done < len)
    };
    if distance >= OVERRUN {
        for done in starts(OVERRUN) {
            window.copy_within(done..done + OVERRUN, done + distance);
        }
    } else if distance == 1 {
        let run = [window[0]; OVERRUN];
        for done in starts(OVERRUN) {
            window[done + 1..][..OVERRUN].copy_from_slice(&run);
        }
    } else {
        // The match repeats its first `distance` bytes. Keeping them in a register avoids reading
        // bytes that were only just written, which is slow.
        let pattern: [u8; OVERRUN] = window[..OVERRUN].try_into().expect("the length is right");
        for done in starts(distance) {
            window[done + distance..][..OVERRUN].copy_from_slice(&pattern);
        }
    }
}

#[inline(always)]
fn copy_exactly(out: &mut [u8], from: usize, to: usize, len: usize) -> Option<()> {
    let window = out.get_mut(from..to + len)?;
    for source in 0..len {
        window[source + to - from] = window[source];
    }
    Some(())
}
