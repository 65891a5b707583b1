//! Goes through a body block by block. After a fault it goes on at the next valid block.

use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use super::advice::{self, Source};
use super::explain::{self, Search, WrongHash, WrongSize};
use super::flips::{FlipFinder, FlippedByte, Outcome, ServerLog};
use super::header::{Claims, FieldOrder, is_boundary, starts_like_block};
use super::payloads::Payloads;
use super::segment::{Checksum, Kind, Segment};
use super::zeros::{self, Damaged, Place};
use super::{exception, gap};
use crate::clickhouse::Flip;
use crate::clickhouse::block::layout::{COMPRESSED_SIZE_AT, HEADER_LEN, METHOD_AT};
use crate::clickhouse::http::Exception;
use crate::inspect::formats::bytes::{head, is_zeros};
use crate::inspect::formats::file_options::FileOptions;
use crate::inspect::report::words::{self, Excerpt, Grouped};
use crate::inspect::report::{Code, Finding, Findings};

/// Bounds the memory for a body of tiny blocks.
const MAX_SEGMENTS: usize = 4_000_000;
const MAX_RESERVED: usize = 1 << 17;

pub(super) struct Walk<'a> {
    pub body: &'a [u8],
    pub source: Source,
    /// Messages count bytes from the start of the file. Offsets count from that of the body.
    pub place: Place,
    pub segments: Vec<Segment>,
    pub findings: Findings,
    pub payloads: Payloads,
    pub search: Search,
    pub flips: FlipFinder<'a>,
    /// The number of the block at hand.
    pub number: u32,
    /// Where the last zeros that were reported end. That may be in a block still to come.
    zeros_end: usize,
}

impl<'a> Walk<'a> {
    pub fn new(body: &'a [u8], max_output: usize, file: FileOptions<'a>, source: Source) -> Self {
        Self {
            body,
            source,
            place: Place { offset: 0, ends_file: true },
            segments: Vec::new(),
            findings: Findings::default(),
            payloads: Payloads::new(body.len(), max_output),
            search: Search::new(body.len()),
            flips: FlipFinder::new(file),
            number: 1,
            zeros_end: 0,
        }
    }

