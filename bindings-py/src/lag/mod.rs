//! `tightwire._native.lag`.

mod default;
mod pipeline;

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod lag {
    use std::sync::Mutex;

    use pyo3::prelude::*;
    use pyo3::types::PyCapsule;
    use tightwire::Error;
    use tightwire::lag::{Options, SortKey, Value, plan};
    use tightwire_arrow::lag::{ArrowLag, column_names, lagged_field};

    use super::default;
    use super::pipeline::Sources;
    use crate::arguments::Int;
    use crate::arrow_stream::OnePassStream;
    use crate::error::Result;
    use crate::ffi::arrow::Source;

    /// A sort key as SQL, or as a column, whether it descends, and whether NULL comes first.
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

    /// Arrow streams that are open and unread. Their columns decide how the arguments are read.
    #[pyclass(frozen, module = "tightwire._native.lag")]
    struct LagInput {
        #[pyo3(get)]
        columns: Vec<String>,
        sources: Mutex<Option<Sources>>,
    }

    #[pymethods]
    impl LagInput {
        #[new]
        fn new(streams: Vec<Bound<'_, PyAny>>) -> Result<Self> {
            let sources = Sources::new(streams.iter().map(Source::new).collect::<Result<_>>()?)?;
            let columns = column_names(&sources.schema).into_iter().map(String::from).collect();
            Ok(Self { columns, sources: Mutex::new(Some(sources)) })
        }

        /// Each of `values` is a column, its default and the kind of its delta.
        fn lag(
            &self,
            values: Vec<(String, Bound<'_, PyAny>, Option<String>)>,
            partition_by: Vec<String>,
            order_by: Vec<Sort>,
            sorted_by: Vec<Sort>,
            offset: Int,
            max_state_bytes: Int,
        ) -> Result<LagStream> {
            let plan = plan(&partition_by, &sort_keys(order_by)?, &sort_keys(sorted_by)?)?;
            let options = Options {
                offset: offset.named("offset")?,
                max_state_bytes: max_state_bytes.named("max_state_bytes")?,
            };
            let sources = self.sources.lock().ok().and_then(|mut sources| sources.take());
            let sources = sources.ok_or_else(|| Error::invalid_argument("the input is in use"))?;
            let value = |(column, default, delta): (String, Bound<'_, PyAny>, Option<String>)| {
                let lagged = lagged_field(&sources.schema, &column)?;
                let default = default::pack(&default, &column, &lagged)?;
                Ok((Value { column, default }, delta.map(|kind| kind.parse()).transpose()?))
            };
            let values = values.into_iter().map(value).collect::<Result<_>>()?;
            let lag = ArrowLag::new(&sources.schema, &plan, values, &options)?;
            Ok(LagStream(sources.lagged(lag)?))
        }
    }

    /// A lazy Arrow stream of the input's columns and the added ones. It can be read once.
    #[pyclass(frozen, module = "tightwire._native.lag")]
    struct LagStream(OnePassStream);

    #[pymethods]
    impl LagStream {
        /// The protocol lets a producer ignore `requested_schema`, and leave casts to the consumer.
        #[pyo3(signature = (requested_schema = None))]
        fn __arrow_c_stream__<'py>(
            &self,
            py: Python<'py>,
            requested_schema: Option<Bound<'py, PyAny>>,
        ) -> PyResult<Bound<'py, PyCapsule>> {
            let _ = requested_schema;
            self.0.stream_capsule(py)
        }

        fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyCapsule>> {
            self.0.schema_capsule(py)
        }

        /// The tightwire.Error that stopped the stream, or None. A consumer gets only its text.
        #[getter]
        fn error<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
            self.0.error(py)
        }
    }
}
