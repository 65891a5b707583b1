//! Decodes a small file of blocks at once.

use alloc::vec::Vec;

use super::cursor::{Malformed, Parsed};
use crate::ErrorCode;
use crate::clickhouse::{DecompressOptions, decompress};

/// The most content that marks or `checksums.txt` may have: that of 10 billion rows in a wide part.
const MAX_CONTENT: usize = 32 << 20;

pub fn decode_whole(blocks: &[u8]) -> Parsed<Vec<u8>> {
    let options = DecompressOptions { max_output: MAX_CONTENT, threads: Some(1) };
    decompress(blocks, &options).map_err(|error| {
        Malformed::Damaged(match error.code() {
            ErrorCode::LimitExceeded => "it claims more than 32 MiB of content",
            _ => "its blocks cannot be decoded",
        })
    })
}
