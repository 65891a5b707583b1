//! The format Native.
//!
//! A block is its number of columns and rows, and then each column: a name, a type's name, a
//! prefix and the data. The prefix is empty for most types. It holds the versions of
//! LowCardinality and Variant, and the types and paths that a Dynamic or JSON column has in this
//! block. The prefixes of all the types nested in a column come before any of its data.

mod marks;
mod prefix;
mod read;
mod stream;
mod write;

pub use stream::{NativeReader, read_native};
pub(super) use write::write_block;
