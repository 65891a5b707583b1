//! General-purpose compression: bytes to bytes, with no knowledge of any database's framing.

pub mod lz4;
#[cfg(feature = "inspect")]
pub(crate) mod lz4_frame;
pub(crate) mod processor;
pub(crate) mod zlib;
pub(crate) mod zstd;
