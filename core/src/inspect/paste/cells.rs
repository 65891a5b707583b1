//! Finds the places in a paste where a value may stand.
//!
//! No function here knows a particular tool. Each cuts the text by one kind of punctuation, into
//! cells that do not overlap, and the caller sees which cell spells something.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use super::digits::ellipsis_len;
use super::text::{find, is_binary, without_line_ending};

/// How many cells of each kind are tried.
pub(super) const MAX_CELLS: usize = 10_000;

pub(super) struct Cell<'a> {
    pub text: Cow<'a, [u8]>,
    /// The paste ends before the closing quote or bracket.
    pub is_unclosed: bool,
}

#[derive(Default)]
pub(super) struct Cells<'a>(pub Vec<Cell<'a>>);

impl<'a> Cells<'a> {
    fn add(&mut self, text: &'a [u8]) {
        if !text.is_empty() && self.has_room() {
            self.0.push(Cell { text: Cow::Borrowed(text), is_unclosed: false });
        }
    }

    fn has_room(&self) -> bool {
        self.0.len() < MAX_CELLS
    }
}

fn span(text: &[u8], belongs: fn(u8) -> bool) -> usize {
    text.iter().position(|&next| !belongs(next)).unwrap_or(text.len())
}

pub(super) fn whole(text: &[u8]) -> Cells<'_> {
    let mut cells = Cells::default();
    cells.add(text.trim_ascii());
    cells
}

/// The insides of string literals.
pub(super) fn quoted(text: &[u8]) -> Cells<'_> {
    let mut cells = Cells::default();
    let mut at = 0;
    while let Some(skipped) = memchr::memchr2(b'\'', b'"', &text[at..]).filter(|_| cells.has_room())
    {
        at += skipped;
        let is_apostrophe = matches!(text[..at], [.., a, b] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
            && !text[..at].ends_with(b"_binary");
        if is_apostrophe {
            at += 1;
        } else {
            let (cell, after) = literal(&text[at..]);
            cells.0.push(cell);
            at = text.len() - after.len();
        }
    }
    cells
}

/// Whether what follows `text` stands between quotes.
pub(super) fn ends_in_literal(text: &[u8]) -> bool {
    matches!(text, [.., b'\'' | b'"']) || quoted(text).0.last().is_some_and(|cell| cell.is_unclosed)
}

/// The literal whose opening quote starts `text`, and what follows it.
fn literal(mut text: &[u8]) -> (Cell<'_>, &[u8]) {
    let mut inside = Cow::Borrowed(&text[..0]);
    loop {
        let quote = text[0];
        let mut end = 1;
        while end < text.len() && text[end] != quote {
            end += if text[end] == b'\\' { 2 } else { 1 };
        }
        let is_unclosed = end >= text.len();
        let piece = if is_unclosed { without_line_ending(&text[1..]) } else { &text[1..end] };
        match inside.is_empty() {
            true => inside = Cow::Borrowed(piece),
            false => inside.to_mut().extend_from_slice(piece),
        }
        text = text.get(end + 1..).unwrap_or_default();
        match (text, text.trim_ascii_start()) {
            // SQL and CSV double a quote to keep it.
            ([next, ..], _) if *next == quote => inside.to_mut().push(quote),
            // Python's pprint breaks bytes into one literal a line.
            ([b'\r' | b'\n', ..], next @ [b'b', b'\'' | b'"', ..])
                if text[..text.len() - next.len()].ends_with(b" ") =>
            {
                text = &next[1..];
            }
            _ => return (Cell { text: inside, is_unclosed }, text),
        }
    }
}

/// The insides of the innermost brackets.
pub(super) fn bracketed(text: &[u8]) -> Cells<'_> {
    let inside = |from: usize, to: usize| {
        let inside = text[from..to].trim_ascii();
        inside.strip_prefix(b"Buffer").unwrap_or(inside)
    };
    let mut cells = Cells::default();
    let mut open = None;
    for (at, character) in text.iter().enumerate() {
        match (character, open) {
            (b'[' | b'{' | b'<', _) => open = Some(at + 1),
            (b']' | b'}' | b'>', Some(from)) => {
                cells.add(inside(from, at));
                open = None;
            }
            _ => {}
        }
    }
    if let Some(from) = open {
        cells.0.push(Cell { text: Cow::Borrowed(inside(from, text.len())), is_unclosed: true });
    }
    cells
}

fn is_in_word(character: u8) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, b'+' | b'/' | b'-' | b'_' | b'\\')
}

