//! What the report on a MergeTree part says beyond its findings.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

use super::rows::RowColumn;

/// A part's files, and what their damage costs.
///
/// A range of rows is its first row and the one after its last. Rows are counted from 0, as the
/// virtual column `_part_offset` counts them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PartReport {
    /// `wide` or `compact`, if the files tell.
    pub layout: Option<&'static str>,
    /// The number of rows, if a valid file gives it.
    pub rows: Option<u64>,
    /// How many valid blocks all the files have.
    pub blocks: u64,
    /// The columns that `columns.txt` lists.
    pub columns: Vec<RowColumn>,
    /// Each file that is there or should be, those of projections too.
    pub files: Vec<FileReport>,
    /// The columns of which some rows cannot be read.
    pub lost: Vec<Loss>,
    /// The rows of which every column was verified, or nothing if that cannot be told.
    pub intact: Option<Vec<[u64; 2]>>,
    /// The flipped bits that were found.
    pub flips: Vec<FileFlip>,
}

/// One file of a part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileReport {
    /// Its path in the part's folder.
    pub path: String,
    /// Its length, unless it is missing.
    pub size: Option<u64>,
    /// The columns whose data or marks it holds, in a wide part.
    pub columns: Vec<String>,
    /// How many valid blocks it has.
    pub blocks: u64,
    /// The outcome of its check.
    pub state: FileState,
}

/// The outcome of a file's check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileState {
    /// It is what the server wrote.
    Valid,
    /// It is not.
    Damaged,
    /// The part needs it, but it is not there.
    Missing,
    /// It is there, but does not belong to the part.
    Unexpected,
    /// It could not be checked, or not in full.
    Unchecked,
}

/// The rows of one column that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// The column's name, unless nothing says whose the files are.
    pub column: Option<String>,
    /// The files that are at fault.
    pub files: Vec<String>,
    /// The rows in order. Nothing means all of them, in a part whose number of rows is not known.
    pub rows: Option<Vec<[u64; 2]>>,
}

/// A bit that makes a checksum match when it is flipped back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileFlip {
    /// The path of its file in the listing.
    pub file: String,
    /// The offset of its byte in that file.
    pub offset: u64,
    /// Its place in the byte, where 0 is the lowest.
    pub bit: u8,
}
