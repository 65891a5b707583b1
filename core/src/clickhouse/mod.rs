//! ClickHouse's native compressed blocks, as `decompress=1` takes and `compress=1` returns them.
//!
//! A body is a run of blocks, each with a checksum, a method, two sizes and a payload. Use
//! [`compress`] and [`decompress`] for a body in memory, [`Compressor`] and [`Decompressor`] for
//! one that comes in chunks, and under `std`, `Writer` and `Reader` for files and sockets.

pub(crate) mod block;
mod checksum;
mod compressor;
mod decoder;
mod decompressor;
mod encoder;
pub(crate) mod fault;
#[cfg(feature = "std")]
mod io;
pub(crate) mod method;
mod options;
#[doc(hidden)]
pub mod reply;

pub use checksum::checksum;
pub use compressor::Compressor;
pub use decoder::decompress;
pub use decompressor::Decompressor;
pub use encoder::compress;
#[cfg(feature = "std")]
pub use io::{Reader, Writer};
pub use method::Method;
pub use options::{CompressOptions, DEFAULT_BLOCK_SIZE, DecompressOptions};

// The two halves of each one-shot call, so that a binding can allocate the result in between.
#[doc(hidden)]
pub use {decoder::Verified, encoder::Encoded};

/// The least raw data that is worth handing to a thread.
const JOB_SIZE: usize = 512 << 10;
