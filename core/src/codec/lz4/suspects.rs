//! Names the bits whose flip would explain why a block does not decode to its size.
//!
//! A flip in a token or a length changes the size of the output. For each place in the block, one
//! pass backwards works out how much output the sequences from there on would give. After that, a
//! flip is judged by reading just the sequence that it lies in. A flip in the literals leaves no
//! trace, and one in an offset does only if the offset then points outside the output.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

/// In the table of outputs: no valid sequences lead from here to the end.
const DEAD_END: u32 = u32::MAX;

/// Places count from the start of the block.
struct Sequence {
    literals: Range<usize>,
    /// 0 for the last sequence, which has no match.
    match_len: usize,
    end: usize,
}

impl Sequence {
    fn output_len(&self) -> usize {
        self.literals.len() + self.match_len
    }
}

struct Reader {
    block: Vec<u8>,
    /// How many more length bytes may be read. A long run of 0xFF would otherwise take quadratic time.
    fuel: usize,
}

impl Reader {
    fn sequence(&mut self, start: usize) -> Option<Sequence> {
        let (token, mut end) = (*self.block.get(start)?, start + 1);
        let literal_len = self.length(&mut end, token >> 4)?;
        let literals = end..end + literal_len;
        let mut match_len = 0;
        end = literals.end;
        if end != self.block.len() {
            end += 2;
            match_len = self.length(&mut end, token & 15)? + 4;
            self.block.get(end)?;
        }
        Some(Sequence { literals, match_len, end })
    }

    fn length(&mut self, at: &mut usize, nibble: u8) -> Option<usize> {
        let (mut length, mut has_more) = (usize::from(nibble), nibble == 15);
        while has_more {
            self.fuel = self.fuel.checked_sub(1)?;
            let byte = *self.block.get(*at)?;
            (length, has_more, *at) = (length + usize::from(byte), byte == u8::MAX, *at + 1);
        }
        Some(length)
    }

    /// The output of all the sequences from `start` on, given that for every later place.
    fn output_from(&mut self, start: usize, outputs: &[u32]) -> u32 {
        let total = |it: Sequence| outputs[it.end].saturating_add(it.output_len() as u32);
        self.sequence(start).map_or(DEAD_END, total)
    }
}

/// The suspects in ascending order, for a `block` of a few MiB that should hold `raw_len` bytes.
pub(crate) fn suspect_bits(block: &[u8], raw_len: usize) -> Vec<usize> {
    let mut reader = Reader { block: block.to_vec(), fuel: 32 * block.len() };
    let mut outputs = vec![0; block.len() + 1];
    for start in (0..block.len()).rev() {
        outputs[start] = reader.output_from(start, &outputs);
    }
    let has_right_size = outputs[0] as usize == raw_len;

    let (mut suspects, mut start, mut written) = (Vec::new(), 0, 0);
    while start < block.len() && written <= raw_len {
        let sequence = reader.sequence(start);
        // A sequence that cannot be read has its fault in its token or soon after.
        let (data, end) = match &sequence {
            Some(it) => (it.literals.start..it.literals.end + 2, it.end),
            None => (0..0, block.len().min(start + 16)),
        };
        for at in (start..end).filter(|at| !has_right_size && !data.contains(at)) {
            for bit in 0..8 {
                reader.block[at] ^= 1 << bit;
                if reader.output_from(start, &outputs) as usize == raw_len - written {
                    suspects.push(at * 8 + bit);
                }
                reader.block[at] ^= 1 << bit;
            }
        }
        let Some(sequence) = sequence.filter(|it| it.match_len > 0) else { break };
        let at = sequence.literals.end;
        let offset = usize::from(u16::from_le_bytes([block[at], block[at + 1]]));
        if !(1..=written + sequence.literals.len()).contains(&offset) {
            // The flip is in this offset, or else a wrong length before it has led us astray.
            if has_right_size {
                suspects.extend(at * 8..(at + 2) * 8);
            }
            break;
        }
        (start, written) = (sequence.end, written + sequence.output_len());
    }
    suspects
}
