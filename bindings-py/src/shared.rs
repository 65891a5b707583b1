//! State that several Python threads may call into.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::error::Result;

/// The state of a frozen `pyclass`. Calls take turns, as they do on zlib's objects. With
/// `&mut self`, pyo3 would raise "Already borrowed" whenever one call has released the GIL.
pub struct Shared<T> {
    value: Mutex<T>,
    /// The thread that holds `value`.
    holder: Mutex<Option<ThreadId>>,
}

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self { value: Mutex::new(value), holder: Mutex::new(None) }
    }

    /// Runs `call` once no other thread is in one. The GIL is released while waiting.
    pub fn with<R>(&self, py: Python<'_>, call: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let this_thread = Some(thread::current().id());
        // A signal handler can run in the middle of a call. It would wait for itself forever.
        if *self.holder() == this_thread {
            let cause = "reentrant call: this thread is already inside a call to the same object";
            return Err(PyRuntimeError::new_err(cause).into());
        }
        let mut value = self.value.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        *self.holder() = this_thread;
        let _turn = Turn(self);
        call(&mut value)
    }

    fn holder(&self) -> MutexGuard<'_, Option<ThreadId>> {
        self.holder.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Clears the holder when a call ends. After a panic, the next call must not look reentrant.
struct Turn<'a, T>(&'a Shared<T>);

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        *self.0.holder() = None;
    }
}
