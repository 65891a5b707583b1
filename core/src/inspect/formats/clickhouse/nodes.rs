//! The fields of a block, and the bars of the chart.

use alloc::format;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use super::header::size_at;
use super::segment::{Checksum, Kind, Segment};
use crate::clickhouse::block::codec;
use crate::clickhouse::block::layout::{HEADER_LEN, METHOD_AT};
use crate::clickhouse::block::method::column_codec_name;
use crate::clickhouse::{Method, checksum};
use crate::inspect::report::words::{self, Excerpt, Grouped, Hex, Ratio};
use crate::inspect::report::{Bar, Node};

pub(super) struct MethodName(pub u8);

impl fmt::Display for MethodName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Method::from_byte(self.0) {
            Ok(method) => method.fmt(f),
            Err(_) => f.write_str(column_codec_name(self.0).unwrap_or("unknown")),
        }
    }
}

impl Segment {
    pub fn node(&self, body: &[u8]) -> Node {
        let (range, bytes) = (self.range.clone(), &body[self.range.clone()]);
        let len = words::bytes(bytes.len());
        let label = match self.kind {
            Kind::Block | Kind::CutBlock => return self.block_node(bytes),
            Kind::Packets => {
                return Node::new("Packets", range, format_args!("{len}, not examined"));
            }
            Kind::Prefix => "Text before the blocks",
            Kind::Stray => "Stray bytes",
            Kind::Exception => "Exception",
        };
        Node::new(label, range, format_args!("{len}: {}", Excerpt(bytes)))
    }

    fn block_node(&self, bytes: &[u8]) -> Node {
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
                MethodName(self.method),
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
                format!("but the bytes give {}", Hex(&checksum(&bytes[METHOD_AT..])))
            }
            Checksum::Unchecked => "not checked".into(),
        };
        add("Checksum", 0..stored.0.len(), format_args!("{stored}, {state}"));
        let method_at = usize::from(self.order.method);
        if let Some(&method) = bytes.get(method_at) {
            let name =
                codec::MethodName { method, payload: bytes.get(HEADER_LEN..).unwrap_or_default() };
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
        fields.sort_by_key(|field| field.range);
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
