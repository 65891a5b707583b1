//! The columns that an insert can fill.

use pyo3::prelude::*;
use tightwire::clickhouse::rows;

use crate::arguments::Bytes;
use crate::error::Result;

#[pyclass(frozen, module = "tightwire._native.rows")]
pub struct Table(pub rows::Table);

#[pymethods]
impl Table {
    #[staticmethod]
    fn describe_query(table: &str) -> Result<String> {
        Ok(rows::Table::describe_query(table)?)
    }

    #[staticmethod]
    fn from_description(table: &str, reply: Bytes, columns: Option<Vec<String>>) -> Result<Self> {
        Ok(Self(rows::Table::from_description(table, &reply, columns.as_deref())?))
    }

    #[staticmethod]
    fn from_structure(structure: &str) -> Result<Self> {
        Ok(Self(rows::Table::from_structure(structure)?))
    }

    fn check_unchanged(&self, reply: Bytes) -> Result<()> {
        Ok(self.0.check_unchanged(&reply)?)
    }

    #[getter]
    fn insert_statement(&self) -> String {
        self.0.insert_statement()
    }

    #[getter]
    fn uses_server_zone(&self) -> bool {
        self.0.uses_server_zone()
    }
}
