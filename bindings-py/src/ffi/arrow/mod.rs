//! Arrow's C stream interface, in both directions.
//!
//! As every consumer of this interface must, we trust a producer's pointers and lengths.
//!
//! arrow-rs converts the arrays, but its own stream reader and exporter would not do. They parse
//! every column, so a type that they do not know could not be passed on, and they put their own
//! words before the code in an error's message.

mod array;
mod export;
mod failure;
mod import;
mod schema;

use std::ffi::CStr;

pub use export::{OutputBatch, Producer, schema_capsule, stream_capsule};
pub use failure::Failure;
pub use import::Source;
pub use schema::{bad_schema, copy_schema};

const STREAM_CAPSULE: &CStr = c"arrow_array_stream";
