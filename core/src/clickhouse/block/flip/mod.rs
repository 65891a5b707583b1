//! Finds the one flipped bit that keeps a block from matching its checksum.

mod city;
mod clues;
mod header;
mod search;

pub use header::Flip;
pub use search::FlipSearch;
