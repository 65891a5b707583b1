//! Lets Ctrl-C stop a long call.
//!
//! Python's C handler only sets a flag, and the Python-level handler runs when the main thread
//! next checks it. So the calling thread checks between blocks. If a handler raises, the call's
//! other threads stop at their next block, and the call raises the handler's exception.

use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use tightwire::clickhouse::ShouldCancel;

use crate::error::Result;

/// A check needs the GIL, and a busy thread takes 5 ms to give that up.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Work on fewer bytes is over soon at any level, and is spared the cost of reading the clock.
const WATCH_FROM: usize = 64 << 10;

/// Runs `work` over `len` bytes, and gives it the function to ask between blocks.
pub fn interruptible<T>(len: usize, work: impl FnOnce(ShouldCancel<'_>) -> Result<T>) -> Result<T> {
    if len < WATCH_FROM {
        return work(&|| false);
    }
    let watch = Watch {
        caller: thread::current().id(),
        last_check: Mutex::new(Instant::now()),
        raised: OnceLock::new(),
    };
    let result = work(&|| watch.has_raised());
    watch.raised.into_inner().map_or(result, |exception| Err(exception.into()))
}

struct Watch {
    caller: ThreadId,
    last_check: Mutex<Instant>,
    raised: OnceLock<PyErr>,
}

impl Watch {
    /// Whether a signal handler has raised. On the calling thread, it first runs those that are due.
    fn has_raised(&self) -> bool {
        if self.raised.get().is_none() && thread::current().id() == self.caller {
            let mut last_check = self.last_check.lock().unwrap_or_else(PoisonError::into_inner);
            if last_check.elapsed() >= CHECK_INTERVAL {
                if let Some(Err(exception)) = Python::try_attach(|py| py.check_signals()) {
                    self.raised.get_or_init(|| exception);
                }
                *last_check = Instant::now();
            }
        }
        self.raised.get().is_some()
    }
}
