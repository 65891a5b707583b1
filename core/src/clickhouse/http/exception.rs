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
//! Only the tag, which is random and announced in a header, tells an exception from rows for
//! certain. But under some settings even a server that announced a tag wraps the message in the
//! output format and ends the reply cleanly. [`WRAPPERS`] lists those forms.

use alloc::string::String;

use super::text::{leading_number, line_start, positions, printable, unescape_json, unescape_xml};

/// How many bytes before an exception are needed to tell it from a row.
pub(super) const CONTEXT_LEN: usize = 16;
pub(super) const CODE: &[u8] = b"Code: ";
pub(super) const MARKER: &[u8] = b"__exception__\r\n";
pub(super) const TAGGED_MARKER: &[u8] = b"\r\n__exception__\r\n";
/// What comes before [`CODE`] when the exception is not ClickHouse's own.
pub(super) const FOREIGN_TYPES: [&[u8]; 2] = [b"std::exception. ", b"Poco::Exception. "];

/// What an output format writes around a message. It starts a line, and ends the reply.
#[derive(Debug)]
pub(super) struct Wrapper {
    pub before: &'static [u8],
    after: &'static [u8],
}

impl Wrapper {
    pub fn is_xml(&self) -> bool {
        !self.before.ends_with(b"\"")
    }

    /// Whether the wrapped message is also a valid row of JSONCompactEachRow.
    pub fn is_like_a_row(&self) -> bool {
        self.before.starts_with(b"[")
    }
}

pub(super) const WRAPPERS: &[Wrapper] = &[
    Wrapper { before: b"[\"", after: b"\"]\n" },
    Wrapper { before: b"{\"exception\": \"", after: b"\"}\n" },
    Wrapper { before: b"\t\"exception\": \"", after: b"\"\n}\n" },
    Wrapper { before: b"\t<exception>", after: b"</exception>\n</result>\n" },
    Wrapper { before: b"{\"packet\":\"exception\",\"exception\":\"", after: b"\"}\n" },
    Wrapper { before: b"event: exception\ndata: {\"exception\":\"", after: b"\"}\n\n" },
];
/// The forms of `http_write_exception_in_output_format`, which `compatibility` below 25.11 turns on.
pub(super) const IN_FORMAT: &[Wrapper] = WRAPPERS.split_at(4).0;
/// The same less the first, which is also a valid row of JSONCompactEachRow.
pub(super) const IN_FORMAT_UNLIKE_ROWS: &[Wrapper] = IN_FORMAT.split_at(1).1;
/// The form of JSONEachRowWithProgress and its like. In JSONEachRow it would be a valid row.
pub(super) const AMONG_PROGRESS: &[Wrapper] =
    &[Wrapper { before: b"{\"exception\":\"", after: b"\"}\n" }];
