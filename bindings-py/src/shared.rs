//! State that several Python threads may call into.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::error::Result;

/// The state of a frozen `pyclass`. Calls take turns, as they do on zlib's objects. With
/// `&mut self`, pyo3 would raise "Already borrowed" whenever one call has released the GIL.
pub struct Shared<T> {
    value: Mutex<T>,
    /// The thread that holds `value`, or 0. A thread only asks whether that is itself, and it
    /// always sees its own stores, so no ordering is needed.
    holder: AtomicUsize,
}

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self { value: Mutex::new(value), holder: AtomicUsize::new(0) }
    }

    /// Runs `call` once no other thread is in one. The GIL is released while waiting.
    #[inline]
    pub fn with<R>(&self, py: Python<'_>, call: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let this_thread = this_thread();
        // A signal handler can run in the middle of a call. It would wait for itself forever.
        if self.holder.load(Relaxed) == this_thread {
            let cause = "reentrant call: this thread is already inside a call to the same object";
            return Err(PyRuntimeError::new_err(cause).into());
        }
        let mut value = self.value.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        self.holder.store(this_thread, Relaxed);
        let _turn = Turn(self);
        call(&mut value)
    }
}

/// A number that no other running thread has. An inserter needs it for each row, and
/// `thread::current()` would cost two atomic operations.
fn this_thread() -> usize {
    thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| std::ptr::from_ref(place).addr())
}

/// Clears the holder when a call ends. After a panic, the next call must not look reentrant.
struct Turn<'a, T>(&'a Shared<T>);

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        self.0.holder.store(0, Relaxed);
    }
}
