//! `tightwire._native`: one submodule for each part of the core.

mod arguments;
mod arrow_stream;
mod clickhouse;
mod error;
mod ffi;
mod http;
mod inspect;
mod lag;
mod mysql;
mod rows;
mod shared;
mod signals;
mod tiering;
mod vtp;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        clickhouse::clickhouse, http::http, inspect::inspect, lag::lag, mysql::mysql,
        rows::arrow::arrow, rows::rows, tiering::tiering, vtp::vtp,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn run_cli(py: Python<'_>, argv: Vec<OsString>) -> u8 {
        py.detach(|| tightwire_cli::run(argv))
    }

    /// Makes `from tightwire._native.clickhouse import ...` work, and with it pickling.
    #[pymodule_init]
    fn register_submodules(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let loaded = module.py().import("sys")?.getattr("modules")?;
        for (name, member) in module.dict() {
            if member.is_instance_of::<PyModule>() {
                loaded.set_item(format!("tightwire._native.{name}"), member)?;
            }
        }
        Ok(())
    }
}
