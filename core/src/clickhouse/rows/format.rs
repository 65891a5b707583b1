//! Rows that the user has serialised, and that an inserter joins into one body.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::fault::{invalid_row, shown_text};
use super::quote::identifier;
use super::table::quote_table;
use crate::{Error, Result};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The formats that have no header and no footer, by how their rows end.
const FORMATS: [(Syntax, &str); 6] = [
    (Syntax::Bracketed, "JSONEachRow JSONLines NDJSON JSONL JSONStringsEachRow JSONAsString"),
    (Syntax::Bracketed, "JSONAsObject JSONCompactEachRow JSONCompactStringsEachRow Values"),
    (Syntax::Escaped, "TabSeparated TSV TSKV"),
    (Syntax::Lines, "CSV TabSeparatedRaw TSVRaw LineAsString"),
    (Syntax::Binary, "RowBinary RowBinaryWithDefaults MsgPack BSONEachRow"),
    (Syntax::Binary, "Protobuf AvroConfluent"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Syntax {
    /// A row is in brackets, and the server skips the blanks between rows.
    Bracketed,
    /// A row is a line, but a backslash takes the line end for part of a value.
    Escaped,
    /// A row is a line, which may be empty.
    Lines,
    /// A row shows by itself where it ends.
    Binary,
}

/// An input format in which rows can be joined, such as JSONEachRow or RowBinary.
#[derive(Clone, Copy, Debug)]
pub struct RowFormat {
    name: &'static str,
    syntax: Syntax,
}

impl RowFormat {
    /// Looks up a format by its name, in any case.
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` for a format that is unknown, or has a header or a footer.
    pub fn new(name: &str) -> Result<Self> {
        for (syntax, names) in FORMATS {
            if let Some(name) = names.split(' ').find(|known| known.eq_ignore_ascii_case(name)) {
                return Ok(Self { name, syntax });
            }
        }
        let problem = format_args!(
            "must be one whose rows can be joined, such as JSONEachRow, CSV, TSV or RowBinary, \
             found {}",
            shown_text(name)
        );
        Err(Error::invalid_option("format", problem))
    }

    /// Whether a row may be given as text.
    pub fn is_text(self) -> bool {
        self.syntax != Syntax::Binary
    }

    /// The statement that inserts such rows. `table` is as in
    /// [`Table::describe_query`](super::Table::describe_query).
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` if `table` or `columns` is empty.
    pub fn insert_statement(self, table: &str, columns: Option<&[String]>) -> Result<String> {
        let mut target = quote_table(table)?;
        if let Some(columns) = columns {
            if columns.is_empty() {
                return Err(Error::invalid_option("columns", "is empty"));
            }
            let names: Vec<_> = columns.iter().map(|name| identifier(name).to_string()).collect();
            target = format!("{target} ({})", names.join(", "));
        }
        Ok(format!("INSERT INTO {target} FORMAT {}", self.name))
    }

    /// The settings of such an insert. Without them, the server would drop a batch's first row if
    /// it looked like the names of the columns.
    pub fn settings(self) -> &'static [(&'static str, &'static str)] {
        match self.syntax {
            Syntax::Bracketed | Syntax::Binary => &[],
            Syntax::Escaped | Syntax::Lines => {
                &[("input_format_csv_detect_header", "0"), ("input_format_tsv_detect_header", "0")]
            }
        }
    }

    /// The two pieces that stand for `row` in a body: its bytes, and the line end that it lacks.
    ///
    /// Text loses its byte order mark, which the server would skip only in a batch's first row.
    ///
    /// # Errors
    /// `INVALID_ROW` if the server would see no row here, or would join it with the next.
    #[inline]
    pub fn frame(self, row: &[u8]) -> Result<(&[u8], &'static [u8])> {
        let text = row.strip_prefix(BYTE_ORDER_MARK).unwrap_or(row);
        let line = text.strip_suffix(b"\n");
        let is_end_escaped = || {
            let backslashes = line.unwrap_or(text).iter().rev().take_while(|&&byte| byte == b'\\');
            backslashes.count() % 2 == 1
        };
        match self.syntax {
            Syntax::Binary if !row.is_empty() => Ok((row, b"")),
            Syntax::Binary => Err(invalid_row("it is empty")),
            Syntax::Bracketed if text.trim_ascii_start().is_empty() => {
                Err(invalid_row("it is empty"))
            }
            Syntax::Escaped if is_end_escaped() => {
                Err(invalid_row("it ends in a backslash, which would join it with the next row"))
            }
            _ => Ok((text, if line.is_some() { b"" } else { b"\n" })),
        }
    }
}
