//! Decodes each payload to judge it, and keeps only the two ends of the content.

use alloc::vec::Vec;
use core::fmt;

use super::segment::{Checksum, Failure, Packing, Segment};
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::layout::{HEADER_LEN, MAX_SIZE, RAW_SIZE_AT};
use crate::inspect::report::words::{self, Grouped};
use crate::inspect::report::{Code, Content, Findings};

/// Past `max_output` in all, decoding goes on only as far as this many times the body.
const MAX_TOTAL_RATIO: u64 = 64;
/// A larger buffer is freed between blocks.
const MAX_SPARE_LEN: usize = 16 << 20;

pub(super) struct Payloads {
    pub head: Vec<u8>,
    /// The content of the last block that could be decoded.
    pub last_block: Vec<u8>,
    /// Where the next block is decoded. It then changes places with `last_block`.
    spare: Vec<u8>,
    pub size: u64,
    /// Counted while each block is in the cache, so that rows of text need no second pass.
    pub line_feeds: u64,
    /// Whether a checksum vouches for a block with a codec that only files on disk have.
    pub has_column_codec: bool,
    /// A codec that kept a block from being decoded, although nothing is wrong with that block.
    pub undecoded: Option<Codec>,
    max_output: usize,
    bytes_left: u64,
}

impl Payloads {
    pub fn new(body_len: usize, max_output: usize) -> Self {
        Self {
            head: Vec::new(),
            last_block: Vec::new(),
            spare: Vec::new(),
            size: 0,
            line_feeds: 0,
            undecoded: None,
            has_column_codec: false,
            max_output,
            bytes_left: (body_len as u64 * MAX_TOTAL_RATIO).max(max_output as u64),
        }
    }

    pub fn examine(&mut self, body: &[u8], segment: &mut Segment, findings: &mut Findings) {
        let (start, number) = (segment.range.start, Grouped(segment.number.into()));
        let mut is_faulty = segment.is_faulty;
        let mut add_error = |code, at: usize, what: fmt::Arguments<'_>| {
            is_faulty = true;
            findings.add(code, start + at, format_args!("Block {number} {what}."));
        };
        let column_codec = Codec::from_byte(segment.method).filter(|codec| !codec.is_general());
        self.has_column_codec |= column_codec.is_some() && segment.checksum != Checksum::Wrong;

        let raw_len = segment.raw_len as usize;
        if let Some(codec) = column_codec.and_then(|codec| codec.undecodable(segment.payload(body)))
        {
            self.undecoded.get_or_insert(codec);
        } else if raw_len == 0 {
            add_error(Code::EmptyBlock, 0, format_args!("is empty, which current servers refuse"));
        } else if raw_len > self.max_output.min(MAX_SIZE) || raw_len as u64 > self.bytes_left {
            let what = format_args!("holds {}, which is past the limit", words::bytes(raw_len));
            add_error(Code::LimitExceeded, RAW_SIZE_AT, what);
        } else if let Err(failure) = self.decode(body, segment, Packing::Bare) {
            match (segment.suspected_packing(body), failure) {
                (Some(Packing::Frame), _) => {
                    let _ = self.decode(body, segment, Packing::Frame);
                    let what = format_args!("holds an LZ4 frame, not a bare LZ4 block");
                    add_error(Code::Lz4Frame, HEADER_LEN, what);
                }
                (Some(packing), _) if self.decode(body, segment, packing).is_ok() => {
                    let what = format_args!("has its raw size again before the LZ4 data");
                    add_error(Code::Lz4SizePrefix, HEADER_LEN, what);
                }
                (_, Failure::OutOfMemory) => {
                    add_error(Code::LimitExceeded, RAW_SIZE_AT, format_args!("outgrows memory"));
                }
                // Damage that the checksum has shown needs no second finding.
                (_, Failure::Fault(_)) if segment.checksum == Checksum::Wrong => {}
                (_, Failure::Fault(fault)) => {
                    add_error(fault.code().into(), 0, format_args!("cannot be decoded: {fault}"));
                }
            }
        }
        segment.is_faulty = is_faulty;
    }

    fn decode(
        &mut self,
        body: &[u8],
        segment: &mut Segment,
        packing: Packing,
    ) -> Result<(), Failure> {
        self.bytes_left = self.bytes_left.saturating_sub(segment.raw_len.into());
        self.spare.clear();
        segment.decode(body, packing, &mut self.spare)?;
        core::mem::swap(&mut self.spare, &mut self.last_block);
        if self.spare.capacity() > MAX_SPARE_LEN {
            self.spare = Vec::new();
        }
        let raw = &self.last_block;
        self.head.extend_from_slice(&raw[..raw.len().min(Content::PREVIEW_LEN - self.head.len())]);
        self.line_feeds += memchr::memchr_iter(b'\n', raw).count() as u64;
        self.size += raw.len() as u64;
        segment.packing = Some(packing);
        Ok(())
    }
}
