//! A topic as `kcat -J` prints it.

use alloc::format;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use super::record::{Fields, newer_version};
use crate::inspect::formats::analysis::{Analysis, Settings};
use crate::inspect::formats::bytes::{find, head};
use crate::inspect::report::words::{self, Count, Excerpt};
use crate::inspect::report::{Code, Finding, Findings, Format, Node};
use crate::vtp::payload::{Extent, read_whole_value};
use crate::vtp::{self, AuditOptions, DumpAudit, KcatReader, KcatStatus, Line, Record};

pub fn is_dump(bytes: &[u8]) -> bool {
    let keys: [&[u8]; 3] = [b"\"topic\"", b"\"partition\"", b"\"offset\""];
    // Kafka's clients log those three too, but not beside a key, a payload or headers.
    let data_keys: [&[u8]; 3] = [b"\"key\"", b"\"payload\"", b"\"headers\""];
    head(bytes, 4096).split(|&next| next == b'\n').any(|line| {
        let has = |key: &&[u8]| find(line, key).is_some();
        line.trim_ascii_start().starts_with(b"{\"")
            && keys.iter().all(has)
            && data_keys.iter().any(has)
    })
}

fn each_line(dump: &[u8], on_line: &mut dyn FnMut(Line<'_>)) -> KcatStatus {
    let mut reader = KcatReader::default();
    reader.feed(dump, on_line).map(|()| reader.finish(on_line)).unwrap_or_default()
}

/// The finding for an error that kcat printed on `line` and did not recover from.
fn broken_off(dump: &[u8], line: u64, error: &str) -> Finding {
    let mut starts = memchr::memchr_iter(b'\n', dump).map(|end| end + 1);
    let start = line.checked_sub(2).and_then(|before| starts.nth(before as usize));
    let error = Excerpt(error.as_bytes());
    let message = format_args!("It may lack records, because kcat failed on line {line}: {error}.");
    Finding::new(Code::Truncated, Some(start.unwrap_or(0)), message)
        .with_hint("Mend what kcat reports, and dump the topic again.")
}

/// What one pass over the lines learns, beyond what the audit does.
#[derive(Default)]
struct Survey {
    ranges: Vec<Range<usize>>,
    numbers: Vec<u64>,
    newest_version: u8,
    has_unread_fields: bool,
    findings: Findings,
}

impl Survey {
    fn add(&mut self, Line { number, range, record }: Line<'_>) {
        let start = range.start as usize;
        self.ranges.push(start..range.end as usize);
        self.numbers.push(number);
        let record = match record {
            Ok(record) => record,
            Err(error) => {
                return self.add_fault(error.code().into(), number, start, &error.message());
            }
        };
        // The audit reports a record whose leading fields are bad, but it reads no further.
        let Ok(envelope) = vtp::peek(record.key, record.value) else { return };
        self.newest_version = self.newest_version.max(envelope.version);
        match read_whole_value(record.value.unwrap_or_default(), &mut |_| ()) {
            Ok(extent) => self.has_unread_fields |= extent != Extent::Whole,
            Err(error) => self.add_fault(Code::BadRecord, number, start, &error.message()),
        }
    }

    fn add_fault(&mut self, code: Code, line: u64, start: usize, fault: &dyn fmt::Display) {
        self.findings.add(code, start, format_args!("Line {line} has a fault ({fault})."));
    }

    fn add_problems(&mut self, problems: &vtp::Problems) {
        let kinds = [
            (&problems.bad_records, Code::BadRecord),
            (&problems.out_of_order, Code::OutOfOrder),
            (&problems.malformed_headers, Code::MalformedHeader),
            (&problems.conflicting_headers, Code::ConflictingHeader),
            (&problems.missing_headers, Code::MissingHeader),
        ];
        for (tally, code) in kinds {
            for problem in &tally.listed {
                let line = problem.line.unwrap_or_default();
                let start = self.numbers.binary_search(&line).ok().map(|at| self.ranges[at].start);
                let message = format_args!("Line {line} has a fault ({}).", problem.message);
                let finding = Finding::new(code, start, message);
                let is_mild = code == Code::MissingHeader;
                self.findings.push(if is_mild { finding.into_warning() } else { finding });
            }
            self.findings.count_unlisted(code, tally.count - tally.listed.len() as u64);
        }
    }
}

pub fn analyse_dump(dump: &[u8], settings: &Settings<'_>) -> Option<Analysis<Vec<Range<usize>>>> {
    is_dump(dump).then_some(())?;
    let evidence = "Its lines are JSON objects with a topic, a partition and an offset.";
    let mut analysis = Analysis::new(Format::Venice, "Kafka dump", evidence);
    let mut survey = Survey::default();
    let status = each_line(dump, &mut |line| survey.add(line));
    survey.findings.extend(status.final_error.map(|(line, error)| broken_off(dump, line, &error)));
    if survey.has_unread_fields {
        survey.findings.push(newer_version(survey.newest_version, None));
    }

    // A reader that is up to date never needs the header, so its audit would show nothing.
    let reader_version = settings.reader_version.unwrap_or(survey.newest_version.max(2) - 1);
    let audit = DumpAudit::new(&AuditOptions::new(reader_version)).and_then(|mut audit| {
        audit.feed(dump)?;
        audit.finish()
    });
    match audit {
        Ok(audit) => {
            survey.add_problems(&audit.problems);
            let partitions = Count(audit.partitions.len() as u64, "partition");
            analysis.summary = format!("{} in {partitions}", Count(audit.records, "Venice record"));
            analysis.audit = Some(audit);
        }
        Err(error) => survey.findings.push(Finding::from_error("The dump", &error)),
    }
    Some(Analysis { outline: survey.ranges, findings: survey.findings, ..analysis })
}

pub fn line_node(dump: &[u8], range: Range<usize>) -> Node {
    let line = &dump[range.clone()];
    let mut node = Node::new("Unread line", range.clone(), format_args!("{}", Excerpt(line)));
    each_line(line, &mut |line| {
        if let Ok(record) = line.record {
            node = record_node(&record, range.clone());
        }
    });
    node.share_range_with_children();
    node
}

fn record_node(record: &Record<'_>, range: Range<usize>) -> Node {
    let sized = |label: &str, bytes: Option<&[u8]>| match bytes {
        Some(bytes) => Node::new(label, 0..0, format_args!("{}", words::bytes(bytes.len()))),
        None => Node::new(label, 0..0, format_args!("null")),
    };
    let value = Fields::of_value(record.value.unwrap_or_default());
    let label = format!("Partition {}, offset {}", record.partition, record.offset);
    let node = Node::new(&label, range, format_args!("{}", value.headline()));
    let mut children = Vec::from([
        Node::new("Topic", 0..0, format_args!("{}", Excerpt(record.topic.as_bytes()))),
        sized("Key", record.key).with(Fields::of_key(record.key.unwrap_or_default()).nodes()),
        sized("Value", record.value).with(value.nodes()),
    ]);
    for header in record.headers {
        children.push(sized(&format!("Header {}", Excerpt(header.name)), header.value));
    }
    node.with(children)
}
