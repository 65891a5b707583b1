//! Cuts a text into values, and accounts for the text that is left over.
//!
//! Each layout takes the stretches of text in which it finds values. What lies between them goes
//! to the next layout, and at last to the search that needs no layout.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;
use core::ops::Range;

use super::layout::{self, Cell, Row, Table};
use super::paste::{self, Loss, Place, Reading, Spelling};
use super::text::{is_data_like, is_furniture, lines};
use super::value::{Input, MAX_VALUES, Value, too_many_values};
use super::{enclosure, label, position_rows};
use crate::inspect::formats::bytes::{find, head, is_binary, range_in};
use crate::inspect::formats::position::Start;
use crate::inspect::formats::{self, Grade};
use crate::inspect::report::words::{self, Excerpt, Grouped};
use crate::inspect::report::{Code, Finding, Unexamined};
use crate::sort;

/// Leftover text longer than this gets a warning, even if nothing in it looks like a value.
const MAX_QUIET_LEFTOVER: u64 = 1 << 10;

/// What the caller knows about a text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Unknown,
    /// It is a query's output with a position in each row, so a row without one is an error.
    PositionRows,
}

/// The values of a text, which may be none.
pub struct Pieces {
    pub input: Input<'static>,
    grades: Vec<Grade>,
}

impl Pieces {
    pub fn are_all_valid(&self) -> bool {
        self.grades.iter().min() == Some(&Grade::Valid)
    }

    /// Whichever of two cuts of one text found more.
    pub fn or_better(self, other: Self) -> Self {
        let score =
            |pieces: &Self| pieces.grades.iter().map(|&grade| 1 + grade as usize).sum::<usize>();
        if score(&other) > score(&self) { other } else { self }
    }
}

pub fn cut(text: &[u8], wanted: Option<Spelling>, content: Content) -> Pieces {
    let (found, leftovers) = Default::default();
    let mut cutter = Cutter { text, wanted, content, found, leftovers, stopped_at: None };
    cutter.cut(0..text.len(), if is_raw_value(text) { &[] } else { layout::LAYOUTS });
    cutter.finish()
}

/// Whether `text` is a binary value as it stands, so that its tabs and line breaks are data.
fn is_raw_value(text: &[u8]) -> bool {
    let start = head(text, 256);
    start.iter().any(|&next| is_binary(next))
        && find(start, br"\0").is_none()
        && formats::evidence(text).grade >= Grade::Likely
}

struct Cutter<'a> {
    text: &'a [u8],
    wanted: Option<Spelling>,
    content: Content,
    found: Vec<Found>,
    leftovers: Vec<Range<usize>>,
    /// Where a search first ran out of the cells that it may try.
    stopped_at: Option<usize>,
}

struct Found {
    start: usize,
    grade: Grade,
    value: Value<'static>,
    /// The text before it, which labels a value that stands in no table.
    context: Range<usize>,
}

impl Found {
    fn new(start: usize, Reading { bytes, spelling, loss, evidence, .. }: Reading) -> Self {
        let fault = loss.map(|loss| loss.finding(bytes.len()));
        let value = Value::new(Cow::Owned(bytes), spelling, fault);
        Self { start, grade: evidence.grade, value, context: start..start }
    }

    /// Stands in for a row whose value is missing.
    fn missing(start: usize, fault: Finding) -> Self {
        let fault = fault.with_hint("Run the query again, and save its output unchanged.");
        let value = Value::new(Cow::Borrowed(&[]), Spelling::Raw, Some(fault));
        Self { start, grade: Grade::None, value, context: start..start }
    }
}

/// A cell's column: the kind of its row, and its name or else its index.
type Column<'a> = (&'a str, &'a str, usize);

fn column<'a>(row: &'a Row, index: usize) -> Column<'a> {
    let name = row.cells[index].name.as_str();
    (&row.kind, name, if name.is_empty() { index } else { 0 })
}

