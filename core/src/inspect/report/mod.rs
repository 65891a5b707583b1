//! What the inspector says. Every other stage builds on these types, and they depend on none.

mod content;
mod document;
mod finding;
mod kafka_offsets;
mod node;
mod verdict;
pub(super) mod words;

pub use content::{Content, Hole, HoleKind};
pub use document::{Format, Report, Unexamined, ValueReport};
pub(super) use finding::Findings;
pub use finding::{Code, Finding, Severity};
pub use node::{Bar, Node};
pub(super) use verdict::verdict;
