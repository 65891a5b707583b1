//! Which format the rows are in: as a statement or a header names it, or else as they look.

use alloc::string::String;
use alloc::vec::Vec;

use crate::clickhouse::rows::{Field, RowBinaryReader, Type};
use crate::inspect::formats::bytes::{find, head, is_binary, is_text};
use crate::inspect::report::words::shorten;

/// What is known about the rows from outside the content.
#[derive(Clone, Default)]
pub struct Hints {
    pub format: Option<String>,
    /// The table's columns, from the caller.
    pub structure: Option<Vec<Field>>,
    /// The columns that an insert lists.
    pub listed: Vec<String>,
    /// The names of the request's [`syntax_settings`].
    pub settings: Vec<String>,
    /// Whether the content is known to be a server's reply.
    pub is_reply: bool,
    /// The revision of the native protocol in which Native rows are written, or 0.
    pub revision: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Tsv,
    /// TSV in which a backslash is data.
    RawTsv,
    Csv,
    /// An object or an array for each row.
    JsonRows,
    /// One document, whose rows are under the key `data`.
    JsonDocument,
    Values,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Native,
    RowBinary,
    Text(Dialect),
}

#[derive(Clone, Copy)]
pub struct RowFormat {
    pub syntax: Syntax,
    /// 0, or 1 for a row of names, or 2 for that and a row of types.
    pub heading_rows: usize,
}

impl RowFormat {
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let with = |suffix, rows| Some((name.strip_suffix(suffix)?, rows));
        let (base, heading_rows) =
            with("withnamesandtypes", 2).or(with("withnames", 1)).unwrap_or((&name, 0));
        let syntax = match base {
            "native" => Syntax::Native,
            "rowbinary" if heading_rows != 1 => Syntax::RowBinary,
            "tabseparated" | "tsv" => Syntax::Text(Dialect::Tsv),
            "tabseparatedraw" | "tsvraw" => Syntax::Text(Dialect::RawTsv),
            "csv" => Syntax::Text(Dialect::Csv),
            "jsoneachrow" | "jsonlines" | "ndjson" | "jsonl" | "jsoncompacteachrow" => {
                Syntax::Text(Dialect::JsonRows)
            }
            "json" | "jsoncompact" => Syntax::Text(Dialect::JsonDocument),
            "values" => Syntax::Text(Dialect::Values),
            _ => return None,
        };
        Some(Self { syntax, heading_rows })
    }
}

impl Hints {
    /// The columns that the rows should have, in order.
    pub(super) fn fields(&self) -> Option<Vec<Field>> {
        let structure = self.structure.as_ref()?;
        let by_name = |name: &String| structure.iter().find(|field| field.name == *name).cloned();
        let listed: Option<Vec<Field>> = self.listed.iter().map(by_name).collect();
        Some(listed.filter(|listed| !listed.is_empty()).unwrap_or_else(|| structure.clone()))
    }

    /// A setting that may make rows in `syntax` differ from what the inspector reads.
    pub(super) fn setting_for(&self, syntax: Syntax) -> Option<&String> {
        let family = match syntax {
            Syntax::Text(Dialect::Csv) => "_csv_",
            Syntax::Text(Dialect::Tsv | Dialect::RawTsv) => "_tsv_",
            _ => return None,
        };
        self.settings.iter().find(|name| name.contains(family))
    }
}

/// The settings of CSV and TSV, such as `format_csv_delimiter`, that a URL or a statement names.
pub fn syntax_settings(text: &[u8]) -> Vec<String> {
    let is_setting = |word: &&[u8]| {
        let name = word.strip_prefix(b"input_").unwrap_or(word);
        name.starts_with(b"format_csv_") || name.starts_with(b"format_tsv_")
    };
    let words = text.split(|next| !next.is_ascii_alphanumeric() && *next != b'_');
    words.filter(is_setting).map(shorten).collect()
}

