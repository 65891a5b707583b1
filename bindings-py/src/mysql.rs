//! `tightwire._native.mysql`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod mysql {}
