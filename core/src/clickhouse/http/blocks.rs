//! Takes the blocks off the front of a reply, one at a time.
//!
//! Unlike a `Decompressor` it keeps what is not a block, since that may be an error in plain text.

use alloc::vec::Vec;

use crate::clickhouse::block::fault::Fault;
use crate::clickhouse::block::layout::{Block, Header};
use crate::clickhouse::{DecompressOptions, Verified};
use crate::{ErrorCode, Result, buffer};

#[derive(Debug, Default)]
pub(super) struct Blocks {
    input: Vec<u8>,
    consumed: usize,
    /// Where [`Self::rest`] starts in the reply.
    offset: u64,
}

impl Blocks {
    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        if self.consumed >= self.input.len() / 2 {
            self.input.drain(..self.consumed);
            self.consumed = 0;
        }
        buffer::extend(&mut self.input, chunk)
    }

    /// What has not been decoded.
    pub fn rest(&self) -> &[u8] {
        &self.input[self.consumed..]
    }

    /// Appends the content of the next block to `out`, or returns false if it has not all arrived.
    pub fn decode_next(&mut self, out: &mut Vec<u8>, max_output: usize) -> Result<bool> {
        let block = Header::parse(self.rest())
            .and_then(|header| check_limit(header, max_output))
            .and_then(|()| Block::parse(self.rest()));
        let bytes = match block {
            Ok(block) => block.bytes,
            Err(fault) if fault.code() == ErrorCode::Truncated => return Ok(false),
            Err(fault) => return Err(fault.at(self.offset)),
        };
        Verified::new(bytes, &DecompressOptions { max_output, threads: Some(1) })
            .and_then(|block| block.append_to(out))
            .map_err(|error| error.at(self.offset))?;
        let len = bytes.len();
        self.consumed += len;
        self.offset += len as u64;
        Ok(true)
    }

    /// Fails if the reply stopped inside a block.
    pub fn finish(&self) -> Result<()> {
        match Block::parse(self.rest()) {
            Err(fault) if !self.rest().is_empty() => Err(fault.at(self.offset)),
            _ => Ok(()),
        }
    }
}

fn check_limit(header: Header, max_output: usize) -> core::result::Result<(), Fault> {
    if header.raw_len > max_output {
        Err(Fault::OverMaxOutput { needed: header.raw_len as u64, max_output })
    } else if header.payload_len.saturating_sub(1024) / 2 > max_output {
        Err(Fault::PayloadOverMaxOutput { found: header.payload_len, max_output })
    } else {
        Ok(())
    }
}
