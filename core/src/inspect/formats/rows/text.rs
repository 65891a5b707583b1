//! The text formats: TSV, CSV, JSON and Values.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;

use serde::Deserialize;

use super::columns::Rule;
use super::fit::fits;
use super::plan::{Dialect, Hints};
use super::split::{self, Cell, Step};
use super::stream::Stream;
use super::table::{MAX_CELL_LEN, Table};
use crate::Result;
use crate::clickhouse::rows::{Field, Type};
use crate::inspect::formats::bytes::{find, head, span};
use crate::inspect::report::RowColumn;
use crate::inspect::report::words::{Count, Excerpt};

/// Keys past this many get no column.
const MAX_COLUMNS: usize = 1_000;

pub struct TextReader<'a> {
    dialect: Dialect,
    table: &'a mut Table,
    /// The columns that the caller expects, if any.
    structure: Option<Vec<Field>>,
    /// The type of each of the table's columns, where it is known.
    types: Vec<Option<Type>>,
    /// The index of each column by its name.
    places: BTreeMap<String, usize>,
    headings_read: usize,
    heading_rows: usize,
    /// The offset in the content of the last heading that was read.
    heading_at: u64,
    /// The server finds a row of names, and one of types, in TSV or CSV that announces neither.
    detects_headings: bool,
    /// In a TSV or CSV reply, an empty line stands between the rows and their totals or extremes.
    may_have_totals: bool,
    /// Whether the records are in a JSON array, which must be closed.
    is_in_array: bool,
}

impl<'a> TextReader<'a> {
    pub fn new(
        dialect: Dialect,
        heading_rows: usize,
        structure: Option<Vec<Field>>,
        hints: &Hints,
        table: &'a mut Table,
    ) -> Self {
        let is_delimited = matches!(dialect, Dialect::Tsv | Dialect::RawTsv | Dialect::Csv);
        let announces_headings = heading_rows > 0 && hints.format.is_some();
        let mut reader = Self {
            dialect,
            table,
            structure,
            types: Vec::new(),
            places: BTreeMap::new(),
            headings_read: 0,
            heading_rows,
            heading_at: 0,
            detects_headings: is_delimited && !hints.is_reply && !announces_headings,
            may_have_totals: is_delimited && hints.is_reply,
            is_in_array: false,
        };
        let expected = reader.structure.iter().flatten().map(|field| field.name.clone());
        let names: Vec<String> =
            if reader.structure.is_some() { expected.collect() } else { hints.listed.clone() };
        if heading_rows == 0 && dialect != Dialect::JsonDocument {
            names.into_iter().for_each(|name| reader.add_column(name, None));
        }
        reader
    }

    pub fn read(&mut self, stream: &mut Stream<'_>) -> Result<()> {
        stream.consume(self.read_opening(stream.data()));
        self.read_until(stream, u64::MAX).map(drop)
    }

    /// Parses about `len` bytes. If each row there is a line, the count of rows is that of `lines`.
    pub fn read_sample(&mut self, stream: &mut Stream<'_>, len: u64, lines: u64) -> Result<()> {
        stream.consume(self.read_opening(stream.data()));
        let sampled_lines = self.read_until(stream, len)?;
        if stream.offset() < len {
            return Ok(());
        }
        // A JSON record ends before its line feed.
        let is_line_each = self.table.rows.count.abs_diff(sampled_lines)
            <= u64::from(self.dialect == Dialect::JsonRows);
        if is_line_each && self.table.rows.count >= self.table.window().end {
            self.table.rows.count = lines;
            return Ok(());
        }
        self.read_until(stream, u64::MAX).map(drop)
    }

