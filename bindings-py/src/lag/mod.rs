//! `tightwire._native.lag`.

pub mod array;
mod batch;
pub mod builder;
mod default;
mod describe;
pub mod layout;
mod packed;
mod pipeline;
mod stream;

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod lag {
    use std::sync::Arc;

    use pyo3::prelude::*;
    use pyo3::types::PyCapsule;
    use tightwire::lag::{Options, SortKey, plan};

    use super::pipeline::Pipeline;
    use super::stream::Shared;
    use crate::arguments::Int;
    use crate::error::{Result, exception};
    use crate::ffi::arrow::{Source, schema_capsule, stream_capsule};

    /// SQL's spelling, or a column with whether it descends and whether NULL comes first.
    #[derive(FromPyObject)]
    enum Sort {
        Text(String),
        Parts(String, bool, bool),
    }

    fn sort_keys(sorts: Vec<Sort>) -> tightwire::Result<Vec<SortKey>> {
        let key = |sort| match sort {
            Sort::Text(text) => text.parse(),
            Sort::Parts(column, descending, nulls_first) => {
                Ok(SortKey { column, descending, nulls_first })
            }
        };
        sorts.into_iter().map(key).collect()
    }

    /// A lazy Arrow stream of the input's columns and the lagged ones. It can be read once.
    #[pyclass(frozen, module = "tightwire._native.lag")]
    struct LagStream(Arc<Shared>);

    #[pymethods]
    impl LagStream {
        #[new]
        fn new(
            source: &Bound<'_, PyAny>,
            defaults: Vec<(String, Bound<'_, PyAny>)>,
            partition_by: Vec<String>,
            order_by: Vec<Sort>,
            sorted_by: Vec<Sort>,
            offset: Int,
            max_state_bytes: Int,
        ) -> Result<Self> {
            let plan = plan(&partition_by, &sort_keys(order_by)?, &sort_keys(sorted_by)?)?;
            let options = Options {
                offset: offset.named("offset")?,
                max_state_bytes: max_state_bytes.named("max_state_bytes")?,
            };
            let capsule = source.call_method0("__arrow_c_stream__")?;
            let source = Source::new(capsule.cast().map_err(PyErr::from)?)?;
            let (pipeline, schema) = Pipeline::new(source, &plan, defaults, &options)?;
            Ok(Self(Shared::new(pipeline, schema)))
        }

        /// The protocol lets a producer ignore `requested_schema`, and leave casts to the consumer.
        #[pyo3(signature = (requested_schema = None))]
        fn __arrow_c_stream__<'py>(
            &self,
            py: Python<'py>,
            requested_schema: Option<Bound<'py, PyAny>>,
        ) -> PyResult<Bound<'py, PyCapsule>> {
            let _ = requested_schema;
            stream_capsule(py, self.0.reader())
        }

        fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyCapsule>> {
            Ok(schema_capsule(py, self.0.schema()?)?)
        }

        /// The tightwire.Error that stopped the stream, or None. A consumer gets only its text.
        #[getter]
        fn error<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
            self.0.error().map(|error| exception(py, error)).transpose()
        }
    }
}
