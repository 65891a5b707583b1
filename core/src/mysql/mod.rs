//! MySQL's `COMPRESS()` frame, Vitess replication positions and GTID sets.
//!
//! ```
//! use tightwire::mysql::{self, GtidSet};
//!
//! let blob = mysql::compress(b"hello", mysql::DEFAULT_LEVEL)?;
//! assert_eq!(mysql::uncompressed_length(&blob)?, 5);
//! assert_eq!(mysql::decompress(&blob, &Default::default())?, b"hello");
//!
//! let stored = mysql::encode_position("MariaDB/0-1-1083", true)?;
//! let text = mysql::decode_position(&stored, tightwire::DEFAULT_MAX_OUTPUT)?;
//! let entry = mysql::Entry::MariaDb { domain: 0, server: 1, sequence: 1083 };
//! assert_eq!(mysql::parse_position(&text)?.entries, [entry]);
//!
//! let source: GtidSet = "0b6f1c52-9d3e-11f0-8a47-42010a800007:1-100".parse()?;
//! let stream: GtidSet = "MySQL56/0b6f1c52-9d3e-11f0-8a47-42010a800007:1-60".parse()?;
//! assert!(source.contains(&stream)?);
//! assert_eq!(source.difference(&stream)?.count()?, 40);
//! # Ok::<(), tightwire::Error>(())
//! ```

pub(crate) mod binary;
pub(crate) mod dump;
pub(crate) mod fault;
pub(crate) mod frame;
mod gtid_set;
mod intervals;
mod length;
pub(crate) mod parser;
mod position;
mod read;
pub(crate) mod stored;
mod vgtid;

pub use frame::{
    DEFAULT_LEVEL, DecompressOptions, compress, decompress, decompress_into, uncompressed_length,
};
pub use gtid_set::GtidSet;
pub use position::{Entry, Flavour, Position};
pub use read::{parse_position, parse_position_as, read_position};
pub use stored::{decode_position, encode_position};
pub use vgtid::{ShardPosition, is_vgtid, parse_vgtid};
