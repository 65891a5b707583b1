//! What the gate is told.

use alloc::string::String;

use serde::Deserialize;

use super::Lsn;

/// What is known of one chunk and of whoever reads the log. `None` is "not known".
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Facts {
    /// The chunk is its table's default partition.
    pub is_default: Option<bool>,
    /// Its range ends in the past. One that ends at `MAXVALUE` never does.
    pub is_closed: Option<bool>,
    /// Its range ended at least as long ago as the policy asks.
    pub is_due: Option<bool>,
    /// It was restored from the cold store, and is to stay.
    pub is_held: Option<bool>,
    /// All of it is in ordinary tables that write to the log.
    pub is_logged: Option<bool>,
    /// A view or a foreign key refers to it.
    pub has_dependents: Option<bool>,
    /// A publication would pass a `TRUNCATE` of it on to the cold store.
    pub publishes_truncate: Option<bool>,
    /// Its mark.
    pub mark: Option<Mark>,
    /// Its signature now: any text that changes when rows could have changed unrecorded.
    pub signature: Option<String>,
    /// A write to it was recorded after the mark.
    pub is_dirty: Option<bool>,
    /// The reader of the log that fills the cold store.
    pub consumer: Option<Consumer>,
    /// The end of the server's log, read after the consumer's position.
    pub wal_end: Option<Lsn>,
    /// The outcome of comparing the chunk with the cold store.
    pub verification: Option<Verification>,
}

/// The moment from which every write to a chunk is recorded.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    /// Tells this mark from the chunk's earlier and later ones.
    pub id: String,
    /// A position after the commit of every earlier write to the chunk.
    pub lsn: Lsn,
    /// The chunk's signature at that moment.
    pub signature: String,
}

/// A reader of the log.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Consumer {
    /// A logical slot's row in `pg_replication_slots`.
    Slot {
        /// A process is reading from the slot.
        active: Option<bool>,
        /// Only `reserved` and `extended` pass.
        wal_status: Option<String>,
        /// How far the reader has confirmed.
        confirmed_flush_lsn: Option<Lsn>,
    },
    /// A managed change feed's own report.
    Feed {
        /// Only `streaming` passes, in any case of letters.
        state: Option<String>,
        /// How far the feed has committed to the cold store.
        committed_lsn: Option<Lsn>,
    },
}

/// The outcome of comparing a chunk with the cold store.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Verification {
    /// The user turned verification off.
    Off,
    /// Both sides held the same rows while the mark with this id stood.
    Matched(String),
    /// The two sides differ.
    Mismatched,
    /// The comparison could not be made.
    Failed,
}
