//! The content of a body whose blocks have been examined: its bytes, and its holes.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::part::{Checksum, Failure, Kind, Part};
use crate::clickhouse::block::layout::HEADER_LEN;
use crate::inspect::report::words::{self, Grouped};
use crate::inspect::report::{Hole, HoleKind};
use crate::{Error, ErrorCode, Result};

/// Past this many holes, one last entry stands for the rest of the content.
const MAX_HOLES: usize = 1_000;

/// Appends the content of `part`, if the walk could decode it.
pub(super) fn append_content(body: &[u8], part: &Part, out: &mut Vec<u8>) -> Result<()> {
    let Some(packing) = part.packing else { return Ok(()) };
    part.decode(body, packing, out).map_err(|failure| match failure {
        Failure::Fault(fault) => fault.at(part.range.start as u64),
        Failure::OutOfMemory => Error::new(ErrorCode::LimitExceeded, "out of memory for a block"),
    })
}

/// Appends about a mebibyte of content from the part at `cursor` on, and says where to go on.
pub fn read_content(
    body: &[u8],
    parts: &[Part],
    cursor: usize,
    out: &mut Vec<u8>,
) -> Result<Option<usize>> {
    const BATCH_LEN: usize = 1 << 20;
    let enough = out.len() + BATCH_LEN;
    for (index, part) in parts.iter().enumerate().skip(cursor) {
        if out.len() >= enough {
            return Ok(Some(index));
        }
        append_content(body, part, out)?;
    }
    Ok(None)
}

fn hole_kind(part: &Part) -> Option<HoleKind> {
    match part.kind {
        Kind::Block if part.packing.is_some() => {
            (part.checksum == Checksum::Wrong).then_some(HoleKind::Unverified)
        }
        Kind::Block if part.raw_len > 0 => Some(HoleKind::Missing),
        Kind::CutBlock => Some(HoleKind::Missing),
        // So many stray bytes may be a block whose header was destroyed.
        Kind::Stray if part.range.len() > HEADER_LEN => Some(HoleKind::Missing),
        _ => None,
    }
}

/// One hole for each run of parts whose content is missing, or is unverified.
pub(super) fn holes(parts: &[Part]) -> Vec<Hole> {
    let size = |parts: &[Part]| parts.iter().map(Part::decoded_len).sum::<u64>();
    let (mut holes, mut offset) = (Vec::new(), 0);
    let mut runs = parts.chunk_by(|one, next| hole_kind(one) == hole_kind(next));
    while let Some(run) = runs.next() {
        let range = [offset, offset + size(run)];
        offset = range[1];
        let Some(kind) = hole_kind(&run[0]) else { continue };
        if holes.len() == MAX_HOLES {
            let is_missing = |run: &[Part]| hole_kind(&run[0]) == Some(HoleKind::Missing);
            let kind = if runs.any(is_missing) { HoleKind::Missing } else { kind };
            let message = format!("There are more holes from byte {} on.", Grouped(range[0]));
            holes.push(Hole { kind, blocks: None, range: [range[0], size(parts)], message });
            break;
        }
        let mut numbers =
            run.iter().map(|part| u64::from(part.number)).filter(|&number| number > 0);
        let blocks = numbers.next().map(|first| [first, numbers.next_back().unwrap_or(first)]);
        holes.push(Hole { kind, blocks, range, message: describe(run, kind, blocks, range) });
    }
    holes
}

fn describe(run: &[Part], kind: HoleKind, blocks: Option<[u64; 2]>, range: [u64; 2]) -> String {
    let subject = match blocks {
        Some([first, last]) if first == last => format!("Block {} is", Grouped(first)),
        Some([first, last]) => format!("Blocks {} to {} are", Grouped(first), Grouped(last)),
        None => {
            let len = words::bytes(run.iter().map(|part| part.range.len()).sum());
            format!("Whatever the {len} outside any block held is")
        }
    };
    let [start, end] = range.map(Grouped);
    match kind {
        HoleKind::Missing => format!("{subject} missing at byte {start} of the content."),
        HoleKind::Unverified => {
            format!("{subject} unverified: bytes {start} to {end} of the content may be wrong.")
        }
    }
}
