//! What the input stage hands on.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use super::paste::Spelling;
use crate::inspect::report::{Finding, Unexamined};

/// The most values that are taken from one input.
pub const MAX_VALUES: usize = 10_000;

/// An input, cut into values.
pub struct Input<'a> {
    /// At least one.
    pub values: Vec<Value<'a>>,
    /// What applies to the input as a whole.
    pub findings: Vec<Finding>,
    pub unexamined: Option<Unexamined>,
}

/// The bytes that one place in the input spells.
pub struct Value<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub spelling: Spelling,
    /// How the paste itself shows that the bytes are not all there, or not right.
    pub fault: Option<Finding>,
    pub label: String,
    /// The name of its column, key or variable, if it has one.
    pub column: String,
    /// The names and texts of the other cells in its row.
    pub cells: Vec<(String, String)>,
}

impl<'a> Value<'a> {
    pub fn new(bytes: Cow<'a, [u8]>, spelling: Spelling, fault: Option<Finding>) -> Self {
        let (label, column, cells) = Default::default();
        Self { bytes, spelling, fault, label, column, cells }
    }

    pub fn raw(bytes: Cow<'a, [u8]>) -> Self {
        Self::new(bytes, Spelling::Raw, None)
    }
}

impl<'a> From<Value<'a>> for Input<'a> {
    fn from(value: Value<'a>) -> Self {
        Self { values: Vec::from([value]), findings: Vec::new(), unexamined: None }
    }
}
