//! MySQL's binary form of a GTID set, as in a Previous_gtids event or `COM_BINLOG_DUMP_GTID`.
//!
//! Numbers are little-endian. The header is 8 bytes: the number of entries or, in the tagged
//! form, the byte 1, that number in 6 bytes, and 1 again. An entry is a UUID in 16 bytes; in the
//! tagged form, twice its tag's length in one byte, and the tag; and the number of intervals in
//! 8 bytes. An interval is its first transaction and the one after its last, in 8 bytes each.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Display;
use core::ops::{Range, RangeInclusive};

use super::parser::is_tag;
use super::position::{Entry, MAX_TRANSACTION};
use crate::{Error, ErrorCode, Result};

/// The first and the last byte of the tagged form's header.
const TAGGED: u8 = 1;

/// Whether `bytes` start with the header of a set of fewer than 2^24 entries.
///
/// Neither text nor a compressed value does: both have a byte other than zero at offset 4.
pub(crate) fn has_header(bytes: &[u8]) -> bool {
    matches!(bytes, [_, _, _, 0, 0, 0, 0, 0, ..] | [TAGGED, _, _, _, 0, 0, 0, TAGGED, ..])
}

/// Reads one entry at a time. It allocates only for bytes that it has read, never for a count.
pub(crate) struct SetReader<'a> {
    bytes: &'a [u8],
    at: usize,
    pub(crate) is_tagged: bool,
    /// The number of entries that the header declares.
    pub(crate) count: u64,
    entries_read: u64,
}

impl<'a> SetReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = Self { bytes, at: 0, is_tagged: false, count: 0, entries_read: 0 };
        let header = reader.number("the header")?;
        if !has_header(bytes) {
            let found = header.swap_bytes();
            return Err(corrupt(
                0,
                "the header of a binary GTID set",
                format_args!("{found:016x}"),
            ));
        }
        reader.is_tagged = bytes[7] == TAGGED;
        reader.count = if reader.is_tagged { header << 8 >> 16 } else { header };
        Ok(reader)
    }

    /// The next entry and its place, or `None` at the end of the input.
    pub(crate) fn entry(&mut self) -> Result<Option<(Range<usize>, Entry)>> {
        let start = self.at;
        if self.entries_read == self.count {
            return self.expect_end().map(|()| None);
        }
        let uuid = uuid_text(u128::from_be_bytes(self.array("a UUID")?));
        let tag = if self.is_tagged { self.tag()? } else { None };
        let mut intervals: Vec<RangeInclusive<u64>> = Vec::new();
        for _ in 0..self.number("a count of intervals")? {
            intervals.push(self.interval(intervals.last().map_or(1, |last| *last.start()))?);
        }
        self.entries_read += 1;
        Ok(Some((start..self.at, Entry::MySql56 { uuid, tag, intervals })))
    }

    fn expect_end(&self) -> Result<()> {
        let extra = self.bytes.len() - self.at;
        let hint = match extra {
            0 => return Ok(()),
            4 => ": leave out the event's checksum",
            _ => "",
        };
        Err(corrupt(self.at, "the end of the set", format_args!("{extra} more bytes{hint}")))
    }

    fn tag(&mut self) -> Result<Option<String>> {
        let start = self.at;
        let [twice_len] = self.array("the length of a tag")?;
        if twice_len == 0 {
            return Ok(None);
        }
        let tag = self.take(usize::from(twice_len / 2), "a tag")?;
        match str::from_utf8(tag) {
            Ok(tag) if twice_len % 2 == 0 && is_tag(tag) => Ok(Some(tag.to_ascii_lowercase())),
            _ => Err(corrupt(start, "a tag", self.bytes[start..self.at].escape_ascii())),
        }
    }

    /// Writers sort their intervals, so one that starts before `lowest` is damage.
    fn interval(&mut self, lowest: u64) -> Result<RangeInclusive<u64>> {
        let start = self.at;
        let (first, after_last) = (self.number("an interval")?, self.number("an interval")?);
        if lowest <= first && first < after_last && after_last - 1 <= MAX_TRANSACTION {
            return Ok(first..=after_last - 1);
        }
        let expected = format_args!("an interval within {lowest} to {MAX_TRANSACTION}");
        Err(corrupt(start, expected, format_args!("one from {first} to before {after_last}")))
    }

    fn number(&mut self, what: &str) -> Result<u64> {
        self.array(what).map(u64::from_le_bytes)
    }

    fn array<const LEN: usize>(&mut self, what: &str) -> Result<[u8; LEN]> {
        Ok(self.take(LEN, what)?.try_into().expect("`take` gives the length that was asked for"))
    }

    fn take(&mut self, len: usize, what: &str) -> Result<&'a [u8]> {
        let Some(taken) = self.bytes[self.at..].get(..len) else {
            let message = format_args!("the binary GTID set ends before the end of {what}");
            return Err(Error::new(ErrorCode::Truncated, message).at(self.bytes.len() as u64));
        };
        self.at += len;
        Ok(taken)
    }
}

fn corrupt(offset: usize, expected: impl Display, found: impl Display) -> Error {
    Error::new(ErrorCode::Corrupt, format_args!("expected {expected}, found {found}"))
        .at(offset as u64)
}

fn uuid_text(uuid: u128) -> String {
    let mut text = format!("{uuid:032x}");
    for at in [8, 13, 18, 23] {
        text.insert(at, '-');
    }
    text
}

/// Writes entries of a valid UUID, a tag or `""`, and intervals.
pub(super) fn write<'a>(
    is_tagged: bool,
    entries: impl ExactSizeIterator<Item = (&'a str, &'a str, &'a [RangeInclusive<u64>])>,
) -> Vec<u8> {
    let (count, marker) = (entries.len() as u64, u64::from(TAGGED));
    let header = if is_tagged { marker << 56 | count << 8 | marker } else { count };
    let mut bytes = Vec::from(header.to_le_bytes());
    for (uuid, tag, intervals) in entries {
        let digits = uuid.chars().filter_map(|digit| digit.to_digit(16));
        bytes.extend(digits.fold(0, |uuid, digit| uuid << 4 | u128::from(digit)).to_be_bytes());
        if is_tagged {
            bytes.push(2 * tag.len() as u8);
            bytes.extend(tag.bytes());
        }
        bytes.extend((intervals.len() as u64).to_le_bytes());
        for interval in intervals {
            bytes.extend(interval.start().to_le_bytes());
            bytes.extend((interval.end() + 1).to_le_bytes());
        }
    }
    bytes
}
