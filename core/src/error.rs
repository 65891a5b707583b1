//! The one error type, the same in every language.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;
use core::ops::Range;

/// A result whose error is [`Error`].
pub type Result<T> = core::result::Result<T, Error>;

/// What kind of thing went wrong. Programs should branch on this and not on the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorCode {
    /// The input ends too early.
    Truncated,
    /// The bytes do not match their checksum.
    ChecksumMismatch,
    /// The input uses a compression method that tightwire does not decode.
    UnsupportedMethod,
    /// The input breaks the rules of its format.
    Corrupt,
    /// The content is not as long as the input declares.
    LengthMismatch,
    /// A limit of the caller, the format or the machine was reached.
    LimitExceeded,
    /// The caller passed a bad option or made calls in the wrong order.
    InvalidArgument,
    /// Rows did not arrive in the promised order.
    Unordered,
    /// The server reported an error.
    ServerError,
    /// The connection failed, and nothing was stored.
    ConnectionFailed,
    /// An insert failed in a way that may have stored rows.
    OutcomeUnknown,
    /// A value does not fit its column.
    InvalidRow,
    /// The caller stopped a cancellable call. Only Rust programs see this code.
    Cancelled,
}

impl ErrorCode {
    /// The name that Python, JavaScript and the command line show.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Truncated => "TRUNCATED",
            Self::ChecksumMismatch => "CHECKSUM_MISMATCH",
            Self::UnsupportedMethod => "UNSUPPORTED_METHOD",
            Self::Corrupt => "CORRUPT",
            Self::LengthMismatch => "LENGTH_MISMATCH",
            Self::LimitExceeded => "LIMIT_EXCEEDED",
            Self::InvalidArgument => "INVALID_ARGUMENT",
            Self::Unordered => "UNORDERED",
            Self::ServerError => "SERVER_ERROR",
            Self::ConnectionFailed => "CONNECTION_FAILED",
            Self::OutcomeUnknown => "OUTCOME_UNKNOWN",
            Self::InvalidRow => "INVALID_ROW",
            Self::Cancelled => "CANCELLED",
        }
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// An error has a code, a message that gives the cause, and often an offset in the input.
///
/// It prints as `CODE at byte N: message`. Two errors are equal if their accessors all agree.
#[derive(Clone, Debug, Eq)]
pub struct Error(Box<Fields>);

/// Boxed, because every `Result` is as large as its error, and every `?` has code to copy one.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Fields {
    code: ErrorCode,
    message: String,
    offset: Option<u64>,
    /// The bytes of the message that are an option's name.
    option: Option<Range<usize>>,
    server_code: Option<u32>,
    row: Option<u64>,
    column: Option<String>,
    attempts: Option<u32>,
    query_id: Option<String>,
}

impl Error {
    /// An error with no offset.
    #[cold]
    pub fn new(code: ErrorCode, message: impl fmt::Display) -> Self {
        Self::from_display(code, &message)
    }

    /// Not generic, so that the program has one copy of it.
    #[inline(never)]
    fn from_display(code: ErrorCode, message: &dyn fmt::Display) -> Self {
        Self(Box::new(Fields {
            code,
            message: message.to_string(),
            offset: None,
            option: None,
            server_code: None,
            row: None,
            column: None,
            attempts: None,
            query_id: None,
        }))
    }

    /// An `INVALID_ARGUMENT`: the caller made a mistake.
    pub fn invalid_argument(message: impl fmt::Display) -> Self {
        Self::new(ErrorCode::InvalidArgument, message)
    }

    /// An error whose message names an option between two pieces of text.
    ///
    /// Give `option` in snake case. With [`message_spelled`](Self::message_spelled), a binding can
    /// show it as its language writes it, such as `maxOutput` in JavaScript.
    #[cold]
    pub fn naming_option(
        code: ErrorCode,
        before: impl fmt::Display,
        option: &str,
        after: impl fmt::Display,
    ) -> Self {
        let before = before.to_string();
        let place = before.len()..before.len() + option.len();
        Self::new(code, format_args!("{before}{option}{after}"))
            .with(|fields| fields.option = Some(place))
    }