impl Cutter<'_> {
    fn cut(&mut self, range: Range<usize>, layouts: &[layout::Layout]) {
        if self.text[range.clone()].trim_ascii().is_empty() || self.found.len() > MAX_VALUES {
            return;
        }
        let Some((layout, others)) = layouts.split_first() else { return self.search(range) };
        let mut at = range.start;
        for table in layout(self.text, range.clone()) {
            if self.take(&table) {
                self.cut(at..table.range.start, others);
                at = table.range.end;
            }
        }
        self.cut(at..range.end, others);
    }

    /// Takes the values of text that has no layout.
    fn search(&mut self, range: Range<usize>) {
        let place = Place::Text { share: self.text.len() / range.len() };
        let outcome = paste::search(&self.text[range.clone()], self.wanted, place);
        if let Some(at) = outcome.stopped_at {
            self.stopped_at = Some(self.stopped_at.unwrap_or(usize::MAX).min(range.start + at));
        }
        let is_whole_text = range.len() == self.text.len();
        let unknown = outcome.unknown.filter(|_| is_whole_text && outcome.readings.is_empty());
        let mut at = range.start;
        for reading in outcome.readings.into_iter().chain(unknown) {
            let Range { start, end } = reading.range;
            let context = at..range.start + start;
            self.leftovers.push(context.clone());
            self.found.push(Found { context, ..Found::new(range.start + start, reading) });
            at = range.start + end;
        }
        self.leftovers.push(at..range.end);
    }

    /// Takes the values of `table`, and says whether it had any.
    fn take(&mut self, table: &Table) -> bool {
        if self.content == Content::Unknown {
            return self.take_table(table);
        }
        let names = position_rows::named_columns(self.text, table);
        if !names.is_empty() {
            self.take_positions(table, |row, index| names.contains(&*row.cells[index].name));
        } else if !self.take_table(table) {
            if !position_rows::has_only_empty_positions(self.text, table) {
                return false;
            }
            self.take_positions(table, |row, index| index + 1 == row.cells.len());
        }
        true
    }

    /// Takes each cell that must hold a position, whatever it holds.
    fn take_positions(&mut self, table: &Table, is_position: impl Fn(&Row, usize) -> bool) {
        for row in &table.rows {
            let read = |(index, cell): (usize, &Cell)| {
                if is_position(row, index) { self.position(cell, table) } else { Vec::new() }
            };
            let readings: Vec<_> = row.cells.iter().enumerate().map(read).collect();
            if readings.iter().all(Vec::is_empty) {
                let start = row.cells.first().map_or(table.range.end, |cell| cell.range.start);
                let message = format_args!("A row ends before its position.");
                self.found
                    .push(Found::missing(start, Finding::new(Code::Truncated, None, message)));
            }
            self.take_row(row, readings);
        }
    }

    /// Reads all of `cell` as one value.
    fn position(&self, cell: &Cell, table: &Table) -> Vec<Reading> {
        if table.may_draw_binary && self.is_binary(cell) {
            return self.drawn_binary(cell);
        }
        let text = &self.text[cell.range.clone()];
        let spelling = self.wanted.unwrap_or(position_rows::likely_spelling(text, &cell.name));
        let reading = position_rows::read_whole(text, &cell.name, self.wanted)
            .or_else(|| self.unrecognised(cell, spelling))
            .unwrap_or_else(|| Reading::unknown(text, text.to_vec(), Spelling::Raw, None));
        Vec::from([reading])
    }

    /// Takes the values that a search of the cells finds, and says whether it found any.
    fn take_table(&mut self, table: &Table) -> bool {
        let cells = table.rows.iter().map(|row| row.cells.len()).sum();
        let search = |cell: &Cell| {
            if table.may_draw_binary && self.is_binary(cell) {
                return Vec::new();
            }
            let place = Place::Cell { cells, column: &cell.name };
            paste::search(&self.text[cell.range.clone()], self.wanted, place).readings
        };
        let search_row = |row: &Row| row.cells.iter().map(search).collect();
        let mut readings: Vec<Vec<Vec<Reading>>> = table.rows.iter().map(search_row).collect();
        if table.may_draw_binary && readings.iter().flatten().all(Vec::is_empty) {
            let draw_row =
                |row: &Row| row.cells.iter().map(|cell| self.drawn_binary(cell)).collect();
            readings = table.rows.iter().map(draw_row).collect();
        }
        if readings.iter().flatten().all(Vec::is_empty) {
            return false;
        }

        // A value that is only mentioned in a cell, as in a log message, makes no column of values.
        let mut value_columns = BTreeMap::new();
        for (row, readings) in table.rows.iter().zip(&readings) {
            for (index, readings) in readings.iter().enumerate() {
                if let [only] = &readings[..]
                    && only.range.len() * 4 + 24 >= row.cells[index].range.len() * 4
                {
                    value_columns.entry(column(row, index)).or_insert(only.spelling);
                }
            }
        }
        for (row, mut readings) in table.rows.iter().zip(readings) {
            for (index, readings) in readings.iter_mut().enumerate() {
                if let Some(&spelling) = value_columns.get(&column(row, index))
                    && readings.is_empty()
                {
                    readings.extend(self.unrecognised(&row.cells[index], spelling));
                }
            }
            self.take_row(row, readings);
        }
        true
    }

    fn take_row(&mut self, row: &Row, readings: Vec<Vec<Reading>>) {
        let others = row.cells.iter().zip(&readings).filter(|(_, readings)| readings.is_empty());
        let cells =
            label::cells(others.map(|(cell, _)| (&*cell.name, &self.text[cell.range.clone()])));
        let names_column = row.path.is_some() || readings.iter().flatten().count() > 1;
        for (cell, readings) in row.cells.iter().zip(readings) {
            let name = label::path(row.path.as_deref().unwrap_or_default(), &cell.name);
            for reading in
                readings.into_iter().take((MAX_VALUES + 1).saturating_sub(self.found.len()))
            {
                let mut found = Found::new(cell.range.start + reading.range.start, reading);
                found.value.label = label::of_row(if names_column { &name } else { "" }, &cells);
                (found.value.column, found.value.cells) = (cell.name.clone(), cells.clone());
                self.found.push(found);
            }
        }
    }

    /// Escape characters do not count: they only colour text.
    fn is_binary(&self, cell: &Cell) -> bool {
        let is_control = |next: &&u8| is_binary(**next) && **next != 0x1b;
        self.wanted.is_none()
            && self.text[cell.range.clone()].iter().filter(is_control).count() >= 2
    }

    /// A client that takes a binary cell for text draws each zero byte as a space.
    fn drawn_binary(&self, cell: &Cell) -> Vec<Reading> {
        let text = &self.text[cell.range.clone()];
        let reading =
            || Reading::unknown(text, text.to_vec(), Spelling::Raw, Some(Loss::BinaryInTable));
        self.is_binary(cell).then(reading).into_iter().collect()
    }

    /// Reads a cell that is no known format, in a column whose other cells are in `spelling`.
    fn unrecognised(&self, cell: &Cell, spelling: Spelling) -> Option<Reading> {
        let cell_text = &self.text[cell.range.clone()];
        let text = paste::unquoted(cell_text.trim_ascii());
        // SHOW VARIABLES has all sorts of things in one column, and a VGTID may say "current".
        let is_mixed = cell.name.eq_ignore_ascii_case("value") || cell.name == "VARIABLE_VALUE";
        if is_mixed && (spelling.keeps_text() || !is_data_like(text)) || text == b"current" {
            return None;
        }
        if matches!(text, b"" | b"NULL" | b"null" | br"\N" | b"0x") {
            return Some(Reading::unknown(cell_text, Vec::new(), spelling, None));
        }
        Some(match spelling.decode(text) {
            Ok(decoded) => Reading::unknown(cell_text, decoded.bytes, spelling, decoded.loss),
            Err(_) => Reading::unknown(cell_text, text.to_vec(), Spelling::Raw, None),
        })
    }

    /// Gives the last clear position the fault of the text around the positions, if it has one.
    fn check_enclosure(&mut self) {
        let is_clear = |found: &&mut Found| {
            found.value.spelling.keeps_text() && Start::of(&found.value.bytes).is_some()
        };
        if let Some(last) = self.found.iter_mut().filter(is_clear).max_by_key(|found| found.start)
            && last.grade == Grade::Valid
            && last.value.fault.is_none()
        {
            last.value.fault = enclosure::fault(self.text, last.start);
        }
    }

    fn report_unread_rows(&mut self) {
        for line in position_rows::unread_lines(self.text, &self.leftovers) {
            let excerpt = Excerpt(line.trim_ascii());
            let message = format_args!("No position was found in the line {excerpt}.");
            let fault = Finding::new(Code::NotExamined, None, message);
            self.found.push(Found::missing(range_in(self.text, line).start, fault));
        }
    }

    fn finish(mut self) -> Pieces {
        self.check_enclosure();
        if self.content == Content::PositionRows {
            self.report_unread_rows();
        }
        sort::sort_by_key(&mut self.found, |found| found.start);
        sort::sort_by_key(&mut self.leftovers, |range| range.start);
        let mut findings = Vec::new();
        let is_full = self.found.len() == MAX_VALUES && self.stopped_at.is_some();
        if self.found.len() > MAX_VALUES || is_full {
            self.found.truncate(MAX_VALUES);
            findings.push(too_many_values());
        }
        let unexamined = match self.stopped_at {
            _ if self.found.iter().any(|found| found.grade > Grade::None) => {
                self.account_for_leftovers(&mut findings)
            }
            Some(at) => Some(self.account_for_rest(at, &mut findings)),
            // An input that is unknown as a whole needs no warning about a part of it.
            None => self.account_for_leftovers(&mut Vec::new()).filter(|_| !self.found.is_empty()),
        };

        let is_alone = self.found.len() == 1;
        let (mut line, mut counted) = (1, 0);
        for Found { start, value, context, .. } in &mut self.found {
            line += memchr::memchr_iter(b'\n', &self.text[counted..*start]).count();
            counted = *start;
            let context = &self.text[context.clone()];
            if value.column.is_empty() {
                value.column = paste::gtid_name(context).map(words::shorten).unwrap_or_default();
            }
            if !is_alone && value.cells.is_empty() {
                let said = if value.label.is_empty() {
                    label::context(context)
                } else {
                    value.label.clone()
                };
                value.label =
                    format!("line {line}{}{said}", if said.is_empty() { "" } else { ": " });
            }
        }
        let (grades, values) =
            self.found.into_iter().map(|found| (found.grade, found.value)).unzip();
        Pieces { input: Input { values, findings, unexamined }, grades }
    }

    fn line_at(&self, offset: usize) -> u64 {
        1 + memchr::memchr_iter(b'\n', &self.text[..offset]).count() as u64
    }

    fn account_for_leftovers(&self, findings: &mut Vec<Finding>) -> Option<Unexamined> {
        let pieces = self.leftovers.iter().flat_map(|range| lines(&self.text[range.clone()]));
        let says_something = |piece: &&[u8]| {
            piece.iter().any(u8::is_ascii_alphanumeric)
                && (is_data_like(piece) || !is_furniture(piece))
        };
        let mut pieces = pieces.map(<[u8]>::trim_ascii).filter(says_something);
        let first = pieces.clone().next()?;
        let size = pieces.clone().map(|piece| piece.len() as u64).sum();
        let line_of = |piece| self.line_at(range_in(self.text, piece).start);
        let suspect = pieces.find(|piece| is_data_like(piece));
        if let Some(piece) = suspect.or((size > MAX_QUIET_LEFTOVER).then_some(first)) {
            // The text is not quoted: a key or a token looks just like a damaged value.
            let (len, line) = (words::bytes(size as usize), Grouped(line_of(piece)));
            let message = format_args!(
                "The input has {len} outside any value that was found, as on line {line}."
            );
            findings.push(Finding::new(Code::NotExamined, None, message).into_warning());
        }
        Some(Unexamined { size, line: line_of(first) })
    }

    fn account_for_rest(&self, start: usize, findings: &mut Vec<Finding>) -> Unexamined {
        let line = self.line_at(start);
        let message = format_args!("The search for values stopped at line {}.", Grouped(line));
        findings.push(Finding::new(Code::NotExamined, None, message).into_warning());
        Unexamined { size: (self.text.len() - start) as u64, line }
    }
}
