//! An Arrow stream on its way into a table.

use std::ops::Range;

use arrow_schema::Field;
use pyo3::prelude::*;
use tightwire::Error;
use tightwire_arrow::rows::Source;

use crate::error::Result;
use crate::ffi::arrow::{self as ffi, Failure};
use crate::shared::Shared;

#[pyclass(frozen, module = "tightwire._native.arrow")]
pub struct ArrowInput {
    #[pyo3(get)]
    columns: Vec<String>,
    pub(super) batches: Shared<Batches>,
}

#[pymethods]
impl ArrowInput {
    #[new]
    fn new(stream: &Bound<'_, PyAny>) -> Result<Self> {
        let stream = ffi::Source::new(stream)?;
        let fields = stream.schema().children().map(|column| {
            Field::try_from(column).map_err(|_| {
                let message =
                    format!("Arrow has no type {:?}: cast it to another", column.format());
                in_column(Error::invalid_argument(message), column.name().unwrap_or_default())
            })
        });
        let fields = fields.collect::<tightwire::Result<Vec<_>>>()?;
        Ok(Self {
            columns: fields.iter().map(|field| field.name().clone()).collect(),
            batches: Shared::new(Batches {
                stream: Some(stream),
                fields,
                columns: Vec::new(),
                unread: 0..0,
            }),
        })
    }
}

pub(super) struct Batches {
    /// `None` after its end, when a producer need not answer again.
    stream: Option<ffi::Source>,
    fields: Vec<Field>,
    columns: Vec<Source>,
    unread: Range<usize>,
}

impl Batches {
    /// The current batch and up to `max_rows` more of its rows. Call it without the GIL.
    pub fn next_rows(
        &mut self,
        max_rows: usize,
    ) -> tightwire::Result<Option<(&[Source], Range<usize>)>> {
        while self.unread.is_empty() {
            self.columns.clear();
            let batch = self.stream.as_mut().map_or(Ok(None), ffi::Source::next);
            let Some(batch) = batch.map_err(input_failed)? else {
                self.stream = None;
                return Ok(None);
            };
            for (field, data) in self.fields.iter().zip(batch.columns()?) {
                self.columns
                    .push(Source::new(field, data).map_err(|it| in_column(it, field.name()))?);
            }
            self.unread = 0..batch.len();
        }
        let rows = self.unread.start..self.unread.start + self.unread.len().min(max_rows);
        self.unread.start = rows.end;
        Ok(Some((&self.columns, rows)))
    }
}

fn in_column(error: Error, name: &str) -> Error {
    error.within(&format!("column {name:?}")).with_column(name)
}

fn input_failed(failure: Failure) -> Error {
    match failure {
        Failure::Ours(error) => error,
        Failure::Source { message, .. } => {
            Error::invalid_argument(format!("the input failed: {message}"))
        }
    }
}
