//! Native blocks from a stream of chunks.
//!
//! A column does not declare its size, so the only way to learn whether all of it has arrived is
//! to read it. The reader keeps the finished columns of a block, and tries the next one again when
//! more bytes come. To stay linear when they come a few at a time, it waits whenever its failed
//! tries have already covered the column's bytes `RETRY_FACTOR` times.

use alloc::string::String;
use alloc::vec::Vec;

use super::read::read_column;
use crate::clickhouse::rows::block::Block;
use crate::clickhouse::rows::fault::in_column;
use crate::clickhouse::rows::input::Input;
use crate::clickhouse::rows::types::{Field, read_type_name};
use crate::{Error, ErrorCode, Result};

const RETRY_FACTOR: usize = 8;
const FREE_RETRY_BYTES: usize = 64 << 10;

/// From this revision of the protocol on, a byte after each column's type tells how it is stored.
const REVISION_WITH_SERIALIZATION: u64 = 54454;
/// From this revision on, a column of strings has all their offsets before all their bytes.
const REVISION_WITH_STRING_OFFSETS: u64 = 54492;

/// Reads all the blocks in `data`.
///
/// # Errors
/// As [`NativeReader::next_block`].
pub fn read_native(data: &[u8]) -> Result<Vec<Block>> {
    let (mut progress, mut blocks, mut at) = (Progress::default(), Vec::new(), 0);
    while at < data.len() || progress.is_inside_block() {
        let mut input = Input::new(&data[at..], at as u64);
        blocks.extend(progress.step(&mut input)?);
        at += input.consumed();
    }
    Ok(blocks)
}

/// Reads Native blocks from chunks of any size.
#[derive(Debug)]
pub struct NativeReader {
    progress: Progress,
    buffer: Vec<u8>,
    /// How much of `buffer` has been read.
    start: usize,
    /// The offsets in the stream of `buffer[start]` and of the current block.
    offset: u64,
    block_offset: u64,
    /// The next step cannot succeed with fewer bytes than this.
    needed: usize,
    /// The bytes that failed tries of the next step have covered.
    retried: usize,
    max_block_bytes: usize,
    has_ended: bool,
}

impl NativeReader {
    /// A reader that refuses a block of more than `max_block_bytes`.
    pub fn new(max_block_bytes: usize) -> Self {
        Self {
            progress: Progress::default(),
            buffer: Vec::new(),
            start: 0,
            offset: 0,
            block_offset: 0,
            needed: 0,
            retried: 0,
            max_block_bytes,
            has_ended: false,
        }
    }

    /// Reads blocks as that revision of the TCP protocol has them, as in the pending files of a
    /// Distributed table. Files in `FORMAT Native` and HTTP replies need no revision.
    #[must_use]
    pub fn with_revision(mut self, revision: u64) -> Self {
        self.progress.revision = revision;
        self
    }

    /// Adds the next bytes of the stream.
    pub fn push(&mut self, chunk: &[u8]) {
        if self.start >= self.buffer.len() - self.start {
            self.buffer.drain(..self.start);
            self.start = 0;
        }
        self.buffer.extend_from_slice(chunk);
    }

    /// Says that no more bytes will come. Call [`next_block`](Self::next_block) until it gives
    /// `None` after this too.
    pub fn end(&mut self) {
        self.has_ended = true;
    }

    /// The offset in the stream at which the next block starts.
    pub fn block_offset(&self) -> u64 {
        self.block_offset
    }

