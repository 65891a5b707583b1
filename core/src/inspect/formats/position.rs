//! Vitess positions and GTID sets: as text, in MySQL's binary form, or inside a MySQL value.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Write;
use core::ops::Range;

use super::analysis::{Analysis, Settings};
use super::bytes::{looks_random, span};
use super::evidence::{Evidence, Grade};
use crate::inspect::report::words::{Count, Excerpt};
use crate::inspect::report::{Code, Finding, Format, Node};
use crate::mysql::parser::Parser;
use crate::mysql::{Entry, Flavour, GtidSet, binary};
use crate::{Error, ErrorCode, Result};

/// Entries past this many are checked but get no node.
const MAX_LISTED: usize = 10_000;
const UUID_LEN: usize = 36;

/// How the text of a position starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// With the name of its flavour and a slash, as Vitess writes it.
    Flavour,
    /// With a UUID and a colon, as MySQL prints a set.
    Uuid,
    /// With `domain-server-sequence`, as MariaDB prints a set.
    Triple,
}

impl Start {
    pub fn of(text: &[u8]) -> Option<Self> {
        // "MariaDB/MySQL" and "MariaDB/10.11" are ordinary words.
        let is_mariadb =
            |set: &[u8]| matches!(set[span(set, |next| next.is_ascii_digit())..], [] | [b'-', ..]);
        let has_flavour = text.starts_with(b"MySQL56/")
            || text.starts_with(b"FilePos/")
            || text.strip_prefix(b"MariaDB/").is_some_and(is_mariadb);
        match text {
            _ if has_flavour => Some(Self::Flavour),
            _ if starts_with_uuid(text) => Some(Self::Uuid),
            _ => starts_with_triple(text).then_some(Self::Triple),
        }
    }
}

fn starts_with_uuid(text: &[u8]) -> bool {
    text.first_chunk::<{ UUID_LEN + 1 }>().is_some_and(|start| {
        start.iter().enumerate().all(|(at, &character)| match at {
            8 | 13 | 18 | 23 => character == b'-',
            UUID_LEN => character == b':',
            _ => character.is_ascii_hexdigit(),
        })
    })
}

/// Whether `text` starts with three numbers that are neither a date nor a telephone number.
fn starts_with_triple(text: &[u8]) -> bool {
    let word = &text[..span(text, |next| next.is_ascii_digit() || next == b'-')];
    let mut numbers = word.split(|&next| next == b'-');
    let [Some(domain), Some(server), Some(sequence), None] = [(); 4].map(|()| numbers.next())
    else {
        return false;
    };
    let numbers = [domain, server, sequence];
    let is_something_else = domain != b"0"
        && matches!(
            numbers.map(<[u8]>::len),
            [4, 0..=2, 0..=2] | [0..=2, 0..=2, 4] | [3, 2 | 3, 4]
        );
    !is_something_else && !numbers.iter().any(|digits| matches!(digits, [] | [b'0', _, ..]))
}

pub fn evidence(bytes: &[u8]) -> Evidence {
    if let Some(set) = read_binary(bytes) {
        return if set.fault.is_none() {
            Evidence::VALID
        } else {
            Evidence::new(Grade::Likely, 48)
        };
    }
    let text = bytes.trim_ascii();
    let Some(start) = Start::of(text) else { return Evidence::NONE };
    let set = read_text(text, start);
    let is_valid = set.fault.is_none();
    let bits = match start {
        Start::Flavour => 64,
        // Logs put a UUID before a colon too, but seldom before a range.
        Start::Uuid if has_range(&text[UUID_LEN + 1..]) || set.count > 1 => 48,
        Start::Uuid if is_valid || set.count > 0 => Evidence::MIN_BITS,
        Start::Triple if is_valid && (set.count > 1 || text.starts_with(b"0-")) => {
            Evidence::MIN_BITS
        }
        _ => 0,
    };
    Evidence::new(if is_valid { Grade::Valid } else { Grade::Likely }, bits)
}

fn has_range(text: &[u8]) -> bool {
    let digits = span(text, |next| next.is_ascii_digit());
    digits > 0 && text.get(digits) == Some(&b'-')
}

