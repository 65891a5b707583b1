//! Dumps whose lines hold an offset, groups of digits and perhaps a column of text.
//!
//! The text can look like digits, so the offsets decide how long a line is.

use alloc::vec::Vec;

use super::digits::number;
use super::loss::{Decoded, Decoding, Loss, MAX_REPEATED};

/// The digits in an offset of `od` and of plain `hexdump`.
const UNIX_OFFSET_LEN: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ByteOrder {
    AsWritten,
    Swapped,
}

/// Whether the first line is one of 16-bit words, in the style of plain `hexdump` and `od`.
pub(super) fn looks_swapped(text: &[u8]) -> bool {
    lines(text).find_map(split_offset).is_some_and(|(offset, groups)| {
        offset.len() == UNIX_OFFSET_LEN && word(groups.trim_ascii_start()).len() >= 4
    })
}

/// The digits of the offset that starts `line`, if it is a line of a dump.
pub fn dump_offset(line: &[u8]) -> Option<&[u8]> {
    split_offset(line).map(|(offset, _)| offset)
}

pub(super) fn starts_at_zero(text: &[u8]) -> bool {
    lines(text).find_map(dump_offset).is_some_and(|offset| number(offset, 16) == Some(0))
}

pub(super) fn decode(text: &[u8], order: ByteOrder) -> Decoding {
    // `od` counts in octal unless told otherwise. Take the radix that explains the most.
    let mut best: Option<Decoded> = None;
    for radix in [16, 8, 10] {
        match decode_in_radix(text, order, radix) {
            Some(whole) if whole.loss.is_none() => return Ok(whole),
            Some(part) if best.as_ref().is_none_or(|best| best.bytes.len() < part.bytes.len()) => {
                best = Some(part);
            }
            _ => {}
        }
    }
    best.ok_or(0)
}

fn decode_in_radix(text: &[u8], order: ByteOrder, radix: u32) -> Option<Decoded> {
    /// A dump follows at most a prompt and a heading.
    const MAX_LINES_BEFORE: usize = 12;
    let mut bytes = Vec::new();
    let mut first_offset = None;
    let (mut line_start, mut line_len, mut lines_read) = (0, usize::MAX, 0);
    let (mut repeats, mut repeated) = (false, 0);
    let mut loss = None;
    for (index, line) in lines(text).enumerate() {
        let Some((offset, groups)) = split_offset(line) else {
            repeats |= line == b"*" && lines_read > 0;
            if lines_read == 0 && index >= MAX_LINES_BEFORE {
                return None;
            }
            continue;
        };
        let offset =
            number(offset, radix).filter(|_| radix == 16 || offset.len() == UNIX_OFFSET_LEN)?;
        let start = offset.checked_sub(*first_offset.get_or_insert(offset))?;
        let start = usize::try_from(start).ok()?;
        if lines_read > 0 {
            let gap = start.saturating_sub(bytes.len());
            if start <= line_start || bytes.len() == line_start {
                return None;
            } else if gap == 0 {
                // Only the last line is short, and only a bare offset follows it.
                if line_len != usize::MAX && start - line_start < line_len && !groups.is_empty() {
                    return None;
                }
                line_len = start - line_start;
            } else if lines_read == 1
                && !repeats
                && (bytes.len() < 8 || !gap.is_multiple_of(bytes.len()))
            {
                // No whole lines fill the gap, so these are not hex digits: `od -c`, perhaps.
                return None;
            } else if !repeats {
                loss = Some(Loss::MissingLines);
                break;
            } else if gap > MAX_REPEATED - repeated {
                loss = Some(Loss::TooManyRepeats);
                break;
            } else {
                repeated += gap;
                while bytes.len() < start {
                    bytes.extend_from_within(line_start..);
                }
            }
            bytes.truncate(start);
        }
        (line_start, repeats) = (start, false);
        lines_read += 1;
        read_groups(groups, order, &mut bytes);
    }
    bytes.truncate(line_start.saturating_add(line_len));
    let is_dump = !bytes.is_empty() && (first_offset == Some(0) || lines_read > 1);
    is_dump.then_some(Decoded { bytes, loss })
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|next| matches!(next, b'\n' | b'\r'))
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
}

fn word(text: &[u8]) -> &[u8] {
    &text[..text.iter().position(|next| !next.is_ascii_hexdigit()).unwrap_or(text.len())]
}

/// Takes `0010 `, `00000010:`, tcpdump's `0x0010:` and Netty's `|00000010|`.
fn split_offset(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = line.strip_prefix(b"|").or(line.strip_prefix(b"0x")).unwrap_or(line);
    let offset = word(line);
    match &line[offset.len()..] {
        _ if !(4..=16).contains(&offset.len()) => None,
        [b':' | b'|', groups @ ..] | groups @ ([] | [b' ' | b'\t', ..]) => Some((offset, groups)),
        _ => None,
    }
}

fn read_groups(groups: &[u8], order: ByteOrder, out: &mut Vec<u8>) {
    let line_start = out.len();
    let mut rest = groups.trim_ascii_start();
    let width = word(rest).len();
    // `hexdump -x` sets all of its columns far apart.
    let usual_gap = if groups.len() - rest.len() > 2 { groups.len() - rest.len() } else { 1 };
    loop {
        let (group, after) = rest.split_at(word(rest).len());
        if group.is_empty() || group.len() > width || after.first().is_some_and(|&next| next > b' ')
        {
            return;
        }
        let group_start = out.len();
        match (width, number(group, 8)) {
            (3, Some(byte)) => out.push(byte as u8),
            (6, Some(word)) => out.extend((word as u16).to_be_bytes()),
            _ if group.len() % 2 == 1 => return,
            _ => out.extend(group.chunks(2).filter_map(|pair| Some(number(pair, 16)? as u8))),
        }
        if order == ByteOrder::Swapped {
            out[group_start..].reverse();
        }
        rest = after.trim_ascii_start();
        // Two blanks part the halves of a line of single bytes. Any other gap ends the digits.
        let is_halfway = width == 2 && out.len() - line_start == 8;
        let gap = after.len() - rest.len();
        // `xxd -e` sets a short last word against the right edge of its column.
        let is_short_word =
            order == ByteOrder::Swapped && gap + word(rest).len() == usual_gap + width;
        if gap > usual_gap + usize::from(is_halfway) && !is_short_word {
            return;
        }
    }
}
