//! A body that comes and goes in chunks.

mod compressor;
mod decompressor;
#[cfg(feature = "std")]
mod io;

pub use compressor::Compressor;
pub use decompressor::Decompressor;
#[cfg(feature = "std")]
pub use io::{Reader, Writer};
