//! The sentences that sum up a part.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Write;

use crate::clickhouse::part::names;
use crate::inspect::report::words::{Count, Grouped, shorten};
use crate::inspect::report::{Code, FileState, Finding, Loss, PartReport};

/// The report has the rest.
const MAX_NAMED: usize = 3;

/// Whether a finding is about what we could not check, and not about damage.
pub fn is_unchecked(finding: &Finding) -> bool {
    use Code::*;
    matches!(finding.code, UnreadableFile | UnknownVersion | NotExamined)
}

pub fn verdict(part: &PartReport, findings: &[Finding]) -> String {
    if let Some(fault) = findings.iter().find(|finding| !is_unchecked(finding)) {
        return format!("This part is faulty: {} {}", faults(part, fault), losses(part));
    }
    match findings.iter().find(|finding| finding.is_error()).or(findings.first()) {
        Some(finding) if finding.is_error() => {
            format!("This part could not be checked. {}", finding.message)
        }
        Some(finding) => format!("This part was checked only in part. {}", finding.message),
        None => {
            let rows =
                part.rows.map(|rows| format!("{} of ", Count(rows, "row"))).unwrap_or_default();
            let columns = Count(part.columns.len() as u64, "column");
            let (files, blocks) =
                (Count(part.files.len() as u64, "file"), Count(part.blocks, "block"));
            let but = undecoded(part);
            format!("This part is valid: {rows}{columns}, in {files} with {blocks}.{but}")
        }
    }
}

/// Names the files whose checksums match, but whose codec or size kept us from decoding them.
fn undecoded(part: &PartReport) -> String {
    let files = part.files.iter().filter(|it| it.state == FileState::Unchecked && it.blocks > 0);
    match files.map(|file| shorten(file.path.as_bytes())).collect::<Vec<_>>().as_slice() {
        [] => String::new(),
        paths => format!(" Verified by checksums alone, and not decoded: {}.", list(paths)),
    }
}

/// `a, b, c and 2 more`.
fn list(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [first @ .., last] if items.len() <= MAX_NAMED => {
            format!("{} and {last}", first.join(", "))
        }
        _ => format!(
            "{} and {} more",
            items[..MAX_NAMED].join(", "),
            Grouped((items.len() - MAX_NAMED) as u64)
        ),
    }
}

fn faults(part: &PartReport, first: &Finding) -> String {
    let mut clauses = Vec::new();
    let states = [
        (FileState::Damaged, "damaged"),
        (FileState::Missing, "missing"),
        (FileState::Unexpected, "unexpected"),
    ];
    for (state, adjective) in states {
        let files = part.files.iter().filter(|file| file.state == state);
        let paths: Vec<String> = files.map(|file| shorten(file.path.as_bytes())).collect();
        if !paths.is_empty() {
            let verb = if paths.len() == 1 { "is" } else { "are" };
            clauses.push(format!("{} {verb} {adjective}", list(&paths)));
        }
    }
    if clauses.is_empty() { first.message.clone() } else { clauses.join("; ") + "." }
}

fn losses(part: &PartReport) -> String {
    // Columns that lose the same rows are named together.
    let mut groups: Vec<(&Loss, Vec<String>)> = Vec::new();
    let mut unnamed = 0;
    for loss in &part.lost {
        let name =
            loss.column.as_ref().map_or("(unknown)".to_string(), |it| shorten(it.as_bytes()));
        match groups.iter().position(|(first, _)| first.rows == loss.rows) {
            Some(group) => groups[group].1.push(name),
            None if groups.len() < MAX_NAMED => groups.push((loss, alloc::vec![name])),
            None => unnamed += 1,
        }
    }
    let mut text = String::new();
    for (loss, names) in &groups {
        let (start, plural) =
            (if text.is_empty() { "Lost:" } else { ";" }, if names.len() == 1 { "" } else { "s" });
        let _ = write!(text, "{start} {} of the column{plural} {}", rows(part, loss), list(names));
    }
    if unnamed > 0 {
        let _ = write!(text, "; rows of {}", Count(unnamed, "more column"));
    }
    let is_faulty = |state| matches!(state, FileState::Damaged | FileState::Missing);
    if let Some(file) =
        part.files.iter().find(|it| is_faulty(it.state) && names::is_vital(&it.path))
    {
        let (stop, name) = (if text.is_empty() { "" } else { ". " }, shorten(file.path.as_bytes()));
        return format!("{text}{stop}The server can read no row until {name} is restored.");
    }
    text + match (groups.is_empty(), part.intact.is_some()) {
        (true, true) => "No column has lost rows.",
        (true, false) => "It cannot be told whether rows are lost.",
        (false, true) => ".",
        (false, false) => ". The other rows could not all be verified.",
    }
}

fn rows(part: &PartReport, loss: &Loss) -> String {
    match loss.rows.as_deref() {
        Some(ranges) if ranges != [[0, part.rows.unwrap_or(0)]] => {
            let words =
                |&[start, end]: &[u64; 2]| format!("{} to {}", Grouped(start), Grouped(end - 1));
            format!("rows {}", list(&ranges.iter().map(words).collect::<Vec<_>>()))
        }
        _ => "all rows".into(),
    }
}
