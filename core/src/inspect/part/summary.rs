//! Assembles the report on a part from its folders.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::ops::Range;

use super::folder::{File, Folder, finding};
use super::{metadata, verdict};
use crate::clickhouse::part::marks::add_range;
use crate::clickhouse::part::{checksums, names};
use crate::inspect::report::words::Count;
use crate::inspect::report::{
    Code, FileFlip, FileReport, FileState, Finding, Findings, Format, Loss, PartReport, Report,
    RowColumn, ValueReport,
};

/// `folders` are the part's own and its projections'. `paths` is the caller's listing.
pub fn report(folders: &[&Folder], paths: &[&str], size: u64) -> Report {
    let Some((root, projections)) = folders.split_first() else {
        let finding = not_a_part(paths);
        let evidence = "It has no checksums.txt, columns.txt or marks.";
        return assemble(None, finding.message.clone(), vec![finding], evidence, size);
    };
    let mut all = root.findings.clone();
    all.extend(check_projections(root, projections));
    for finding in projections.iter().flat_map(|folder| &folder.findings).cloned() {
        let is_damage = finding.is_error() && !verdict::is_unchecked(&finding);
        let keeps_hint = !is_damage || matches!(finding.code, Code::BitFlip | Code::UnexpectedFile);
        all.push(if keeps_hint { finding } else { finding.with_hint(REBUILD_PROJECTION) });
    }
    let mut findings = Findings::default();
    findings.extend(all);
    let findings = findings.into_list();
    let part = part_report(root, folders, paths);
    let verdict = verdict::verdict(&part, &findings);
    assemble(Some(part), verdict, findings, "It has the files of a MergeTree part.", size)
}

const REBUILD_PROJECTION: &str =
    "A projection holds no rows of its own: drop it, add it again and materialize it.";

fn assemble(
    part: Option<PartReport>,
    verdict: String,
    findings: Vec<Finding>,
    evidence: &'static str,
    size: u64,
) -> Report {
    let format = if part.is_some() { Format::ClickhousePart } else { Format::Unknown };
    let ok = !findings.iter().any(Finding::is_error);
    let value = ValueReport { label: String::new(), format, ok, verdict, findings, content: None };
    Report {
        version: 1,
        format,
        spelling: "raw",
        ok,
        verdict: value.verdict.clone(),
        evidence,
        size,
        findings: value.findings.clone(),
        content: None,
        rows: None,
        capture: None,
        audit: None,
        nodes: Vec::new(),
        omitted: 0,
        value: 1,
        values: vec![value],
        unexamined: None,
        part,
    }
}

fn not_a_part(paths: &[&str]) -> Finding {
    let is_of_part =
        |path: &&&str| matches!(path.split_once('/'), Some((_, names::CHECKSUMS | names::PACKED)));
    let why = match paths.iter().filter(is_of_part).count() {
        0 if paths.is_empty() => "it is empty".into(),
        0 => "it has no checksums.txt, columns.txt or marks".into(),
        count => format!("it holds {}", Count(count as u64, "part")),
    };
    Finding::new(Code::UnknownFormat, None, format_args!("This folder is not a part: {why}."))
        .with_hint(
            "Give the folder of one part, such as all_1_1_0. The table system.parts has its path.",
        )
}

/// Compares the projections that are there with those that the part lists.
fn check_projections(root: &Folder, projections: &[&Folder]) -> Vec<Finding> {
    let Some(entries) = &root.entries else { return Vec::new() };
    let mut part = Folder::default();
    let is_named = |folder: &Folder, name: &str| folder.prefix.strip_suffix('/') == Some(name);
    for entry in entries.iter().filter(|entry| entry.name.ends_with(".proj")) {
        let (code, what) = match projections.iter().find(|it| is_named(it, &entry.name)) {
            None => (Code::MissingFile, "The projection is missing."),
            Some(folder)
                if folder
                    .entries
                    .as_ref()
                    .is_some_and(|it| checksums::total(it) != entry.stored) =>
            {
                (Code::ChecksumMismatch, "The projection is not the one that checksums.txt lists.")
            }
            Some(_) => continue,
        };
        part.add_about(
            &entry.name,
            finding(code, format_args!("{what}")).with_hint(REBUILD_PROJECTION),
        );
    }
    for folder in projections {
        if !entries.iter().any(|entry| is_named(folder, &entry.name)) {
            part.add_about(folder.prefix.trim_end_matches('/'), metadata::unexpected());
        }
    }
    part.findings
}

