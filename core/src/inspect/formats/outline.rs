//! The outline of a body: its top-level nodes, whatever its format.

use alloc::vec::Vec;
use core::ops::Range;

use super::analysis::Analysis;
use super::{clickhouse, venice};
use crate::inspect::report::{Bar, Node};
use crate::{Result, buffer};

/// Blocks and records are many, so their nodes are made only when someone asks for them.
pub enum Outline {
    Nodes(Vec<Node>),
    Blocks(Vec<clickhouse::Segment>),
    KcatLines(Vec<Range<usize>>),
}

impl Outline {
    pub fn len(&self) -> usize {
        match self {
            Self::Nodes(nodes) => nodes.len(),
            Self::Blocks(blocks) => blocks.len(),
            Self::KcatLines(lines) => lines.len(),
        }
    }

    pub fn node(&self, body: &[u8], index: usize) -> Node {
        match self {
            Self::Nodes(nodes) => nodes[index].clone(),
            Self::Blocks(blocks) => blocks[index].node(body),
            Self::KcatLines(lines) => venice::line_node(body, lines[index].clone()),
        }
    }

    /// The index of the last node that starts at or before `offset`.
    pub fn index_at(&self, offset: usize) -> usize {
        let after = match self {
            Self::Nodes(nodes) => nodes.partition_point(|node| node.range[0] <= offset as u64),
            Self::Blocks(blocks) => blocks.partition_point(|block| block.range.start <= offset),
            Self::KcatLines(lines) => lines.partition_point(|line| line.start <= offset),
        };
        after.saturating_sub(1)
    }

    /// Where in the body the content at `offset` is: the start of its block, or that very byte.
    pub fn place_of_content(&self, offset: u64) -> Option<u64> {
        let Self::Blocks(blocks) = self else { return Some(offset) };
        let mut end = 0;
        let mut decoded = blocks.iter().filter(|block| block.decoded_len() > 0);
        let holder = decoded.clone().find(|block| {
            end += block.decoded_len();
            end > offset
        });
        holder.or(decoded.next_back()).map(|block| block.range.start as u64)
    }

    /// The blocks and what stands between them, if the body is made of blocks.
    pub fn segments(&self) -> &[clickhouse::Segment] {
        if let Self::Blocks(segments) = self { segments } else { &[] }
    }

    pub fn bars(&self, max_bars: usize) -> Vec<Bar> {
        clickhouse::bars(self.segments(), max_bars)
    }
}

impl Analysis<Outline> {
    /// Frees the content that can be decoded again. An input may hold thousands of values.
    pub fn forget_decoded_blocks(&mut self) {
        if core::mem::take(&mut self.decoded_segments) > 0 {
            self.decoded = Vec::new();
        }
    }

    /// Appends the piece of content at `cursor`, and returns the next cursor if there is more.
    pub fn read_content(
        &self,
        body: &[u8],
        cursor: usize,
        out: &mut Vec<u8>,
    ) -> Result<Option<usize>> {
        match &self.outline {
            Outline::Blocks(blocks) if cursor == 0 && self.decoded_segments > 0 => {
                let next = Some(self.decoded_segments).filter(|&next| next < blocks.len());
                buffer::extend(out, &self.decoded).map(|()| next)
            }
            Outline::Blocks(blocks) => clickhouse::read_content(body, blocks, cursor, out),
            _ => buffer::extend(out, &self.decoded).map(|()| None),
        }
    }
}
