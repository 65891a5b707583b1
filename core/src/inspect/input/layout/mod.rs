//! Finds the rows and cells in a client's output. No layout looks at what a cell holds, except
//! where the text alone cannot say whether it has rows at all.

mod delimited;
mod json;
mod one_per_line;
mod table;
mod vertical;

pub use table::{Cell, Layout, Row, Table};

/// Those with the clearest marks go first.
pub const LAYOUTS: &[Layout] = &[
    json::documents,
    one_per_line::hex_dumps,
    vertical::listings,
    delimited::drawn,
    delimited::tab_separated,
    delimited::comma_separated,
    one_per_line::words,
];
