//! Python's rows into Native blocks.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyIterator, PyList, PyString, PyTuple};
use tightwire::clickhouse::rows::{self, BLOCK_BYTES, Batch, in_cell, in_row};
use tightwire::{Error, ErrorCode};

use super::classes::is_exactly;
use super::fault::{Fault, Outcome};
use super::scalar::ScalarWriter;
use super::table::Table;
use super::write::ValueWriter;
use crate::arguments::detach_if_large;
use crate::error::Result;
use crate::shared::Shared;

/// Measuring a batch visits every column, so it is done after this many rows at most.
const ROWS_PER_CHECK: usize = 256;

/// Gathers rows in columns. A bad row raises, and leaves the others as they were.
#[pyclass(frozen, module = "tightwire._native.rows")]
pub struct RowEncoder(Shared<Encoder>);

#[pymethods]
impl RowEncoder {
    #[new]
    fn new(py: Python<'_>, table: &Table, timezone: String) -> PyResult<Self> {
        Ok(Self(Shared::new(Encoder::new(py, table, timezone)?)))
    }

    fn add(&self, row: &Bound<'_, PyAny>) -> Result<()> {
        self.0.with(row.py(), |encoder| Ok(encoder.add(row)?))
    }

    /// Adds rows until there are enough for a block, and says whether more may follow.
    fn fill(&self, rows: &Bound<'_, PyIterator>) -> Result<bool> {
        self.0.with(rows.py(), |encoder| {
            let mut next_check = 1;
            for (count, row) in (1..).zip(rows.clone()) {
                encoder.add(&row?)?;
                if count == next_check {
                    if encoder.batch.byte_size() >= BLOCK_BYTES {
                        return Ok(true);
                    }
                    next_check += count.min(ROWS_PER_CHECK);
                }
            }
            Ok(false)
        })
    }

    /// Marks missing keys with NULL from now on if the rows so far call for it, and says whether.
    fn use_null_as_default_if_irregular(&self, py: Python<'_>) -> Result<bool> {
        self.0.with(py, |Encoder { batch, .. }| {
            let is_irregular = batch.is_irregular();
            if is_irregular {
                batch.use_null_as_default();
            }
            Ok(is_irregular)
        })
    }

    /// The rows so far as Native blocks. The encoder goes on without them.
    fn take<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        self.0.with(py, |Encoder { batch, native, .. }| {
            native.clear();
            detach_if_large(py, batch.byte_size(), || batch.write_native(native))?;
            Ok(PyBytes::new(py, native))
        })
    }

    #[getter]
    fn rows(&self, py: Python<'_>) -> Result<usize> {
        self.0.with(py, |encoder| Ok(encoder.batch.rows()))
    }

    #[getter]
    fn byte_size(&self, py: Python<'_>) -> Result<usize> {
        self.0.with(py, |encoder| Ok(encoder.batch.byte_size()))
    }
}

pub struct Encoder {
    table: rows::Table,
    /// The name of each field.
    keys: Vec<Py<PyString>>,
    pub batch: Batch,
    values: ValueWriter,
    /// The last dataclass or named tuple that a row had, and which fields it has.
    record_class: Option<(Py<PyAny>, Vec<bool>)>,
    /// How many rows were offered, the bad ones included.
    row_number: u64,
    native: Vec<u8>,
}

impl Encoder {
    pub fn new(py: Python<'_>, table: &Table, timezone: String) -> PyResult<Self> {
        let table = table.0.clone();
        let keys = table.fields().iter().map(|field| PyString::intern(py, &field.name).unbind());
        Ok(Self {
            keys: keys.collect(),
            batch: Batch::new(table.fields().to_vec()),
            values: ValueWriter::new(ScalarWriter::new(py, timezone)?),
            table,
            record_class: None,
            row_number: 0,
            native: Vec::new(),
        })
    }

    pub fn add(&mut self, row: &Bound<'_, PyAny>) -> Outcome {
        let result = self
            .push_row(row)
            .and_then(|()| self.batch.finish_row().map_err(|error| self.in_this_row(error)));
        if result.is_err() {
            self.batch.discard_row();
        }
        self.row_number += 1;
        result
    }

