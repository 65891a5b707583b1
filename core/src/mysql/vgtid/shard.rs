//! One shard of a VGTID, whichever syntax it came in.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Display;

use crate::mysql::position::Position;
use crate::mysql::read::parse_position;
use crate::{Error, ErrorCode, Result};

/// Where a VStream stands in one shard.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShardPosition {
    /// The keyspace's name.
    pub keyspace: String,
    /// The shard's name, such as `-80`. It is empty in a request for every shard.
    pub shard: String,
    /// `None` stands for `current`, the request to start at the server's latest position.
    pub position: Option<Position>,
}

/// A shard's fields as they were written. Protobuf leaves out those that are empty.
#[derive(Default, PartialEq)]
pub(super) struct Shard {
    pub(super) keyspace: String,
    pub(super) name: String,
    pub(super) gtid: String,
}

pub(super) type Shards = Vec<Shard>;

impl Shard {
    /// Where the field called `name` goes, or `None` if it is of no interest.
    pub(super) fn field(&mut self, name: &str) -> Option<&mut String> {
        match name {
            "keyspace" => Some(&mut self.keyspace),
            "shard" => Some(&mut self.name),
            "gtid" => Some(&mut self.gtid),
            _ => None,
        }
    }

    /// Refuses a shard that has no `gtid` but a field that we do not know. That may be a misspelt
    /// `gtid`, and the result would wrongly be the empty position.
    pub(super) fn allow_other_field(&self, name: &str) -> Result<()> {
        if !self.gtid.is_empty() || matches!(name, "table_p_ks" | "tablePKs") {
            return Ok(());
        }
        let name = name.as_bytes().escape_ascii();
        Err(corrupt(format_args!("expected a shard's gtid, found the field \"{name}\"")))
    }
}

pub(super) fn parse_positions(shards: Shards) -> Result<Vec<ShardPosition>> {
    let mut seen = BTreeSet::new();
    let mut positions = Vec::new();
    for Shard { keyspace, name: shard, gtid } in shards {
        let in_shard = |error: Error| {
            let (keyspace, shard) = (keyspace.as_bytes(), shard.as_bytes());
            let (keyspace, shard) = (keyspace.escape_ascii(), shard.escape_ascii());
            Error::new(error.code(), format_args!("shard {keyspace}/{shard}: {}", error.message()))
        };
        if !seen.insert((keyspace.clone(), shard.clone())) {
            return Err(in_shard(corrupt("it is listed twice, as if two VGTIDs had been joined")));
        }
        let position = (gtid != "current").then(|| parse_position(&gtid).map_err(in_shard));
        positions.push(ShardPosition { position: position.transpose()?, keyspace, shard });
    }
    Ok(positions)
}

pub(super) fn corrupt(message: impl Display) -> Error {
    Error::new(ErrorCode::Corrupt, message)
}

pub(super) fn truncated(text: &str) -> Error {
    Error::new(ErrorCode::Truncated, "the text ends inside the VGTID").at(text.len() as u64)
}
