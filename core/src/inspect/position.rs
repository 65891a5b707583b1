//! Vitess positions, clear or inside a MySQL value.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;
use core::ops::Range;

use super::analysis::{Analysis, Parts};
use super::finding::{Code, Finding};
use super::recognise::Match;
use super::words::{Count, Excerpt};
use super::{Format, Node};
use crate::mysql::parser::Parser;
use crate::mysql::{Entry, Flavour};
use crate::{Error, ErrorCode, Result};

/// Entries past this many are checked but get no node.
const MAX_LISTED: usize = 10_000;

fn starts_with_flavour(bytes: &[u8]) -> bool {
    let flavours = [Flavour::MySql56, Flavour::MariaDb, Flavour::FilePos];
    let text = bytes.trim_ascii_start();
    flavours.iter().any(|flavour| {
        text.strip_prefix(flavour.as_str().as_bytes()).is_some_and(|set| set.starts_with(b"/"))
    })
}

/// As MySQL itself prints a set.
fn starts_with_uuid(bytes: &[u8]) -> bool {
    bytes.trim_ascii_start().first_chunk::<37>().is_some_and(|start| {
        start.iter().enumerate().all(|(at, &character)| match at {
            8 | 13 | 18 | 23 => character == b'-',
            36 => character == b':',
            _ => character.is_ascii_hexdigit(),
        })
    })
}

pub(super) fn certainty(bytes: &[u8]) -> Match {
    if !starts_with_flavour(bytes) && !starts_with_uuid(bytes) {
        Match::None
    } else if read(bytes).fault.is_none() {
        Match::Sound
    } else {
        Match::Likely
    }
}

pub(super) fn analyse(bytes: &[u8]) -> Option<Analysis> {
    let is_bare = starts_with_uuid(bytes);
    let evidence = match is_bare {
        true => "It starts with a server's UUID and a colon.",
        false => starts_with_flavour(bytes).then_some("It starts with the name of a flavour.")?,
    };
    let Position { nodes, summary, fault } = read(bytes);
    let mut analysis = Analysis::new(Format::VitessPosition, "Vitess position", evidence);
    if let Some(fault) = fault {
        analysis.findings.push(fault);
    }
    if is_bare {
        let message = format_args!("The GTID set has no flavour before it.");
        analysis.findings.push(Finding::new(Code::MissingFlavour, Some(0), message).into_warning());
    }
    analysis.set_content(bytes.trim_ascii().to_vec(), true);
    Some(Analysis { summary, parts: Parts::Nodes(nodes), ..analysis })
}

/// The position that a compressed value holds, if it holds one.
pub(super) fn inside(content: &[u8]) -> Option<Position> {
    starts_with_flavour(content).then(|| read(content))
}

#[derive(Default)]
pub(super) struct Position {
    pub nodes: Vec<Node>,
    pub summary: String,
    pub fault: Option<Finding>,
}

fn read(bytes: &[u8]) -> Position {
    let mut position = Position::default();
    let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let fault_at_end = |code, message| Err(Error::new(code, message).at(text.len() as u64));
    let outcome = position.read_entries(text).and_then(|()| match text.trim_ascii_end() {
        _ if text.len() < bytes.len() => {
            fault_at_end(ErrorCode::Corrupt, "expected text, found a byte that is not UTF-8")
        }
        set if set.ends_with(',') => {
            fault_at_end(ErrorCode::Truncated, "expected an entry after the last comma")
        }
        _ => Ok(()),
    });
    position.fault = outcome.err().map(|error| {
        Finding::from_error("The position", &error)
            .with_hint("Select the value again, and check that its column is long enough.")
    });
    position
}

impl Position {
    fn read_entries(&mut self, text: &str) -> Result<()> {
        let mut parser = Parser::new(text);
        let mut flavour = Flavour::MySql56;
        if starts_with_flavour(text.as_bytes()) {
            flavour = parser.flavour()?.unwrap_or(flavour);
            let (name, start) = (flavour.as_str(), text.len() - text.trim_ascii_start().len());
            self.nodes.push(Node::new(
                "Flavour",
                start..start + name.len(),
                format_args!("{name}"),
            ));
        }
        let mut count = 0;
        while let Some((range, entry)) = parser.entry(flavour)? {
            count += 1;
            if count <= MAX_LISTED {
                self.nodes.push(entry_node(range, &entry));
            }
        }
        let noun = if flavour == Flavour::FilePos { "file" } else { "source" };
        self.summary = format!("flavour {}, {}", flavour.as_str(), Count(count as u64, noun));
        Ok(())
    }
}

fn entry_node(range: Range<usize>, entry: &Entry) -> Node {
    match entry {
        Entry::MySql56 { uuid, tag, intervals } => {
            let mut node = Node::new("Source", range, format_args!("{uuid}"));
            if let Some(tag) = tag {
                let _ = write!(node.value, ", tag {tag}");
            }
            node.value.push_str(", transactions");
            for interval in intervals {
                let _ = write!(node.value, " {}-{}", interval.start(), interval.end());
            }
            node
        }
        Entry::MariaDb { domain, server, sequence } => {
            let value = format_args!("domain {domain}, server {server}, sequence {sequence}");
            Node::new("Source", range, value)
        }
        Entry::FilePos { file, offset } => {
            Node::new("File", range, format_args!("{}, offset {offset}", Excerpt(file.as_bytes())))
        }
    }
}
