//! What to lag, how far, and within which limits.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::{Error, Result};

/// The default for `max_state_bytes`: 1 GiB.
pub const DEFAULT_MAX_STATE_BYTES: usize = 1 << 30;

/// A column to lag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// The name of the column.
    pub column: String,
    /// What a series' first rows get, in the same form as the column's values. `None` is NULL.
    pub default: Option<Vec<u8>>,
}

impl Value {
    /// The column, with NULL as its default.
    pub fn new(column: impl Into<String>) -> Self {
        Self { column: column.into(), default: None }
    }

    /// The name of the added column: `<column>_lag`.
    pub fn lagged_name(&self) -> String {
        format!("{}_lag", self.column)
    }

    /// The name of the column that holds the deltas, if they are asked for: `<column>_delta`.
    pub fn delta_name(&self) -> String {
        format!("{}_delta", self.column)
    }
}

/// How far to look back, and how much memory that may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// How many rows back in its series a value comes from: 1 or more.
    pub offset: usize,
    /// The most memory for the keys and last values of the series being remembered.
    pub max_state_bytes: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { offset: 1, max_state_bytes: DEFAULT_MAX_STATE_BYTES }
    }
}

pub(super) fn validate(values: &[Value], options: &Options) -> Result<()> {
    if options.offset == 0 {
        return Err(Error::invalid_argument("offset must be at least 1, found 0"));
    }
    if values.is_empty() {
        return Err(Error::invalid_argument("expected at least one value column, found none"));
    }
    for (index, Value { column, .. }) in values.iter().enumerate() {
        if values[..index].iter().any(|earlier| earlier.column == *column) {
            return Err(Error::invalid_argument(format_args!(
                "expected each value column once, found {column:?} twice"
            )));
        }
    }
    Ok(())
}
