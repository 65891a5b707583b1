//! The wire formats of ClickHouse, MySQL and Venice, in `no_std` Rust.
//!
//! The crate does no I/O: callers feed bytes and take bytes. Bad input gives an [`Error`] with a
//! stable [`ErrorCode`], never a panic.
//!
//! ```
//! use tightwire::clickhouse;
//!
//! let body = clickhouse::compress(b"{\"id\":1}\n", &Default::default())?;
//! assert_eq!(clickhouse::decompress(&body, &Default::default())?, b"{\"id\":1}\n");
//! # Ok::<(), tightwire::Error>(())
//! ```

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

pub mod buffer;
pub mod clickhouse;
#[cfg(feature = "inspect")]
pub mod inspect;
#[cfg(feature = "lag")]
pub mod lag;
pub mod mysql;
#[cfg(feature = "tiering")]
pub mod tiering;
pub mod vtp;

mod codec;
mod error;
mod parallel;
mod sort;

pub use codec::lz4;
pub use error::{Error, ErrorCode, Result};

/// The default for every `max_output`: 1 GiB.
pub const DEFAULT_MAX_OUTPUT: usize = 1 << 30;

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../../docs/clickhouse.md")]
struct ManualExamples;
