//! Finds the `{name:Type}` placeholders of a statement, outside its strings and comments.

use alloc::vec::Vec;
use core::ops::Range;

use memchr::{memchr, memmem};

use crate::clickhouse::http::sql::{is_word_char, quoted_len};

pub(super) struct Placeholder<'a> {
    pub name: &'a str,
    pub type_name: &'a str,
    /// Where it stands, braces included.
    pub span: Range<usize>,
}

pub(super) fn find_all(sql: &str) -> Vec<Placeholder<'_>> {
    let mut found = Vec::new();
    let mut at = 0;
    while let rest @ [_, ..] = &sql.as_bytes()[at..] {
        at += match rest {
            [b'\'' | b'"' | b'`', ..] => quoted_len(rest),
            [b'-', b'-', ..] | [b'/', b'/', ..] | [b'#', b' ' | b'!', ..] => {
                memchr(b'\n', rest).unwrap_or(rest.len())
            }
            [b'/', b'*', ..] => block_comment_len(rest),
            [b'$', ..] => heredoc_len(rest).unwrap_or(1),
            [b'{', ..] => placeholder_at(sql, at).map_or(1, |placeholder| {
                let len = placeholder.span.len();
                found.push(placeholder);
                len
            }),
            _ => 1,
        };
    }
    found
}

fn placeholder_at(sql: &str, start: usize) -> Option<Placeholder<'_>> {
    let inside = sql[start + 1..].trim_start();
    let (name, rest) = inside.split_at(inside.find(|c| !is_word_char(c))?);
    let rest = rest.trim_start().strip_prefix(':')?.trim_start();
    if name.is_empty() || !rest.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    // The names of an enum's members may hold braces.
    let mut len = 0;
    loop {
        len += match &rest.as_bytes()[len..] {
            [] | [b'{', ..] => return None,
            [b'}', ..] => break,
            quoted @ [b'\'' | b'"' | b'`', ..] => quoted_len(quoted),
            _ => 1,
        };
    }
    let end = sql.len() - rest.len() + len + 1;
    Some(Placeholder { name, type_name: rest[..len].trim_end(), span: start..end })
}

/// Comments nest in every version that has parameters.
fn block_comment_len(sql: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < sql.len() {
        (at, depth) = match &sql[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    at
}

/// The length of the `$name$ text $name$` that `sql` starts with.
fn heredoc_len(sql: &[u8]) -> Option<usize> {
    let name_len = sql[1..].iter().position(|&byte| !is_word_char(byte.into()))?;
    let (delimiter, rest) = sql.split_at(name_len + 2);
    delimiter.ends_with(b"$").then_some(())?;
    memmem::find(rest, delimiter).map(|len| len + 2 * delimiter.len())
}
