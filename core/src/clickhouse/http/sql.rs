//! The little that must be known about SQL.

const READS: [&str; 6] = ["select", "show", "describe", "desc", "exists", "explain"];

/// Whether running `sql` twice is harmless. Where that is unclear, the answer is no.
pub(super) fn only_reads(sql: &str) -> bool {
    let mut words = words(sql);
    let first = words.next().unwrap_or_default();
    if first.eq_ignore_ascii_case("with") {
        return !words.any(|word| word.eq_ignore_ascii_case("insert"));
    }
    READS.iter().any(|read| first.eq_ignore_ascii_case(read))
}

pub(super) fn is_insert(sql: &str) -> bool {
    words(sql).next().is_some_and(|first| first.eq_ignore_ascii_case("insert"))
}

/// The server joins the statement and the data, so anything after the format's name would be data.
pub(super) fn trim_for_insert(sql: &str) -> &str {
    sql.trim_start_matches('\u{feff}').trim_end_matches([' ', '\t', '\r', '\n', ';'])
}

/// Whether a comment follows `FORMAT name`, where the server would store it as a row.
pub(super) fn has_comment_after_format(sql: &str) -> bool {
    // A quoted name in the list of columns may hold any text.
    let after_columns = sql.rsplit_once("`)").map_or(sql, |(_, rest)| rest);
    let mut words = after_columns.split_ascii_whitespace();
    while words.any(|word| word.rsplit(')').next().is_some_and(is_format)) {
        let after = words.clone().take(3).flat_map(|word| word.bytes().chain([b' ']));
        let after_name = after.skip_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let mut rest = after_name.skip_while(|byte| b" ;".contains(byte));
        if let (Some(b'-'), Some(b'-')) | (Some(b'/'), Some(b'*')) | (Some(b'#'), _) =
            (rest.next(), rest.next())
        {
            return true;
        }
    }
    false
}

fn words(sql: &str) -> impl Iterator<Item = &str> {
    skip_preamble(sql).split(|c: char| !is_word_char(c))
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The length of the string or quoted name that `sql` starts with, quotes included.
pub(super) fn quoted_len(sql: &[u8]) -> usize {
    let mut at = 1;
    while at < sql.len() && sql[at] != sql[0] {
        at += if sql[at] == b'\\' { 2 } else { 1 };
    }
    sql.len().min(at + 1)
}

fn is_format(word: &str) -> bool {
    word.eq_ignore_ascii_case("format")
}

/// Skips the blanks, comments and brackets before the first word.
fn skip_preamble(mut sql: &str) -> &str {
    loop {
        sql = sql.trim_start_matches([' ', '\t', '\r', '\n', '(', '\u{feff}']);
        let bytes = sql.as_bytes();
        let comment_len = match bytes {
            [b'-', b'-', ..] | [b'#', ..] => memchr::memchr(b'\n', bytes),
            [b'/', b'*', inside @ ..] => {
                // Versions differ on whether comments nest, so give up on one that would.
                let next = inside.windows(2).position(|pair| pair == b"*/" || pair == b"/*");
                next.filter(|&at| inside[at] == b'*').map(|at| at + 4)
            }
            _ => return sql,
        };
        sql = comment_len.map_or("", |len| &sql[len..]);
    }
}
