//! The fields of a block, and the bars of the chart.

use alloc::format;
use alloc::vec::Vec;
use core::ops::Range;
use core::{array, fmt};

use super::header::size_at;
use super::preamble;
use super::segment::{Checksum, Kind, Segment};
use crate::clickhouse::block::codec::MethodName;
use crate::clickhouse::block::layout::{HEADER_LEN, METHOD_AT};
use crate::clickhouse::checksum;
use crate::inspect::report::words::{self, Excerpt, Grouped, Hex, Ratio, ServerHex};
use crate::inspect::report::{Bar, Node};

impl Segment {
    pub fn node(&self, body: &[u8]) -> Node {
        let (range, bytes) = (self.range.clone(), &body[self.range.clone()]);
        let len = words::bytes(bytes.len());
        let label = match self.kind {
            Kind::Block | Kind::CutBlock => return self.block_node(body),
            Kind::Packets => {
                return Node::new("Packets", range, format_args!("{len}, not examined"));
            }
            Kind::Zeroed => return Node::new("Zeros", range, format_args!("{len}")),
            Kind::VersionLine => return preamble::version_line(body, range),
            Kind::PendingHeader => return preamble::pending_header(body, range),
            Kind::PackedIndex => return preamble::packed_index(body, range),
            Kind::PlainMember => "Plain file",
            Kind::Prefix => "Text before the blocks",
            Kind::Stray => "Stray bytes",
            Kind::Exception => "Exception",
        };
        Node::new(label, range, format_args!("{len}: {}", Excerpt(bytes)))
    }

    fn block_node(&self, body: &[u8]) -> Node {
        let bytes = &body[self.range.clone()];
        let (label, len) = (format!("Block {}", Grouped(self.number.into())), bytes.len());
        let node = |value: fmt::Arguments<'_>| Node::new(&label, self.range.clone(), value);
        let node = if self.kind == Kind::CutBlock {
            node(format_args!("unreadable, {}", words::bytes(len)))
        } else {
            let (raw, wire) = (self.raw_len.into(), len as u64);
            let state = match self.checksum {
                Checksum::Wrong | Checksum::Explained => "wrong checksum",
                _ if self.is_faulty => "correct checksum, but faulty",
                _ => "correct checksum",
            };
            node(format_args!(
                "{}, {} to {} bytes, ratio {}, {state}",
                self.method_name(body),
                Grouped(raw),
                Grouped(wire),
                Ratio { raw, wire }
            ))
        };
        node.with(self.fields(bytes))
    }

    fn fields(&self, bytes: &[u8]) -> Vec<Node> {
        let mut fields = Vec::new();
        let mut add = |label, Range { start, end }, value: fmt::Arguments<'_>| {
            fields.push(Node::new(label, self.range.start + start..self.range.start + end, value));
        };
        let stored = Hex(&bytes[..bytes.len().min(METHOD_AT)]);
        let state = match self.checksum {
            Checksum::Correct => "correct".into(),
            Checksum::Wrong | Checksum::Explained => {
                let computed = checksum(&bytes[METHOD_AT..]);
                let (reference, actual) =
                    (ServerHex(&array::from_fn(|at| bytes[at])), ServerHex(&computed));
                format!(
                    "but the bytes give {} (for the server, {reference} and {actual})",
                    Hex(&computed)
                )
            }
            Checksum::Unchecked => "not checked".into(),
        };
        add("Checksum", 0..stored.0.len(), format_args!("{stored}, {state}"));
        let method_at = usize::from(self.order.method);
        if let Some(&method) = bytes.get(method_at) {
            let name = MethodName { method, payload: bytes.get(HEADER_LEN..).unwrap_or_default() };
            add("Method", method_at..method_at + 1, format_args!("{method:#04x} ({name})"));
        }
        let sizes =
            [("Compressed size", self.order.compressed_size), ("Raw size", self.order.raw_size)];
        for (label, at) in sizes.map(|(label, at)| (label, usize::from(at))) {
            if let Some(size) = size_at(bytes, at) {
                add(label, at..at + 4, format_args!("{}", words::bytes(size as usize)));
            }
        }
        if bytes.len() > HEADER_LEN {
            let len = words::bytes(bytes.len() - HEADER_LEN);
            add("Payload", HEADER_LEN..bytes.len(), format_args!("{len}"));
        }
        crate::sort::sort_by_key(&mut fields, |field| field.range);
        fields
    }
}

pub fn bars(segments: &[Segment], max_bars: usize) -> Vec<Bar> {
    let per_bar = segments.len().div_ceil(max_bars.max(1)).max(1);
    let bar = |(index, segments): (usize, &[Segment])| Bar {
        first: (index * per_bar) as u64,
        count: segments.len() as u64,
        wire: segments.iter().map(|segment| segment.range.len() as u64).sum(),
        raw: segments.iter().map(|segment| u64::from(segment.raw_len)).sum(),
        faulty: segments
            .iter()
            .position(|segment| segment.is_faulty)
            .map(|at| (index * per_bar + at) as u64),
    };
    segments.chunks(per_bar).enumerate().map(bar).collect()
}
