//! Finds a deflate stream where a value has one, or where a near miss would have it.

use core::ops::Range;

use crate::codec::zlib::{self, Inflated, Stop, Wrapper};
use crate::inspect::formats::bytes::{GZIP_MAGIC, head, is_text};
use crate::inspect::formats::evidence::{Evidence, Grade};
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
pub fn starts_like_value(bytes: &[u8]) -> bool {
    Frame::parse(bytes).is_ok_and(|frame| {
        starts_like_zlib(frame.stream) && (frame.declared_len() < 64 << 20 || bytes[0] < 4)
    })
}

pub fn evidence(bytes: &[u8]) -> Evidence {
    Value::find(bytes, TRIAL_LEN).map_or(Evidence::NONE, |value| value.evidence())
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

    pub fn evidence(&self) -> Evidence {
        let Inflated { content, stop, .. } = &self.inflated;
        let lengths =
            self.length_field.map(|field| [field, field.swap_bytes()]).unwrap_or_default();
        let has_length = !content.is_empty() && lengths.contains(&(content.len() as u32));
        match stop {
            // Raw deflate has no checksum. Only its length, and its end at the right place, count.
            Stop::End if self.wrapper == Wrapper::Raw && !self.stray().is_empty() => {
                return Evidence::new(Grade::Likely, 16 + content.len().min(32) as u32);
            }
            Stop::End if self.wrapper == Wrapper::Raw => return Evidence::new(Grade::Valid, 48),
            Stop::End if self.stray().is_empty() => return Evidence::VALID,
            Stop::End | Stop::Checksum if *stop == Stop::End || has_length => {
                return Evidence::new(Grade::Likely, Evidence::CERTAIN_BITS);
            }
            _ => {}
        }
        let for_header = 14;
        // A length's leading zeros count, but zeros are too common for all of them to count.
        let for_length =
            lengths.iter().filter(|&&length| length > 0).map(|length| length.leading_zeros());
        let for_length = for_length.max().unwrap_or(0).min(18);
        let sample = head(content, 24);
        let is_text = is_text(sample);
        // Noise soon breaks a rule of deflate, and what it decodes to until then is not text.
        let for_content = if is_text { sample.len() } else { (content.len() / 32).min(24) };
        let for_no_fault =
            if matches!(stop, Stop::Invalid(_)) { 0 } else { (self.bytes.len() / 4).min(24) };
        Evidence::new(Grade::Likely, for_header + for_length + (for_content + for_no_fault) as u32)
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
