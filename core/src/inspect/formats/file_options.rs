//! What a caller knows of a file, and how hard to search it.

use core::fmt;
use core::ops::ControlFlow;
use core::str::FromStr;

use serde::Serialize;

use crate::Error;

/// How to inspect a file from disk.
#[derive(Clone, Copy, Default)]
pub struct FileOptions<'a> {
    /// The file's name or, better, its path: `id.bin` is known for a column only by its folder.
    pub name: Option<&'a str>,
    /// Whether to search blocks of up to 1 MiB for a flipped bit, on all cores. The time grows with
    /// the square of a block's length.
    pub deep: bool,
    /// Hears on the calling thread how far a deep search is, and can cancel it.
    pub on_progress: Option<&'a dyn Fn(SearchProgress) -> ControlFlow<()>>,
    /// Bits to try before any search, each as 8 times its byte's offset plus its place in the byte.
    /// This lets a caller run a [`FlipSearch`](crate::clickhouse::FlipSearch) on threads of its own.
    pub suspected_bits: &'a [u64],
    /// The offsets of blocks that the caller has searched in vain, and that are not searched again.
    pub searched_blocks: &'a [u64],
    /// How the user would ask for `deep`, for the hint that suggests it.
    pub interface: Interface,
}

impl fmt::Debug for FileOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("FileOptions");
        fields.field("name", &self.name).field("deep", &self.deep).finish_non_exhaustive()
    }
}

/// How far the search of one block for a flipped bit has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SearchProgress {
    /// The number of the block, counted from 1.
    pub block: u64,
    /// How many steps of about equal length are done.
    pub done: u64,
    /// How many steps there are. The search ends early if it finds the bit.
    pub total: u64,
}

/// The way in which the user reaches the inspector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interface {
    /// This crate.
    #[default]
    Rust,
    /// The `tightwire` command.
    Command,
    /// The Python package.
    Python,
    /// The JavaScript package.
    JavaScript,
    /// The inspector's page.
    Page,
}

/// Takes `rust`, `command`, `python`, `javascript` or `page`.
impl FromStr for Interface {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        const NAMES: &str = "must be rust, command, python, javascript or page";
        Ok(match name {
            "rust" => Self::Rust,
            "command" => Self::Command,
            "python" => Self::Python,
            "javascript" => Self::JavaScript,
            "page" => Self::Page,
            _ => return Err(Error::invalid_option("interface", NAMES)),
        })
    }
}
