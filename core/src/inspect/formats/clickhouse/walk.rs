//! Goes through a body block by block. After a fault it goes on at the next valid block.

use alloc::vec::Vec;
use core::fmt;

use super::exception;
use super::explain::{self, MAX_FLIP_SEARCH, Search, WrongHash, WrongSize};
use super::header::{Claims, FieldOrder, is_boundary, is_known_method};
use super::payloads::Payloads;
use super::segment::{Checksum, Kind, Segment};
use crate::clickhouse::block::layout::{Block, COMPRESSED_SIZE_AT, HEADER_LEN, METHOD_AT};
use crate::clickhouse::http::Exception;
use crate::inspect::formats::bytes::is_binary;
use crate::inspect::report::words::{self, Excerpt, Grouped};
use crate::inspect::report::{Code, Finding, Findings};

/// Bounds the memory for a body of tiny blocks.
const MAX_SEGMENTS: usize = 4_000_000;

pub(super) struct Walk<'a> {
    pub body: &'a [u8],
    pub segments: Vec<Segment>,
    pub findings: Findings,
    pub payloads: Payloads,
    pub search: Search,
    /// The number of the block at hand.
    number: u32,
}

impl<'a> Walk<'a> {
    pub fn new(body: &'a [u8], max_output: usize) -> Self {
        let (segments, findings) = Default::default();
        let (payloads, search) = (Payloads::new(body.len(), max_output), Search::new(body.len()));
        Self { body, segments, findings, payloads, search, number: 1 }
    }

    pub fn run(&mut self, mut at: usize) {
        while at < self.body.len() {
            at = self.step(at);
        }
    }

    /// Adds the segment that starts at `at`, and returns where it ends.
    pub fn step(&mut self, at: usize) -> usize {
        let mut segment = if self.segments.len() >= MAX_SEGMENTS {
            let count = Grouped(MAX_SEGMENTS as u64);
            let message = format_args!("The body goes on after {count} blocks, unexamined.");
            let finding = Finding::new(Code::LimitExceeded, Some(at), message);
            self.findings.push(finding.with_hint("Write larger blocks: 1 MiB is usual."));
            Segment::other(Kind::Stray, at..self.body.len())
        } else {
            self.block_at(at).unwrap_or_else(|| self.no_block_at(at))
        };
        if matches!(segment.kind, Kind::Block | Kind::CutBlock) {
            segment.number = self.number;
            self.number += 1;
        }
        if segment.kind == Kind::Block {
            self.payloads.examine(self.body, &mut segment, &mut self.findings);
        }
        let end = segment.range.end;
        self.segments.push(segment);
        end
    }

    fn add(&mut self, code: Code, offset: usize, what: fmt::Arguments<'_>) -> Option<&mut Finding> {
        self.findings.add(
            code,
            offset,
            format_args!("Block {} {what}.", Grouped(self.number.into())),
        )
    }

