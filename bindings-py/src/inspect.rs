//! `tightwire._native.inspect`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod inspect {
    use pyo3::prelude::*;
    use tightwire::inspect::{Inspection, Options, RowOptions};

    use crate::arguments::{Bytes, Int};
    use crate::error::Result;

    #[pyfunction]
    #[allow(clippy::too_many_arguments, reason = "they are the options of the Python function")]
    fn report_json(
        py: Python<'_>,
        data: Bytes<'_>,
        spelling: Option<&str>,
        max_output: Int,
        max_nodes: Int,
        reader_version: Option<Int>,
        value: Option<Int>,
        structure: Option<&str>,
        row: Option<Int>,
    ) -> Result<String> {
        let options = Options {
            spelling: spelling.map(str::parse).transpose()?,
            max_output: max_output.named("max_output")?,
            max_nodes: max_nodes.named("max_nodes")?,
            reader_version: reader_version.map(|it| it.named("reader_version")).transpose()?,
        };
        let value = value.map(|it| it.named("value")).transpose()?;
        let rows = RowOptions { structure, row: row.map(|it| it.named("row")).transpose()? };
        let report = || {
            let mut inspection = Inspection::with_rows((&data[..]).into(), &options, &rows)?;
            value.map_or(Ok(()), |value| inspection.select(value))?;
            tightwire::Result::Ok(inspection.report(options.max_nodes).to_json())
        };
        // Even a short input may hold much, or need a search for a flipped bit.
        Ok(py.detach(report)?)
    }
}
