//! The structure of a body: a tree of its parts, and a chart of its blocks.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use serde::Serialize;

/// A part of a body, or a field of a part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Node {
    /// Its name.
    pub label: String,
    /// What it says, as text.
    pub value: String,
    /// Its first byte and the one after its last. What lies inside compressed or escaped data has
    /// the range of that data.
    pub range: [u64; 2],
    /// Its fields.
    pub children: Vec<Node>,
}

impl Node {
    pub(crate) fn new(label: &str, range: Range<usize>, value: fmt::Arguments<'_>) -> Self {
        let range = [range.start as u64, range.end as u64];
        Self { label: label.into(), value: value.to_string(), range, children: Vec::new() }
    }

    pub(crate) fn with(self, children: Vec<Self>) -> Self {
        Self { children, ..self }
    }

    /// Gives every descendant this node's range.
    pub(crate) fn share_range_with_children(&mut self) {
        for child in &mut self.children {
            child.range = self.range;
            child.share_range_with_children();
        }
    }
}

/// One or more consecutive parts of a ClickHouse body, as a chart draws them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Bar {
    /// The index of the first part.
    pub first: u64,
    /// How many parts there are.
    pub count: u64,
    /// Their length in the body.
    pub wire: u64,
    /// The length that they declare for their content.
    pub raw: u64,
    /// The index of the first of them that has an error.
    pub faulty: Option<u64>,
}
