//! `tightwire._native.reply`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod reply {}
