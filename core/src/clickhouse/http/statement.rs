//! What the user asks of the server.

use alloc::string::String;
use core::str::FromStr;

use super::{Param, sql};
use crate::{Error, Result};

/// Which method of the client is calling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The statement goes in the URL, and the body is blocks.
    Insert,
    /// The result is delivered once all of it has arrived.
    Query,
    /// The result is delivered as it arrives.
    Stream,
    /// Checks once that ClickHouse answers and accepts the log-in. It has no SQL of the user's.
    Ping,
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "insert" => Ok(Self::Insert),
            "query" => Ok(Self::Query),
            "stream" => Ok(Self::Stream),
            "ping" => Ok(Self::Ping),
            _ => Err(Error::invalid_argument("expected insert, query, stream or ping")),
        }
    }
}

/// One statement and its options.
#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    /// The client's method.
    pub kind: Kind,
    /// The statement's text.
    pub sql: &'a str,
    /// These win over the endpoint's. Only `role` may repeat; of other repeats, the last wins.
    pub settings: &'a [(String, String)],
    /// The values of the `{name:Type}` placeholders.
    pub params: &'a [(String, Param)],
    /// The caller's promise that the table drops a repeated insert.
    pub dedup_token: Option<&'a str>,
}

impl<'a> Statement<'a> {
    /// A statement with no options.
    pub fn new(kind: Kind, sql: &'a str) -> Self {
        Self { kind, sql, settings: &[], params: &[], dedup_token: None }
    }

    /// Whether running it twice could store rows twice.
    pub(super) fn writes(&self) -> bool {
        self.kind != Kind::Ping && !sql::only_reads(self.sql)
    }

    pub(super) fn validate(&self) -> Result<()> {
        let problem = match self.kind {
            Kind::Ping => return Ok(()),
            _ if sql::trim_for_insert(self.sql).is_empty() => "the query is empty",
            Kind::Insert if !self.writes() => "expected an INSERT, found a query that reads",
            Kind::Insert if sql::has_comment_after_format(self.sql) => {
                "a comment follows the format's name, where the server would take it for rows"
            }
            // The server takes an empty token for none.
            _ if self.dedup_token == Some("") => "the deduplication token is empty",
            _ => return Ok(()),
        };
        Err(Error::invalid_argument(problem))
    }
}
