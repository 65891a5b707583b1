//! Writes a body from data that comes in chunks.

use alloc::vec::Vec;

use crate::clickhouse::block::{CompressOptions, Encoded};
use crate::{Error, Result, buffer};

/// Compresses data that comes in chunks, holding back less than one block.
///
/// However the data is cut, the bytes equal those of [`compress`](crate::clickhouse::compress).
#[derive(Debug)]
pub struct Compressor {
    options: CompressOptions,
    partial_block: Vec<u8>,
    failure: Option<Error>,
}

impl Compressor {
    /// Fails if an option is out of range.
    pub fn new(options: &CompressOptions) -> Result<Self> {
        options.validate()?;
        Ok(Self { options: *options, partial_block: Vec::new(), failure: None })
    }

    /// Takes `chunk` and returns the blocks that it completes, which may be none.
    pub fn compress(&mut self, chunk: &[u8]) -> Result<Vec<u8>> {
        self.compress_parts(chunk)?.into_vec()
    }

    /// Returns what is held back as a short block. More data may follow.
    pub fn flush(&mut self) -> Result<Vec<u8>> {
        self.unless_failed(Self::take_partial_block)?.into_vec()
    }

    /// The chunk size that keeps every thread busy.
    pub fn batch_size(&self) -> usize {
        self.options.batch_size()
    }

    /// As [`Self::compress`], for a caller that joins or writes the parts itself.
    #[doc(hidden)]
    pub fn compress_parts(&mut self, chunk: &[u8]) -> Result<Encoded> {
        self.unless_failed(|this| this.take_chunk(chunk))
    }

    fn take_chunk(&mut self, mut chunk: &[u8]) -> Result<Encoded> {
        let block_size = self.options.block_size;
        let mut blocks = Encoded::default();
        if !self.partial_block.is_empty() {
            let missing = block_size - self.partial_block.len();
            let head;
            (head, chunk) = chunk.split_at(missing.min(chunk.len()));
            buffer::extend(&mut self.partial_block, head)?;
            if head.len() == missing {
                blocks = self.take_partial_block()?;
            }
        }
        let (whole_blocks, tail) = chunk.split_at(chunk.len() - chunk.len() % block_size);
        blocks.append(Encoded::new(whole_blocks, &self.options)?);
        buffer::extend(&mut self.partial_block, tail)?;
        Ok(blocks)
    }

    fn take_partial_block(&mut self) -> Result<Encoded> {
        let block = Encoded::new(&self.partial_block, &self.options)?;
        self.partial_block.clear();
        Ok(block)
    }

    /// After a failure some input is gone, so going on would write a body with a hole in it.
    fn unless_failed(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<Encoded>,
    ) -> Result<Encoded> {
        match &self.failure {
            Some(failure) => Err(failure.clone()),
            None => step(self).inspect_err(|error| self.failure = Some(error.clone())),
        }
    }
}
