//! The two Huffman codes of a block: fixed, or read from its header (RFC 1951, 3.2.5 to 3.2.7).

use super::bits::BitReader;
use super::entry::Entry;
use super::table::{Lengths, Table};
use crate::codec::zlib::format::{
    DISTANCE_SYMBOLS, END_OF_BLOCK, FEW_ZEROS, FIXED_DISTANCES, FIXED_LITERALS, HEADER_ORDER,
    LITERAL_SYMBOLS, MANY_ZEROS, REPEAT_LAST,
};

/// The last two symbols of each code are reserved.
const USABLE_LITERALS: usize = LITERAL_SYMBOLS - 2;
const USABLE_DISTANCES: usize = DISTANCE_SYMBOLS - 2;

/// With less input left than this, adding pairs to the table takes longer than it saves.
const PAIRS_FROM: usize = 512;

pub(super) struct Codes {
    /// Literals, the end of the block and match lengths.
    pub(super) literals: Table<2048, LITERAL_SYMBOLS>,
    pub(super) distances: Table<512, DISTANCE_SYMBOLS>,
    are_fixed: bool,
}

impl Codes {
    pub(super) const EMPTY: Self =
        Self { literals: Table::EMPTY, distances: Table::EMPTY, are_fixed: false };

    pub(super) fn load_fixed(&mut self) {
        if !self.are_fixed {
            self.literals.fill(&Lengths::of(&FIXED_LITERALS), &LITERAL_MEANINGS, false);
            self.distances.fill(&Lengths::of(&FIXED_DISTANCES), &DISTANCE_MEANINGS, false);
            self.are_fixed = true;
        }
    }

    /// Reads the header of a dynamic block.
    pub(super) fn read(&mut self, reader: &mut BitReader<'_>) -> Option<()> {
        let literal_count = 257 + reader.take(5);
        let distance_count = 1 + reader.take(5);
        if literal_count > USABLE_LITERALS || distance_count > USABLE_DISTANCES {
            return None;
        }
        let header_code = read_header_code(reader)?;

        // The lengths of both codes form one list, and a run may cross from one to the other.
        let (mut literals, mut distances) = (Lengths::new(), Lengths::new());
        let (mut symbol, mut last_len) = (0, None);
        let end = literal_count + distance_count;
        while symbol < end {
            reader.refill()?;
            let entry = header_code.lookup(reader.peek());
            reader.skip(entry.bits());
            let (len, run) = match entry.literals().0[0].into() {
                REPEAT_LAST => (last_len?, 3 + reader.take(2)),
                FEW_ZEROS => (0, 3 + reader.take(3)),
                MANY_ZEROS => (0, 11 + reader.take(7)),
                len => (len as u8, 1),
            };
            if symbol + run > end {
                return None;
            }
            if len > 0 {
                for symbol in symbol..symbol + run {
                    match symbol.checked_sub(literal_count) {
                        None => literals.push(symbol, len),
                        Some(symbol) => distances.push(symbol, len),
                    }
                }
            }
            (symbol, last_len) = (symbol + run, Some(len));
        }

        // A code is trivial in a block that is empty, has no matches, or has all at one distance.
        let is_allowed = |lengths: &Lengths| lengths.is_complete() || lengths.is_trivial();
        if !is_allowed(&literals) || !is_allowed(&distances) {
            return None;
        }
        let pairs = reader.rest()?.len() >= PAIRS_FROM;
        self.literals.fill(&literals, &LITERAL_MEANINGS, pairs);
        self.distances.fill(&distances, &DISTANCE_MEANINGS, false);
        self.are_fixed = false;
        Some(())
    }
}

/// Reads the code in which the header gives its lengths. Each symbol decodes as a literal.
fn read_header_code(reader: &mut BitReader<'_>) -> Option<Table<128, { HEADER_ORDER.len() }>> {
    let mut lens = [0; HEADER_ORDER.len()];
    for &symbol in &HEADER_ORDER[..4 + reader.take(4)] {
        reader.refill()?;
        lens[symbol] = reader.take(3) as u8;
    }
    let lengths = Lengths::of(&lens);
    if !lengths.is_complete() {
        return None;
    }
    let mut table = Table::EMPTY;
    table.fill(&lengths, LITERAL_MEANINGS.first_chunk()?, false);
    Some(table)
}

static LITERAL_MEANINGS: [Entry; LITERAL_SYMBOLS] = {
    let mut meanings = [Entry::RESERVED; LITERAL_SYMBOLS];
    let mut symbol = 0;
    while symbol < USABLE_LITERALS {
        meanings[symbol] = match symbol {
            ..END_OF_BLOCK => Entry::literal(symbol as u8),
            END_OF_BLOCK => Entry::END_OF_BLOCK,
            285 => Entry::lengths(258, 0),
            _ => {
                let (offset, extra_bits) = range(symbol as u32 - 257, 2);
                Entry::lengths(3 + offset, extra_bits)
            }
        };
        symbol += 1;
    }
    meanings
};

static DISTANCE_MEANINGS: [Entry; DISTANCE_SYMBOLS] = {
    let mut meanings = [Entry::RESERVED; DISTANCE_SYMBOLS];
    let mut symbol = 0;
    while symbol < USABLE_DISTANCES {
        let (offset, extra_bits) = range(symbol as u32, 1);
        meanings[symbol] = Entry::distances(1 + offset, extra_bits);
        symbol += 1;
    }
    meanings
};

/// How far the length or distance symbol with this `rank` starts from the first, and its extra bits.
/// Each group of `1 << group_bits` symbols has one extra bit more than the group before it.
const fn range(rank: u32, group_bits: u32) -> (u32, u32) {
    let extra_bits = (rank >> group_bits).saturating_sub(1);
    ((rank - (extra_bits << group_bits)) << extra_bits, extra_bits)
}
