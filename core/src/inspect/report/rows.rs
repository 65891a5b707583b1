//! The rows inside a body's content.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

/// The content as a table. Rows are counted from 1, as in the server's "at row N".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Rows {
    /// ClickHouse's name for the format, such as `Native` or `TabSeparated`.
    pub format: String,
    /// The columns in order.
    pub columns: Vec<RowColumn>,
    /// How many rows there are. In a binary format, a bad row ends the count.
    pub count: u64,
    /// How many of them were parsed. The rest were only counted, as lines.
    pub checked: u64,
    /// The number of the first row of the preview.
    pub first: u64,
    /// Up to 100 rows, with each cell as a text of up to 200 characters.
    pub preview: Vec<Vec<String>>,
    /// The first row that cannot be read.
    pub bad: Option<BadRow>,
}

/// One column of [`Rows`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RowColumn {
    /// Its name, or `c1`, `c2` and so on if the format has no names.
    pub name: String,
    /// Its ClickHouse type, if the content or the `structure` gives one.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
}

/// The place of a `BAD_ROW`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BadRow {
    /// The row's number. Native stores columns, so there it is the first row of the bad block.
    pub row: u64,
    /// The column's name, if the fault is in one.
    pub column: Option<String>,
    /// The offset of the fault in the content.
    pub offset: u64,
}
