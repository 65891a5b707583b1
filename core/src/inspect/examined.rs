//! Examines one value: peels its layers, judges its format, and reads its rows.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use super::formats::bytes::{find_ignoring_case, range_in};
use super::formats::rows::{self, Extent, Hints, Outcome, Stream};
use super::formats::{
    self, Analysis, FileKind, FileOptions, Interface, Outline, Settings, clickhouse, unknown,
};
use super::input::layers::{self, Peeled};
use super::input::{Spelling, Value};
use super::options::Options;
use super::report::{Capture, Code, Finding, Format, HoleKind, Repair, Rows, ValueReport, verdict};
use crate::Result;
use crate::clickhouse::rows::Field;

/// A body that is a part of the input is not copied.
enum Body {
    InInput(Range<usize>),
    Decoded(Vec<u8>),
}

impl Body {
    fn bytes<'a>(&'a self, input: &'a [u8]) -> &'a [u8] {
        match self {
            Self::InInput(range) => &input[range.clone()],
            Self::Decoded(bytes) => bytes,
        }
    }
}

/// What the caller asks of every value.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub options: Options,
    pub structure: Option<&'a [Field]>,
    pub first_row: u64,
    pub file: FileOptions<'a>,
    /// What the whole input is, if it is known to be a file from a server's disk.
    pub kind: Option<FileKind>,
}

pub struct Examined {
    pub label: String,
    pub spelling: Spelling,
    pub analysis: Analysis<Outline>,
    pub rows: Option<Rows>,
    pub capture: Option<Capture>,
    /// How much was decompressed to examine it.
    pub decoded_len: usize,
    body: Body,
    findings: Vec<Finding>,
    caveat: Option<String>,
    hints: Hints,
    max_output: usize,
}

impl Examined {
    pub fn new(input: &[u8], value: Value<'_>, request: &Request<'_>) -> Self {
        let &Request { options, structure, first_row, file, kind } = request;
        let Value { bytes, spelling, mut fault, label, column, http, findings: of_message, .. } =
            value;
        let Options { max_output, reader_version, .. } = options;
        // A file of a part may start with any bytes, such as those of gzip.
        let Peeled { inner, findings: of_layers, ruined } =
            if kind.is_some() { Peeled::default() } else { layers::peel(&bytes, max_output) };
        let peeled_len = inner.as_ref().map_or(0, Vec::len);
        if let Some(fault) = fault.as_mut().filter(|_| inner.is_some()) {
            fault.offset = None;
        }
        let body = match inner.map_or(bytes, Cow::Owned) {
            Cow::Borrowed(part) => Body::InInput(range_in(input, part)),
            Cow::Owned(bytes) => Body::Decoded(bytes),
        };

        let settings = Settings {
            max_output,
            reader_version,
            expects_bare_set: find_ignoring_case(column.as_bytes(), b"gtid").is_some(),
            expects_rows: structure.is_some(),
            http: http.as_ref(),
            file,
            kind: kind.or_else(|| FileKind::of(body.bytes(input), None)),
        };
        let mut analysis = match ruined {
            Some(format) => unknown::unread(body.bytes(input), format).map_outline(Outline::Nodes),
            None => formats::analyse(body.bytes(input), &settings),
        };
        let paste_fault = fault.as_ref().map(|fault| fault.code);
        let of_format = mem::take(&mut analysis.findings).into_list();
        let found = of_message.into_iter().chain(of_layers).chain(of_format);
        let findings = fault
            .into_iter()
            .chain(found.filter(|it| !follows_from(paste_fault, it.code)))
            .map(|finding| advised_for(file.interface, finding))
            .collect();

        let content_len = analysis.content.as_ref().map_or(0, |content| content.size);
        let decoded_len = peeled_len.saturating_add(content_len.try_into().unwrap_or(usize::MAX));
        let is_reply = http.as_ref().is_some_and(|http| !http.is_request());
        let settings = http.as_ref().map(|http| http.settings.clone()).unwrap_or_default();
        let (capture, listed) = http.map(|http| (http.capture, http.columns)).unzip();
        let format = capture.as_ref().and_then(|capture| capture.format.clone());
        let hints = Hints {
            format: format.or(analysis.native_revision.map(|_| "Native".into())),
            revision: analysis.native_revision.unwrap_or(0),
            structure: structure.map(<[Field]>::to_vec),
            listed: listed.unwrap_or_default(),
            settings,
            is_reply,
        };
        let mut examined = Self {
            label,
            spelling,
            analysis,
            rows: None,
            capture,
            decoded_len,
            body,
            findings,
            caveat: None,
            hints,
            max_output,
        };
        examined.add_rows(input, first_row);
        examined.analysis.forget_decoded_blocks();
        examined
    }

