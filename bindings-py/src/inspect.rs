//! `tightwire._native.inspect`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod inspect {
    use std::ops::ControlFlow;
    use std::path::PathBuf;

    use pyo3::prelude::*;
    use tightwire::clickhouse::ShouldCancel;
    use tightwire::inspect::{
        FileOptions, Inspection, Interface, Options, RowOptions, inspect_part,
    };

    use crate::arguments::{Bytes, Int};
    use crate::error::Result;
    use crate::signals::interruptible;

    #[pyfunction]
    fn check_len(len: u64) -> Result<()> {
        Ok(Inspection::check_len(len)?)
    }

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
        name: Option<&str>,
        deep: bool,
    ) -> Result<String> {
        let options = Options {
            spelling: spelling.map(str::parse).transpose()?,
            max_output: max_output.named("max_output")?,
            max_nodes: max_nodes.named("max_nodes")?,
            reader_version: reader_version.map(|it| it.named("reader_version")).transpose()?,
        };
        let value = value.map(|it| it.named("value")).transpose()?;
        let rows = RowOptions { structure, row: row.map(|it| it.named("row")).transpose()? };
        let report = |should_cancel: ShouldCancel<'_>| {
            let on_progress = |_| flow(should_cancel);
            let file = FileOptions { name, on_progress: Some(&on_progress), ..file_options(deep) };
            let mut inspection = Inspection::with_file((&data[..]).into(), &options, &rows, &file)?;
            value.map_or(Ok(()), |value| inspection.select(value))?;
            tightwire::Result::Ok(inspection.report(options.max_nodes).to_json())
        };
        // Even a short input may hold much, or need a search for a flipped bit.
        interruptible(usize::MAX, |should_cancel| Ok(py.detach(|| report(should_cancel))?))
    }

    #[pyfunction]
    fn part_json(py: Python<'_>, folder: PathBuf, max_output: Int, deep: bool) -> Result<String> {
        let options = Options { max_output: max_output.named("max_output")?, ..Options::default() };
        let report = |should_cancel: ShouldCancel<'_>| {
            let on_search = |_| flow(should_cancel);
            let file = FileOptions { on_progress: Some(&on_search), ..file_options(deep) };
            inspect_part(&folder, &options, &file, &|_, _| flow(should_cancel))
        };
        interruptible(usize::MAX, |should_cancel| {
            Ok(py.detach(|| report(should_cancel).map(|it| it.to_json())).map_err(PyErr::from)?)
        })
    }

    fn file_options<'a>(deep: bool) -> FileOptions<'a> {
        FileOptions { deep, interface: Interface::Python, ..FileOptions::default() }
    }

    fn flow(should_cancel: ShouldCancel<'_>) -> ControlFlow<()> {
        if should_cancel() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
