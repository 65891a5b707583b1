//! Reads a body's content as rows, piece by piece, so that it is never all in memory.
//!
//! `plan` settles the format and the columns. `binary` and `text` read the rows into a `Table`,
//! which keeps only a window of them. `split` cuts text into records, and `fit` says whether a
//! cell suits its type. `columns` compares the content's own types with the caller's.

mod binary;
mod columns;
mod fit;
mod plan;
mod read;
mod split;
mod stream;
mod table;
mod text;

pub use plan::{Hints, describes_itself, syntax_settings};
pub use read::{Extent, Outcome, read};
pub use stream::Stream;
