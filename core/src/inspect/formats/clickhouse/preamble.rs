//! The nodes of what stands before the blocks in some files on disk.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::clickhouse::part::{checksums, distributed, packed};
use crate::inspect::formats::statement::Statement;
use crate::inspect::report::Node;
use crate::inspect::report::words::{self, Count, Excerpt, Hex, ServerHex, shorten};

/// The first line of `checksums.txt`. The files that its blocks list are its children.
pub(super) fn version_line(file: &[u8], range: Range<usize>) -> Node {
    let entries = checksums::parse(file).unwrap_or_default();
    let child = |entry: &checksums::Entry| {
        let (size, hash) = (Count(entry.stored.size, "byte"), ServerHex(&entry.stored.hash));
        Node::new(
            &shorten(entry.name.as_bytes()),
            range.clone(),
            format_args!("{size}, hash {hash}"),
        )
    };
    let children = entries.iter().map(child).collect();
    let line = Excerpt(file[range.clone()].trim_ascii_end());
    Node::new("List of files", range, format_args!("{line}")).with(children)
}

/// The statement of a Distributed table's file, without its string literals.
pub(super) fn statement(file: &[u8], header: &distributed::Header) -> String {
    Statement::read(&file[header.statement.clone()]).unwrap_or_default().masked
}

/// The header of a Distributed table's file. Its settings and its client's details are not shown.
pub(super) fn pending_header(file: &[u8], range: Range<usize>) -> Node {
    let len = words::bytes(range.len());
    let node = Node::new("Header", range.clone(), format_args!("{len}"));
    let Some(header) = distributed::Header::parse(&file[range]) else { return node };
    let text = statement(file, &header);
    let mut fields = vec![Node::new("Statement", header.statement.clone(), format_args!("{text}"))];
    if let Some((hashed, [stored, computed])) = header.hashed.clone().zip(header.checksums(file)) {
        let state = match stored == computed {
            true => "correct".into(),
            false => format!("but the bytes give {}", Hex(&computed)),
        };
        let revision = format_args!("{}", header.revision);
        fields.insert(0, Node::new("Revision", hashed.start..header.statement.start, revision));
        let checksum = format_args!("{}, {state}", Hex(&stored));
        fields.push(Node::new("Checksum", hashed.end..header.len, checksum));
    }
    node.with(fields)
}

/// The index of a packed file.
pub(super) fn packed_index(file: &[u8], range: Range<usize>) -> Node {
    let members = packed::parse_index(file).map_or(Vec::new(), |index| index.members);
    let child = |&packed::Member { name, offset, size }: &packed::Member<'_>| {
        let (len, start) = (Count(size, "byte"), words::Grouped(offset));
        Node::new(&shorten(name.as_bytes()), range.clone(), format_args!("{len} at byte {start}"))
    };
    let children = members.iter().map(child).collect();
    Node::new("Index", range, format_args!("{}", Count(members.len() as u64, "file")))
        .with(children)
}
