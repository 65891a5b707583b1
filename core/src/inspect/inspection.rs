//! Runs the stages in order: read the input, peel and judge each value, and report.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use super::formats::bytes::{find_ignoring_case, range_in};
use super::formats::{self, Analysis, Parts, Settings, unknown};
use super::input::layers::{self, Peeled};
use super::input::{self, Input, Spelling, Value};
use super::options::{MAX_INPUT, Options};
use super::report::words::{Count, Grouped};
use super::report::{Bar, Code, Finding, Node, Report, Unexamined, ValueReport, verdict};
use crate::{Error, ErrorCode, Result};

/// Reports on `input`. Bad data gives findings, not an error.
///
/// # Errors
///
/// `INVALID_ARGUMENT` for a bad option, and `LIMIT_EXCEEDED` if the input is over [`MAX_INPUT`].
pub fn inspect(input: &[u8], options: &Options) -> Result<Report> {
    Ok(Inspection::new(input.into(), options)?.report(options.max_nodes))
}

/// An input that has been examined. Unlike a [`Report`], it can give all nodes and all content.
///
/// One of its values is selected: at first the first faulty one, or else the first. The body, the
/// nodes and the content are that value's.
pub struct Inspection<'a> {
    input: Cow<'a, [u8]>,
    values: Vec<Examined>,
    selected: usize,
    /// What applies to the input as a whole.
    findings: Vec<Finding>,
    unexamined: Option<Unexamined>,
}

impl<'a> Inspection<'a> {
    /// Examines `input`.
    ///
    /// # Errors
    ///
    /// As [`inspect`].
    pub fn new(input: Cow<'a, [u8]>, options: &Options) -> Result<Self> {
        Self::check_len(input.len() as u64)?;
        if options.reader_version == Some(0) {
            return Err(Error::invalid_option("reader_version", "must be 1 to 255, found 0"));
        }
        let Input { values, findings, unexamined } = input::read(&input, options.spelling);
        // The values share the limit, or a table of them could fill the memory many times over.
        let mut options = *options;
        let examine = |value| {
            let examined = Examined::new(&input, value, &options);
            options.max_output = options.max_output.saturating_sub(examined.decoded_len);
            examined
        };
        let values: Vec<Examined> = values.into_iter().map(examine).collect();
        let selected = values.iter().position(|value| !value.is_ok()).unwrap_or(0);
        Ok(Self { input, values, selected, findings, unexamined })
    }

    /// Checks the length of an input, so that a caller need not read one that is too long.
    ///
    /// # Errors
    ///
    /// `LIMIT_EXCEEDED` if `len` is over [`MAX_INPUT`].
    pub fn check_len(len: u64) -> Result<()> {
        if len <= MAX_INPUT as u64 {
            return Ok(());
        }
        let message = format_args!("the inspector takes at most {MAX_INPUT} bytes, found more");
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }

    /// Selects a value by its number, counted from 1.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if there is no such value.
    pub fn select(&mut self, value: usize) -> Result<()> {
        let count = self.values.len();
        if !(1..=count).contains(&value) {
            return Err(Error::invalid_option(
                "value",
                format_args!("must be 1 to {count}, found {value}"),
            ));
        }
        self.selected = value - 1;
        Ok(())
    }

    fn value(&self) -> &Examined {
        &self.values[self.selected]
    }

    /// The report, with at most `max_nodes` parts of the selected value.
    pub fn report(&self, max_nodes: usize) -> Report {
        let (value, nodes) = (self.value(), self.nodes(0..max_nodes));
        let ValueReport { format, verdict, mut findings, content, .. } = value.report();
        findings.extend(self.several_values());
        findings.extend_from_slice(&self.findings);
        Report {
            version: 1,
            format,
            spelling: value.spelling.as_str(),
            ok: self.values.iter().all(Examined::is_ok) && !findings.iter().any(Finding::is_error),
            verdict,
            evidence: value.analysis.evidence,
            size: self.body().len() as u64,
            findings,
            content,
            audit: value.analysis.audit.clone(),
            omitted: (self.part_count() - nodes.len()) as u64,
            nodes,
            value: self.selected as u64 + 1,
            values: self.values.iter().map(Examined::report).collect(),
            unexamined: self.unexamined.clone(),
        }
    }

