//! Finds the wanted fields in one row. The other fields are only checked to be valid JSON.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::other_format;
use crate::lag::{Batch, Key};
use crate::{Error, ErrorCode, Result};

#[derive(Clone)]
pub(super) struct Fields {
    wanted: Vec<String>,
    /// The fields that the lag adds, which a row must not have already.
    pub(super) added: Vec<String>,
    /// Where the current row has each wanted field's value.
    spans: Vec<Option<Range<usize>>>,
    /// The index in `added` of a field that the current row has.
    clash: Option<usize>,
}

/// A batch of one row.
pub(super) struct Row<'a> {
    pub(super) text: &'a [u8],
    /// The row's number in its source, counted from 1, and the byte at which it starts there.
    pub(super) number: u64,
    pub(super) offset: u64,
    spans: &'a [Option<Range<usize>>],
}

impl Fields {
    pub(super) fn new(wanted: Vec<String>, added: Vec<String>) -> Self {
        Self { spans: alloc::vec![None; wanted.len()], wanted, added, clash: None }
    }

    /// Parses row `number`, which starts at byte `offset` and has no blanks around it.
    pub(super) fn locate(
        &mut self,
        text: &[u8],
        number: u64,
        offset: u64,
        ends_input: bool,
    ) -> Result<()> {
        if let Some(found) = other_format::describe(text, number == 1) {
            let message = format!("row {number}: expected a JSON object, found {found}");
            return Err(Error::new(ErrorCode::Corrupt, message).at(offset));
        }
        self.spans.fill(None);
        let mut parser = serde_json::Deserializer::from_slice(text);
        let parsed = parser.deserialize_map(Locator { fields: self, text });
        if let Err(error) = parsed.and_then(|()| parser.end()) {
            let place = offset + error.column().saturating_sub(1) as u64;
            return Err(syntax_error(&error, text, number, ends_input).at(place));
        }
        if let Some(index) = self.clash {
            let message = format!("row {number} already has a field {:?}", self.added[index]);
            return Err(Error::invalid_argument(message).at(offset));
        }
        Ok(())
    }

    /// The row that was last located, which is `text`.
    pub(super) fn row<'a>(&'a self, text: &'a [u8], number: u64, offset: u64) -> Row<'a> {
        Row { text, number, offset, spans: &self.spans }
    }
}

fn syntax_error(error: &serde_json::Error, text: &[u8], number: u64, ends_input: bool) -> Error {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let near = text.get(error.column().saturating_sub(2)..).unwrap_or_default();
    let is_float_name =
        |word: &[u8]| [b"nan", b"inf"].iter().any(|name| word.eq_ignore_ascii_case(*name));
    let (code, cause) = match (error.is_eof(), ends_input) {
        (true, true) => (ErrorCode::Truncated, "the input ends inside it"),
        (true, false) => (ErrorCode::Corrupt, "the line ends inside it (`jq -c` joins lines)"),
        (false, _) if cause == "invalid unicode code point" => {
            (ErrorCode::Corrupt, "its text is not UTF-8")
        }
        (false, _) if near.windows(3).take(2).any(is_float_name) => {
            (ErrorCode::Corrupt, "JSON has no NaN or Infinity: write null or a string")
        }
        (false, _) => (ErrorCode::Corrupt, cause),
    };
    Error::new(code, format_args!("row {number} is not one JSON object on one line: {cause}"))
}

struct Locator<'a> {
    fields: &'a mut Fields,
    text: &'a [u8],
}

impl<'de> Visitor<'de> for Locator<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'de>>(self, mut map: Map) -> core::result::Result<(), Map::Error> {
        let Self { fields, text } = self;
        while let Some(wanted) = map.next_key_seed(Name(fields))? {
            let Some(column) = wanted else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let value = map.next_value::<&RawValue>()?.get();
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            if fields.spans[column].replace(start..start + value.len()).is_some() {
                let name = &fields.wanted[column];
                return Err(de::Error::custom(format_args!("it has the field {name:?} twice")));
            }
        }
        Ok(())
    }
}

/// Turns a field's name into its index among the wanted ones, without allocating.
struct Name<'a>(&'a mut Fields);

impl<'de> DeserializeSeed<'de> for Name<'_> {
    type Value = Option<usize>;

    fn deserialize<D: Deserializer<'de>>(
        self,
        name: D,
    ) -> core::result::Result<Self::Value, D::Error> {
        name.deserialize_str(self)
    }
}

impl Visitor<'_> for Name<'_> {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field's name")
    }

    fn visit_str<E>(self, name: &str) -> core::result::Result<Self::Value, E> {
        let Self(fields) = self;
        fields.clash = fields.clash.or(fields.added.iter().position(|added| added == name));
        Ok(fields.wanted.iter().position(|wanted| wanted == name))
    }
}

impl Row<'_> {
    pub(super) fn has(&self, column: usize) -> bool {
        self.spans[column].is_some()
    }

    pub(super) fn json(&self, column: usize) -> &[u8] {
        self.spans[column].clone().map_or(b"null", |span| &self.text[span])
    }
}

impl Batch for Row<'_> {
    fn row_count(&self) -> usize {
        1
    }

    fn write_key(&self, column: usize, _: usize, key: &mut Key) -> Result<()> {
        super::key::write(self.json(column), key).ok_or_else(|| {
            let number = self.number;
            let message = format!("row {number} has a key whose exponent does not fit 32 bits");
            Error::new(ErrorCode::LimitExceeded, message)
        })
    }

    fn value<'a>(&'a self, column: usize, _: usize, _: &mut Vec<u8>) -> Result<Option<&'a [u8]>> {
        Ok(Some(self.json(column)))
    }

    fn describe(&self, column: usize, _: usize, text: &mut String) {
        text.push_str(&String::from_utf8_lossy(self.json(column)));
    }
}
