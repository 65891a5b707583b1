//! GCD stores the values' greatest common divisor, and then each value divided by it. All have the
//! full width, which may be as much as 32 bytes.

use super::values::{Values, cut_header, load, store};
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::fault::Fault;

/// The divisor and the quotients.
pub fn parse(payload: &[u8], raw_len: usize) -> Result<(&[u8], Values<'_>), Fault> {
    let mut values = Values::parse(Codec::Gcd, payload, raw_len)?;
    let divisor = values.data.split_off(..values.width).ok_or_else(|| cut_header(Codec::Gcd))?;
    Fault::unless_exact(raw_len, values.plain_len())?;
    Ok((divisor, values))
}

pub fn decode(payload: &[u8], out: &mut [u8]) -> Result<(), Fault> {
    let (divisor, values) = parse(payload, out.len())?;
    let (Values { width, data, .. }, out) = (&values, values.start(out));
    let (lowest, mut at) = (load(divisor, 0), 0);
    if divisor[0] <= 1 && divisor[1..].iter().all(|&byte| byte == 0) {
        // The server does not divide by 0 or 1.
        out.copy_from_slice(data);
    } else if *width <= 8 {
        while at < out.len() {
            store(out, at, load(data, at).wrapping_mul(lowest));
            at += width;
        }
    } else {
        while at < out.len() {
            multiply(&data[at..][..*width], divisor, &mut out[at..][..*width]);
            at += width;
        }
    }
    Ok(())
}

/// Long multiplication in digits of 8 bytes. `product` starts as zeros, and any overflow is lost.
fn multiply(quotient: &[u8], divisor: &[u8], product: &mut [u8]) {
    for shift in (0..product.len()).step_by(8) {
        let (digit, mut carry) = (u128::from(load(divisor, shift)), 0);
        if digit == 0 {
            continue;
        }
        for at in (shift..product.len()).step_by(8) {
            let so_far = u128::from(load(product, at));
            let sum = digit * u128::from(load(quotient, at - shift)) + so_far + carry;
            store(product, at, sum as u64);
            carry = sum >> 64;
        }
    }
}
