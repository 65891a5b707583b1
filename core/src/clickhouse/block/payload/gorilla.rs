//! Gorilla stores which bits of each value differ from those of the value before.
//!
//! After the count comes the first value, at full width, and then one code of bits for each further
//! value. The bits that differ lie in a window, which stays in force until a code replaces it:
//!
//! ```text
//! 0                                      the same value again
//! 10  XOR                                the bits inside the window
//! 11  leading zeros, length, then XOR    a new window
//! ```
//!
//! The count of leading zeros takes 3, 4, 5 or 6 bits for values of 1, 2, 4 or 8 bytes, and the
//! length takes one bit more.

use super::values::{Bits, Values, load, store};
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::fault::Fault;

pub fn parse(payload: &[u8], raw_len: usize) -> Result<Values<'_>, Fault> {
    Values::parse_counted(Codec::Gorilla, payload, raw_len)
}

pub fn decode(payload: &[u8], out: &mut [u8]) -> Result<(), Fault> {
    let values = parse(payload, out.len())?;
    let (Values { width, data, .. }, out) = (&values, values.start(out));
    let mut value = load(data, 0);
    store(out, 0, value);

    let value_bits = *width as u32 * 8;
    let zeros_bits = value_bits.ilog2();
    let (mut window_len, mut trailing_zeros) = (0, 0);
    let mut at = out.len().min(*width);
    let mut bits = Bits::new(data, at);
    while at < out.len() {
        let next = bits.peek();
        if next >> 63 == 0 {
            // A steady column is mostly such codes, so take all that are in sight.
            let end = out.len().min(at + next.leading_zeros().min(Bits::PEEKED) as usize * width);
            while at < end {
                store(out, at, value);
                bits.skip(1);
                at += width;
            }
            continue;
        }
        bits.skip(2);
        if next >> 62 == 0b11 {
            let leading_zeros = (next << 2 >> (64 - zeros_bits)) as u32;
            window_len = (next << (2 + zeros_bits) >> (63 - zeros_bits)) as u32;
            bits.skip(2 * zeros_bits + 1);
            trailing_zeros = value_bits
                .checked_sub(leading_zeros + window_len)
                .ok_or_else(|| Fault::payload(Codec::Gorilla, "a window is wider than a value"))?;
        }
        if window_len == 0 {
            bits.finish(Codec::Gorilla)?;
            return Err(Fault::payload(Codec::Gorilla, "a value differs in an empty window"));
        }
        value ^= bits.take(window_len) << trailing_zeros;
        store(out, at, value);
        at += width;
    }
    bits.finish(Codec::Gorilla)
}
