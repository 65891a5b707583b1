//! Why a command stopped, and the exit status that says so.

use std::io;

use tightwire::ErrorCode;

use crate::terminal;

pub type Result<T = ()> = std::result::Result<T, Failure>;

pub enum Failure {
    BadData(String),
    UsageOrIo(String),
    /// The reader has seen enough, as `head` does.
    ClosedPipe,
}

impl Failure {
    /// Tells the user and returns the exit status.
    pub fn report(self) -> u8 {
        let (status, message) = match self {
            Self::ClosedPipe => return 0,
            Self::BadData(message) => (1, message),
            Self::UsageOrIo(message) => (2, message),
        };
        terminal::note(&format!("tightwire: {message}"));
        status
    }
}

impl From<tightwire::Error> for Failure {
    fn from(error: tightwire::Error) -> Self {
        match error.code() {
            ErrorCode::InvalidArgument => Self::UsageOrIo(error.to_string()),
            _ => Self::BadData(error.to_string()),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.downcast::<tightwire::Error>() {
            Ok(error) => error.into(),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            Err(error) => Self::UsageOrIo(error.to_string()),
        }
    }
}

/// Adds what was being done to an I/O error, whose own text names no file.
pub fn while_doing(action: &str, name: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot {action} {name}: {error}"))
}
