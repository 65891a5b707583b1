//! Finds the `{name:Type}` placeholders of a statement, outside its strings, comments and rows.

use alloc::vec::Vec;
use core::ops::Range;

use memchr::{memchr, memmem};

use crate::clickhouse::http::sql::{is_insert, is_word_char, quoted_len};

pub(super) struct Placeholder<'a> {
    pub name: &'a str,
    pub type_name: &'a str,
    /// Where it stands, braces included.
    pub span: Range<usize>,
}

pub(super) fn find_all(sql: &str) -> Vec<Placeholder<'_>> {
    let mut found = Vec::new();
    let mut at = 0;
    // After a SELECT, the word "format" may be a column's name.
    let mut may_have_rows = is_insert(sql);
    while let rest @ [first, ..] = &sql.as_bytes()[at..] {
        at += match rest {
            _ if may_have_rows && is_word_char((*first).into()) => {
                let word = first_word(&sql[at..]);
                if word.eq_ignore_ascii_case("format") && opens_rows(&sql[at + word.len()..]) {
                    break;
                }
                may_have_rows = !is_one_of(word, &["select", "with"]);
                word.len()
            }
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

/// Whether the text after an INSERT's word "format" is a format's name and rows, which must stay as
/// they are. Only rows in the format Values are SQL. The other words follow a table of that name.
fn opens_rows(text: &str) -> bool {
    let name = first_word(text.trim_start());
    !name.is_empty() && !is_one_of(name, &["values", "select", "with", "settings", "format"])
}

fn first_word(text: &str) -> &str {
    text.split(|c| !is_word_char(c)).next().unwrap_or_default()
}

fn is_one_of(word: &str, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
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
