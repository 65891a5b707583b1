//! Judges how clearly some bytes are one of our formats, to choose among readings of a paste.

use super::{charset, clickhouse, gzip, mysql, position, unknown, venice};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Match {
    None,
    /// There is a sign of a format, under a prefix, a wrapper or damage.
    Hinted,
    /// It starts as a format does.
    Likely,
    /// It is whole, and its checksums match.
    Sound,
}

pub(super) fn certainty(bytes: &[u8]) -> Match {
    match plain_certainty(bytes).max(gzip::certainty(bytes)) {
        Match::None if unknown::has_magic(bytes) || charset::is_suspected(bytes) => Match::Hinted,
        certainty => certainty,
    }
}

/// As [`certainty`], without looking under wrappers or damage.
pub(super) fn plain_certainty(bytes: &[u8]) -> Match {
    let judges = [clickhouse::certainty, mysql::certainty, position::certainty, venice::certainty];
    judges.iter().map(|judge| judge(bytes)).max().unwrap_or(Match::None)
}

/// Whether `input` is blocks as they are. No spelling has the zero bytes of their sizes.
pub(super) fn is_raw_body(input: &[u8]) -> bool {
    clickhouse::starts_like_block(input)
}

/// Whether `text` is a format that is text by nature, so that there is no spelling to undo.
pub(super) fn is_text_format(text: &[u8]) -> bool {
    let is_batch_output = || memchr::memchr2(b'\\', b'\t', text).is_some();
    venice::is_dump(text) || position::certainty(text) != Match::None && !is_batch_output()
}
