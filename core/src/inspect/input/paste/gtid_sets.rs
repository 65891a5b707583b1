//! Finds positions and GTID sets in text. They are text themselves, and run over several lines.

use super::cells::{Cell, Cells};
use crate::inspect::formats::bytes::{find_ignoring_case, head, span};
use crate::inspect::formats::position::Start;

/// The name with `gtid` in it, such as `GTID_PURGED`, that stands shortly before a value.
pub fn gtid_name(before: &[u8]) -> Option<&[u8]> {
    let near = &before[before.len().saturating_sub(48)..];
    let line = near.rsplit(|&next| next == b'\n').next()?;
    let mut words = line.rsplit(|&next| !next.is_ascii_alphanumeric() && next != b'_');
    words.find(|word| find_ignoring_case(word, b"gtid").is_some())
}

pub(super) fn gtid_sets(text: &[u8]) -> Cells<'_> {
    let mut cells = Cells::new(text);
    let mut at = 0;
    while at < text.len() && cells.has_room() {
        at += span(&text[at..], |next| !next.is_ascii_alphanumeric());
        let Some(start) = Start::of(&text[at..]) else {
            at += span(&text[at..], |next| next.is_ascii_alphanumeric() || next == b'-');
            continue;
        };
        let (before, (set, after)) = (&text[..at], text[at..].split_at(set_len(&text[at..])));
        at += set.len();
        // Three numbers with dashes are a set only if they stand alone or are called one.
        let is_alone =
            || head(before, 64).trim_ascii().len() <= 1 && head(after, 64).trim_ascii().len() <= 1;
        if start != Start::Triple || is_alone() || gtid_name(before).is_some() {
            let is_unclosed =
                matches!(before, [.., b'\'' | b'"']) && head(after, 64).trim_ascii().is_empty();
            cells.push(Cell { is_unclosed, ..cells.cell(set) });
        }
    }
    cells
}

/// How long the set is that starts `text`.
fn set_len(text: &[u8]) -> usize {
    let entry_len = |at: usize| {
        span(&text[at..], |next| next.is_ascii_alphanumeric() || b"-:_./".contains(&next))
    };
    let mut end = entry_len(0);
    // The comma between two entries may have been lost, and the parser should say so.
    let lacks_comma = |end: usize| {
        text.get(end) == Some(&b' ') && Start::of(&text[end + 1..]) == Some(Start::Uuid)
    };
    while text.get(end) == Some(&b',') || lacks_comma(end) {
        let mut next = end + 1;
        // Batch output and JSON write a line break as two characters.
        while let Some(blank @ 1..) = match text[next..] {
            [b'\\', b'n' | b'r', ..] => Some(2),
            [b'\\', b'\\', b'n', ..] => Some(3),
            _ => Some(span(&text[next..], |next| next.is_ascii_whitespace())),
        } {
            next += blank;
        }
        let (entry, after) = text[next..].split_at(entry_len(next));
        let is_last = matches!(after, [] | [b'\r' | b'\n' | b'\'' | b'"', ..]);
        let is_cut_uuid =
            is_last && entry.iter().all(|&next| next.is_ascii_hexdigit() || next == b'-');
        if entry.is_empty() {
            // A comma at the very end shows that an entry was lost.
            return if after.is_empty() { end + 1 } else { end };
        }
        let goes_on = match Start::of(entry) {
            Some(start) => start != Start::Flavour,
            None => is_cut_uuid || entry.contains(&b':') && entry.len() > 32,
        };
        if !goes_on {
            break;
        }
        end = next + entry.len();
    }
    // A full stop ends the sentence, not the set.
    end - usize::from(
        matches!(text[..end], [.., b'0'..=b'9', b'.']) && !text[end..].starts_with(b"."),
    )
}
