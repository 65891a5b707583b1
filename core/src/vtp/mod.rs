//! Venice's `vtp` Kafka header, which carries the Avro schema of the record's envelope.
//!
//! A writer asks [`headers_for`] whether a record gets the header. A reader hands each record to a
//! [`SchemaCache`]. An [`Audit`] says what each [`Mode`] costs in a topic and which readers it
//! breaks. All three use [`peek`], which needs no schema. To learn where each field lies, as a
//! hex view must, use [`read_key`] and [`read_value`].

mod audit;
mod cache;
mod envelope;
pub(crate) mod field;
mod header;
mod json;
mod kcat;
pub(crate) mod key;
mod mode;
#[cfg(feature = "inspect")]
pub(crate) mod payload;
mod schema;

pub use audit::{
    Audit, AuditOptions, ByMode, DEFAULT_MAX_LISTED, DumpAudit, Outcome, PartitionReport, Problem,
    Problems, Report, Share, Tally, Total, Verdict, VersionReport,
};
pub use cache::{Resolution, SchemaCache, Status};
pub use envelope::{Envelope, peek, read_value};
pub use field::Field;
pub use header::{HEADER_NAME, Header, Record};
pub use kcat::{KcatReader, KcatStatus, Line};
pub use key::{Key, read_key};
pub use mode::{Mode, headers_for, should_attach};
pub use schema::check_schema;
