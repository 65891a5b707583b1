//! The gate.

use super::{Consumer, Facts, Lsn, Mark, Reason, Verification};

/// What to do with a chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Decision {
    /// The cold store has every row, for as long as the facts hold.
    Drop,
    /// Keep it.
    Defer(Reason),
}

/// Judges the facts, and gives the first reason to keep the chunk.
///
/// The reasons come in the order in which a driver works: it marks the chunk on
/// [`Reason::Unmarked`], [`Reason::Changed`] and [`Reason::Dirty`], and compares it with the cold
/// store on [`Reason::Unverified`], which only a chunk that passes all else can get.
pub fn decide(facts: &Facts) -> Decision {
    check(facts).map_or_else(Decision::Defer, |()| Decision::Drop)
}

fn check(facts: &Facts) -> Result<(), Reason> {
    require(!known(facts.is_default, "is_default")?, Reason::DefaultPartition)?;
    require(known(facts.is_closed, "is_closed")?, Reason::WindowOpen)?;
    require(!known(facts.is_held, "is_held")?, Reason::Held)?;
    require(known(facts.is_logged, "is_logged")?, Reason::Unlogged)?;
    // Ahead of the age, so that a chunk is marked as soon as its window closes.
    let mark = standing_mark(facts)?;
    require(known(facts.is_due, "is_due")?, Reason::NotDue)?;

    let confirmed = facts.consumer.as_ref().ok_or(Reason::ConsumerMissing)?.position()?;
    let wal_end = known(facts.wal_end, "wal_end")?;
    require(confirmed <= wal_end, Reason::ConsumerAhead { confirmed, wal_end })?;
    require(confirmed >= mark.lsn, Reason::Behind { confirmed, mark: mark.lsn })?;

    require(!known(facts.publishes_truncate, "publishes_truncate")?, Reason::PublishesTruncate)?;
    require(!known(facts.has_dependents, "has_dependents")?, Reason::HasDependents)?;
    match facts.verification.as_ref().ok_or(Reason::Unverified)? {
        Verification::Off => Ok(()),
        Verification::Matched(id) => require(*id == mark.id, Reason::Unverified),
        Verification::Mismatched => Err(Reason::Mismatch),
        Verification::Failed => Err(Reason::VerificationFailed),
    }
}

/// The mark, if nothing has happened to the chunk since.
fn standing_mark(facts: &Facts) -> Result<&Mark, Reason> {
    // 0/0 is PostgreSQL's "no position", which every consumer would have passed.
    let mark = facts.mark.as_ref().filter(|mark| mark.lsn != Lsn(0)).ok_or(Reason::Unmarked)?;
    require(*known(facts.signature.as_ref(), "signature")? == mark.signature, Reason::Changed)?;
    require(!known(facts.is_dirty, "is_dirty")?, Reason::Dirty)?;
    Ok(mark)
}

impl Consumer {
    /// How far the consumer has come, or why its position is not to be trusted.
    pub fn position(&self) -> Result<Lsn, Reason> {
        match self {
            Self::Slot { active, wal_status, confirmed_flush_lsn } => {
                // A lost slot goes on showing its last position.
                let status = known(wal_status.as_deref(), "wal_status")?;
                let has_its_log = matches!(status, "reserved" | "extended");
                require(has_its_log, Reason::SlotLost(status.into()))?;
                require(known(*active, "active")?, Reason::SlotInactive)?;
                known(*confirmed_flush_lsn, "confirmed_flush_lsn")
            }
            Self::Feed { state, committed_lsn } => {
                let state = known(state.as_deref(), "state")?;
                let is_streaming = state.eq_ignore_ascii_case("streaming");
                require(is_streaming, Reason::FeedNotStreaming(state.into()))?;
                known(*committed_lsn, "committed_lsn")
            }
        }
    }
}

fn known<T>(fact: Option<T>, name: &'static str) -> Result<T, Reason> {
    fact.ok_or(Reason::Unknown(name))
}

fn require(holds: bool, otherwise: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(otherwise) }
}
