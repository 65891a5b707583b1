//! DoubleDelta stores how the difference between neighbours changes.
//!
//! After the count come the first value and the first difference, at full width, and then one code
//! of bits for each further value. The code `0` keeps the difference. Any other has a prefix, a sign
//! bit (1 for minus), and the magnitude of the change less one:
//!
//! ```text
//! prefix               10   110   1110   11110   11111
//! bits of magnitude     6     8     11      31      63
//! ```

use super::values::{Bits, Values, load, store};
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::fault::Fault;

/// By the number of ones in a prefix, less one: the bits of sign and magnitude together.
const CHANGE_BITS: [u32; 5] = [7, 9, 12, 32, 64];

pub fn parse(payload: &[u8], raw_len: usize) -> Result<Values<'_>, Fault> {
    Values::parse_counted(Codec::DoubleDelta, payload, raw_len)
}

pub fn decode(payload: &[u8], out: &mut [u8]) -> Result<(), Fault> {
    let values = parse(payload, out.len())?;
    let (Values { width, data, .. }, out) = (&values, values.start(out));
    let (first, mut delta) = (load(data, 0), load(data, *width));
    let mut value = first.wrapping_add(delta);
    store(out, 0, first);
    store(out, *width, value);

    let mut at = out.len().min(2 * width);
    let mut bits = Bits::new(data, at);
    while at < out.len() {
        let next = bits.peek();
        if next >> 63 == 0 {
            // A steady column is mostly such codes, so take all that are in sight.
            let end = out.len().min(at + next.leading_zeros().min(Bits::PEEKED) as usize * width);
            while at < end {
                value = value.wrapping_add(delta);
                store(out, at, value);
                bits.skip(1);
                at += width;
            }
            continue;
        }
        let ones = next.leading_ones().min(5);
        let len = CHANGE_BITS[ones as usize - 1];
        // Both ways leave the sign bit at the top.
        let change = if ones < 5 {
            bits.skip(ones + 1 + len);
            next << (ones + 1)
        } else {
            bits.skip(ones);
            bits.take(len)
        };
        let magnitude = (change << 1 >> (65 - len)) + 1;
        delta = delta.wrapping_add(if change >> 63 == 1 {
            magnitude.wrapping_neg()
        } else {
            magnitude
        });
        value = value.wrapping_add(delta);
        store(out, at, value);
        at += width;
    }
    bits.finish(Codec::DoubleDelta)
}
