//! Core's batcher, with the rows and the marks that it counts.

use std::mem;
use std::time::Instant;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use tightwire::clickhouse::http::{BatchOptions, Batcher, Cause, Loss, Step};

use super::payload::{Payload, RowFormat, Source};
use crate::arguments::Int;
use crate::error::Result;
use crate::http::http::Endpoint;
use crate::rows::Table;
use crate::rows::encoder::Encoder;
use crate::shared::Shared;

type Marks = Vec<Py<PyAny>>;

/// An inserter's options, checked.
#[pyclass(frozen, module = "tightwire._native.rows")]
pub struct BatchRules(Batcher);

#[pymethods]
impl BatchRules {
    #[new]
    fn new(
        endpoint: &Endpoint,
        max_rows: Int,
        max_bytes: Int,
        max_age_ms: Option<u32>,
        dedup: bool,
        settings: Vec<(String, String)>,
    ) -> Result<Self> {
        let (max_rows, max_bytes) = (max_rows.named("max_rows")?, max_bytes.named("max_bytes")?);
        let options = BatchOptions { max_rows, max_bytes, max_age_ms, dedup, settings: &settings };
        Ok(Self(Batcher::new(&endpoint.0, &options)?))
    }

    /// `max_rows`, `max_bytes` and `max_age_ms`.
    #[classattr]
    #[pyo3(name = "DEFAULTS")]
    fn defaults() -> (u32, usize, Option<u32>) {
        let BatchOptions { max_rows, max_bytes, max_age_ms, .. } = BatchOptions::default();
        (max_rows, max_bytes, max_age_ms)
    }
}

