//! Decodes one reply into rows and an outcome.
//!
//! The status does not settle the outcome: an exception can follow rows under status 200, and rows
//! can precede the exception under status 500. Nor is the body always the blocks that were asked
//! for: a log-in error, a proxy's page and some exceptions come as plain text. So the decoder keeps
//! both the content and the bytes that it could not decode, and judges them once the reply ends.

use alloc::format;
use alloc::vec::Vec;
use core::slice;

use super::exception::{self, CONTEXT_LEN, Exception, Wrapper};
use super::failure::Failure;
use super::head::Head;
use super::holdback::{MAX_MESSAGE_LEN, certain_rows};
use super::statement::Kind;
use crate::clickhouse::block::codec::Codec;
use crate::clickhouse::block::layout::{COMPRESSED_SIZE_AT, HEADER_LEN, Header, METHOD_AT};
use crate::clickhouse::{DecompressOptions, Decompressor};
use crate::{DEFAULT_MAX_OUTPUT, Error, ErrorCode, Result, buffer};

const PAGE_OPENINGS: [&[u8]; 2] = [b"<!doctype html", b"<html"];

pub(super) type Outcome = core::result::Result<(), Failure>;

/// What the request asked for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Expected {
    pub kind: Kind,
    pub is_compressed: bool,
    /// Whether `http_write_exception_in_output_format` may be on.
    pub may_have_error_as_row: bool,
    pub max_output: usize,
}

#[derive(Debug)]
pub(super) struct ReplyDecoder {
    pub head: Head,
    expected: Expected,
    /// Present if blocks were asked for.
    blocks: Option<Decompressor>,
    /// The content so far. Delivered bytes are dropped from its front, all but the last few.
    content: Vec<u8>,
    delivered: usize,
    has_dropped: bool,
    pub has_delivered: bool,
    /// Why decoding stopped.
    fault: Option<Error>,
    /// How the connection ended, once it has.
    ending: Option<Outcome>,
    pub outcome: Option<Outcome>,
}

