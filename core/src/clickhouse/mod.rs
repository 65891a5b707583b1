//! ClickHouse's native compressed blocks, as `decompress=1` takes and `compress=1` returns them.
//!
//! A body is a run of blocks, each with a checksum, a method, two sizes and a payload. Use
//! [`compress`] and [`decompress`] for a body in memory, [`Compressor`] and [`Decompressor`] for
//! one that comes in chunks, and under `std`, `Writer` and `Reader` for files and sockets.

pub(crate) mod block;
#[cfg(feature = "http")]
#[doc(hidden)]
pub mod http;

pub use block::{
    CompressOptions, Compressor, DEFAULT_BLOCK_SIZE, DecompressOptions, Decompressor, Method,
    checksum, compress, decompress,
};
#[cfg(feature = "std")]
pub use block::{Reader, Writer};

// The two halves of each one-shot call, so that a binding can allocate the result in between.
#[doc(hidden)]
pub use block::{Encoded, Verified};
