//! Why a command stopped, and the exit status for each reason.

use std::io;

use tightwire::ErrorCode;

use crate::terminal;

pub type Result<T = ()> = std::result::Result<T, Failure>;

pub enum Failure {
    BadData(String),
    UsageOrIo(String),
    /// The reader of standard output left, and the input up to there had no fault.
    ClosedPipe,
}

impl Failure {
    /// Prints the message and returns the exit status.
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

/// Adds the action and the file's name to an I/O error, since the system's message has neither.
pub fn while_doing(action: &str, name: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot {action} {name}: {error}"))
}
