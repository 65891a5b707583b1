//! Reads a body that comes in chunks. Streams, files and HTTP replies all use this reader.

use alloc::vec::Vec;
use core::mem;

use crate::clickhouse::block::fault::Fault;
use crate::clickhouse::block::layout::{Block, Header};
use crate::clickhouse::block::{DEFAULT_BLOCK_SIZE, DecompressOptions, decompress_into};
use crate::{Error, ErrorCode, Result, buffer, parallel};

/// Decompresses a body that comes in chunks, about one block per thread at a time.
///
/// [`feed`](Self::feed) it a chunk, [`read`](Self::read) until that returns nothing, and call
/// [`finish`](Self::finish) at the end of the input. All valid blocks before a faulty one are
/// delivered first. From then on, every call returns the same error.
#[derive(Debug)]
pub struct Decompressor {
    options: DecompressOptions,
    input: Vec<u8>,
    /// How much of `input` has been decoded.
    consumed: usize,
    /// Where `input[consumed..]` starts in the whole body.
    offset: u64,
    output: Vec<u8>,
    /// How much of `output` has been read.
    delivered: usize,
    failure: Option<Error>,
}

impl Decompressor {
    /// A decompressor at the start of a body.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if an option is out of range.
    pub fn new(options: &DecompressOptions) -> Result<Self> {
        options.validate()?;
        let (input, output) = Default::default();
        Ok(Self {
            options: *options,
            input,
            consumed: 0,
            offset: 0,
            output,
            delivered: 0,
            failure: None,
        })
    }

