//! Why a value could not be converted.

use pyo3::prelude::*;
use tightwire::Error;

use crate::error::Raised;

pub type Outcome<T = ()> = Result<T, Fault>;

/// Keeps one of our errors as it is, so that its row and column can be added on the way up. It is
/// boxed because every value returns one of these.
pub enum Fault {
    Ours(Box<Error>),
    Python(Box<PyErr>),
}

impl Fault {
    pub fn placed(self, place: impl FnOnce(Error) -> Error) -> Self {
        match self {
            Self::Ours(error) => place(*error).into(),
            python => python,
        }
    }
}

impl From<Error> for Fault {
    #[cold]
    fn from(error: Error) -> Self {
        Self::Ours(error.into())
    }
}

impl From<PyErr> for Fault {
    #[cold]
    fn from(error: PyErr) -> Self {
        Self::Python(error.into())
    }
}

impl From<Fault> for Raised {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Ours(error) => (*error).into(),
            Fault::Python(error) => (*error).into(),
        }
    }
}
