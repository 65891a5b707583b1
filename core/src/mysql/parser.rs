//! Reads the text of a position one entry at a time, as it is written.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::{Range, RangeInclusive};

use super::position::{Entry, Flavour, MAX_TRANSACTION};
use crate::{Error, ErrorCode, Result};

const UUID_SHAPE: &[u8] = b"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
const MAX_TAG_LEN: usize = 32;

/// The most bytes of bad input to quote in an error.
const EXCERPT_LEN: usize = 40;

impl Flavour {
    /// The flavour of a set that is written without one, as a server prints it.
    ///
    /// Only the first entry is looked at. `FilePos` is never guessed, because too much other text
    /// has the form `name:number`.
    pub fn of_bare_set(text: &[u8]) -> Option<Self> {
        let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text).trim_ascii_start();
        if uuid_prefix_len(text) == UUID_SHAPE.len() && text.get(UUID_SHAPE.len()) == Some(&b':') {
            return Some(Self::MySql56);
        }
        let first = text.split(|byte| *byte == b',' || byte.is_ascii_whitespace()).next()?;
        let is_number = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
        let mut parts = first.split(|&byte| byte == b'-');
        (parts.clone().count() == 3 && parts.all(is_number)).then_some(Self::MariaDb)
    }
}

/// How many bytes at the start of `text` fit the shape of a UUID.
fn uuid_prefix_len(text: &[u8]) -> usize {
    let fits = |&(&shape, &byte): &(&u8, &u8)| match shape {
        b'-' => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    UUID_SHAPE.iter().zip(text).take_while(fits).count()
}

pub(super) fn is_uuid(text: &str) -> bool {
    text.len() == UUID_SHAPE.len() && uuid_prefix_len(text.as_bytes()) == text.len()
}

pub(super) fn is_tag(text: &str) -> bool {
    let starts_well = text.bytes().next().is_some_and(starts_tag);
    starts_well && text.len() <= MAX_TAG_LEN && text.bytes().all(continues_tag)
}

pub(super) fn is_file_name(text: &str) -> bool {
    !text.is_empty() && !text.starts_with(char::is_whitespace) && text.bytes().all(fits_file_name)
}

fn starts_tag(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

fn continues_tag(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn fits_file_name(byte: u8) -> bool {
    byte != b':' && !byte.is_ascii_control()
}

/// Call [`Self::flavour`] once, if the text names one, then [`Self::entry`] until it gives `None`.
pub(crate) struct Parser<'a> {
    text: &'a str,
    at: usize,
    /// The last entry's UUID, if that entry ended at a tag. The next entry has the same UUID.
    tagged_uuid: Option<&'a str>,
    started: bool,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let at = text.len() - text.trim_start_matches('\u{FEFF}').len();
        Self { text, at, tagged_uuid: None, started: false }
    }

    /// Reads only `text[range]`. Offsets still count from the start of `text`.
    pub(crate) fn within(text: &'a str, range: Range<usize>) -> Self {
        Self { text: &text[..range.end], at: range.start, tagged_uuid: None, started: false }
    }

    /// Reads up to the slash. Blank text has no flavour.
    pub(crate) fn flavour(&mut self) -> Result<Option<Flavour>> {
        if self.at_end() {
            return Ok(None);
        }
        let start = self.at;
        let name = self.take_while(|byte| byte.is_ascii_alphanumeric());
        let flavour = Flavour::ALL.into_iter().find(|flavour| flavour.as_str() == name);
        if flavour.is_some() && self.take(b'/') {
            return Ok(flavour);
        }
        let is_cut = self.at_end() && Flavour::ALL.iter().any(|f| f.as_str().starts_with(name));
        let code = if is_cut { ErrorCode::Truncated } else { ErrorCode::Corrupt };
        Err(self.error(code, start, &"a flavour first (MySQL56/, MariaDB/ or FilePos/)"))
    }

    /// The next entry and its place in the text. A repeated UUID gives an entry each time.
    pub(crate) fn entry(&mut self, flavour: Flavour) -> Result<Option<(Range<usize>, Entry)>> {
        if self.tagged_uuid.is_none() && !self.seek_entry(flavour)? {
            return Ok(None);
        }
        self.skip_blanks();
        let start = self.at;
        let entry = match flavour {
            Flavour::MySql56 => self.mysql_entry(),
            Flavour::MariaDb => self.mariadb_entry(),
            Flavour::FilePos => self.file_entry(),
        }?;
        let written = self.text[start..self.at].trim_end().trim_end_matches(':');
        Ok(Some((start..start + written.len(), entry)))
    }

    /// Skips the comma before an entry, and returns whether an entry must follow.
    fn seek_entry(&mut self, flavour: Flavour) -> Result<bool> {
        let is_first = !core::mem::replace(&mut self.started, true);
        if self.at_end() {
            return Ok(is_first && flavour == Flavour::FilePos);
        }
        match flavour {
            _ if is_first => {}
            Flavour::FilePos => return Err(self.expected(self.at, &"the end of the position")),
            _ => self.expect(b',', "a comma or the end of the position")?,
        }
        if flavour == Flavour::FilePos {
            return Ok(true);
        }
        self.skip_escaped_line_break();
        if flavour == Flavour::MariaDb {
            return Ok(true);
        }
        // MySQL and Vitess both skip spare commas.
        while self.take(b',') {}
        Ok(!self.at_end())
    }

    /// MySQL puts a line break after each comma, which logs and the client's batch mode escape.
    fn skip_escaped_line_break(&mut self) {
        if self.rest().starts_with(r"\n") {
            self.at += r"\n".len();
        }
    }

    fn mysql_entry(&mut self) -> Result<Entry> {
        let uuid = match self.tagged_uuid.take() {
            Some(uuid) => uuid,
            None => self.uuid_and_colon()?,
        };
        let tag = if self.at_tag() { Some(self.tag_and_colon()?) } else { None };
        let mut intervals = Vec::from([self.interval()?]);
        while self.take(b':') {
            if self.at_tag() {
                self.tagged_uuid = Some(uuid);
                break;
            }
            intervals.push(self.interval()?);
        }
        Ok(Entry::MySql56 { uuid: uuid.to_ascii_lowercase(), tag, intervals })
    }

    fn uuid_and_colon(&mut self) -> Result<&'a str> {
        let start = self.at;
        self.at += uuid_prefix_len(self.rest().as_bytes());
        let uuid = &self.text[start..self.at];
        if uuid.len() < UUID_SHAPE.len() {
            return Err(self.expected(start, &"a UUID of 8-4-4-4-12 hex digits"));
        }
        self.expect(b':', "a colon after the UUID")?;
        Ok(uuid)
    }

    fn at_tag(&mut self) -> bool {
        self.peek().is_some_and(starts_tag)
    }

    fn tag_and_colon(&mut self) -> Result<String> {
        let start = self.at;
        let tag = self.take_while(continues_tag);
        if tag.len() > MAX_TAG_LEN {
            let expected = format_args!("a tag of at most {MAX_TAG_LEN} characters");
            return Err(self.error(ErrorCode::Corrupt, start, &expected));
        }
        self.expect(b':', "a colon and an interval after the tag")?;
        Ok(tag.to_ascii_lowercase())
    }

    /// MySQL and Vitess ignore an interval that runs backwards. We refuse it, because no server
    /// writes one, and cutting `1000-2000` short does.
    fn interval(&mut self) -> Result<RangeInclusive<u64>> {
        let first = self.number("a transaction number", 1..=MAX_TRANSACTION)?;
        if !self.take(b'-') {
            return Ok(first..=first);
        }
        Ok(first..=self.number("the end of the interval", first..=MAX_TRANSACTION)?)
    }

    fn mariadb_entry(&mut self) -> Result<Entry> {
        let domain = self.number("a domain id", 0..=u32::MAX.into())? as u32;
        self.expect(b'-', "a dash and a server id")?;
        let server = self.number("a server id", 0..=u32::MAX.into())? as u32;
        self.expect(b'-', "a dash and a sequence number")?;
        let sequence = self.number("a sequence number", 0..=u64::MAX)?;
        Ok(Entry::MariaDb { domain, server, sequence })
    }

    fn file_entry(&mut self) -> Result<Entry> {
        let file = self.take_while(fits_file_name);
        if file.is_empty() {
            return Err(self.expected(self.at, &"the name of a binary log file"));
        }
        self.expect(b':', "a colon and an offset after the file name")?;
        Ok(Entry::FilePos { file: file.into(), offset: self.number("an offset", 0..=u64::MAX)? })
    }

    fn number(&mut self, name: &str, range: RangeInclusive<u64>) -> Result<u64> {
        self.skip_blanks();
        let start = self.at;
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        digits.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            let expected = format_args!("{name} from {} to {}", range.start(), range.end());
            match digits {
                "" => self.expected(start, &expected),
                _ => self.error(ErrorCode::Corrupt, start, &expected),
            }
        })
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip_blanks(&mut self) {
        self.at = self.text.len() - self.rest().trim_start().len();
    }

    /// The next byte that is not blank.
    fn peek(&mut self) -> Option<u8> {
        self.skip_blanks();
        self.rest().bytes().next()
    }

    fn at_end(&mut self) -> bool {
        self.peek().is_none()
    }

    fn take(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// `wanted` must treat all bytes outside ASCII alike, so that no character is split.
    fn take_while(&mut self, wanted: fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let len = rest.bytes().take_while(|&byte| wanted(byte)).count();
        self.at += len;
        &rest[..len]
    }

    fn expect(&mut self, byte: u8, what: &str) -> Result<()> {
        if self.take(byte) { Ok(()) } else { Err(self.expected(self.at, &what)) }
    }

    /// The error for an incomplete item at `start`: `TRUNCATED` if the text ended, else `CORRUPT`.
    fn expected(&self, start: usize, what: &dyn fmt::Display) -> Error {
        let ran_out = self.rest().trim_start().is_empty();
        self.error(if ran_out { ErrorCode::Truncated } else { ErrorCode::Corrupt }, start, what)
    }

    fn error(&self, code: ErrorCode, start: usize, what: &dyn fmt::Display) -> Error {
        let found = self.text[start..].trim_end().as_bytes();
        let excerpt = found[..found.len().min(EXCERPT_LEN)].escape_ascii();
        let more = if found.len() > EXCERPT_LEN { "..." } else { "" };
        match found {
            [] => Error::new(code, format_args!("expected {what}, found the end of the text")),
            _ => Error::new(code, format_args!("expected {what}, found \"{excerpt}\"{more}")),
        }
        .at(start as u64)
    }
}
