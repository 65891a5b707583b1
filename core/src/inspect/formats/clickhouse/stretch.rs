//! Diagnoses a damaged stretch of a file that is too long to hold in memory.
//!
//! The check of a part streams its files, and hands over the bytes between two valid blocks. They
//! take the same walk as a single file does, so the findings are the same.

use alloc::vec::Vec;

use super::advice::Source;
use super::repair;
use super::walk::Walk;
use super::zeros::Place;
use crate::inspect::formats::file_options::FileOptions;
use crate::inspect::report::{Finding, FlippedBit};
use crate::{DEFAULT_MAX_OUTPUT, Error, ErrorCode, Result};

/// The bytes from the start of a damaged block to the next valid one, or to the end of the file.
pub struct Stretch<'a> {
    pub bytes: &'a [u8],
    /// Where they start in the file.
    pub offset: u64,
    /// The number of the first block, counted from 1.
    pub first_block: u32,
    pub ends_file: bool,
}

pub struct Diagnosis {
    /// Their offsets count in the file, and their advice is about files on disk.
    pub findings: Vec<Finding>,
    /// How many blocks were told apart.
    pub blocks: u32,
    pub flips: Vec<FlippedBit>,
}

/// Says what is wrong with `stretch`.
///
/// # Errors
///
/// `CANCELLED` if `file.on_progress` stops a deep search.
pub fn diagnose(stretch: &Stretch<'_>, file: &FileOptions<'_>) -> Result<Diagnosis> {
    let &Stretch { bytes, offset, first_block, ends_file } = stretch;
    let mut walk = Walk::new(bytes, DEFAULT_MAX_OUTPUT, *file, Source::Disk);
    (walk.place, walk.number) = (Place { offset, ends_file }, first_block);
    walk.run(0);
    if walk.flips.is_cancelled {
        return Err(cancelled());
    }
    let flips = repair::flipped_bits(&walk.segments, offset);
    let in_file = |mut finding: Finding| {
        finding.offset = finding.offset.map(|at| offset + at);
        finding.for_disk()
    };
    Ok(Diagnosis {
        blocks: walk.number - first_block,
        findings: walk.findings.into_list().into_iter().map(in_file).collect(),
        flips,
    })
}

/// The error for a deep search that the caller has stopped.
pub fn cancelled() -> Error {
    Error::new(ErrorCode::Cancelled, "the caller stopped the search for a flipped bit")
}
