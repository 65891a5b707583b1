//! JSON and JSON lines. Each object or array is a row, and its scalars are the cells.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::table::{Cell, MAX_CELLS, Row, Table};
use crate::inspect::formats::bytes::range_in;
use crate::inspect::input::label;
use crate::inspect::report::words::shorten;

/// What is nested deeper is one cell. Each level reads its text again.
const MAX_DEPTH: usize = 12;

pub fn documents(text: &[u8], range: Range<usize>) -> Vec<Table> {
    let mut rows = Rows { text, list: Vec::new(), cells: 0 };
    let mut end = range.start;
    if matches!(text[range.clone()].trim_ascii_start(), [b'{' | b'[', ..]) {
        let stream =
            serde_json::Deserializer::from_slice(&text[range.clone()]).into_iter::<&RawValue>();
        for document in stream.map_while(Result::ok) {
            let before = rows.list.len();
            let is_read = members(document).is_some_and(|members| rows.add(&members, "", "", 0));
            if !is_read {
                rows.list.truncate(before);
                break;
            }
            end = range_in(text, document.get().as_bytes()).end;
        }
    }
    Vec::from([Table::new(range.start..end, rows.list)])
}

struct Rows<'a> {
    text: &'a [u8],
    list: Vec<Row>,
    cells: usize,
}

/// The keys and values of an object. The keys of an array are `[0]`, `[1]` and so on.
type Members<'a> = Vec<(String, &'a RawValue)>;

impl Rows<'_> {
    /// Adds a row and those inside it. Returns false if there are too many cells.
    fn add(&mut self, members_of_row: &Members<'_>, path: &str, kind: &str, depth: usize) -> bool {
        let mut cells = Vec::new();
        for (name, value) in members_of_row {
            self.cells += 1;
            if self.cells > MAX_CELLS {
                return false;
            }
            let Some(inner) = (depth < MAX_DEPTH).then(|| members(value)).flatten() else {
                cells.push(Cell {
                    name: name.clone(),
                    range: range_in(self.text, value.get().as_bytes()),
                });
                continue;
            };
            let kind = label::path(kind, if name.starts_with('[') { "[]" } else { name });
            if !self.add(&inner, &label::path(path, name), &kind, depth + 1) {
                return false;
            }
        }
        self.list.push(Row { cells, kind: kind.into(), path: Some(path.into()) });
        true
    }
}

/// The members of an object or an array, unless it is a scalar or a way to spell bytes.
fn members(value: &RawValue) -> Option<Members<'_>> {
    let json = value.get();
    let is_in_list = |next: u8| next.is_ascii_digit() || b" \t\r\n,-:\"".contains(&next);
    let inside = json.strip_prefix(['{', '['])?.strip_suffix(['}', ']'])?;
    let spells_bytes =
        inside.bytes().all(is_in_list) && (json.starts_with('{') || !inside.contains('"'));
    if spells_bytes || json.starts_with(r#"{"type":"Buffer""#) {
        return None;
    }
    serde_json::Deserializer::from_str(json).deserialize_any(MembersVisitor).ok()
}

struct MembersVisitor;

impl<'de> Visitor<'de> for MembersVisitor {
    type Value = Members<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    // Stopping early is an error, which makes a very long object or array one cell.
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while members.len() < MAX_CELLS
            && let Some((key, value)) = map.next_entry::<String, _>()?
        {
            members.push((shorten(key.as_bytes()), value));
        }
        Ok(members)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while members.len() < MAX_CELLS
            && let Some(value) = items.next_element()?
        {
            members.push((format!("[{}]", members.len()), value));
        }
        Ok(members)
    }
}
