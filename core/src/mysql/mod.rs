//! MySQL's `COMPRESS()` frame and Vitess replication positions.
//!
//! ```
//! use tightwire::mysql;
//!
//! let blob = mysql::compress(b"hello", mysql::DEFAULT_LEVEL)?;
//! assert_eq!(mysql::uncompressed_length(&blob)?, 5);
//! assert_eq!(mysql::decompress(&blob, &Default::default())?, b"hello");
//!
//! let stored = mysql::encode_position("MariaDB/0-1-1083", true)?;
//! let text = mysql::decode_position(&stored, tightwire::DEFAULT_MAX_OUTPUT)?;
//! let entry = mysql::Entry::MariaDb { domain: 0, server: 1, sequence: 1083 };
//! assert_eq!(mysql::parse_position(&text)?.entries, [entry]);
//! # Ok::<(), tightwire::Error>(())
//! ```

pub(crate) mod fault;
pub(crate) mod frame;
pub(crate) mod parser;
mod position;
mod presized;
pub(crate) mod stored;

pub use frame::{DEFAULT_LEVEL, DecompressOptions, compress, decompress, uncompressed_length};
pub use position::{Entry, Flavour, Position, parse_position};
pub use stored::{decode_position, encode_position};

#[doc(hidden)]
pub use presized::Presized;