#[derive(FromPyObject)]
enum SourceArgument<'py> {
    /// With the server's time zone.
    Table(Bound<'py, Table>, String),
    Format(Bound<'py, RowFormat>),
}

/// What `next_step` gives, unless it gives `None` to stop.
#[derive(IntoPyObject)]
enum NextStep {
    /// Becomes a dict.
    Send {
        rows: u32,
        chunks: Vec<Py<PyBytes>>,
        marks: Marks,
        needs_null_as_default: bool,
        dedup_token: Option<String>,
        settings: Vec<(String, String)>,
    },
    /// Becomes a tuple that holds the milliseconds.
    Wait((Option<u32>,)),
}

/// Threads may share one.
#[pyclass(frozen, module = "tightwire._native.rows")]
pub struct BatchBuffer {
    /// The sender's methods make no Python container or exception while they hold this. That could
    /// start the garbage collector, and so the finalizer of an inserter, which calls in here.
    state: Shared<State>,
    wake: Py<PyAny>,
    created: Instant,
}

struct State {
    batcher: Batcher,
    payload: Payload,
    marks: Marks,
}

#[pymethods]
impl BatchBuffer {
    #[new]
    fn new(
        py: Python<'_>,
        rules: &BatchRules,
        source: SourceArgument<'_>,
        wake: Py<PyAny>,
    ) -> PyResult<Self> {
        let source = match source {
            SourceArgument::Table(table, timezone) => {
                Source::Values(Encoder::new(py, table.get(), timezone)?.into())
            }
            SourceArgument::Format(format) => {
                Source::Serialised { format: format.get().0, row_number: 0 }
            }
        };
        let state =
            State { batcher: rules.0.clone(), payload: Payload::new(source), marks: Vec::new() };
        Ok(Self { state: Shared::new(state), wake, created: Instant::now() })
    }

    /// Adds the row if there is room, and says whether.
    #[inline]
    pub fn try_add(&self, row: &Bound<'_, PyAny>, mark: Option<&Bound<'_, PyAny>>) -> Result<bool> {
        self.add_if(row, mark, |batcher| matches!(batcher.room(), Ok(Some(_))))
    }

    /// Adds the row even to a full batch, unless the inserter is closed, and says whether.
    fn force_add(&self, row: &Bound<'_, PyAny>, mark: Option<&Bound<'_, PyAny>>) -> Result<bool> {
        self.add_if(row, mark, |batcher| batcher.room().is_ok())
    }

    fn has_room(&self, py: Python<'_>) -> Result<bool> {
        Ok(self.with_batcher(py, |batcher| batcher.room())??.is_some())
    }

    fn flush(&self, py: Python<'_>) -> Result<u64> {
        self.with_batcher(py, Batcher::flush)
    }

    fn close(&self, py: Python<'_>) -> Result<u64> {
        self.with_batcher(py, Batcher::close)
    }

    fn is_flushed(&self, py: Python<'_>, ticket: u64) -> Result<bool> {
        self.with_batcher(py, |batcher| batcher.is_flushed(ticket))
    }

    fn pending_rows(&self, py: Python<'_>) -> Result<u64> {
        self.with_batcher(py, |batcher| batcher.pending_rows())
    }

    fn next_step(&self, py: Python<'_>, random: [u8; 16]) -> Result<Option<NextStep>> {
        self.state.with(py, |State { batcher, payload, marks }| {
            let shipment = match batcher.next_step(self.now_ms(), random) {
                Step::Send(shipment) => shipment,
                Step::Wait { ms } => return Ok(Some(NextStep::Wait((ms,)))),
                Step::Stop => return Ok(None),
            };
            let taken = payload.take(py)?;
            Ok(Some(NextStep::Send {
                rows: shipment.rows,
                chunks: taken.chunks,
                marks: mem::take(marks),
                needs_null_as_default: taken.needs_null_as_default,
                dedup_token: shipment.dedup_token,
                settings: shipment.settings,
            }))
        })
    }

    fn stored(&self, py: Python<'_>, written_rows: Option<u64>, attempts: u32) -> Result<()> {
        Ok(self.with_batcher(py, |batcher| batcher.stored(written_rows, attempts))??)
    }

    fn reported(&self, py: Python<'_>) -> Result<()> {
        self.with_batcher(py, Batcher::reported)
    }

    /// Returns the marks that are in doubt, and those that were never sent. `code` is that of the
    /// insert's error, or `None` if the failure came before the insert.
    fn fail(
        &self,
        py: Python<'_>,
        code: Option<&str>,
        mut in_flight: Marks,
    ) -> Result<(Marks, Marks)> {
        let cause = code.map_or(Cause::NotSent, Cause::of);
        let (loss, filling) = self
            .state
            .with(py, |State { batcher, marks, .. }| Ok((batcher.fail(cause), mem::take(marks))))?;
        Ok(match loss {
            Loss::InDoubt => (in_flight, filling),
            Loss::Stored => (Vec::new(), filling),
            Loss::Unsent => {
                in_flight.extend(filling);
                (Vec::new(), in_flight)
            }
        })
    }
}

impl BatchBuffer {
    #[inline]
    fn add_if(
        &self,
        row: &Bound<'_, PyAny>,
        mark: Option<&Bound<'_, PyAny>>,
        is_allowed: impl FnOnce(&Batcher) -> bool,
    ) -> Result<bool> {
        let must_wake = self.state.with(row.py(), |State { batcher, payload, marks }| {
            if !is_allowed(batcher) {
                return Ok(None);
            }
            payload.add(row)?;
            if let Some(mark) = mark {
                marks.push(mark.clone().unbind());
            }
            let now_ms = if payload.rows() == 1 { self.now_ms() } else { 0 };
            Ok(Some(batcher.filled(payload.rows(), payload.bytes(), now_ms)))
        })?;
        // If Python did this, a KeyboardInterrupt could come between the row and the wake-up.
        if must_wake == Some(true) {
            self.wake.call0(row.py())?;
        }
        Ok(must_wake.is_some())
    }

    fn with_batcher<T>(&self, py: Python<'_>, call: impl FnOnce(&mut Batcher) -> T) -> Result<T> {
        self.state.with(py, |state| Ok(call(&mut state.batcher)))
    }

    fn now_ms(&self) -> u64 {
        self.created.elapsed().as_millis() as u64
    }
}
