//! Finds the places in a paste where a value may stand.
//!
//! No function here knows a particular tool. Each cuts the text by one kind of punctuation, into
//! cells that do not overlap, and the caller sees which cell spells something.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::ops::Range;

use super::digits::ellipsis_len;
use crate::inspect::formats::bytes::{head, range_in, span};
use crate::inspect::input::text::{is_furniture, lines, without_line_ending};

/// How many cells of each kind are tried.
const MAX_CELLS: usize = 10_000;
/// In a long text, shorter cells are not worth a try.
const MIN_CELL_LEN: usize = 8;

pub(super) struct Cell<'a> {
    pub text: Cow<'a, [u8]>,
    pub range: Range<usize>,
    /// The paste ends before the closing quote or bracket.
    pub is_unclosed: bool,
}

pub(super) struct Cells<'a> {
    text: &'a [u8],
    pub list: Vec<Cell<'a>>,
}

impl<'a> Cells<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, list: Vec::new() }
    }

    /// The cell that is `part` of the text.
    pub fn cell(&self, part: &'a [u8]) -> Cell<'a> {
        Cell { text: Cow::Borrowed(part), range: range_in(self.text, part), is_unclosed: false }
    }

    pub fn push(&mut self, cell: Cell<'a>) {
        let is_worth_a_try =
            cell.text.len() >= MIN_CELL_LEN || self.list.len() < 16 || cell.is_unclosed;
        if is_worth_a_try && self.has_room() {
            self.list.push(cell);
        }
    }

    fn add(&mut self, part: &'a [u8]) {
        if !part.is_empty() {
            self.push(self.cell(part));
        }
    }

    pub fn has_room(&self) -> bool {
        self.list.len() < MAX_CELLS
    }

    /// Where the cutting stopped, if there were too many cells.
    pub fn stopped_at(&self) -> Option<usize> {
        self.list.last().filter(|_| !self.has_room()).map(|cell| cell.range.end)
    }
}

/// `text` without the double quotes that JSON and CSV put around it.
pub fn unquoted(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\"").and_then(|inside| inside.strip_suffix(b"\"")).unwrap_or(text)
}

pub(super) fn whole(text: &[u8]) -> Cells<'_> {
    let mut cells = Cells::new(text);
    cells.add(text.trim_ascii());
    cells
}

/// The insides of string literals.
pub(super) fn quoted(text: &[u8]) -> Cells<'_> {
    let mut cells = Cells::new(text);
    let mut at = 0;
    while let Some(skipped) = memchr::memchr2(b'\'', b'"', &text[at..]).filter(|_| cells.has_room())
    {
        at += skipped;
        let is_apostrophe = matches!(text[..at], [.., a, b] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
            && !text[..at].ends_with(b"_binary");
        if is_apostrophe {
            at += 1;
        } else {
            let (inside, is_unclosed, after) = literal(&text[at..]);
            let end = text.len() - after.len();
            let range = at + 1..if is_unclosed { end } else { end - 1 };
            cells.push(Cell { text: inside, range, is_unclosed });
            at = end;
        }
    }
    cells
}

/// Whether what follows `text` stands between quotes.
pub(super) fn ends_in_literal(text: &[u8]) -> bool {
    matches!(text, [.., b'\'' | b'"'])
        || quoted(text).list.last().is_some_and(|cell| cell.is_unclosed)
}

/// The inside of the literal whose quote starts `text`, whether it is unclosed, and what follows.
fn literal(mut text: &[u8]) -> (Cow<'_, [u8]>, bool, &[u8]) {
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
            _ => return (inside, is_unclosed, text),
        }
    }
}

/// The insides of the innermost brackets.
pub(super) fn bracketed(text: &[u8]) -> Cells<'_> {
    let inside = |from: usize, to: usize| {
        let inside = text[from..to].trim_ascii();
        inside.strip_prefix(b"Buffer").unwrap_or(inside)
    };
    let mut cells = Cells::new(text);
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
        cells.push(Cell { is_unclosed: true, ..cells.cell(inside(from, text.len())) });
    }
    cells
}

fn is_in_word(character: u8) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, b'+' | b'/' | b'-' | b'_' | b'\\')
}

/// Unbroken runs of the characters of hex and base64.
pub(super) fn words(text: &[u8]) -> Cells<'_> {
    runs(text, is_in_word, |_, _, _| false)
}

/// As [`words`], but a long word goes on across a line break.
pub(super) fn wrapped_words(text: &[u8]) -> Cells<'_> {
    const NARROWEST_WRAP: usize = 32;
    runs(text, is_in_word, |word, gap, after| {
        // The "1" of a footer such as "1 row in set" is no digit of the value.
        word.len() >= NARROWEST_WRAP && gap.contains(&b'\n') && !is_furniture(head(after, 16))
    })
}

/// Runs of numbers with blanks or punctuation between them.
pub(super) fn number_lists(text: &[u8]) -> Cells<'_> {
    let is_in_list =
        |next: u8| next.is_ascii_hexdigit() || matches!(next, b'x' | b',' | b':' | b'-');
    runs(text, is_in_list, |item, _, after| !item.ends_with(b":") && !is_furniture(head(after, 16)))
}

/// Given a word, the blanks after it and the rest of the text, says whether the run goes on.
type Joins = fn(&[u8], &[u8], &[u8]) -> bool;

/// Runs of whole words that `belongs` accepts.
fn runs(text: &[u8], belongs: fn(u8) -> bool, joins: Joins) -> Cells<'_> {
    const SHORTEST: usize = 10;
    let word_len = |at: usize| match span(&text[at..], belongs) {
        len if text.get(at + len).is_some_and(u8::is_ascii_alphabetic) => 0,
        len => len,
    };
    let mut cells = Cells::new(text);
    let mut at = 0;
    while at < text.len() && cells.has_room() {
        let (start, mut end) = (at, at);
        while let len @ 1.. = word_len(at) {
            let word = &text[at..at + len];
            end = at + len;
            at = end + span(&text[end..], |next| next.is_ascii_whitespace());
            if !joins(word, &text[end..at], &text[at..]) {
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

/// The fields of tab-separated lines.
pub(super) fn fields(text: &[u8]) -> Cells<'_> {
    some_of(text, text.split(|next| matches!(next, b'\n' | b'\t')))
}

/// As [`fields`], less blanks that are more likely to be padding than data.
pub(super) fn trimmed_fields(text: &[u8]) -> Cells<'_> {
    some_of(text, text.split(|next| matches!(next, b'\n' | b'\t')).map(<[u8]>::trim_ascii))
}

/// The values of `name: value` lines.
pub(super) fn named_values(text: &[u8]) -> Cells<'_> {
    let values = lines(text).map(<[u8]>::trim_ascii).filter_map(|line| {
        line[span(line, |next| next.is_ascii_alphanumeric() || next == b'_')..].strip_prefix(b": ")
    });
    some_of(text, values)
}

fn some_of<'a>(text: &'a [u8], mut parts: impl Iterator<Item = &'a [u8]>) -> Cells<'a> {
    let mut cells = Cells::new(text);
    while let Some(part) = parts.next().filter(|_| cells.has_room()) {
        cells.add(part);
    }
    cells
}

/// All of the text, for a value that may itself begin or end with blanks, or hold tabs.
pub(super) fn unframed(text: &[u8]) -> Cells<'_> {
    let mut cells = Cells::new(text);
    cells.add(without_line_ending(text));
    cells
}
