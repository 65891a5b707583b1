//! Writes a zlib stream.

use alloc::vec::Vec;

use zlib_rs::{Deflate, DeflateFlush, Status};

use super::{MAX_WINDOW_BITS, adler32, short};
use crate::{Result, buffer};

/// The most output to make room for at a time.
const STEP: usize = 128 << 10;

/// Appends the zlib stream of `data` to `out`. `level` is from 0 to 9.
pub(crate) fn append_compressed(data: &[u8], level: u8, out: &mut Vec<u8>) -> Result<()> {
    buffer::extend(out, &header(level))?;
    #[cfg(feature = "fast-deflate")]
    if super::libdeflate::append_blocks(data, level, out).is_some() {
        return buffer::extend(out, &adler32(data).to_be_bytes());
    }
    if (1..=6).contains(&level) && data.len() <= short::MAX_LEN {
        short::append_block(data, out);
    } else {
        append_blocks(data, level, out)?;
    }
    buffer::extend(out, &adler32(data).to_be_bytes())
}

/// The header that zlib itself writes at each level.
fn header(level: u8) -> [u8; 2] {
    match level {
        0 | 1 => [0x78, 0x01],
        2..=5 => [0x78, 0x5E],
        6 => [0x78, 0x9C],
        _ => [0x78, 0xDA],
    }
}

fn append_blocks(data: &[u8], level: u8, out: &mut Vec<u8>) -> Result<()> {
    let mut stream = Deflate::new(level.into(), false, MAX_WINDOW_BITS);
    let start = out.len();
    let step = (data.len() + 64).min(STEP);
    loop {
        let written = out.len();
        buffer::reserve(out, step)?;
        out.resize(written + step, 0);
        let rest = &data[stream.total_in() as usize..];
        let status = stream.compress(rest, &mut out[written..], DeflateFlush::Finish);
        out.truncate(start + stream.total_out() as usize);
        if status.expect("deflate fails only when misused") == Status::StreamEnd {
            return Ok(());
        }
    }
}
