//! Finds the zeros that have taken the place of data.
//!
//! Only bytes that no checksum vouches for are searched, but there a run of zeros may still be
//! data. How much a run proves depends on where it lies:
//!
//! - No header is all zeros, so a run across one is damage.
//! - LZ4 and ZSTD leave no long runs, so one that is as long as a sector is damage.
//! - A payload of another method may hold any run. Such a one must begin and end as a page does.

use alloc::format;
use alloc::vec::Vec;
use core::ops::Range;

use super::advice::Source;
use super::flips::ServerLog;
use super::header::Claims;
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::layout::{Block, HEADER_LEN, METHOD_AT};
use crate::inspect::formats::bytes::{is_zeros, span};
use crate::inspect::report::words::{Count, Grouped};
use crate::inspect::report::{Code, Finding};

pub(super) const SECTOR_LEN: usize = 512;
const PAGE_LEN: usize = 4096;
/// The data beside a zeroed page may have fewer than this many zeros of its own.
const SLACK: usize = 16;

/// Where a body lies in its file.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub offset: u64,
    pub ends_file: bool,
}

/// Bytes that no checksum vouches for.
pub(super) struct Damaged<'a> {
    pub body: &'a [u8],
    pub range: Range<usize>,
    /// Whether they start with a header that can be believed.
    pub has_header: bool,
    /// The number of the block that starts there.
    pub number: u32,
    pub place: Place,
    pub source: Source,
}

impl Damaged<'_> {
    /// Whether the last codec that the writer applied leaves no long runs.
    fn is_compressed(&self) -> bool {
        let bytes = &self.body[self.range.clone()];
        let last_method = match bytes.get(METHOD_AT..) {
            Some([method, ..]) if *method != Codec::Multiple as u8 => Some(method),
            _ => {
                bytes.get(HEADER_LEN).and_then(|&count| bytes.get(HEADER_LEN + usize::from(count)))
            }
        };
        let codec = last_method.and_then(|&method| Codec::from_byte(method));
        self.has_header && matches!(codec, Some(Codec::Lz4 | Codec::Zstd))
    }

    /// The runs of zeros that are damage and start at `from` or later. The last may reach into the
    /// blocks that follow.
    pub fn zero_runs(&self, from: usize) -> Vec<Range<usize>> {
        let (mut runs, mut at, end) = (Vec::new(), from.max(self.range.start), self.range.end);
        while let Some(gap) = self.body.get(at..end).and_then(|rest| memchr::memchr(0, rest)) {
            let start = at + gap;
            at = start + span(&self.body[start..], |next| next == 0);
            if at > end
                && Block::parse(&self.body[end..]).is_ok_and(|it| it.verify_checksum().is_ok())
            {
                at = end;
            }
            if self.is_damage(&(start..at)) {
                runs.push(self.without_neighbours(start..at));
            }
        }
        runs
    }

    fn is_damage(&self, run: &Range<usize>) -> bool {
        let is_tail = self.is_at_end(run.end);
        if !self.has_header && run.start <= self.range.start + HEADER_LEN {
            // A few zeros after a body may be padding, but a server writes none to a file.
            let is_whole = run.end == self.range.end && run.start <= self.range.start + METHOD_AT;
            return run.len() >= SECTOR_LEN
                || self.source == Source::Disk && (is_whole || run.len() >= 2 * SLACK);
        }
        if run.end > self.range.end + METHOD_AT {
            return run.len() >= 2 * SLACK;
        }
        if self.is_compressed() {
            return run.len() >= if is_tail { 2 * SLACK } else { SECTOR_LEN };
        }
        let (lead, overhang) = self.beyond_boundaries(run, PAGE_LEN);
        lead < SLACK && (is_tail || overhang < SLACK) && run.len() >= SECTOR_LEN
    }

    /// Whether `run` is so surely damage that the search for a flipped bit can be spared.
    pub fn rules_out_a_flip(&self, run: &Range<usize>) -> bool {
        self.is_compressed() && run.len() >= PAGE_LEN || run.end > self.range.end + METHOD_AT
    }

    fn is_at_end(&self, at: usize) -> bool {
        self.place.ends_file && at == self.body.len()
    }

    /// How far `run` starts before a multiple of `unit` in the file, and how far it ends after one.
    fn beyond_boundaries(&self, run: &Range<usize>, unit: usize) -> (usize, usize) {
        let past = |at: usize| ((self.place.offset + at as u64) % unit as u64) as usize;
        ((unit - past(run.start)) % unit, past(run.end))
    }

    /// Narrows a run to whole sectors, if only a few zeros of the data stand beside them.
    fn without_neighbours(&self, run: Range<usize>) -> Range<usize> {
        let (lead, overhang) = self.beyond_boundaries(&run, SECTOR_LEN);
        let overhang = if self.is_at_end(run.end) { 0 } else { overhang };
        let is_whole_block = run.start == self.range.start && lead > 0;
        if lead >= SLACK || overhang >= SLACK || is_whole_block || run.len() < SECTOR_LEN {
            return run;
        }
        run.start + lead..run.end - overhang
    }
}

/// The finding for one of the runs of `damaged`, with the blocks that it has hit.
pub(super) fn finding_in(damaged: &Damaged<'_>, run: &Range<usize>) -> Finding {
    let Damaged { body, range, number, place, .. } = damaged;
    let [before, this, next] = [0, 1, 2].map(|more| Grouped(u64::from(*number) + more - 1));
    let bytes = &body[range.clone()];
    // Blocks whose headers are gone cannot be counted, but a file's blocks are of like lengths.
    let blocks = match run.end.saturating_sub(range.end) {
        0 if damaged.has_header => format!(", in block {this}"),
        0 if !is_zeros(bytes) => format!(", where block {this} has its header"),
        0 if *number > 1 => format!(", after block {before}"),
        0 => ", before the first block".into(),
        beyond if beyond <= range.len() => format!(", in blocks {this} and {next}"),
        _ => format!(", in block {this} and an unknown number after it"),
    };
    let in_file = place.offset + run.start as u64..place.offset + run.end as u64;
    let mut finding = finding(in_file, damaged.is_at_end(run.end), &blocks);
    if let Some(block) =
        Claims::read(bytes).and_then(|it| it.block(bytes)).filter(|_| damaged.has_header)
    {
        finding.add_detail(format_args!("{}", ServerLog { block, flip: None }));
    }
    Finding { offset: Some(run.start as u64), ..finding }
}

/// The finding for zeros at `range` in a file of `file_len` bytes, whose blocks are not known.
pub fn zero_fill(range: Range<u64>, file_len: u64) -> Finding {
    Finding { offset: Some(range.start), ..finding(range.clone(), range.end == file_len, "") }
}

fn finding(range: Range<u64>, is_tail: bool, blocks: &str) -> Finding {
    let (len, start) = (Count(range.end - range.start, "byte"), Grouped(range.start));
    let message = match (range.start, is_tail) {
        (0, true) => format!("It is zeros throughout: {len}."),
        (_, true) => format!("Zeros fill the last {len}, from byte {start}{blocks}."),
        (_, false) => format!("Zeros fill {len} from byte {start}{blocks}."),
    };
    Finding::new(Code::ZeroFill, None, format_args!("{message}"))
}
