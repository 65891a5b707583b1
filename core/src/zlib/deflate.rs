//! Writes a zlib stream with an encoder that is no larger than its input needs.

use alloc::vec::Vec;

use zlib_rs::{Deflate, DeflateConfig, DeflateFlush, Status};

use super::{MAX_WINDOW_BITS, adler32};
use crate::{Result, buffer};

/// zlib finds no match in the last 262 bytes of its window's reach.
const LOOKAHEAD: usize = 262;

/// Short values all get this window, so that they can share an encoder.
const MIN_WINDOW_BITS: i32 = 12;

/// The most output to make room for at a time.
const STEP: usize = 128 << 10;

/// Appends the zlib stream of `data` to `out`. `level` is from 0 to 9.
pub(crate) fn append_compressed(data: &[u8], level: u8, out: &mut Vec<u8>) -> Result<()> {
    buffer::extend(out, &header(level))?;
    let config = sized_config(data.len(), level);
    let mut stream = spare::take(config).unwrap_or_else(|| Deflate::new_with_config(config));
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
            spare::keep(config, stream);
            return buffer::extend(out, &adler32(data).to_be_bytes());
        }
    }
}

/// The usual header, whatever window the encoder used: people and tools know a stream by its `78`.
fn header(level: u8) -> [u8; 2] {
    match level {
        0 | 1 => [0x78, 0x01],
        2..=5 => [0x78, 0x5E],
        6 => [0x78, 0x9C],
        _ => [0x78, 0xDA],
    }
}

/// Set-up clears every table, which on a short value costs more than compressing it.
fn sized_config(len: usize, level: u8) -> DeflateConfig {
    let window_bits =
        ((len + LOOKAHEAD).ilog2() as i32 + 1).clamp(MIN_WINDOW_BITS, MAX_WINDOW_BITS.into());
    DeflateConfig {
        // A negative size asks for raw deflate.
        window_bits: -window_bits,
        // A block holds 64 << mem_level symbols, so this keeps a short value in one.
        mem_level: (window_bits - 6).min(8),
        ..DeflateConfig::new(level.into())
    }
}

/// Each thread keeps its last encoder, since a reset costs less than half of a set-up.
#[cfg(feature = "std")]
mod spare {
    use core::cell::Cell;

    use super::{Deflate, DeflateConfig};

    std::thread_local! {
        static SPARE: Cell<Option<(DeflateConfig, Deflate)>> = const { Cell::new(None) };
    }

    pub(super) fn take(wanted: DeflateConfig) -> Option<Deflate> {
        let (_, mut stream) =
            SPARE.try_with(Cell::take).ok()?.filter(|(config, _)| *config == wanted)?;
        stream.reset();
        Some(stream)
    }

    pub(super) fn keep(config: DeflateConfig, stream: Deflate) {
        // Fails only while the thread is ending.
        let _ = SPARE.try_with(|spare| spare.set(Some((config, stream))));
    }
}

#[cfg(not(feature = "std"))]
mod spare {
    use super::{Deflate, DeflateConfig};

    pub(super) fn take(_: DeflateConfig) -> Option<Deflate> {
        None
    }

    pub(super) fn keep(_: DeflateConfig, _: Deflate) {}
}
