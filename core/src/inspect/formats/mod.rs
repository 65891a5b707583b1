//! Recognises and judges the bytes of one value. Nothing here knows how they were pasted.
//!
//! Each format offers `evidence`, which says cheaply how much speaks for it, and `analyse`, which
//! examines every byte. A new format joins the two lists in [`recognise`].

mod analysis;
pub(super) mod bytes;
pub(super) mod clickhouse;
mod evidence;
mod file_kind;
mod file_options;
pub(super) mod mysql;
mod outline;
pub(super) mod position;
mod recognise;
pub(super) mod rows;
mod statement;
pub(super) mod unknown;
pub(super) mod venice;

pub(super) use analysis::{Analysis, Http, Settings};
pub(super) use evidence::{Evidence, Grade};
pub(super) use file_kind::FileKind;
pub use file_options::{FileOptions, Interface, SearchProgress};
pub(super) use outline::Outline;
pub(super) use recognise::{analyse, evidence, is_text_format};
