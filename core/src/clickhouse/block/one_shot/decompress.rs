//! Decompresses a whole body. Every block is verified before any memory is allocated for output.

use alloc::vec::Vec;
use core::iter;

use crate::buffer::{self, Uninit};
use crate::clickhouse::block::cancel::{self, ShouldCancel};
use crate::clickhouse::block::fault::Fault;
use crate::clickhouse::block::layout::Block;
use crate::clickhouse::block::{DecompressOptions, JOB_SIZE};
use crate::{Result, parallel};

/// Decompresses a body of blocks in any mix of methods, the column codecs of files on disk included.
///
/// A body that was cut between two blocks is a valid, shorter body.
///
/// # Errors
///
/// `TRUNCATED`, `CHECKSUM_MISMATCH`, `UNSUPPORTED_METHOD`, `CORRUPT` or `LENGTH_MISMATCH` for the
/// first faulty block, with the offset at which that block starts. `LIMIT_EXCEEDED` if the output
/// is over `max_output` or memory runs out. `INVALID_ARGUMENT` if an option is out of range.
pub fn decompress(body: &[u8], options: &DecompressOptions) -> Result<Vec<u8>> {
    let mut raw = Vec::new();
    decompress_into(body, options, &mut raw)?;
    Ok(raw)
}

/// As [`decompress`], but appends the data to `out`.
///
/// # Errors
///
/// Those of [`decompress`]. A call that fails leaves the content of `out` as it was.
pub fn decompress_into(body: &[u8], options: &DecompressOptions, out: &mut Vec<u8>) -> Result<()> {
    Verified::new(body, options)?.append_to(out)
}

/// A body whose checksums match and whose raw size is safe to allocate.
///
/// Ask for the [length](Self::raw_len), allocate, and have the blocks decoded straight into that
/// memory.
#[derive(Debug)]
pub struct Verified<'a> {
    runs: Vec<Run<'a>>,
    threads: usize,
}

impl<'a> Verified<'a> {
    /// Verifies the checksum and the sizes of every block in `body`.
    ///
    /// # Errors
    ///
    /// Those of [`decompress`], except for faults inside a payload, which only decoding finds.
    pub fn new(body: &'a [u8], options: &DecompressOptions) -> Result<Self> {
        options.validate()?;
        let threads = parallel::thread_count(options.threads);
        let mut runs = Vec::new();
        if threads == 1 || body.len() < JOB_SIZE {
            // Verify in order: hashing a block pulls the next header into the cache.
            split_into_runs(body, options.max_output, &mut runs, Block::verify)?;
            return Ok(Self { runs, threads });
        }
        // Report a framing fault only if the blocks before it are valid: a damaged size in one of
        // them would be its real cause.
        let framing = split_into_runs(body, options.max_output, &mut runs, |_| Ok(()));
        parallel::try_map(runs.iter(), threads, Run::verify)?;
        framing.map(|()| Self { runs, threads })
    }

    /// The length of the decompressed body.
    pub fn raw_len(&self) -> usize {
        self.runs.iter().map(|run| run.raw_len).sum()
    }

    /// Decodes the body to the start of uninitialised memory, and returns the bytes that it wrote.
    ///
    /// # Errors
    ///
    /// `CORRUPT` or `LENGTH_MISMATCH` for a faulty payload, `LIMIT_EXCEEDED` if a codec runs out of
    /// memory, and `INVALID_ARGUMENT` if `out` is shorter than [`Self::raw_len`].
    pub fn decode_to<'out>(&self, out: &'out mut Uninit) -> Result<&'out mut [u8]> {
        self.decode_cancellable(out, cancel::NEVER)
    }

    /// Decodes the body to the start of `out`, and returns its length.
    ///
    /// # Errors
    ///
    /// Those of [`Self::decode_to`]. If a payload is faulty, the part of `out` that the data would
    /// have filled is zeroed.
    pub fn decode_to_slice(&self, out: &mut [u8]) -> Result<usize> {
        buffer::overwrite(buffer::prefix(out, self.raw_len())?, |out| self.decode_to(out))
    }

    /// As [`Self::decode_to`], but asks `should_cancel` before each block.
    ///
    /// # Errors
    ///
    /// `CANCELLED`, and those of [`Self::decode_to`].
    pub fn decode_cancellable<'out>(
        &self,
        out: &'out mut Uninit,
        should_cancel: ShouldCancel<'_>,
    ) -> Result<&'out mut [u8]> {
        let out = buffer::prefix(out, self.raw_len())?;
        buffer::advise_huge_pages(out);
        let runs = self.runs.iter().map(|run| (run.raw_len, run));
        buffer::fill_pieces(out, runs, self.threads, |run, out| run.decode(out, should_cancel))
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

/// Groups the blocks of `body` into `runs`. It stops with an error at the first block that has a bad
/// header, is cut, passes `max_output` or fails `check`, and leaves the runs before that block.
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
            // The size may be large only because it is damaged. If so, report the damage.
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

    fn decode<'out>(
        &self,
        out: &'out mut Uninit,
        should_cancel: ShouldCancel<'_>,
    ) -> Result<&'out mut [u8]> {
        let blocks = self.blocks().map(|(offset, block)| (block.header.raw_len, (offset, block)));
        buffer::fill_pieces(out, blocks, 1, |(offset, block), piece| {
            cancel::check(should_cancel)?;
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