    /// Reads the records that start before `end`, and returns how many line feeds they hold.
    fn read_until(&mut self, stream: &mut Stream<'_>, end: u64) -> Result<u64> {
        let mut line_feeds = 0;
        while !self.table.is_done() && stream.offset() < end {
            let (data, offset) = (stream.data(), stream.offset());
            let (cause, at) = match split::next_record(
                self.dialect,
                data,
                stream.has_ended() && !stream.ends_early(),
            ) {
                Step::Record(_, len) if self.is_start_of_totals(&data[..len]) => break,
                Step::Record(cells, len) => {
                    self.add_record(data, offset, &cells);
                    if end != u64::MAX {
                        line_feeds += memchr::memchr_iter(b'\n', &data[..len]).count() as u64;
                    }
                    stream.consume(len);
                    continue;
                }
                Step::Incomplete | Step::End(false) if !stream.has_ended() => {
                    stream.fetch()?;
                    continue;
                }
                Step::End(true) if !self.is_in_array => {
                    ("a bracket closes no array", span(data, |next| next != b']'))
                }
                Step::End(false) if self.is_in_array && !stream.ends_early() => {
                    ("the content ends before the array of rows does", data.len())
                }
                Step::End(_) => break,
                Step::Incomplete if stream.ends_early() => break,
                Step::Incomplete => {
                    ("the content ends inside it", span(data, |next| next.is_ascii_whitespace()))
                }
                Step::Malformed(cause, at) => (cause, at),
            };
            self.table.fail(None, offset + at as u64, || cause.into());
            break;
        }
        let width = self.table.rows.columns.len();
        self.table.rows.preview.iter_mut().for_each(|row| row.resize(width, String::new()));
        Ok(line_feeds)
    }

    /// With one column, an empty line may as well be an empty string.
    fn is_start_of_totals(&self, record: &[u8]) -> bool {
        self.may_have_totals && self.types.len() > 1 && matches!(record, b"\n" | b"\r\n")
    }

    /// Whether a record with these texts is a row of names or of types that no format announced.
    fn is_unannounced_heading(&self, mut texts: impl Iterator<Item = String>) -> bool {
        let Some(fields) = &self.structure else { return false };
        match self.headings_read {
            0 => texts.all(|text| fields.iter().any(|field| field.name == text)),
            1 => texts
                .zip(&self.types)
                .all(|(text, ty)| ty.is_some() && Type::parse(&text).ok() == *ty),
            _ => false,
        }
    }

