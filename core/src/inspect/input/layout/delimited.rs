//! Tables whose rows are lines with a delimiter between the cells.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::table::{Cell, MAX_CELLS, Table};
use crate::inspect::formats::bytes::{find, head, is_binary, range_in};
use crate::inspect::formats::position::Start;
use crate::inspect::input::paste::unquoted;
use crate::inspect::input::text::{is_data_like, is_rule, lines, with_continuations};
use crate::inspect::report::words::shorten;

/// The tables that MySQL's client, psql, ClickHouse's client and Markdown draw.
pub fn drawn(text: &[u8], range: Range<usize>) -> Vec<Table> {
    // A cell with line breaks is printed as it is, so its row ends only at a closing bar.
    let goes_on = |row: &[u8], next: &[u8]| {
        row.trim_ascii_start().starts_with(b"|")
            && !row.trim_ascii_end().ends_with(b" |")
            && !is_rule(row)
            && !next.starts_with(b"+--")
    };
    let mut tables = tables(text, with_continuations(&text[range], goes_on), split_at_bars);
    tables.retain(|table| {
        let mut lines = lines(&text[table.range.clone()]).map(<[u8]>::trim_ascii);
        let is_framed = lines.clone().next().is_some_and(|line| line.starts_with(b"+"));
        // psql wraps a long cell by ending its lines with a plus. The search reads those.
        let is_wrapped = !is_framed && lines.clone().any(|line| line.ends_with(b"+"));
        !is_wrapped && lines.any(|line| is_rule(line) || line.starts_with(b"| "))
    });
    tables.iter_mut().for_each(|table| table.may_draw_binary = true);
    tables
}

/// Batch output and TSV.
pub fn tab_separated(text: &[u8], range: Range<usize>) -> Vec<Table> {
    let text_in_range = &text[range];
    if has_sql_literal(text_in_range) {
        return Vec::new();
    }
    // `mysql --raw` leaves the line breaks of a GTID set as they are.
    let goes_on = |row: &[u8], next: &[u8]| {
        row.trim_ascii_end().ends_with(b",") && Start::of(next) == Some(Start::Uuid)
    };
    tables(text, with_continuations(text_in_range, goes_on), |row| {
        row.split(|&next| next == b'\t').take(MAX_CELLS).collect()
    })
}

/// CSV with a heading. Without one, commas are too common to mean cells.
pub fn comma_separated(text: &[u8], range: Range<usize>) -> Vec<Table> {
    let is_open = |row: &[u8], _: &[u8]| {
        row.len() < 1 << 16 && memchr::memchr_iter(b'"', row).count() % 2 == 1
    };
    let text_in_range = text[range].trim_ascii();
    let first = lines(text_in_range).next().unwrap_or_default();
    let is_plain_name =
        |cell: &&[u8]| is_name(cell) && !unquoted(cell.trim_ascii()).contains(&b' ');
    if first.len() > 4096 || !split_at_commas(first).iter().all(is_plain_name) {
        return Vec::new();
    }
    let mut tables = tables(text, with_continuations(text_in_range, is_open), split_at_commas);
    tables.truncate(1);
    tables.retain(|table| table.rows.iter().all(|row| !row.cells[0].name.is_empty()));
    tables
}

/// An SQL literal keeps its tabs and may keep its line breaks, so it only looks like a table.
fn has_sql_literal(text: &[u8]) -> bool {
    let start = head(text.trim_ascii_start(), 1 << 16);
    let marks: [&[u8]; 3] = [b"_binary '", b" VALUES (", b"###   @"];
    start.iter().any(|&next| is_binary(next))
        && (start.starts_with(b"'") || marks.iter().any(|mark| find(start, mark).is_some()))
}

