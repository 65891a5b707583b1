//! What comes of an attempt to mend a body.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

use super::finding::Finding;

/// The outcome of [`Inspection::repair`](crate::inspect::Inspection::repair).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Repair {
    /// The whole mended body, if a bit was mended and every checksum then matches.
    #[serde(skip)]
    pub bytes: Option<Vec<u8>>,
    /// The flipped bits that were found, in order.
    pub flips: Vec<FlippedBit>,
    /// The errors that flipping those bits back does not mend.
    pub broken: Vec<Finding>,
    /// The outcome, in a sentence or two.
    pub message: String,
}

/// A bit that has changed since its checksum was computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct FlippedBit {
    /// The offset of its byte in the body or the file.
    pub offset: u64,
    /// Its place in that byte, from 0 for the lowest.
    pub bit: u8,
}
