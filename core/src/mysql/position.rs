//! The parts of a Vitess position: its flavour and its entries.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::RangeInclusive;
use core::str::FromStr;

use serde::{Serialize, Serializer};

use crate::{Error, Result};

/// The largest transaction number in a MySQL set. The smallest is 1.
pub(super) const MAX_TRANSACTION: u64 = i64::MAX as u64;

/// The kind of a position, which its text names before the slash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flavour {
    /// A MySQL GTID set.
    MySql56,
    /// A list of MariaDB GTIDs.
    MariaDb,
    /// A place in a binary log file.
    FilePos,
}

impl Flavour {
    pub(super) const ALL: [Self; 3] = [Self::MySql56, Self::MariaDb, Self::FilePos];

    /// The name as Vitess spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::MySql56 => "MySQL56",
            Self::MariaDb => "MariaDB",
            Self::FilePos => "FilePos",
        }
    }
}

impl fmt::Display for Flavour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Reads the name that Vitess uses, in upper or lower case.
impl FromStr for Flavour {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|it| it.as_str().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            let name = name.as_bytes().escape_ascii();
            let problem = format_args!("must be MySQL56, MariaDB or FilePos, found \"{name}\"");
            Error::invalid_option("flavour", problem)
        })
    }
}

impl Serialize for Flavour {
    fn serialize<S: Serializer>(&self, serializer: S) -> core::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// One part of a position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Entry {
    /// The transactions of one server under one tag.
    MySql56 {
        /// The server's UUID, in lower case.
        uuid: String,
        /// The tag, in lower case, if these transactions have one.
        tag: Option<String>,
        /// Transaction numbers, in the order written.
        #[serde(serialize_with = "decimal_pairs")]
        intervals: Vec<RangeInclusive<u64>>,
    },
    /// The last transaction of a replication domain.
    MariaDb {
        /// The domain's id.
        domain: u32,
        /// The id of the server that wrote the transaction.
        server: u32,
        /// The transaction's number in the domain.
        #[serde(serialize_with = "decimal")]
        sequence: u64,
    },
    /// A place in a binary log.
    FilePos {
        /// The log file's name.
        file: String,
        /// The byte in that file.
        #[serde(serialize_with = "decimal")]
        offset: u64,
    },
}

/// A parsed position, as it was written. To compare two, convert them to [`GtidSet`](super::GtidSet).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Position {
    /// `None` for the empty position of a stream that has not started.
    pub flavour: Option<Flavour>,
    /// In order of first appearance, with one entry for each UUID and tag.
    pub entries: Vec<Entry>,
}

impl Position {
    /// The position as JSON, with its 64-bit numbers as strings.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a position holds only what JSON can express")
    }
}

/// A number that is serialized as a string, because many JSON readers round above 2^53.
#[derive(Serialize)]
struct Decimal(#[serde(serialize_with = "decimal")] u64);

fn decimal<S: Serializer>(number: &u64, serializer: S) -> core::result::Result<S::Ok, S::Error> {
    serializer.collect_str(number)
}

fn decimal_pairs<S: Serializer>(
    intervals: &[RangeInclusive<u64>],
    serializer: S,
) -> core::result::Result<S::Ok, S::Error> {
    serializer.collect_seq(intervals.iter().map(|it| [Decimal(*it.start()), Decimal(*it.end())]))
}
