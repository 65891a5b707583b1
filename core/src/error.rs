//! The one error type, the same in every language.

use alloc::string::{String, ToString};
use core::fmt;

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
    /// The caller passed a bad option or made a call out of turn.
    InvalidArgument,
    /// Rows did not arrive in the promised order.
    Unordered,
    /// The server reported an error.
    ServerError,
    /// The connection failed, and nothing was stored.
    ConnectionFailed,
    /// An insert failed in a way that may have stored rows.
    OutcomeUnknown,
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
        }
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A code, a message with what was expected and what was found, and where.
///
/// It prints as `CODE at byte N: message`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    code: ErrorCode,
    message: String,
    offset: Option<u64>,
    server_code: Option<u32>,
}

impl Error {
    /// An error with no offset.
    #[cold]
    pub fn new(code: ErrorCode, message: impl fmt::Display) -> Self {
        Self { code, message: message.to_string(), offset: None, server_code: None }
    }

    /// An error of the caller's making.
    pub fn invalid_argument(message: impl fmt::Display) -> Self {
        Self::new(ErrorCode::InvalidArgument, message)
    }

    /// The same error, placed at a byte of the input.
    #[must_use]
    pub fn at(self, offset: u64) -> Self {
        Self { offset: Some(offset), ..self }
    }

    /// The same error, with the number that the server gave it.
    #[must_use]
    pub fn with_server_code(self, server_code: u32) -> Self {
        Self { server_code: Some(server_code), ..self }
    }

    /// What kind of thing went wrong.
    pub fn code(&self) -> ErrorCode {
        self.code
    }

    /// The cause, without the code and offset.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where in the input the fault is, if it has a place.
    pub fn offset(&self) -> Option<u64> {
        self.offset
    }

    /// The server's own number for the error, if it gave one.
    pub fn server_code(&self) -> Option<u32> {
        self.server_code
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Some(offset) => write!(f, "{} at byte {offset}: {}", self.code, self.message),
            None => write!(f, "{}: {}", self.code, self.message),
        }
    }
}

impl core::error::Error for Error {}

/// Wraps the error, so that `io::Error::downcast` gives it back.
#[cfg(feature = "std")]
impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        use std::io::ErrorKind;
        let kind = match error.code {
            ErrorCode::InvalidArgument => ErrorKind::InvalidInput,
            _ => ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}
