//! Flips back the bits that the walk has found.

use alloc::format;
use alloc::vec::Vec;

use super::segment::{Checksum, Kind, Segment};
use crate::inspect::report::words::Count;
use crate::inspect::report::{Code, Finding, FlippedBit, Repair};
use crate::{Result, buffer};

/// The flipped bits of `segments`, in a body that starts at `offset` in its file.
pub(super) fn flipped_bits(segments: &[Segment], offset: u64) -> Vec<FlippedBit> {
    let place = |segment: &Segment| {
        let bit = segment.flipped_bit?;
        let offset = offset + segment.range.start as u64 + bit / 8;
        Some(FlippedBit { offset, bit: bit as u8 % 8 })
    };
    segments.iter().filter_map(place).collect()
}

pub(super) fn is_whole_once_mended(segments: &[Segment]) -> bool {
    segments.iter().all(|segment| match segment.kind {
        _ if segment.flipped_bit.is_some() => true,
        Kind::Block => segment.checksum == Checksum::Correct,
        _ => !segment.is_faulty,
    })
}

/// Mends `body`, which has these `segments` and `findings`.
pub fn repair(body: &[u8], segments: &[Segment], findings: &[Finding]) -> Result<Repair> {
    let flips = flipped_bits(segments, 0);
    let stays = |finding: &&Finding| finding.is_error() && finding.code != Code::BitFlip;
    let broken: Vec<Finding> = findings.iter().filter(stays).cloned().collect();
    let is_cut = broken.iter().any(|finding| finding.code == Code::Truncated);
    let mut bytes = None;
    if !flips.is_empty() && !is_cut && is_whole_once_mended(segments) {
        let mended = bytes.insert(Vec::new());
        buffer::extend(mended, body)?;
        flips.iter().for_each(|flip| mended[flip.offset as usize] ^= 1 << flip.bit);
    }

    let count = Count(flips.len() as u64, "flipped bit");
    let outcome = match bytes {
        Some(_) => format!("With {count} mended, every checksum matches."),
        None if broken.is_empty() => "There is nothing to mend.".into(),
        None if flips.is_empty() => "It cannot be mended, because no flipped bit was found.".into(),
        None => format!("It cannot be mended, because it has more damage than {count}."),
    };
    let message = match broken.first() {
        Some(first) if first.code != Code::ServerException => {
            format!("{outcome} This stays broken: {}", first.headline())
        }
        _ => outcome,
    };
    Ok(Repair { bytes, flips, broken, message })
}
