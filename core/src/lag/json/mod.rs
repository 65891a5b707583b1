//! The operator over JSONEachRow: one object on each line.

mod delta;
mod key;
mod merged;
mod other_format;
mod reader;
mod row;
mod single;
mod writer;

pub use merged::JsonMerge;
pub use single::JsonLag;
