//! Turns the damaged bytes of a data file into the rows that cannot be read.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::ops::Range;

use super::folder::{File, Folder, LostRows};
use crate::clickhouse::part::marks::{self, Marks};
use crate::clickhouse::part::names;
use crate::clickhouse::part::whole::decode_whole;

/// Records what a data file and its marks cost as far as their states tell. If only the marks'
/// content can tell, it returns the marks file, to be passed to [`locate`].
pub fn assess(folder: &mut Folder, data: usize) -> Option<usize> {
    let marks = folder.marks_of(data);
    let is_lost = |file: &File| file.is_faulty() && !file.matches_hash;
    if let Some(marks) = marks.filter(|&marks| is_lost(&folder.files[marks])) {
        lose_all(folder, data, marks);
    }
    let file = &folder.files[data];
    if !is_lost(file) {
        return None;
    }
    // A reader takes these from both ends, whichever rows it wants.
    let is_structure = file.name.ends_with("_structure.bin");
    let marks = marks.filter(|&marks| {
        !is_lost(&folder.files[marks]) && !file.damage.is_empty() && !is_structure
    });
    if marks.is_none() {
        lose_all(folder, data, data);
    }
    marks
}

/// The columns that `data` holds. It holds an unknown one if nothing says whose it is.
fn columns_in(folder: &Folder, data: usize) -> Vec<Option<usize>> {
    let columns: Vec<_> = match folder.is_compact() {
        true => (0..folder.columns.len()).map(Some).collect(),
        false => folder.files[data].owners.iter().copied().map(Some).collect(),
    };
    if columns.is_empty() { alloc::vec![None] } else { columns }
}

/// Records that the columns in `data` lose all their rows to `file`.
pub fn lose_all(folder: &mut Folder, data: usize, file: usize) {
    for column in columns_in(folder, data) {
        folder.lost.push(LostRows { column, file, rows: None });
    }
}

/// Records the rows that the marks in `bytes` place in the damage of `data`.
pub fn locate(folder: &mut Folder, data: usize, marks: usize, bytes: &[u8]) {
    match lost_rows(folder, data, marks, bytes).filter(|lost| !lost.is_empty()) {
        Some(mut lost) => folder.lost.append(&mut lost),
        None => lose_all(folder, data, data),
    }
}

fn lost_rows(
    folder: &mut Folder,
    data: usize,
    marks: usize,
    bytes: &[u8],
) -> Option<Vec<LostRows>> {
    let name = &folder.files[marks].name;
    let version = marks::version(names::split(name).1)?;
    let decoded = match names::holds_blocks(name) {
        true => Cow::Owned(decode_whole(bytes).ok()?),
        false => Cow::Borrowed(bytes),
    };
    let mut count = 0;
    let mut streams_of = Vec::new();
    for column in columns_in(folder, data) {
        let streams = match version {
            ..=2 => 0..1,
            3 => column?..column? + 1,
            _ => count..count + folder.columns[column?].streams.len(),
        };
        count = streams.end;
        streams_of.push((column, streams));
    }
    let marks = Marks::new(&decoded, count, version > 1).ok()?;
    let total = folder.rows.or(marks.rows())?;
    // The last mark may claim a whole granule, but marks that lack rows are not this part's.
    if marks.rows().is_some_and(|rows| rows < total) {
        return None;
    }
    folder.rows = Some(total);
    let damage = damage_by_marks(&folder.files[data], &marks)?;
    let lost = streams_of.into_iter().filter_map(|(column, streams)| {
        let rows = marks.rows_in(&damage, streams, total);
        (!rows.is_empty()).then_some(LostRows { column, file: data, rows: Some(rows) })
    });
    Some(lost.collect())
}

/// The damage as a reader meets it. Where bytes were lost or added, the blocks after them are
/// valid but are not where the marks point. If that is so before any damage, or if a file
/// without a bad block ends where no mark points, the file may be another's and nothing is returned.
fn damage_by_marks(file: &File, marks: &Marks<'_>) -> Option<Vec<Range<u64>>> {
    let is_misplaced = |offset: &u64| {
        let next = file.damage.get(file.damage.partition_point(|range| range.end <= *offset));
        file.block_starts.last().is_some_and(|last| offset <= last)
            && file.block_starts.binary_search(offset).is_err()
            && !next.is_some_and(|range| range.contains(offset))
    };
    let mut damage = file.damage.clone();
    let listed_size = file.listed.as_ref().map_or(file.size, |entry| entry.stored.size);
    let first = damage.first()?.start;
    if file.ends_early_at_block() && !marks.block_starts().any(|offset| offset == file.size) {
        return None;
    }
    match marks.block_starts().find(is_misplaced) {
        Some(offset) if offset < first => return None,
        None if file.size == listed_size => {}
        _ => marks::add_range(&mut damage, first..u64::MAX),
    }
    Some(damage)
}
