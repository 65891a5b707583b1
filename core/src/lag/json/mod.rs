//! The operator over JSONEachRow: one object on each line.

mod key;
mod row;

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::mem;

use serde_json::value::RawValue;

use self::row::Fields;
use super::{Lag, Options, Plan, Value};
use crate::{Error, ErrorCode, Result, buffer};

const BOM: &[u8] = b"\xef\xbb\xbf";

/// A field that a row lacks is NULL, but one that this many first rows all lack is a mistake.
const ROWS_TO_FIND_FIELDS: u64 = 1000;

/// Adds `<value>_lag` fields to JSONEachRow text that comes in chunks, and copies the rest of each
/// row byte for byte. After an error, every call returns that error.
pub struct JsonLag {
    lag: Lag,
    fields: Fields,
    /// `"<value>_lag":` for each value.
    labels: Vec<String>,
    max_row_bytes: usize,
    partial_line: Vec<u8>,
    line_offset: u64,
    rows: u64,
    /// The columns that no row has had yet, and the output that waits for them.
    unseen: Vec<usize>,
    held_back: Vec<u8>,
    failure: Option<Error>,
}

impl JsonLag {
    /// The default for [`with_max_row_bytes`](Self::with_max_row_bytes): 64 MiB.
    pub const DEFAULT_MAX_ROW_BYTES: usize = 64 << 20;

    /// As [`Lag::new`]. Each value's default is JSON text.
    pub fn new(plan: &Plan, values: &[Value], options: &Options) -> Result<Self> {
        let values = values.iter().map(with_one_line_default).collect::<Result<Vec<_>>>()?;
        let mut lag = Lag::new(plan, &values, options)?;
        lag.allow_quoted_integers();
        let added: Vec<String> = values.iter().map(Value::lagged_name).collect();
        let label = |name: &String| format!("{}:", serde_json::Value::from(name.as_str()));
        Ok(Self {
            labels: added.iter().map(label).collect(),
            fields: Fields::new(lag.columns().to_vec(), added),
            max_row_bytes: Self::DEFAULT_MAX_ROW_BYTES,
            partial_line: vec![],
            line_offset: 0,
            rows: 0,
            unseen: (0..lag.columns().len()).collect(),
            held_back: vec![],
            failure: None,
            lag,
        })
    }

    /// Sets the length of the longest line to accept.
    #[must_use]
    pub fn with_max_row_bytes(self, max_row_bytes: usize) -> Self {
        Self { max_row_bytes, ..self }
    }

    /// Takes a chunk, cut anywhere, and appends the rows that are ready to `out`. On an error,
    /// `out` has the rows before the bad one, unless a named field has yet to turn up.
    pub fn feed(&mut self, chunk: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.unless_failed(out, |this, out| {
            let mut start = 0;
            for end in memchr::memchr2_iter(b'\n', b'\r', chunk) {
                if this.partial_line.is_empty() {
                    this.take_line(&chunk[start..end], false, out)?;
                } else {
                    this.keep(&chunk[start..end])?;
                    this.take_partial_line(false, out)?;
                }
                start = end + 1;
            }
            this.keep(&chunk[start..])
        })
    }

    /// Ends the input, and appends the rows that are left to `out`.
    pub fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.unless_failed(out, |this, out| this.take_partial_line(true, out))?;
        if self.rows > 0 {
            self.failure = self.require_every_field().err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn unless_failed(
        &mut self,
        out: &mut Vec<u8>,
        work: impl FnOnce(&mut Self, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        if self.failure.is_none() {
            self.failure = work(self, out).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn keep(&mut self, piece: &[u8]) -> Result<()> {
        self.check_length(self.partial_line.len() + piece.len())?;
        buffer::extend(&mut self.partial_line, piece)
    }

    fn check_length(&self, line_len: usize) -> Result<()> {
        let (row, limit) = (self.rows + 1, self.max_row_bytes);
        if line_len <= limit {
            return Ok(());
        }
        let message = format!(
            "row {row} is longer than max_row_bytes ({limit}): expected one object on each line"
        );
        Err(Error::new(ErrorCode::LimitExceeded, message).at(self.line_offset))
    }

    fn take_partial_line(&mut self, is_last: bool, out: &mut Vec<u8>) -> Result<()> {
        let line = mem::take(&mut self.partial_line);
        self.take_line(&line, is_last, out)
    }

    fn take_line(&mut self, line: &[u8], is_last: bool, out: &mut Vec<u8>) -> Result<()> {
        self.check_length(line.len())?;
        let text = line.strip_prefix(BOM).unwrap_or(line).trim_ascii_start();
        let offset = self.line_offset + (line.len() - text.len()) as u64;
        self.line_offset += line.len() as u64 + 1;
        if text.is_empty() {
            return Ok(());
        }
        self.rows += 1;
        let text = text.trim_ascii_end();
        let row = self.fields.locate(text, self.rows, offset, is_last)?;
        self.unseen.retain(|&column| !row.has(column));
        let lagged = self.lag.process(&row).map_err(|error| error.at(offset))?;

        let out = if self.unseen.is_empty() {
            out.append(&mut self.held_back);
            out
        } else {
            &mut self.held_back
        };
        let unclosed = &text[..text.len() - 1];
        let mut needs_comma = unclosed.trim_ascii_end() != b"{";
        buffer::extend(out, unclosed)?;
        for (label, column) in self.labels.iter().zip(lagged) {
            if mem::replace(&mut needs_comma, true) {
                out.push(b',');
            }
            out.extend_from_slice(label.as_bytes());
            buffer::extend(out, column.iter().next().flatten().unwrap_or(b"null"))?;
        }
        out.extend_from_slice(b"}\n");

        if self.rows == ROWS_TO_FIND_FIELDS || self.held_back.len() > self.max_row_bytes {
            self.require_every_field()?;
        }
        Ok(())
    }

    fn require_every_field(&self) -> Result<()> {
        let Some(&column) = self.unseen.first() else { return Ok(()) };
        Err(Error::invalid_argument(format_args!(
            "expected a field {:?}, found none up to row {}: check its name, or give it as null in \
             the first row",
            self.lag.columns()[column],
            self.rows
        )))
    }
}

fn with_one_line_default(value: &Value) -> Result<Value> {
    let Some(text) = &value.default else { return Ok(value.clone()) };
    let json: &RawValue = serde_json::from_slice(text).map_err(|_| {
        Error::invalid_argument(format_args!(
            "expected the default of {:?} as JSON, such as 0 or \"text\" with its quotes, found {}",
            value.column,
            String::from_utf8_lossy(text)
        ))
    })?;
    let default = json.to_string().replace(['\n', '\r'], " ");
    Ok(Value { column: value.column.clone(), default: Some(default.into()) })
}
