//! Compresses data that comes in chunks.

use alloc::vec::Vec;

use crate::clickhouse::block::cancel::{self, ShouldCancel};
use crate::clickhouse::block::{CompressOptions, Encoded};
use crate::{Error, ErrorCode, Result, buffer};

/// Compresses data that comes in chunks. It buffers less than one block between calls.
///
/// However the data is split, the bytes equal those of [`compress`](crate::clickhouse::compress).
/// After an error, every call returns that error, since going on would leave a gap in the body.
#[derive(Debug)]
pub struct Compressor {
    options: CompressOptions,
    partial_block: Vec<u8>,
    failure: Option<Error>,
}

impl Compressor {
    /// A compressor at the start of a body.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if an option is out of range.
    pub fn new(options: &CompressOptions) -> Result<Self> {
        options.validate()?;
        Ok(Self { options: *options, partial_block: Vec::new(), failure: None })
    }

    /// Takes `chunk` and returns the blocks that it completes, which may be none.
    ///
    /// # Errors
    ///
    /// `LIMIT_EXCEEDED` as for [`compress`](crate::clickhouse::compress), or the error of an
    /// earlier call.
    pub fn compress(&mut self, chunk: &[u8]) -> Result<Vec<u8>> {
        self.compress_parts(chunk)?.into_vec()
    }

    /// As [`Self::compress`], for a caller that puts the blocks into its own buffer.
    ///
    /// # Errors
    ///
    /// Those of [`Self::compress`].
    pub fn compress_parts(&mut self, chunk: &[u8]) -> Result<Encoded> {
        self.compress_cancellable(chunk, cancel::NEVER)
    }

    /// As [`Self::compress_parts`], but asks `should_cancel` before each block.
    ///
    /// # Errors
    ///
    /// Those of [`Self::compress`], and `CANCELLED`. A cancelled call takes none of `chunk`, and
    /// the compressor stays usable.
    pub fn compress_cancellable(
        &mut self,
        chunk: &[u8],
        should_cancel: ShouldCancel<'_>,
    ) -> Result<Encoded> {
        let len_before = self.buffered_len();
        self.unless_failed(|this| this.take_chunk(chunk, should_cancel))
            .inspect_err(|_| self.partial_block.truncate(len_before))
    }

    /// Returns the buffered data as a short block, or nothing if there is none. More data may
    /// follow.
    ///
    /// # Errors
    ///
    /// Those of [`Self::compress`].
    pub fn flush(&mut self) -> Result<Vec<u8>> {
        let block = self.unless_failed(|this| Encoded::new(&this.partial_block, &this.options))?;
        self.partial_block.clear();
        block.into_vec()
    }

    /// The chunk size that keeps every thread busy.
    pub fn batch_size(&self) -> usize {
        self.options.batch_size()
    }

    /// How many bytes wait for their block to fill. [`Self::flush`] would compress these.
    pub fn buffered_len(&self) -> usize {
        self.partial_block.len()
    }

    /// How many bytes would be compressed, and not just buffered, if the next chunk had `chunk_len`
    /// bytes. A caller can use this to decide whether the call belongs on another thread.
    pub fn work_len(&self, chunk_len: usize) -> usize {
        let available = self.buffered_len().saturating_add(chunk_len);
        available - available % self.options.block_size
    }

    /// The buffered bytes stay in place until all blocks are done, so that a cancelled call can be
    /// undone.
    fn take_chunk(&mut self, chunk: &[u8], should_cancel: ShouldCancel<'_>) -> Result<Encoded> {
        let options = self.options;
        let encode = |raw: &[u8]| Encoded::new_cancellable(raw, &options, should_cancel);
        let (completing, leftover) = match self.work_len(chunk.len()) {
            0 => {
                return buffer::extend(&mut self.partial_block, chunk).map(|()| Encoded::default());
            }
            work_len => chunk.split_at(work_len - self.buffered_len()),
        };
        let (block_end, whole_blocks) = completing.split_at(completing.len() % options.block_size);
        buffer::extend(&mut self.partial_block, block_end)?;
        let mut blocks = encode(&self.partial_block)?;
        blocks.append(encode(whole_blocks)?);
        self.partial_block.clear();
        buffer::extend(&mut self.partial_block, leftover)?;
        Ok(blocks)
    }

    fn unless_failed(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<Encoded>,
    ) -> Result<Encoded> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        step(self).inspect_err(|error| {
            if error.code() != ErrorCode::Cancelled {
                self.failure = Some(error.clone());
            }
        })
    }
}
