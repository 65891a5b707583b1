//! What is remembered of each block: enough to draw it and to decode it again.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::ops::Range;

use super::header::{Claims, FieldOrder};
use crate::buffer;
use crate::clickhouse::block::codec::{Codec, MethodName};
use crate::clickhouse::block::fault::Fault;
use crate::clickhouse::block::layout::{Block, HEADER_LEN, Header};
use crate::codec::lz4_frame;

/// A block, or bytes where one should be.
#[derive(Clone, Debug)]
pub struct Segment {
    pub range: Range<usize>,
    pub kind: Kind,
    /// From 1, counting only blocks.
    pub number: u32,
    /// The raw size that the writer meant, whatever its mistake in writing it.
    pub raw_len: u32,
    pub method: u8,
    pub order: FieldOrder,
    pub checksum: Checksum,
    /// A bit to flip back, counted from the start of the block.
    pub flipped_bit: Option<u64>,
    /// Whether it is damaged, and only a deep search would try it for a flipped bit.
    pub is_unsearched: bool,
    /// How to get the content, if that is possible.
    pub packing: Option<Packing>,
    pub is_faulty: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Block,
    CutBlock,
    Prefix,
    Stray,
    Exception,
    /// What stands between the blocks in a session of the native protocol.
    Packets,
    /// Zeros in the place of any number of blocks.
    Zeroed,
    /// The first line of `checksums.txt`.
    VersionLine,
    /// What a Distributed table writes before the blocks.
    PendingHeader,
    PackedIndex,
    /// A file inside a packed one that is not made of blocks.
    PlainMember,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checksum {
    Correct,
    /// It is wrong by a known mistake, and so still vouches for the content.
    Explained,
    Wrong,
    Unchecked,
}

/// What surrounds the compressed data in a payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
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

impl Segment {
    pub(super) fn other(kind: Kind, range: Range<usize>) -> Self {
        Self {
            range,
            kind,
            number: 0,
            raw_len: 0,
            method: 0,
            order: FieldOrder::CORRECT,
            checksum: Checksum::Unchecked,
            flipped_bit: None,
            is_unsearched: false,
            packing: None,
            is_faulty: true,
        }
    }

    pub(super) fn healthy(kind: Kind, range: Range<usize>) -> Self {
        Self { is_faulty: false, ..Self::other(kind, range) }
    }

    pub(super) fn block(range: Range<usize>, claims: &Claims, checksum: Checksum) -> Self {
        let (raw_len, method) = (claims.raw_size, claims.method);
        Self { raw_len, method, checksum, ..Self::other(Kind::Block, range) }
    }

    /// The name of a whole block's method. That of a chain of codecs is read from the payload.
    pub(super) fn method_name<'a>(&self, body: &'a [u8]) -> MethodName<'a> {
        MethodName { method: self.method, payload: self.payload(body) }
    }

    /// The bytes after a whole block's header.
    pub(super) fn payload<'a>(&self, body: &'a [u8]) -> &'a [u8] {
        &body[self.range.start + HEADER_LEN..self.range.end]
    }

    /// Whether two whole blocks have the same method. Damage may have changed the name of a chain.
    pub(super) fn has_method_of(&self, other: &Self, body: &[u8]) -> bool {
        let members = |block: &Self| {
            let (&count, rest) = block.payload(body).split_first()?;
            rest.get(..count.into()).filter(|_| block.checksum == Checksum::Correct)
        };
        let is_same_chain =
            || members(self).zip(members(other)).is_none_or(|(one, other)| one == other);
        self.method == other.method && (self.method != Codec::Multiple as u8 || is_same_chain())
    }

    /// How many bytes this segment adds to the content.
    pub fn decoded_len(&self) -> u64 {
        self.packing.map_or(0, |_| self.raw_len.into())
    }

    /// The mistake that the payload's first bytes suggest.
    pub(super) fn suspected_packing(&self, body: &[u8]) -> Option<Packing> {
        let payload = self.payload(body);
        let size_prefixes = [self.raw_len.to_le_bytes(), self.raw_len.to_be_bytes()];
        match payload.first_chunk::<SIZE_PREFIX_LEN>()? {
            _ if self.method != Codec::Lz4 as u8 => None,
            start if start == lz4_frame::MAGIC => Some(Packing::Frame),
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
        let unknown = Failure::Fault(Fault::UnknownMethod { byte: self.method });
        let method = Codec::from_byte(self.method).ok_or(unknown)?;
        let raw_len = self.raw_len as usize;
        let header = Header { method, payload_len: bytes.len() - HEADER_LEN, raw_len };
        let block = Block { header, bytes };
        block.verify_raw_len().map_err(Failure::Fault)?;

        let mut fault = None;
        if packing == Packing::Frame {
            let end = out.len() + raw_len;
            if lz4_frame::decompress(&mut block.payload(), end, out).is_err() || out.len() != end {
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
