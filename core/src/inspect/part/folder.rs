//! What is known of one folder, a part's or a projection's, and of each of its files.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use crate::clickhouse::part::checksums::Entry;
use crate::clickhouse::part::columns::Column;
use crate::clickhouse::part::names;
use crate::inspect::report::{Code, FileState, Finding};
use crate::sort;

pub struct File {
    pub name: String,
    /// Its index in the caller's listing. For a packed file, that of `data.packed`.
    pub source: usize,
    /// Where it starts in that source.
    pub base: u64,
    pub size: u64,
    /// What `checksums.txt` says of it.
    pub listed: Option<Entry>,
    pub state: FileState,
    /// Whether its bytes are those that `checksums.txt` describes, even if they were not decoded.
    pub matches_hash: bool,
    pub blocks: u64,
    /// The indices of the columns whose stream it is.
    pub owners: Vec<usize>,
    /// The bytes that hold no valid block. A damaged file with none is of no use at all.
    pub damage: Vec<Range<u64>>,
    /// Where its first valid blocks start, if it has `damage`.
    pub block_starts: Vec<u64>,
}

impl File {
    pub fn new(name: &str, source: usize, size: u64) -> Self {
        Self {
            name: name.into(),
            source,
            base: 0,
            size,
            listed: None,
            state: FileState::Unchecked,
            matches_hash: false,
            blocks: 0,
            owners: Vec::new(),
            damage: Vec::new(),
            block_starts: Vec::new(),
        }
    }

    pub fn missing(name: &str) -> Self {
        Self { state: FileState::Missing, ..Self::new(name, 0, 0) }
    }

    pub fn is_faulty(&self) -> bool {
        matches!(self.state, FileState::Damaged | FileState::Missing)
    }

    /// Whether it is too short but ends with a valid block, as another part's file would too.
    pub fn ends_early_at_block(&self) -> bool {
        self.damage.first().is_some_and(|range| range.start == self.size)
    }

    /// Whether it holds the table's data, as opposed to marks, an index or metadata.
    pub fn is_data(&self) -> bool {
        names::split(&self.name).1 == "bin" && self.state != FileState::Unexpected
    }
}

/// The rows that a column loses to one file. No rows means all of them.
pub struct LostRows {
    pub column: Option<usize>,
    pub file: usize,
    pub rows: Option<Vec<Range<u64>>>,
}

#[derive(Default)]
pub struct Folder {
    /// Empty for the part itself, and `NAME.proj/` for a projection.
    pub prefix: String,
    /// In the order of their names.
    pub files: Vec<File>,
    /// The content of `checksums.txt`, if that could be parsed.
    pub entries: Option<Vec<Entry>>,
    /// Empty unless `columns.txt` could be parsed.
    pub columns: Vec<Column>,
    pub rows: Option<u64>,
    pub findings: Vec<Finding>,
    /// Each flipped bit: its source in the listing, its byte's offset there, and its place.
    pub flips: Vec<(usize, u64, u8)>,
    pub lost: Vec<LostRows>,
}

impl Folder {
    pub fn sort(&mut self) {
        sort::sort_by(&mut self.files, |left, right| left.name.cmp(&right.name));
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.files.binary_search_by(|file| file.name.as_str().cmp(name)).ok()
    }

    pub fn starting_with(&self, prefix: &str) -> Range<usize> {
        let first = self.files.partition_point(|file| file.name.as_str() < prefix);
        first..first + self.files[first..].partition_point(|file| file.name.starts_with(prefix))
    }

    /// The marks file of the stream whose data file is `data`.
    pub fn marks_of(&self, data: usize) -> Option<usize> {
        let stem = names::split(&self.files[data].name).0;
        self.starting_with(&format!("{stem}.")).find(|&index| {
            let File { name, state, .. } = &self.files[index];
            names::split(name).0 == stem && names::is_marks(name) && *state != FileState::Unexpected
        })
    }

    /// A wide part may have a column called `data` too, but not these marks.
    pub fn is_compact(&self) -> bool {
        let is_compact = |index: usize| {
            let name = &self.files[index].name;
            name.ends_with("mrk3") || name.ends_with("mrk4")
        };
        self.starting_with("data.").any(is_compact)
    }

    /// Adds a finding about the file or folder `name`.
    pub fn add_about(&mut self, name: &str, mut finding: Finding) {
        let path = format!("{}{name}", self.prefix);
        finding.message = format!("{path}: {}", finding.message);
        finding.file = Some(path);
        self.findings.push(finding);
    }

    /// Adds a finding about a file, and records the state that it puts the file in.
    pub fn add(&mut self, file: usize, state: FileState, finding: Finding) {
        if !self.files[file].is_faulty() {
            self.files[file].state = state;
        }
        self.add_about(&self.files[file].name.clone(), finding);
    }

    pub fn add_damage(&mut self, file: usize, code: Code, what: fmt::Arguments<'_>) {
        self.add(file, FileState::Damaged, finding(code, what));
    }

    pub fn add_flip(&mut self, file: usize, offset: u64, bit: u8) {
        let File { source, base, .. } = self.files[file];
        self.flips.push((source, base + offset, bit));
    }

    pub fn add_unreadable(&mut self, file: usize, why: &str) {
        let what = format_args!("The file cannot be read: {why}.");
        self.add(file, FileState::Unchecked, Finding::new(Code::UnreadableFile, None, what));
    }
}

/// A finding with the advice for a part whose file is not what the server wrote.
pub fn finding(code: Code, what: fmt::Arguments<'_>) -> Finding {
    let hint = "Fetch the part from a replica or a backup, or copy out what can still be read.";
    Finding::new(code, None, what).with_hint(hint)
}
