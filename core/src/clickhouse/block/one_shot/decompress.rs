//! Reads a whole body: first verifies every block, and only then takes memory and decodes.

use alloc::vec::Vec;
use core::iter;

use crate::buffer::{self, Uninit};
use crate::clickhouse::block::fault::Fault;
use crate::clickhouse::block::layout::Block;
use crate::clickhouse::block::{DecompressOptions, JOB_SIZE};
use crate::{Result, parallel};

/// Decompresses a body of blocks in any mix of methods.
///
/// An error's offset is the start of the faulty block. A body that was cut between two blocks is
/// a valid, shorter body.
pub fn decompress(body: &[u8], options: &DecompressOptions) -> Result<Vec<u8>> {
    let mut raw = Vec::new();
    Verified::new(body, options)?.append_to(&mut raw)?;
    Ok(raw)
}

/// A body whose checksums match and whose raw size is safe to allocate.
#[derive(Debug)]
pub struct Verified<'a> {
    runs: Vec<Run<'a>>,
    threads: usize,
}

impl<'a> Verified<'a> {
    /// Verifies `body`.
    pub fn new(body: &'a [u8], options: &DecompressOptions) -> Result<Self> {
        options.validate()?;
        let threads = parallel::thread_count(options.threads);
        let mut runs = Vec::new();
        if threads == 1 || body.len() < JOB_SIZE {
            // Hashing a block brings the next header into the cache. Hopping would wait for each.
            split_into_runs(body, options.max_output, &mut runs, Block::verify)?;
            return Ok(Self { runs, threads });
        }
        // A bad checksum comes before a fault further on, and may well be its cause.
        let framing = split_into_runs(body, options.max_output, &mut runs, |_| Ok(()));
        parallel::try_map(runs.iter(), threads, Run::verify)?;
        framing.map(|()| Self { runs, threads })
    }

    /// The length of the decompressed body.
    pub fn raw_len(&self) -> usize {
        self.runs.iter().map(|run| run.raw_len).sum()
    }

    /// Fills `out`, which is [`Self::raw_len`] long.
    pub fn decode_to<'out>(&self, out: &'out mut Uninit) -> Result<&'out mut [u8]> {
        buffer::advise_huge_pages(out);
        let runs = self.runs.iter().map(|run| (run.raw_len, run));
        buffer::fill_pieces(out, runs, self.threads, Run::decode)
    }

    pub(crate) fn append_to(&self, raw: &mut Vec<u8>) -> Result<()> {
        buffer::append(raw, self.raw_len(), |out| self.decode_to(out))
    }
}

/// Consecutive whole blocks that make one job for a thread.
#[derive(Debug)]
struct Run<'a> {
    body: &'a [u8],
    start: usize,
    end: usize,
    raw_len: usize,
}

/// Adds runs up to the end of `body`, or the first block that cannot be framed, is over the limit or
/// fails `check`.
fn split_into_runs<'a>(
    body: &'a [u8],
    max_output: usize,
    runs: &mut Vec<Run<'a>>,
    check: impl Fn(&Block<'a>) -> core::result::Result<(), Fault>,
) -> Result<()> {
    let mut total = 0;
    let mut start = 0;
    while start < body.len() {
        let block = Block::parse(&body[start..]).map_err(|fault| fault.at(start as u64))?;
        let (end, raw_len) = (start + block.bytes.len(), block.header.raw_len);
        total += raw_len as u64;
        if total > max_output as u64 {
            // A damaged size is better reported as the damage it is.
            let over_limit = Fault::OverMaxOutput { needed: total, max_output };
            return Err(block.verify().err().unwrap_or(over_limit).at(start as u64));
        }
        check(&block).map_err(|fault| fault.at(start as u64))?;
        match runs.last_mut() {
            Some(run) if run.raw_len < JOB_SIZE => {
                run.end = end;
                run.raw_len += raw_len;
            }
            _ => runs.push(Run { body, start, end, raw_len }),
        }
        start = end;
    }
    Ok(())
}

impl Run<'_> {
    fn verify(&self) -> Result<()> {
        self.blocks()
            .try_for_each(|(offset, block)| block.verify().map_err(|fault| fault.at(offset)))
    }

    fn decode<'out>(&self, out: &'out mut Uninit) -> Result<&'out mut [u8]> {
        let blocks = self.blocks().map(|(offset, block)| (block.header.raw_len, (offset, block)));
        buffer::fill_pieces(out, blocks, 1, |(offset, block), piece| {
            block.decode(piece).map_err(|fault| fault.at(offset))
        })
    }

    fn blocks(&self) -> impl Iterator<Item = (u64, Block<'_>)> + Send {
        let mut next = self.start;
        iter::from_fn(move || {
            let offset = next;
            let block = Block::parse(&self.body[offset..self.end]).ok()?;
            next += block.bytes.len();
            Some((offset as u64, block))
        })
    }
}
