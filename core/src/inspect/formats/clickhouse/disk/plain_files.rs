//! The files of a part that are not compressed, and so have no checksum inside them.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use crate::clickhouse::part::cursor::Malformed;
use crate::clickhouse::part::{checksums, marks, packed};
use crate::inspect::formats::analysis::{Analysis, Settings};
use crate::inspect::formats::bytes::span;
use crate::inspect::formats::clickhouse::zeros::{SECTOR_LEN, zero_fill};
use crate::inspect::formats::file_kind::FileKind;
use crate::inspect::report::words::{self, Count, Excerpt};
use crate::inspect::report::{Code, Finding, Format, Node};

/// Examines a file from disk in which no blocks were expected or found.
pub fn analyse_plain_file(file: &[u8], settings: &Settings<'_>) -> Option<Analysis> {
    let zeros = |min_len| Some(zero_fill(zero_run(file, min_len)?, file.len() as u64));
    let finding = |code, message: &str| Finding::new(code, Some(0), format_args!("{message}"));
    let starts_file = |finding: &Finding| finding.offset == Some(0);
    let mut facts = String::new();
    let (noun, fault) = match settings.kind? {
        FileKind::Text(noun) if file.is_empty() => {
            (noun, Some(finding(Code::Truncated, "It is empty.")))
        }
        FileKind::Text(noun) => (noun, zeros(1)),
        FileKind::PlainValues(noun) => (noun, None),
        FileKind::PlainMarks { has_row_counts } => {
            let cut = || finding(Code::Truncated, "It ends inside a mark.");
            let fault = has_row_counts.then(|| zeros(SECTOR_LEN.min(file.len()))).flatten();
            if has_row_counts
                && fault.is_none()
                && let Some(shape) = marks::recognise(file)
            {
                let marks = Count(shape.marks as u64, "mark");
                facts = format!(", with {marks} for {}", Count(shape.rows, "row"));
            }
            ("marks file", fault.or((!file.len().is_multiple_of(8)).then(cut)))
        }
        FileKind::Checksums => {
            let entries = checksums::parse(file);
            let count = entries.as_ref().map_or(0, Vec::len);
            facts = format!(", which lists {}", Count(count as u64, "file"));
            ("checksums.txt", entries.err().map(unreadable))
        }
        FileKind::Packed => {
            let unreadable = || packed::parse_index(file).err().map(unreadable);
            (
                "packed file",
                zeros(SECTOR_LEN.min(file.len())).filter(starts_file).or_else(unreadable),
            )
        }
        FileKind::Blocks(_) | FileKind::Pending => return None,
    };

    let evidence = "It starts, or is named, as a file of a MergeTree part does.";
    let mut analysis = Analysis::<Vec<Node>>::new(Format::Clickhouse, noun, evidence);
    if fault.is_none() {
        // Nothing has vouched for it, so the verdict must not call it valid.
        analysis.noun = "";
        analysis.summary = format!(
            "This is a part's {noun}{facts}. It has no checksum of its own: inspect the part's \
             folder to check it."
        );
    }
    analysis.findings.extend(fault.map(Finding::for_disk));
    if !file.is_empty() {
        let value = format_args!("{}: {}", words::bytes(file.len()), Excerpt(file));
        analysis.outline.push(Node::new("Plain file", 0..file.len(), value));
    }
    analysis.set_content(file.to_vec(), Vec::new());
    analysis.rows_end = Some(0);
    Some(analysis)
}

fn unreadable(cause: Malformed) -> Finding {
    let is_unknown = matches!(cause, Malformed::Version(_));
    let code = if is_unknown { Code::UnknownVersion } else { Code::Corrupt };
    Finding::new(code, Some(0), format_args!("It cannot be read: {cause}."))
}

/// The first run of at least `min_len` zeros.
fn zero_run(file: &[u8], min_len: usize) -> Option<Range<u64>> {
    let mut end = 0;
    loop {
        let start = end + memchr::memchr(0, &file[end..])?;
        end = start + span(&file[start..], |next| next == 0);
        if end - start >= min_len {
            return Some(start as u64..end as u64);
        }
    }
}
