//! The little that the inspector reads of SQL: where a statement ends, and its format.

use alloc::string::String;
use alloc::vec::Vec;

use super::bytes::{head, span};

/// The server's default for `max_query_size`.
const MAX_LEN: usize = 256 << 10;
const MAX_SHOWN: usize = 1 << 10;

/// A statement, which may have rows after it.
#[derive(Clone, Default)]
pub struct Statement {
    /// Its text, with every string literal masked.
    pub masked: String,
    pub is_insert: bool,
    /// The name after `FORMAT`, or `Values`.
    pub format: Option<String>,
    /// The columns that an insert lists.
    pub columns: Vec<String>,
    /// Where an insert's rows start.
    pub len: usize,
}

impl Statement {
    /// The statement that `text` starts with, if it starts with one.
    pub fn read(text: &[u8]) -> Option<Self> {
        const VERBS: &str = "INSERT SELECT WITH CREATE ALTER DROP SHOW DESCRIBE DESC EXPLAIN EXISTS \
            SYSTEM OPTIMIZE TRUNCATE RENAME GRANT SET KILL DELETE UPDATE BACKUP RESTORE ATTACH \
            DETACH CHECK EXCHANGE REPLACE REVOKE UNDROP USE";
        let text = head(text, MAX_LEN);
        let mut tokens = Tokens { text, at: 0 };
        let verb = tokens.find(|token| *token != b"(")?;
        let is = |token: &[u8], word: &str| token.eq_ignore_ascii_case(word.as_bytes());
        let is_insert = is(verb, "INSERT");
        let goes_on = text.get(tokens.at).is_some_and(|next| matches!(next, b' ' | b'\r' | b'\n'));
        if !goes_on
            || !VERBS.split(' ').any(|known| is(verb, known))
            || is_insert && !is(tokens.next()?, "INTO")
        {
            return None;
        }

        let mut statement = Self { is_insert, len: text.len(), ..Self::default() };
        let (mut depth, mut list, mut has_select) = (0usize, Vec::new(), false);
        while let Some(token) = tokens.next() {
            match token {
                b"(" => depth += 1,
                b")" => depth = depth.saturating_sub(1),
                _ if depth > 0 => list.push(token),
                // After SELECT, `values` is a table function.
                _ if is(token, "SELECT") => has_select = true,
                _ if is(token, "FORMAT") || is_insert && !has_select && is(token, "VALUES") => {
                    let name = if is(token, "FORMAT") {
                        tokens.clone().next()
                    } else {
                        Some(&b"Values"[..])
                    };
                    let Some(name) = name.filter(|name| name[0].is_ascii_alphabetic()) else {
                        continue;
                    };
                    if is(token, "FORMAT") {
                        tokens.next();
                    }
                    statement.format = Some(String::from_utf8_lossy(head(name, 64)).into());
                    if is_insert {
                        statement.len = tokens.at + gap_before_rows(&text[tokens.at..]);
                        break;
                    }
                }
                _ => {}
            }
        }
        let is_list = list.iter().skip(1).step_by(2).all(|token| *token == b",");
        if is_insert && is_list && !list.iter().any(|token| matches!(token[0], b'\'' | b'*')) {
            let name =
                |token: &&[u8]| String::from_utf8_lossy(token).trim_matches(['`', '"']).into();
            statement.columns = list.iter().step_by(2).map(name).collect();
        }
        Some(Self { masked: mask(&text[..statement.len]), ..statement })
    }
}

/// The server skips blanks and then one line break.
fn gap_before_rows(text: &[u8]) -> usize {
    let blanks = span(text, |next| matches!(next, b' ' | b'\t'));
    blanks
        + match text[blanks..] {
            [b'\r', b'\n', ..] => 2,
            [b'\n', ..] => 1,
            _ => 0,
        }
}

/// The arguments of `s3()`, `remote()` and `IDENTIFIED BY` are string literals. Comments go too.
fn mask(text: &[u8]) -> String {
    let mut tokens = Tokens { text, at: 0 };
    let (mut masked, mut end) = (Vec::new(), 0);
    while let Some(token) = tokens.next() {
        if masked.len() >= MAX_SHOWN {
            masked.extend_from_slice(b" ...");
            break;
        }
        if end > 0 && tokens.at - token.len() > end {
            masked.push(b' ');
        }
        masked.extend_from_slice(if matches!(token, [b'\'' | b'$', ..]) {
            b"'***'"
        } else {
            head(token, MAX_SHOWN)
        });
        end = tokens.at;
    }
    String::from_utf8_lossy(&masked).into()
}

/// Words, quoted names, literals and single signs. Blanks and comments are skipped.
#[derive(Clone)]
struct Tokens<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        loop {
            let rest = self.text[self.at..].trim_ascii_start();
            let up_to = |from: usize, end: &[u8]| {
                memchr::memmem::find(&rest[from..], end)
                    .map_or(rest.len(), |at| from + at + end.len())
            };
            let is_in_word =
                |next: u8| next.is_ascii_alphanumeric() || next == b'_' || !next.is_ascii();
            let len = match *rest {
                [] => return None,
                [b'-', b'-', ..] => up_to(2, b"\n"),
                [b'/', b'*', ..] => up_to(2, b"*/"),
                [b'\'' | b'"' | b'`', ..] => quoted_len(rest),
                // A literal between two `$name$`.
                [b'$', ..] => {
                    let tag = head(rest, 2 + span(&rest[1..], is_in_word));
                    up_to(tag.len(), tag)
                }
                _ => span(rest, is_in_word).max(1),
            };
            self.at = self.text.len() - rest.len() + len;
            if !rest.starts_with(b"--") && !rest.starts_with(b"/*") {
                return Some(&rest[..len]);
            }
        }
    }
}

fn quoted_len(text: &[u8]) -> usize {
    let mut end = 1;
    while end < text.len() && text[end] != text[0] {
        end += if text[end] == b'\\' { 2 } else { 1 };
    }
    text.len().min(end + 1)
}
