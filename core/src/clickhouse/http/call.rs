//! One statement, from its URL to the verdict on its last attempt.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::str::FromStr;

use super::failure::{Failure, Interruption};
use super::head::Head;
use super::reader::Reader;
use super::text::{excerpt, leading_number};
use super::{Endpoint, statement};
use crate::{Error, ErrorCode, Result};

const FIRST_DELAY_MS: u32 = 100;
const MAX_DELAY_MS: u32 = 10_000;
/// It answers small queries under `compress=1` with nothing at all.
const LAST_VERSION_WITHOUT_COMPRESSION: u32 = 18;

/// Which method of the client is calling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The statement goes in the URL, and the body is blocks.
    Insert,
    /// The statement is the body. Rows are delivered once all have arrived.
    Query,
    /// The statement is the body. Rows are delivered as they arrive.
    Stream,
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "insert" => Ok(Self::Insert),
            "query" => Ok(Self::Query),
            "stream" => Ok(Self::Stream),
            _ => Err(Error::invalid_argument("expected insert, query or stream")),
        }
    }
}

/// What the user asked for.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The method.
    pub kind: Kind,
    /// The statement.
    pub sql: &'a str,
    /// Names and values. Of two with the same name, the later wins.
    pub settings: &'a [(String, String)],
    /// The caller's promise that the table drops a repeated insert.
    pub dedup_token: Option<&'a str>,
}

/// One statement and its attempts.
#[derive(Debug)]
pub struct Call {
    endpoint: Endpoint,
    kind: Kind,
    url: String,
    is_compressed: bool,
    writes: bool,
    is_deduplicated: bool,
    attempts: u32,
    /// Whether any attempt so far may have stored rows.
    is_in_doubt: bool,
    reader: Option<Reader>,
    /// The failure of an attempt that got no reply.
    unanswered: Option<Failure>,
}

impl Call {
    /// Checks the request.
    pub fn new(endpoint: &Endpoint, request: &Request<'_>) -> Result<Self> {
        let Request { kind, sql, settings, dedup_token } = *request;
        let writes = !statement::only_reads(sql);
        let trimmed = statement::trim_for_insert(sql);
        let mut own = Vec::new();
        match kind {
            _ if trimmed.is_empty() => return Err(Error::invalid_argument("the query is empty")),
            Kind::Insert if !writes => {
                return Err(Error::invalid_argument(
                    "expected an INSERT, found a query that reads",
                ));
            }
            Kind::Insert if statement::has_comment_after_format(sql) => {
                return Err(Error::invalid_argument(
                    "a comment follows the format's name, where the server would take it for rows",
                ));
            }
            Kind::Insert => own.extend([("query", trimmed), ("decompress", "1")]),
            Kind::Query => own.push(("wait_end_of_query", "1")),
            Kind::Stream => {}
        }
        // The server takes an empty token for none.
        if dedup_token == Some("") {
            return Err(Error::invalid_argument("the deduplication token is empty"));
        }
        own.extend(dedup_token.map(|token| ("insert_deduplication_token", token)));
        Ok(Self {
            url: endpoint.url(settings, &own)?,
            endpoint: endpoint.clone(),
            kind,
            is_compressed: false,
            writes,
            is_deduplicated: dedup_token.is_some(),
            attempts: 1,
            is_in_doubt: false,
            reader: None,
            unanswered: None,
        })
    }

    /// Whether the host should pass the server's version to [`Self::negotiate`] before it posts.
    pub fn needs_version(&self) -> bool {
        !self.writes && !self.is_compressed
    }

    /// Asks for a reply in blocks if the server can send them. `version` is its uncompressed
    /// answer to `SELECT version()`.
    pub fn negotiate(&mut self, version: &[u8]) -> Result<()> {
        // The user's default format may put quotes or a heading first.
        let skipped = version.iter().take_while(|byte| !byte.is_ascii_digit()).count();
        let Some((major, [b'.', ..])) = leading_number(&version[skipped..]) else {
            let found = self.endpoint.redact(&excerpt(version));
            let message = format_args!("expected ClickHouse's version, found \"{found}\"");
            return Err(Error::new(ErrorCode::ServerError, message));
        };
        if self.needs_version() && major > LAST_VERSION_WITHOUT_COMPRESSION {
            self.url.push(if self.url.contains('?') { '&' } else { '?' });
            self.url.push_str("compress=1");
            self.is_compressed = true;
        }
        Ok(())
    }

