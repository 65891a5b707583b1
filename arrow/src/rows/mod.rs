//! Between Arrow's arrays and ClickHouse's columns.
//!
//! - [`Reader`] turns the blocks of a reply into arrays. `schema` chooses their types.
//! - [`Writer`] adds the values of a [`Source`] to a column of any type that can take them.
//!
//! Whatever a read gives, a write takes back. Arrow has no type like Dynamic, so such a value
//! travels in the struct that `boxed` describes.

mod boxed;
mod bulk;
mod copy;
mod json;
mod read;
mod scalar;
mod schema;
mod source;
mod write;
mod zones;

pub use read::Reader;
pub use source::Source;
pub use write::Writer;
pub use zones::Zones;
