//! Runs rows through the operator, and writes each with its added fields.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::mem;

use serde_json::value::RawValue;

use super::delta::{self, Number};
use super::row::Row;
use crate::lag::{Delta, Lag, Options, Plan, Value};
use crate::{Error, ErrorCode, Result, buffer};

/// A field that a row lacks is NULL, but one that this many first rows all lack is a mistake.
const ROWS_TO_FIND_FIELDS: u64 = 1000;

pub(super) struct RowWriter {
    pub(super) lag: Lag,
    values: Vec<Value>,
    delta: Option<Delta>,
    /// `"<name>":` for each added field.
    labels: Vec<String>,
    /// The deltas of the current row, as JSON.
    deltas: Vec<String>,
    rows: u64,
    /// The columns that no row has had yet, and the output that waits for them.
    unseen: Vec<usize>,
    held_back: Vec<u8>,
}

impl RowWriter {
    pub(super) fn new(plan: &Plan, values: &[Value], options: &Options) -> Result<Self> {
        let values = values.iter().map(with_one_line_default).collect::<Result<Vec<_>>>()?;
        let mut lag = Lag::new(plan, &values, options)?;
        lag.use_json_collations();
        let mut writer = Self {
            unseen: (0..lag.columns().len()).collect(),
            lag,
            values,
            delta: None,
            labels: Vec::new(),
            deltas: Vec::new(),
            rows: 0,
            held_back: Vec::new(),
        };
        writer.make_labels();
        Ok(writer)
    }

    pub(super) fn set_delta(&mut self, delta: Delta) -> Result<()> {
        for Value { column, default } in &self.values {
            if let Some(json) = default.as_deref().filter(|json| Number::parse(json).is_err()) {
                return Err(Error::invalid_argument(format_args!(
                    "expected a number as the default of {column:?}, which has a delta, found {}",
                    String::from_utf8_lossy(json)
                )));
            }
        }
        self.delta = Some(delta);
        self.make_labels();
        Ok(())
    }

    /// The names of the added fields, in the order in which they are written.
    pub(super) fn added_names(&self) -> Vec<String> {
        let deltas = self.values.iter().filter(|_| self.delta.is_some()).map(Value::delta_name);
        self.values.iter().map(Value::lagged_name).chain(deltas).collect()
    }

    fn make_labels(&mut self) {
        let label = |name| format!("{}:", serde_json::Value::String(name));
        self.labels = self.added_names().into_iter().map(label).collect();
    }

    /// Appends `row` to `out`, unless a named field has yet to turn up. No more than `max_held`
    /// bytes wait for such a field.
    pub(super) fn write(&mut self, row: &Row, max_held: usize, out: &mut Vec<u8>) -> Result<()> {
        self.rows += 1;
        self.unseen.retain(|&column| !row.has(column));
        let lagged = self.lag.process(row).map_err(|error| error.at(row.offset))?;
        let lagged = lagged.iter().map(|column| column.iter().next().flatten().unwrap_or(b"null"));
        if let Some(kind) = self.delta {
            self.deltas.clear();
            // The value columns come first in `Lag::columns`.
            for (index, (previous, value)) in lagged.clone().zip(&self.values).enumerate() {
                let delta = delta_of(kind, previous, row.json(index), &value.column, row.number);
                self.deltas.push(delta.map_err(|error| error.at(row.offset))?);
            }
        }

        let out = if self.unseen.is_empty() {
            out.append(&mut self.held_back);
            out
        } else {
            &mut self.held_back
        };
        let unclosed = &row.text[..row.text.len() - 1];
        let mut needs_comma = unclosed.trim_ascii_end() != b"{";
        buffer::extend(out, unclosed)?;
        let added = lagged.chain(self.deltas.iter().map(String::as_bytes));
        for (label, json) in self.labels.iter().zip(added) {
            if mem::replace(&mut needs_comma, true) {
                out.push(b',');
            }
            out.extend_from_slice(label.as_bytes());
            buffer::extend(out, json)?;
        }
        out.extend_from_slice(b"}\n");

        if self.rows == ROWS_TO_FIND_FIELDS || self.held_back.len() > max_held {
            self.require_every_field()?;
        }
        Ok(())
    }

    /// Fails if there were rows, and all of them lacked a named field.
    pub(super) fn require_every_field(&self) -> Result<()> {
        let (1.., Some(&column)) = (self.rows, self.unseen.first()) else { return Ok(()) };
        Err(Error::invalid_argument(format_args!(
            "expected a field {:?}, found none up to row {}: check its name, or give it as null in \
             the first row",
            self.lag.columns()[column],
            self.rows
        )))
    }
}

/// The delta as JSON. `number` counts rows from 1.
fn delta_of(
    kind: Delta,
    previous: &[u8],
    current: &[u8],
    column: &str,
    number: u64,
) -> Result<String> {
    let parse = |json| {
        Number::parse(json).map_err(|_| {
            let found = String::from_utf8_lossy(json);
            let message = format!(
                "row {number}: expected a number in {column:?} for its delta, found {found:.200}"
            );
            Error::new(ErrorCode::InvalidRow, message).with_row(number - 1).with_column(column)
        })
    };
    let (Some(from), Some(to)) = (parse(previous)?, parse(current)?) else {
        return Ok("null".into());
    };
    delta::between(kind, &from, &to).ok_or_else(|| {
        let values = [previous, current].map(|it| format!("{:.200}", String::from_utf8_lossy(it)));
        Delta::overflow(column, number - 1, values, delta::ROOM)
    })
}

fn with_one_line_default(value: &Value) -> Result<Value> {
    let Some(text) = &value.default else { return Ok(value.clone()) };
    let json: &RawValue = serde_json::from_slice(text).map_err(|_| {
        Error::invalid_argument(format_args!(
            "expected the default of {:?} as JSON, such as 0 or \"text\" with its quotes, found {}",
            value.column,
            String::from_utf8_lossy(text)
        ))
    })?;
    let default = json.to_string().replace(['\n', '\r'], " ");
    Ok(Value { column: value.column.clone(), default: Some(default.into()) })
}
