//! The ways in which one attempt fails, and what each says about the next.

use alloc::format;

use super::event::Interruption;
use super::head::Head;
use super::text::{excerpt, prefix, printable};
use crate::{Error, ErrorCode};

const TIMEOUT_EXCEEDED: u32 = 159;
const TOO_MANY_SIMULTANEOUS_QUERIES: u32 = 202;
const MEMORY_LIMIT_EXCEEDED: u32 = 241;
const TOO_MANY_PARTS: u32 = 252;
const QUERY_WAS_CANCELLED: u32 = 394;
const SERVER_OVERLOADED: u32 = 745;
/// These may be gone by the next attempt, but can strike after a write has committed some parts.
const TEMPORARY: [u32; 13] = [
    TOO_MANY_SIMULTANEOUS_QUERIES,
    203, // NO_FREE_CONNECTION
    209, // SOCKET_TIMEOUT
    210, // NETWORK_ERROR
    MEMORY_LIMIT_EXCEEDED,
    242, // TABLE_IS_READ_ONLY
    TOO_MANY_PARTS,
    285, // TOO_FEW_LIVE_REPLICAS
    319, // UNKNOWN_STATUS_OF_INSERT
    425, // SYSTEM_ERROR
    439, // CANNOT_SCHEDULE_TASK
    SERVER_OVERLOADED,
    999, // KEEPER_EXCEPTION
];
/// The server adds such words to an error that arose in a statement that was already running.
const SIGNS_OF_RUNNING: [&str; 4] = ["while ", "While ", "Received from", "for table"];

#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub error: Error,
    /// Whether another attempt may succeed.
    pub is_retryable: bool,
    /// Whether the failure leaves open what the server has done.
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
            is_retryable: how != Interruption::Untrusted,
            is_ambiguous: how == Interruption::Lost,
        }
    }

    /// ClickHouse's own error. Most come as HTTP 500, so the status says nothing.
    pub fn exception(head: &Head, code: Option<u32>, message: &str) -> Self {
        let error = Error::new(ErrorCode::ServerError, message);
        let Some(code) = code else {
            return Self { error, is_retryable: true, is_ambiguous: true };
        };
        // One code can have several causes, which only the words tell apart. The rest of a long
        // message quotes the user's query.
        let opening = prefix(message, 200);
        let says = |words: &str| opening.contains(words);
        let had_not_started = head.written_rows.unwrap_or(0) == 0
            && !SIGNS_OF_RUNNING.iter().any(|words| message.contains(words));
        let (is_retryable, is_ambiguous) = match code {
            TOO_MANY_SIMULTANEOUS_QUERIES if had_not_started && says("Too many simultaneous") => {
                (true, false)
            }
            SERVER_OVERLOADED if had_not_started => (true, false),
            TOO_MANY_PARTS if says("Too many partitions") => (false, false),
            // The statement's own limits would stop it again, and someone meant to cancel it.
            MEMORY_LIMIT_EXCEEDED if says("Query memory limit") || says("(for query)") => {
                (false, true)
            }
            TIMEOUT_EXCEEDED | QUERY_WAS_CANCELLED => (false, true),
            _ if TEMPORARY.contains(&code) => (true, true),
            _ => (false, false),
        };
        Self { error: error.with_server_code(code), is_retryable, is_ambiguous }
    }

    /// A reply that is not ClickHouse's, such as a proxy's error page.
    pub fn foreign(head: &Head, page: &[u8]) -> Self {
        let status = head.status;
        let (is_retryable, is_ambiguous) = match status {
            429 => (true, false),
            // A proxy sends even 503 after forwarding, when its connection to the server dies.
            408 | 500.. => (true, true),
            // A browser shows a redirect as status 0.
            ..300 | 303 => (false, true),
            _ => (false, false),
        };
        let detail = match &head.unknown_encoding {
            _ if matches!(status, 0 | 300..400) => "a redirect, which is never followed".into(),
            Some(name) => format!("the unknown Content-Encoding {}", excerpt(name.as_bytes())),
            None if page.is_empty() => "no message".into(),
            None => format!("\"{}\"", excerpt(page)),
        };
        let message = format!("expected ClickHouse's reply, found HTTP {status} with {detail}");
        Self { error: Error::new(ErrorCode::ServerError, message), is_retryable, is_ambiguous }
    }

    /// A plain result where blocks were asked for. The message does not quote it, since it is rows.
    pub fn not_compressed() -> Self {
        let message = "expected compressed blocks, found a plain reply: \
            a proxy may have dropped compress=1 from the URL";
        Self::unreadable(Error::new(ErrorCode::ServerError, message))
    }

    /// A result that cannot be decoded, or is over the limit.
    pub fn unreadable(error: Error) -> Self {
        let is_damage = matches!(error.code(), ErrorCode::Truncated | ErrorCode::ChecksumMismatch);
        Self { error, is_retryable: is_damage, is_ambiguous: true }
    }
}
