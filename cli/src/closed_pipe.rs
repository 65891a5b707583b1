//! What happens when the reader of standard output leaves early, as `head` does.
//!
//! Failing the write would end the command before its verdict, and hide bad data that it has
//! already found. So `Output` discards the rest of the output and the command goes on. It is
//! `Input` that stops the command, and only when much more is left to read.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A file with at most this much left is still read to its end, so that the status covers all of it.
const MAX_LEFT_TO_FINISH: u64 = 16 << 20;

/// Global, as standard output is.
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Records that the reader of standard output has left.
pub fn record() {
    IS_CLOSED.store(true, Relaxed);
}

/// Fails with `BrokenPipe` if nobody reads the output and the rest of the input is too long to be
/// worth checking. `bytes_left` is `None` for a pipe, which may never end.
pub fn check_before_reading(bytes_left: impl FnOnce() -> Option<u64>) -> io::Result<()> {
    if IS_CLOSED.load(Relaxed) && bytes_left().is_none_or(|left| left > MAX_LEFT_TO_FINISH) {
        return Err(io::ErrorKind::BrokenPipe.into());
    }
    Ok(())
}