    fn several_values(&self) -> Option<Finding> {
        let count = Count(self.values.len() as u64, "value");
        let faulty = self.values.iter().filter(|value| !value.is_ok()).count();
        let (faulty, number) = (Grouped(faulty as u64), Grouped(self.selected as u64 + 1));
        let label = &self.value().label;
        let message = format_args!(
            "The input holds {count}, {faulty} of them faulty. This is value {number} ({label})."
        );
        (count.0 > 1).then_some(Finding::new(Code::SeveralValues, None, message).into_warning())
    }

    /// The bytes that offsets count: the value without its spelling and its layers.
    pub fn body(&self) -> &[u8] {
        self.value().body.bytes(&self.input)
    }

    /// How many parts the body has at its top level.
    pub fn part_count(&self) -> usize {
        self.value().analysis.parts.len()
    }

    /// The nodes of those of `parts` that exist.
    pub fn nodes(&self, parts: Range<usize>) -> Vec<Node> {
        let node = |index| self.value().analysis.parts.node(self.body(), index);
        (parts.start..parts.end.min(self.part_count())).map(node).collect()
    }

    /// The index of the last part that starts at or before `offset`.
    pub fn part_at(&self, offset: usize) -> usize {
        self.value().analysis.parts.index_at(offset)
    }

    /// The blocks of a ClickHouse body in at most `max_bars` groups, for a chart.
    pub fn bars(&self, max_bars: usize) -> Vec<Bar> {
        self.value().analysis.parts.bars(max_bars)
    }

    /// Appends the content that could be decoded, about a mebibyte or one block at a time.
    ///
    /// Start at `cursor` 0, and go on with the cursor that comes back until none does.
    ///
    /// # Errors
    ///
    /// `LIMIT_EXCEEDED` if there is no memory for the content.
    pub fn read_content(&self, cursor: usize, out: &mut Vec<u8>) -> Result<Option<usize>> {
        self.value().analysis.read_content(self.body(), cursor, out)
    }
}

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

/// One value that has been judged.
struct Examined {
    label: String,
    spelling: Spelling,
    body: Body,
    findings: Vec<Finding>,
    analysis: Analysis<Parts>,
    /// How much was decompressed to examine it.
    decoded_len: usize,
}

impl Examined {
    fn new(input: &[u8], value: Value<'_>, options: &Options) -> Self {
        let Value { bytes, spelling, mut fault, label, column, .. } = value;
        let &Options { max_output, reader_version, .. } = options;
        let Peeled { inner, findings, ruined } = layers::peel(&bytes, max_output);
        let peeled_len = inner.as_ref().map_or(0, Vec::len);
        if let Some(fault) = fault.as_mut().filter(|_| inner.is_some()) {
            fault.offset = None;
        }
        let body = match inner.map_or(bytes, Cow::Owned) {
            Cow::Borrowed(part) => Body::InInput(range_in(input, part)),
            Cow::Owned(bytes) => Body::Decoded(bytes),
        };

        let expects_bare_set = find_ignoring_case(column.as_bytes(), b"gtid").is_some();
        let settings = Settings { max_output, reader_version, expects_bare_set };
        let mut analysis = match ruined {
            Some(format) => unknown::unread(body.bytes(input), format).map_parts(Parts::Nodes),
            None => formats::analyse(body.bytes(input), &settings),
        };
        let paste_fault = fault.as_ref().map(|fault| fault.code);
        let found = findings.into_iter().chain(mem::take(&mut analysis.findings).into_list());
        let found = found.filter(|finding| !follows_from(paste_fault, finding.code));
        let findings = fault.into_iter().chain(found).collect();
        let content_len = analysis.content.as_ref().map_or(0, |content| content.size);
        let decoded_len = peeled_len.saturating_add(content_len.try_into().unwrap_or(usize::MAX));
        Self { label, spelling, body, findings, analysis, decoded_len }
    }

    fn is_ok(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
    }

    fn report(&self) -> ValueReport {
        let Analysis { format, noun, summary, content, .. } = &self.analysis;
        ValueReport {
            label: self.label.clone(),
            format: *format,
            ok: self.is_ok(),
            verdict: verdict(noun, summary, &self.findings),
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
