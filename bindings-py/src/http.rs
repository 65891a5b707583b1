//! `tightwire._native.http`: the state machine that `Client` and `AsyncClient` drive.

mod params;

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod http {
    use pyo3::IntoPyObjectExt;
    use pyo3::prelude::*;
    use tightwire::buffer;
    use tightwire::clickhouse::http::{
        self as rules, EndpointOptions, Event, HttpRequest, Input, Statement,
    };

    use super::params::to_param;
    use crate::arguments::{Bytes, Int};
    use crate::error::{Raised, Result, exception};
    use crate::ffi::new_bytes;

    type Pairs = Vec<(String, String)>;

    #[pyclass(frozen, module = "tightwire._native.http")]
    pub struct Endpoint(pub rules::Endpoint);

    #[pymethods]
    impl Endpoint {
        #[new]
        #[pyo3(signature = (
            url, *, user, password, token, database, proxy, headers, settings, timeout_ms, retries,
            retry_for_ms, max_output
        ))]
        #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
        fn new(
            url: &str,
            user: Option<&str>,
            password: Option<&str>,
            token: Option<&str>,
            database: Option<&str>,
            proxy: Option<&str>,
            headers: Pairs,
            settings: Pairs,
            timeout_ms: Option<u32>,
            retries: Int,
            retry_for_ms: u32,
            max_output: Int,
        ) -> Result<Self> {
            Ok(Self(rules::Endpoint::new(&EndpointOptions {
                url,
                user,
                password,
                token,
                database,
                proxy,
                headers: &headers,
                settings: &settings,
                timeout_ms,
                retries: retries.named("retries")?,
                retry_for_ms,
                max_output: max_output.named("max_output")?,
            })?))
        }

        #[getter]
        fn address(&self) -> &str {
            self.0.address()
        }

        #[getter]
        fn proxy(&self) -> Option<(&str, Option<&str>)> {
            self.0.proxy().map(|proxy| (proxy.address.as_str(), proxy.authorization.as_deref()))
        }
    }

    #[pyclass(frozen, get_all, module = "tightwire._native.http")]
    struct Request {
        url: String,
        headers: Pairs,
        body: Option<Vec<u8>>,
        timeout_ms: Option<u32>,
    }

    impl From<HttpRequest> for Request {
        fn from(HttpRequest { url, headers, body, timeout_ms }: HttpRequest) -> Self {
            Self { url, headers, body, timeout_ms }
        }
    }

    #[pyclass(frozen, get_all, module = "tightwire._native.http")]
    struct Retry {
        error: Py<PyAny>,
        delay_ms: u32,
    }

    #[pyclass(frozen, get_all, module = "tightwire._native.http")]
    struct Done {
        attempts: u32,
        query_id: String,
        written_rows: Option<u64>,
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
            settings: Pairs,
            params: Vec<(String, Bound<'_, PyAny>)>,
            dedup_token: Option<&str>,
            random: [u8; 16],
        ) -> PyResult<Self> {
            let params = params.into_iter().map(|(name, value)| {
                let value = to_param(&name, &value)?;
                Ok((name, value))
            });
            let params = &params.collect::<PyResult<Vec<_>>>()?;
            let kind = kind.parse().map_err(Raised::from)?;
            let statement = Statement { kind, sql, settings: &settings, params, dedup_token };
            Ok(Self(rules::Call::new(&endpoint.0, &statement, random).map_err(Raised::from)?))
        }

        /// Rows come as `bytes`, and the need for data as `None`.
        fn next_event(&mut self, py: Python<'_>) -> PyResult<Py<PyAny>> {
            let call = &mut self.0;
            match py.detach(move || call.next_event()).map_err(Raised::from)? {
                Event::Send(request) => Request::from(request).into_py_any(py),
                Event::NeedData => Ok(py.None()),
                Event::Rows(rows) => {
                    let bytes = new_bytes(py, rows.len(), |out| {
                        buffer::advise_huge_pages(out);
                        Ok(buffer::copy(rows, out))
                    });
                    bytes?.into_py_any(py)
                }
                Event::Retry { error, delay_ms } => {
                    Retry { error: exception(py, &error)?.unbind(), delay_ms }.into_py_any(py)
                }
                Event::Done(rules::Summary { attempts, query_id, written_rows }) => {
                    Done { attempts, query_id, written_rows }.into_py_any(py)
                }
            }
        }

        fn receive_head(&mut self, status: u16, headers: Pairs) -> Result<()> {
            Ok(self.0.receive(Input::Head { status, headers: &headers })?)
        }

        fn receive_data(&mut self, chunk: Bytes<'_>) -> Result<()> {
            Ok(self.0.receive(Input::Data(&chunk))?)
        }

        fn receive_end(&mut self) -> Result<()> {
            Ok(self.0.receive(Input::End)?)
        }

        fn receive_failure(&mut self, how: &str, cause: &str) -> Result<()> {
            Ok(self.0.receive(Input::Failed { how: how.parse()?, cause })?)
        }

        /// It frees what has arrived of the result, which can take a while.
        fn cancel(&mut self, py: Python<'_>) -> Option<Request> {
            py.detach(|| self.0.cancel()).map(Request::from)
        }

        #[getter]
        fn server_timezone(&self) -> Option<&str> {
            self.0.server_timezone()
        }
    }

    #[pyfunction]
    fn is_gzip_file(name: &str) -> Result<bool> {
        Ok(rules::is_gzip_file(name)?)
    }

    #[pyfunction]
    fn idle_limit_ms(keep_alive: Option<&str>) -> u32 {
        rules::idle_limit_ms(keep_alive)
    }
}
