//! ClickHouse's native compressed blocks, as `decompress=1` takes and `compress=1` returns them.
//!
//! A body is a run of blocks, each with a checksum, a method, two sizes and a payload. Use
//! [`compress`] and [`decompress`] for a body in memory, [`Compressor`] and [`Decompressor`] for
//! one that comes in chunks, and under `std`, `Writer` and `Reader` for files and sockets.
//!
//! To choose where the output goes, use [`compress_into`] and [`decompress_into`] for a vector, or
//! [`Encoded`] and [`Verified`], which tell the length first, for any other memory.

pub(crate) mod block;
#[cfg(feature = "http")]
#[doc(hidden)]
pub mod http;
#[cfg(feature = "inspect")]
pub(crate) mod part;
#[cfg(feature = "rows")]
pub mod rows;

pub use block::{
    CompressOptions, Compressor, DEFAULT_BLOCK_SIZE, DecompressOptions, Decompressor, Encoded,
    Flip, FlipSearch, Method, ShouldCancel, Verified, checksum, compress, compress_into,
    decompress, decompress_into,
};
#[cfg(feature = "std")]
pub use block::{Reader, Writer};
