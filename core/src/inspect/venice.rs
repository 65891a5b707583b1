//! A Venice record's key or value, and dumps of whole topics.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;
use core::ops::Range;

use super::analysis::{Analysis, Parts};
use super::finding::{Code, Finding};
use super::paste::find;
use super::recognise::Match;
use super::words::{self, Count, Excerpt, Hex};
use super::{Format, Node};
use crate::vtp::{self, AuditOptions, DumpAudit, Field, KcatReader, Line, Record};
use crate::{ErrorCode, Result};

/// Well past the versions that exist, yet few enough to tell a value from noise.
const MAX_PLAUSIBLE_VERSION: u8 = 40;

fn is_value(bytes: &[u8]) -> bool {
    // The third byte is a message type from 0 to 4, as a zigzag varint.
    matches!(bytes, [0x17, 1..=MAX_PLAUSIBLE_VERSION, 0 | 2 | 4 | 6 | 8, ..])
}

/// A control key with a segment and a sequence of likely size. Other keys are mostly user data.
fn is_key(bytes: &[u8]) -> bool {
    matches!(bytes, [0x02, .., 0, 0, _, _, 0, _, _, _]) && bytes.len() == 25
}

pub(super) fn is_dump(bytes: &[u8]) -> bool {
    const SAMPLE_LEN: usize = 4096;
    let mut lines = bytes[..bytes.len().min(SAMPLE_LEN)].split(|&next| next == b'\n');
    let has_keys = |line: &[u8]| {
        let keys: [&[u8]; 3] = [b"\"topic\"", b"\"partition\"", b"\"offset\""];
        keys.iter().all(|key| find(line, key).is_some())
    };
    lines.any(|line| line.trim_ascii_start().starts_with(b"{\"") && has_keys(line))
}

pub(super) fn certainty(bytes: &[u8]) -> Match {
    if is_value(bytes) || is_key(bytes) { Match::Likely } else { Match::None }
}

pub(super) fn analyse_record(bytes: &[u8]) -> Option<Analysis> {
    let (mut analysis, (nodes, outcome)) = if is_value(bytes) {
        let evidence = "It starts with 0x17, a protocol version and a message type.";
        (Analysis::new(Format::Venice, "Venice value", evidence), value_fields(bytes))
    } else {
        let evidence = is_key(bytes).then_some("It is 0x02, a GUID, a segment and a sequence.")?;
        (Analysis::new(Format::Venice, "Venice key", evidence), key_fields(bytes))
    };
    if let Err(error) = outcome {
        analysis.findings.push(Finding::from_error("The record", &error));
    }
    Some(Analysis { summary: headline(&nodes), parts: Parts::Nodes(nodes), ..analysis })
}

fn value_fields(value: &[u8]) -> (Vec<Node>, Result<()>) {
    let mut nodes = Vec::new();
    let outcome = vtp::read_value(value, &mut |field| nodes.push(field_node(value, field)));
    (nodes, outcome.map(drop))
}

fn key_fields(key: &[u8]) -> (Vec<Node>, Result<()>) {
    let mut nodes = Vec::new();
    let outcome = vtp::read_key(key, &mut |field| nodes.push(field_node(key, field)));
    (nodes, outcome.map(drop))
}

fn field_node(bytes: &[u8], Field { name, range, number, meaning }: Field) -> Node {
    let field = &bytes[range.clone()];
    let mut node = match number {
        Some(number) => Node::new(name, range, format_args!("{number}")),
        None if name.ends_with("GUID") => Node::new(name, range, format_args!("{}", Hex(field))),
        None => Node::new(name, range, format_args!("{}", Excerpt(field))),
    };
    node.label[..1].make_ascii_uppercase();
    if let Some(meaning) = meaning {
        let _ = write!(node.value, " ({meaning})");
    }
    node
}

/// The fields that say most about a record, in a line.
fn headline(fields: &[Node]) -> String {
    let mut line = String::new();
    for Node { label, value, .. } in fields {
        let comma = if line.is_empty() { "" } else { ", " };
        let meaning = value.split_once('(').map(|(_, meaning)| meaning.trim_end_matches(')'));
        let _ = match (label.as_str(), meaning) {
            ("Type" | "Message type" | "Control type" | "Producer GUID", Some(meaning)) => {
                write!(line, "{comma}{meaning}")
            }
            ("Protocol version", _) => write!(line, "{comma}version {value}"),
            ("Sequence", _) => write!(line, "{comma}sequence {value}"),
            _ => Ok(()),
        };
    }
    line
}

