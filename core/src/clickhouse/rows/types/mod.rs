//! ClickHouse's types: the tree, and its names in text and in binary.

mod binary;
mod name;
mod parser;
mod tree;

pub(super) use binary::{read_type, read_type_name};
pub use parser::parse_structure;
pub(super) use tree::first_repeated;
pub use tree::{Enum, Field, JsonType, MAX_DEPTH, Scalar, Type};
