//! Writes and parses one block. No other code knows this layout:
//!
//! ```text
//!  0  checksum of bytes 16..end
//! 16  method
//! 17  u32 LE: the size of bytes 16..end
//! 21  u32 LE: the raw size
//! 25  payload
//! ```

use alloc::vec::Vec;

use super::codec::Codec;
use super::fault::Fault;
pub(crate) use super::sizes::*;
use super::{Method, checksum, payload};
use crate::Error;
use crate::buffer::{self, Uninit};
use crate::codec::{lz4, zstd};

/// Appends one block that holds `raw`. `level` applies to ZSTD.
pub(crate) fn write(
    raw: &[u8],
    method: Method,
    level: i32,
    out: &mut Vec<u8>,
) -> crate::Result<()> {
    let start = out.len();
    buffer::extend(out, &[0; HEADER_LEN])?;
    match method {
        Method::None => buffer::extend(out, raw),
        Method::Zstd => zstd::compress(raw, level, out),
        Method::Lz4 => {
            let room = lz4::max_compressed_len(raw.len());
            buffer::append(out, room, |out| Ok(lz4::compress(raw, out)))
        }
    }?;

    let block = &mut out[start..];
    let compressed_size = check_size("compressed", block.len() - METHOD_AT).map_err(|fault| {
        Error::naming_option(fault.code(), format_args!("{fault}: lower "), "block_size", "")
    })?;
    block[METHOD_AT] = method as u8;
    block[COMPRESSED_SIZE_AT..RAW_SIZE_AT].copy_from_slice(&(compressed_size as u32).to_le_bytes());
    block[RAW_SIZE_AT..HEADER_LEN].copy_from_slice(&(raw.len() as u32).to_le_bytes());
    let checksum = checksum(&block[METHOD_AT..]);
    block[..METHOD_AT].copy_from_slice(&checksum);
    Ok(())
}

/// A header whose fields are in range. They cannot be trusted until the checksum is verified.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub method: Codec,
    pub payload_len: usize,
    pub raw_len: usize,
}

impl Header {
    /// Reads the header at the start of `input`.
    pub fn parse(input: &[u8]) -> Result<Self, Fault> {
        let header: &[u8; HEADER_LEN] =
            input.first_chunk().ok_or(Fault::CutHeader { found: input.len() })?;
        let size_at = |at: usize| {
            u32::from_le_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]])
                as usize
        };
        let byte = header[METHOD_AT];
        let method = Codec::from_byte(byte).ok_or(Fault::UnknownMethod { byte })?;
        let compressed_size = check_size("compressed", size_at(COMPRESSED_SIZE_AT))?;
        let raw_len = check_size("raw", size_at(RAW_SIZE_AT))?;
        let payload_len = compressed_size
            .checked_sub(SIZED_HEADER_LEN)
            .ok_or(Fault::SizeBelowHeader { found: compressed_size })?;
        Ok(Self { method, payload_len, raw_len })
    }

    /// The length of the whole block.
    pub fn block_len(&self) -> usize {
        HEADER_LEN + self.payload_len
    }
}

fn check_size(which: &'static str, size: usize) -> Result<usize, Fault> {
    if size > MAX_SIZE { Err(Fault::SizeAboveFormat { which, found: size }) } else { Ok(size) }
}

/// A header and all the bytes that it spans.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block<'a> {
    pub header: Header,
    pub bytes: &'a [u8],
}

impl<'a> Block<'a> {
    /// Finds the block at the start of `input`, without reading its payload.
    pub fn parse(input: &'a [u8]) -> Result<Self, Fault> {
        let header = Header::parse(input)?;
        let expected = header.block_len();
        let bytes =
            input.get(..expected).ok_or(Fault::CutPayload { expected, found: input.len() })?;
        Ok(Self { header, bytes })
    }

    pub fn payload(&self) -> &'a [u8] {
        &self.bytes[HEADER_LEN..]
    }

    /// Runs every check that must pass before memory is allocated for the block's content.
    pub fn verify(&self) -> Result<(), Fault> {
        self.verify_checksum()?;
        self.verify_raw_len()
    }

    pub fn verify_checksum(&self) -> Result<(), Fault> {
        let stored = core::array::from_fn(|at| self.bytes[at]);
        let computed = checksum(&self.bytes[METHOD_AT..]);
        if stored == computed { Ok(()) } else { Err(Fault::Checksum { stored, computed }) }
    }

    /// Checks that the payload could decode to the declared raw size. The checksum does not prove
    /// that, since a forged block has a right checksum too.
    pub fn verify_raw_len(&self) -> Result<(), Fault> {
        payload::check(self.header.method, self.payload(), self.header.raw_len)
    }

    /// Fills `out`, which is as long as the raw size. Call [`Self::verify_raw_len`] first.
    pub fn decode<'out>(&self, out: &'out mut Uninit) -> Result<&'out mut [u8], Fault> {
        payload::decode(self.header.method, self.payload(), out)
    }
}
