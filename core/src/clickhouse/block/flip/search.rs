//! The search through every bit of a block.
//!
//! A hash tells nothing of where its input changed, so each bit has to be tried, and the work is
//! quadratic in the block's length. Three things make it bearable. `city` hashes only what follows
//! a candidate, and 64 candidates at once. The search goes backwards from the end, where candidates
//! are cheap, which finds the average flip after a third of the work. And it starts with the places
//! that `clues` points to.
//!
//! The plan is a list of batches of up to 64 bits, cut into steps of about equal work. A step depends
//! on no other, so threads or workers can share them out.

use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use super::city::{Checkpoints, LANES};
use super::clues::{self, Clues};
use super::header::{Flip, computed_hash, stored_hash};
use crate::clickhouse::block::cancel;
use crate::clickhouse::block::layout::{Block, HEADER_LEN, METHOD_AT};
use crate::{Result, parallel};

/// The bytes that a step hashes: a few milliseconds of work.
const STEP_COST: u64 = 128 << 20;
/// The most steps that a thread takes between two reports of progress.
const STEPS_PER_REPORT: usize = 16;
/// The bytes whose bits fill a batch.
const BATCH_LEN: usize = LANES / 8;

/// A search for one flipped bit in a block that does not match its checksum.
///
/// [`find`](Self::find) does it all. A caller that schedules the work itself [`run`](Self::run)s
/// the [`steps`](Self::steps), best in ascending order. The same bytes give the same steps.
pub struct FlipSearch<'a> {
    rest: &'a [u8],
    /// Empty if only the header is searched.
    block: &'a [u8],
    checkpoints: Checkpoints<'a>,
    /// The first batches are cut from these bits.
    suspects: Vec<usize>,
    /// Each later batch has all the bits of the 8 bytes at one of these offsets.
    offsets: Vec<u32>,
    /// How many batches are done after each step. The first step is the header's, and has none.
    step_ends: Vec<usize>,
    cost: u64,
    covers_payload: bool,
}

impl<'a> FlipSearch<'a> {
    /// The longest block whose payload is searched. It has room for 1 MiB that did not compress.
    pub const MAX_BLOCK_LEN: usize = 5 << 18;

    /// Plans the search, in linear time. `rest` starts at the block and may go on past it.
    pub fn new(rest: &'a [u8]) -> Self {
        let parsed = Block::parse(rest).ok().filter(|it| it.bytes.len() <= Self::MAX_BLOCK_LEN);
        let damaged = parsed.filter(|block| block.verify_checksum().is_err());
        let block = damaged.map_or(&[][..], |block| block.bytes);
        let Clues { bits: suspects, bytes: likely } =
            damaged.as_ref().map(clues::gather).unwrap_or_default();

        let mut offsets = Vec::new();
        for wants_likely in [true, false] {
            for index in (HEADER_LEN / BATCH_LEN..block.len().div_ceil(BATCH_LEN)).rev() {
                let at = index * BATCH_LEN;
                if (at < likely.end && at + BATCH_LEN > likely.start) == wants_likely {
                    offsets.push(at as u32);
                }
            }
        }
        let mut search = Self {
            rest,
            block,
            checkpoints: Checkpoints::new(block.get(METHOD_AT..).unwrap_or_default()),
            suspects,
            offsets,
            step_ends: Vec::from([0]),
            cost: 0,
            covers_payload: parsed.is_some(),
        };
        search.cut_into_steps();
        search
    }

    fn cut_into_steps(&mut self) {
        let batches = self.suspect_batches() + self.offsets.len();
        let (mut bits, mut cost_before_step) = (Vec::new(), 0);
        for batch in 0..batches {
            self.list_bits(batch, &mut bits);
            let (first, last) = (bits[0], bits[bits.len() - 1]);
            let is_resumed = self.can_resume(first) && self.can_resume(last);
            let skipped = if is_resumed { first / 8 } else { 0 };
            self.cost += (LANES * (self.block.len() - skipped)) as u64;
            if self.cost - cost_before_step >= STEP_COST || batch + 1 == batches {
                self.step_ends.push(batch + 1);
                cost_before_step = self.cost;
            }
        }
    }

    /// Whether every bit is tried. Only the header is if the block is cut, has a header that cannot
    /// be read, or is longer than [`Self::MAX_BLOCK_LEN`].
    pub fn covers_payload(&self) -> bool {
        self.covers_payload
    }