/// Unbroken runs of the characters of hex and base64.
pub(super) fn words(text: &[u8]) -> Cells<'_> {
    runs(text, is_in_word, |_, _| false)
}

/// As [`words`], but a long word goes on across a line break.
pub(super) fn wrapped_words(text: &[u8]) -> Cells<'_> {
    const NARROWEST_WRAP: usize = 32;
    runs(text, is_in_word, |word, gap| word.len() >= NARROWEST_WRAP && gap.contains(&b'\n'))
}

/// Runs of numbers with blanks or punctuation between them.
pub(super) fn number_lists(text: &[u8]) -> Cells<'_> {
    let is_in_list =
        |next: u8| next.is_ascii_hexdigit() || matches!(next, b'x' | b',' | b':' | b'-');
    runs(text, is_in_list, |item, _| !item.ends_with(b":"))
}

/// Runs of whole words that `belongs` accepts. `joins` says which blanks do not end a run.
fn runs(text: &[u8], belongs: fn(u8) -> bool, joins: fn(&[u8], &[u8]) -> bool) -> Cells<'_> {
    const SHORTEST: usize = 10;
    let word_len = |at: usize| match span(&text[at..], belongs) {
        len if text.get(at + len).is_some_and(u8::is_ascii_alphabetic) => 0,
        len => len,
    };
    let mut cells = Cells::default();
    let mut at = 0;
    while at < text.len() && cells.has_room() {
        let (start, mut end) = (at, at);
        while let len @ 1.. = word_len(at) {
            let word = &text[at..at + len];
            end = at + len;
            at = end + span(&text[end..], |next| next.is_ascii_whitespace());
            if !joins(word, &text[end..at]) {
                break;
            }
        }
        if end == start {
            at += span(&text[at..], belongs);
            at += span(&text[at..], |next| next.is_ascii_alphanumeric()).max(1);
        } else if end - start >= SHORTEST {
            let ellipsis = ellipsis_len(&text[at..]);
            cells.add(&text[start..if ellipsis > 0 { at + ellipsis } else { end }]);
        }
    }
    cells
}

/// The fields of tab-separated output, such as that of `mysql --batch`.
pub(super) fn fields(text: &[u8]) -> Cells<'_> {
    let mut cells = Cells::default();
    for line in text.split_inclusive(|&next| next == b'\n').take(MAX_CELLS) {
        line.strip_suffix(b"\n")
            .unwrap_or(line)
            .split(|&next| next == b'\t')
            .for_each(|field| cells.add(field));
    }
    cells
}

/// As [`fields`], less blanks that are more likely to be padding than data.
pub(super) fn trimmed_fields(text: &[u8]) -> Cells<'_> {
    let mut cells = Cells::default();
    for field in text.split(|next| matches!(next, b'\n' | b'\t')).take(MAX_CELLS) {
        cells.add(field.trim_ascii());
    }
    cells
}

/// The cells of a drawn table, and the values of `name: value` lines.
pub(super) fn table_cells(text: &[u8]) -> Cells<'_> {
    let mut cells = Cells::default();
    for mut line in text.split(|&next| next == b'\n').take(MAX_CELLS) {
        line = line.trim_ascii();
        let name_len = span(line, |next| next.is_ascii_alphanumeric() || next == b'_');
        line = line[name_len..].strip_prefix(b": ").or(line.strip_prefix(b"| ")).unwrap_or(line);
        while let Some(rule) = find(line, b" |").filter(|_| cells.has_room()) {
            cells.add(line[..rule].trim_ascii());
            line = &line[rule + 2..];
        }
        cells.add(line.trim_ascii());
    }
    cells
}

/// All of the text, for a value that may itself begin or end with blanks, or hold tabs.
pub(super) fn unframed(text: &[u8]) -> Cells<'_> {
    let mut cells = Cells::default();
    cells.add(without_line_ending(text));
    cells
}

/// The binary data that a MySQL client drew into a table or a `\G` listing.
pub(super) fn binary_in_table(text: &[u8]) -> Option<&[u8]> {
    let (head, tail) = text.split_at(text.iter().position(|&next| is_binary(next))?);
    let in_table = find(head, b"-+\n").or(find(head, b"-+\r")).is_some();
    let opener = if in_table { b"| " } else { find(head, b". row **").map(|_| b": ")? };
    let start = head.windows(2).rposition(|pair| pair == opener)? + 2;
    let end = tail.windows(2).rposition(|pair| in_table && pair == b" |").unwrap_or(tail.len());
    Some(text[start..head.len() + end].trim_ascii_end())
}