    /// An `INVALID_ARGUMENT` that reads "`option` `problem`".
    pub fn invalid_option(option: &str, problem: impl fmt::Display) -> Self {
        Self::naming_option(ErrorCode::InvalidArgument, "", option, format_args!(" {problem}"))
    }

    /// A `LIMIT_EXCEEDED` that reads "`found`, but `option` is `limit`".
    pub fn over_limit(found: impl fmt::Display, option: &str, limit: impl fmt::Display) -> Self {
        let (before, after) = (format!("{found}, but "), format!(" is {limit}"));
        Self::naming_option(ErrorCode::LimitExceeded, before, option, after)
    }

    /// The same error, with the offset in the input at which it was found.
    #[must_use]
    pub fn at(self, offset: u64) -> Self {
        self.with(|fields| fields.offset = Some(offset))
    }

    /// The same error, with the number that the server gave it.
    #[must_use]
    pub fn with_server_code(self, server_code: u32) -> Self {
        self.with(|fields| fields.server_code = Some(server_code))
    }

    /// The same error, with its row, counted from 0. The message does not change.
    #[must_use]
    pub fn with_row(self, row: u64) -> Self {
        self.with(|fields| fields.row = Some(row))
    }

    /// The same error, with the name of its column. The message does not change.
    #[must_use]
    pub fn with_column(self, column: &str) -> Self {
        self.with(|fields| fields.column = Some(column.into()))
    }

    /// The same error, with the number of requests that were made.
    #[must_use]
    pub fn with_attempts(self, attempts: u32) -> Self {
        self.with(|fields| fields.attempts = Some(attempts))
    }

    /// The same error, with the id under which the server logs the query.
    #[must_use]
    pub fn with_query_id(self, query_id: &str) -> Self {
        self.with(|fields| fields.query_id = Some(query_id.into()))
    }

    /// The same error, with "`place`: " before its message. `place` may be a file's name.
    #[must_use]
    pub fn within(mut self, place: &str) -> Self {
        let added = place.len() + ": ".len();
        self.0.message = format!("{place}: {}", self.0.message);
        if let Some(option) = &mut self.0.option {
            *option = option.start + added..option.end + added;
        }
        self
    }

    fn with(mut self, change: impl FnOnce(&mut Fields)) -> Self {
        change(&mut self.0);
        self
    }

    /// What kind of thing went wrong.
    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    /// The cause, without the code and offset.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The message, with the option that it names, if any, rewritten by `spell`.
    pub fn message_spelled(&self, spell: impl FnOnce(&str) -> String) -> String {
        let message = &self.0.message;
        let Some(Range { start, end }) = self.0.option.clone() else {
            return message.clone();
        };
        format!("{}{}{}", &message[..start], spell(&message[start..end]), &message[end..])
    }

    /// The offset of the fault in the input, if it has one.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The server's own number for the error, if it gave one.
    pub fn server_code(&self) -> Option<u32> {
        self.0.server_code
    }

    /// The row that is at fault, counted from 0.
    pub fn row(&self) -> Option<u64> {
        self.0.row
    }

    /// The column that is at fault.
    pub fn column(&self) -> Option<&str> {
        self.0.column.as_deref()
    }

    /// How many requests a client's call made before it failed.
    pub fn attempts(&self) -> Option<u32> {
        self.0.attempts
    }

    /// The id under which the server logs the query that failed.
    pub fn query_id(&self) -> Option<&str> {
        self.0.query_id.as_deref()
    }
}

// A derived `==` would also compare `Fields::option`, and so tell apart two errors that differ
// only in which constructor made them.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        *self.0 == Fields { option: self.0.option.clone(), ..Fields::clone(&other.0) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.offset {
            Some(offset) => write!(f, "{} at byte {offset}: {}", self.0.code, self.0.message),
            None => write!(f, "{}: {}", self.0.code, self.0.message),
        }
    }
}

impl core::error::Error for Error {}

/// Wraps the error, so that `io::Error::downcast` gives it back.
#[cfg(feature = "std")]
impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        use std::io::ErrorKind;
        let kind = match error.code() {
            ErrorCode::InvalidArgument => ErrorKind::InvalidInput,
            _ => ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}
