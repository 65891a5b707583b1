//! Values of `COMPRESS()`, and the near misses of those who write them by hand.

mod judge;
mod nodes;
mod value;

pub use judge::{analyse, analyse_bare_deflate};
pub use value::{evidence, starts_like_value};
