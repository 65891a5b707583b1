//! Finds a server's exception in a plain or decompressed reply.
//!
//! Once rows have gone out the status cannot change, so the server appends one of these:
//!
//! ```text
//! bare     <message>\n
//! marked   __exception__\r\n<message>\n                                         from 24.11
//! tagged   \r\n__exception__\r\n<tag>\r\n<message>\n<length> <tag>\r\n__exception__\r\n   25.11
//! ```
//!
//! Servers with `http_write_exception_in_output_format` put it in the JSON or XML instead. Only the
//! tag, which is random and announced in a header, tells an exception from rows for certain.

use alloc::string::String;

use super::text::{leading_number, line_start, positions, printable, unescape_json, unescape_xml};

/// How far from the end of a reply an exception may start.
pub(super) const MAX_LEN: usize = 256 << 10;
pub(super) const CODE: &[u8] = b"Code: ";
pub(super) const MARKER: &[u8] = b"__exception__\r\n";
pub(super) const TAGGED_MARKER: &[u8] = b"\r\n__exception__\r\n";
/// What comes before [`CODE`] when the exception is not ClickHouse's own.
pub(super) const FOREIGN_TYPES: [&[u8]; 2] = [b"std::exception. ", b"Poco::Exception. "];
/// What an output format writes before and after the message.
pub(super) const WRAPPERS: [(&[u8], &[u8]); 4] = [
    (b"{\"exception\": \"", b"\"}\n"),
    (b"[\"", b"\"]\n"),
    (b"\t\"exception\": \"", b"\"\n}\n"),
    (b"\t<exception>", b"</exception>\n</result>\n"),
];
const AFTER_CODE: [&[u8]; 5] =
    [b". DB::", b". Coordination::", b", e.displayText()", b", e.code()", b", type: "];

/// An error that the server wrote into a reply. It runs to the end of the reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exception {
    /// The server's number for it. Only a marked exception that was cut short has none.
    pub code: Option<u32>,
    /// The server's text, without markers or control characters.
    pub message: String,
    /// Where it starts, markers included. What comes before is rows.
    pub start: usize,
}

impl Exception {
    /// The exception that `reply` is or ends with, when its status and headers are not known.
    pub fn find(reply: &[u8]) -> Option<Self> {
        let is_whole = code_at(reply, 0).is_some() && has_closing_words(reply);
        if is_whole { Some(Self::new(0, reply)) } else { Self::untagged(reply, false) }
    }

    /// The exception in a reply that is known to be an error.
    pub(super) fn expected(reply: &[u8]) -> Option<Self> {
        Self::marked(reply).or_else(|| Self::wrapped(reply)).or_else(|| {
            let at = starts(reply).next()?;
            // A proxy's page that merely quotes a code says nothing certain about this request.
            (!reply.trim_ascii_start().starts_with(b"<")).then(|| Self::bare_at(reply, at))
        })
    }

    /// The exception that carries `tag`, even if it was cut short.
    pub(super) fn tagged(reply: &[u8], tag: &[u8]) -> Option<Self> {
        in_tail(reply, |tail| {
            positions(tail, TAGGED_MARKER).find_map(|start| {
                let rest = tail[start + TAGGED_MARKER.len()..].strip_prefix(tag)?;
                Some(Self::new(start, without_footer(rest)))
            })
        })
    }

    /// The exception that ends the reply of a server that announced no tag.
    pub(super) fn untagged(reply: &[u8], tab_separated: bool) -> Option<Self> {
        in_tail(reply, |tail| {
            let bare = || Self::bare(tail, tab_separated);
            Self::marked(tail).or_else(|| Self::wrapped(tail)).or_else(bare)
        })
    }

    fn marked(reply: &[u8]) -> Option<Self> {
        let inside = reply.strip_suffix(TAGGED_MARKER);
        let start = positions(inside.unwrap_or(reply), MARKER).next_back()?;
        let rest = &reply[start + MARKER.len()..];
        let first_line_len = memchr::memchr(b'\n', rest)? + 1;
        if inside.is_some() {
            // The header with the tag was lost on the way, but the footer repeats it.
            let tag = rest[..first_line_len].trim_ascii();
            let start = reply[..start].strip_suffix(b"\r\n")?.len();
            let message = without_footer(&rest[first_line_len..]);
            return inside?.ends_with(tag).then(|| Self::new(start, message));
        }
        let is_final = first_line_len == rest.len() || has_closing_words(rest);
        (is_final && starts(&rest[..first_line_len]).next().is_some())
            .then(|| Self::new(start, rest))
    }

