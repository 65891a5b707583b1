//! What can be known about a query's output when each of its rows must have a position.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::ops::Range;

use super::layout::{Cell, Table};
use super::paste::{self, Place, Reading, Spelling};
use super::text::{is_data_like, is_rule, lines};
use crate::inspect::formats::bytes::{find_ignoring_case, range_in};
use crate::inspect::formats::position::Start;

/// The names of the columns of `table` that hold positions, such as `pos` and `HEX(pos)`.
pub fn named_columns<'a>(text: &[u8], table: &'a Table) -> BTreeSet<&'a str> {
    let holds_position = |cell: &&Cell| {
        let value = text[cell.range.clone()].trim_ascii();
        let is_empty = matches!(value, b"" | b"NULL" | b"0x");
        // `LENGTH(pos)` and the `Pos` of SHOW BINLOG EVENTS are numbers.
        let is_number = !is_empty && value.len() <= 20 && value.iter().all(u8::is_ascii_digit);
        let mut words = cell.name.split(|next: char| !next.is_ascii_alphanumeric() && next != '_');
        !is_number
            && words.any(|word| {
                word.eq_ignore_ascii_case("pos")
                    || word.eq_ignore_ascii_case("stop_pos") && !is_empty
            })
    };
    let rows = table.rows.iter().filter(|row| row.path.is_none());
    rows.flat_map(|row| &row.cells).filter(holds_position).map(|cell| &*cell.name).collect()
}

/// Whether `table` is all of `text`, has no heading, and ends each row with an empty cell.
/// That is how `mysql -N` prints streams that have not started.
pub fn has_only_empty_positions(text: &[u8], table: &Table) -> bool {
    let is_blank = |range: Range<usize>| text[range].trim_ascii().is_empty();
    let is_empty = |cell: &Cell| cell.name.is_empty() && is_blank(cell.range.clone());
    !table.may_draw_binary
        && !is_data_like(&text[table.range.clone()])
        && is_blank(0..table.range.start)
        && is_blank(table.range.end..text.len())
        && table.rows.iter().all(|row| row.path.is_none() && row.cells.last().is_some_and(is_empty))
}

/// The one value that fills a cell, if there is one. A part of a set must not pass for all of it.
pub fn read_whole(cell: &[u8], column: &str, wanted: Option<Spelling>) -> Option<Reading> {
    let readings = paste::search(cell, wanted, Place::Cell { cells: 1, column }).readings;
    let [only] = <[Reading; 1]>::try_from(readings).ok()?;
    let is_clear = only.spelling.keeps_text() && Start::of(&only.bytes).is_some();
    (!is_clear || only.range.len() >= paste::unquoted(cell.trim_ascii()).len()).then_some(only)
}

/// The spelling that a cell has, to judge by its column's name and its first characters.
pub fn likely_spelling(cell: &[u8], column: &str) -> Spelling {
    if cell.starts_with(b"0x") || find_ignoring_case(column.as_bytes(), b"hex(").is_some() {
        Spelling::Hex
    } else if cell.contains(&b'\\') {
        Spelling::Sql
    } else {
        Spelling::Raw
    }
}

/// The whole lines in `leftovers` that are rows of a table, or the client's report of an error.
pub fn unread_lines<'a>(text: &'a [u8], leftovers: &[Range<usize>]) -> Vec<&'a [u8]> {
    let is_unread = |line: &&[u8]| {
        let Range { start, end } = range_in(text, line);
        let is_whole = matches!(text[..start], [] | [.., b'\n'])
            && matches!(text[end..], [] | [b'\r' | b'\n', ..]);
        let line = line.trim_ascii_start();
        let is_row = line.starts_with(b"|") || line.starts_with(b"***") || line.contains(&b'\t');
        is_whole && !is_rule(line) && (is_row || line.starts_with(b"ERROR "))
    };
    leftovers.iter().flat_map(|range| lines(&text[range.clone()])).filter(is_unread).collect()
}
