//! What is remembered of each block: enough to draw it and to decode it again.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::ops::Range;

use crate::buffer;
use crate::clickhouse::Method;
use crate::clickhouse::block::fault::Fault;
use crate::clickhouse::block::layout::{Block, HEADER_LEN, Header};
use crate::codec::lz4;
use crate::inspect::unknown::LZ4_FRAME_MAGIC;

/// A block, or bytes where one should be.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub range: Range<usize>,
    pub kind: Kind,
    /// From 1, counting only blocks.
    pub number: u32,
    /// As the writer meant it.
    pub raw_len: u32,
    pub method: u8,
    pub checksum: Checksum,
    /// A bit to flip back, counted from the start of the block.
    pub flipped_bit: Option<u32>,
    /// How to get the content, if that is possible.
    pub packing: Option<Packing>,
    pub is_faulty: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Block,
    CutBlock,
    Prefix,
    Stray,
    Exception,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Checksum {
    Correct,
    Wrong,
    Unchecked,
}

/// What surrounds the compressed data in a payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packing {
    Bare,
    SizePrefix,
    Frame,
}

/// Why a block gave no content.
pub(super) enum Failure {
    Fault(Fault),
    OutOfMemory,
}

const SIZE_PREFIX_LEN: usize = 4;

impl Part {
    pub(super) fn other(kind: Kind, range: Range<usize>) -> Self {
        Self {
            range,
            kind,
            number: 0,
            raw_len: 0,
            method: 0,
            checksum: Checksum::Unchecked,
            flipped_bit: None,
            packing: None,
            is_faulty: true,
        }
    }

    /// The mistake that the payload's first bytes suggest.
    pub(super) fn suspected_packing(&self, body: &[u8]) -> Option<Packing> {
        let payload = &body[self.range.start + HEADER_LEN..self.range.end];
        let size_prefixes = [self.raw_len.to_le_bytes(), self.raw_len.to_be_bytes()];
        match payload.first_chunk::<SIZE_PREFIX_LEN>()? {
            _ if self.method != Method::Lz4 as u8 => None,
            start if start == LZ4_FRAME_MAGIC => Some(Packing::Frame),
            start => size_prefixes.contains(start).then_some(Packing::SizePrefix),
        }
    }

    /// Appends the block's content to `out`.
    pub(super) fn decode(
        &self,
        body: &[u8],
        packing: Packing,
        out: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        let mut bytes = Cow::Borrowed(&body[self.range.clone()]);
        if let Some(bit) = self.flipped_bit {
            bytes.to_mut()[bit as usize / 8] ^= 1 << (bit % 8);
        }
        // The payload starts a header's length into a block, so a later start skips a prefix.
        let bytes = &bytes[if packing == Packing::SizePrefix { SIZE_PREFIX_LEN } else { 0 }..];
        let method = Method::from_byte(self.method).map_err(Failure::Fault)?;
        let raw_len = self.raw_len as usize;
        let header = Header { method, payload_len: bytes.len() - HEADER_LEN, raw_len };
        let block = Block { header, bytes };
        block.verify_raw_len().map_err(Failure::Fault)?;

        let mut fault = None;
        if packing == Packing::Frame {
            let end = out.len() + raw_len;
            if decode_frame(block.payload(), end, out).is_none() || out.len() != end {
                fault = Some(Fault::Payload { method, cause: "the frame is damaged".into() });
            }
        } else {
            buffer::append(out, raw_len, |room| {
                Ok(block.decode(room).map_err(|cause| fault = Some(cause)).unwrap_or_default())
            })
            .map_err(|_| Failure::OutOfMemory)?;
        }
        fault.map_or(Ok(()), |fault| Err(Failure::Fault(fault)))
    }
}

/// Reads an LZ4 frame whose blocks do not refer to each other, until `out` is `end` long.
fn decode_frame(frame: &[u8], end: usize, out: &mut Vec<u8>) -> Option<()> {
    const HAS_CONTENT_SIZE: u8 = 0x08;
    const HAS_BLOCK_CHECKSUMS: u8 = 0x10;
    const IS_STORED: u32 = 1 << 31;
    let [flags, descriptor] = *frame[LZ4_FRAME_MAGIC.len()..].first_chunk()?;
    let max_block_len = 1usize << (8 + 2 * (descriptor >> 4 & 7));
    let mut rest = frame.get(if flags & HAS_CONTENT_SIZE == 0 { 7 } else { 15 }..)?;
    while out.len() < end {
        let (size, after) = rest.split_first_chunk()?;
        let size = u32::from_le_bytes(*size);
        let (data, after) = after.split_at_checked((size & !IS_STORED) as usize)?;
        rest = after.get(if flags & HAS_BLOCK_CHECKSUMS == 0 { 0 } else { 4 }..)?;
        let start = out.len();
        if size & IS_STORED == 0 {
            let room = max_block_len.min(end - start).min(data.len().saturating_mul(255));
            buffer::append(out, room, |room| Ok(lz4::decompress(data, room).unwrap_or_default()))
        } else {
            buffer::extend(out, data)
        }
        .ok()?;
        (out.len() > start).then_some(())?;
    }
    Some(())
}