pub fn analyse(bytes: &[u8], settings: &Settings<'_>) -> Option<Analysis> {
    if let Some(set) = read_binary(bytes) {
        let text = GtidSet::from_bytes(bytes).map(|set| set.to_string().into_bytes());
        let evidence = "It is a count of servers, then a UUID and intervals for each.";
        return Some(set.into_analysis("binary GTID set", evidence, text.ok()));
    }
    let text = bytes.trim_ascii();
    let start =
        Start::of(text).filter(|_| settings.expects_bare_set || evidence(text).suffices())?;
    let (noun, evidence) = match start {
        Start::Flavour => ("Vitess position", "It starts with the name of a flavour."),
        Start::Uuid => ("GTID set", "It starts with a server's UUID and a colon."),
        Start::Triple => ("GTID set", "Its entries are a domain, a server and a sequence number."),
    };
    let mut analysis = read_text(bytes, start).into_analysis(noun, evidence, Some(text.to_vec()));
    if start != Start::Flavour && !settings.expects_bare_set {
        let message = format_args!("It has no flavour before it.");
        analysis.findings.push(Finding::new(Code::MissingFlavour, Some(0), message).into_warning());
    }
    Some(analysis)
}

/// The position that a compressed value holds, if it holds one.
pub fn inside(content: &[u8]) -> Option<Position> {
    let start = Start::of(content.trim_ascii_start())?;
    (start == Start::Flavour).then(|| read_text(content, start))
}

/// As much of a position as could be read.
#[derive(Default)]
pub struct Position {
    pub nodes: Vec<Node>,
    pub summary: String,
    pub fault: Option<Finding>,
    /// How many entries were read.
    count: usize,
}

fn read_text(bytes: &[u8], start: Start) -> Position {
    let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let fault_at_end = |code, message| Err(Error::new(code, message).at(text.len() as u64));
    Position::read(|position| {
        let mut parser = Parser::new(text);
        let mut flavour = if start == Start::Triple { Flavour::MariaDb } else { Flavour::MySql56 };
        if start == Start::Flavour {
            flavour = parser.flavour()?.unwrap_or(flavour);
            let (name, at) = (flavour.as_str(), text.len() - text.trim_ascii_start().len());
            position.nodes.push(Node::new("Flavour", at..at + name.len(), format_args!("{name}")));
        }
        position.read_entries(flavour, || parser.entry(flavour))?;
        if text.len() < bytes.len() {
            fault_at_end(ErrorCode::Corrupt, "expected text, found a byte that is not UTF-8")
        } else if text.trim_ascii_end().ends_with(',') {
            fault_at_end(ErrorCode::Truncated, "expected an entry after the last comma")
        } else {
            Ok(())
        }
    })
}

/// A header alone is weak evidence, so the first entry must be whole and have a likely UUID.
fn read_binary(bytes: &[u8]) -> Option<Position> {
    const HEADER_LEN: usize = 8;
    binary::has_header(bytes).then_some(())?;
    let uuid = bytes.get(HEADER_LEN..HEADER_LEN + 16)?;
    let position = Position::read(|position| {
        let mut reader = binary::SetReader::new(bytes)?;
        let form = if reader.is_tagged { "with" } else { "without" };
        let value = format_args!("{}, in the form {form} tags", reader.count);
        position.nodes.push(Node::new("Number of entries", 0..HEADER_LEN, value));
        position.read_entries(Flavour::MySql56, || reader.entry())
    });
    let is_likely = looks_random(uuid) || position.fault.is_none() && !uuid.is_ascii();
    (position.count > 0 && is_likely).then_some(position)
}

impl Position {
    fn read(read: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        let mut position = Self::default();
        position.fault = read(&mut position).err().map(|error| {
            Finding::from_error("The position", &error)
                .with_hint("Select the value again, and check that its column is long enough.")
        });
        position
    }

    fn read_entries(
        &mut self,
        flavour: Flavour,
        mut next: impl FnMut() -> Result<Option<(Range<usize>, Entry)>>,
    ) -> Result<()> {
        while let Some((range, entry)) = next()? {
            self.count += 1;
            if self.count <= MAX_LISTED {
                self.nodes.push(entry_node(range, &entry));
            }
        }
        let noun = if flavour == Flavour::FilePos { "file" } else { "source" };
        self.summary = format!("flavour {}, {}", flavour.as_str(), Count(self.count as u64, noun));
        Ok(())
    }

    fn into_analysis(
        self,
        noun: &'static str,
        evidence: &'static str,
        text: Option<Vec<u8>>,
    ) -> Analysis {
        let mut analysis = Analysis::<Vec<Node>>::new(Format::VitessPosition, noun, evidence);
        if let Some(fault) = self.fault {
            analysis.findings.push(fault);
        }
        if let Some(text) = text {
            analysis.set_content(text, Vec::new());
        }
        Analysis { summary: self.summary, outline: self.nodes, ..analysis }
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
