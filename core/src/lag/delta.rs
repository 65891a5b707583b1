//! How a value and its lagged value give a delta.

use alloc::format;
use core::fmt::Display;
use core::str::FromStr;

use crate::{Error, ErrorCode, Result};

/// The kind of change that the column `<value>_delta` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delta {
    /// The value minus its lagged value.
    Difference,
    /// The same, except that a fall means that the counter was reset to zero. The delta is then
    /// the new value.
    Counter,
}

impl Delta {
    /// The delta from `previous` to `current`. `subtract(a, b)` gives `a - b`, or `None` if that
    /// overflows.
    #[inline]
    pub fn between<T: PartialOrd>(
        self,
        previous: T,
        current: T,
        subtract: impl FnOnce(T, T) -> Option<T>,
    ) -> Option<T> {
        match self {
            Self::Counter if current < previous => Some(current),
            _ => subtract(current, previous),
        }
    }

    /// The `LIMIT_EXCEEDED` error for a delta that does not fit `room`. `row` counts from 0.
    pub fn overflow(
        column: &str,
        row: u64,
        values: [impl Display; 2],
        room: impl Display,
    ) -> Error {
        let [previous, current] = values;
        let message = format!(
            "row {}: the delta of {column:?} from {previous} to {current} overflows {room}",
            row + 1
        );
        Error::new(ErrorCode::LimitExceeded, message).with_row(row).with_column(column)
    }
}

/// Parses `difference` or `counter`.
impl FromStr for Delta {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "difference" => Ok(Self::Difference),
            "counter" => Ok(Self::Counter),
            _ => Err(Error::invalid_option(
                "delta",
                format_args!("must be \"difference\" or \"counter\", found {text:?}"),
            )),
        }
    }
}
