//! Finds a deflate stream where a value has one, or where a near miss would have it.

use core::ops::Range;

use crate::codec::zlib::{self, Inflated, Stop, Wrapper};
use crate::inspect::recognise::Match;
use crate::inspect::unknown::GZIP_MAGIC;
use crate::mysql::frame::{DOT, Frame, LENGTH_LEN, MAX_LENGTH};

/// The first byte of a zlib stream with the usual window.
const ZLIB_START: u8 = 0x78;
/// Deflate never shrinks data by more than this.
const MAX_RATIO: usize = 1032;
/// Enough output to tell a stream from noise.
const PROBE_LEN: usize = 16 << 10;
/// Enough output to tell two readings of a paste apart.
const TRIAL_LEN: usize = 16 << 20;

fn starts_like_zlib(bytes: &[u8]) -> bool {
    bytes.first() == Some(&ZLIB_START) && zlib::has_header(bytes)
}

/// A length under 64 MiB in either byte order, then the usual zlib header.
pub(crate) fn starts_like_value(bytes: &[u8]) -> bool {
    Frame::parse(bytes).is_ok_and(|frame| {
        starts_like_zlib(frame.stream) && (frame.declared_len() < 64 << 20 || bytes[0] < 4)
    })
}

pub(crate) fn certainty(bytes: &[u8]) -> Match {
    match Value::find(bytes, TRIAL_LEN) {
        Some(value) if value.inflated.stop == Stop::End && value.stray().is_empty() => Match::Sound,
        Some(_) => Match::Likely,
        None => Match::None,
    }
}

/// A stream, and the length before it if there is one.
pub(super) struct Value<'a> {
    pub bytes: &'a [u8],
    pub length_field: Option<u32>,
    pub wrapper: Wrapper,
    pub inflated: Inflated,
}

impl<'a> Value<'a> {
    pub fn find(bytes: &'a [u8], max_output: usize) -> Option<Self> {
        if let Ok(Frame { length_field, stream }) = Frame::parse(bytes) {
            let attempt =
                |wrapper| Some(Self::inflate(bytes, Some(length_field), wrapper, max_output));
            let lengths = [length_field as usize, length_field.swap_bytes() as usize];
            let most = stream.len().saturating_mul(MAX_RATIO);
            let found = if zlib::has_header(stream) {
                attempt(Wrapper::Zlib).filter(|value| starts_like_value(bytes) || value.is_real())
            } else if lengths.iter().any(|length| (1..=most).contains(length)) {
                let wrapper =
                    if stream.starts_with(GZIP_MAGIC) { Wrapper::Gzip } else { Wrapper::Raw };
                attempt(wrapper).filter(|Self { inflated, .. }| {
                    inflated.stop == Stop::End && lengths.contains(&inflated.content.len())
                })
            } else {
                None
            };
            if found.is_some() {
                return found;
            }
        }
        zlib::has_header(bytes)
            .then(|| Self::inflate(bytes, None, Wrapper::Zlib, max_output))
            .filter(Self::is_real)
    }

    /// Raw deflate has neither header nor checksum, so it must fill the input exactly and shrink.
    pub fn find_bare_deflate(bytes: &'a [u8], max_output: usize) -> Option<Self> {
        Some(Self::inflate(bytes, None, Wrapper::Raw, max_output)).filter(
            |Self { inflated, .. }| {
                let is_exact = inflated.stop == Stop::End && inflated.consumed == bytes.len();
                let is_text = inflated.content.len() >= 16 && inflated.content.is_ascii();
                is_exact && (is_text || inflated.content.len() >= 64.max(bytes.len() * 2))
            },
        )
    }

    fn inflate(
        bytes: &'a [u8],
        length_field: Option<u32>,
        wrapper: Wrapper,
        max_output: usize,
    ) -> Self {
        let stream = &bytes[length_field.map_or(0, |_| LENGTH_LEN)..];
        // Noise fails within the probe, and so costs no memory in proportion to its length.
        let declared = length_field.map_or(0, |field| field as usize & MAX_LENGTH);
        let mut inflated = zlib::inflate(stream, wrapper, PROBE_LEN.min(max_output));
        for limit in [declared.min(max_output), max_output] {
            if inflated.stop == Stop::Limit && limit > inflated.content.len() {
                drop(inflated);
                inflated = zlib::inflate(stream, wrapper, limit);
            }
        }
        Self { bytes, length_field, wrapper, inflated }
    }

    /// Whether more than two bytes of header speak for the stream.
    fn is_real(&self) -> bool {
        let is_usual = starts_like_zlib(&self.bytes[self.stream().start..]);
        match self.inflated.stop {
            Stop::End | Stop::Limit => true,
            Stop::Checksum => is_usual,
            _ => is_usual && self.inflated.content.len() >= 32,
        }
    }

    pub fn stream(&self) -> Range<usize> {
        let start = self.length_field.map_or(0, |_| LENGTH_LEN);
        let has_end = matches!(self.inflated.stop, Stop::End | Stop::Checksum);
        start..if has_end { start + self.inflated.consumed } else { self.bytes.len() }
    }

    pub fn has_dot(&self) -> bool {
        self.bytes[self.stream().end.saturating_sub(1)..].starts_with(&[b' ', DOT])
    }

    /// What follows the value, unless it is only the blanks that a client prints after it.
    pub fn stray(&self) -> &'a [u8] {
        let after = &self.bytes[self.stream().end + usize::from(self.has_dot())..];
        if after.trim_ascii().is_empty() { &[] } else { after }
    }
}
