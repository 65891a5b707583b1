//! Venice's `vtp` Kafka header, which carries the Avro schema of the record's envelope.
//!
//! A writer asks [`headers_for`] whether a record gets the header. A reader hands each record to a
//! [`SchemaCache`]. An [`Audit`] says what each [`Mode`] costs in a topic and which readers it
//! breaks. All three rest on [`peek`], which needs no schema.

mod audit;
mod cache;
mod dump;
mod envelope;
mod field;
mod findings;
mod header;
mod json;
mod kcat;
mod key;
mod mode;
mod partition;
mod partitions;
mod report;
mod schema;

pub use audit::{Audit, AuditOptions, DEFAULT_MAX_LISTED, Record};
pub use cache::{Resolution, SchemaCache, Status};
pub use dump::DumpAudit;
pub use envelope::{Envelope, peek};
pub use header::{HEADER_NAME, Header};
pub use mode::{Mode, headers_for, should_attach};
pub use report::{
    ByMode, Outcome, PartitionReport, Problem, Problems, Report, Tally, Total, VersionReport,
};

// For the inspector, the bindings and the fuzz targets: not a stable interface.
#[doc(hidden)]
pub use {
    cache::Resolver,
    envelope::read_value,
    field::Field,
    kcat::{KcatReader, Line},
    key::{Key, read_key},
    schema::check_schema,
};
