//! The value that `COMPRESS()` writes: a length, a zlib stream and sometimes a dot.

use alloc::vec::Vec;

use super::fault::Fault;
pub(crate) use super::length::{LENGTH_LEN, MAX_LENGTH};
use crate::codec::zlib::{self, Inflated, Stop};
use crate::{DEFAULT_MAX_OUTPUT, Error, ErrorCode, Result};

/// The zlib level that the servers use.
pub const DEFAULT_LEVEL: i32 = 6;

/// MySQL appends this to a stream that ends in a space, which a `CHAR` column would trim.
pub(crate) const DOT: u8 = b'.';

/// How to read a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecompressOptions {
    /// The largest declared length to allow, as `max_allowed_packet` does on a server.
    pub max_output: usize,
    /// Refuse what Vitess refuses: a stream with no content, and a length field whose 32 bits are
    /// not exactly the content's length.
    pub strict: bool,
}

impl Default for DecompressOptions {
    fn default() -> Self {
        Self { max_output: DEFAULT_MAX_OUTPUT, strict: false }
    }
}

/// Makes a value that `UNCOMPRESS()` reads, at a zlib `level` from 0 to 9.
///
/// # Errors
///
/// `INVALID_ARGUMENT` for another level, and `LIMIT_EXCEEDED` for 1 GiB of data or more.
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
///
/// # Errors
///
/// `TRUNCATED`, `CORRUPT`, `CHECKSUM_MISMATCH` or `LENGTH_MISMATCH` for a damaged value, and
/// `LIMIT_EXCEEDED` if it declares more than `max_output` or memory runs out.
pub fn decompress(blob: &[u8], options: &DecompressOptions) -> Result<Vec<u8>> {
    if blob.is_empty() {
        return Ok(Vec::new());
    }
    let content = Frame::parse(blob).and_then(|frame| frame.decode(options));
    // A character set conversion may garble any field, so report it in place of its symptom.
    Ok(content.map_err(|fault| charset_damage(blob).unwrap_or(fault))?)
}

/// Like [`decompress`], but writes to the start of `out` and returns the content's length.
///
/// [`uncompressed_length`] gives the room that is needed. Any value can claim up to 1 GiB, so
/// limit that number before you allocate it. All of that room may be overwritten.
///
/// # Errors
///
/// Those of [`decompress`], and `LIMIT_EXCEEDED` if `out` is shorter than the declared length.
pub fn decompress_into(blob: &[u8], out: &mut [u8], options: &DecompressOptions) -> Result<usize> {
    let (declared, room) = (uncompressed_length(blob)?, out.len());
    let Some(out) = out.get_mut(..declared) else {
        let message =
            format_args!("the value declares {declared} bytes, but the buffer has {room}");
        return Err(Error::new(ErrorCode::LimitExceeded, message).at(0));
    };
    let is_ordinary = |frame: Frame<'_>| {
        frame.length_field as usize == declared
            && (1..=options.max_output).contains(&declared)
            && zlib::has_header(frame.stream)
    };
    if Frame::parse(blob).is_ok_and(is_ordinary) && zlib::inflate_exactly(&blob[LENGTH_LEN..], out)
    {
        return Ok(declared);
    }
    // The value is damaged, or shorter than it declares. Only the general path can say which.
    let content = decompress(blob, options)?;
    out[..content.len()].copy_from_slice(&content);
    Ok(content.len())
}

/// The length that a value declares, as `UNCOMPRESSED_LENGTH()` gives it. The stream is not read.
///
/// # Errors
///
/// `TRUNCATED` for a value of 1 to 4 bytes.
pub fn uncompressed_length(blob: &[u8]) -> Result<usize> {
    if blob.is_empty() { Ok(0) } else { Ok(Frame::parse(blob)?.declared_len()) }
}

/// The fields of a value that is not empty.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame<'a> {
    /// The length field, with the two top bits that MySQL ignores.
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
        let inflated = zlib::inflate_declared(self.stream, declared);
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

    /// The fault, if any, that stopped [`Self::stream`] from inflating within the declared length.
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