/// Groups consecutive rows with the same number of cells into tables.
fn tables<'a>(
    text: &'a [u8],
    rows: impl Iterator<Item = &'a [u8]>,
    split: fn(&[u8]) -> Vec<&[u8]>,
) -> Vec<Table> {
    let mut tables = Vec::new();
    let mut open = OpenTable::default();
    let (mut cell_count, mut follows_rule) = (0, false);
    for row in rows {
        let (place, is_rule) = (range_in(text, row), is_rule(row));
        let cells = if is_rule { Vec::new() } else { split(row) };
        cell_count += cells.len().max(1);
        if cell_count > MAX_CELLS {
            break;
        }
        // One rule closes a table, and a second one opens the next.
        let fits = if is_rule {
            !follows_rule
        } else {
            open.rows.first().is_none_or(|first| first.len() == cells.len())
        };
        if !fits || cells.len() == 1 {
            tables.extend(core::mem::take(&mut open).close(text));
        }
        follows_rule = is_rule;
        if cells.len() != 1 {
            open.range = Some(open.range.map_or(place.start, |range| range.start)..place.end);
            open.rows.extend((!is_rule).then_some(cells));
        }
    }
    tables.extend(open.close(text));
    tables
}

#[derive(Default)]
struct OpenTable<'a> {
    range: Option<Range<usize>>,
    rows: Vec<Vec<&'a [u8]>>,
}

impl OpenTable<'_> {
    fn close(self, text: &[u8]) -> Option<Table> {
        let first = self.rows.first()?;
        let is_blank = |cell: &&[u8]| cell.trim_ascii().is_empty();
        let has_heading =
            self.rows.len() > 1 && first.iter().all(|cell| is_blank(cell) || is_name(cell));
        let name = |cell: &&[u8]| {
            if has_heading { shorten(unquoted(cell.trim_ascii())) } else { String::new() }
        };
        let names: Vec<String> = first.iter().map(name).collect();
        let row = |cells: &Vec<&[u8]>| {
            let cell = |(name, cell): (&String, &&[u8])| Cell {
                name: name.clone(),
                range: range_in(text, cell),
            };
            names.iter().zip(cells).map(cell).collect::<Vec<_>>().into()
        };
        // The outputs of one query on several shards, put together, repeat the heading.
        let rows = self.rows.iter().filter(|cells| !has_heading || *cells != first);
        Some(Table::new(self.range?, rows.map(row).collect()))
    }
}

/// Whether `cell` could be the name of a column, or the expression that stands for one.
fn is_name(cell: &[u8]) -> bool {
    let name = unquoted(cell.trim_ascii());
    name.first().is_some_and(|&first| first.is_ascii_alphabetic() || b"_@`".contains(&first))
        && name.len() <= 128
        && !name.iter().any(|&next| is_binary(next) || next == b'\\')
        && !is_data_like(name)
        && Start::of(name).is_none()
        && !is_short_value(name)
}

/// Whether `word` is more likely a short value in hex or base64 than a name.
fn is_short_value(word: &[u8]) -> bool {
    word.len() >= 16
        && word.iter().any(u8::is_ascii_digit)
        && !word.iter().any(|next| matches!(next, b'_' | b'('))
}

/// A bar parts two cells only if it has blanks beside it: binary data has bars too.
fn split_at_bars(row: &[u8]) -> Vec<&[u8]> {
    const BOX_LEN: usize = "│".len();
    let box_bars = ["│", "┃", "┌", "┬", "┐"].map(str::as_bytes);
    let is_blank =
        |at: Option<usize>| at.and_then(|at| row.get(at)).is_none_or(u8::is_ascii_whitespace);
    let (mut cells, mut start) = (Vec::new(), 0);
    for at in memchr::memchr2_iter(b'|', 0xe2, row).take(MAX_CELLS) {
        let len = match row[at] {
            b'|' if is_blank(at.checked_sub(1)) && is_blank(Some(at + 1)) => 1,
            _ if box_bars.iter().any(|bar| row[at..].starts_with(bar)) => BOX_LEN,
            _ => continue,
        };
        cells.push(without_padding(&row[start..at]));
        start = at + len;
    }
    cells.push(without_padding(&row[start..]));
    cells
}

/// ClickHouse writes the names of the columns into the top rule.
fn without_padding(cell: &[u8]) -> &[u8] {
    let cell = cell.trim_ascii();
    str::from_utf8(cell).map_or(cell, |text| text.trim_matches('─').as_bytes())
}

fn split_at_commas(row: &[u8]) -> Vec<&[u8]> {
    let mut is_quoted = false;
    let is_delimiter = |next: &u8| {
        is_quoted ^= *next == b'"';
        *next == b',' && !is_quoted
    };
    row.split(is_delimiter).take(MAX_CELLS).collect()
}