    /// The block at `at`, if its end can be told.
    fn block_at(&mut self, at: usize) -> Option<Segment> {
        let rest = &self.body[at..];
        let claims = Claims::read(rest)?;
        let segment = |len, checksum| Segment {
            raw_len: claims.raw_size,
            method: claims.method,
            checksum,
            ..Segment::other(Kind::Block, at..at + len)
        };
        let framed = claims.block(rest);

        if let Some(block) = framed {
            if explain::is_correct(block) {
                return Some(Segment {
                    is_faulty: false,
                    ..segment(block.len(), Checksum::Correct)
                });
            }
            let mistake = explain::wrong_hash(block);
            if let Some(mistake) = mistake.filter(|&mistake| mistake != WrongHash::Zero) {
                self.add_wrong_hash(mistake, at);
                return Some(segment(block.len(), Checksum::Explained));
            }
            self.search.waste(block.len());
        }

        if let Some((order, claims)) = self.search.wrong_order(rest) {
            return self.with_wrong_order(at, order, claims);
        }
        if let Some((mistake, len)) = self.search.wrong_size(rest, &claims) {
            self.add_wrong_size(mistake, at, &claims, len);
            let hash = explain::wrong_hash(&rest[..len]).inspect(|&it| self.add_wrong_hash(it, at));
            let checksum = match hash {
                None => Checksum::Correct,
                Some(WrongHash::Zero) => Checksum::Wrong,
                Some(_) => Checksum::Explained,
            };
            let mut segment = segment(len, checksum);
            if mistake == WrongSize::BigEndian {
                segment.raw_len = segment.raw_len.swap_bytes();
            }
            return Some(segment);
        }
        let framed = framed.filter(|_| claims.has_known_method());
        if let Some(block) = framed.filter(|block| block[..METHOD_AT] == [0; METHOD_AT]) {
            self.add_wrong_hash(WrongHash::Zero, at);
            return Some(segment(block.len(), Checksum::Wrong));
        }
        if let Some((bit, header)) = self.search.flip_in_header(rest) {
            let (method, raw_len) = (header.method as u8, header.raw_len as u32);
            let repaired =
                Segment { method, raw_len, ..segment(header.block_len(), Checksum::Wrong) };
            return Some(self.with_flip(repaired, bit));
        }
        let block = framed?;
        if let Some(bit) = self.search.flip_elsewhere(block) {
            return Some(self.with_flip(segment(block.len(), Checksum::Wrong), bit));
        }
        self.unexplained(at, block).then(|| segment(block.len(), Checksum::Wrong))
    }

    /// Reports a bad checksum, unless the next block starts inside this one.
    fn unexplained(&mut self, at: usize, block: &[u8]) -> bool {
        let rest = &self.body[at..];
        if !is_boundary(rest, block.len())
            && self.search.next_block(rest).is_some_and(|next| next < block.len())
        {
            return false;
        }
        let cause = match block.len() {
            ..=MAX_FLIP_SEARCH => "for no reason that was found",
            _ => "and is too long to search for a flipped bit",
        };
        self.add(Code::ChecksumMismatch, at, format_args!("does not match its checksum, {cause}"));
        true
    }

    fn with_wrong_order(
        &mut self,
        at: usize,
        order: FieldOrder,
        claims: Claims,
    ) -> Option<Segment> {
        let block = claims.block(&self.body[at..])?;
        let mut fields = [
            (order.method, "method"),
            (order.compressed_size, "compressed size"),
            (order.raw_size, "raw size"),
        ];
        fields.sort_unstable();
        let [first, second, third] = fields.map(|(_, name)| name);
        let what = format_args!("has its header in the wrong order: {first}, {second}, {third}");
        self.add(Code::FieldOrder, at + METHOD_AT, what);
        let checksum =
            if explain::is_correct(block) { Checksum::Correct } else { Checksum::Explained };
        let segment = Segment::other(Kind::Block, at..at + block.len());
        Some(Segment {
            raw_len: claims.raw_size,
            method: claims.method,
            order,
            checksum,
            ..segment
        })
    }

    fn with_flip(&mut self, segment: Segment, bit: u32) -> Segment {
        let (offset, index) = (segment.range.start + bit as usize / 8, bit % 8);
        let (found, byte) = (self.body[offset], Grouped(offset as u64));
        let meant = found ^ 1 << index;
        let what =
            format_args!("has one flipped bit: byte {byte} is {found:#04x}, not {meant:#04x}");
        self.add(Code::BitFlip, offset, what);
        Segment { flipped_bit: Some(bit), checksum: Checksum::Explained, ..segment }
    }

    fn add_wrong_hash(&mut self, mistake: WrongHash, at: usize) {
        let (code, what) = match mistake {
            WrongHash::Zero => (Code::ZeroChecksum, "has zeros in place of a checksum"),
            WrongHash::HalvesSwapped => {
                (Code::HalvesSwapped, "has the two halves of its checksum swapped")
            }
            WrongHash::BigEndian => (Code::HalvesSwapped, "has its checksum in big-endian order"),
            WrongHash::Cityhash11 => (Code::Cityhash11, "has a checksum from CityHash 1.1"),
            WrongHash::OfPayloadOnly => {
                (Code::ChecksumMismatch, "has the checksum of its payload alone")
            }
        };
        let added = self.add(code, at, format_args!("{what}"));
        if let Some(finding) = added.filter(|_| mistake == WrongHash::OfPayloadOnly) {
            finding.hint = "Hash the method byte and both sizes together with the payload.";
        }
    }