    pub fn body<'a>(&'a self, input: &'a [u8]) -> &'a [u8] {
        self.body.bytes(input)
    }

    fn add_rows(&mut self, input: &[u8], first: u64) {
        let mut outcome = self.read_rows(input, first, false).unwrap_or_else(|error| Outcome {
            finding: Some(Finding::from_error("The rows", &error)),
            ..Outcome::default()
        });
        if let Some(revision) = self.analysis.native_revision {
            clickhouse::about_pending_rows(&mut outcome, revision);
        }
        let Outcome { rows, finding, caveat, statement } = outcome;
        let bad = rows.as_ref().and_then(|rows| rows.bad.as_ref());
        let offset = bad.and_then(|bad| self.analysis.outline.place_of_content(bad.offset));
        self.findings.extend(finding.map(|finding| Finding { offset, ..finding }));
        if let Some((capture, statement)) = self.capture.as_mut().zip(statement) {
            (capture.statement, capture.format) = (Some(statement.masked), statement.format);
        }
        (self.rows, self.caveat) = (rows, caveat);
    }

    pub fn rows_from(&self, input: &[u8], first: u64) -> Result<Option<Rows>> {
        let Some(known) = &self.rows else { return Ok(None) };
        let read = self.read_rows(input, first, true)?.rows;
        Ok(read.map(|rows| Rows {
            count: known.count,
            checked: known.checked,
            bad: known.bad.clone(),
            ..rows
        }))
    }

    fn read_rows(&self, input: &[u8], first: u64, wants_only_preview: bool) -> Result<Outcome> {
        let Analysis {
            format: Format::Clickhouse, content: Some(content), rows_end, lines, ..
        } = &self.analysis
        else {
            return Ok(Outcome::default());
        };
        // Rows cannot be told apart after a hole, and a message that is cut ends in one.
        let hole = content
            .holes
            .iter()
            .find(|hole| hole.kind == HoleKind::Missing)
            .map(|hole| hole.range[0]);
        let is_cut = self
            .findings
            .iter()
            .any(|it| matches!(it.code, Code::Truncated | Code::IncompletePaste));
        let end = [hole, *rows_end, is_cut.then_some(content.size)].into_iter().flatten().min();
        let source =
            |cursor, out: &mut Vec<u8>| self.analysis.read_content(self.body(input), cursor, out);
        let lines = lines.filter(|_| end.is_none_or(|end| end == content.size));
        let extent = Extent {
            first,
            wants_only_preview,
            lines,
            content_len: content.size,
            max_block_len: self.max_output,
        };
        rows::read(Stream::new(&source, end), &self.hints, extent)
    }

    pub fn repair(&self, input: &[u8]) -> Result<Repair> {
        clickhouse::repair(self.body(input), self.analysis.outline.segments(), &self.findings)
    }

    pub fn is_ok(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
    }

    pub fn report(&self) -> ValueReport {
        let Analysis { format, noun, summary, content, .. } = &self.analysis;
        ValueReport {
            label: self.label.clone(),
            format: *format,
            ok: self.is_ok(),
            verdict: verdict(noun, summary, &self.findings, self.caveat.as_deref()),
            findings: self.findings.clone(),
            content: content.clone(),
        }
    }
}

/// Whether a finding is only what a fault in the paste looks like from inside the format.
fn follows_from(paste_fault: Option<Code>, code: Code) -> bool {
    match paste_fault {
        None => false,
        Some(Code::CharsetDamage) => true,
        Some(_) => matches!(code, Code::Truncated | Code::EmptyInput | Code::UnknownFormat),
    }
}

/// The page has no option that raises a limit, so its hint names none.
fn advised_for(interface: Interface, finding: Finding) -> Finding {
    match (interface, finding.code) {
        (Interface::Page, Code::LimitExceeded) => {
            finding.with_hint("Inspect less at a time, or use the tightwire command.")
        }
        _ => finding,
    }
}
