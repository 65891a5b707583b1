//! The content of a body whose blocks have been examined: its bytes, and its holes.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::segment::{Checksum, Failure, Kind, Segment};
use crate::clickhouse::block::layout::HEADER_LEN;
use crate::inspect::report::words::{self, Grouped};
use crate::inspect::report::{Hole, HoleKind};
use crate::{Error, ErrorCode, Result};

/// Past this many holes, one last entry stands for the rest of the content.
const MAX_HOLES: usize = 1_000;

/// Appends the content of `segment`, if the walk could decode it.
pub(super) fn append_content(body: &[u8], segment: &Segment, out: &mut Vec<u8>) -> Result<()> {
    let Some(packing) = segment.packing else { return Ok(()) };
    segment.decode(body, packing, out).map_err(|failure| match failure {
        Failure::Fault(fault) => fault.at(segment.range.start as u64),
        Failure::OutOfMemory => Error::new(ErrorCode::LimitExceeded, "out of memory for a block"),
    })
}

/// Appends about a mebibyte of content from the segment at `cursor` on, and says where to go on.
pub fn read_content(
    body: &[u8],
    segments: &[Segment],
    cursor: usize,
    out: &mut Vec<u8>,
) -> Result<Option<usize>> {
    const BATCH_LEN: usize = 1 << 20;
    let enough = out.len() + BATCH_LEN;
    for (index, segment) in segments.iter().enumerate().skip(cursor) {
        if out.len() >= enough {
            return Ok(Some(index));
        }
        append_content(body, segment, out)?;
    }
    Ok(None)
}

fn hole_kind(segment: &Segment) -> Option<HoleKind> {
    match segment.kind {
        Kind::Block if segment.packing.is_some() => {
            (segment.checksum == Checksum::Wrong).then_some(HoleKind::Unverified)
        }
        Kind::Block if segment.raw_len > 0 => Some(HoleKind::Missing),
        Kind::CutBlock | Kind::Zeroed => Some(HoleKind::Missing),
        // So many stray bytes may be a block whose header was destroyed.
        Kind::Stray if segment.range.len() > HEADER_LEN => Some(HoleKind::Missing),
        _ => None,
    }
}

/// One hole for each run of segments whose content is missing, or is unverified.
pub(super) fn holes(segments: &[Segment]) -> Vec<Hole> {
    if segments.iter().all(|segment| !segment.is_faulty && segment.packing.is_some()) {
        return Vec::new();
    }
    let size = |segments: &[Segment]| segments.iter().map(Segment::decoded_len).sum::<u64>();
    let (mut holes, mut offset) = (Vec::new(), 0);
    let mut runs = segments.chunk_by(|one, next| hole_kind(one) == hole_kind(next));
    while let Some(run) = runs.next() {
        let range = [offset, offset + size(run)];
        offset = range[1];
        let Some(kind) = hole_kind(&run[0]) else { continue };
        if holes.len() == MAX_HOLES {
            let is_missing = |run: &[Segment]| hole_kind(&run[0]) == Some(HoleKind::Missing);
            let kind = if runs.any(is_missing) { HoleKind::Missing } else { kind };
            let message = format!("There are more holes from byte {} on.", Grouped(range[0]));
            holes.push(Hole { kind, blocks: None, range: [range[0], size(segments)], message });
            break;
        }
        let mut numbers =
            run.iter().map(|segment| u64::from(segment.number)).filter(|&number| number > 0);
        let blocks = numbers.next().map(|first| [first, numbers.next_back().unwrap_or(first)]);
        holes.push(Hole { kind, blocks, range, message: describe(run, kind, blocks, range) });
    }
    holes
}

fn describe(run: &[Segment], kind: HoleKind, blocks: Option<[u64; 2]>, range: [u64; 2]) -> String {
    let subject = match blocks {
        Some([first, last]) if first == last => format!("Block {} is", Grouped(first)),
        Some([first, last]) => format!("Blocks {} to {} are", Grouped(first), Grouped(last)),
        None => {
            let len = words::bytes(run.iter().map(|segment| segment.range.len()).sum());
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