    /// Reads what stands before the first record, and returns its length.
    fn read_opening(&mut self, data: &[u8]) -> usize {
        #[derive(Deserialize)]
        struct Meta {
            name: String,
            r#type: String,
        }
        let array_after = |key: &[u8]| {
            let at = find(data, key)?;
            Some(at + memchr::memchr(b'[', &data[at..])?)
        };
        let mark_len = if data.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        match (self.dialect, data[mark_len..].trim_ascii_start()) {
            (Dialect::JsonDocument, _) => {
                let meta = array_after(b"\"meta\":")
                    .map(|at| serde_json::Deserializer::from_slice(&data[at..]));
                let meta = meta.and_then(|mut json| Vec::<Meta>::deserialize(&mut json).ok());
                for Meta { name, r#type } in meta.unwrap_or_default() {
                    self.add_column(name, Some(r#type));
                }
                let array = array_after(b"\"data\":");
                self.is_in_array = array.is_some();
                array.map_or(0, |at| at + 1)
            }
            // The server also takes the objects as one array.
            (Dialect::JsonRows, [b'[', rest @ ..]) if self.table.rows.format == "JSONEachRow" => {
                self.is_in_array = true;
                data.len() - rest.len()
            }
            _ => mark_len,
        }
    }

    /// A column's type is the one in the content, or else the one that the caller expects.
    fn add_column(&mut self, name: String, type_name: Option<String>) {
        let expected = self.structure.iter().flatten().find(|field| field.name == name);
        let own = type_name.as_deref().and_then(|name| Type::parse(name).ok());
        let is_document = self.dialect == Dialect::JsonDocument;
        let rule = if is_document { Rule::MayConvert } else { Rule::Refuses };
        self.table.compare(self.types.len(), &name, own.as_ref(), rule, self.heading_at);
        let ty = own.or(expected.map(|field| field.ty.clone()));
        let type_name = type_name.or(ty.as_ref().map(ToString::to_string));
        self.places.insert(name.clone(), self.types.len());
        self.types.push(ty);
        self.table.rows.columns.push(RowColumn { name, type_name });
    }

    fn add_heading(&mut self, texts: impl Iterator<Item = String>) {
        if self.headings_read == 0 {
            self.table.rows.columns.clear();
            self.types.clear();
            texts.take(MAX_COLUMNS).for_each(|name| self.add_column(name, None));
        } else {
            let columns = core::mem::take(&mut self.table.rows.columns);
            self.types.clear();
            columns.into_iter().zip(texts).for_each(|(column, ty)| {
                self.add_column(column.name, Some(ty.replace("\\'", "'")))
            });
        }
        self.headings_read += 1;
    }

    /// The index of the column of a record's cell number `index`. New names get new columns.
    fn place(&mut self, index: usize, key: Option<&[u8]>, is_first_row: bool) -> Option<usize> {
        let count = self.types.len();
        let Some(quoted) = key else {
            if is_first_row && index == count && count < MAX_COLUMNS {
                self.add_column(format!("c{}", index + 1), None);
            }
            return (index < self.types.len()).then_some(index);
        };
        // Rows mostly repeat their keys in order, and then a key need not be decoded.
        let name = self.table.rows.columns.get(index).map(|column| column.name.as_bytes());
        if name == quoted.get(1..quoted.len() - 1) && name.is_some_and(|it| !it.contains(&b'\\')) {
            return Some(index);
        }
        let key = &split::text(Dialect::JsonRows, quoted);
        if !self.places.contains_key(&**key) && self.structure.is_none() && count < MAX_COLUMNS {
            self.add_column(key.to_string(), None);
        }
        self.places.get(&**key).copied()
    }

    /// `offset` is that of `data` in the content.
    fn add_record(&mut self, data: &[u8], offset: u64, cells: &[Cell]) {
        let dialect = self.dialect;
        let text = |cell: &Cell| split::text(dialect, &data[cell.range.clone()]);
        let texts = || cells.iter().map(|cell| text(cell).into_owned());
        let may_be_heading = self.detects_headings && self.table.rows.count == 0;
        if self.headings_read < self.heading_rows
            || may_be_heading && self.is_unannounced_heading(texts())
        {
            self.heading_at = offset;
            return self.add_heading(texts());
        }
        let is_first_row = self.types.is_empty();
        let is_shown = self.table.window().contains(&self.table.rows.count);
        let mut shown = vec![];
        for (index, cell) in cells.iter().enumerate() {
            let key = cell.key.clone().map(|key| &data[key]);
            let Some(place) = self.place(index, key, is_first_row) else { continue };
            if let Some(ty) =
                self.types[place].as_ref().filter(|ty| !fits(ty, dialect, &text(cell)))
            {
                let name = self.table.rows.columns[place].name.clone();
                let found = Excerpt(head(text(cell).as_bytes(), 64)).to_string();
                self.table.fail(Some(&name), offset + cell.range.start as u64, || {
                    format!("{ty} cannot take {found}")
                });
            }
            if is_shown {
                shown.resize(shown.len().max(place + 1), String::new());
                shown[place] = shortened(&text(cell));
            }
        }
        self.check_width(offset, cells);
        self.table.add(1, |_| core::mem::take(&mut shown));
    }

    fn check_width(&mut self, offset: u64, cells: &[Cell]) {
        let (expected, found) = (self.types.len(), cells.len());
        let Some(last) = cells.last().filter(|cell| cell.key.is_none()) else { return };
        // The server allows a CSV row to end with a comma.
        let has_spare_comma =
            self.dialect == Dialect::Csv && found == expected + 1 && last.range.is_empty();
        if found != expected && expected < MAX_COLUMNS && !has_spare_comma {
            let missing = self.table.rows.columns.get(found).map(|column| column.name.clone());
            let at = cells.get(expected).map_or(last.range.end, |extra| extra.range.start);
            let cause = || format!("expected {}, found {found}", Count(expected as u64, "field"));
            self.table.fail(missing.as_deref(), offset + at as u64, cause);
        }
    }
}

fn shortened(text: &str) -> String {
    match (text.len() > MAX_CELL_LEN).then(|| text.char_indices().nth(MAX_CELL_LEN)).flatten() {
        Some((end, _)) => [&text[..end], "…"].concat(),
        None => text.into(),
    }
}
