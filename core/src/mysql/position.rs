//! What a Vitess position says.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use super::parser::Parser;
use crate::Result;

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

/// One part of a position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// The transactions of one server under one tag.
    MySql56 {
        /// The server's UUID, in lower case.
        uuid: String,
        /// The tag, in lower case, if these transactions have one.
        tag: Option<String>,
        /// Transaction numbers, in the order written.
        intervals: Vec<RangeInclusive<u64>>,
    },
    /// The last transaction of a replication domain.
    MariaDb {
        /// The domain's id.
        domain: u32,
        /// The id of the server that wrote the transaction.
        server: u32,
        /// The transaction's number in the domain.
        sequence: u64,
    },
    /// A place in a binary log.
    FilePos {
        /// The log file's name.
        file: String,
        /// The byte in that file.
        offset: u64,
    },
}

/// A parsed position.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// `None` for the empty position of a stream that has not started.
    pub flavour: Option<Flavour>,
    /// In order of first appearance, with one entry for each UUID and tag.
    pub entries: Vec<Entry>,
}

impl Position {
    /// The position as JSON, with its 64-bit numbers as strings.
    pub fn to_json(&self) -> String {
        let flavour = json(self.flavour.map(Flavour::as_str));
        let entries: Vec<String> = self.entries.iter().map(Entry::to_json).collect();
        format!(r#"{{"flavour":{flavour},"entries":[{}]}}"#, entries.join(","))
    }
}

impl Entry {
    fn to_json(&self) -> String {
        match self {
            Self::MySql56 { uuid, tag, intervals } => {
                let (uuid, tag) = (json(Some(uuid)), json(tag.as_deref()));
                let pair = |range: &RangeInclusive<u64>| {
                    format!(r#"["{}","{}"]"#, range.start(), range.end())
                };
                let intervals = intervals.iter().map(pair).collect::<Vec<_>>().join(",");
                format!(r#"{{"uuid":{uuid},"tag":{tag},"intervals":[{intervals}]}}"#)
            }
            Self::MariaDb { domain, server, sequence } => {
                format!(r#"{{"domain":{domain},"server":{server},"sequence":"{sequence}"}}"#)
            }
            Self::FilePos { file, offset } => {
                format!(r#"{{"file":{},"offset":"{offset}"}}"#, json(Some(file)))
            }
        }
    }
}

fn json(text: Option<&str>) -> String {
    serde_json::to_string(&text).expect("a string is always JSON")
}

/// Parses `Flavour/set`. An error's offset counts UTF-8 bytes of `text`.
pub fn parse_position(text: &str) -> Result<Position> {
    let mut parser = Parser::new(text);
    let Some(flavour) = parser.flavour()? else { return Ok(Position::default()) };
    let mut entries = Vec::new();
    let mut places = BTreeMap::new();
    while let Some((_, mut entry)) = parser.entry(flavour)? {
        if let Entry::MySql56 { uuid, tag, intervals } = &mut entry {
            let source = [uuid.as_str(), tag.as_deref().unwrap_or_default()].concat();
            let place = *places.entry(source).or_insert(entries.len());
            if let Some(Entry::MySql56 { intervals: earlier, .. }) = entries.get_mut(place) {
                earlier.append(intervals);
                continue;
            }
        }
        entries.push(entry);
    }
    Ok(Position { flavour: Some(flavour), entries })
}