/// The forms of `framing_output_format`.
pub(super) const IN_PACKET: &[Wrapper] = WRAPPERS.split_at(4).1;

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
    /// The exception that `reply` is or ends with, when its status and headers are not known. The
    /// exception may have any length and any form.
    pub fn find(reply: &[u8]) -> Option<Self> {
        let is_whole = code_at(reply, 0).is_some() && has_closing_words(reply);
        if is_whole {
            return Some(Self::new(0, reply));
        }
        let follows_progress = |found: &Self| {
            is_line_with_progress(&reply[line_start(reply, found.start.saturating_sub(1))..])
        };
        Self::wrapped(reply, AMONG_PROGRESS)
            .filter(follows_progress)
            .or_else(|| Self::untagged(reply, WRAPPERS, true))
    }

    /// Whether `tail` ends as an exception can. If [`find`](Self::find) sees none in such a tail,
    /// the exception may have started earlier.
    pub fn may_end(tail: &[u8]) -> bool {
        let ends_message = |text: &[u8]| {
            let last_words = &text[text.len().saturating_sub(64)..];
            [b"(version ".as_slice(), b", e.what() = "]
                .iter()
                .any(|words| positions(last_words, words).next().is_some())
        };
        let mut unwrapped = WRAPPERS.iter().filter_map(|wrapper| tail.strip_suffix(wrapper.after));
        tail.ends_with(TAGGED_MARKER) || ends_message(tail) || unwrapped.any(ends_message)
    }

    /// The exception in a reply whose head says that it is an error, and perhaps gives the `code`.
    /// The rows that the server had buffered come first.
    pub(crate) fn announced(reply: &[u8], code: Option<u32>) -> Option<Self> {
        let wrapped =
            || [WRAPPERS, AMONG_PROGRESS].iter().find_map(|all| Self::wrapped(reply, all));
        Self::marked(reply).or_else(wrapped).or_else(|| match code {
            Some(code) => Self::last_with_code(reply, code),
            // A proxy's page that merely quotes a code says nothing certain about this request.
            None if reply.trim_ascii_start().starts_with(b"<") => None,
            None => Some(Self::bare_at(reply, starts(reply).next()?)),
        })
    }

    /// The exception that carries `tag`, even if it was cut short.
    pub(crate) fn tagged(reply: &[u8], tag: &[u8]) -> Option<Self> {
        positions(reply, TAGGED_MARKER).find_map(|start| {
            let rest = reply[start + TAGGED_MARKER.len()..].strip_prefix(tag)?;
            Some(Self::new(start, without_footer(rest)))
        })
    }

    /// The exception that ends the reply of a server that announced no tag.
    pub(super) fn untagged(reply: &[u8], wrappers: &[Wrapper], may_be_tsv: bool) -> Option<Self> {
        let wrapped = || Self::wrapped(reply, wrappers);
        Self::marked(reply).or_else(wrapped).or_else(|| Self::bare(reply, may_be_tsv))
    }

    /// The exception that ends the reply in one of these wrappers.
    pub(super) fn wrapped(reply: &[u8], wrappers: &[Wrapper]) -> Option<Self> {
        wrappers.iter().find_map(|wrapper| {
            let inside = reply.strip_suffix(wrapper.after)?;
            // XML leaves the line breaks of a message as they are, so it may start on any line.
            let start = positions(inside, wrapper.before)
                .rfind(|&at| at == 0 || inside[at - 1] == b'\n')?;
            let message = &inside[start + wrapper.before.len()..];
            (with_type(message, starts(message).next()?) == 0).then_some(())?;
            let text =
                if wrapper.is_xml() { unescape_xml(message) } else { unescape_json(message)? };
            Some(Self::new(start, &text))
        })
    }

    /// Rows may quote an exception too, so the search runs from the end.
    fn last_with_code(reply: &[u8], code: u32) -> Option<Self> {
        let has_code = |text: &[u8], at| number_at(text, at).is_some_and(|(it, _)| it == code);
        let last = positions(reply, CODE).rfind(|&at| has_code(reply, at))?;
        // A message that starts its line may quote another one with the same code.
        let line = line_start(reply, last);
        Some(Self::bare_at(reply, if has_code(reply, line) { line } else { last }))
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

    fn bare(reply: &[u8], may_be_tsv: bool) -> Option<Self> {
        let last = starts(reply).next_back()?;
        let line = line_start(reply, last);
        // A message may quote another one.
        let found = Self::bare_at(reply, line + starts(&reply[line..]).next()?);
        let is_final_line = line == line_start(reply, reply.len() - 1);
        let is_field = may_be_tsv && ends_with_field(&reply[..found.start]);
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

/// Whether `line` starts as those of JSONEachRowWithProgress do.
pub(super) fn is_line_with_progress(line: &[u8]) -> bool {
    let keys: [&[u8]; 4] = [b"meta\":", b"progress\":", b"row\":", b"totals\":"];
    line.strip_prefix(b"{\"").is_some_and(|rest| keys.iter().any(|key| rest.starts_with(key)))
}

/// Whether `rows` end in a tab that follows text, and so is not a byte of a binary format.
fn ends_with_field(rows: &[u8]) -> bool {
    let is_text = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    rows.ends_with(b"\t") && rows.iter().rev().take(CONTEXT_LEN).all(is_text)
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
