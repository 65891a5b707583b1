//! Decodes each payload to judge it, and keeps only the two ends of the content.

use alloc::vec::Vec;
use core::fmt;

use super::exception::USUAL_LEN;
use super::segment::{Checksum, Failure, Packing, Segment};
use crate::buffer;
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::layout::{HEADER_LEN, MAX_SIZE, RAW_SIZE_AT};
use crate::inspect::formats::bytes::head;
use crate::inspect::report::words::{self, Grouped};
use crate::inspect::report::{Code, Findings};

/// Past `max_output` in all, decoding goes on only as far as this many times the body.
const MAX_TOTAL_RATIO: u64 = 64;
/// A larger buffer is freed between blocks.
const MAX_SPARE_LEN: usize = 16 << 20;
/// So much of the start of the content is kept, so that the rows in it need no second decoding.
pub(super) const HEAD_LEN: usize = 1 << 20;

/// Small blocks are decoded one after the other into a batch, which is then looked at as one.
pub(super) struct Payloads {
    pub head: Vec<u8>,
    /// The batch that is being filled. After [`Self::finish`], the end of the content.
    pub tail: Vec<u8>,
    previous_batch: Vec<u8>,
    pub size: u64,
    /// Counted while each batch is in the cache, so that rows of text need no second pass.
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
            tail: Vec::new(),
            previous_batch: Vec::new(),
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
        if self.tail.len() >= USUAL_LEN {
            self.take_in_batch();
            core::mem::swap(&mut self.tail, &mut self.previous_batch);
            self.tail.clear();
            if self.tail.capacity() > MAX_SPARE_LEN {
                self.tail = Vec::new();
            }
        }
        let len = self.tail.len();
        if len > 0 && self.tail.capacity() < USUAL_LEN {
            let _ = self.tail.try_reserve(USUAL_LEN);
        }
        segment.decode(body, packing, &mut self.tail).inspect_err(|_| self.tail.truncate(len))?;
        segment.packing = Some(packing);
        Ok(())
    }

    fn take_in_batch(&mut self) {
        self.head.extend_from_slice(head(&self.tail, HEAD_LEN - self.head.len()));
        self.line_feeds += memchr::memchr_iter(b'\n', &self.tail).count() as u64;
        self.size += self.tail.len() as u64;
    }

    /// Takes in the last batch. `tail` then holds whole blocks, and enough for a usual exception.
    pub fn finish(&mut self) {
        self.take_in_batch();
        if self.tail.len() < USUAL_LEN
            && buffer::extend(&mut self.previous_batch, &self.tail).is_ok()
        {
            self.tail = core::mem::take(&mut self.previous_batch);
        }
    }
}
