//! The value of a parameter, in terms that every host has.

use alloc::string::String;
use alloc::vec::Vec;

/// The value for a `{name:Type}` placeholder. The type decides how it is written.
#[derive(Clone, Debug, PartialEq)]
pub enum Param {
    /// Fits only a type that can be NULL.
    Null,
    /// Fits Bool and the integers.
    Bool(bool),
    /// An integer or a decimal of any size, in plain digits.
    Number(String),
    /// A whole one fits the integers too.
    Float(f64),
    /// A string, or the usual text of a UUID, date, time of day, address or enum member.
    Text(String),
    /// A string that need not be UTF-8.
    Bytes(Vec<u8>),
    /// Fits the date and time types, and is cut to their precision.
    DateTime {
        /// `YYYY-MM-DD hh:mm:ss`.
        wall_clock: String,
        /// The fraction of the second.
        nanos: u32,
        /// The same second since 1970. Without it, the server reads `wall_clock` in the type's zone.
        unix_seconds: Option<i64>,
    },
    /// Fits Array and Tuple. A list of pairs fits Map.
    List(Vec<Param>),
    /// Fits the same types as a list. It differs only where the type does not say, as in Dynamic.
    Tuple(Vec<Param>),
    /// Fits Map, a Tuple with names, and JSON.
    Map(Vec<(Param, Param)>),
}

impl Param {
    /// How deep a host follows nested values, so that one which contains itself is an error.
    pub const MAX_DEPTH: usize = 64;

    /// Whether it holds a float other than a small whole number, which any parser reads exactly.
    pub(crate) fn has_inexact_float(&self) -> bool {
        match self {
            Self::Float(number) => f64::from(*number as i32) != *number,
            Self::List(items) | Self::Tuple(items) => items.iter().any(Self::has_inexact_float),
            Self::Map(entries) => entries
                .iter()
                .any(|(key, value)| key.has_inexact_float() || value.has_inexact_float()),
            _ => false,
        }
    }
}
