//! The content, as a buffer that is filled on demand.

use alloc::vec::Vec;

use crate::Result;

/// Appends the piece of content at a cursor, and returns the next cursor if there is more.
type Source<'a> = &'a dyn Fn(usize, &mut Vec<u8>) -> Result<Option<usize>>;

pub struct Stream<'a> {
    source: Source<'a>,
    cursor: Option<usize>,
    buffer: Vec<u8>,
    /// How much of the buffer has been consumed.
    start: usize,
    /// The offset in the content of the buffer's first byte.
    base: u64,
    /// Where the rows stop early, because of a hole or an exception.
    end: Option<u64>,
}

impl<'a> Stream<'a> {
    pub fn new(source: Source<'a>, end: Option<u64>) -> Self {
        Self { source, cursor: Some(0), buffer: Vec::new(), start: 0, base: 0, end }
    }

    /// Goes back to the start of the content.
    pub(super) fn restart(&mut self) -> Result<()> {
        *self = Self::new(self.source, self.end);
        self.fetch()
    }

    /// What has been fetched and not yet consumed.
    pub(super) fn data(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// The offset in the content of [`Self::data`].
    pub(super) fn offset(&self) -> u64 {
        self.base + self.start as u64
    }

    pub(super) fn consume(&mut self, len: usize) {
        self.start += len;
    }

    /// Whether there is nothing left to fetch.
    pub(super) fn has_ended(&self) -> bool {
        self.cursor.is_none()
    }

    /// Whether another fault explains why the last row may be incomplete.
    pub(super) fn ends_early(&self) -> bool {
        self.end.is_some()
    }

    /// At least doubles the data, so that a long row is not read again too often.
    pub(super) fn fetch(&mut self) -> Result<()> {
        self.base = self.offset();
        self.buffer.drain(..core::mem::take(&mut self.start));
        let enough = self.buffer.len() * 2;
        while let Some(cursor) = self.cursor.filter(|_| self.buffer.len() <= enough) {
            self.cursor = (self.source)(cursor, &mut self.buffer)?;
            if let Some(left) = self.end.map(|end| end.saturating_sub(self.base))
                && left <= self.buffer.len() as u64
            {
                self.buffer.truncate(left as usize);
                self.cursor = None;
            }
        }
        Ok(())
    }
}
