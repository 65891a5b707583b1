//! The options of both directions, and their valid ranges.

use core::ops::RangeInclusive;

use super::Method;
use super::layout::MAX_SIZE;
use crate::{DEFAULT_MAX_OUTPUT, Error, Result, parallel};

/// The raw size of a full block by default: 1 MiB, as in ClickHouse.
pub const DEFAULT_BLOCK_SIZE: usize = 1 << 20;

const ZSTD_LEVELS: RangeInclusive<i32> = 1..=22;

/// How to write blocks. The bytes never depend on `threads`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CompressOptions {
    /// The method of every block. A server accepts only one method per request.
    pub method: Method,
    /// The ZSTD level, from 1 (the default) to 22. The other methods have none.
    pub level: Option<i32>,
    /// The raw size of every block but the last, up to 1 GiB.
    pub block_size: usize,
    /// The most threads to use. The default is one per core, up to 8.
    pub threads: Option<usize>,
}

impl Default for CompressOptions {
    fn default() -> Self {
        Self { method: Method::Lz4, level: None, block_size: DEFAULT_BLOCK_SIZE, threads: None }
    }
}

impl CompressOptions {
    pub(super) fn validate(&self) -> Result<()> {
        let Self { method, level, block_size, threads } = *self;
        match level {
            Some(level) if method != Method::Zstd => Err(Error::invalid_argument(format_args!(
                "level applies only to ZSTD, found level {level} with {method}"
            ))),
            Some(level) if !ZSTD_LEVELS.contains(&level) => Err(Error::invalid_argument(
                format_args!("level must be from 1 to {}, found {level}", ZSTD_LEVELS.end()),
            )),
            _ if !(1..=MAX_SIZE).contains(&block_size) => Err(Error::invalid_option(
                "block_size",
                format_args!("must be from 1 to {MAX_SIZE}, found {block_size}"),
            )),
            _ => validate_threads(threads),
        }
    }

    pub(super) fn zstd_level(&self) -> i32 {
        self.level.unwrap_or(*ZSTD_LEVELS.start())
    }

    /// The raw bytes that one thread takes at a time: a whole number of blocks.
    pub(super) fn job_size(&self) -> usize {
        super::JOB_SIZE.next_multiple_of(self.block_size)
    }

    /// The raw bytes that keep every thread busy.
    pub(super) fn batch_size(&self) -> usize {
        self.job_size().saturating_mul(parallel::thread_count(self.threads))
    }
}

/// How to read blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecompressOptions {
    /// The most output to allow: in total for a one-shot call, for each block in a stream.
    pub max_output: usize,
    /// The most threads to use. The default is one per core, up to 8.
    pub threads: Option<usize>,
}

impl Default for DecompressOptions {
    fn default() -> Self {
        Self { max_output: DEFAULT_MAX_OUTPUT, threads: None }
    }
}

impl DecompressOptions {
    pub(super) fn validate(&self) -> Result<()> {
        validate_threads(self.threads)
    }
}

fn validate_threads(threads: Option<usize>) -> Result<()> {
    match threads {
        Some(0) => Err(Error::invalid_argument("threads must be at least 1, found 0")),
        _ => Ok(()),
    }
}