/// The name of the binary format that `start` is in, if it has names and types to show that.
pub fn describes_itself(start: &[u8]) -> Option<&'static str> {
    let has_names_and_types = || {
        let reader = RowBinaryReader::with_names_and_types(head(start, 1 << 20));
        reader.is_ok_and(|reader| !reader.fields().is_empty())
    };
    match start {
        _ if starts_like_native(start).is_some() => Some("Native"),
        _ => has_names_and_types().then_some("RowBinaryWithNamesAndTypes"),
    }
}

/// A Native block has a count of columns, a count of rows, and then a name and a type.
fn starts_like_native(mut start: &[u8]) -> Option<()> {
    /// The fields that the native protocol puts before a block.
    const BLOCK_INFO: &[u8] = b"\x01\x00\x02\xff\xff\xff\xff\x00";
    fn varint(bytes: &mut &[u8]) -> Option<usize> {
        let len = 1 + bytes.iter().take(4).position(|&next| next < 0x80)?;
        Some(
            bytes
                .split_off(..len)?
                .iter()
                .rfold(0, |high, next| high << 7 | usize::from(next & 0x7f)),
        )
    }
    fn text<'a>(bytes: &mut &'a [u8]) -> Option<&'a str> {
        let len = varint(bytes)?;
        str::from_utf8(bytes.split_off(..len)?).ok()
    }
    start = start.strip_prefix(BLOCK_INFO).unwrap_or(start);
    varint(&mut start).filter(|&columns| columns > 0)?;
    varint(&mut start)?;
    text(&mut start).filter(|name| !name.is_empty() && !name.bytes().any(is_binary))?;
    Type::parse(text(&mut start)?).ok().map(drop)
}

/// The name of the format that content with this `start` seems to be in.
pub(super) fn guess(start: &[u8], structure: Option<&[Field]>) -> Option<&'static str> {
    if let Some(name) = describes_itself(start) {
        return Some(name);
    }
    let sample = head(start, 4096);
    let line = sample.split(|&next| next == b'\n').next()?;
    // A row of names is known only by the structure's first name.
    let has_names = |delimiter: u8| {
        let first =
            line.trim_ascii_end().split(|&next| next == delimiter).next().unwrap_or_default();
        let first =
            first.strip_prefix(b"\"").and_then(|name| name.strip_suffix(b"\"")).unwrap_or(first);
        structure.is_some_and(|fields| fields.iter().any(|field| field.name.as_bytes() == first))
    };
    let is_lines = is_text(line) && (line.len() < sample.len() || structure.is_some());
    // A tab between the quotes of a CSV field is data.
    let is_tab_separated = memchr::memchr(b'\t', line).is_some_and(|tab| {
        let is_in_quotes = line[..tab].iter().filter(|&&next| next == b'"').count() % 2 == 1;
        !is_in_quotes || find(line, b",\"").or(find(line, b"\",")).is_none()
    });
    Some(match sample.trim_ascii_start() {
        _ if !is_lines && !is_text(sample) => return structure.map(|_| "RowBinary"),
        [b'{', rest @ ..]
            if rest.trim_ascii_start().starts_with(b"\"meta\"")
                && find(start, b"\"data\"").is_some() =>
        {
            "JSON"
        }
        [b'{', ..] => "JSONEachRow",
        _ if is_tab_separated => {
            if has_names(b'\t') {
                "TabSeparatedWithNames"
            } else {
                "TabSeparated"
            }
        }
        [b'[', ..] => "JSONCompactEachRow",
        [b'(', ..] => "Values",
        _ if line.contains(&b',') && structure.is_none_or(|fields| fields.len() > 1) => {
            if has_names(b',') { "CSVWithNames" } else { "CSV" }
        }
        _ if structure.is_some() => {
            if has_names(b'\t') {
                "TabSeparatedWithNames"
            } else {
                "TabSeparated"
            }
        }
        _ => return None,
    })
}
