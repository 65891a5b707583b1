//! Compares a file's scan with `checksums.txt`, and finds the cause of its damage.

use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use super::folder::{File, Folder, finding};
use crate::Result;
use crate::clickhouse::part::checksums::Entry;
use crate::clickhouse::part::scan::{Depth, Scan, Span};
use crate::clickhouse::part::{hash, marks, names};
use crate::inspect::formats::FileOptions;
use crate::inspect::formats::clickhouse::{Diagnosis, Stretch, diagnose, zero_fill};
use crate::inspect::report::words::{Count, Grouped};
use crate::inspect::report::{Code, FileState, Finding};

/// The longest span, or file without blocks, that is read again for the cause of its damage.
const MAX_READ_AGAIN: u64 = 8 << 20;
/// Each diagnosis may search for a flipped bit, so a ruined file gets only so many.
const MAX_DIAGNOSES: usize = 32;
/// The longest file without blocks that is searched for a flipped bit.
const MAX_FLIP_SEARCH: usize = 8 << 10;
/// Marks and indexes hold shorter runs of zeros when they are healthy.
const PAGE_LEN: usize = 4096;

/// What must be read again to explain a file's damage.
pub enum Unexplained {
    Spans(Vec<Span>),
    /// A file without blocks that does not match its hash.
    WholeFile,
}

/// The scan that a file needs, if it needs one.
pub fn scan_for(folder: &mut Folder, file: usize, max_output: usize) -> Option<Scan> {
    let File { name, size, listed, state, .. } = &folder.files[file];
    let is_read = *state == FileState::Unchecked && !names::UNLISTED.contains(&name.as_str());
    if is_read && names::has_no_checksum(name) {
        let what = format_args!("The server keeps no checksum of this file.");
        let unchecked = Finding::new(Code::NotExamined, None, what).into_warning();
        folder.add(
            file,
            FileState::Unchecked,
            unchecked.with_hint("If in doubt, build its index again."),
        );
        return None;
    }
    let holds_blocks =
        names::holds_blocks(name) || listed.as_ref().is_some_and(|it| it.content.is_some());
    let size = listed.as_ref().map_or(*size, |entry| entry.stored.size.min(*size));
    let depth = match holds_blocks {
        false => Depth::Bytes,
        true if is_compact_data(folder, file) => Depth::Blocks,
        true => Depth::Content { max_output },
    };
    (is_read && (holds_blocks || listed.is_some())).then(|| Scan::new(size, depth))
}

/// The hash of such a file's content depends on the table's codecs, which no file lists. So there
/// is nothing to compare its content with, and `CHECK TABLE` does not decode it either.
fn is_compact_data(folder: &Folder, file: usize) -> bool {
    folder.is_compact() && folder.files[file].name == names::COMPACT_DATA
}

pub fn wrong_size(found: u64, expected: u64, source: &str) -> Finding {
    let code = if found < expected { Code::Truncated } else { Code::TrailingBytes };
    let (size, listed) = (Count(found, "byte"), Grouped(expected));
    let what = format_args!("The file has {size}, but {source} says {listed}.");
    finding_at(found.min(expected), code, what)
}

fn finding_at(offset: u64, code: Code, what: fmt::Arguments<'_>) -> Finding {
    let mut finding = finding(code, what);
    finding.offset = Some(offset);
    finding
}

/// Records what an ended `scan` shows of its file, and returns what it leaves unexplained.
pub fn judge(folder: &mut Folder, file: usize, scan: Scan) -> Unexplained {
    let (stored, content) = scan.digests();
    let (size, listed) = (folder.files[file].size, folder.files[file].listed.clone());
    let expected = listed.as_ref().map_or(size, |entry| entry.stored.size);
    if size != expected {
        folder.add(file, FileState::Damaged, wrong_size(size, expected, names::CHECKSUMS));
    }
    let is_decoded = !is_compact_data(folder, file);
    let this = &mut folder.files[file];
    this.blocks = scan.blocks;
    this.matches_hash =
        scan.spans.is_empty() && listed.as_ref().is_some_and(|it| it.stored == stored);

    // If a file has grown and its start has changed too, no offset in it can be trusted.
    if size <= expected {
        this.damage = scan.spans.iter().map(|span| span.bytes.clone()).collect();
        marks::add_range(&mut this.damage, size..expected);
    }
    if !scan.spans.is_empty() || size < expected {
        (this.state, this.block_starts) = (FileState::Damaged, scan.block_starts);
        return Unexplained::Spans(scan.spans);
    }
    match listed {
        None => {}
        Some(_)
            if !this.matches_hash
                && scan.blocks == 0
                && size == expected
                && size <= MAX_READ_AGAIN =>
        {
            this.state = FileState::Damaged;
            return Unexplained::WholeFile;
        }
        Some(_) if !this.matches_hash => add_wrong_hash(folder, file),
        // The file is as the server wrote it. It stays unchecked, and the verdict says so.
        Some(_) if scan.has_undecoded_block => {}
        Some(Entry { content: Some(listed), .. }) if content != listed && is_decoded => {
            this.matches_hash = false;
            let what = format_args!("It decodes to other content than checksums.txt describes.");
            folder.add_damage(file, Code::ChecksumMismatch, what);
        }
        Some(_) if size == expected => this.state = FileState::Valid,
        Some(_) => {}
    }
    Unexplained::Spans(Vec::new())
}

