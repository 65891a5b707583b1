//! `tightwire._native.vtp`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod vtp {}
