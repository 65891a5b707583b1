//! A VGTID in protobuf's text format, as Go and Java print it:
//!
//! ```text
//! vgtid:{shard_gtids:{keyspace:"shop" shard:"-80" gtid:"MySQL56/..."} shard_gtids:{...}}
//! ```
//!
//! Java leaves out the colon before a brace, and old Go programs write `<` and `>` for braces.

use alloc::string::String;
use alloc::vec::Vec;

use super::shard::{Shard, Shards, corrupt, truncated};
use crate::{Error, Result};

pub(super) const SHARD_FIELD: &str = "shard_gtids";

const OPENING: [char; 2] = ['{', '<'];
const CLOSING: [char; 2] = ['}', '>'];

pub(super) fn starts_at(text: &str, at: usize) -> bool {
    text.as_bytes()[at..].starts_with(SHARD_FIELD.as_bytes())
}

/// Adds the run of shards at `at` to `found`, and returns where it ends.
pub(super) fn read(text: &str, at: usize, found: &mut Vec<Shards>) -> Result<usize> {
    let is_enclosed = text[..at].trim_end().ends_with(OPENING);
    let mut reader = MessageReader { text, rest: &text[at..] };
    let mut shards = Vec::new();
    while reader.take(SHARD_FIELD) {
        shards.push(reader.shard()?);
    }
    let rest = reader.rest.trim_end();
    if !rest.is_empty() && SHARD_FIELD.starts_with(rest) {
        return Err(truncated(text));
    }
    if is_enclosed {
        reader.expect(CLOSING, "another shard or the end of the VGTID")?;
    }
    found.push(shards);
    Ok(text.len() - reader.rest.len())
}

struct MessageReader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> MessageReader<'a> {
    fn shard(&mut self) -> Result<Shard> {
        self.take(":");
        self.expect(OPENING, "a brace after shard_gtids")?;
        let mut shard = Shard::default();
        while !self.take_any(CLOSING) {
            let name = self.field_name()?;
            self.take(":");
            if let Some(field) = shard.field(name) {
                *field = self.string()?;
            } else {
                self.skip_value()?;
                shard.allow_other_field(name)?;
            }
        }
        Ok(shard)
    }

    fn field_name(&mut self) -> Result<&'a str> {
        let len = self.rest.bytes().take_while(|b| b.is_ascii_alphanumeric() || *b == b'_').count();
        if len == 0 {
            return Err(self.expected("the name of a shard's field"));
        }
        let name;
        (name, self.rest) = self.rest.split_at(len);
        Ok(name)
    }

    /// A quoted string. Names and positions need no escapes besides these few.
    fn string(&mut self) -> Result<String> {
        self.skip_blanks();
        let start = self.rest;
        let mut characters = self.quoted()?.chars();
        let mut string = String::new();
        while let Some(character) = characters.next() {
            string.push(match (character == '\\').then(|| characters.next()).flatten() {
                None => character,
                Some('n') => '\n',
                Some(escaped @ ('"' | '\'' | '\\')) => escaped,
                Some(_) => {
                    self.rest = start;
                    return Err(self.expected("a string without numeric escapes"));
                }
            });
        }
        Ok(string)
    }

    /// The text between two quotes, with its escapes as they are.
    fn quoted(&mut self) -> Result<&'a str> {
        self.expect(['"'], "a string in quotes")?;
        let mut is_escaped = false;
        let end = self.rest.bytes().position(|byte| {
            let is_end = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            is_end
        });
        let (inside, rest) = self.rest.split_at(end.ok_or_else(|| truncated(self.text))?);
        self.rest = &rest[1..];
        Ok(inside)
    }

    /// Skips a number, a string or a message, such as the progress of a table's copy.
    fn skip_value(&mut self) -> Result<()> {
        let mut depth = 0_usize;
        loop {
            if self.take_any(OPENING) {
                depth += 1;
            } else if depth > 0 && self.take_any(CLOSING) {
                depth -= 1;
            } else if self.rest.starts_with('"') {
                self.quoted()?;
            } else {
                let ends_word = |c: char| c.is_whitespace() || "{}<>\"".contains(c);
                match self.rest.find(ends_word) {
                    None => return Err(truncated(self.text)),
                    Some(0) => return Err(self.expected("a value")),
                    Some(len) => self.rest = &self.rest[len..],
                }
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn skip_blanks(&mut self) {
        self.rest = self.rest.trim_start();
    }

    fn take(&mut self, word: &str) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(word).map(|rest| self.rest = rest).is_some()
    }

    fn take_any<const N: usize>(&mut self, characters: [char; N]) -> bool {
        self.skip_blanks();
        self.rest.strip_prefix(characters).map(|rest| self.rest = rest).is_some()
    }

    fn expect<const N: usize>(&mut self, characters: [char; N], what: &str) -> Result<()> {
        if self.take_any(characters) { Ok(()) } else { Err(self.expected(what)) }
    }

    fn expected(&self, what: &str) -> Error {
        let Some(found) = self.rest.chars().next() else { return truncated(self.text) };
        corrupt(format_args!("expected {what}, found {found:?}"))
            .at((self.text.len() - self.rest.len()) as u64)
    }
}
