//! Decides when an inserter sends the rows that it has gathered, and what a failure has cost.
//!
//! # Theory of operation
//!
//! An inserter has at most two batches: one that is *filling*, and one that is *in flight*. The
//! host holds their rows and their marks, and the [`Batcher`] only counts. It reads no clock, so
//! the host passes the time, in milliseconds from any fixed moment.
//!
//! ```text
//!   add ──▶ filling ── full, old, flushed or closed ──▶ in flight ──▶ stored ──▶ reported
//!              ▲                                                                    │
//!              └──────────────── only now may the next batch leave ─────────────────┘
//! ```
//!
//! The user's calls ask for [`room`](Batcher::room), and say what they have
//! [`filled`](Batcher::filled). One *sender* does what [`next_step`](Batcher::next_step) says.
//! Since one batch is in flight at a time, batches are stored and reported in order, and a failure
//! leaves at most that batch in doubt. After a failure nothing more is sent.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::endpoint::{Endpoint, Settings};
use crate::{Error, ErrorCode, Result};

const TOKEN: &str = "insert_deduplication_token";
const ASYNC_INSERT: &str = "async_insert";
const WAIT_FOR_ASYNC_INSERT: &str = "wait_for_async_insert";
/// With either of these, the server drops the rows that it cannot parse.
const ALLOW_ERRORS: [&str; 2] =
    ["input_format_allow_errors_num", "input_format_allow_errors_ratio"];
/// The offsets within a column have 32 bits, and the last row may go beyond `max_bytes`.
const LARGEST_MAX_BYTES: usize = 1 << 30;

/// What an inserter is made with.
#[derive(Clone, Copy, Debug)]
pub struct BatchOptions<'a> {
    /// A batch is full at this many rows.
    pub max_rows: u32,
    /// A batch is full once its rows take this many bytes before compression.
    pub max_bytes: usize,
    /// A batch is due this long after its first row. With `None`, its age does not count.
    pub max_age_ms: Option<u32>,
    /// The caller's promise that the table drops a repeated insert.
    pub dedup: bool,
    /// The settings that the host will send with each batch.
    pub settings: &'a [(String, String)],
}

impl Default for BatchOptions<'_> {
    fn default() -> Self {
        Self {
            max_rows: 100_000,
            max_bytes: 16 << 20,
            max_age_ms: Some(1000),
            dedup: false,
            settings: &[],
        }
    }
}

/// What the filling batch can still take. One row of any size always fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Room {
    /// The rows until it is full.
    pub rows: u32,
    /// The bytes until it is full.
    pub bytes: usize,
}

/// What the sender must do next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Take the filling batch's rows and marks at once, wake those who wait for room, and insert.
    Send(Shipment),
    /// Sleep until woken.
    Wait {
        /// The longest sleep. With `None`, the host needs no timer.
        ms: Option<u32>,
    },
    /// Nothing more will be sent.
    Stop,
}

/// How to insert one batch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shipment {
    /// The number of its rows.
    pub rows: u32,
    /// The insert's [`dedup_token`](super::Statement::dedup_token).
    pub dedup_token: Option<String>,
    /// These win over the insert's other settings.
    pub settings: Vec<(String, String)>,
}

/// Why an inserter stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The failure came before the insert began.
    NotSent,
    /// The insert ended with `CONNECTION_FAILED`.
    NoConnection,
    /// Anything else. Even the server's own error may follow rows that it has stored.
    Other,
}

impl Cause {
    /// The cause behind the error of an insert, given the name of its code.
    pub fn of(code: &str) -> Self {
        if code == ErrorCode::ConnectionFailed.as_str() { Self::NoConnection } else { Self::Other }
    }
}

/// What a failure means for the batch in flight. The filling batch is never sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// None of its rows are stored.
    Unsent,
    /// Any of its rows may be stored.
    InDoubt,
    /// All of its rows are stored, or no batch was in flight.
    Stored,
}