    fn add_wrong_size(&mut self, mistake: WrongSize, at: usize, claims: &Claims, len: usize) {
        let (code, how) = match mistake {
            WrongSize::ExcludesHeader => {
                (Code::SizeExcludesHeader, "leaves out the 9 header bytes")
            }
            WrongSize::IncludesChecksum => (Code::LengthMismatch, "counts the checksum too"),
            WrongSize::BigEndian => (Code::BigEndianLength, "is big-endian"),
        };
        let found = Grouped(claims.compressed_size.into());
        let expected = Grouped((len - METHOD_AT) as u64);
        let what = format_args!("has a compressed size that {how}: {found}, not {expected}");
        let added = self.add(code, at + COMPRESSED_SIZE_AT, what);
        if let Some(finding) = added.filter(|_| mistake == WrongSize::IncludesChecksum) {
            finding.hint = "The compressed size is the payload's length plus 9.";
        }
    }

    /// Accounts for the bytes from `at` to the next good block or the end.
    fn no_block_at(&mut self, at: usize) -> Segment {
        let rest = &self.body[at..];
        let next = self.search.next_block(rest);
        let bytes = &rest[..next.unwrap_or(rest.len())];
        let segment = |kind| Segment::other(kind, at..at + bytes.len());
        let (len, excerpt) = (words::bytes(bytes.len()), Excerpt(bytes));
        if let Some(exception) = Exception::find(bytes) {
            self.findings.push(exception::finding(&exception, at + exception.start));
            return segment(Kind::Exception);
        }
        // A transfer that is cut leaves part of a block at the end, not a byte or two in between.
        if !could_start_block(bytes) || next.is_some() && bytes.len() < 4 {
            let (code, place) = match next {
                _ if self.segments.is_empty() => (Code::Corrupt, "starts with"),
                Some(_) => (Code::TrailingBytes, "has, between two blocks,"),
                None => (Code::TrailingBytes, "ends with"),
            };
            let message = format_args!("The body {place} {len} outside any block: {excerpt}.");
            self.findings.add(code, at, message);
            return segment(Kind::Stray);
        }
        match Block::parse(bytes).err() {
            Some(fault) if fault.code() != crate::ErrorCode::Truncated && !is_column(bytes) => {
                self.add(fault.code().into(), at, format_args!("has a bad header: {fault}"));
            }
            _ => {
                let claimed = Claims::read(bytes).map(|claims| claims.compressed_size);
                let (needed, whole) = match claimed {
                    Some(size) => (u64::from(size) + METHOD_AT as u64, "it declares"),
                    None => (HEADER_LEN as u64, "its header needs"),
                };
                let what = format_args!(
                    "is cut short: {whole} {} bytes and has {}",
                    Grouped(needed),
                    Grouped(len.0)
                );
                self.add(Code::Truncated, at, what);
            }
        }
        segment(Kind::CutBlock)
    }
}

fn is_column(bytes: &[u8]) -> bool {
    crate::clickhouse::block::method::column_codec_name(bytes[METHOD_AT]).is_some()
}

/// A checksum looks like noise, whereas stray bytes are blanks, zeros or text.
fn could_start_block(bytes: &[u8]) -> bool {
    match bytes.get(METHOD_AT) {
        Some(&method) => is_known_method(method),
        None if bytes.len() < 4 => !bytes.iter().all(|next| b"\0\t\n\r ;".contains(next)),
        None => !bytes.iter().all(|&next| next == 0 || next.is_ascii() && !is_binary(next)),
    }
}
