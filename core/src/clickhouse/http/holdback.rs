//! Decides how much of a stream is certainly rows, so that those need not wait for its end.

use super::exception::{CODE, FOREIGN_TYPES, MARKER, TAGGED_MARKER, Wrapper};
use super::text::positions;

/// The longest message that is sure to be read whole. A message quotes the query a few times at
/// most, and by default the server takes no query above 256 KiB.
pub(super) const MAX_MESSAGE_LEN: usize = 4 << 20;
/// The most line breaks in a JSON wrapper. The message inside has none.
const MAX_WRAPPER_LINES: usize = 3;
/// More than the length of any marker, or of any words before a message's code.
const MAX_OPENING_LEN: usize = 32;

/// How many leading bytes of `pending` cannot be part of an exception, whatever follows them.
/// `starts_line` says whether what came before `pending` ended a line.
pub(super) fn certain_rows(
    pending: &[u8],
    starts_line: bool,
    tag: Option<&[u8]>,
    wrappers: &[Wrapper],
) -> usize {
    let unwrapped = match tag {
        Some(tag) => tagged_start(pending, tag),
        None => untagged_start(pending),
    };
    let wrapped =
        wrappers.iter().filter_map(|wrapper| wrapped_start(pending, starts_line, wrapper));
    wrapped.chain(unwrapped).min().unwrap_or(pending.len())
}

fn tagged_start(pending: &[u8], tag: &[u8]) -> Option<usize> {
    let cut_off = pending.len().saturating_sub(TAGGED_MARKER.len())..pending.len();
    let mut candidates = positions(pending, TAGGED_MARKER).chain(cut_off);
    candidates.find(|&at| may_start_with(&pending[at..], &[TAGGED_MARKER, tag]))
}

/// Without a tag, anything that opens like an exception is held until too much has followed it.
fn untagged_start(pending: &[u8]) -> Option<usize> {
    let skipped = pending.len().saturating_sub(MAX_MESSAGE_LEN);
    let tail = &pending[skipped..];
    // Every opening holds one of two words, or is cut off by the end. Look closely only there.
    let word = memchr::memchr2_iter(CODE[0], MARKER[0], tail)
        .find(|&at| tail[at..].starts_with(CODE) || tail[at..].starts_with(MARKER));
    let near = word.unwrap_or(tail.len());
    let opens = |rest: &[u8]| {
        may_start_with(rest, &[TAGGED_MARKER])
            || may_start_with(rest, &[MARKER])
            || may_open_message(rest, b"")
    };
    let start = (near.saturating_sub(MAX_OPENING_LEN)..near).find(|&at| opens(&tail[at..]));
    start.or(word).map(|start| skipped + start)
}

fn wrapped_start(pending: &[u8], starts_line: bool, wrapper: &Wrapper) -> Option<usize> {
    let opens = |at: &usize| may_open_message(&pending[*at..], wrapper.before);
    let line_starts = memchr::memrchr_iter(b'\n', pending).map(|newline| newline + 1);
    let last_lines = line_starts.chain(starts_line.then_some(0)).take(MAX_WRAPPER_LINES + 1);
    // A message in XML may have any number of lines. XML escapes the < in rows, and indents a
    // column of this name further.
    let earlier_lines =
        wrapper.is_xml().then(|| memchr::memmem::find_iter(pending, wrapper.before));
    let earlier_lines = earlier_lines.into_iter().flatten();
    let earlier_lines =
        earlier_lines.filter(|&at| pending[..at].last().map_or(starts_line, |&byte| byte == b'\n'));
    last_lines.chain(earlier_lines).filter(opens).min()
}

fn may_open_message(bytes: &[u8], before: &[u8]) -> bool {
    may_start_with(bytes, &[before, CODE])
        || FOREIGN_TYPES.iter().any(|name| may_start_with(bytes, &[before, name, CODE]))
}

/// Whether `bytes` agree with the joined `pieces` as far as both go.
fn may_start_with(bytes: &[u8], pieces: &[&[u8]]) -> bool {
    pieces.iter().copied().flatten().zip(bytes).all(|(expected, found)| expected == found)
}