    /// Takes the next bytes of the body.
    ///
    /// # Errors
    ///
    /// `LIMIT_EXCEEDED` if memory runs out, or the error of an earlier call.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        self.unless_failed(|this| this.push_input(chunk))
    }

    /// As [`Self::feed`], but it also works after a failure. What failed to decode may be an error
    /// message in plain text, which the caller wants whole from [`Self::undecoded`].
    pub(crate) fn push_input(&mut self, chunk: &[u8]) -> Result<()> {
        // Dropping decoded input moves the rest. Doing so only once half is decoded keeps the total
        // cost linear, even if the caller feeds far ahead of its reads.
        if self.consumed >= self.input.len() / 2 {
            self.input.drain(..self.consumed);
            self.consumed = 0;
        }
        buffer::extend(&mut self.input, chunk)
    }

    /// Returns up to `max_len` decompressed bytes, or none if more input is needed.
    ///
    /// # Errors
    ///
    /// Those of [`decompress`](crate::clickhouse::decompress), except that only [`Self::finish`]
    /// reports `TRUNCATED`, and that `max_output` applies to each block.
    pub fn read(&mut self, max_len: usize) -> Result<&[u8]> {
        self.peek()?;
        Ok(self.take(max_len))
    }

    /// Decompresses the next batch of blocks straight onto the end of `out`, and returns how many
    /// bytes it added. Zero means that more input is needed.
    ///
    /// # Errors
    ///
    /// Those of [`Self::read`]. A call that fails adds nothing.
    pub fn read_into(&mut self, out: &mut Vec<u8>) -> Result<usize> {
        let len_before = out.len();
        self.unless_failed(|this| match this.take(usize::MAX) {
            [] => this.decode_batch(out),
            unread => buffer::extend(out, unread),
        })?;
        Ok(out.len() - len_before)
    }

    /// Returns all the output that is ready, without marking it as read.
    pub(crate) fn peek(&mut self) -> Result<&[u8]> {
        self.unless_failed(|this| if this.has_output() { Ok(()) } else { this.refill_output() })?;
        Ok(&self.output[self.delivered..])
    }

    /// Marks up to `max_len` ready bytes as read, and returns them.
    pub(crate) fn take(&mut self, max_len: usize) -> &[u8] {
        let start = self.delivered;
        self.delivered += max_len.min(self.output.len() - start);
        &self.output[start..self.delivered]
    }

    /// Whether [`Self::read`] has neither bytes nor an error to return until more is fed.
    pub fn needs_input(&self) -> bool {
        self.failure.is_none() && !self.has_output() && matches!(self.next_block(0), Ok(None))
    }

    /// The input that was fed and has not been decoded. After a failure, it starts at the faulty
    /// block.
    pub fn undecoded(&self) -> &[u8] {
        &self.input[self.consumed..]
    }

    /// Checks that the input ended between two blocks. Call it once all output has been read.
    ///
    /// # Errors
    ///
    /// `TRUNCATED` if the input ended inside a block, `INVALID_ARGUMENT` if output is still unread,
    /// and those of [`Self::read`].
    pub fn finish(&mut self) -> Result<()> {
        self.peek()?;
        if !self.needs_input() {
            return Err(Error::invalid_argument("read the remaining output before finishing"));
        }
        self.unless_failed(|this| match Block::parse(this.undecoded()) {
            Err(fault) if !this.undecoded().is_empty() => Err(fault.at(this.offset)),
            _ => Ok(()),
        })
    }

    /// The chunk size that keeps every thread busy.
    pub fn batch_size(&self) -> usize {
        DEFAULT_BLOCK_SIZE * parallel::thread_count(self.options.threads)
    }

    fn has_output(&self) -> bool {
        self.delivered < self.output.len()
    }

    fn refill_output(&mut self) -> Result<()> {
        let mut output = mem::take(&mut self.output);
        output.clear();
        let outcome = self.decode_batch(&mut output);
        (self.output, self.delivered) = (output, 0);
        outcome
    }

    /// Appends the content of the next batch to `out`. The batch stops before a faulty block.
    fn decode_batch(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let mut len = self.batch_len()?;
        // `batch_len` has applied the limit to each block.
        let unlimited = DecompressOptions { max_output: usize::MAX, ..self.options };
        while len > 0 {
            match decompress_into(&self.undecoded()[..len], &unlimited, out) {
                Ok(()) => break,
                Err(error) => match error.offset() {
                    // Deliver the valid blocks now. The next batch starts at the faulty one.
                    Some(valid_len @ 1..) => len = valid_len as usize,
                    _ => return Err(error.at(self.offset)),
                },
            }
        }
        self.consumed += len;
        self.offset += len as u64;
        Ok(())
    }

    /// How many undecoded bytes to decode at once.
    fn batch_len(&self) -> Result<usize> {
        let (mut len, mut raw_len) = (0, 0);
        while raw_len < self.batch_size() {
            match self.next_block(len) {
                Ok(Some(block)) => {
                    len += block.bytes.len();
                    raw_len += block.header.raw_len;
                }
                Err(fault) if len == 0 => return Err(fault.at(self.offset)),
                _ => break,
            }
        }
        Ok(len)
    }

    /// The block at `start` in the undecoded input, or `None` if it has not all arrived.
    fn next_block(&self, start: usize) -> core::result::Result<Option<Block<'_>>, Fault> {
        let input = &self.undecoded()[start..];
        let block = Header::parse(input)
            .and_then(|header| check_limit(header, self.options.max_output))
            .and_then(|()| Block::parse(input));
        match block {
            Err(fault) if fault.code() == ErrorCode::Truncated => Ok(None),
            block => block.map(Some),
        }
    }

    fn unless_failed(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match &self.failure {
            Some(failure) => Err(failure.clone()),
            None => step(self).inspect_err(|error| self.failure = Some(error.clone())),
        }
    }
}

/// Checks the limit from the header alone, so that a block over the limit is never buffered.
fn check_limit(header: Header, max_output: usize) -> core::result::Result<(), Fault> {
    let max_payload = header.method.max_payload_len(max_output as u64);
    if header.raw_len > max_output {
        Err(Fault::OverMaxOutput { needed: header.raw_len as u64, max_output })
    } else if header.payload_len as u64 > max_payload {
        Err(Fault::PayloadOverMaxOutput { found: header.payload_len, max_output })
    } else {
        Ok(())
    }
}
