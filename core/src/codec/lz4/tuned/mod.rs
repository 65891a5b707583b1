//! tightwire's own LZ4 kernels. A block is a run of sequences. The last one has no match, and so
//! ends after its literals:
//!
//! ```text
//! token      a nibble each for the literal length and the match length minus 4
//! length...  if the nibble is 15: bytes to add to it, up to the first that is not 255
//! literals
//! offset     u16 LE: how far back the match starts
//! length...  as above, for the match
//! ```
//!
//! An LZ4 kernel spends most of its time on mispredicted branches on lengths. So these kernels copy
//! and compare a fixed number of bytes, more than is needed, wherever the buffers have room.

#![allow(unsafe_code)]

mod column;
mod copy;
mod decoder;
mod encoder;
mod fast_decoder;
mod matcher;
mod simd;
mod writer;

pub use encoder::encode as compress;
pub use writer::max_compressed_len;

use super::Malformed;
use crate::buffer::Uninit;
use crate::codec::processor::for_this_processor;

const MIN_MATCH: usize = 4;
/// The nibble which says that length bytes follow.
const FULL_NIBBLE: usize = 15;
/// The length byte which says that another follows.
const FULL_BYTE: usize = 255;

pub fn decompress<'a>(payload: &[u8], out: &'a mut Uninit) -> Result<&'a mut [u8], Malformed> {
    for_this_processor(
        #[inline(always)]
        move || decoder::decode(payload, out),
    )
}
