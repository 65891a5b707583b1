//! What a layout finds.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

/// The most cells that one layout takes from a text. The rest is left to the search.
pub const MAX_CELLS: usize = 100_000;

/// Finds the tables in a range of a text, in order. All ranges count from the start of the text.
pub type Layout = fn(&[u8], Range<usize>) -> Vec<Table>;

pub struct Table {
    /// All of its text, headings and rules included.
    pub range: Range<usize>,
    pub rows: Vec<Row>,
    /// It is drawn for people to read, so a binary cell has not kept its bytes.
    pub may_draw_binary: bool,
}

#[derive(Default)]
pub struct Row {
    pub cells: Vec<Cell>,
    /// Rows of one kind share their columns. Only JSON has several kinds.
    pub kind: String,
    /// Where the row is in a JSON document, such as `shards[2]`.
    pub path: Option<String>,
}

pub struct Cell {
    /// The name of its column, or empty.
    pub name: String,
    pub range: Range<usize>,
}

impl Table {
    pub fn new(range: Range<usize>, rows: Vec<Row>) -> Self {
        Self { range, rows, may_draw_binary: false }
    }
}

impl From<Vec<Cell>> for Row {
    fn from(cells: Vec<Cell>) -> Self {
        Self { cells, ..Self::default() }
    }
}
