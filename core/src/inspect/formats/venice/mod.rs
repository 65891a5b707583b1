//! A Venice record's key or value, and dumps of whole topics.

mod dump;
mod record;

pub use dump::{analyse_dump, is_dump, line_node};
pub use record::{analyse_record, evidence};
