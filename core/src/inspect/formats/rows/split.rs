//! Cuts text into records and their cells.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::plan::Dialect;
use crate::inspect::formats::bytes::{range_in, span};

/// Room for this many cells spares most records a reallocation.
const USUAL_CELLS: usize = 16;

pub struct Cell {
    /// The place of its key, with the quotes, if the record is a JSON object.
    pub key: Option<Range<usize>>,
    /// Its place in the data, with any quotes.
    pub range: Range<usize>,
}

pub enum Step {
    /// A record, and the length of the data up to its end.
    Record(Vec<Cell>, usize),
    /// The data ends inside a record.
    Incomplete,
    /// A fault, and its offset in the data.
    Malformed(&'static str, usize),
    /// There are no more records in the data. `true` if the format says that none can follow.
    End(bool),
}

/// The first record of `data`. `is_all` says that no more data will come.
pub fn next_record(dialect: Dialect, data: &[u8], is_all: bool) -> Step {
    let start = match dialect {
        Dialect::Tsv | Dialect::RawTsv | Dialect::Csv => 0,
        _ => span(data, |next| next.is_ascii_whitespace() || matches!(next, b',' | b';')),
    };
    match (dialect, data.get(start)) {
        (_, None) => Step::End(false),
        (Dialect::Tsv | Dialect::RawTsv, _) => tsv(data, dialect == Dialect::Tsv, is_all),
        (Dialect::Csv, _) => csv(data, is_all),
        (Dialect::Values, Some(b'(')) => values(data, start + 1),
        (Dialect::Values, _) => Step::Malformed("expected an opening parenthesis", start),
        (_, Some(b']')) => Step::End(true),
        (_, Some(b'{' | b'[')) => json(data, start),
        _ => Step::Malformed("expected a JSON object or array", start),
    }
}

fn unnamed(range: Range<usize>) -> Cell {
    Cell { key: None, range }
}

fn tsv(data: &[u8], has_escapes: bool, is_all: bool) -> Step {
    let (mut cells, mut start, mut escaped) = (Vec::new(), 0, usize::MAX);
    for at in memchr::memchr3_iter(b'\t', b'\n', b'\\', data) {
        match data[at] {
            _ if at == escaped => {}
            b'\\' => escaped = if has_escapes { at + 1 } else { usize::MAX },
            delimiter => {
                cells.push(unnamed(start..at));
                start = at + 1;
                if delimiter == b'\n' {
                    return Step::Record(cells, start);
                }
            }
        }
    }
    cells.push(unnamed(start..data.len()));
    if is_all { Step::Record(cells, data.len()) } else { Step::Incomplete }
}

fn csv(data: &[u8], is_all: bool) -> Step {
    let (mut cells, mut start) = (Vec::new(), 0);
    loop {
        let mut end = start + span(&data[start..], |next| next == b' ');
        // A quote that is doubled simply opens the next quoted stretch.
        while data.get(end) == Some(&b'"') {
            let Some(len) = memchr::memchr(b'"', &data[end + 1..]) else { return Step::Incomplete };
            end += len + 2;
        }
        end += memchr::memchr2(b',', b'\n', &data[end..]).unwrap_or(data.len() - end);
        cells.push(unnamed(range_in(data, data[start..end].trim_ascii())));
        match data.get(end) {
            Some(b',') => start = end + 1,
            Some(_) => return Step::Record(cells, end + 1),
            None if is_all => return Step::Record(cells, end),
            None => return Step::Incomplete,
        }
    }
}

fn values(data: &[u8], mut start: usize) -> Step {
    let (mut cells, mut depth, mut is_quoted, mut at) = (Vec::new(), 0usize, false, start);
    while let Some(&next) = data.get(at) {
        match next {
            b'\\' if is_quoted => at += 1,
            b'\'' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'{' => depth += 1,
            b',' | b')' if depth == 0 => {
                cells.push(unnamed(range_in(data, data[start..at].trim_ascii())));
                start = at + 1;
                if next == b')' {
                    return Step::Record(cells, start);
                }
            }
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
    }
    Step::Incomplete
}

/// ClickHouse takes more than JSON allows, such as bytes that are not UTF-8, `nan` and raw control
/// characters. So only brackets, quotes, colons and commas are checked here.
fn json(data: &[u8], start: usize) -> Step {
    let (is_object, closer) = if data[start] == b'{' { (true, b'}') } else { (false, b']') };
    let skip_blanks = |mut at: usize| {
        while at < data.len() && matches!(data[at], b' ' | b'\t' | b'\n' | b'\x0c' | b'\r') {
            at += 1;
        }
        at
    };
    let (mut cells, mut at) = (Vec::with_capacity(USUAL_CELLS), start + 1);
    loop {
        at = skip_blanks(at);
        let mut key = None;
        match data.get(at) {
            None => return Step::Incomplete,
            Some(&next) if next == closer => return Step::Record(cells, at + 1),
            Some(b'"') if is_object => {
                let Some(end) = json_value_end(data, at) else { return Step::Incomplete };
                key = Some(at..end);
                at = skip_blanks(end);
                match data.get(at) {
                    None => return Step::Incomplete,
                    Some(b':') => at = skip_blanks(at + 1),
                    Some(_) => return Step::Malformed("expected a colon after a key", at),
                }
            }
            Some(_) if is_object => return Step::Malformed("expected a key in double quotes", at),
            Some(_) => {}
        }
        let Some(end) = json_value_end(data, at) else { return Step::Incomplete };
        if end == at {
            return Step::Malformed("expected a value", at);
        }
        cells.push(Cell { key, range: at..end });
        at = skip_blanks(end);
        match data.get(at) {
            Some(b',') => at += 1,
            Some(&next) if next != closer => {
                return Step::Malformed("expected a comma or the end of the row", at);
            }
            _ => {}
        }
    }
}

/// Where the value that starts at `at` ends, unless the data ends first.
fn json_value_end(data: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0usize;
    loop {
        match *data.get(at)? {
            // Most strings are too short to repay the set-up of a vectorised search.
            b'"' => loop {
                at += 1;
                if at >= data.len() {
                    return None;
                }
                match data[at] {
                    b'"' => break,
                    b'\\' => at += 1,
                    _ => {}
                }
            },
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            _ => {
                let is_in_word = |next: u8| next.is_ascii_alphanumeric() || b"+-.".contains(&next);
                return Some(at + span(&data[at..], is_in_word)).filter(|&end| end < data.len());
            }
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

/// What a cell says, without its quotes. Only JSON's escapes are undone.
pub fn text(dialect: Dialect, cell: &[u8]) -> Cow<'_, str> {
    match (dialect, cell) {
        (Dialect::Csv, [b'"', inside @ .., b'"']) if inside.contains(&b'"') => {
            String::from_utf8_lossy(inside).replace("\"\"", "\"").into()
        }
        (Dialect::JsonRows | Dialect::JsonDocument, [b'"', inside @ .., b'"'])
            if inside.contains(&b'\\') =>
        {
            serde_json::from_slice::<String>(cell)
                .map_or(String::from_utf8_lossy(inside), Cow::Owned)
        }
        (Dialect::Csv | Dialect::JsonRows | Dialect::JsonDocument, [b'"', inside @ .., b'"'])
        | (Dialect::Values, [b'\'', inside @ .., b'\'']) => String::from_utf8_lossy(inside),
        _ => String::from_utf8_lossy(cell),
    }
}
