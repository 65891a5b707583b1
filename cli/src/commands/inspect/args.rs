//! The flags of `tightwire inspect`.

use std::path::PathBuf;

use tightwire::inspect::{DEFAULT_MAX_NODES, Options, Spelling};

use crate::size;

/// Few enough that the verdict stays near the screen.
const MAX_NODES_IN_TEXT: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Files, or folders of MergeTree parts; several get one line each [default: standard input]
    #[arg(value_name = "FILE_OR_PART")]
    pub(super) paths: Vec<PathBuf>,
    /// The file to write; it appears only on success [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub(super) output: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long, conflicts_with = "extract")]
    pub(super) json: bool,
    /// Write the decompressed content, or as much of it as can be recovered
    #[arg(long)]
    pub(super) extract: bool,
    /// Of several values, the one to describe or extract, from 1 [default: the first faulty one]
    #[arg(long, value_name = "N")]
    pub(super) value: Option<usize>,
    /// The table's columns, such as "id UInt32, name String", to read and check the rows with
    #[arg(long, value_name = "COLUMNS")]
    pub(super) structure: Option<String>,
    /// The row to start showing at, from 1, as in the server's "at row N" [default: the bad row]
    #[arg(long, value_name = "N")]
    pub(super) row: Option<u64>,
    /// raw, hex, base64, decimal, escaped, sql, hexdump or hexdump-swapped [default: detect]
    #[arg(long)]
    pub(super) spelling: Option<Spelling>,
    /// The most content to decode from one block, value or compressed layer
    #[arg(long, default_value = "1G", value_name = "SIZE", value_parser = size::parse)]
    pub(super) max_output: usize,
    /// The most blocks or records to list [default: 10, or 10000 with --json]
    #[arg(long, value_name = "N")]
    pub(super) max_nodes: Option<usize>,
    /// The reader that a kcat dump is audited for [default: one version behind the dump]
    #[arg(long, value_name = "N")]
    pub(super) reader_version: Option<u8>,
    /// Search damaged blocks of up to 1 MiB for a flipped bit, on all cores
    #[arg(long)]
    pub(super) deep: bool,
    /// Search as --deep does, and write a mended copy to OUT if every checksum then matches
    #[arg(long, requires = "output", conflicts_with_all = ["json", "extract"])]
    pub(super) repair: bool,
}

impl Args {
    pub(super) fn options(&self) -> Options {
        let &Self { spelling, max_output, reader_version, .. } = self;
        let default = if self.json { DEFAULT_MAX_NODES } else { MAX_NODES_IN_TEXT };
        let max_nodes = self.max_nodes.unwrap_or(default);
        Options { spelling, max_output, max_nodes, reader_version }
    }
}
