//! `tightwire._native.tiering`. Facts are passed as JSON, in the form of the golden vectors.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod tiering {
    use pyo3::prelude::*;
    use serde::de::DeserializeOwned;
    use tightwire::Error;
    use tightwire::tiering::{self as gate, Consumer, Decision, Lsn, Reason};

    use crate::error::Result;

    /// Returns None to drop the chunk, or the code and text of the reason to keep it.
    #[pyfunction]
    fn decide(facts: &str) -> Result<Option<(&'static str, String)>> {
        Ok(match gate::decide(&from_json(facts)?) {
            Decision::Drop => None,
            Decision::Defer(reason) => Some(code_and_text(&reason)),
        })
    }

    #[pyfunction]
    fn needs_comparison(facts: &str) -> Result<bool> {
        Ok(gate::needs_comparison(&from_json(facts)?))
    }

    /// Returns None if the consumer is running, or the code and text of why it counts as down.
    #[pyfunction]
    fn consumer_problem(consumer: &str) -> Result<Option<(&'static str, String)>> {
        let consumer = from_json::<Option<Consumer>>(consumer)?.ok_or(Reason::ConsumerMissing);
        Ok(consumer.and_then(|it| it.position()).err().as_ref().map(code_and_text))
    }

    #[pyfunction]
    fn parse_lsn(text: &str) -> Result<u64> {
        Ok(text.parse::<Lsn>()?.0)
    }

    #[pyfunction]
    fn format_lsn(position: u64) -> String {
        Lsn(position).to_string()
    }

    fn code_and_text(reason: &Reason) -> (&'static str, String) {
        (reason.code(), reason.to_string())
    }

    fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
        Ok(serde_json::from_str(json).map_err(Error::invalid_argument)?)
    }
}
