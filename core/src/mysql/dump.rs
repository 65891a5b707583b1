//! Finds the statement with which a dump restores its server's GTID set.
//!
//! ```sql
//! SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ 'uuid:1-5';    -- mysqldump
//! -- SET GLOBAL gtid_slave_pos='0-1-5';                  -- mariadb-dump
//! ```

use core::ops::Range;

use super::position::Flavour;
use crate::{Error, ErrorCode, Result};

const VARIABLES: [(&str, Flavour); 2] =
    [("gtid_purged", Flavour::MySql56), ("gtid_slave_pos", Flavour::MariaDb)];

/// What may stand before the statement on its line: a byte order mark, a comment or a prompt.
const LINE_PREFIXES: [&str; 5] = ["\u{FEFF}", "--", "/*M!100001", "/*", "mysql>"];

/// Where a dump has its set.
pub(crate) struct Dump {
    pub(crate) flavour: Flavour,
    /// The bytes between the quotes, without a leading `+`.
    pub(crate) set: Range<usize>,
}

/// Each statement that starts a line. A row that quotes one does not count.
pub(crate) fn statements(dump: &[u8]) -> impl Iterator<Item = Result<Dump>> {
    let line_starts = core::iter::once(0).chain(memchr::memchr_iter(b'\n', dump).map(|at| at + 1));
    line_starts.filter_map(move |at| Statement { dump, at }.read())
}

/// The set on which all statements agree, or `None` if there is no statement.
pub(crate) fn find(dump: &[u8]) -> Option<Result<Dump>> {
    let mut statements = statements(dump);
    Some(statements.next()?.and_then(|first| {
        for other in statements {
            let set = other?.set;
            if dump[set.clone()] != dump[first.set.clone()] {
                let message = "expected one GTID set, found a second statement that sets another";
                return Err(Error::new(ErrorCode::Corrupt, message).at(set.start as u64));
            }
        }
        Ok(first)
    }))
}

struct Statement<'a> {
    dump: &'a [u8],
    at: usize,
}

impl Statement<'_> {
    fn read(mut self) -> Option<Result<Dump>> {
        for prefix in LINE_PREFIXES {
            self.take(prefix);
        }
        if !(self.take("SET") && (self.take("@@GLOBAL.") || self.take("GLOBAL"))) {
            return None;
        }
        let (_, flavour) = VARIABLES.into_iter().find(|(name, _)| self.take(name))?;
        Some(self.assigned_set().map(|set| Dump { flavour, set }))
    }

    fn assigned_set(&mut self) -> Result<Range<usize>> {
        if !self.take("=") {
            return Err(self.expected("="));
        }
        // A plus asks the server to add the set to its own. Newer dumps hide it from old servers.
        if self.take("/*") {
            self.take_until(b"*/", "the end of a comment")?;
        }
        let mut set = self.string()?;
        if self.dump[set.clone()] == *b"+" && self.at_quote() {
            set = self.string()?;
        } else if self.dump[set.clone()].starts_with(b"+") {
            set.start += 1;
        }
        // SQL would join a further string to this one.
        if self.at_quote() { Err(self.expected("the end of the statement")) } else { Ok(set) }
    }

    fn string(&mut self) -> Result<Range<usize>> {
        if !self.at_quote() {
            return Err(self.expected("a GTID set in quotes"));
        }
        let quote = self.dump[self.at];
        self.at += 1;
        self.take_until(&[quote], "the quote that ends the GTID set")
    }

    fn at_quote(&mut self) -> bool {
        self.at = self.dump.len() - self.rest().trim_ascii_start().len();
        matches!(self.rest(), [b'\'' | b'"', ..])
    }

    fn rest(&self) -> &[u8] {
        &self.dump[self.at..]
    }

    /// Skips blanks on this line, and then `word` in either case, if it is there.
    fn take(&mut self, word: &str) -> bool {
        self.at += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let start = self.rest().get(..word.len());
        let found = start.is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
        self.at += if found { word.len() } else { 0 };
        found
    }

    /// Moves past `end`, and returns the place of what came before it.
    fn take_until(&mut self, end: &[u8], what: &str) -> Result<Range<usize>> {
        let start = self.at;
        let Some(len) = self.rest().windows(end.len()).position(|window| window == end) else {
            self.at = self.dump.len();
            return Err(self.expected(what));
        };
        self.at += len + end.len();
        Ok(start..start + len)
    }

    fn expected(&self, what: &str) -> Error {
        let (code, found) = match self.rest().trim_ascii() {
            [] | [b'/'] => (ErrorCode::Truncated, "the end of the text"),
            _ => (ErrorCode::Corrupt, "other SQL"),
        };
        Error::new(code, format_args!("expected {what}, found {found}")).at(self.at as u64)
    }
}
