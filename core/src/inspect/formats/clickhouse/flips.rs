//! Decides which blocks are searched for a flipped bit, and words what is found.

use core::fmt;

use super::explain::is_correct;
use crate::clickhouse::block::layout::METHOD_AT;
use crate::clickhouse::{Flip, FlipSearch, checksum};
use crate::inspect::formats::bytes::FUZZING;
use crate::inspect::formats::file_options::{FileOptions, SearchProgress};
use crate::inspect::report::words::{Grouped, ServerHex};

/// The longest block whose every bit is tried without `deep`.
pub(super) const MAX_QUICK_LEN: usize = if FUZZING { 256 } else { 8 << 10 };

pub(super) enum Outcome {
    Found(Flip),
    /// Every bit was tried.
    Absent,
    /// A deep search would try it.
    Unsearched,
    TooLong,
}

pub(super) struct FlipFinder<'a> {
    pub options: FileOptions<'a>,
    /// How many more bytes may be hashed without `deep`, so that the time has a bound.
    budget: u64,
    pub is_cancelled: bool,
}

impl<'a> FlipFinder<'a> {
    pub fn new(options: FileOptions<'a>) -> Self {
        Self { options, budget: 9 * (MAX_QUICK_LEN * MAX_QUICK_LEN) as u64, is_cancelled: false }
    }

    /// The flipped bit in the checksum or the header that starts `rest`.
    pub fn in_header(&mut self, rest: &[u8]) -> Option<Flip> {
        let mut unlimited = u64::MAX;
        let is_deep = self.options.deep && !self.is_cancelled;
        Flip::in_header(rest, if is_deep { &mut unlimited } else { &mut self.budget })
    }

    /// Searches the block with this `number`, which starts at `offset` in the file.
    pub fn in_block(&mut self, block: &[u8], offset: u64, number: u32) -> Outcome {
        if let Some(flip) = self.suspected(block, offset) {
            return Outcome::Found(flip);
        }
        if self.options.searched_blocks.contains(&offset) {
            return Outcome::Absent;
        }
        let found = if block.len() > FlipSearch::MAX_BLOCK_LEN {
            return Outcome::TooLong;
        } else if self.options.deep && !self.is_cancelled {
            self.search_deeply(block, number)
        } else {
            // On the shortest blocks, the set-up costs more than the hashing.
            let cost = 8 * block.len() as u64 * block.len().max(256) as u64;
            if block.len() > MAX_QUICK_LEN || cost > self.budget {
                return Outcome::Unsearched;
            }
            self.budget -= cost;
            let search = FlipSearch::new(block);
            search.run(0..search.steps())
        };
        found.map_or(Outcome::Absent, Outcome::Found)
    }

    fn suspected(&self, block: &[u8], offset: u64) -> Option<Flip> {
        self.options.suspected_bits.iter().find_map(|&position| {
            let byte = (position / 8).checked_sub(offset).filter(|&at| at < block.len() as u64)?;
            let flip =
                Flip { byte: byte as usize, bit: position as u8 % 8, block_len: block.len() };
            let mut mended = block.to_vec();
            flip.apply(&mut mended);
            is_correct(&mended).then_some(flip)
        })
    }

    fn search_deeply(&mut self, block: &[u8], number: u32) -> Option<Flip> {
        let on_progress = self.options.on_progress;
        let found = FlipSearch::new(block).find(None, &mut |done, total| {
            let (block, done, total) = (number.into(), done as u64, total as u64);
            on_progress.is_none_or(|tell| tell(SearchProgress { block, done, total }).is_continue())
        });
        self.is_cancelled = found.is_err();
        found.ok().flatten()
    }
}

/// `byte 7 is 0x12, not 0x10 (bit 1)`.
pub(super) struct FlippedByte {
    pub offset: u64,
    pub found: u8,
    pub bit: u8,
}

impl fmt::Display for FlippedByte {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { offset, found, bit } = *self;
        let (offset, meant) = (Grouped(offset), found ^ 1 << bit);
        write!(f, "byte {offset} is {found:#04x}, not {meant:#04x} (bit {bit})")
    }
}

/// The numbers by which a damaged block can be found in the server's log.
pub(super) struct ServerLog<'a> {
    /// The bytes that the header spans as it stands.
    pub block: &'a [u8],
    pub flip: Option<Flip>,
}

impl fmt::Display for ServerLog<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((stored, hashed)) = self.block.split_first_chunk() else { return Ok(()) };
        let (reference, size) = (ServerHex(stored), hashed.len());
        let actual = ServerHex(&checksum(hashed));
        write!(f, "The server logs it as \"Reference: {reference}. Actual: {actual}. ")?;
        write!(f, "Size of compressed block: {size}\"")?;
        // The server does not count the checksum, and cannot find a flip that changes the size.
        match self.flip.filter(|flip| flip.byte >= METHOD_AT && flip.block_len == self.block.len())
        {
            Some(Flip { byte, bit, .. }) => {
                write!(f, ", \"at byte {}, bit {bit}\".", byte - METHOD_AT)
            }
            None => f.write_str("."),
        }
    }
}
