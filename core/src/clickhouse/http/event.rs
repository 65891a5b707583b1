//! What a call tells its host, and what the host tells the call.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use crate::Error;

/// What the host must do next.
///
/// On any event but `NeedData` and `Rows`, and on an error, the host first drops the connection of
/// a reply that it has not read to the end.
#[derive(Debug)]
pub enum Event<'a> {
    /// Post this request, and report [`Input::Head`] or [`Input::Failed`].
    Send(HttpRequest),
    /// Read from the reply, and report [`Input::Data`], [`Input::End`] or [`Input::Failed`].
    NeedData,
    /// Pass on this part of the result. It is never empty, and a query has at most one.
    Rows(&'a [u8]),
    /// Wait before asking for the next event.
    Retry {
        /// Why the last attempt failed.
        error: Error,
        /// How long to wait.
        delay_ms: u32,
    },
    /// The statement has succeeded.
    Done(Summary),
}

/// What the network did.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// The reply has begun.
    Head {
        /// The HTTP status.
        status: u16,
        /// Names, in any case, and their values.
        headers: &'a [(String, String)],
    },
    /// The next bytes of the reply, with any Content-Encoding undone.
    Data(&'a [u8]),
    /// The reply is complete.
    End,
    /// The connection failed, before or during the reply.
    Failed {
        /// How far the request got.
        how: Interruption,
        /// The host's own words for it.
        cause: &'a str,
    },
}

/// How far a request got before its connection failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// No byte of the request's body was sent.
    Unsent,
    /// A certificate was refused, so nothing was sent and a retry would not help.
    Untrusted,
    /// The server may have received the request. A timeout counts as this too.
    Lost,
}

impl FromStr for Interruption {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "unsent" => Ok(Self::Unsent),
            "untrusted" => Ok(Self::Untrusted),
            "lost" => Ok(Self::Lost),
            _ => Err(Error::invalid_argument("expected unsent, untrusted or lost")),
        }
    }
}

/// A POST request. The host must not follow redirects, or repeat it of its own accord.
#[derive(Clone, PartialEq, Eq)]
pub struct HttpRequest {
    /// Where to post. It holds no credentials.
    pub url: String,
    /// These replace any of the host's default headers of the same name.
    pub headers: Vec<(String, String)>,
    /// `None` stands for the blocks of an insert, which the host keeps.
    pub body: Option<Vec<u8>>,
    /// The request's own time limit, which applies if it is shorter than the client's.
    pub timeout_ms: Option<u32>,
}

/// Leaves out the headers, which hold secrets.
impl fmt::Debug for HttpRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpRequest").field("url", &self.url).finish_non_exhaustive()
    }
}

/// What is known about a statement that has succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// One more than the number of retries.
    pub attempts: u32,
    /// The id under which the server logs the statement.
    pub query_id: String,
    /// The server's count, with the rows that materialized views wrote. Version 18 gives none.
    pub written_rows: Option<u64>,
}
