//! Delta stores each value as its difference from the one before, at full width.

use super::values::{Values, load, store};
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::fault::Fault;

pub fn parse(payload: &[u8], raw_len: usize) -> Result<Values<'_>, Fault> {
    let values = Values::parse(Codec::Delta, payload, raw_len)?;
    Fault::unless_exact(raw_len, values.plain_len())?;
    Ok(values)
}

pub fn decode(payload: &[u8], out: &mut [u8]) -> Result<(), Fault> {
    let values = parse(payload, out.len())?;
    let (Values { width, data, .. }, out) = (&values, values.start(out));
    let (mut value, mut at) = (0u64, 0);
    while at < out.len() {
        value = value.wrapping_add(load(data, at));
        store(out, at, value);
        at += width;
    }
    Ok(())
}
