//! Listings with one `name: value` on each line: MySQL's `\G` and ClickHouse's `Vertical`.

use alloc::vec::Vec;
use core::ops::Range;

use super::table::{Cell, MAX_CELLS, Row, Table};
use crate::inspect::formats::bytes::{head, is_binary, range_in};
use crate::inspect::input::text::{is_furniture, lines};
use crate::inspect::report::words::shorten;

pub fn listings(text: &[u8], range: Range<usize>) -> Vec<Table> {
    let mut tables: Vec<Table> = Vec::new();
    let mut is_open = false;
    for line in lines(&text[range]).take(MAX_CELLS) {
        let (place, trimmed) = (range_in(text, line), line.trim_ascii());
        if is_row_heading(trimmed) {
            let is_first = trimmed.starts_with(b"Row 1:")
                || trimmed.ends_with(b"*") && row_number(trimmed) == b"1.";
            if is_first || !is_open {
                tables
                    .push(Table { may_draw_binary: true, ..Table::new(place.clone(), Vec::new()) });
            }
            is_open = true;
        }
        let Some(table) = tables.last_mut().filter(|_| is_open) else { continue };
        if is_row_heading(trimmed) {
            table.rows.push(Row::default());
        } else if let Some(row) = table.rows.last_mut() {
            is_open = add_line(text, trimmed, &mut row.cells);
        }
        if is_open {
            table.range.end = place.end;
        }
    }
    tables
}

fn row_number(heading: &[u8]) -> &[u8] {
    heading.split(|&next| next == b' ').nth(1).unwrap_or_default()
}

fn is_row_heading(line: &[u8]) -> bool {
    let is_of_mysql =
        line.starts_with(b"***") && line.split(|&next| next == b' ').nth(2) == Some(b"row");
    let is_of_clickhouse = line.starts_with(b"Row ") && line.ends_with(b":") && line.len() < 16;
    is_of_mysql || is_of_clickhouse
}

/// Starts a cell with `line`, or goes on with the last one. Returns false at the listing's end.
fn add_line(text: &[u8], line: &[u8], cells: &mut Vec<Cell>) -> bool {
    let has_binary = |text: &[u8]| head(text, 256).iter().any(|&next| is_binary(next));
    let colon = head(line, 128).iter().position(|&next| next == b':');
    match (colon.map(|at| (&line[..at], &line[at + 1..])), cells.last_mut()) {
        (Some((name, value @ ([] | [b' ', ..]))), _) if !has_binary(name) => {
            cells.push(Cell {
                name: shorten(name),
                range: range_in(text, value.trim_ascii_start()),
            });
        }
        _ if line.is_empty() || line.starts_with("─".as_bytes()) => {}
        _ if is_furniture(line) => return false,
        // GTID sets, base64 and binary data all have line breaks.
        (_, Some(last))
            if !line.contains(&b' ')
                || has_binary(line)
                || has_binary(&text[last.range.clone()]) =>
        {
            last.range.end = range_in(text, line).end;
        }
        _ => return false,
    }
    true
}
