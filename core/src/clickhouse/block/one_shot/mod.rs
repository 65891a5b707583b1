//! A whole body in one call.

mod compress;
mod decompress;

pub use compress::{Encoded, compress, compress_into};
pub use decompress::{Verified, decompress, decompress_into};
