//! Our own kernels. A block is a run of sequences, of which the last stops after its literals:
//!
//! ```text
//! token      a nibble each for the literal length and the match length less 4
//! length...  if the nibble is 15: bytes to add to it, up to the first that is not 255
//! literals
//! offset     u16 LE: how far back the match starts
//! length...  as above, for the match
//! ```
//!
//! Most of the time of an LZ4 kernel goes to mispredicted branches on lengths. So these copy and
//! compare in fixed widths, past the end of what is needed, wherever there is room to.

#![allow(unsafe_code)]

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

/// Runs `kernel`, compiled a second time for AVX2 if the processor has it. That reaches only what
/// is inlined here, which is why the kernels insist on it throughout.
#[inline(always)]
fn for_this_processor<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(all(target_arch = "x86_64", feature = "std", not(feature = "force-portable")))]
    {
        use std::is_x86_feature_detected as has;

        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt")]
        fn with_avx2<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }

        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") {
            // SAFETY: the processor has every feature that the function enables.
            return unsafe { with_avx2(kernel) };
        }
    }
    kernel()
}
