//! The fields of a value.

use alloc::vec::Vec;

use super::value::Value;
use crate::codec::zlib::{Stop, TRAILER_LEN, Wrapper};
use crate::inspect::report::Node;
use crate::inspect::report::words::{self, Excerpt, Hex, Ratio};
use crate::mysql::frame::LENGTH_LEN;

const ZLIB_HEADER_LEN: usize = 2;

impl Value<'_> {
    pub fn nodes(&self, position: Option<Node>) -> Vec<Node> {
        let mut nodes = Vec::new();
        if let Some(field) = self.length_field {
            let value = format_args!("{}", words::bytes(field as usize));
            nodes.push(Node::new("Length", 0..LENGTH_LEN, value));
        }
        nodes.extend(self.stream_nodes(position).into_iter().flatten());
        let mut end = self.stream().end;
        if self.has_dot() {
            let value = format_args!("keeps a CHAR column from trimming the space before it");
            nodes.push(Node::new("Dot", end..end + 1, value));
            end += 1;
        }
        if end < self.bytes.len() {
            let value = format_args!("{}", Excerpt(&self.bytes[end..]));
            nodes.push(Node::new("After the value", end..self.bytes.len(), value));
        }
        nodes
    }

    fn stream_nodes(&self, position: Option<Node>) -> [Option<Node>; 3] {
        let (stream, decoded) = (self.stream(), self.inflated.content.len());
        let mut data = stream.clone();
        let (mut header, mut trailer) = (None, None);
        if self.wrapper == Wrapper::Zlib {
            data.start += ZLIB_HEADER_LEN;
            let field = &self.bytes[stream.start..data.start];
            let level = ["fastest", "fast", "default", "best"][usize::from(field[1] >> 6)];
            let value = format_args!("{}: deflate, {level} level", Hex(field));
            header = Some(Node::new("zlib header", stream.start..data.start, value));
            if matches!(self.inflated.stop, Stop::End | Stop::Checksum) {
                data.end -= TRAILER_LEN;
                let stored = Hex(&self.bytes[data.end..stream.end]);
                let state = if self.inflated.stop == Stop::End { "correct" } else { "wrong" };
                let value = format_args!("{stored}, {state}");
                trailer = Some(Node::new("Adler-32", data.end..stream.end, value));
            }
        }
        let ratio = Ratio { raw: decoded as u64, wire: self.bytes.len() as u64 };
        let value = format_args!("{} of content, ratio {ratio}", words::bytes(decoded));
        let mut data = Node::new("Deflate data", data, value).with(position.into_iter().collect());
        data.share_range_with_children();
        [header, Some(data), trailer]
    }
}
