//! One key or one value.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;
use core::ops::Range;

use crate::Result;
use crate::inspect::formats::analysis::Analysis;
use crate::inspect::formats::bytes::looks_random;
use crate::inspect::formats::evidence::{Evidence, Grade};
use crate::inspect::report::words::{self, Excerpt, Hex};
use crate::inspect::report::{Code, Finding, Format, Node};
use crate::vtp::field::{Field, names};
use crate::vtp::key::read_key;
use crate::vtp::payload::{Extent, read_whole_value};

/// Well past the versions that exist, yet few enough to tell a value from noise.
const MAX_PLAUSIBLE_VERSION: u8 = 40;
/// The years 2014 to 2100, in milliseconds.
const PLAUSIBLE_TIMES: Range<i64> = 1_400_000_000_000..4_100_000_000_000;
/// The items of an array past this many fields are checked but get no node.
const MAX_FIELDS: usize = 1_000;

pub fn evidence(bytes: &[u8]) -> Evidence {
    value_evidence(bytes).max(key_evidence(bytes))
}

fn value_evidence(bytes: &[u8]) -> Evidence {
    // The third byte is a message type from 0 to 4, as a zigzag varint.
    if !matches!(bytes, [0x17, 1..=MAX_PLAUSIBLE_VERSION, 0 | 2 | 4 | 6 | 8, _, _, _, _, _, ..]) {
        return Evidence::NONE;
    }
    let mut timestamp = None;
    let outcome = read_whole_value(bytes, &mut |field| {
        if field.name == names::TIMESTAMP {
            timestamp = field.number;
        }
    });
    let is_whole = outcome == Ok(Extent::Whole);
    let is_cut = outcome.is_err_and(|error| error.code() == crate::ErrorCode::Truncated);
    let for_start = 16;
    let for_time = match timestamp {
        Some(time) if PLAUSIBLE_TIMES.contains(&time) => 32,
        None if is_cut && !bytes.is_ascii() => 8,
        _ => 0,
    };
    let (grade, for_rest) = if is_whole { (Grade::Valid, 20) } else { (Grade::Likely, 0) };
    Evidence::new(grade, for_start + for_time + for_rest)
}

/// Only a control key can be told from noise: the others are mostly the user's own data.
fn key_evidence(bytes: &[u8]) -> Evidence {
    match bytes {
        // The segment and the sequence are small, and big-endian.
        [0x02, guid @ .., 0, 0, _, _, 0, _, _, _] if guid.len() == 16 && looks_random(guid) => {
            Evidence::new(Grade::Likely, 48)
        }
        _ => Evidence::NONE,
    }
}

pub fn analyse_record(bytes: &[u8]) -> Option<Analysis> {
    let (noun, evidence, fields) = if value_evidence(bytes).suffices() {
        let evidence = "It starts with 0x17, a protocol version and a producer's metadata.";
        ("Venice value", evidence, Fields::of_value(bytes))
    } else if key_evidence(bytes).suffices() {
        ("Venice key", "It is 0x02, a GUID, a segment and a sequence.", Fields::of_key(bytes))
    } else {
        return None;
    };
    let mut analysis = Analysis::<Vec<Node>>::new(Format::Venice, noun, evidence);
    match &fields.outcome {
        Ok(Extent::Whole) => {}
        Ok(Extent::UpTo(end)) => analysis.findings.push(newer_version(bytes[1], Some(*end))),
        Err(error) => analysis.findings.push(Finding::from_error("The record", error)),
    }
    let is_user_data =
        |field: &&Field| [names::PUT_VALUE, names::UPDATE_VALUE].contains(&field.name);
    if let Some(data) = fields.list.iter().find(is_user_data) {
        analysis.set_content(bytes[data.range.clone()].to_vec(), Vec::new());
    }
    Some(Analysis { summary: fields.headline(), outline: fields.nodes(), ..analysis })
}

pub(super) fn newer_version(version: u8, offset: Option<usize>) -> Finding {
    let message = format_args!(
        "Protocol version {version} is newer than tightwire, which read no further than the timestamp."
    );
    let finding = Finding::new(Code::NotExamined, offset, message).into_warning();
    finding.with_hint("Decode the rest with the schema in the record's vtp header.")
}

/// The fields of a key or a value, as far as they could be read.
pub(super) struct Fields<'a> {
    bytes: &'a [u8],
    list: Vec<Field>,
    outcome: Result<Extent>,
}

impl<'a> Fields<'a> {
    pub fn of_value(bytes: &'a [u8]) -> Self {
        let mut list = Vec::new();
        let outcome = read_whole_value(bytes, &mut |field| {
            if list.len() < MAX_FIELDS {
                list.push(field);
            }
        });
        Self { bytes, list, outcome }
    }

    pub fn of_key(bytes: &'a [u8]) -> Self {
        let mut list = Vec::new();
        let outcome = read_key(bytes, &mut |field| list.push(field)).map(|_| Extent::Whole);
        Self { bytes, list, outcome }
    }

    pub fn nodes(&self) -> Vec<Node> {
        self.list.iter().map(|field| self.node(field)).collect()
    }

    fn node(&self, Field { name, range, number, meaning }: &Field) -> Node {
        let bytes = &self.bytes[range.clone()];
        let value = match (number, meaning) {
            (Some(number), Some(meaning)) => format!("{number} ({meaning})"),
            (Some(number), None) => format!("{number}"),
            (None, Some(meaning)) => format!("{} ({meaning})", Hex(bytes)),
            (None, None) if *name == names::GUID => format!("{}", Hex(bytes)),
            (None, None) => format!("{}, {}", Excerpt(bytes), words::bytes(bytes.len())),
        };
        let mut node = Node::new(name, range.clone(), format_args!("{value}"));
        node.label[..1].make_ascii_uppercase();
        node
    }

    /// The fields that say most about a record, in a line.
    pub fn headline(&self) -> String {
        let mut line = String::new();
        for Field { name, number, meaning, .. } in &self.list {
            let comma = if line.is_empty() { "" } else { ", " };
            let _ = match (*name, number, meaning) {
                (
                    names::KEY_TYPE | names::MESSAGE_TYPE | names::CONTROL_TYPE | names::GUID,
                    _,
                    Some(meaning),
                ) => write!(line, "{comma}{meaning}"),
                (names::VERSION, Some(number), _) => write!(line, "{comma}version {number}"),
                (names::SEQUENCE, Some(number), _) => write!(line, "{comma}sequence {number}"),
                _ => Ok(()),
            };
        }
        line
    }
}
