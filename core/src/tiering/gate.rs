//! The gate: the rules that decide whether a chunk may be dropped.

use super::{Consumer, Facts, Lsn, Mark, Reason, Verification};

/// What to do with a chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Decision {
    /// The cold store has every row, for as long as the facts hold.
    Drop,
    /// Keep the chunk for now.
    Defer(Reason),
}

/// Permits the drop, or gives the first reason to keep the chunk.
///
/// The reasons come in the order in which a driver works. It marks the chunk on
/// [`Reason::Unmarked`], [`Reason::Changed`] and [`Reason::Dirty`], and then compares it with the
/// cold store when [`needs_comparison`] says so.
pub fn decide(facts: &Facts) -> Decision {
    check(facts, facts.verification.as_ref()).map_or_else(Decision::Defer, |()| Decision::Drop)
}

/// Whether the chunk is deferred, and finding its values in the cold store would permit the drop.
///
/// That is so on [`Reason::Unverified`], and also on [`Reason::Behind`] for a managed feed, whose
/// position stands still while its table is idle.
pub fn needs_comparison(facts: &Facts) -> bool {
    let same_values = facts.mark.as_ref().map(|mark| Verification::SameValues(mark.id.clone()));
    decide(facts) != Decision::Drop && check(facts, same_values.as_ref()).is_ok()
}

fn check(facts: &Facts, verification: Option<&Verification>) -> Result<(), Reason> {
    require(!known(facts.is_default, "is_default")?, Reason::DefaultPartition)?;
    require(known(facts.is_closed, "is_closed")?, Reason::WindowOpen)?;
    require(!known(facts.is_held, "is_held")?, Reason::Held)?;
    require(known(facts.is_logged, "is_logged")?, Reason::Unlogged)?;
    // The mark is checked before the age, so that a chunk is marked as soon as its window closes.
    let mark = valid_mark(facts)?;
    require(known(facts.is_due, "is_due")?, Reason::NotDue)?;

    let consumer = facts.consumer.as_ref().ok_or(Reason::ConsumerMissing)?;
    let confirmed = consumer.position()?;
    let wal_end = known(facts.wal_end, "wal_end")?;
    require(confirmed <= wal_end, Reason::ConsumerAhead { confirmed, wal_end })?;
    let is_behind = confirmed < mark.lsn;
    let behind = Reason::Behind { confirmed, mark: mark.lsn };
    // A slot reaches every mark in time. A feed may stop at its table's last write, which comes
    // before the mark, so equal values can stand in for its position.
    require(!is_behind || matches!(consumer, Consumer::Feed { .. }), behind.clone())?;

    require(!known(facts.publishes_truncate, "publishes_truncate")?, Reason::PublishesTruncate)?;
    require(!known(facts.has_dependents, "has_dependents")?, Reason::HasDependents)?;
    match verification {
        Some(Verification::SameValues(id)) if *id == mark.id => Ok(()),
        Some(Verification::Failed) => Err(Reason::VerificationFailed),
        // A difference is no fault while the feed may still have writes to deliver.
        _ if is_behind => Err(behind),
        Some(Verification::Off) => Ok(()),
        Some(Verification::Matched(id)) if *id == mark.id => Ok(()),
        Some(Verification::Mismatched) => Err(Reason::Mismatch),
        Some(Verification::Matched(_) | Verification::SameValues(_)) | None => {
            Err(Reason::Unverified)
        }
    }
}

/// Returns the mark, if the chunk has been neither written to nor altered since it was made.
fn valid_mark(facts: &Facts) -> Result<&Mark, Reason> {
    // 0/0 is PostgreSQL's "no position", which every consumer would have passed.
    let mark = facts.mark.as_ref().filter(|mark| mark.lsn != Lsn(0)).ok_or(Reason::Unmarked)?;
    require(*known(facts.signature.as_ref(), "signature")? == mark.signature, Reason::Changed)?;
    require(!known(facts.is_dirty, "is_dirty")?, Reason::Dirty)?;
    Ok(mark)
}

impl Consumer {
    /// The position up to which the consumer has confirmed the WAL.
    ///
    /// # Errors
    ///
    /// Gives the reason not to trust the position: the slot is lost or inactive, the feed is not
    /// streaming, or a fact is missing.
    pub fn position(&self) -> Result<Lsn, Reason> {
        match self {
            Self::Slot { active, wal_status, confirmed_flush_lsn } => {
                // A lost slot goes on showing its last position. An unreserved one still has its
                // WAL until the next checkpoint, and recovers if its reader catches up.
                let status = known(wal_status.as_deref(), "wal_status")?;
                let has_its_wal = matches!(status, "reserved" | "extended" | "unreserved");
                require(has_its_wal, Reason::SlotLost(status.into()))?;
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
