//! `tightwire._native.vtp`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod vtp {
    use std::sync::{Mutex, PoisonError};

    use pyo3::prelude::*;
    use pyo3::sync::MutexExt;
    use pyo3::types::PyBytes;
    use tightwire::Error;
    use tightwire::vtp::{self as venice, AuditOptions, Header, Mode, Record, Report};

    use crate::arguments::{Bytes, Int, detach_if_large};
    use crate::error::Result;

    #[pymodule_export]
    const HEADER_NAME: &str = venice::HEADER_NAME;
    #[pymodule_export]
    const DEFAULT_MAX_LISTED: usize = venice::DEFAULT_MAX_LISTED;

    /// The values of a record's `vtp` headers.
    type HeaderValues<'py> = Vec<Option<Bound<'py, PyBytes>>>;

    /// What a record says about itself before its payload begins.
    #[pyclass(module = "tightwire.vtp", frozen, eq, hash)]
    #[derive(PartialEq, Hash)]
    struct Envelope(venice::Envelope);

    #[pymethods]
    impl Envelope {
        #[getter]
        fn version(&self) -> u8 {
            self.0.version
        }

        #[getter]
        fn message_type(&self) -> i32 {
            self.0.message_type
        }

        #[getter]
        fn control_type(&self) -> Option<i32> {
            self.0.control_type
        }

        #[getter]
        fn guid(&self) -> &[u8] {
            &self.0.guid
        }

        #[getter]
        fn segment(&self) -> i32 {
            self.0.segment
        }

        #[getter]
        fn sequence(&self) -> i32 {
            self.0.sequence
        }

        #[getter]
        fn timestamp(&self) -> i64 {
            self.0.timestamp
        }

        #[getter]
        fn is_heartbeat(&self) -> bool {
            self.0.is_heartbeat
        }

        #[getter]
        fn is_dol_stamp(&self) -> bool {
            self.0.is_dol_stamp
        }

        fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
            let names = "version message_type control_type guid segment sequence timestamp \
                         is_heartbeat is_dol_stamp";
            let field = |name| Ok(format!("{name}={}", this.getattr(name)?.repr()?));
            let fields: Vec<_> = names.split(' ').map(field).collect::<PyResult<_>>()?;
            Ok(format!("Envelope({})", fields.join(", ")))
        }
    }

    /// Read the leading fields of a record, without its schema.
    #[pyfunction]
    fn peek(key: Option<Bytes<'_>>, value: Option<Bytes<'_>>) -> Result<Envelope> {
        Ok(Envelope(venice::peek(key.as_deref(), value.as_deref())?))
    }

    /// Whether a writer in this mode attaches the header to such a record.
    #[pyfunction]
    fn should_attach(mode: &str, segment: Int, sequence: Int, is_heartbeat: bool) -> Result<bool> {
        let (segment, sequence) = (segment.named("segment")?, sequence.named("sequence")?);
        Ok(venice::should_attach(mode.parse()?, segment, sequence, is_heartbeat))
    }

    #[pyfunction]
    fn gets_header(
        mode: &str,
        key: Option<Bytes<'_>>,
        value: Option<Bytes<'_>>,
        schema: &[u8],
    ) -> Result<bool> {
        Ok(venice::headers_for(mode.parse()?, key.as_deref(), value.as_deref(), schema)?.is_some())
    }

    #[pyfunction]
    fn parse_mode(name: &str) -> Result<&'static str> {
        Ok(name.parse::<Mode>()?.as_str())
    }

    #[pyfunction]
    fn mode_from_setting(setting: Option<&str>) -> (&'static str, Option<String>) {
        let (mode, warning) = Mode::from_setting(setting);
        (mode.as_str(), warning)
    }

    /// The copies are `bytes` objects, so that every record of a version gets the same one.
    #[pyclass(frozen)]
    struct SchemaCache(Mutex<venice::SchemaCache<Py<PyBytes>>>);

    /// The status, the version, the schema and the warning.
    type Resolution = (&'static str, u8, Option<Py<PyBytes>>, Option<String>);

    #[pymethods]
    impl SchemaCache {
        #[new]
        fn new(known: Vec<(Int, Option<Py<PyBytes>>)>) -> Result<Self> {
            let known =
                known.into_iter().map(|(version, schema)| Ok((version.named("version")?, schema)));
            Ok(Self(Mutex::new(venice::SchemaCache::with_schemas(
                known.collect::<Result<Vec<_>>>()?,
            ))))
        }

        fn resolve(
            &self,
            py: Python<'_>,
            key: Option<Bytes<'_>>,
            value: Option<Bytes<'_>>,
            schemas: HeaderValues<'_>,
        ) -> Result<Resolution> {
            let headers: Vec<_> = schemas.iter().map(|schema| Header::vtp(bytes(schema))).collect();
            let keep = |schema: &[u8]| PyBytes::new(py, schema).unbind();
            let mut cache = self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
            let found = cache.resolve_with(key.as_deref(), value.as_deref(), &headers, keep)?;
            let schema = found.schema.map(|schema| schema.clone_ref(py));
            Ok((found.status.as_str(), found.version, schema, found.warning))
        }

        fn forget(&self, py: Python<'_>, version: Int) -> Result<bool> {
            let version = version.named("version")?;
            Ok(self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner).forget(version))
        }
    }

    #[pyclass]
    struct Audit(Option<venice::Audit>);

    #[pymethods]
    impl Audit {
        #[new]
        fn new(reader_version: Int, max_listed: Int) -> Result<Self> {
            Ok(Self(Some(venice::Audit::new(&audit_options(reader_version, max_listed)?)?)))
        }

        fn push(
            &mut self,
            topic: &str,
            partition: Int,
            offset: Int,
            key: Option<Bytes<'_>>,
            value: Option<Bytes<'_>>,
            headers: Vec<(Bound<'_, PyBytes>, Option<Bound<'_, PyBytes>>)>,
        ) -> Result<()> {
            let headers = headers
                .iter()
                .map(|(name, value)| Header { name: name.as_bytes(), value: bytes(value) });
            Ok(self.0.as_mut().ok_or_else(finished)?.push(&Record {
                topic,
                partition: partition.named("partition")?,
                offset: offset.0,
                key: key.as_deref(),
                value: value.as_deref(),
                headers: &headers.collect::<Vec<_>>(),
            })?)
        }

        fn finish(&mut self) -> Result<String> {
            Ok(to_json(&self.0.take().ok_or_else(finished)?.finish()))
        }
    }

    /// The report, as JSON, on the chunks that `chunks` yields.
    #[pyfunction]
    fn audit_dump(
        chunks: &Bound<'_, PyAny>,
        reader_version: Int,
        max_listed: Int,
    ) -> Result<String> {
        let py = chunks.py();
        let mut audit = venice::DumpAudit::new(&audit_options(reader_version, max_listed)?)?;
        for chunk in chunks.try_iter()? {
            let chunk = chunk?;
            let chunk: Bytes<'_> = chunk.extract()?;
            detach_if_large(py, chunk.len(), || audit.feed(&chunk))?;
            py.check_signals()?;
        }
        Ok(to_json(&audit.finish()?))
    }

    fn bytes<'a>(value: &'a Option<Bound<'_, PyBytes>>) -> Option<&'a [u8]> {
        value.as_ref().map(|value| value.as_bytes())
    }

    fn audit_options(reader_version: Int, max_listed: Int) -> Result<AuditOptions> {
        Ok(AuditOptions {
            reader_version: reader_version.named("reader_version")?,
            max_listed: max_listed.named("max_listed")?,
        })
    }

    fn finished() -> Error {
        Error::invalid_argument("this audit is finished")
    }

    fn to_json(report: &Report) -> String {
        serde_json::to_string(report).expect("a report holds only what JSON can")
    }
}
