//! What each format's examination hands back.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::clickhouse::Part;
use super::finding::Findings;
use super::{Content, Format, Node};
use crate::vtp;

#[derive(Default)]
pub(super) struct Analysis {
    pub format: Format,
    /// What the verdict calls the body, such as `MySQL value`.
    pub noun: &'static str,
    /// What the verdict says of it if it is sound.
    pub summary: String,
    pub evidence: &'static str,
    pub findings: Findings,
    pub parts: Parts,
    pub content: Option<Content>,
    /// All of the content, unless it is decoded anew from blocks.
    pub decoded: Vec<u8>,
    pub audit: Option<vtp::Report>,
}

/// Blocks and records are many, so their nodes are made only when they are asked for.
pub(super) enum Parts {
    Nodes(Vec<Node>),
    Blocks(Vec<Part>),
    Lines(Vec<Range<usize>>),
}

impl Default for Parts {
    fn default() -> Self {
        Self::Nodes(Vec::new())
    }
}

impl Analysis {
    pub fn new(format: Format, noun: &'static str, evidence: &'static str) -> Self {
        Self { format, noun, evidence, ..Self::default() }
    }

    pub fn set_content(&mut self, decoded: Vec<u8>, complete: bool) {
        let is_known = complete || !decoded.is_empty();
        self.content = is_known.then(|| Content::new(&decoded, decoded.len() as u64, complete));
        self.decoded = decoded;
    }
}
