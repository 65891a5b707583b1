//! The ways in which one attempt fails, and what each says about the next.

use alloc::format;
use core::str::FromStr;

use super::head::Head;
use super::text::{excerpt, printable};
use crate::{Error, ErrorCode};

/// The server turned the statement away before it ran.
const BUSY: [u32; 2] = [
    202, // TOO_MANY_SIMULTANEOUS_QUERIES
    203, // NO_FREE_CONNECTION
];
/// These pass too, but a large insert may have committed some parts by then.
const PASSING: [u32; 10] = [
    159, // TIMEOUT_EXCEEDED
    209, // SOCKET_TIMEOUT
    210, // NETWORK_ERROR
    241, // MEMORY_LIMIT_EXCEEDED
    242, // TABLE_IS_READ_ONLY
    252, // TOO_MANY_PARTS
    285, // TOO_FEW_LIVE_REPLICAS
    319, // UNKNOWN_STATUS_OF_INSERT
    425, // SYSTEM_ERROR
    999, // KEEPER_EXCEPTION
];

/// How the transport failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// No byte of the request's body left.
    Unsent,
    /// The server's certificate was refused, so nothing left and nothing will.
    Untrusted,
    /// Anything else, a timeout included.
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

#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub error: Error,
    /// Whether another attempt may fare better.
    pub is_passing: bool,
    /// Whether it leaves open what a write has stored.
    pub is_ambiguous: bool,
}

impl Failure {
    pub fn interrupted(how: Interruption, cause: &str) -> Self {
        let what = match how {
            Interruption::Unsent | Interruption::Untrusted => "could not connect",
            Interruption::Lost => "the connection failed before the reply was complete",
        };
        let message = format!("{what}: {}", printable(cause.as_bytes()));
        Self {
            error: Error::new(ErrorCode::ConnectionFailed, message),
            is_passing: how != Interruption::Untrusted,
            is_ambiguous: how == Interruption::Lost,
        }
    }

    /// ClickHouse's own error. Most come as HTTP 500, so only the code counts.
    pub fn exception(code: Option<u32>, message: &str) -> Self {
        let error = Error::new(ErrorCode::ServerError, message);
        let Some(code) = code else { return Self { error, is_passing: true, is_ambiguous: true } };
        let is_ambiguous = PASSING.contains(&code);
        let is_passing = is_ambiguous || BUSY.contains(&code);
        Self { error: error.with_server_code(code), is_passing, is_ambiguous }
    }

    /// A reply that is not ClickHouse's, such as a proxy's page.
    pub fn foreign(head: &Head, page: &[u8]) -> Self {
        let status = head.status;
        let (is_passing, is_ambiguous) = match status {
            429 | 503 => (true, false),
            408 | 500.. => (true, true),
            ..300 | 303 => (false, true),
            _ => (false, false),
        };
        let detail = match &head.unknown_encoding {
            // A browser shows a redirect as status 0.
            _ if matches!(status, 0 | 300..400) => "a redirect, which is never followed".into(),
            Some(name) => format!("the unknown Content-Encoding {}", excerpt(name.as_bytes())),
            None if page.is_empty() => "no content".into(),
            None => format!("\"{}\"", excerpt(page)),
        };
        let message = format!("expected ClickHouse's reply, found HTTP {status} with {detail}");
        Self { error: Error::new(ErrorCode::ServerError, message), is_passing, is_ambiguous }
    }

    /// A result that cannot be read.
    pub fn unreadable(error: Error) -> Self {
        let is_passing = matches!(error.code(), ErrorCode::Truncated | ErrorCode::ChecksumMismatch);
        Self { error, is_passing, is_ambiguous: true }
    }
}