/// The state of one inserter. The [module's page](super#batching) says how to drive it.
#[derive(Clone, Debug)]
pub struct Batcher {
    limits: Room,
    max_age_ms: Option<u32>,
    dedup: bool,
    is_async_insert: bool,
    may_skip_rows: bool,
    filling: Filling,
    in_flight: Option<InFlight>,
    /// How many rows have been stored and reported. A ticket is a value that this will reach.
    reported_rows: u64,
    highest_ticket: u64,
    is_closed: bool,
    has_failed: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Filling {
    rows: u32,
    bytes: usize,
    first_row_ms: u64,
}

#[derive(Clone, Copy, Debug)]
struct InFlight {
    rows: u32,
    is_stored: bool,
}

impl Batcher {
    /// An inserter with no rows.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` for a limit out of range, or for a setting, here or in the endpoint,
    /// under which a batch could be reported without being stored.
    pub fn new(endpoint: &Endpoint, options: &BatchOptions<'_>) -> Result<Self> {
        if options.max_rows == 0 {
            return Err(Error::invalid_option("max_rows", "must be at least 1"));
        }
        if !(1..=LARGEST_MAX_BYTES).contains(&options.max_bytes) {
            return Err(Error::invalid_option("max_bytes", "must be from 1 to 1 GiB"));
        }
        let mut settings = endpoint.0.settings.clone();
        settings.overlay(options.settings)?;
        if settings.get(TOKEN).is_some() {
            return Err(refused(TOKEN, "the server would drop every batch but the first"));
        }
        let is_async_insert = switch(&settings, ASYNC_INSERT) == Some(true);
        if is_async_insert && switch(&settings, WAIT_FOR_ASYNC_INSERT) == Some(false) {
            return Err(refused("wait_for_async_insert=0", "the reply would precede the storing"));
        }
        Ok(Self {
            limits: Room { rows: options.max_rows, bytes: options.max_bytes },
            max_age_ms: options.max_age_ms,
            dedup: options.dedup,
            is_async_insert,
            may_skip_rows: ALLOW_ERRORS.iter().any(|name| switch(&settings, name) == Some(true)),
            filling: Filling::default(),
            in_flight: None,
            reported_rows: 0,
            highest_ticket: 0,
            is_closed: false,
            has_failed: false,
        })
    }

    /// What the filling batch can take, or `None` if the next row must wait until it has left.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` once the inserter is closed or has failed. After a failure, the host
    /// raises the error that it has kept in place of this one.
    #[inline]
    pub fn room(&self) -> Result<Option<Room>> {
        if self.is_closed {
            return Err(Error::invalid_argument("the inserter is closed"));
        }
        Ok((!self.is_full()).then(|| Room {
            rows: self.limits.rows - self.filling.rows,
            bytes: self.limits.bytes - self.filling.bytes,
        }))
    }

    /// Records the totals of the filling batch, and says whether the sender must be woken.
    ///
    /// A host may leave out the call for a row that is not the batch's first and leaves room, if
    /// it catches up before any other call. `now_ms` counts only for the first row.
    #[inline]
    pub fn filled(&mut self, rows: u32, bytes: usize, now_ms: u64) -> bool {
        let has_begun = self.filling.rows == 0 && rows > 0;
        let first_row_ms = if has_begun { now_ms } else { self.filling.first_row_ms };
        self.filling = Filling { rows, bytes, first_row_ms };
        has_begun || self.is_full()
    }

    /// Makes the rows so far due, and returns the ticket for [`is_flushed`](Self::is_flushed).
    /// The host then wakes the sender.
    pub fn flush(&mut self) -> u64 {
        self.highest_ticket = self.reported_rows + self.pending_rows();
        self.highest_ticket
    }

    /// Flushes, and takes no more rows.
    pub fn close(&mut self) -> u64 {
        self.is_closed = true;
        self.flush()
    }

    /// Whether every row that came before the ticket has been stored and reported.
    pub fn is_flushed(&self, ticket: u64) -> bool {
        self.reported_rows >= ticket
    }

    /// How many rows were added and have not been reported.
    pub fn pending_rows(&self) -> u64 {
        u64::from(self.filling.rows) + self.in_flight.map_or(0, |batch| u64::from(batch.rows))
    }

