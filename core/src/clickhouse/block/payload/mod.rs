//! Decodes a block's payload, whatever its codec.
//!
//! Decoding has two steps, because the raw size in a header is only a claim. [`check`] reads no
//! more than the codec's own header, and refuses a size that the payload could not hold. The caller
//! then allocates, and [`decode`] fills that memory.

mod chain;
mod delta;
mod double_delta;
mod fpc;
mod gcd;
mod gorilla;
mod single;
mod sparse_table;
mod t64;
mod values;

use super::codec::Codec;
use super::fault::Fault;
use crate::buffer::Uninit;

/// Checks that `payload` could decode to `raw_len` bytes.
pub(super) fn check(codec: Codec, payload: &[u8], raw_len: usize) -> Result<(), Fault> {
    match codec {
        _ if raw_len == 0 => Err(Fault::Empty),
        Codec::Multiple => chain::check(payload, raw_len),
        _ => single::check(codec, payload, raw_len),
    }
}

/// Fills `out`, whose length has passed [`check`].
pub(super) fn decode<'out>(
    codec: Codec,
    payload: &[u8],
    out: &'out mut Uninit,
) -> Result<&'out mut [u8], Fault> {
    match codec {
        Codec::Multiple => chain::decode(payload, out),
        _ => single::decode(codec, payload, out),
    }
}
