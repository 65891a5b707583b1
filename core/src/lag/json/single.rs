//! The lag over one source of JSONEachRow text.

use alloc::vec::Vec;

use super::reader::RowReader;
use super::row::Fields;
use super::writer::RowWriter;
use crate::lag::{Delta, Options, Plan, Value};
use crate::{Error, Result};

/// The reader copies what it is fed, so a large chunk goes to it in pieces of this size.
const PIECE_LEN: usize = 64 << 10;

/// Adds `<value>_lag` fields to JSONEachRow text that comes in chunks, and copies the rest of each
/// row byte for byte. After an error, every call returns that error.
pub struct JsonLag {
    pub(super) reader: RowReader,
    pub(super) writer: RowWriter,
    failure: Option<Error>,
}

impl JsonLag {
    /// The default for [`with_max_row_bytes`](Self::with_max_row_bytes): 64 MiB.
    pub const DEFAULT_MAX_ROW_BYTES: usize = 64 << 20;

    /// As [`Lag::new`](crate::lag::Lag::new). Each value's default is JSON text.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if a default is not JSON, or for the reasons of `Lag::new`.
    pub fn new(plan: &Plan, values: &[Value], options: &Options) -> Result<Self> {
        let writer = RowWriter::new(plan, values, options)?;
        let fields = Fields::new(writer.lag.columns().to_vec(), writer.added_names());
        let reader = RowReader::new(fields, Self::DEFAULT_MAX_ROW_BYTES);
        Ok(Self { reader, writer, failure: None })
    }

    /// Sets the length of the longest line to accept.
    #[must_use]
    pub fn with_max_row_bytes(mut self, max_row_bytes: usize) -> Self {
        self.reader.max_row_bytes = max_row_bytes;
        self
    }

    /// Also adds a field `<value>_delta` for each value, after the lagged fields.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if a default is neither a number nor `null`.
    pub fn with_delta(mut self, delta: Delta) -> Result<Self> {
        self.writer.set_delta(delta)?;
        self.reader.fields.added = self.writer.added_names();
        Ok(self)
    }

    /// Takes a chunk, cut anywhere, and appends the rows that are ready to `out`.
    ///
    /// # Errors
    ///
    /// - `CORRUPT` if a line is not one JSON object.
    /// - `UNORDERED` if a row breaks the plan's order.
    /// - `INVALID_ARGUMENT` if the first 1,000 rows all lack a named field, or a row already has a
    ///   field that would be added.
    /// - `INVALID_ROW` if a value that needs a delta is not a number.
    /// - `LIMIT_EXCEEDED` if a line, the state or a delta is too large.
    ///
    /// `out` then has the rows before the bad one, unless a named field has yet to turn up.
    pub fn feed(&mut self, chunk: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.unless_failed(|this| {
            chunk.chunks(PIECE_LEN).try_for_each(|piece| {
                this.reader.feed(piece)?;
                this.write_rows(false, out)
            })
        })
    }

    /// Ends the input, and appends the rows that are left to `out`.
    ///
    /// # Errors
    ///
    /// `TRUNCATED` if the input ends inside a row, `INVALID_ARGUMENT` if all rows lacked a named
    /// field, or an error of [`feed`](Self::feed).
    pub fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.unless_failed(|this| {
            this.write_rows(true, out)?;
            this.writer.require_every_field()
        })
    }

    fn write_rows(&mut self, input_has_ended: bool, out: &mut Vec<u8>) -> Result<()> {
        while self.reader.advance(input_has_ended)? {
            self.writer.write(&self.reader.row(), self.reader.max_row_bytes, out)?;
        }
        Ok(())
    }

    fn unless_failed(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.failure.is_none() {
            self.failure = work(self).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }
}
