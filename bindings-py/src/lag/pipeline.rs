//! The core's operator, fitted to one source's columns.

use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, DataType, Field};
use pyo3::prelude::*;
use tightwire::Error;
use tightwire::lag::{Lag, Options, Plan, Value};

use super::batch::{Input, Rows};
use super::layout::{Layout, decoded};
use super::{builder, default};
use crate::error::Result;
use crate::ffi::arrow::{RecordBatch, Source, copy_schema};

pub struct Pipeline {
    pub source: Source,
    lag: Lag,
    inputs: Vec<Input>,
    outputs: Vec<Layout>,
}

impl Pipeline {
    /// Checks every column, and returns the pipeline with the schema of its output.
    pub fn new(
        source: Source,
        plan: &Plan,
        defaults: Vec<(String, Bound<'_, PyAny>)>,
        options: &Options,
    ) -> Result<(Self, FFI_ArrowSchema)> {
        let (mut values, mut outputs, mut added) = (vec![], vec![], vec![]);
        for (column, default) in defaults {
            let mut value = Value::new(column);
            let field = lagged_field(&source, &value)?;
            let layout = Layout::of(field.data_type()).expect("the encoded type had a layout");
            value.default = default::pack(&default, &value.column, &layout)?;
            added.push(FFI_ArrowSchema::try_from(field).map_err(bad_schema)?);
            values.push(value);
            outputs.push(layout);
        }
        let lag = Lag::new(plan, &values, options)?;
        let input = |name: &String| Ok(Input { name: name.clone(), index: find(&source, name)? });
        let inputs = lag.columns().iter().map(input).collect::<Result<_>>()?;
        let schema = copy_schema(source.schema(), added).map_err(bad_schema)?;
        Ok((Self { source, lag, inputs, outputs }, schema))
    }

    pub fn add_columns(&mut self, batch: &mut RecordBatch) -> tightwire::Result<()> {
        let lagged = self.lag.process(&Rows::new(batch, &self.inputs)?)?;
        for (column, layout) in lagged.iter().zip(&self.outputs) {
            batch.push_column(builder::build(column, layout)?);
        }
        Ok(())
    }
}

pub fn bad_schema(error: ArrowError) -> Error {
    Error::invalid_argument(format_args!("cannot read the input's schema: {error}"))
}

fn names(source: &Source) -> Vec<&str> {
    source.schema().children().map(|column| column.name().unwrap_or_default()).collect()
}

fn lagged_field(source: &Source, value: &Value) -> tightwire::Result<Field> {
    let (column, name) = (source.schema().child(find(source, &value.column)?), value.lagged_name());
    if names(source).contains(&&*name) {
        return Err(Error::invalid_argument(format!("the input already has a column {name:?}")));
    }
    let field = Field::try_from(column).map_err(bad_schema)?;
    Ok(decoded(&field).with_name(name).with_nullable(true))
}

/// The index of the one column called `name`, if we can read its type.
fn find(source: &Source, name: &str) -> tightwire::Result<usize> {
    let names = names(source);
    let matches: Vec<usize> = (0..names.len()).filter(|&index| names[index] == name).collect();
    Err(Error::invalid_argument(match matches[..] {
        [index] if source.layout(index).is_some() => return Ok(index),
        [index] => {
            let column = source.schema().child(index);
            let kind = DataType::try_from(column).map_or(column.format().into(), |t| t.to_string());
            format!("column {name:?} has the unsupported type {kind}")
        }
        [] => format!("expected a column {name:?}, found only {names:?}"),
        _ => format!("expected one column {name:?}, found {}", matches.len()),
    }))
}
