//! Finds the bytes that a piece of text spells.
//!
//! The same text can often be read in several ways, and stands among prompts, headings and log
//! messages. So every likely cell is read in every likely spelling, and the readings are kept that
//! are clearly one of our formats.

mod cells;
mod digits;
mod dump;
mod escapes;
mod gtid_sets;
mod loss;
mod search;
mod spelling;

pub use cells::unquoted;
pub use dump::dump_offset;
pub use gtid_sets::gtid_name;
pub use loss::Loss;
pub use search::{Place, Reading, search};
pub use spelling::Spelling;
