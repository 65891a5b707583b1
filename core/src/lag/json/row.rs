//! Finds the wanted fields in one row, and reads nothing else of it.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::lag::{Batch, Key};
use crate::{Error, ErrorCode, Result};

pub(super) struct Fields {
    wanted: Vec<String>,
    added: Vec<String>,
    /// Where the current row has each wanted field's value.
    spans: Vec<Option<Range<usize>>>,
    /// A field of the current row that is about to be added.
    clash: Option<usize>,
}

/// A batch of one row.
pub(super) struct Row<'a> {
    text: &'a [u8],
    number: u64,
    spans: &'a [Option<Range<usize>>],
}

impl Fields {
    pub(super) fn new(wanted: Vec<String>, added: Vec<String>) -> Self {
        Self { spans: alloc::vec![None; wanted.len()], wanted, added, clash: None }
    }

    /// Parses row `number`, which starts at byte `offset` and has no blanks around it.
    pub(super) fn locate<'a>(
        &'a mut self,
        text: &'a [u8],
        number: u64,
        offset: u64,
        ends_input: bool,
    ) -> Result<Row<'a>> {
        if let Some(found) = other_format(text) {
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
        Ok(Row { text, number, spans: &self.spans })
    }
}

/// What `text` is, if it does not start as an object does.
fn other_format(text: &[u8]) -> Option<String> {
    Some(match text {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, b'{', ..] | [b'{', 0, ..] => {
            "UTF-16 or UTF-32 text: convert it to UTF-8".into()
        }
        [b'{', ..] => return None,
        [0x1f, 0x8b, ..] => "gzip data: decompress it first".into(),
        [b'[', ..] => "an array: put one object on each line, as `jq -c '.[]'` does".into(),
        _ => format!("{:?}", String::from_utf8_lossy(&text[..text.len().min(40)])),
    })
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

    fn json(&self, column: usize) -> &[u8] {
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