    pub fn run(&mut self, mut at: usize) {
        // Blocks are mostly of one length, and growing the list of many tiny ones is slow.
        let first = self.body.get(at..).and_then(|rest| Claims::read(rest)?.block(rest));
        let expected = first.map_or(0, |block| (self.body.len() - at) / block.len());
        let _ = self.segments.try_reserve(expected.min(MAX_RESERVED));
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
            self.number = self.number.saturating_add(1);
        }
        if segment.kind == Kind::Block {
            self.payloads.examine(self.body, &mut segment, &mut self.findings);
        }
        let end = segment.range.end;
        self.segments.push(segment);
        end
    }

    fn add(&mut self, code: Code, offset: usize, what: fmt::Arguments<'_>) -> Option<&mut Finding> {
        let number = Grouped(self.number.into());
        self.findings.add(code, offset, format_args!("Block {number} {what}."))
    }

    /// The block at `at`, if its end can be told.
    fn block_at(&mut self, at: usize) -> Option<Segment> {
        let rest = &self.body[at..];
        let claims = Claims::read(rest)?;
        let segment = |len, checksum| Segment::block(at..at + len, &claims, checksum);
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

        // Zeros that start in the header may have shortened the compressed size too.
        let is_wiped = claims.raw_size == 0 && is_zeros(head(&rest[HEADER_LEN..], HEADER_LEN));
        let framed = framed.filter(|_| claims.has_known_method());
        if self.zeros_end > at {
            return self.damaged(at, framed.filter(|_| !is_wiped)?, &claims);
        }
        if let Some((order, claims)) = self.search.wrong_order(rest) {
            return self.with_wrong_order(at, order, claims);
        }
        if let Some((mistake, len)) = self.search.wrong_size(rest, &claims) {
            return Some(self.with_wrong_size(at..at + len, mistake, &claims));
        }
        if let Some(block) = framed.filter(|block| is_zeros(&block[..METHOD_AT])) {
            self.add_wrong_hash(WrongHash::Zero, at);
            return Some(segment(block.len(), Checksum::Wrong));
        }
        match self.flips.in_header(rest) {
            Some(flip) => self.with_flip(at, flip),
            None => self.damaged(at, framed.filter(|_| !is_wiped)?, &claims),
        }
    }

    /// Says what has happened to a block that no writer's mistake explains. Gives `None` if the next
    /// block starts inside it.
    fn damaged(&mut self, at: usize, block: &[u8], claims: &Claims) -> Option<Segment> {
        let (rest, range) = (&self.body[at..], at..at + block.len());
        if !is_boundary(rest, block.len())
            && self.search.next_block(rest).is_some_and(|next| next < block.len())
        {
            return None;
        }
        let mut segment = Segment::block(range.clone(), claims, Checksum::Wrong);
        let damaged = self.as_damaged(range, true);
        let runs = damaged.zero_runs(self.zeros_end);
        let mut outcome = Outcome::Absent;
        if self.zeros_end <= at && !runs.iter().any(|run| damaged.rules_out_a_flip(run)) {
            outcome = self.flips.in_block(block, self.place.offset + at as u64, self.number);
        }
        let cause = match outcome {
            Outcome::Found(flip) => return self.with_flip(at, flip),
            _ if self.add_zeros(&damaged, &runs) => return Some(segment),
            Outcome::Absent => "and no single flipped bit explains that",
            Outcome::Unsearched => "and was not searched for a flipped bit",
            Outcome::TooLong => "and is too long to search for a flipped bit",
        };
        segment.is_unsearched = matches!(outcome, Outcome::Unsearched);
        let how_to_search = advice::how_to_search(self.flips.options.interface);
        let what = format_args!("does not match its checksum, {cause}");
        if let Some(finding) = self.add(Code::ChecksumMismatch, at, what) {
            finding.add_detail(format_args!("{}", ServerLog { block, flip: None }));
            finding.hint = if segment.is_unsearched { how_to_search } else { finding.hint };
        }
        Some(segment)
    }

    fn as_damaged(&self, range: Range<usize>, has_header: bool) -> Damaged<'a> {
        let (place, source, number) = (self.place, self.source, self.number);
        Damaged { body: self.body, range, has_header, number, place, source }
    }

    /// Reports `runs`, and returns whether zeros, these or earlier ones, explain the damage.
    fn add_zeros(&mut self, damaged: &Damaged<'_>, runs: &[Range<usize>]) -> bool {
        for run in runs {
            match self.findings.is_full(Code::ZeroFill) {
                true => self.findings.count_unlisted(Code::ZeroFill, 1),
                false => self.findings.push(zeros::finding_in(damaged, run)),
            }
            self.zeros_end = run.end;
        }
        self.zeros_end > damaged.range.start
    }

    /// Reports the zeros in bytes that are no block, and returns whether there are any.
    pub fn add_zeros_outside_blocks(&mut self, range: Range<usize>) -> bool {
        let damaged = self.as_damaged(range, false);
        self.add_zeros(&damaged, &damaged.zero_runs(self.zeros_end))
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
        crate::sort::sort_by_key(&mut fields, |&(place, _)| place);
        let [first, second, third] = fields.map(|(_, name)| name);
        let what = format_args!("has its header in the wrong order: {first}, {second}, {third}");
        self.add(Code::FieldOrder, at + METHOD_AT, what);
        let checksum =
            if explain::is_correct(block) { Checksum::Correct } else { Checksum::Explained };
        Some(Segment { order, ..Segment::block(at..at + block.len(), &claims, checksum) })
    }

    fn with_flip(&mut self, at: usize, flip: Flip) -> Option<Segment> {
        let rest = &self.body[at..];
        let offset = self.place.offset + (at + flip.byte) as u64;
        let byte = FlippedByte { offset, found: rest[flip.byte], bit: flip.bit };
        let as_read = Claims::read(rest)?.block(rest);
        let added =
            self.add(Code::BitFlip, at + flip.byte, format_args!("has one flipped bit: {byte}"));
        if let Some((finding, block)) = added.zip(as_read) {
            finding.add_detail(format_args!("{}", ServerLog { block, flip: Some(flip) }));
        }
        let mut header: [u8; HEADER_LEN] = *rest.first_chunk()?;
        if flip.byte < HEADER_LEN {
            flip.apply(&mut header);
        }
        let range = at..at + flip.block_len;
        let segment = Segment::block(range, &Claims::read(&header)?, Checksum::Explained);
        Some(Segment { flipped_bit: Some(flip.byte as u64 * 8 + u64::from(flip.bit)), ..segment })
    }

    fn add_wrong_hash(&mut self, mistake: WrongHash, at: usize) {
        let (code, what, hint) = mistake.wording();
        if let Some((finding, hint)) = self.add(code, at, format_args!("{what}")).zip(hint) {
            finding.hint = hint;
        }
    }

    fn with_wrong_size(
        &mut self,
        range: Range<usize>,
        mistake: WrongSize,
        claims: &Claims,
    ) -> Segment {
        let (code, how, hint) = mistake.wording();
        let found = Grouped(claims.compressed_size.into());
        let expected = Grouped((range.len() - METHOD_AT) as u64);
        let what = format_args!("has a compressed size that {how}: {found}, not {expected}");
        if let Some((finding, hint)) =
            self.add(code, range.start + COMPRESSED_SIZE_AT, what).zip(hint)
        {
            finding.hint = hint;
        }
        let hash = explain::wrong_hash(&self.body[range.clone()]);
        let checksum = match hash.inspect(|&it| self.add_wrong_hash(it, range.start)) {
            None => Checksum::Correct,
            Some(WrongHash::Zero) => Checksum::Wrong,
            Some(_) => Checksum::Explained,
        };
        let mut segment = Segment::block(range, claims, checksum);
        if mistake == WrongSize::BigEndian {
            segment.raw_len = segment.raw_len.swap_bytes();
        }
        segment
    }

    /// Accounts for the bytes from `at` to the next good block or the end.
    fn no_block_at(&mut self, at: usize) -> Segment {
        let rest = &self.body[at..];
        let next = self.search.next_block(rest);
        let bytes = &rest[..next.unwrap_or(rest.len())];
        let is_last = next.is_none() && self.place.ends_file;
        let range = at..at + bytes.len();
        if let Some(found) = (self.source != Source::Disk).then(|| Exception::find(bytes)).flatten()
        {
            self.findings.push(exception::finding(&found, at + found.start));
            return Segment::other(Kind::Exception, range);
        }

        let has_header =
            starts_like_block(bytes) && Claims::read(bytes).is_some_and(|it| it.raw_size > 0);
        let damaged = self.as_damaged(range.clone(), has_header);
        if self.add_zeros(&damaged, &damaged.zero_runs(self.zeros_end)) && !has_header {
            return Segment::other(
                if is_zeros(bytes) { Kind::Zeroed } else { Kind::CutBlock },
                range,
            );
        }
        // A transfer that is cut leaves part of a block at the end, not a byte or two in between.
        if gap::could_start_block(bytes) && (is_last || bytes.len() >= 4) {
            gap::describe_cut_block(bytes, &mut |code, what| {
                self.add(code, at, what);
            });
            return Segment::other(Kind::CutBlock, range);
        }
        let (code, place) = match is_last {
            _ if self.segments.is_empty() && self.place.offset == 0 => {
                (Code::Corrupt, "starts with")
            }
            // Nothing puts bytes between the blocks of a file, so a header was overwritten.
            false if self.source == Source::Disk => (Code::Corrupt, "has, between two blocks,"),
            false => (Code::TrailingBytes, "has, between two blocks,"),
            true => (Code::TrailingBytes, "ends with"),
        };
        let (noun, len, excerpt) = (self.source.noun(), words::bytes(bytes.len()), Excerpt(bytes));
        let message = format_args!("The {noun} {place} {len} outside any block: {excerpt}.");
        self.findings.add(code, at, message);
        Segment::other(Kind::Stray, range)
    }
}
