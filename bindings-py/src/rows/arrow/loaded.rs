//! A reply as Arrow streams whose batches are already in memory.
//!
//! A consumer of Arrow cannot await. `AsyncClient` therefore loads the batches on another thread
//! first, so that reading them on the event loop takes no time.

use std::vec;

use pyo3::prelude::*;
use pyo3::types::PyIterator;
use tightwire_arrow::rows::Reader;

use super::reply::Reply;
use super::stream::{ArrowStream, to_batch};
use crate::arrow_stream::Batches;
use crate::error::Result;
use crate::ffi::arrow::{Failure, OutputBatch};
use crate::shared::Shared;

#[pyclass(frozen, module = "tightwire._native.arrow")]
pub struct ArrowLoader {
    reply: Shared<Reply>,
    reader: Reader,
}

#[pymethods]
impl ArrowLoader {
    #[new]
    fn new(
        chunks: Bound<'_, PyIterator>,
        describe: &Bound<'_, PyAny>,
        exact: bool,
    ) -> Result<Self> {
        Ok(Self { reply: Shared::new(Reply::new(chunks, describe)?), reader: Reader { exact } })
    }

    /// A stream of the next blocks, and how many it has.
    #[pyo3(signature = (max_blocks = usize::MAX))]
    fn load(&self, py: Python<'_>, max_blocks: usize) -> Result<(ArrowStream, usize)> {
        self.reply.with(py, |reply| {
            let mut batches = Vec::new();
            while batches.len() < max_blocks {
                let Some(block) = reply.next_block(py)? else { break };
                batches.push(py.detach(|| to_batch(&self.reader, block))?);
            }
            let (schema, count) = (self.reader.schema(&reply.fields), batches.len());
            Ok((ArrowStream::with_batches(schema, Loaded(batches.into_iter()))?, count))
        })
    }
}

struct Loaded(vec::IntoIter<OutputBatch>);

impl Batches for Loaded {
    fn next(&mut self) -> std::result::Result<Option<OutputBatch>, Failure> {
        Ok(self.0.next())
    }
}
