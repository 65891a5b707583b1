//! What the input stage hands on.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use super::paste::Spelling;
use crate::inspect::formats::Http;
use crate::inspect::report::words::Grouped;
use crate::inspect::report::{Code, Finding, Unexamined};

/// The most values that are taken from one input.
pub const MAX_VALUES: usize = 10_000;

pub fn too_many_values() -> Finding {
    let count = Grouped(MAX_VALUES as u64);
    let message = format_args!("The input goes on after {count} values, unexamined.");
    Finding::new(Code::LimitExceeded, None, message)
        .with_hint("Split the input, or select fewer rows.")
}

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
    /// The HTTP message that it is the body of.
    pub http: Option<Http>,
    /// What is wrong with that message.
    pub findings: Vec<Finding>,
}

impl<'a> Value<'a> {
    pub fn new(bytes: Cow<'a, [u8]>, spelling: Spelling, fault: Option<Finding>) -> Self {
        let (label, column, cells, http, findings) = Default::default();
        Self { bytes, spelling, fault, label, column, cells, http, findings }
    }

    pub fn raw(bytes: Cow<'a, [u8]>) -> Self {
        Self::new(bytes, Spelling::Raw, None)
    }
}

impl Input<'_> {
    pub fn into_owned(self) -> Input<'static> {
        let own = |Value { bytes, spelling, fault, label, column, cells, http, findings }| Value {
            bytes: Cow::Owned(bytes.into_owned()),
            spelling,
            fault,
            label,
            column,
            cells,
            http,
            findings,
        };
        let Self { values, findings, unexamined } = self;
        Input { values: values.into_iter().map(own).collect(), findings, unexamined }
    }
}

impl<'a> From<Value<'a>> for Input<'a> {
    fn from(value: Value<'a>) -> Self {
        Self { values: Vec::from([value]), findings: Vec::new(), unexamined: None }
    }
}
