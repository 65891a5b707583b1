//! Inflates up to a limit, allocating only as output is produced.

use alloc::vec::Vec;

use zlib_rs::{Inflate, InflateError, InflateFlush, Status};

use super::MAX_WINDOW_BITS;

/// The first guess at the content is this many times the input. After that, the room doubles.
const FIRST_RATIO: usize = 16;

/// The most room to touch at a time, so that a generous guess costs only address space.
const STEP: usize = 256 << 10;

/// Room past the limit, so that content over the limit is noticed, and so that zlib's fast loop can
/// run to the last byte.
const SLACK: usize = 320;

/// What surrounds the deflate data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wrapper {
    Zlib,
    Raw,
    /// One member of a gzip file.
    Gzip,
}

/// Why inflating stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The stream is whole, and its checksum, if it has one, is right.
    End,
    /// The input ran out.
    Cut,
    /// The content is longer than the limit.
    Limit,
    /// The content does not match the checksum, which is the last four bytes consumed.
    Checksum,
    /// The stream breaks a rule, given in zlib's words.
    Invalid(&'static str),
    OutOfMemory,
}

/// The part of a stream that could be read, and why reading stopped.
#[derive(Debug)]
pub(crate) struct Inflated {
    /// The content before the stop, and never more than the limit.
    pub(crate) content: Vec<u8>,
    /// The input that was read: exact at `End`, `Cut` and `Checksum`, otherwise a few bytes over.
    pub(crate) consumed: usize,
    pub(crate) stop: Stop,
}

/// Inflates the stream at the start of `input`, to at most `limit` bytes.
pub(crate) fn inflate(input: &[u8], wrapper: Wrapper, limit: usize) -> Inflated {
    const GZIP_ONLY: u8 = 16;
    let window_bits = MAX_WINDOW_BITS + if wrapper == Wrapper::Gzip { GZIP_ONLY } else { 0 };
    let mut stream = Inflate::new(wrapper != Wrapper::Raw, window_bits);
    let mut content = Vec::new();
    let (mut consumed, mut written) = (0, 0);
    let mut room = 0usize;
    let stop = loop {
        if written == room {
            let guess = input.len().saturating_mul(FIRST_RATIO).max(room.saturating_mul(2));
            room = guess.min(limit).saturating_add(SLACK);
            if content.try_reserve_exact(room - written).is_err() {
                break Stop::OutOfMemory;
            }
        }
        content.resize(room.min(written + STEP), 0);
        let status =
            stream.decompress(&input[consumed..], &mut content[written..], InflateFlush::Finish);
        (consumed, written) = (stream.total_in() as usize, stream.total_out() as usize);
        match status {
            _ if written > limit => break Stop::Limit,
            Ok(Status::StreamEnd) => break Stop::End,
            Ok(_) if consumed == input.len() && written < content.len() => break Stop::Cut,
            Ok(_) => {}
            Err(error) => break stop_for(error, stream.error_message()),
        }
    };
    content.truncate(written.min(limit));
    Inflated { content, consumed, stop }
}

/// Like [`inflate`], for a zlib stream that is said to hold `declared` bytes.
#[inline(always)]
pub(crate) fn inflate_declared(input: &[u8], declared: usize) -> Inflated {
    // The faster decoder needs all its room at once, so it gets no more than the first guess.
    #[cfg(feature = "fast-deflate")]
    if declared <= input.len().saturating_mul(FIRST_RATIO)
        && let Some(mut content) = crate::buffer::zeroed(declared)
        && let Some((len, consumed)) = super::whole::inflate(input, &mut content)
    {
        content.truncate(len);
        return Inflated { content, consumed, stop: Stop::End };
    }
    inflate(input, Wrapper::Zlib, declared)
}

/// If true, the zlib stream at the start of `input` is valid and fills `out` exactly.
#[cfg(feature = "fast-deflate")]
pub(crate) fn inflate_exactly(input: &[u8], out: &mut [u8]) -> bool {
    super::whole::inflate(input, out).is_some_and(|(len, _)| len == out.len())
}

#[cfg(not(feature = "fast-deflate"))]
pub(crate) fn inflate_exactly(input: &[u8], out: &mut [u8]) -> bool {
    let mut stream = Inflate::new(true, MAX_WINDOW_BITS);
    stream.decompress(input, out, InflateFlush::Finish) == Ok(Status::StreamEnd)
        && stream.total_out() == out.len() as u64
}

fn stop_for(error: InflateError, message: Option<&'static str>) -> Stop {
    match (error, message) {
        (InflateError::MemError, _) => Stop::OutOfMemory,
        (InflateError::NeedDict { .. }, _) => Stop::Invalid("needs a preset dictionary"),
        (_, Some("incorrect data check")) => Stop::Checksum,
        (_, message) => Stop::Invalid(message.unwrap_or("invalid data")),
    }
}
