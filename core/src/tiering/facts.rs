//! The facts from which the gate decides.

use alloc::string::String;

use serde::Deserialize;

use super::Lsn;

/// What is known of one chunk and of its consumer. `None` means "not known".
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Facts {
    /// The chunk is its table's default partition.
    pub is_default: Option<bool>,
    /// The chunk's range ends in the past. A range that ends at `MAXVALUE` never does.
    pub is_closed: Option<bool>,
    /// The range ended at least as long ago as the policy asks.
    pub is_due: Option<bool>,
    /// The chunk was restored from the cold store, and must stay until it is tiered by name.
    pub is_held: Option<bool>,
    /// No part of the chunk is an unlogged or foreign table.
    pub is_logged: Option<bool>,
    /// A view or a foreign key refers to the chunk.
    pub has_dependents: Option<bool>,
    /// A publication would pass a `TRUNCATE` of the chunk on to the cold store.
    pub publishes_truncate: Option<bool>,
    /// The chunk's latest mark.
    pub mark: Option<Mark>,
    /// The chunk's current signature: any text that changes whenever rows could have changed
    /// without a write being recorded, as on `TRUNCATE` or `ALTER TABLE`.
    pub signature: Option<String>,
    /// A write to the chunk was recorded after the mark.
    pub is_dirty: Option<bool>,
    /// The reader of the write-ahead log (WAL) that fills the cold store.
    pub consumer: Option<Consumer>,
    /// The end of the server's WAL, read after the consumer's position.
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

/// A reader of the WAL.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Consumer {
    /// A logical slot's row in `pg_replication_slots`.
    Slot {
        /// A process is reading from the slot.
        active: Option<bool>,
        /// Only `reserved`, `extended` and `unreserved` pass.
        wal_status: Option<String>,
        /// How far the reader has confirmed.
        confirmed_flush_lsn: Option<Lsn>,
    },
    /// A managed change feed's own report.
    Feed {
        /// Only `streaming` passes, in upper or lower case.
        state: Option<String>,
        /// How far the feed has committed to the cold store. This may stand still while the
        /// table is idle.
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
    /// A check passed under the mark with this id. It may have been only a row count, so the
    /// consumer must also have reached the mark.
    Matched(String),
    /// The two sides differ.
    Mismatched,
    /// The comparison could not be made.
    Failed,
    /// Both sides held the same values in every row, under the mark with this id. This also
    /// permits the drop when a streaming feed has not reached the mark.
    SameValues(String),
}
