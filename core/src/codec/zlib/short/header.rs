//! The header of a dynamic block: its code lengths, run-length coded under a code of their own.

use alloc::vec::Vec;

use super::bits::{BitWriter, Symbol};
use super::huffman::{self, Code};
use crate::codec::zlib::format::{FEW_ZEROS, HEADER_ORDER as ORDER, MANY_ZEROS, REPEAT_LAST};

const MAX_CODE_LEN: u8 = 7;

pub(super) struct Header {
    literal_count: usize,
    distance_count: usize,
    symbols: Vec<Symbol>,
    lengths: [u8; ORDER.len()],
}

impl Header {
    pub(super) fn new(literals: &[u8], distances: &[u8]) -> Self {
        let (literals, distances) = (without_unused_end(literals), without_unused_end(distances));
        let mut symbols = Vec::with_capacity(64);
        push_runs(literals, &mut symbols);
        push_runs(distances, &mut symbols);
        let mut counts = [0; ORDER.len()];
        for symbol in &symbols {
            counts[symbol.index()] += 1;
        }
        let lengths = huffman::lengths(&counts, MAX_CODE_LEN);
        Self { literal_count: literals.len(), distance_count: distances.len(), symbols, lengths }
    }

    pub(super) fn bits(&self) -> u32 {
        let bits = |symbol: &Symbol| u32::from(self.lengths[symbol.index()] + symbol.extra_bits);
        5 + 5 + 4 + 3 * self.sent_order().len() as u32 + self.symbols.iter().map(bits).sum::<u32>()
    }

    pub(super) fn write(&self, writer: &mut BitWriter<'_>) {
        let order = self.sent_order();
        writer.write(self.literal_count as u32 - 257, 5);
        writer.write(self.distance_count as u32 - 1, 5);
        writer.write(order.len() as u32 - 4, 4);
        for &symbol in order {
            writer.write(self.lengths[symbol].into(), 3);
        }
        let code = Code::new(&self.lengths);
        for &symbol in &self.symbols {
            code.write(symbol, writer);
        }
    }

    fn sent_order(&self) -> &'static [usize] {
        let last_used = ORDER.iter().rposition(|&symbol| self.lengths[symbol] > 0);
        &ORDER[..=last_used.unwrap_or(0).max(3)]
    }
}

fn without_unused_end(lengths: &[u8]) -> &[u8] {
    &lengths[..=lengths.iter().rposition(|&len| len > 0).unwrap_or(0)]
}

fn push_runs(lengths: &[u8], symbols: &mut Vec<Symbol>) {
    for run in lengths.chunk_by(|a, b| a == b) {
        let (len, whole) = (run[0], run.len() as u16);
        let mut left = whole;
        while left > 0 {
            let (number, least, extra_bits) = match (len, left) {
                (0, 11..) => (MANY_ZEROS, 11, 7),
                (0, 3..) => (FEW_ZEROS, 3, 3),
                (_, 3..) if left < whole => (REPEAT_LAST, 3, 2),
                _ => (len.into(), 1, 0),
            };
            let extra = (left - least).min((1 << extra_bits) - 1);
            symbols.push(Symbol { number, extra, extra_bits });
            left -= least + extra;
        }
    }
}