    fn wrapped(reply: &[u8]) -> Option<Self> {
        WRAPPERS.iter().find_map(|(before, after)| {
            let inside = reply.strip_suffix(*after)?;
            // XML leaves the line breaks of a message as they are.
            let start =
                positions(inside, before).rfind(|&at| at == 0 || inside[at - 1] == b'\n')?;
            let message = &inside[start + before.len()..];
            (with_type(message, starts(message).next()?) == 0).then_some(())?;
            let is_json = before.ends_with(b"\"");
            let message = if is_json { unescape_json(message)? } else { unescape_xml(message) };
            Some(Self::new(start, &message))
        })
    }

    fn bare(reply: &[u8], tab_separated: bool) -> Option<Self> {
        let last = starts(reply).next_back()?;
        let line = line_start(reply, last);
        // A message may quote another one.
        let found = Self::bare_at(reply, line + starts(&reply[line..]).next()?);
        let is_final_line = line == line_start(reply, reply.len() - 1);
        let is_field = tab_separated && reply[..found.start].ends_with(b"\t");
        // Binary formats and JSON stop in mid-line, and a message may hold line breaks. Then it
        // takes the server's closing words to tell an exception from a row that quotes one.
        let is_closed = (has_closing_words(reply) || has_stack_trace(&reply[last..])) && !is_field;
        (is_final_line && found.start == line || is_closed).then_some(found)
    }

    fn bare_at(reply: &[u8], code_at: usize) -> Self {
        let start = with_type(reply, code_at);
        Self::new(start, &reply[start..])
    }

    fn new(start: usize, message: &[u8]) -> Self {
        let code = positions(message, CODE).find_map(|at| number_at(message, at));
        Self { code: code.map(|(code, _)| code), message: printable(message), start }
    }
}

fn in_tail(reply: &[u8], find: impl FnOnce(&[u8]) -> Option<Exception>) -> Option<Exception> {
    let skipped = reply.len().saturating_sub(MAX_LEN);
    find(&reply[skipped..]).map(|found| Exception { start: skipped + found.start, ..found })
}

/// Every place where a message's `Code: N` stands.
fn starts(reply: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    positions(reply, CODE).filter(|&at| code_at(reply, at).is_some())
}

fn code_at(reply: &[u8], at: usize) -> Option<u32> {
    let (code, rest) = number_at(reply, at)?;
    AFTER_CODE.iter().any(|words| rest.starts_with(words)).then_some(code)
}

fn number_at(reply: &[u8], at: usize) -> Option<(u32, &[u8])> {
    leading_number(reply[at..].strip_prefix(CODE)?)
}

/// The start of the message whose code is at `at`.
fn with_type(reply: &[u8], at: usize) -> usize {
    let name = FOREIGN_TYPES.iter().find(|name| reply[..at].ends_with(name));
    at - name.map_or(0, |name| name.len())
}

/// Whether the final line ends as the server ends its messages.
fn has_closing_words(reply: &[u8]) -> bool {
    let Some(text) = reply.strip_suffix(b"\n") else { return false };
    let line = &text[line_start(text, text.len())..];
    let has = |words| positions(line, words).next().is_some();
    match line.last() {
        Some(b')') => has(b"(version ") || starts(line).next().is_some(),
        Some(last) => last.is_ascii_alphabetic() && has(b", e.what() = "),
        None => false,
    }
}

/// Whether nothing but numbered frames follows a message, as under `stacktrace=1` in version 18.
fn has_stack_trace(message: &[u8]) -> bool {
    const HEADING: &[u8] = b", Stack trace:\n";
    let is_frame = |line| matches!(leading_number(line), Some((_, [b'.', b' ', ..])));
    positions(message, HEADING).next().is_some_and(|at| {
        let mut lines = message[at + HEADING.len()..].split(|&byte| byte == b'\n');
        lines.all(|line| line.is_empty() || is_frame(line))
    })
}

/// Drops `<length> <tag>` and the closing marker, if they arrived.
fn without_footer(message: &[u8]) -> &[u8] {
    match message.strip_suffix(TAGGED_MARKER) {
        Some(inside) => &inside[..line_start(inside, inside.len())],
        None => message,
    }
}
