//! What the inspector says. Every other stage builds on these types, and they depend on none.

mod capture;
mod content;
mod document;
mod finding;
mod kafka_offsets;
mod node;
mod part;
mod repair;
mod rows;
pub(super) mod secrets;
mod verdict;
pub(super) mod words;

pub use capture::Capture;
pub use content::{Content, Hole, HoleKind};
pub use document::{Format, Report, Unexamined, ValueReport};
pub(super) use finding::Findings;
pub use finding::{Code, Finding, Severity};
pub use node::{Bar, Node};
pub use part::{FileFlip, FileReport, FileState, Loss, PartReport};
pub use repair::{FlippedBit, Repair};
pub use rows::{BadRow, RowColumn, Rows};
pub(super) use verdict::verdict;