    /// About how many bytes are hashed to rule out the payload: four times its length squared.
    pub fn cost(&self) -> u64 {
        self.cost
    }

    /// The number of steps. Each takes a few milliseconds, and the likely places come first.
    pub fn steps(&self) -> usize {
        self.step_ends.len()
    }

    /// Runs these steps on the calling thread. Any past the last are ignored.
    pub fn run(&self, steps: Range<usize>) -> Option<Flip> {
        (steps.start..steps.end.min(self.steps())).find_map(|step| match step {
            0 => Flip::in_header(self.rest, &mut { u64::MAX }),
            _ => self.try_batches(self.step_ends[step - 1]..self.step_ends[step]),
        })
    }

    /// Runs the steps until one finds the bit. Under `std` it uses `threads` threads, or by default
    /// one for every core.
    ///
    /// The calling thread calls `on_progress` many times a second, with the steps that are done and
    /// their total. The search goes on while that returns true.
    ///
    /// # Errors
    ///
    /// `CANCELLED` if `on_progress` returns false.
    pub fn find(
        &self,
        threads: Option<usize>,
        on_progress: &mut dyn FnMut(usize, usize) -> bool,
    ) -> Result<Option<Flip>> {
        let threads = parallel::thread_count(threads.or_else(every_core)).max(1);
        let mut done = 0;
        while done < self.steps() {
            let goes_on = on_progress(done, self.steps());
            cancel::check(&|| !goes_on)?;
            // The rounds start short, since the likeliest places come first.
            let end =
                self.steps().min(done + (done * threads).clamp(1, threads * STEPS_PER_REPORT));
            let found = match threads {
                #[cfg(feature = "std")]
                2.. => parallel::try_map(done..end, threads, |step| Ok(self.run(step..step + 1)))?
                    .into_iter()
                    .flatten()
                    .next(),
                _ => self.run(done..end),
            };
            if found.is_some() {
                return Ok(found);
            }
            done = end;
        }
        Ok(None)
    }

    fn suspect_batches(&self) -> usize {
        self.suspects.len().div_ceil(LANES)
    }

    /// Fills `bits` with those of a batch, in ascending order.
    fn list_bits(&self, batch: usize, bits: &mut Vec<usize>) {
        bits.clear();
        if let Some(suspects) = self.suspects.rchunks(LANES).nth(batch) {
            bits.extend_from_slice(suspects);
        } else {
            let at = self.offsets[batch - self.suspect_batches()] as usize;
            bits.extend(at * 8..self.block.len().min(at + BATCH_LEN) * 8);
        }
    }

    fn can_resume(&self, bit: usize) -> bool {
        self.checkpoints.resumable().contains(&(bit / 8 - METHOD_AT))
    }

    fn try_batches(&self, batches: Range<usize>) -> Option<Flip> {
        let wanted = stored_hash(self.block);
        let (mut bits, mut resumable, mut copy) = (Vec::new(), Vec::new(), Vec::new());
        let mut confirm = |bit: usize| {
            if copy.is_empty() {
                copy.extend_from_slice(self.block);
            }
            let flip = Flip::new(bit, copy.len());
            flip.apply(&mut copy);
            let is_mended = computed_hash(&copy) == wanted;
            flip.apply(&mut copy);
            is_mended.then_some(flip)
        };
        for batch in batches {
            self.list_bits(batch, &mut bits);
            resumable.clear();
            for &bit in &bits {
                if self.can_resume(bit) {
                    resumable.push(bit - METHOD_AT * 8);
                } else if let Some(flip) = confirm(bit) {
                    return Some(flip);
                }
            }
            let nominee = self.checkpoints.find(&resumable, wanted);
            if let Some(flip) = nominee.and_then(|bit| confirm(bit + METHOD_AT * 8)) {
                return Some(flip);
            }
        }
        None
    }
}

/// Unlike decompression, this search is not limited by the memory's bandwidth.
fn every_core() -> Option<usize> {
    #[cfg(feature = "std")]
    return std::thread::available_parallelism().ok().map(usize::from);
    #[cfg(not(feature = "std"))]
    None
}

impl fmt::Debug for FlipSearch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FlipSearch").field("steps", &self.steps()).finish_non_exhaustive()
    }
}
