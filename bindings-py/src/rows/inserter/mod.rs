//! The part of an inserter that runs for each row. `clickhouse/_batches.py` has the rest.

mod adder;
mod buffer;
mod payload;

pub use adder::Adder;
pub use buffer::{BatchBuffer, BatchRules};
pub use payload::RowFormat;
