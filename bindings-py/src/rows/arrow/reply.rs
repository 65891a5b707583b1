//! The blocks of a reply, which all have the same columns.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator};
use tightwire::clickhouse::rows::{Block, Field, NativeReader};
use tightwire::{Error, ErrorCode};

use crate::error::Result;
use crate::ffi::attach_in_callback;
use crate::rows::Table;

/// As much as the offsets of a column can address.
const MAX_BLOCK_BYTES: usize = u32::MAX as usize;

pub struct Reply {
    pub fields: Vec<Field>,
    /// `None` after the last.
    chunks: Option<Py<PyIterator>>,
    reader: NativeReader,
    first: Option<Block>,
}

impl Reply {
    /// Waits for the first block. Native has no header, so a reply without rows tells nothing about
    /// its columns. They then come from `describe`, which returns a `Table` or None.
    pub fn new(chunks: Bound<'_, PyIterator>, describe: &Bound<'_, PyAny>) -> Result<Self> {
        let reader = NativeReader::new(MAX_BLOCK_BYTES);
        let mut reply =
            Self { fields: Vec::new(), chunks: Some(chunks.unbind()), reader, first: None };
        reply.first = reply.read(describe.py())?;
        if let Some(block) = &reply.first {
            reply.fields.clone_from(&block.fields);
        } else if let Ok(table) = describe.call0()?.cast::<Table>() {
            reply.fields = table.get().0.fields().to_vec();
        }
        Ok(reply)
    }

    pub fn next_block(&mut self, py: Python<'_>) -> Result<Option<Block>> {
        let block = self.first.take().map_or_else(|| self.read(py), |first| Ok(Some(first)))?;
        if block.as_ref().is_some_and(|block| block.fields != self.fields) {
            return Err(Error::new(
                ErrorCode::Corrupt,
                "the blocks of the reply have different columns",
            )
            .into());
        }
        Ok(block)
    }

    fn read(&mut self, py: Python<'_>) -> Result<Option<Block>> {
        loop {
            match (py.detach(|| self.reader.next_block())?, &self.chunks) {
                (Some(block), _) if block.fields.is_empty() => {}
                (None, Some(chunks)) => match chunks.bind(py).clone().next().transpose()? {
                    Some(chunk) => {
                        self.reader.push(chunk.cast::<PyBytes>().map_err(PyErr::from)?.as_bytes())
                    }
                    None => {
                        self.chunks = None;
                        self.reader.end();
                    }
                },
                (block, _) => return Ok(block),
            }
        }
    }
}

impl Drop for Reply {
    /// Dropping the chunks stops the query. Without the GIL, pyo3 would put that off.
    fn drop(&mut self) {
        attach_in_callback(|_| drop(self.chunks.take()));
    }
}