impl ReplyDecoder {
    pub fn new(head: Head, expected: Expected) -> Result<Self> {
        // The caller's limit is on results, and must not hide an error.
        let max_output =
            if head.announces_result() { expected.max_output } else { DEFAULT_MAX_OUTPUT };
        let options = DecompressOptions { max_output, threads: Some(1) };
        Ok(Self {
            head,
            expected,
            blocks: expected.is_compressed.then(|| Decompressor::new(&options)).transpose()?,
            content: Vec::new(),
            delivered: 0,
            has_dropped: false,
            has_delivered: false,
            fault: None,
            ending: None,
            outcome: None,
        })
    }

    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        match &mut self.blocks {
            Some(blocks) => blocks.push_input(chunk),
            None => {
                self.drop_delivered();
                buffer::extend(&mut self.content, chunk)
            }
        }
    }

    pub fn end(&mut self, ending: Outcome) {
        self.ending.get_or_insert(ending);
    }

    /// Whether it takes no more input.
    pub fn has_ended(&self) -> bool {
        self.ending.is_some() || self.outcome.is_some()
    }

    /// Whether the reply was read to its proper end.
    pub fn is_complete(&self) -> bool {
        matches!(self.ending, Some(Ok(())))
    }

    /// Decodes until rows can be delivered, and returns their length for [`Self::take_rows`].
    /// 0 means that more input is needed, unless the outcome is known.
    pub fn decode(&mut self) -> usize {
        if self.outcome.is_some() {
            return 0;
        }
        loop {
            // Without the server's headers, only the first line shows the format.
            if !self.head.names_clickhouse && !self.has_dropped {
                self.head.has_progress_lines = exception::is_line_with_progress(&self.content);
            }
            if self.is_streaming() {
                let tag = self.head.tag.as_ref().map(|tag| tag.as_bytes());
                let starts_line = matches!(self.content[..self.delivered], [] | [.., b'\n']);
                if let len @ 1.. = certain_rows(self.pending(), starts_line, tag, self.wrappers()) {
                    return len;
                }
            }
            match self.decode_blocks() {
                Ok(true) => {}
                Ok(false) => break,
                Err(fault) => self.fault = Some(fault),
            }
        }
        if self.ending.is_none() && self.wants_more() {
            return 0;
        }
        let (len, outcome) = self.conclude();
        self.outcome = Some(outcome);
        len
    }

    pub fn take_rows(&mut self, len: usize) -> &[u8] {
        self.has_delivered |= len > 0;
        self.delivered += len;
        &self.content[self.delivered - len..self.delivered]
    }

    /// Whether more of the reply could change the outcome.
    fn wants_more(&self) -> bool {
        // Bytes that are not a block may be a message, which is worth reading to its end.
        let has_room = self.undecoded().len() < MAX_MESSAGE_LEN;
        self.fault.as_ref().is_none_or(|fault| self.may_be_text(fault) && has_room)
    }

    /// Returns whether the content has grown.
    fn decode_blocks(&mut self) -> Result<bool> {
        if self.fault.is_some() {
            return Ok(false);
        }
        self.limit_content()?;
        self.drop_delivered();
        match &mut self.blocks {
            Some(blocks) => Ok(blocks.read_into(&mut self.content)? > 0),
            None => Ok(false),
        }
    }

    fn limit_content(&mut self) -> Result<()> {
        let len = self.pending().len();
        if self.head.exception_code.is_some() {
            // Any amount of rows may come before the message, and they are of no use.
            if len > 2 * MAX_MESSAGE_LEN {
                self.content.drain(..len - MAX_MESSAGE_LEN);
            }
            return Ok(());
        }
        let has_rows = self.head.announces_result() && self.expected.kind != Kind::Insert;
        let limit = match self.expected.kind {
            // A stream keeps only what may be an exception.
            _ if self.is_streaming() => return Ok(()),
            Kind::Query if has_rows => self.expected.max_output,
            _ => MAX_MESSAGE_LEN,
        };
        if len > limit {
            let found = format_args!("the reply has at least {len} bytes");
            return Err(Error::over_limit(found, "max_output", limit));
        }
        Ok(())
    }

    /// The length of the last rows, and the outcome.
    fn conclude(&mut self) -> (usize, Outcome) {
        if !self.head.announces_result() {
            return (0, Err(self.failure_without_result()));
        }
        let fault = self.fault.clone().or_else(|| self.blocks.as_mut()?.finish().err());
        if let Some(found) = self.late_exception(self.is_complete() && fault.is_none()) {
            let rows_len = if self.expected.kind == Kind::Stream { found.start } else { 0 };
            let message = match found.message.as_str() {
                "" => "the server began to report an error, but the reply ends there",
                message => message,
            };
            return (rows_len, Err(Failure::exception(&self.head, found.code, message)));
        }
        let is_unasked_for = self.expected.kind == Kind::Insert
            && !self.head.has_packets
            && !self.pending().is_empty();
        let failure = match (fault, self.ending.clone()) {
            (Some(fault), _) if self.is_plain_instead_of_blocks(&fault) => self.plain_failure(),
            _ if self.is_page() || is_unasked_for => self.failure_without_result(),
            (Some(fault), Some(Err(lost))) if fault.code() == ErrorCode::Truncated => lost,
            (Some(fault), _) => Failure::unreadable(fault),
            (None, Some(Err(lost))) => lost,
            (None, _) if self.expected.kind == Kind::Insert => return (0, Ok(())),
            (None, _) => return (self.pending().len(), Ok(())),
        };
        (0, Err(failure))
    }

    fn is_plain_instead_of_blocks(&self, fault: &Error) -> bool {
        let body = self.undecoded();
        // A body that is shorter than a block's header fails as truncated, whatever it holds.
        let codec = body.get(METHOD_AT).and_then(|&byte| Codec::from_byte(byte));
        let has_method = codec.is_some_and(Codec::is_general);
        let is_short_text = body.len() < HEADER_LEN && !has_method && self.is_complete();
        fault.offset() == Some(0) && (self.may_be_text(fault) || is_short_text)
    }

    /// Text read as a block usually has an unknown method, since no ASCII letter or digit is one.
    /// Part of another character can be, but then the sizes give it away: below 144 MiB, a size has
    /// a byte that is lower than any in text.
    fn may_be_text(&self, fault: &Error) -> bool {
        let sizes = self.undecoded().get(COMPRESSED_SIZE_AT..HEADER_LEN);
        fault.code() == ErrorCode::UnsupportedMethod
            || sizes.is_some_and(|sizes| sizes.iter().all(|&byte| byte >= b'\t'))
    }

    fn plain_failure(&self) -> Failure {
        let body = self.undecoded();
        let is_page = !self.head.names_clickhouse && body.trim_ascii_start().starts_with(b"<");
        match Exception::find(body) {
            Some(found) => Failure::exception(&self.head, found.code, &found.message),
            None if is_page => Failure::foreign(&self.head, body),
            None => Failure::not_compressed(),
        }
    }

    /// The failure of a reply that is an error or a proxy's page. The message never quotes rows.
    fn failure_without_result(&self) -> Failure {
        let code = self.head.exception_code;
        let texts = [self.text_after_blocks(), self.pending()];
        match (texts.into_iter().find_map(|text| Exception::announced(text, code)), code) {
            (Some(found), _) => Failure::exception(&self.head, code.or(found.code), &found.message),
            (None, Some(code)) => {
                Failure::exception(&self.head, Some(code), &format!("Code: {code}."))
            }
            // Only ClickHouse writes blocks, so their content is rows and not a proxy's words.
            (None, None) if self.blocks.is_some() => Failure::foreign(&self.head, texts[0]),
            (None, None) => Failure::foreign(&self.head, self.pending()),
        }
    }

    /// The exception that came under status 200. Its start counts from the pending content.
    fn late_exception(&self, is_whole: bool) -> Option<Exception> {
        // The server held the result back until it knew the status, so rows are only rows.
        let trusts_status = self.expected.kind == Kind::Query && is_whole;
        let find = |text| match &self.head.tag {
            // A proxy may have dropped `wait_end_of_query`, so a form that no row has still counts.
            Some(tag) => Exception::tagged(text, tag.as_bytes()).or_else(|| {
                let mut wrappers = self.wrappers().iter();
                wrappers.find_map(|wrapper| {
                    let may_count = !(trusts_status && wrapper.is_like_a_row());
                    may_count.then(|| Exception::wrapped(text, slice::from_ref(wrapper)))?
                })
            }),
            None if trusts_status => None,
            None => Exception::untagged(text, self.wrappers(), !self.head.is_other_than_tsv),
        };
        let after_blocks = find(self.text_after_blocks())
            .map(|found| Exception { start: self.pending().len(), ..found });
        // The bytes before tell whether the pending content starts a line or a field.
        let before = self.delivered.min(CONTEXT_LEN);
        after_blocks.or_else(|| {
            let found = find(&self.content[self.delivered - before..])?;
            Some(Exception { start: found.start.checked_sub(before)?, ..found })
        })
    }

    /// What follows the last block, unless it is a damaged or unfinished block. A server whose
    /// compressor has failed writes its exception there.
    fn text_after_blocks(&self) -> &[u8] {
        if Header::parse(self.undecoded()).is_err() { self.undecoded() } else { &[] }
    }

    /// The wrappers in which this reply's format could hold an exception.
    fn wrappers(&self) -> &'static [Wrapper] {
        match self.head {
            Head { has_packets: true, .. } => exception::IN_PACKET,
            Head { has_progress_lines: true, .. } => exception::AMONG_PROGRESS,
            Head { is_other_than_json_or_xml: true, .. } => &[],
            Head { names_clickhouse: false, .. } => exception::WRAPPERS,
            _ if self.expected.may_have_error_as_row || self.head.tag.is_none() => {
                exception::IN_FORMAT
            }
            // A proxy may have dropped the setting that turns these off.
            _ => exception::IN_FORMAT_UNLIKE_ROWS,
        }
    }

    fn is_streaming(&self) -> bool {
        self.expected.kind == Kind::Stream
            && self.head.announces_result()
            && self.page_opening().is_none()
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

    /// The content that has been delivered and is still kept.
    pub fn delivered(&self) -> &[u8] {
        &self.content[..self.delivered]
    }

    /// The content that has not been delivered.
    pub fn pending(&self) -> &[u8] {
        &self.content[self.delivered..]
    }

    fn undecoded(&self) -> &[u8] {
        self.blocks.as_ref().map_or(&[], Decompressor::undecoded)
    }

    /// Waits until half of the content can go, so that the bytes moved stay linear in the input.
    fn drop_delivered(&mut self) {
        if self.delivered > CONTEXT_LEN && self.delivered >= self.content.len() / 2 {
            self.content.drain(..self.delivered - CONTEXT_LEN);
            self.delivered = CONTEXT_LEN;
            self.has_dropped = true;
        }
    }
}
