//! Small questions about bytes that every stage asks.

use core::ops::Range;

pub const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";
pub const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

/// A fuzzer gets smaller searches, or it would spend all its time in them.
#[allow(unexpected_cfgs)]
pub const FUZZING: bool = cfg!(fuzzing);

/// Whether `byte` is a control character that plain text does not hold.
pub fn is_binary(byte: u8) -> bool {
    byte < b' ' && !byte.is_ascii_whitespace()
}

/// Whether `sample` is plain UTF-8 text. It may end inside a character.
pub fn is_text(sample: &[u8]) -> bool {
    let is_utf8 = str::from_utf8(sample).map_or_else(|fault| fault.error_len().is_none(), |_| true);
    is_utf8 && !sample.iter().any(|&next| is_binary(next))
}

pub fn is_zeros(bytes: &[u8]) -> bool {
    bytes.iter().all(|&next| next == 0)
}

/// Where the short, non-empty `needle` first occurs.
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    memchr::memchr_iter(needle[0], haystack).find(|&at| haystack[at..].starts_with(needle))
}

/// As [`find`], for a short `haystack` and without regard to case.
pub fn find_ignoring_case(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    haystack.windows(needle.len()).position(|window| window.eq_ignore_ascii_case(needle))
}

/// The first `len` bytes, or all if there are fewer.
pub fn head(bytes: &[u8], len: usize) -> &[u8] {
    &bytes[..bytes.len().min(len)]
}

/// How many bytes at the start of `text` pass the test.
pub fn span(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&next| !belongs(next)).unwrap_or(text.len())
}

/// Where `part`, which was sliced from `whole`, lies in it.
pub fn range_in(whole: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr()).min(whole.len());
    start..start + part.len()
}

/// Whether 16 bytes could be a hash or a GUID. Text and columns of numbers seldom pass.
pub fn looks_random(bytes: &[u8]) -> bool {
    let is_new = |&(at, byte): &(usize, &u8)| !bytes[..at].contains(byte);
    bytes.iter().enumerate().filter(is_new).count() >= 11 && !bytes.is_ascii()
}
