//! `tightwire._native.tiering`.

use pyo3::prelude::*;

#[pymodule(submodule, module = "tightwire._native")]
pub mod tiering {}
