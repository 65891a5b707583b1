//! `tightwire._native.inspect`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod inspect {}
