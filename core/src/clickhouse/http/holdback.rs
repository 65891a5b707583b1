//! Decides how much of a stream is certainly rows, so that those need not wait for its end.

use super::exception::{CODE, FOREIGN_TYPES, MARKER, MAX_LEN, TAGGED_MARKER, WRAPPERS};
use super::text::positions;

/// More than the length of any opening.
const MAX_OPENING_LEN: usize = 32;

/// How many leading bytes of `pending` cannot be part of an exception, whatever follows.
pub(super) fn certain_rows(pending: &[u8], is_tagged: bool) -> usize {
    let skipped = pending.len().saturating_sub(MAX_LEN);
    let tail = &pending[skipped..];
    let opens_at = |at: &usize| {
        let rest = &tail[*at..];
        let opens = |before: &[u8], word: &[u8]| {
            before.iter().chain(word).zip(rest).all(|(expected, found)| expected == found)
        };
        let mut before_code = WRAPPERS.iter().map(|(before, _)| before).chain(&FOREIGN_TYPES);
        opens(b"", TAGGED_MARKER)
            || !is_tagged
                && (opens(b"", MARKER)
                    || opens(b"", CODE)
                    || before_code.any(|before| opens(before, CODE)))
    };
    // Every opening holds one of two words, or is cut off by the end. Look closely only there.
    let word = if is_tagged {
        positions(tail, TAGGED_MARKER).next()
    } else {
        memchr::memchr2_iter(CODE[0], MARKER[0], tail)
            .find(|&at| tail[at..].starts_with(CODE) || tail[at..].starts_with(MARKER))
    };
    let near = word.unwrap_or(tail.len());
    skipped + (near.saturating_sub(MAX_OPENING_LEN)..near).find(opens_at).unwrap_or(near)
}
