//! Cuts one source's chunks of text into rows.

use alloc::format;
use alloc::vec::Vec;
use core::ops::Range;

use super::row::{Fields, Row};
use crate::{Error, ErrorCode, Result, buffer};

const BOM: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone)]
pub(super) struct RowReader {
    pub(super) fields: Fields,
    pub(super) max_row_bytes: usize,
    /// The text that has been fed and not yet dropped, and the offset in the source of its start.
    text: Vec<u8>,
    text_offset: u64,
    /// Where in `text` the next line starts, and how far that line is known to have no end.
    line_start: usize,
    searched: usize,
    current_row: Range<usize>,
    rows: u64,
}

impl RowReader {
    pub(super) fn new(fields: Fields, max_row_bytes: usize) -> Self {
        Self {
            fields,
            max_row_bytes,
            text: Vec::new(),
            text_offset: 0,
            line_start: 0,
            searched: 0,
            current_row: 0..0,
            rows: 0,
        }
    }

    /// Adds a chunk, and drops the rows that have been read.
    pub(super) fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        self.text.drain(..self.line_start);
        self.text_offset += self.line_start as u64;
        (self.line_start, self.searched) = (0, self.searched - self.line_start);
        buffer::extend(&mut self.text, chunk)
    }

    /// Moves to the next row, and says whether there is one. At the end of the source, a line
    /// needs no line break.
    pub(super) fn advance(&mut self, source_has_ended: bool) -> Result<bool> {
        while self.line_start < self.text.len() {
            let line_break = memchr::memchr2(b'\n', b'\r', &self.text[self.searched..]);
            let end = line_break.map_or(self.text.len(), |found| self.searched + found);
            self.searched = self.text.len().min(end + 1);
            self.check_length(end - self.line_start)?;
            if line_break.is_none() && !source_has_ended {
                break;
            }
            let line = &self.text[self.line_start..end];
            self.line_start = self.searched;
            let row = line.strip_prefix(BOM).unwrap_or(line).trim_ascii_start();
            if !row.is_empty() {
                let (start, row) = (end - row.len(), row.trim_ascii_end());
                self.rows += 1;
                self.current_row = start..start + row.len();
                let offset = self.text_offset + start as u64;
                self.fields.locate(row, self.rows, offset, line_break.is_none())?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The row that [`advance`](Self::advance) moved to. It lasts until the next chunk is fed.
    pub(super) fn row(&self) -> Row<'_> {
        let offset = self.text_offset + self.current_row.start as u64;
        self.fields.row(&self.text[self.current_row.clone()], self.rows, offset)
    }

    fn check_length(&self, line_len: usize) -> Result<()> {
        let (row, limit) = (self.rows + 1, self.max_row_bytes);
        if line_len <= limit {
            return Ok(());
        }
        let message = format!(
            "row {row} is longer than max_row_bytes ({limit}): expected one object on each line"
        );
        let offset = self.text_offset + self.line_start as u64;
        Err(Error::new(ErrorCode::LimitExceeded, message).at(offset))
    }
}