fn each_line(dump: &[u8], on_line: &mut dyn FnMut(Line<'_>)) {
    let mut reader = KcatReader::default();
    if reader.feed(dump, on_line).is_ok() {
        reader.finish(on_line);
    }
}

pub(super) fn analyse_dump(dump: &[u8], reader_version: Option<u8>) -> Option<Analysis> {
    is_dump(dump).then_some(())?;
    let evidence = "Its lines are JSON objects with a topic, a partition and an offset.";
    let mut analysis = Analysis::new(Format::Venice, "Kafka dump", evidence);
    let (mut lines, mut numbers) = (Vec::new(), Vec::new());
    let mut newest = 0;
    each_line(dump, &mut |line| {
        lines.push(line.range.start as usize..line.range.end as usize);
        numbers.push(line.number);
        let envelope = line.record.and_then(|record| vtp::peek(record.key, record.value));
        newest = envelope.map_or(0, |envelope| envelope.version).max(newest);
    });

    // A reader that is up to date never needs the header, so its audit would show nothing.
    let options = AuditOptions::new(reader_version.unwrap_or(newest.max(2) - 1));
    let audit = DumpAudit::new(&options).and_then(|mut audit| {
        audit.feed(dump)?;
        audit.finish()
    });
    match audit {
        Ok(audit) => {
            let start_of = |number| Some(lines[numbers.binary_search(&number).ok()?].start);
            add_problems(&audit.problems, &start_of, &mut analysis);
            let partitions = Count(audit.partitions.len() as u64, "partition");
            analysis.summary = format!("{} in {partitions}", Count(audit.records, "Venice record"));
            analysis.audit = Some(audit);
        }
        Err(error) => analysis.findings.push(Finding::from_error("The dump", &error)),
    }
    Some(Analysis { parts: Parts::Lines(lines), ..analysis })
}

fn add_problems(
    problems: &vtp::Problems,
    start_of_line: &dyn Fn(u64) -> Option<usize>,
    analysis: &mut Analysis,
) {
    let kinds = [
        (&problems.bad_lines, Code::Corrupt),
        (&problems.bad_records, Code::BadRecord),
        (&problems.out_of_order, Code::OutOfOrder),
        (&problems.malformed_headers, Code::MalformedHeader),
        (&problems.conflicting_headers, Code::ConflictingHeader),
        (&problems.missing_headers, Code::MissingHeader),
    ];
    for (tally, code) in kinds {
        for problem in &tally.listed {
            let line = problem.line.unwrap_or_default();
            let is_cut = problem.message.starts_with(ErrorCode::Truncated.as_str());
            let code = if code == Code::Corrupt && is_cut { Code::Truncated } else { code };
            let message = format_args!("Line {line} has a fault ({}).", problem.message);
            let finding = Finding::new(code, start_of_line(line), message);
            let is_mild = code == Code::MissingHeader;
            analysis.findings.push(if is_mild { finding.into_warning() } else { finding });
        }
        analysis.findings.count_unlisted(code, tally.count - tally.listed.len() as u64);
    }
}

pub(super) fn line_node(dump: &[u8], range: Range<usize>) -> Node {
    let line = &dump[range.clone()];
    let mut node = Node::new("Unread line", range.clone(), format_args!("{}", Excerpt(line)));
    each_line(line, &mut |line| {
        if let Ok(record) = line.record {
            node = record_node(&record, range.clone());
        }
    });
    node.pin_children();
    node
}

fn record_node(record: &Record<'_>, range: Range<usize>) -> Node {
    let sized = |label: &str, bytes: Option<&[u8]>| match bytes {
        Some(bytes) => Node::new(label, 0..0, format_args!("{}", words::bytes(bytes.len()))),
        None => Node::new(label, 0..0, format_args!("null")),
    };
    let (value, _) = value_fields(record.value.unwrap_or_default());
    let label = format!("Partition {}, offset {}", record.partition, record.offset);
    let node = Node::new(&label, range, format_args!("{}", headline(&value)));
    let mut children = Vec::from([
        Node::new("Topic", 0..0, format_args!("{}", Excerpt(record.topic.as_bytes()))),
        sized("Key", record.key).with(key_fields(record.key.unwrap_or_default()).0),
        sized("Value", record.value).with(value),
    ]);
    for header in record.headers {
        children.push(sized(&format!("Header {}", Excerpt(header.name)), header.value));
    }
    node.with(children)
}
