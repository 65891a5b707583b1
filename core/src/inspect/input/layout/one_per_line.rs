//! Values that follow each other with nothing else around them: one on each line, or hex dumps.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::table::{Cell, MAX_CELLS, Row, Table};
use crate::inspect::formats::Grade;
use crate::inspect::formats::bytes::range_in;
use crate::inspect::formats::position::Start;
use crate::inspect::input::layers;
use crate::inspect::input::paste::{Spelling, dump_offset};
use crate::inspect::input::text::{is_data_like, is_furniture, lines, with_continuations};
use crate::inspect::report::words::shorten;

fn row(name: &str, range: Range<usize>) -> Row {
    Vec::from([Cell { name: name.into(), range }]).into()
}

/// Each hex dump, from a line with offset zero to the last line with an offset, is one cell.
pub fn hex_dumps(text: &[u8], range: Range<usize>) -> Vec<Table> {
    /// Text with no dump near its start is not searched for one.
    const MAX_LINES_BEFORE: usize = 1_000;
    let mut dumps: Vec<Range<usize>> = Vec::new();
    for (index, line) in lines(&text[range]).enumerate() {
        let place = range_in(text, line);
        match (dump_offset(line.trim_ascii()), dumps.last_mut()) {
            (Some(offset), _) if offset.iter().all(|&digit| digit == b'0') => dumps.push(place),
            (Some(_), Some(dump)) => dump.end = place.end,
            (_, None) if index > MAX_LINES_BEFORE => break,
            _ => {}
        }
        if dumps.len() > MAX_CELLS {
            break;
        }
    }
    dumps.retain(|dump| Spelling::Hexdump.decode(&text[dump.clone()]).is_ok());
    dumps.into_iter().map(|dump| Table::new(dump.clone(), Vec::from([row("", dump)]))).collect()
}

/// Runs of lines that each hold one word or one position, perhaps under a heading.
pub fn words(text: &[u8], range: Range<usize>) -> Vec<Table> {
    let goes_on = |row: &[u8], _: &[u8]| {
        row.trim_ascii_end().ends_with(b",") && Start::of(row.trim_ascii_start()).is_some()
    };
    let rows = with_continuations(&text[range], goes_on).map(<[u8]>::trim_ascii);
    let rows: Vec<&[u8]> = rows.take(MAX_CELLS).collect();
    let is_in_run = |row: &[u8]| {
        let is_in_word = |next: &u8| next.is_ascii_graphic() && !b"'\"".contains(next);
        Start::of(row).is_some() || row.iter().all(is_in_word) && !is_furniture(row)
    };
    rows.split(|row| !is_in_run(row)).filter_map(|run| list(text, run)).collect()
}

fn list(text: &[u8], run: &[&[u8]]) -> Option<Table> {
    let filled = run.iter().position(|row| !row.is_empty())?
        ..=run.iter().rposition(|row| !row.is_empty())?;
    let run = Some(&run[filled]).filter(|run| run.len() > 1)?;
    let range = range_in(text, run[0]).start..range_in(text, run[run.len() - 1]).end;
    let is_heading = |row: &[u8]| {
        row.len() <= 64
            && !is_data_like(row)
            && !row[0].is_ascii_digit()
            && grade(row) == Grade::None
    };
    let (name, rows) =
        if is_heading(run[0]) { (shorten(run[0]), &run[1..]) } else { (String::new(), run) };
    // Batch output prints an empty value as an empty line, under a heading.
    let rows: Vec<&[u8]> =
        rows.iter().copied().filter(|row| !name.is_empty() || !row.is_empty()).collect();
    is_list(text, &rows).then(|| {
        Table::new(range, rows.iter().map(|cell| row(&name, range_in(text, cell))).collect())
    })
}

fn grade(word: &[u8]) -> Grade {
    let in_spelling =
        |spelling: Spelling| Some(layers::evidence(&spelling.decode(word).ok()?.bytes).grade);
    if Start::of(word).is_some() {
        return layers::evidence(word).grade;
    }
    [Spelling::Hex, Spelling::Base64].into_iter().find_map(in_spelling).unwrap_or(Grade::None)
}

/// Whether `rows` are values of their own, and not one value that is wrapped over several lines.
///
/// A line in the middle of a wrapped body may start with a block, so one match is not enough.
fn is_list(text: &[u8], rows: &[&[u8]]) -> bool {
    let filled = rows.iter().filter(|row| !matches!(**row, b"" | b"NULL"));
    let grades: Vec<Grade> = filled.map(|row| grade(row)).collect();
    let count = |least: Grade| grades.iter().filter(|&&grade| grade >= least).count();
    let is_wrapped = || {
        let whole = &text[range_in(text, rows[0]).start..range_in(text, rows[rows.len() - 1]).end];
        Start::of(whole).is_none() && grade(whole) == Grade::Valid
    };
    let has_positions = rows.iter().any(|row| Start::of(row).is_some());
    let has_values =
        has_positions || count(Grade::Valid) > 0 || count(Grade::Hinted) * 2 > grades.len();
    has_values && (count(Grade::Valid) == grades.len() || !is_wrapped())
}
