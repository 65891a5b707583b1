//! Turns what a user pasted or saved into labelled values.
//!
//! - `text` undoes what editors and shells do to text.
//! - `paste` reads a piece of text in every likely spelling, and keeps what is a known format.
//! - `layout` finds the rows and cells of tables, listings and JSON.
//! - `cut` uses those two to cut a whole text into values.
//! - `enclosure` and `position_rows` help `cut` to notice positions that are cut short or missing.
//! - `capture` takes the bodies out of HTTP requests and replies.
//! - `layers` takes compression and character set conversions off one value.
//! - `read` is the way in.

mod capture;
mod cut;
mod enclosure;
mod label;
pub(super) mod layers;
mod layout;
mod paste;
mod position_rows;
mod read;
mod text;
mod value;

pub use paste::Spelling;
pub(super) use read::read;
pub use read::{PastedValue, read_paste, read_position_rows, read_values};
pub(super) use value::{Input, Value};
