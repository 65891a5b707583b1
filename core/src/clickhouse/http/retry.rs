//! Keeps the record of a call's attempts, and decides whether another follows.
//!
//! A read may always be repeated until it has delivered rows. A write may be repeated only if every
//! attempt so far provably stored nothing, or if the caller has promised that the table drops a
//! repeat.

use alloc::format;

use super::endpoint::Endpoint;
use super::failure::Failure;
use crate::{Error, ErrorCode};

const FIRST_DELAY_MS: u32 = 100;
const MAX_DELAY_MS: u32 = 10_000;
const QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING: u32 = 216;
const SESSION_IS_LOCKED: u32 = 373;

/// What a repeat of the statement could do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Reads,
    Writes,
    WritesOnce,
}

/// An attempt that has failed.
pub(super) struct Attempt {
    pub failure: Failure,
    pub has_delivered_rows: bool,
    /// Whether the server may still be working on the statement.
    pub may_be_running: bool,
    pub retry_after_seconds: Option<u32>,
}

#[derive(Debug)]
pub(super) struct Attempts {
    /// The number of the current attempt, from 1.
    pub count: u32,
    effect: Effect,
    random: u128,
    waited_ms: u32,
    may_have_stored: bool,
    was_left_running: bool,
    previous_error: Option<Error>,
}

impl Attempts {
    pub fn new(effect: Effect, random: u128) -> Self {
        Self {
            count: 1,
            effect,
            random,
            waited_ms: 0,
            may_have_stored: false,
            was_left_running: false,
            previous_error: None,
        }
    }

    /// Recognises an attempt that the server refused because an earlier copy of the statement is
    /// still running. That says nothing new, so the earlier error stays the one to report.
    pub fn recognise_collision(&self, attempt: &mut Attempt, is_query_id_random: bool) {
        let is_own_copy = match attempt.failure.error.server_code() {
            // On a first attempt, the copy is one that a browser or a proxy sent unasked.
            Some(QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING) => {
                self.was_left_running || is_query_id_random
            }
            Some(SESSION_IS_LOCKED) => self.was_left_running,
            _ => return,
        };
        attempt.may_be_running = is_own_copy;
        attempt.failure.is_ambiguous = is_own_copy;
        attempt.failure.is_retryable = is_own_copy || self.previous_error.is_some();
        if let Some(error) = &self.previous_error {
            attempt.failure.error = error.clone();
        }
    }

    /// Records the attempt. Returns the milliseconds to wait, or `None` if no other may follow.
    pub fn retry_delay(&mut self, attempt: &Attempt, endpoint: &Endpoint) -> Option<u32> {
        self.may_have_stored |= self.effect != Effect::Reads && attempt.failure.is_ambiguous;
        self.was_left_running |= attempt.may_be_running;
        self.previous_error = Some(attempt.failure.error.clone());
        let could_repeat_rows =
            attempt.has_delivered_rows || self.may_have_stored && self.effect == Effect::Writes;
        if !attempt.failure.is_retryable || could_repeat_rows {
            return None;
        }
        let asked_ms = attempt.retry_after_seconds.unwrap_or(0).saturating_mul(1000);
        let mut delay_ms = self.backoff_ms().max(asked_ms.min(MAX_DELAY_MS));
        if self.count > endpoint.0.retries {
            let left_ms = endpoint.0.retry_for_ms.saturating_sub(self.waited_ms);
            delay_ms = (left_ms > 0).then_some(delay_ms.min(left_ms))?;
        }
        self.waited_ms = self.waited_ms.saturating_add(delay_ms);
        Some(delay_ms)
    }

    /// The error with which the call ends, given that of its last attempt.
    pub fn final_error(&self, cause: &Error) -> Error {
        let after = match self.count {
            1 => "".into(),
            count => format!(" (after {count} attempts)"),
        };
        let message = cause.message();
        if self.may_have_stored {
            let message = format!("rows may or may not have been stored: {message}{after}");
            reworded(cause, ErrorCode::OutcomeUnknown, &message)
        } else {
            reworded(cause, cause.code(), &format!("{message}{after}"))
        }
    }

    /// From half of a ceiling that doubles to all of it, so that clients do not retry in step.
    fn backoff_ms(&self) -> u32 {
        let half = (FIRST_DELAY_MS << (self.count - 1).min(16)).min(MAX_DELAY_MS) / 2;
        let jitter = self.random.rotate_right(self.count.wrapping_mul(8)) as u8;
        half + half * u32::from(jitter) / 255
    }
}

/// `cause` with another code and message.
pub(super) fn reworded(cause: &Error, code: ErrorCode, message: &str) -> Error {
    // Only the original knows where its message names an option.
    if code == cause.code() && message == cause.message() {
        return cause.clone();
    }
    let mut error = Error::new(code, message);
    if let Some(offset) = cause.offset() {
        error = error.at(offset);
    }
    match cause.server_code() {
        Some(server_code) => error.with_server_code(server_code),
        None => error,
    }
}
