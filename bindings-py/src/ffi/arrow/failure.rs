//! Why a stream stopped.

use std::ffi::c_int;

use tightwire::Error;

const EINVAL: c_int = 22;

#[derive(Clone)]
pub enum Failure {
    Ours(Error),
    /// The input's producer failed. The interface carries only a number and a text.
    Source {
        errno: c_int,
        message: String,
    },
}

impl Failure {
    pub fn errno(&self) -> c_int {
        match self {
            Self::Ours(_) => EINVAL,
            Self::Source { errno, .. } => *errno,
        }
    }

    pub fn message(&self) -> String {
        match self {
            Self::Ours(error) => error.to_string(),
            Self::Source { message, .. } => message.clone(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Ours(error)
    }
}
