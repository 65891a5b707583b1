//! Stopping a long call between two blocks.

use crate::{Error, ErrorCode, Result};

/// Says whether a call should stop. Every thread of the call asks before each of its blocks.
///
/// Once it has returned true it should keep doing so, so that all the threads stop.
pub type ShouldCancel<'a> = &'a (dyn Fn() -> bool + Sync);

pub(super) const NEVER: ShouldCancel<'static> = &|| false;

pub(super) fn check(should_cancel: ShouldCancel<'_>) -> Result<()> {
    if should_cancel() {
        return Err(Error::new(ErrorCode::Cancelled, "the caller stopped the work"));
    }
    Ok(())
}
