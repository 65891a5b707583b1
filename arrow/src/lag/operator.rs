//! Core's operator, fitted to the columns of one schema.

use std::sync::Arc;

use arrow_data::ArrayData;
use arrow_schema::Field;
use arrow_schema::ffi::FFI_ArrowSchema;
use tightwire::lag::{Batch, Delta, Lag, Options, Plan, Value};
use tightwire::{Error, Result};

use super::build::build;
use super::delta::DeltaColumn;
use super::rows::{Input, Rows};
use super::types::{column_names, decoded, find};

/// The field of the column `<column>_lag`. A default has to fit its type.
///
/// # Errors
///
/// `INVALID_ARGUMENT` unless `schema` has exactly one such column, of a supported type.
pub fn lagged_field(schema: &FFI_ArrowSchema, column: &str) -> Result<Field> {
    let field = decoded(&find(schema, column)?.1);
    Ok(field.with_name(Value::new(column).lagged_name()).with_nullable(true))
}

/// Computes the columns that the lag adds to each record batch of a stream.
pub struct ArrowLag {
    pub(super) lag: Lag,
    pub(super) inputs: Arc<[Input]>,
    /// Each with the index of its value.
    deltas: Vec<(usize, DeltaColumn)>,
    added_fields: Vec<Field>,
    rows: u64,
}

impl ArrowLag {
    /// An operator for batches of `schema`. Each value comes with the kind of its delta, if it is
    /// to have one, and its default is a packed [`Literal`](super::Literal).
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if a column is missing or of an unsupported type, if `schema` already has
    /// a column that would be added, or for the reasons of [`Lag::new`].
    pub fn new(
        schema: &FFI_ArrowSchema,
        plan: &Plan,
        values: Vec<(Value, Option<Delta>)>,
        options: &Options,
    ) -> Result<Self> {
        let (values, delta_kinds): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        let lag = Lag::new(plan, &values, options)?;
        let input = |name: &String| {
            find(schema, name).map(|(index, field)| Input { index, field: decoded(&field) })
        };
        let inputs: Arc<[_]> = lag.columns().iter().map(input).collect::<Result<_>>()?;

        let lagged = values.iter().map(|value| lagged_field(schema, &value.column));
        let (mut added_fields, mut deltas) = (lagged.collect::<Result<Vec<_>>>()?, Vec::new());
        for (index, kind) in delta_kinds.into_iter().enumerate() {
            let Some(kind) = kind else { continue };
            let delta = DeltaColumn::new(&inputs[index].field, kind)?;
            added_fields.push(Field::new(
                values[index].delta_name(),
                delta.data_type.clone(),
                true,
            ));
            deltas.push((index, delta));
        }
        let taken = column_names(schema);
        if let Some(field) = added_fields.iter().find(|field| taken.contains(&&**field.name())) {
            let message = format!("the input already has a column {:?}", field.name());
            return Err(Error::invalid_argument(message));
        }
        Ok(Self { lag, inputs, deltas, added_fields, rows: 0 })
    }

    /// The fields of the added columns: the lagged values, and then the deltas.
    pub fn added_fields(&self) -> &[Field] {
        &self.added_fields
    }

    /// Takes the next batch, whose column at an index `array` gives, and returns the added columns.
    /// They are made for export through the C data interface: each has the layout of its field's
    /// type, but text is typed as binary.
    ///
    /// # Errors
    ///
    /// `CORRUPT` if a column is not valid Arrow, `LIMIT_EXCEEDED` if a delta or an added column is
    /// too large, or an error of `array` or of [`Lag::process`].
    pub fn process(
        &mut self,
        array: impl Fn(usize) -> Result<ArrayData>,
    ) -> Result<Vec<ArrayData>> {
        self.process_rows(&Rows::new(&self.inputs, array)?)
    }

    fn process_rows(&mut self, rows: &Rows) -> Result<Vec<ArrayData>> {
        let (lagged, len, first_row) = (self.lag.process(rows)?, rows.row_count(), self.rows);
        self.rows += len as u64;
        let values = (lagged.iter().zip(&self.added_fields))
            .map(|(column, field)| build(field.data_type(), len, &mut column.iter()));
        let deltas = (self.deltas.iter())
            .map(|(index, delta)| delta.build(&rows.columns[*index], &lagged[*index], first_row));
        values.chain(deltas).collect()
    }
}
