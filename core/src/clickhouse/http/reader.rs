//! Reads one reply into rows and an outcome.

use alloc::format;
use alloc::vec::Vec;

use super::Kind;
use super::blocks::Blocks;
use super::exception::{self, Exception};
use super::failure::Failure;
use super::head::Head;
use super::holdback::certain_rows;
use super::text::excerpt;
use crate::clickhouse::block::layout::Header;
use crate::{Error, ErrorCode, Result, buffer};

/// The most that is read of a reply that holds no rows.
const MAX_MESSAGE_LEN: usize = 4 << 20;
const PAGE_OPENINGS: [&[u8]; 2] = [b"<!doctype html", b"<html"];

type Outcome = core::result::Result<(), Failure>;

#[derive(Debug)]
pub(super) struct Reader {
    pub head: Head,
    kind: Kind,
    max_output: usize,
    /// Present if blocks were asked for.
    blocks: Option<Blocks>,
    /// The content so far, less some of what has been delivered, but never the last byte of that.
    content: Vec<u8>,
    delivered: usize,
    pub has_delivered: bool,
    /// Why decoding stopped.
    fault: Option<Error>,
    /// How the transport ended, once it has.
    ending: Option<Outcome>,
    pub outcome: Option<Outcome>,
}

impl Reader {
    pub fn new(head: Head, kind: Kind, is_compressed: bool, max_output: usize) -> Self {
        let has_rows = head.announces_result() && matches!(kind, Kind::Query | Kind::Stream);
        Self {
            head,
            kind,
            max_output: if has_rows { max_output } else { MAX_MESSAGE_LEN },
            blocks: is_compressed.then(Blocks::default),
            content: Vec::new(),
            delivered: 0,
            has_delivered: false,
            fault: None,
            ending: None,
            outcome: None,
        }
    }

