//! `tightwire._native.http`: the rules that `clickhouse.Client` follows.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod http {
    use pyo3::prelude::*;
    use pyo3::types::PyBytes;
    use tightwire::clickhouse::http::{self as rules, EndpointOptions, Request};

    use crate::arguments::{Bytes, Int};
    use crate::error::Result;

    #[pyclass(frozen, module = "tightwire._native.http")]
    struct Endpoint(rules::Endpoint);

    #[pymethods]
    impl Endpoint {
        #[new]
        fn new(
            url: &str,
            user: Option<&str>,
            password: Option<&str>,
            database: Option<&str>,
            retries: Int,
            max_output: Int,
        ) -> Result<Self> {
            let (retries, max_output) =
                (retries.named("retries")?, max_output.named("max_output")?);
            let options = EndpointOptions { url, user, password, database, retries, max_output };
            Ok(Self(rules::Endpoint::new(&options)?))
        }

        #[getter]
        fn address(&self) -> &str {
            self.0.address()
        }

        #[getter]
        fn authorization(&self) -> Option<&str> {
            self.0.authorization()
        }
    }

    #[pyclass(module = "tightwire._native.http")]
    struct Call(rules::Call);

    #[pymethods]
    impl Call {
        #[new]
        fn new(
            endpoint: &Endpoint,
            kind: &str,
            sql: &str,
            settings: Vec<(String, String)>,
            dedup_token: Option<&str>,
        ) -> Result<Self> {
            let request = Request { kind: kind.parse()?, sql, settings: &settings, dedup_token };
            Ok(Self(rules::Call::new(&endpoint.0, &request)?))
        }

        #[getter]
        fn needs_version(&self) -> bool {
            self.0.needs_version()
        }

        fn negotiate(&mut self, version: &[u8]) -> Result<()> {
            Ok(self.0.negotiate(version)?)
        }

        #[getter]
        fn url(&self) -> &str {
            self.0.url()
        }

        #[getter]
        fn attempts(&self) -> u32 {
            self.0.attempts()
        }

        fn begin(&mut self, status: u16, headers: Vec<(String, String)>) {
            self.0.begin(status, &headers);
        }

        fn feed(&mut self, chunk: Bytes<'_>) -> Result<()> {
            Ok(self.0.feed(&chunk)?)
        }

        fn read<'py>(&mut self, py: Python<'py>) -> Bound<'py, PyBytes> {
            let call = &mut self.0;
            PyBytes::new(py, py.detach(move || call.read()))
        }

        #[getter]
        fn wants_more(&self) -> bool {
            self.0.wants_more()
        }

        fn end(&mut self) {
            self.0.end();
        }

        fn interrupt(&mut self, how: &str, cause: &str) -> Result<()> {
            self.0.interrupt(how.parse()?, cause);
            Ok(())
        }

        fn verdict(&mut self, jitter: f64) -> Result<Option<u32>> {
            Ok(self.0.verdict(jitter)?)
        }
    }
}
