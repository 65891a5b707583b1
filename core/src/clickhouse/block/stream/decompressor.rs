//! Reads a body that comes in chunks.

use alloc::vec::Vec;

use crate::clickhouse::block::fault::Fault;
use crate::clickhouse::block::layout::{Block, Header};
use crate::clickhouse::block::{DEFAULT_BLOCK_SIZE, DecompressOptions, Verified};
use crate::{Error, ErrorCode, Result, buffer, parallel};

/// Decompresses a body that comes in chunks, about one block per thread at a time.
///
/// [`feed`](Self::feed) it, [`read`](Self::read) until that gives nothing, and at the end of the
/// input call [`finish`](Self::finish). Every block before a fault is delivered first. From then
/// on every call fails in the same way.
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
    /// Fails if an option is out of range.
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
    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        self.unless_failed(|this| {
            // Waiting for half keeps the moves linear when the caller feeds ahead of its reads.
            if this.consumed >= this.input.len() / 2 {
                this.input.drain(..this.consumed);
                this.consumed = 0;
            }
            buffer::extend(&mut this.input, chunk)
        })
    }

    /// Returns up to `max_len` decompressed bytes, or none if more input is needed.
    pub fn read(&mut self, max_len: usize) -> Result<&[u8]> {
        self.peek()?;
        Ok(self.take(max_len))
    }

    /// All the output that is ready, which stays unread.
    pub(crate) fn peek(&mut self) -> Result<&[u8]> {
        self.unless_failed(|this| if this.has_output() { Ok(()) } else { this.decode_batch() })?;
        Ok(&self.output[self.delivered..])
    }

    /// Marks up to `max_len` ready bytes as read.
    pub(crate) fn take(&mut self, max_len: usize) -> &[u8] {
        let start = self.delivered;
        self.delivered += max_len.min(self.output.len() - start);
        &self.output[start..self.delivered]
    }

    /// Whether [`Self::read`] has neither bytes nor an error to give until more is fed.
    pub fn needs_input(&self) -> bool {
        self.failure.is_none() && !self.has_output() && matches!(self.next_block(0), Ok(None))
    }

    /// Checks that the input ended between two blocks. Call it once all output has been read.
    pub fn finish(&mut self) -> Result<()> {
        self.peek()?;
        if !self.needs_input() {
            return Err(Error::invalid_argument("read the remaining output before finishing"));
        }
        self.unless_failed(|this| match Block::parse(this.pending()) {
            Err(fault) if !this.pending().is_empty() => Err(fault.at(this.offset)),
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

    fn pending(&self) -> &[u8] {
        &self.input[self.consumed..]
    }

    fn decode_batch(&mut self) -> Result<()> {
        let mut len = self.batch_len()?;
        let unlimited = DecompressOptions { max_output: usize::MAX, ..self.options };
        self.output.clear();
        self.delivered = 0;
        while len > 0 {
            let batch = &self.input[self.consumed..][..len];
            match Verified::new(batch, &unlimited).and_then(|body| body.append_to(&mut self.output))
            {
                Ok(()) => break,
                Err(error) => match error.offset() {
                    // Deliver the sound blocks now. The next batch starts at the fault.
                    Some(sound_len @ 1..) => len = sound_len as usize,
                    _ => return Err(error.at(self.offset)),
                },
            }
        }
        self.consumed += len;
        self.offset += len as u64;
        Ok(())
    }

    /// How many pending bytes to decode at once.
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

    /// The pending block at `start`, or `None` if it has not all arrived.
    fn next_block(&self, start: usize) -> core::result::Result<Option<Block<'_>>, Fault> {
        let input = &self.pending()[start..];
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

/// Judges by the header alone, so that a block over the limit is never buffered.
fn check_limit(header: Header, max_output: usize) -> core::result::Result<(), Fault> {
    // More than any method adds to incompressible data.
    let max_payload = max_output.saturating_add(max_output / 64).saturating_add(1024);
    if header.raw_len > max_output {
        Err(Fault::OverMaxOutput { needed: header.raw_len as u64, max_output })
    } else if header.payload_len > max_payload {
        Err(Fault::PayloadOverMaxOutput { found: header.payload_len, max_output })
    } else {
        Ok(())
    }
}