    /// What the sender must do next.
    ///
    /// `random` becomes the batch's token, and must be fresh from the system for each call. A
    /// counter or a seed that is kept would be copied by a `fork`.
    pub fn next_step(&mut self, now_ms: u64, random: [u8; 16]) -> Step {
        if self.has_failed || self.is_closed && self.pending_rows() == 0 {
            return Step::Stop;
        }
        if self.in_flight.is_some() || self.filling.rows == 0 {
            return Step::Wait { ms: None };
        }
        let age_ms = now_ms.saturating_sub(self.filling.first_row_ms);
        let ms = self.max_age_ms.map(|max| u64::from(max).saturating_sub(age_ms) as u32);
        if ms != Some(0) && !self.is_full() && self.is_flushed(self.highest_ticket) {
            return Step::Wait { ms };
        }
        let rows = core::mem::take(&mut self.filling).rows;
        self.in_flight = Some(InFlight { rows, is_stored: false });
        Step::Send(self.shipment(rows, random))
    }

    /// Takes the server's count for the batch in flight, whose insert has succeeded.
    ///
    /// # Errors
    ///
    /// `OUTCOME_UNKNOWN` if the server wrote fewer rows than the batch has, and
    /// `INVALID_ARGUMENT` if no batch is in flight. The host then calls [`fail`](Self::fail).
    pub fn stored(&mut self, written_rows: Option<u64>, attempts: u32) -> Result<()> {
        let Some(batch) = &mut self.in_flight else {
            return Err(Error::invalid_argument("no batch is in flight"));
        };
        // A server need not count the rows that it queued. It does count those that it drops as
        // a repeat.
        let is_excused = |written| self.may_skip_rows || written == 0 && self.is_async_insert;
        if let Some(written) = written_rows.filter(|&it| it < batch.rows.into() && !is_excused(it))
        {
            let message = format_args!(
                "the server wrote {written} of the batch's {} rows: it may have skipped rows \
                 that it could not parse, or read two as one",
                batch.rows
            );
            return Err(Error::new(ErrorCode::OutcomeUnknown, message).with_attempts(attempts));
        }
        batch.is_stored = true;
        Ok(())
    }

    /// Records that the user has been told of the stored batch. The next one may then leave.
    pub fn reported(&mut self) {
        if let Some(batch) = self.in_flight.take_if(|batch| batch.is_stored) {
            self.reported_rows += u64::from(batch.rows);
        }
    }

    /// Stops the inserter for good.
    pub fn fail(&mut self, cause: Cause) -> Loss {
        (self.is_closed, self.has_failed) = (true, true);
        match (self.in_flight, cause) {
            (None | Some(InFlight { is_stored: true, .. }), _) => Loss::Stored,
            (_, Cause::NotSent) => Loss::Unsent,
            // With `dedup`, a retry may follow an attempt that stored the rows. The user's
            // `on_retry` can then end the insert with an error that says nothing of that attempt.
            (_, Cause::NoConnection) if !self.dedup => Loss::Unsent,
            (_, Cause::NoConnection | Cause::Other) => Loss::InDoubt,
        }
    }

    #[inline]
    fn is_full(&self) -> bool {
        self.filling.rows >= self.limits.rows || self.filling.bytes >= self.limits.bytes
    }

    fn shipment(&self, rows: u32, random: [u8; 16]) -> Shipment {
        // The user's profile may have the server answer before it has stored the rows.
        let mut settings = vec![match self.is_async_insert {
            true => (WAIT_FOR_ASYNC_INSERT.into(), "1".into()),
            false => (ASYNC_INSERT.into(), "0".into()),
        }];
        let token = format!("tightwire-{:032x}", u128::from_be_bytes(random));
        if self.dedup {
            return Shipment { rows, dedup_token: Some(token), settings };
        }
        // Without a token, a table that deduplicates would drop a batch that equals an earlier
        // one. As a plain setting, the token makes no retry bolder.
        settings.push((TOKEN.into(), token));
        Shipment { rows, dedup_token: None, settings }
    }
}

/// Whether a setting is other than zero or false, if it is set.
fn switch(settings: &Settings, name: &str) -> Option<bool> {
    let value = settings.get(name)?;
    Some(!value.eq_ignore_ascii_case("false") && value.bytes().any(|it| !b"0.".contains(&it)))
}

fn refused(setting: &str, reason: &str) -> Error {
    Error::invalid_argument(format_args!("an inserter cannot have {setting}: {reason}"))
}
