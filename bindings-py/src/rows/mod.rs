//! Between Python's rows and Native blocks.

pub mod arrow;
mod classes;
mod decoder;
mod encoder;
mod fault;
mod inserter;
mod read;
mod scalar;
mod table;
mod write;

use pyo3::prelude::*;
pub use table::Table;

#[pymodule(submodule)]
pub mod rows {
    use tightwire::clickhouse::rows;

    #[pymodule_export]
    use super::inserter::{Adder, BatchBuffer, BatchRules, RowFormat};
    #[pymodule_export]
    use super::{Table, decoder::RowDecoder, encoder::RowEncoder};

    #[pymodule_export]
    const INSERT_SETTINGS: &[(&str, &str)] = rows::INSERT_SETTINGS;
    #[pymodule_export]
    const NULL_AS_DEFAULT: (&str, &str) = rows::NULL_AS_DEFAULT;
    #[pymodule_export]
    const READ_PARAMETERS: &[(&str, &str)] = rows::READ_PARAMETERS;
    #[pymodule_export]
    const SERVER_ZONE_QUERY: &str = rows::SERVER_ZONE_QUERY;
}