    /// Whether more of the reply could change the outcome.
    pub fn wants_more(&self) -> bool {
        // What is no block may be a message, which is worth waiting for.
        let has_room = self.undecoded().len() < exception::MAX_LEN;
        self.ending.is_none()
            && self.fault.as_ref().is_none_or(|fault| may_be_text(fault) && has_room)
    }

    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        match &mut self.blocks {
            Some(blocks) => blocks.feed(chunk),
            None => {
                self.drop_delivered();
                buffer::extend(&mut self.content, chunk)
            }
        }
    }

    pub fn end(&mut self, ending: Outcome) {
        self.ending.get_or_insert(ending);
    }

    /// The next rows, or none if more input is needed or the outcome is known.
    pub fn read(&mut self) -> &[u8] {
        let len = self.advance();
        self.has_delivered |= len > 0;
        self.delivered += len;
        &self.content[self.delivered - len..self.delivered]
    }

    /// Decodes until there are rows to deliver, and returns their length.
    fn advance(&mut self) -> usize {
        if self.outcome.is_some() {
            return 0;
        }
        loop {
            if self.is_streaming() {
                match certain_rows(self.pending(), self.head.tag.is_some()) {
                    0 => {}
                    len => return len,
                }
            }
            match self.decode_next() {
                Ok(true) => {}
                Ok(false) => break,
                Err(fault) => self.fault = Some(fault),
            }
        }
        let Some(ending) = self.ending.clone() else { return 0 };
        let (len, outcome) = self.conclude(ending);
        self.outcome = Some(outcome);
        len
    }

    fn decode_next(&mut self) -> Result<bool> {
        if self.fault.is_some() {
            return Ok(false);
        }
        let (found, max_output) = (self.content.len(), self.max_output);
        // A stream of rows keeps only what may be an exception.
        let is_kept = self.kind != Kind::Stream || !self.head.announces_result() || self.is_page();
        if is_kept && found > max_output {
            let found = format_args!("the reply has at least {found} bytes");
            return Err(Error::over_limit(found, "max_output", max_output));
        }
        self.drop_delivered();
        match &mut self.blocks {
            Some(blocks) => blocks.decode_next(&mut self.content, max_output),
            None => Ok(false),
        }
    }

    /// The length of the last rows, and the outcome.
    fn conclude(&mut self, ending: Outcome) -> (usize, Outcome) {
        let unread = self.fault.clone().or_else(|| self.blocks.as_ref()?.finish().err());
        if !self.head.announces_result() {
            return (0, Err(self.refusal()));
        }
        let is_whole = ending.is_ok() && unread.is_none();
        if let Some(found) = self.late_exception(is_whole) {
            let rows = if self.kind == Kind::Stream { found.start } else { 0 };
            let message = match found.message.as_str() {
                "" => "the server began to report an error, but the reply ends there",
                message => message,
            };
            return (rows, Err(Failure::exception(found.code, message)));
        }
        let has_content = !self.has_delivered && !self.pending().is_empty();
        let failure = match (unread, ending) {
            (Some(fault), _) if may_be_text(&fault) && fault.offset() == Some(0) => self.refusal(),
            _ if self.is_page() || self.kind == Kind::Insert && has_content => self.refusal(),
            (Some(fault), Err(failure)) if fault.code() == ErrorCode::Truncated => failure,
            (Some(fault), _) => Failure::unreadable(fault),
            (None, Err(failure)) => failure,
            (None, Ok(())) => return (self.pending().len(), Ok(())),
        };
        (0, Err(failure))
    }

    /// The failure that a reply without a result stands for.
    fn refusal(&self) -> Failure {
        let text = if self.pending().is_empty() { self.undecoded() } else { self.pending() };
        match (Exception::expected(text), self.head.exception_code) {
            (Some(found), code) => Failure::exception(code.or(found.code), &found.message),
            (None, Some(code)) => {
                let message = format!("Code: {code}. {}", excerpt(text));
                Failure::exception(Some(code), message.trim_ascii())
            }
            (None, None) => Failure::foreign(&self.head, text),
        }
    }

    /// The exception that came under status 200. Its start counts from the pending content.
    fn late_exception(&self, is_whole: bool) -> Option<Exception> {
        // The server held the result back until it knew the status, so rows are only rows.
        let trusts_status = self.kind == Kind::Query && is_whole;
        let find = |text| match &self.head.tag {
            Some(tag) => Exception::tagged(text, tag.as_bytes()),
            None if trusts_status => None,
            None => Exception::untagged(text, self.head.is_tab_separated),
        };
        // A server whose compressor has failed writes the exception after the blocks.
        let is_text = Header::parse(self.undecoded()).is_err();
        let after_blocks = find(self.undecoded()).filter(|_| is_text);
        let after_blocks =
            after_blocks.map(|found| Exception { start: self.pending().len(), ..found });
        // The byte before tells whether the pending content starts a line or a field.
        let before = self.delivered.min(1);
        let in_content = find(&self.content[self.delivered - before..])
            .map(|found| Exception { start: found.start.saturating_sub(before), ..found });
        after_blocks.or(in_content)
    }

    fn is_streaming(&self) -> bool {
        self.kind == Kind::Stream && self.head.announces_result() && self.page_opening().is_none()
    }

    fn is_page(&self) -> bool {
        self.page_opening().is_some_and(|opening| self.content.len() >= opening.len())
    }

    /// The opening of an HTML page that a reply of unknown origin starts with, so far.
    fn page_opening(&self) -> Option<&'static [u8]> {
        let is_known = self.head.names_clickhouse || self.blocks.is_some() || self.has_delivered;
        PAGE_OPENINGS.into_iter().find(|opening| {
            !is_known && opening.iter().zip(&self.content).all(|(a, b)| a.eq_ignore_ascii_case(b))
        })
    }

    fn pending(&self) -> &[u8] {
        &self.content[self.delivered..]
    }

    fn undecoded(&self) -> &[u8] {
        self.blocks.as_ref().map_or(&[], Blocks::rest)
    }

    /// Waiting for half keeps the moves linear while much is held back.
    fn drop_delivered(&mut self) {
        if self.delivered > 1 && self.delivered >= self.content.len() / 2 {
            self.content.drain(..self.delivered - 1);
            self.delivered = 1;
        }
    }
}

/// Text has no byte that is a method where a block has one.
fn may_be_text(fault: &Error) -> bool {
    fault.code() == ErrorCode::UnsupportedMethod
}
