//! The entry point: cuts the input into values, examines each, and assembles the report.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ops::{ControlFlow, Range};

use super::examined::{Examined, Request};
use super::formats::{FileKind, FileOptions, clickhouse};
use super::input::{self, Input, Spelling, Value};
use super::options::{MAX_INPUT, Options, RowOptions};
use super::report::words::{Count, Grouped};
use super::report::{Bar, Code, Finding, Node, Repair, Report, Rows, Unexamined, ValueReport};
use crate::clickhouse::rows::parse_structure;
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
        Self::with_rows(input, options, &RowOptions::default())
    }

    /// Examines `input`, and reads its rows as `rows` says.
    ///
    /// # Errors
    ///
    /// As [`inspect`].
    pub fn with_rows(
        input: Cow<'a, [u8]>,
        options: &Options,
        rows: &RowOptions<'_>,
    ) -> Result<Self> {
        Self::with_file(input, options, rows, &FileOptions::default())
    }

    /// Examines `input` as the file that `file` describes, and reads its rows as `rows` says.
    ///
    /// # Errors
    ///
    /// As [`inspect`], and `CANCELLED` if [`FileOptions::on_progress`] stops a deep search.
    pub fn with_file(
        input: Cow<'a, [u8]>,
        options: &Options,
        rows: &RowOptions<'_>,
        file: &FileOptions<'_>,
    ) -> Result<Self> {
        Self::check_len(input.len() as u64)?;
        let first_row = check_row(rows.row.unwrap_or(1))?;
        let structure = rows.structure.map(parse_structure).transpose().map_err(|error| {
            Error::invalid_option("structure", format_args!("cannot be read: {}", error.message()))
        })?;
        if options.reader_version == Some(0) {
            return Err(Error::invalid_option("reader_version", "must be 1 to 255, found 0"));
        }
        let may_be_raw = options.spelling.is_none_or(|spelling| spelling == Spelling::Raw);
        let kind = may_be_raw.then(|| FileKind::of(&input, file.name)).flatten();
        let Input { values, findings, unexamined } = match kind {
            Some(_) => Value::raw(Cow::Borrowed(&input)).into(),
            None => input::read(&input, options.spelling, options.max_output),
        };

        // Once the caller has stopped one search, those of later values stop without asking.
        let flow = Cell::new(ControlFlow::Continue(()));
        let on_progress = |progress| {
            if let Some(tell) = file.on_progress.filter(|_| flow.get().is_continue()) {
                flow.set(tell(progress));
            }
            flow.get()
        };
        let file = FileOptions { on_progress: Some(&on_progress), ..*file };
        let structure = structure.as_deref();
        let mut request = Request { options: *options, structure, first_row, file, kind };
        let examine = |value| {
            let examined = Examined::new(&input, value, &request);
            // The values share the limit, or a table of them could fill the memory many times over.
            let left = &mut request.options.max_output;
            *left = left.saturating_sub(examined.decoded_len);
            examined
        };
        let values: Vec<Examined> = values.into_iter().map(examine).collect();
        if flow.get().is_break() {
            return Err(clickhouse::cancelled());
        }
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
            rows: value.rows.clone(),
            capture: value.capture.clone(),
            audit: value.analysis.audit.clone(),
            omitted: (self.part_count() - nodes.len()) as u64,
            nodes,
            value: self.selected as u64 + 1,
            values: self.values.iter().map(Examined::report).collect(),
            unexamined: self.unexamined.clone(),
            part: None,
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
        self.value().body(&self.input)
    }

    /// How many parts the body has at its top level.
    pub fn part_count(&self) -> usize {
        self.value().analysis.outline.len()
    }

    /// The nodes of those of `parts` that exist.
    pub fn nodes(&self, parts: Range<usize>) -> Vec<Node> {
        let node = |index| self.value().analysis.outline.node(self.body(), index);
        (parts.start..parts.end.min(self.part_count())).map(node).collect()
    }

    /// The index of the last part that starts at or before `offset`.
    pub fn part_at(&self, offset: usize) -> usize {
        self.value().analysis.outline.index_at(offset)
    }

    /// The blocks of a ClickHouse body in at most `max_bars` groups, for a chart.
    pub fn bars(&self, max_bars: usize) -> Vec<Bar> {
        self.value().analysis.outline.bars(max_bars)
    }

    /// The places in the body of the damaged blocks that only [`FileOptions::deep`] would search.
    pub fn unsearched_blocks(&self) -> Vec<Range<usize>> {
        let segments = self.value().analysis.outline.segments().iter();
        segments.filter(|it| it.is_unsearched).map(|it| it.range.clone()).collect()
    }

    /// Flips back the bits that were found. To find those of large blocks, set [`FileOptions::deep`].
    ///
    /// # Errors
    ///
    /// `LIMIT_EXCEEDED` if there is no memory for the mended body.
    pub fn repair(&self) -> Result<Repair> {
        self.value().repair(&self.input)
    }

    /// The rows as in the report, but with a preview that starts at `row`, counted from 1.
    ///
    /// # Errors
    ///
    /// `INVALID_ARGUMENT` if `row` is 0, and `LIMIT_EXCEEDED` if there is no memory for the content.
    pub fn rows_from(&self, row: u64) -> Result<Option<Rows>> {
        self.value().rows_from(&self.input, check_row(row)?)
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

fn check_row(row: u64) -> Result<u64> {
    if row > 0 { Ok(row) } else { Err(Error::invalid_option("row", "must be 1 or more, found 0")) }
}