fn column_name(folder: &Folder, column: usize) -> String {
    String::from_utf8_lossy(&folder.columns[column].name).into_owned()
}

fn part_report(root: &Folder, folders: &[&Folder], paths: &[&str]) -> PartReport {
    let mut part = PartReport { rows: root.rows, ..PartReport::default() };
    let is_wide = root
        .files
        .iter()
        .any(|file| file.is_data() && file.name != names::COMPACT_DATA || !file.owners.is_empty());
    part.layout = if root.is_compact() { Some("compact") } else { is_wide.then_some("wide") };
    for (index, column) in root.columns.iter().enumerate() {
        part.columns.push(RowColumn {
            name: column_name(root, index),
            type_name: Some(column.type_name.clone()),
        });
    }
    for folder in folders {
        for file in &folder.files {
            part.blocks += file.blocks;
            part.files.push(FileReport {
                path: format!("{}{}", folder.prefix, file.name),
                size: (file.state != FileState::Missing).then_some(file.size),
                columns: file.owners.iter().map(|&column| column_name(folder, column)).collect(),
                blocks: file.blocks,
                state: file.state,
            });
        }
        for &(source, offset, bit) in &folder.flips {
            part.flips.push(FileFlip { file: paths[source].into(), offset, bit });
        }
    }
    add_losses(root, &mut part);
    part
}

fn add_losses(root: &Folder, part: &mut PartReport) {
    let as_pairs = |ranges: &[Range<u64>]| ranges.iter().map(|it| [it.start, it.end]).collect();
    let mut in_any_column = Vec::new();
    for column in (0..root.columns.len()).map(Some).chain([None]) {
        let (mut files, mut ranges) = (Vec::new(), Vec::new());
        for lost in root.lost.iter().filter(|lost| lost.column == column) {
            files.push(root.files[lost.file].name.clone());
            let all = 0..root.rows.unwrap_or(u64::MAX);
            for range in lost.rows.as_deref().unwrap_or(core::slice::from_ref(&all)) {
                add_range(&mut ranges, range.clone());
                add_range(&mut in_any_column, range.clone());
            }
        }
        if !ranges.is_empty() {
            let column = column.map(|column| column_name(root, column));
            part.lost.push(Loss { column, files, rows: root.rows.map(|_| as_pairs(&ranges)) });
        }
    }
    let is_accounted_for = |file: &File| {
        let is_needed = file.is_data() || file.listed.is_some() && names::is_marks(&file.name);
        !is_needed || file.matches_hash || file.is_faulty()
    };
    let is_known = root.entries.is_some()
        && root.files.iter().all(is_accounted_for)
        && !root.files.iter().any(|file| file.is_faulty() && names::is_vital(&file.name));
    part.intact = root.rows.filter(|_| is_known).map(|rows| {
        let (mut intact, mut start) = (Vec::new(), 0);
        for lost in in_any_column.into_iter().chain(core::iter::once(rows..rows)) {
            add_range(&mut intact, start..lost.start);
            start = lost.end;
        }
        as_pairs(&intact)
    });
    // Nothing proves that the blocks of such a file are this part's.
    if root.files.iter().any(|file| file.is_data() && file.ends_early_at_block()) {
        part.intact.take_if(|intact| !intact.is_empty());
    }
}