    /// The next block, or `None` if it needs more bytes or the stream is over.
    ///
    /// # Errors
    /// `TRUNCATED` if the stream ends inside a block, `CORRUPT` if it breaks the format's rules,
    /// `UNSUPPORTED_METHOD` for an unknown type, and `LIMIT_EXCEEDED` for too large a block or too
    /// deep a value. The error has an offset, and a column if it is inside one.
    pub fn next_block(&mut self) -> Result<Option<Block>> {
        loop {
            let data = &self.buffer[self.start..];
            let budget = FREE_RETRY_BYTES.saturating_add(data.len().saturating_mul(RETRY_FACTOR));
            let should_wait = data.len() < self.needed || self.retried > budget;
            if data.is_empty() && !self.progress.is_inside_block() || should_wait && !self.has_ended
            {
                return Ok(None);
            }
            let mut input = Input::new(data, self.offset);
            let result = self.progress.step(&mut input);
            let (consumed, needed) = (input.consumed(), input.needed.filter(|_| !self.has_ended));
            if let Some(needed) = needed {
                self.check_size(needed)?;
                (self.needed, self.retried) = (needed, self.retried.saturating_add(consumed));
                return Ok(None);
            }
            let block = result?;
            self.check_size(consumed)?;
            self.start += consumed;
            self.offset += consumed as u64;
            (self.needed, self.retried) = (0, 0);
            if block.is_some() {
                self.block_offset = self.offset;
                return Ok(block);
            }
        }
    }

    fn check_size(&self, more: usize) -> Result<()> {
        let size = (self.offset - self.block_offset).saturating_add(more as u64);
        if size <= self.max_block_bytes as u64 {
            return Ok(());
        }
        let limit = self.max_block_bytes;
        let message = format_args!("a Native block has {size} bytes or more; the limit is {limit}");
        Err(Error::new(ErrorCode::LimitExceeded, message).at(self.block_offset))
    }
}

/// The block that is being read.
#[derive(Debug, Default)]
struct Progress {
    block: Block,
    columns_left: usize,
    filler: usize,
    revision: u64,
}

impl Progress {
    fn is_inside_block(&self) -> bool {
        self.columns_left > 0
    }

    /// Reads a block's head or one column, and returns the block if that completes it. A step that
    /// fails changes nothing.
    fn step(&mut self, input: &mut Input<'_>) -> Result<Option<Block>> {
        if !self.is_inside_block() {
            self.read_head(input)?;
        } else {
            let name = input.text()?;
            self.read_column(name, input).map_err(|error| in_column(error, name))?;
        }
        Ok((!self.is_inside_block()).then(|| core::mem::take(&mut self.block)))
    }

    fn read_head(&mut self, input: &mut Input<'_>) -> Result<()> {
        if self.revision > 0 || starts_with_block_info(input)? {
            skip_block_info(input)?;
        }
        let (columns, rows) = (input.count()?, input.count()?);
        if columns == 0 && rows > 0 {
            return Err(input.corrupt(format_args!("a block has {rows} rows but no columns")));
        }
        (self.columns_left, self.block.rows, self.filler) = (columns, rows, 0);
        Ok(())
    }

    fn read_column(&mut self, name: &str, input: &mut Input<'_>) -> Result<()> {
        let (_, ty) = read_type_name(input)?;
        if self.revision >= REVISION_WITH_SERIALIZATION && input.byte()? != 0 {
            let message = "sparse and replicated columns are not supported";
            return Err(Error::new(ErrorCode::UnsupportedMethod, message).at(input.offset()));
        }
        input.filler = self.filler;
        let has_string_offsets = self.revision >= REVISION_WITH_STRING_OFFSETS;
        self.block.columns.push(read_column(&ty, self.block.rows, has_string_offsets, input)?);
        self.block.fields.push(Field { name: String::from(name), ty, has_default: false });
        // Only the filler that this column's own bytes do not cover counts against the next.
        self.filler = input.uncovered_filler();
        self.columns_left -= 1;
        Ok(())
    }
}

/// A server puts a "block info" before each block if the request names a protocol version, and a
/// proxy may have dropped that parameter. The bytes tell: read as a block, these eight would have
/// a zero inside the name of a type.
fn starts_with_block_info(input: &mut Input<'_>) -> Result<bool> {
    if !matches!(input.rest(), [1, 0, 2, ..] | [1, 0]) {
        return Ok(false);
    }
    input.require(8)?;
    Ok(input.rest()[7] == 0)
}

fn skip_block_info(input: &mut Input<'_>) -> Result<()> {
    loop {
        match input.varint()? {
            0 => return Ok(()),
            1 => input.take(1)?,
            2 => input.take(4)?,
            3 => input.count().and_then(|buckets| input.take_values(buckets, 4))?,
            field => return Err(input.corrupt(format_args!("a block's info has no field {field}"))),
        };
    }
}
