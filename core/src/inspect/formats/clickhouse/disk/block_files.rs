//! The files of a part that are made of blocks.

use alloc::format;
use alloc::vec::Vec;

use super::pending;
use crate::clickhouse::part::{checksums, packed};
use crate::inspect::formats::analysis::{Analysis, Settings};
use crate::inspect::formats::bytes::{head, is_zeros};
use crate::inspect::formats::clickhouse::advice::Source;
use crate::inspect::formats::clickhouse::body::describe;
use crate::inspect::formats::clickhouse::header::starts_like_block;
use crate::inspect::formats::clickhouse::segment::{Kind, Segment};
use crate::inspect::formats::clickhouse::walk::Walk;
use crate::inspect::formats::file_kind::{CHECKSUMS_LINE, FileKind};
use crate::inspect::report::Code;
use crate::inspect::report::words::{self, Count, Excerpt, Grouped};

/// Examines a file from disk, if it is of a kind that has blocks.
pub fn analyse_file_of_blocks(
    file: &[u8],
    settings: &Settings<'_>,
) -> Option<Analysis<Vec<Segment>>> {
    let mut walk = Walk::new(file, settings.max_output, settings.file, Source::Disk);
    match settings.kind? {
        FileKind::Blocks(noun) => {
            walk.run(0);
            let evidence = "Its name, or that of its folder, is one that a MergeTree part has.";
            Some(Analysis { evidence, ..describe(walk, Some(noun), settings) })
        }
        FileKind::Pending => Some(pending::analyse(walk, settings)),
        FileKind::Checksums => checksums_file(walk, settings),
        FileKind::Packed => packed_file(walk, settings),
        _ => None,
    }
}

fn checksums_file(mut walk: Walk<'_>, settings: &Settings<'_>) -> Option<Analysis<Vec<Segment>>> {
    let (file, line) = (walk.body, head(walk.body, CHECKSUMS_LINE.len()));
    if checksums::split(file).is_some() && line != CHECKSUMS_LINE {
        return None;
    }
    let mut start = 0;
    if line.is_empty() || !is_zeros(line) {
        let is_faulty = line != CHECKSUMS_LINE;
        if !CHECKSUMS_LINE.starts_with(line) {
            let message = format_args!("Its first line is damaged: {}.", Excerpt(line));
            walk.findings.add(Code::Corrupt, 0, message);
        } else if line.len() == file.len() {
            let message = format_args!("It ends after {}, with no list.", words::bytes(line.len()));
            walk.findings.add(Code::Truncated, line.len(), message);
        }
        start = line.len();
        walk.segments.push(Segment { is_faulty, ..Segment::other(Kind::VersionLine, 0..start) });
    }
    walk.run(start);

    let is_framed = walk.findings.is_empty();
    let listed = is_framed.then(|| checksums::parse(file)).transpose().unwrap_or_else(|cause| {
        walk.findings.add(Code::Corrupt, start, format_args!("Its list cannot be read: {cause}."));
        None
    });
    Some(Analysis {
        evidence: "It starts, or is named, as a part's list of files and their checksums is.",
        summary: format!("it lists {}", Count(listed.map_or(0, |it| it.len() as u64), "file")),
        ..describe(walk, Some("checksums.txt"), settings)
    })
}

fn packed_file(mut walk: Walk<'_>, settings: &Settings<'_>) -> Option<Analysis<Vec<Segment>>> {
    let file = walk.body;
    let packed::Index { len, members } = packed::parse_index(file).ok()?;
    walk.segments.push(Segment::healthy(Kind::PackedIndex, 0..len));
    let mut end = len;
    for member in &members {
        let start = end.min(file.len());
        end = usize::try_from(member.offset + member.size).unwrap_or(usize::MAX);
        walk.body = head(file, end);
        let has_blocks = match FileKind::in_part(member.name) {
            Some(kind) => matches!(kind, FileKind::Blocks(_)),
            None => starts_like_block(&walk.body[start..]),
        };
        if has_blocks {
            walk.place.ends_file = end >= file.len();
            walk.run(start);
        } else if start < walk.body.len() {
            walk.segments.push(Segment::healthy(Kind::PlainMember, start..walk.body.len()));
        }
    }
    (walk.body, walk.place.ends_file) = (file, true);
    if end != file.len() {
        let code = if end > file.len() { Code::Truncated } else { Code::TrailingBytes };
        let (listed, found) = (words::bytes(end), Grouped(file.len() as u64));
        let message = format_args!("Its index accounts for {listed}, but it has {found}.");
        walk.findings.add(code, end.min(file.len()), message);
    }
    if end < file.len() {
        walk.segments.push(Segment::other(Kind::Stray, end..file.len()));
    }
    let mut analysis = describe(walk, Some("packed file"), settings);
    analysis.evidence = "It starts with an index of files that follow each other.";
    if !analysis.noun.is_empty() {
        let files = Count(members.len() as u64, "file");
        let unchecked = "Only the part's folder has a checksum for the bytes outside blocks";
        analysis.summary = format!("{files} in {}. {unchecked}", analysis.summary);
    }
    Some(analysis)
}
