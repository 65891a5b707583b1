//! Lookup tables for Huffman codes.

use core::ops::Range;

use super::entry::Entry;
use crate::codec::zlib::format::{self, LITERAL_SYMBOLS};

const MAX_CODE_LEN: usize = format::MAX_CODE_LEN as usize;

/// The symbols that a code uses, in order, with the lengths of their words.
pub(super) struct Lengths {
    used: [(u16, u16); LITERAL_SYMBOLS],
    used_count: usize,
    count_by_len: [u16; MAX_CODE_LEN + 1],
}

impl Lengths {
    pub(super) fn new() -> Self {
        Self { used: [(0, 0); LITERAL_SYMBOLS], used_count: 0, count_by_len: [0; MAX_CODE_LEN + 1] }
    }

    /// From the length of each symbol's word, which is 0 for an unused symbol.
    pub(super) fn of(lens: &[u8]) -> Self {
        let mut lengths = Self::new();
        for (symbol, &len) in lens.iter().enumerate().filter(|&(_, &len)| len > 0) {
            lengths.push(symbol, len);
        }
        lengths
    }

    /// `len` is from 1 to 15.
    #[inline(always)]
    pub(super) fn push(&mut self, symbol: usize, len: u8) {
        self.used[self.used_count] = (symbol as u16, len.into());
        self.used_count += 1;
        self.count_by_len[usize::from(len)] += 1;
    }

    /// Whether every string of bits starts with exactly one code word.
    pub(super) fn is_complete(&self) -> bool {
        let shares = self.count_by_len.iter().fold(0, |sum, &count| 2 * sum + u32::from(count));
        shares == 1 << MAX_CODE_LEN
    }

    /// Whether the code has no word, or a single word of one bit.
    pub(super) fn is_trivial(&self) -> bool {
        matches!(self.used[..self.used_count], [] | [(_, 1)])
    }
}

/// Maps the next bits of input to an entry. `SIZE` is a power of two.
pub(super) struct Table<const SIZE: usize, const SYMBOLS: usize> {
    entries: [Entry; SIZE],
    /// Each symbol's entry and code word, in the order of the words. The bits of a word are reversed,
    /// since deflate sends the highest first.
    sorted: [(Entry, u32); SYMBOLS],
    /// Where in `sorted` the words of each length start.
    starts: [u16; MAX_CODE_LEN + 2],
}

impl<const SIZE: usize, const SYMBOLS: usize> Table<SIZE, SYMBOLS> {
    const INDEX_BITS: usize = SIZE.ilog2() as usize;

    pub(super) const EMPTY: Self = Self {
        entries: [Entry::ZERO; SIZE],
        sorted: [(Entry::ZERO, 0); SYMBOLS],
        starts: [0; MAX_CODE_LEN + 2],
    };

    /// `lengths` must be complete or trivial. With `pairs`, an index that holds a literal's word and
    /// the next word gives both.
    pub(super) fn fill(&mut self, lengths: &Lengths, meanings: &[Entry; SYMBOLS], pairs: bool) {
        self.sort(lengths, meanings);
        // The table for words of up to `len` bits is the one before it twice, plus the new words.
        self.entries[0] = Entry::LONG;
        for len in 1..=Self::INDEX_BITS {
            self.entries.copy_within(..1 << (len - 1), 1 << (len - 1));
            for &(entry, word) in &self.sorted[self.places(len)] {
                self.entries[word as usize % SIZE] = entry;
            }
            if pairs {
                (1..len).for_each(|first_len| self.add_pairs(first_len, len - first_len));
            }
        }
    }

    fn sort(&mut self, lengths: &Lengths, meanings: &[Entry; SYMBOLS]) {
        let mut next_words = [0u32; MAX_CODE_LEN + 2];
        for (len, &count) in lengths.count_by_len.iter().enumerate() {
            self.starts[len + 1] = self.starts[len] + count;
            next_words[len + 1] = (next_words[len] + u32::from(count)) << 1;
        }
        let mut next_places = self.starts;
        for &(symbol, len) in &lengths.used[..lengths.used_count] {
            let (place, word) =
                (&mut next_places[usize::from(len)], &mut next_words[usize::from(len)]);
            let entry = meanings[usize::from(symbol)].with_code_len(len);
            self.sorted[usize::from(*place)] = (entry, (word.reverse_bits() >> (32 - len)));
            *place += 1;
            *word += 1;
        }
    }

    /// Where in `sorted` the words of `len` bits are.
    fn places(&self, len: usize) -> Range<usize> {
        self.starts[len].into()..self.starts[len + 1].into()
    }

    fn add_pairs(&mut self, first_len: usize, second_len: usize) {
        let seconds = &self.sorted[self.places(second_len)];
        let firsts = &self.sorted[self.places(first_len)];
        if firsts.is_empty() || seconds.is_empty() {
            return;
        }
        // Among words of one length, the literals come first.
        let firsts = &firsts[..firsts.partition_point(|(entry, _)| entry.is_only_literals())];
        for &(second, second_word) in seconds.iter().filter(|(entry, _)| !entry.is_special()) {
            for &(first, first_word) in firsts {
                let index = (second_word << first_len | first_word) as usize;
                self.entries[index % SIZE] = second.after(first);
            }
        }
    }

    #[inline(always)]
    pub(super) fn lookup(&self, input: u64) -> Entry {
        self.entries[input as usize % SIZE]
    }

    /// Like [`Self::lookup`], but also finds a word that is longer than the index.
    #[inline(always)]
    pub(super) fn find(&self, input: u64) -> Option<Entry> {
        let entry = self.lookup(input);
        if entry != Entry::LONG {
            return Some(entry);
        }
        // The words of one length are consecutive numbers, once their bits are back in order.
        (Self::INDEX_BITS + 1..=MAX_CODE_LEN).find_map(|len| {
            let words = &self.sorted[self.places(len)];
            let rank =
                (input as u32).reverse_bits().checked_sub(words.first()?.1.reverse_bits())?;
            Some(words.get((rank >> (32 - len)) as usize)?.0)
        })
    }
}
