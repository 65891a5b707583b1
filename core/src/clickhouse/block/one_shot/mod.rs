//! A whole body in one call.

mod compress;
mod decompress;

pub use compress::{Encoded, compress};
pub use decompress::{Verified, decompress};