    fn push_row(&mut self, row: &Bound<'_, PyAny>) -> Outcome {
        if let Ok(tuple) = row.cast_exact::<PyTuple>() {
            self.check_width(tuple.len())?;
            for (column, value) in tuple.iter_borrowed().enumerate() {
                self.push_cell(column, &value)?;
            }
            self.omit_from(tuple.len())
        } else if let Ok(dict) = row.cast_exact::<PyDict>() {
            self.push_dict(dict)
        } else if let Ok(list) = row.cast_exact::<PyList>() {
            self.push_row(&list.to_tuple())
        } else if self.is_record(row)? {
            self.push_record(row)
        } else {
            match self.values.scalars.classes.simplify(row, &"", true) {
                Ok(simple) => self.push_row(&simple),
                Err(Fault::Ours(_)) => {
                    let class = row.get_type().name()?;
                    let message =
                        format_args!("expected a dict, a tuple or a dataclass, found {class}");
                    Err(self.in_this_row(Error::new(ErrorCode::InvalidRow, message)))
                }
                Err(fault) => Err(fault),
            }
        }
    }

    #[inline(always)]
    fn push_cell(&mut self, column: usize, value: &Bound<'_, PyAny>) -> Outcome {
        let field = &self.table.fields()[column];
        let result = self.values.push(&field.ty, &mut self.batch.columns_mut()[column], value);
        result.map_err(|fault| fault.placed(|error| in_cell(error, self.row_number, &field.name)))
    }

    fn check_width(&self, width: usize) -> Outcome {
        if width == self.table.positional() {
            return Ok(());
        }
        Err(self.in_this_row(self.table.wrong_width(width)))
    }

    fn omit_from(&mut self, first: usize) -> Outcome {
        Ok((first..self.keys.len()).try_for_each(|column| self.batch.omit(column))?)
    }

    fn push_dict(&mut self, dict: &Bound<'_, PyDict>) -> Outcome {
        let mut found = 0;
        for column in 0..self.keys.len() {
            match dict.get_item(self.keys[column].bind(dict.py()))? {
                Some(value) => {
                    found += 1;
                    self.push_cell(column, &value)?;
                }
                None => self.batch.omit(column)?,
            }
        }
        if found == dict.len() { Ok(()) } else { self.check_keys(dict.keys().as_any()) }
    }

    fn check_keys(&self, keys: &Bound<'_, PyAny>) -> Outcome {
        let known = PyTuple::new(keys.py(), &self.keys)?;
        for key in keys.try_iter()? {
            let key = key?;
            if !known.contains(&key)? {
                return Err(self.in_this_row(self.table.unknown_key(&key.str()?.to_string_lossy())));
            }
        }
        Ok(())
    }

    /// Whether the row is a dataclass or a named tuple, which then becomes `record_class`.
    fn is_record(&mut self, row: &Bound<'_, PyAny>) -> Outcome<bool> {
        if self.record_class.as_ref().is_some_and(|(class, _)| is_exactly(row, class)) {
            return Ok(true);
        }
        let names = self.values.scalars.classes.field_names.bind(row.py()).call1((row,))?;
        if names.is_none() {
            return Ok(false);
        }
        self.check_keys(&names)?;
        let has_field = self.keys.iter().map(|key| names.contains(key)).collect::<PyResult<_>>()?;
        self.record_class = Some((row.get_type().into_any().unbind(), has_field));
        Ok(true)
    }

    fn push_record(&mut self, row: &Bound<'_, PyAny>) -> Outcome {
        for column in 0..self.keys.len() {
            if self.record_class.as_ref().is_some_and(|(_, has_field)| has_field[column]) {
                self.push_cell(column, &row.getattr(&self.keys[column])?)?;
            } else {
                self.batch.omit(column)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn in_this_row(&self, error: Error) -> Fault {
        in_row(error, self.row_number).into()
    }
}
