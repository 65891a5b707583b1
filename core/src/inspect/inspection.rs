//! An examined body, from which a report and the content can be drawn.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::mem;
use core::ops::Range;

use super::analysis::{Analysis, Parts};
use super::detect::{Detected, detect};
use super::paste::{self, Reading};
use super::{Bar, Code, Finding, MAX_INPUT, Node, Options, Report, Severity, Spelling};
use super::{clickhouse, venice};
use crate::{Error, ErrorCode, Result, buffer};

/// A body that has been examined. Unlike a [`Report`], it can give all nodes and all content.
pub struct Inspection<'a> {
    bytes: Cow<'a, [u8]>,
    /// The length of a byte order mark or heading at the start of `bytes`.
    skipped: usize,
    spelling: Spelling,
    findings: Vec<Finding>,
    analysis: Analysis,
}

impl<'a> Inspection<'a> {
    /// Examines `input`. Only a bad option or too long an input fails.
    pub fn new(input: Cow<'a, [u8]>, options: &Options) -> Result<Self> {
        Self::check_len(input.len() as u64)?;
        if options.reader_version == Some(0) {
            return Err(Error::invalid_option("reader_version", "must be 1 to 255, found 0"));
        }
        let Reading { bytes, spelling, mut fault } = paste::read(&input, options.spelling);
        let Detected { unwrapped, findings, mut analysis } = detect(&bytes, options);
        if let Some(fault) = fault.as_mut().filter(|_| unwrapped.is_some()) {
            fault.offset = None;
        }
        let (bytes, skipped) = match (unwrapped, bytes) {
            (Some(body), _) | (None, Cow::Owned(body)) => (Cow::Owned(body), 0),
            (None, Cow::Borrowed(end)) => {
                let skipped = input.len() - end.len();
                (input, skipped)
            }
        };

        let mut all: Vec<Finding> = fault.into_iter().collect();
        let paste_fault = all.first().map(|fault| fault.code);
        let found = findings.into_iter().chain(mem::take(&mut analysis.findings).into_list());
        all.extend(found.filter(|finding| !follows_from(paste_fault, finding.code)));
        Ok(Self { bytes, skipped, spelling, findings: all, analysis })
    }

    /// Fails if an input of `len` bytes is too long, so that a caller need not read it first.
    pub fn check_len(len: u64) -> Result<()> {
        if len <= MAX_INPUT as u64 {
            return Ok(());
        }
        let message = format_args!("the inspector takes at most {MAX_INPUT} bytes, found more");
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }

    /// The report, with at most `max_nodes` parts.
    pub fn report(&self, max_nodes: usize) -> Report {
        let error = self.findings.iter().find(|finding| finding.severity == Severity::Error);
        let nodes = self.nodes(0..max_nodes);
        Report {
            version: 1,
            format: self.analysis.format,
            spelling: self.spelling.as_str(),
            ok: error.is_none(),
            verdict: self.verdict(error.or(self.findings.first())),
            evidence: self.analysis.evidence,
            size: self.body().len() as u64,
            findings: self.findings.clone(),
            content: self.analysis.content.clone(),
            audit: self.analysis.audit.clone(),
            omitted: (self.part_count() - nodes.len()) as u64,
            nodes,
        }
    }

    fn verdict(&self, worst: Option<&Finding>) -> String {
        let Analysis { noun, summary, .. } = &self.analysis;
        let Some(Finding { code, message, severity, .. }) = worst else {
            return format!("This {noun} is sound: {summary}.");
        };
        if noun.is_empty() {
            return message.clone();
        }
        let state = match (severity, code) {
            (Severity::Warning, _) => "is valid, but",
            (_, Code::ServerException) => "holds an error:",
            (_, Code::LimitExceeded | Code::SeveralValues) => "was not read in full because",
            (_, Code::IncompletePaste) => "is incomplete:",
            _ if message.contains(": ") => "is faulty because",
            _ => "is faulty:",
        };
        let mut clause = message.clone();
        clause[..1].make_ascii_lowercase();
        format!("This {noun} {state} {clause}")
    }

    /// The bytes that offsets count: the input without its spelling and wrappers.
    pub fn body(&self) -> &[u8] {
        &self.bytes[self.skipped..]
    }

    /// How many parts the body has at its top level.
    pub fn part_count(&self) -> usize {
        match &self.analysis.parts {
            Parts::Nodes(nodes) => nodes.len(),
            Parts::Blocks(blocks) => blocks.len(),
            Parts::Lines(lines) => lines.len(),
        }
    }

    /// The nodes of those of `parts` that exist.
    pub fn nodes(&self, parts: Range<usize>) -> Vec<Node> {
        let node = |index: usize| match &self.analysis.parts {
            Parts::Nodes(nodes) => nodes[index].clone(),
            Parts::Blocks(blocks) => blocks[index].node(self.body()),
            Parts::Lines(lines) => venice::line_node(self.body(), lines[index].clone()),
        };
        (parts.start..parts.end.min(self.part_count())).map(node).collect()
    }

    /// Appends the content that could be decoded, about a mebibyte or one block at a time.
    ///
    /// Start at `cursor` 0, and go on with the cursor that comes back until none does.
    pub fn read_content(&self, cursor: usize, out: &mut Vec<u8>) -> Result<Option<usize>> {
        const BATCH_LEN: usize = 1 << 20;
        let Parts::Blocks(blocks) = &self.analysis.parts else {
            return buffer::extend(out, &self.analysis.decoded).map(|()| None);
        };
        let enough = out.len() + BATCH_LEN;
        for (index, block) in blocks.iter().enumerate().skip(cursor) {
            if out.len() >= enough {
                return Ok(Some(index));
            }
            clickhouse::append_content(self.body(), block, out)?;
        }
        Ok(None)
    }

    /// The index of the last part that starts at or before `offset`, for the page.
    #[doc(hidden)]
    pub fn part_at(&self, offset: usize) -> usize {
        let after = match &self.analysis.parts {
            Parts::Nodes(nodes) => nodes.partition_point(|node| node.range[0] <= offset as u64),
            Parts::Blocks(blocks) => blocks.partition_point(|part| part.range.start <= offset),
            Parts::Lines(lines) => lines.partition_point(|line| line.start <= offset),
        };
        after.saturating_sub(1)
    }

    /// The blocks in at most `max_bars` groups, for the page's chart.
    #[doc(hidden)]
    pub fn bars(&self, max_bars: usize) -> Vec<Bar> {
        match &self.analysis.parts {
            Parts::Blocks(blocks) => clickhouse::bars(blocks, max_bars),
            _ => Vec::new(),
        }
    }
}

/// Whether a finding is only what a fault in the paste looks like from inside the format.
fn follows_from(paste_fault: Option<Code>, code: Code) -> bool {
    match paste_fault {
        None | Some(Code::SeveralValues) => false,
        Some(Code::CharsetDamage) => true,
        Some(_) => matches!(code, Code::Truncated | Code::EmptyInput | Code::UnknownFormat),
    }
}
