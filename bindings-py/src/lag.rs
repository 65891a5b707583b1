//! `tightwire._native.lag`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod lag {}
