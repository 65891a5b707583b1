//! The lag over several sorted sources of JSONEachRow text.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::reader::RowReader;
use super::single::JsonLag;
use super::writer::RowWriter;
use crate::lag::Merge;
use crate::{Error, Result};

/// Merges sources that are each in the plan's order, and lags the merged rows. It holds one chunk
/// of each source. After an error, every call returns that error.
///
/// ```
/// use tightwire::lag::{JsonLag, JsonMerge, Value, plan};
///
/// let plan = plan(&["host"], &["time".parse()?], &["time".parse()?])?;
/// let lag = JsonLag::new(&plan, &[Value::new("time")], &Default::default())?;
/// let mut merge = JsonMerge::new(lag, vec!["late".into(), "early".into()]);
/// let mut sources = [Some(br#"{"host":1,"time":2}"#), Some(br#"{"host":1,"time":1}"#)];
/// let mut out = Vec::new();
/// while let Some(source) = merge.wanted_source() {
///     match sources[source].take() {
///         Some(chunk) => merge.feed(chunk, &mut out)?,
///         None => merge.end_source(&mut out)?,
///     }
/// }
/// assert!(out.ends_with(b"\"time\":2,\"time_lag\":1}\n"));
/// # Ok::<(), tightwire::Error>(())
/// ```
pub struct JsonMerge {
    merge: Merge,
    readers: Vec<RowReader>,
    has_ended: Vec<bool>,
    /// The sources that must offer a row, or end, before the next row can be chosen.
    awaited: Vec<usize>,
    writer: RowWriter,
    failure: Option<Error>,
}

impl JsonMerge {
    /// A merge of one source for each of `names`, with the settings of `lag`, which must not have
    /// been fed. An error's message starts with the name of its source.
    pub fn new(JsonLag { reader, writer, .. }: JsonLag, names: Vec<String>) -> Self {
        Self {
            readers: vec![reader; names.len()],
            has_ended: vec![false; names.len()],
            awaited: (0..names.len()).rev().collect(),
            merge: Merge::new(&writer.lag, names),
            writer,
            failure: None,
        }
    }

    /// The index of the source to read next, or `None` once every row has been written.
    pub fn wanted_source(&self) -> Option<usize> {
        self.awaited.last().copied()
    }

    /// Takes a chunk of the wanted source, cut anywhere, and appends the rows that are ready to
    /// `out`.
    ///
    /// # Errors
    ///
    /// Those of [`JsonLag::feed`], or `INVALID_ARGUMENT` if every source has ended.
    pub fn feed(&mut self, chunk: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.take(Some(chunk), out)
    }

    /// Ends the wanted source, and appends the rows that are ready to `out`.
    ///
    /// # Errors
    ///
    /// Those of [`JsonLag::finish`], or `INVALID_ARGUMENT` if every source has ended.
    pub fn end_source(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.take(None, out)
    }

    fn take(&mut self, chunk: Option<&[u8]>, out: &mut Vec<u8>) -> Result<()> {
        if self.failure.is_none() {
            self.failure = self.store(chunk).and_then(|()| self.write_rows(out)).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn store(&mut self, chunk: Option<&[u8]>) -> Result<()> {
        let source = self.wanted_source();
        let source = source.ok_or_else(|| Error::invalid_argument("every source has ended"))?;
        self.has_ended[source] = chunk.is_none();
        self.readers[source].feed(chunk.unwrap_or_default())
    }

    /// Writes rows until a source needs another chunk, or all have ended.
    fn write_rows(&mut self, out: &mut Vec<u8>) -> Result<()> {
        loop {
            while let Some(source) = self.wanted_source() {
                let (reader, has_ended) = (&mut self.readers[source], self.has_ended[source]);
                if reader.advance(has_ended).map_err(|error| self.merge.blame(source, error))? {
                    let row = reader.row();
                    self.merge.offer(source, &row, 0).map_err(|error| error.at(row.offset))?;
                } else if !has_ended {
                    return Ok(());
                }
                self.awaited.pop();
            }
            let Some(source) = self.merge.pop() else { return self.writer.require_every_field() };
            self.awaited.push(source);
            let reader = &self.readers[source];
            let written = self.writer.write(&reader.row(), reader.max_row_bytes, out);
            written.map_err(|error| self.merge.blame(source, error))?;
        }
    }
}
