//! `Inserter.add`, which as a Python method would cost as much as encoding a short row.

use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::intern;
use pyo3::prelude::*;

use super::buffer::BatchBuffer;
use crate::error::Result;

/// The base class of `Inserter`. It leaves a row for which there is no room to `_add_slowly`.
#[pyclass(frozen, subclass, module = "tightwire._native.rows")]
#[derive(Default)]
pub struct Adder {
    /// In a forked child, one thread sets this while others add. Without the GIL, pyo3's own check
    /// of borrows would then fail one of them. No Python code runs while the lock is held.
    buffer: Mutex<Option<Py<BatchBuffer>>>,
}

impl Adder {
    fn lock(&self) -> MutexGuard<'_, Option<Py<BatchBuffer>>> {
        self.buffer.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Adder {
    #[new]
    #[pyo3(signature = (*_arguments))]
    fn new(_arguments: &Bound<'_, PyAny>) -> Self {
        Self::default()
    }

    #[setter(_buffer)]
    fn set_buffer(&self, mut buffer: Option<Py<BatchBuffer>>) {
        // The old one is dropped after the lock is released, since that may run finalizers.
        mem::swap(&mut *self.lock(), &mut buffer);
    }

    /// Encode a row into the next batch. `on_flush` gets its `mark` once that batch is stored.
    ///
    /// A bad row raises INVALID_ROW, and the batch goes on without the row and its mark. If the
    /// batch is full and the last one is still in flight, this waits.
    #[pyo3(signature = (row, mark = None))]
    fn add(
        this: &Bound<'_, Self>,
        row: &Bound<'_, PyAny>,
        mark: Option<&Bound<'_, PyAny>>,
    ) -> Result<()> {
        let py = this.py();
        let buffer = this.get().lock().as_ref().map(|buffer| buffer.bind(py).clone());
        if !buffer.map_or(Ok(false), |buffer| buffer.get().try_add(row, mark))? {
            this.call_method1(intern!(py, "_add_slowly"), (row, mark))?;
        }
        Ok(())
    }
}
