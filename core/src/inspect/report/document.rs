//! The report as a whole. Its JSON form is the same in every language.

use alloc::string::String;
use alloc::vec::Vec;

use serde::Serialize;

use super::capture::Capture;
use super::content::Content;
use super::finding::Finding;
use super::kafka_offsets;
use super::node::Node;
use super::part::PartReport;
use super::rows::Rows;
use crate::vtp;

/// All that the inspector learnt about an input.
///
/// An input may hold several values. [`ok`](Self::ok), [`values`](Self::values) and
/// [`unexamined`](Self::unexamined) cover the whole input. The other fields describe one value:
/// the first faulty one, or else the first.
///
/// Offsets and ranges count bytes of that value's body, which is what remains once its spelling,
/// any compressed layer and any character set conversion have been undone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this layout: 1.
    pub version: u32,
    /// What the body is.
    pub format: Format,
    /// The name of the [`Spelling`](crate::inspect::Spelling) in which the value was read.
    pub spelling: &'static str,
    /// Whether no finding, of any value, is an error.
    pub ok: bool,
    /// The outcome, in a sentence.
    pub verdict: String,
    /// Why the body was taken for this format.
    pub evidence: &'static str,
    /// The length of the body.
    pub size: u64,
    /// What is wrong with the body, and then what applies to the input as a whole.
    pub findings: Vec<Finding>,
    /// What the body holds, if any of it could be decoded.
    pub content: Option<Content>,
    /// The content as a table, if it is rows in a format that the inspector reads.
    pub rows: Option<Rows>,
    /// What the HTTP capture says about the body, if the input is one.
    pub capture: Option<Capture>,
    /// The audit of a `kcat -J` dump.
    #[serde(serialize_with = "kafka_offsets::as_strings")]
    pub audit: Option<vtp::Report>,
    /// The body's parts in order, up to `max_nodes`.
    pub nodes: Vec<Node>,
    /// How many more parts there are.
    pub omitted: u64,
    /// The number of the value that is described above, counted from 1.
    pub value: u64,
    /// Every value of the input, in order. There is always at least one.
    pub values: Vec<ValueReport>,
    /// The text of the input that belongs to no value and to no label.
    pub unexamined: Option<Unexamined>,
    /// The files and the lost rows of a MergeTree part. The JSON of other reports lacks this key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<PartReport>,
}

impl Report {
    /// The report as compact JSON. Kafka offsets are strings, since JavaScript would round them.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report has only string keys")
    }
}

/// One value of the input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ValueReport {
    /// Whose value it is: the other cells of its row, or its place. A lone value may have none.
    pub label: String,
    /// What the value is.
    pub format: Format,
    /// Whether none of its findings is an error.
    pub ok: bool,
    /// The outcome, in a sentence.
    pub verdict: String,
    /// What is wrong with it.
    pub findings: Vec<Finding>,
    /// What it holds, if any of that could be decoded.
    pub content: Option<Content>,
}

/// Text around the values, about which the report says nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unexamined {
    /// Its length in bytes, without blanks at the ends of lines.
    pub size: u64,
    /// The line of the input on which it starts, counted from 1.
    pub line: u64,
}

/// The kinds of value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// Compressed blocks, or what a client or a server sent in their place.
    Clickhouse,
    /// A value of `COMPRESS()`, which may hold a position.
    Mysql,
    /// A position or a GTID set that is not compressed.
    VitessPosition,
    /// A record's key or value, or a `kcat -J` dump.
    Venice,
    /// None of those.
    #[default]
    Unknown,
    /// The folder of a MergeTree part.
    ClickhousePart,
}
