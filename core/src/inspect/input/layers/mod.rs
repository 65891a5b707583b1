//! What may stand between a value's bytes and its format: compression, or a character set
//! conversion.

mod charset;
mod compression;
mod peel;

pub use charset::from_latin1;
pub use compression::Compression;
pub use peel::{Peeled, evidence, peel};
