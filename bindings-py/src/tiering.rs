//! `tightwire._native.tiering`. Facts cross as JSON, in the form of the golden vectors.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod tiering {
    use pyo3::prelude::*;
    use serde::de::DeserializeOwned;
    use tightwire::Error;
    use tightwire::tiering::{self as gate, Consumer, Decision, Lsn};

    use crate::error::Result;

    /// None to drop the chunk, or the code and text of the reason to keep it.
    #[pyfunction]
    fn decide(facts: &str) -> Result<Option<(&'static str, String)>> {
        Ok(match gate::decide(&from_json(facts)?) {
            Decision::Drop => None,
            Decision::Defer(reason) => Some((reason.code(), reason.to_string())),
        })
    }

    /// Whether the gate trusts this consumer's position.
    #[pyfunction]
    fn is_live(consumer: &str) -> Result<bool> {
        Ok(from_json::<Option<Consumer>>(consumer)?.is_some_and(|it| it.position().is_ok()))
    }

    #[pyfunction]
    fn parse_lsn(text: &str) -> Result<u64> {
        Ok(text.parse::<Lsn>()?.0)
    }

    #[pyfunction]
    fn format_lsn(position: u64) -> String {
        Lsn(position).to_string()
    }

    fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
        Ok(serde_json::from_str(json).map_err(Error::invalid_argument)?)
    }
}