fn add_wrong_hash(folder: &mut Folder, file: usize) {
    let more = match folder.files[file].blocks {
        0 => "",
        _ => " Its blocks are valid, so they are out of order or are another file's.",
    };
    let what = format_args!("The file does not match its hash in checksums.txt.{more}");
    folder.add_damage(file, Code::ChecksumMismatch, what);
}

/// Words the spans that will not be read again, and returns the others.
pub fn spans_to_read(folder: &mut Folder, file: usize, mut spans: Vec<Span>) -> Vec<Span> {
    let mut count = 0;
    spans.retain(|Span { bytes, zeros, .. }| {
        count += 1;
        let is_read = count <= MAX_DIAGNOSES && bytes.end - bytes.start <= MAX_READ_AGAIN;
        if !is_read && zeros.end - zeros.start >= PAGE_LEN as u64 {
            folder.add(
                file,
                FileState::Damaged,
                zero_fill(zeros.clone(), folder.files[file].size).for_disk(),
            );
        } else if !is_read {
            add_unexplained(folder, file, bytes.clone());
        }
        is_read
    });
    spans
}

fn add_unexplained(folder: &mut Folder, file: usize, bytes: Range<u64>) {
    let (len, start) = (Count(bytes.end - bytes.start, "byte"), Grouped(bytes.start));
    let what = format_args!("No valid block is in the {len} from byte {start} on.");
    folder.add(file, FileState::Damaged, finding_at(bytes.start, Code::Corrupt, what));
}

/// Adds the findings for `bytes`, which start with the bad block number `block` at `offset`.
pub fn diagnose_bytes(
    folder: &mut Folder,
    file: usize,
    bytes: &[u8],
    offset: u64,
    block: u64,
    options: &FileOptions<'_>,
) -> Result<Diagnosis> {
    let File { size, listed, .. } = &folder.files[file];
    let (end, is_listed) = (offset + bytes.len() as u64, listed.is_some());
    let is_cut = end == *size && listed.as_ref().is_some_and(|entry| *size < entry.stored.size);
    let first_block = block.try_into().unwrap_or(u32::MAX);
    let stretch = Stretch { bytes, offset, first_block, ends_file: end == *size };
    let mut diagnosis = diagnose(&stretch, options)?;
    // Whether a file is cut is better told by its size in checksums.txt than by a damaged header.
    diagnosis.findings.retain(|it| it.is_error() && !(is_listed && it.code == Code::Truncated));
    if diagnosis.findings.is_empty() && is_listed && !is_cut {
        add_unexplained(folder, file, offset..end);
    }
    for finding in diagnosis.findings.drain(..) {
        folder.add(file, FileState::Damaged, finding);
    }
    diagnosis.flips.iter().for_each(|flip| folder.add_flip(file, flip.offset, flip.bit));
    Ok(diagnosis)
}

/// Explains why a file without blocks does not match its hash.
pub fn diagnose_whole(folder: &mut Folder, file: usize, bytes: &[u8]) {
    let hash = folder.files[file].listed.as_ref().map(|entry| entry.stored.hash);
    let hash = hash.filter(|_| bytes.len() <= MAX_FLIP_SEARCH);
    if let Some((at, bit)) = hash.and_then(|hash| hash::flipped_bit(bytes, hash)) {
        let (byte, found, meant) = (Grouped(at as u64), bytes[at], bytes[at] ^ 1 << bit);
        let what = format_args!(
            "The file has one flipped bit: byte {byte} is {found:#04x}, not {meant:#04x}."
        );
        folder.add(
            file,
            FileState::Damaged,
            Finding::new(Code::BitFlip, Some(at), what).for_disk(),
        );
        folder.add_flip(file, at as u64, bit);
    } else if !add_zeros(folder, file, bytes) {
        add_wrong_hash(folder, file);
    }
}

/// Reports a damaged file as zeroed, if all of it or a page of it is zeros.
pub fn add_zeros(folder: &mut Folder, file: usize, bytes: &[u8]) -> bool {
    let mut start = 0;
    for run in bytes.split(|&byte| byte != 0) {
        if run.len() >= PAGE_LEN.min(bytes.len()).max(1) {
            let zeros = start..start + run.len() as u64;
            folder.add(
                file,
                FileState::Damaged,
                zero_fill(zeros, folder.files[file].size).for_disk(),
            );
            return true;
        }
        start += run.len() as u64 + 1;
    }
    false
}
