//! The streaming lag over Arrow columns.
//!
//! Core's operator remembers values as plain bytes, so that no batch is kept alive for one value.
//! `checked` reads a cell out of an array, `packed` turns it into those bytes, and `build` turns the
//! lagged bytes back into an array. A merge copies its rows in the same way.
//!
//! Schemas come in the form of the C data interface, because a column that is only passed on may
//! have a type that arrow-rs does not know.

mod build;
mod delta;
mod describe;
mod literal;
mod merge;
mod operator;
mod packed;
mod rows;
mod types;

pub use literal::Literal;
pub use merge::{ArrowMerge, merged_schema};
pub use operator::{ArrowLag, lagged_field};
pub use types::column_names;

pub use crate::checked::fixed_width;