    /// Where to post.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The number of the current attempt, from 1.
    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    /// Takes the status and headers of the current attempt's reply.
    pub fn begin(&mut self, status: u16, headers: &[(String, String)]) {
        let (head, max_output) = (Head::new(status, headers), self.endpoint.max_output);
        self.reader = Some(Reader::new(head, self.kind, self.is_compressed, max_output));
    }

    /// Takes the next bytes of the reply, with any Content-Encoding undone.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        self.reader.as_mut().ok_or_else(out_of_turn)?.feed(chunk)
    }

    /// The next rows. Call it until it gives none, after each feed and after the end.
    pub fn read(&mut self) -> &[u8] {
        self.reader.as_mut().map_or(&[], Reader::read)
    }

    /// If not, the host should drop the connection and call [`Self::end`].
    pub fn wants_more(&self) -> bool {
        self.reader.as_ref().is_some_and(Reader::wants_more)
    }

    /// Notes that the reply is complete.
    pub fn end(&mut self) {
        if let Some(reader) = &mut self.reader {
            reader.end(Ok(()));
        }
    }

    /// Notes that the transport failed, before or during the reply.
    pub fn interrupt(&mut self, how: Interruption, cause: &str) {
        match &mut self.reader {
            Some(reader) => reader.end(Err(Failure::interrupted(Interruption::Lost, cause))),
            None => self.unanswered = Some(Failure::interrupted(how, cause)),
        }
    }

    /// Judges the attempt: `None` for success, or the milliseconds to wait before the next.
    /// `jitter` is a random number from 0 to 1.
    pub fn verdict(&mut self, jitter: f64) -> Result<Option<u32>> {
        let (outcome, has_delivered, asked_seconds) = match self.reader.take() {
            Some(reader) => (reader.outcome, reader.has_delivered, reader.head.retry_after_seconds),
            None => (self.unanswered.take().map(Err), false, None),
        };
        let Err(failure) = outcome.ok_or_else(out_of_turn)? else { return Ok(None) };
        self.is_in_doubt |= self.writes && failure.is_ambiguous;
        let could_repeat_rows = has_delivered || self.is_in_doubt && !self.is_deduplicated;
        if !failure.is_passing || could_repeat_rows || self.attempts > self.endpoint.retries {
            return Err(self.final_error(&failure.error));
        }
        let ceiling = (FIRST_DELAY_MS << (self.attempts - 1).min(16)).min(MAX_DELAY_MS);
        let backoff = ceiling / 2 + (f64::from(ceiling / 2) * jitter.clamp(0.0, 1.0)) as u32;
        let asked = asked_seconds.unwrap_or(0).saturating_mul(1000).min(MAX_DELAY_MS);
        self.attempts = self.attempts.saturating_add(1);
        Ok(Some(backoff.max(asked)))
    }

    fn final_error(&self, cause: &Error) -> Error {
        let mut message = self.endpoint.redact(cause.message());
        if self.attempts > 1 {
            message = format!("{message} (after {} attempts)", self.attempts);
        }
        let mut error = if self.is_in_doubt {
            let message = format_args!("rows may or may not have been stored: {message}");
            Error::new(ErrorCode::OutcomeUnknown, message)
        } else {
            Error::new(cause.code(), message)
        };
        if let Some(offset) = cause.offset() {
            error = error.at(offset);
        }
        match cause.server_code() {
            Some(code) => error.with_server_code(code),
            None => error,
        }
    }
}

fn out_of_turn() -> Error {
    Error::invalid_argument("a call takes its head, chunks, end and verdict in that order")
}
