//! Why a drop is deferred.

use alloc::string::String;
use core::fmt;

use super::Lsn;

/// Why a chunk stays. It prints as a clause that follows "deferred, because".
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The fact of this name is missing.
    Unknown(&'static str),
    /// The chunk is a default partition.
    DefaultPartition,
    /// The chunk's time window has not closed.
    WindowOpen,
    /// The chunk was restored, and stays until it is tiered by name.
    Held,
    /// Part of the chunk is unlogged or foreign.
    Unlogged,
    /// The chunk has no mark.
    Unmarked,
    /// The chunk's signature has changed since it was marked.
    Changed,
    /// The chunk was written to after it was marked.
    Dirty,
    /// The chunk is younger than the policy's age.
    NotDue,
    /// The slot does not exist, or the feed gave no report.
    ConsumerMissing,
    /// The slot has this `wal_status`, so the WAL that it needs is gone.
    SlotLost(String),
    /// Nothing reads from the slot.
    SlotInactive,
    /// The feed is in this state.
    FeedNotStreaming(String),
    /// The consumer reports a position that this server has not reached.
    ConsumerAhead {
        /// The consumer's position.
        confirmed: Lsn,
        /// The end of the server's WAL.
        wal_end: Lsn,
    },
    /// The consumer has not reached the mark.
    Behind {
        /// The consumer's position.
        confirmed: Lsn,
        /// The mark's position.
        mark: Lsn,
    },
    /// A publication publishes `TRUNCATE`.
    PublishesTruncate,
    /// A view or a foreign key refers to the chunk.
    HasDependents,
    /// The chunk has not been compared with the cold store under its present mark.
    Unverified,
    /// The cold store's rows differ.
    Mismatch,
    /// The comparison could not be made.
    VerificationFailed,
}

impl Reason {
    /// A stable name, for programs and metrics.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unknown(_) => "unknown",
            Self::DefaultPartition => "default_partition",
            Self::WindowOpen => "window_open",
            Self::Held => "held",
            Self::Unlogged => "unlogged",
            Self::Unmarked => "unmarked",
            Self::Changed => "changed",
            Self::Dirty => "dirty",
            Self::NotDue => "not_due",
            Self::ConsumerMissing => "consumer_missing",
            Self::SlotLost(_) => "slot_lost",
            Self::SlotInactive => "slot_inactive",
            Self::FeedNotStreaming(_) => "feed_not_streaming",
            Self::ConsumerAhead { .. } => "consumer_ahead",
            Self::Behind { .. } => "behind",
            Self::PublishesTruncate => "publishes_truncate",
            Self::HasDependents => "has_dependents",
            Self::Unverified => "unverified",
            Self::Mismatch => "mismatch",
            Self::VerificationFailed => "verification_failed",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown(fact) => write!(f, "{fact} is not known"),
            Self::DefaultPartition => f.write_str("a default partition is never tiered"),
            Self::WindowOpen => f.write_str("its time window has not closed"),
            Self::Held => f.write_str("it was restored, and stays until it is tiered by name"),
            Self::Unlogged => f.write_str("unlogged and foreign tables are not replicated"),
            Self::Unmarked => f.write_str("it has not been marked yet"),
            Self::Changed => {
                f.write_str("its storage, definition or trigger changed after it was marked")
            }
            Self::Dirty => f.write_str("it was written to after it was marked"),
            Self::NotDue => f.write_str("it is younger than the policy's age"),
            Self::ConsumerMissing => f.write_str("the slot is gone or the feed gave no report"),
            Self::SlotLost(status) => {
                write!(f, "the slot has lost WAL that it needs (wal_status is {status:?})")
            }
            Self::SlotInactive => f.write_str("nothing is reading from the slot"),
            Self::FeedNotStreaming(state) => write!(f, "the feed is {state:?}, not streaming"),
            Self::ConsumerAhead { confirmed, wal_end } => {
                write!(
                    f,
                    "the consumer reports {confirmed}, but this server's WAL ends at {wal_end}"
                )
            }
            Self::Behind { confirmed, mark } => {
                let bytes = mark.0.saturating_sub(confirmed.0);
                write!(f, "the consumer is at {confirmed}, {bytes} bytes before the mark {mark}")
            }
            Self::PublishesTruncate => {
                f.write_str("a published TRUNCATE would erase the cold copy")
            }
            Self::HasDependents => f.write_str("a view or a foreign key refers to it"),
            Self::Unverified => f.write_str("it has not yet been compared with the cold store"),
            Self::Mismatch => f.write_str("the cold store's rows differ"),
            Self::VerificationFailed => f.write_str("it could not be compared with the cold store"),
        }
    }
}
