//! A short cut for bindings, which would otherwise copy large content into the host's own bytes.

use super::DecompressOptions;
use super::frame::Frame;
use crate::buffer::{self, Uninit};
use crate::codec::zlib;
use crate::{Error, ErrorCode, Result};

/// Below this, a copy costs next to nothing.
const MIN_LEN: usize = 64 << 10;

/// A length is believed up to this many times its stream's. Deflate itself can reach 1,032.
const MAX_RATIO: usize = 128;

/// A large value whose declared length is likely to be true.
#[derive(Debug)]
pub struct Presized<'a>(Frame<'a>);

impl<'a> Presized<'a> {
    /// `None` if the value is better left to [`decompress`](super::decompress).
    pub fn new(blob: &'a [u8], options: &DecompressOptions) -> Option<Self> {
        let frame = Frame::parse(blob).ok().filter(|frame| zlib::has_header(frame.stream))?;
        let len = frame.declared_len();
        let most = options.max_output.min(frame.stream.len().saturating_mul(MAX_RATIO));
        (len == frame.length_field as usize && (MIN_LEN..=most).contains(&len))
            .then_some(Self(frame))
    }

    /// The declared length.
    pub fn raw_len(&self) -> usize {
        self.0.declared_len()
    }

    /// Fills `out`, which is [`Self::raw_len`] long. An error is no verdict on the value: only
    /// [`decompress`](super::decompress) gives that.
    pub fn decode_to<'out>(&self, out: &'out mut Uninit) -> Result<&'out mut [u8]> {
        buffer::advise_huge_pages(out);
        let out = buffer::zero(out);
        if zlib::inflate_exactly(self.0.stream, out) {
            Ok(out)
        } else {
            Err(Error::new(ErrorCode::Corrupt, "the stream does not fill its declared length"))
        }
    }
}
