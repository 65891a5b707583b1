//! The value that `COMPRESS()` writes: a length, a zlib stream and sometimes a dot.

use alloc::vec::Vec;

use super::fault::Fault;
use crate::codec::zlib::{self, Inflated, Stop, Wrapper};
use crate::{DEFAULT_MAX_OUTPUT, Error, Result};

/// The zlib level that the servers use.
pub const DEFAULT_LEVEL: i32 = 6;

/// The length field: a little-endian `u32`.
pub(crate) const LENGTH_LEN: usize = 4;

/// The longest content, and the mask of the length field's bits that count.
pub(crate) const MAX_LENGTH: usize = 0x3FFF_FFFF;

/// Follows a stream that ends in a space, which a `CHAR` column would trim.
pub(crate) const DOT: u8 = b'.';

/// How to read a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecompressOptions {
    /// The largest declared length to allow, as `max_allowed_packet` does on a server.
    pub max_output: usize,
    /// Demand, as Vitess does, that a stream has content and that all 32 bits of the length field
    /// give its length.
    pub strict: bool,
}

impl Default for DecompressOptions {
    fn default() -> Self {
        Self { max_output: DEFAULT_MAX_OUTPUT, strict: false }
    }
}

/// Makes a value that `UNCOMPRESS()` reads, at a zlib `level` from 0 to 9.
pub fn compress(data: &[u8], level: i32) -> Result<Vec<u8>> {
    let Ok(level @ 0..=9) = u8::try_from(level) else {
        return Err(Error::invalid_argument(format_args!(
            "level must be from 0 to 9, found {level}"
        )));
    };
    if data.len() > MAX_LENGTH {
        return Err(Fault::TooLong { found: data.len() }.into());
    }
    if data.is_empty() {
        return Ok(Vec::new());
    }
    let mut blob = Vec::from((data.len() as u32).to_le_bytes());
    zlib::append_compressed(data, level, &mut blob)?;
    if blob.ends_with(b" ") {
        crate::buffer::extend(&mut blob, &[DOT])?;
    }
    Ok(blob)
}

/// Reads a value as MySQL's `UNCOMPRESS()` does, with an error where that gives `NULL`.
pub fn decompress(blob: &[u8], options: &DecompressOptions) -> Result<Vec<u8>> {
    if blob.is_empty() {
        return Ok(Vec::new());
    }
    let content = Frame::parse(blob).and_then(|frame| frame.decode(options));
    // A conversion may garble any field, so it explains whichever fault came first.
    Ok(content.map_err(|fault| charset_damage(blob).unwrap_or(fault))?)
}

/// The length that a value declares, as `UNCOMPRESSED_LENGTH()` gives it. The stream is not read.
pub fn uncompressed_length(blob: &[u8]) -> Result<usize> {
    if blob.is_empty() { Ok(0) } else { Ok(Frame::parse(blob)?.declared_len()) }
}

/// The fields of a value that is not empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame<'a> {
    /// All 32 bits.
    pub(crate) length_field: u32,
    /// The zlib stream and whatever follows it.
    pub(crate) stream: &'a [u8],
}

impl<'a> Frame<'a> {
    pub(crate) fn parse(blob: &'a [u8]) -> core::result::Result<Self, Fault> {
        match blob.split_first_chunk() {
            Some((length, stream)) if !stream.is_empty() => {
                Ok(Self { length_field: u32::from_le_bytes(*length), stream })
            }
            _ => Err(Fault::CutLength { found: blob.len() }),
        }
    }

    pub(crate) fn declared_len(&self) -> usize {
        self.length_field as usize & MAX_LENGTH
    }

    fn decode(&self, options: &DecompressOptions) -> core::result::Result<Vec<u8>, Fault> {
        let declared = self.declared_len();
        if declared > options.max_output {
            return Err(Fault::OverMaxOutput { declared, max_output: options.max_output });
        }
        let inflated = zlib::inflate(self.stream, Wrapper::Zlib, declared);
        let found = inflated.content.len();
        match self.stream_fault(&inflated) {
            Some(fault) => Err(fault),
            None if options.strict && found != self.length_field as usize => {
                Err(Fault::WrongLength { declared: self.length_field, found })
            }
            None if options.strict && found == 0 => Err(Fault::EmptyStream),
            None => Ok(inflated.content),
        }
    }

    /// What it means that inflating [`Self::stream`] up to the declared length stopped as it did.
    pub(crate) fn stream_fault(&self, inflated: &Inflated) -> Option<Fault> {
        let (declared, decoded) = (self.declared_len(), inflated.content.len());
        let end = LENGTH_LEN + inflated.consumed;
        Some(match (inflated.stop, self.stream) {
            (Stop::End, _) => return None,
            (_, &[method, flags, ..]) if !zlib::has_header(self.stream) => {
                Fault::Header { found: u16::from_be_bytes([method, flags]) }
            }
            (Stop::Cut, _) => Fault::CutStream { declared, decoded, end },
            (Stop::Limit, _) => Fault::Overflow { declared },
            (Stop::Invalid(cause), _) => Fault::Stream { cause, declared, decoded },
            (Stop::OutOfMemory, _) => Fault::OutOfMemory { declared, decoded },
            (Stop::Checksum, stream) => Fault::Checksum {
                stored: stream[..inflated.consumed]
                    .last_chunk()
                    .copied()
                    .map_or(0, u32::from_be_bytes),
                computed: zlib::adler32(&inflated.content),
                trailer_start: end - zlib::TRAILER_LEN,
            },
        })
    }
}

/// Looks for the header `78 9C` as it comes out of a conversion to UTF-8 or from it.
fn charset_damage(blob: &[u8]) -> Option<Fault> {
    if blob.get(LENGTH_LEN..).is_some_and(zlib::has_header) {
        return None;
    }
    // Each of the length's three low bytes may have grown to three. Its top byte is still zero.
    let stream_start = (LENGTH_LEN..=10).find(|&start| {
        matches!(
            blob.get(start - 1..),
            Some(
                [0, 0x78, b'?' | 0xC2 | 0xC3, ..]
                    | [0, 0x78, 0xC5, 0x93, ..]
                    | [0, 0x78, 0xEF, 0xBF, 0xBD, ..]
            )
        )
    })?;
    Some(Fault::Charset { stream_start })
}
