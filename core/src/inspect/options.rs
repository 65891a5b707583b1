//! What a caller may choose, and the limits.

use super::input::Spelling;
use crate::DEFAULT_MAX_OUTPUT;

/// The longest input: 1 GiB.
pub const MAX_INPUT: usize = 1 << 30;

/// The default for [`Options::max_nodes`].
pub const DEFAULT_MAX_NODES: usize = 10_000;

/// How to inspect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// How the input writes its bytes. The default is to detect that.
    pub spelling: Option<Spelling>,
    /// The most content to decode from one block, value or compressed layer.
    pub max_output: usize,
    /// The most blocks or records to list in the report. All of them are examined.
    pub max_nodes: usize,
    /// The reader that a dump is audited for. The default is one version behind the dump.
    pub reader_version: Option<u8>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            spelling: None,
            max_output: DEFAULT_MAX_OUTPUT,
            max_nodes: DEFAULT_MAX_NODES,
            reader_version: None,
        }
    }
}

/// How to read the rows inside a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowOptions<'a> {
    /// The table's columns, such as `id UInt32, name String`. RowBinary cannot be read without
    /// them, and the cells of a text format are checked against them.
    pub structure: Option<&'a str>,
    /// The row at which the preview starts, counted from 1 as in the server's "at row N".
    pub row: Option<u64>,
}
