//! Times that are written as text.

use chrono::{DateTime, FixedOffset};

#[derive(Clone, Copy)]
pub(super) struct Time {
    /// A local time is read as if it were in UTC, which keeps its order among other local times.
    pub(super) instant: DateTime<FixedOffset>,
    /// Whether the text has no UTC offset.
    pub(super) is_local: bool,
}

impl Time {
    /// Parses an RFC 3339 time. The offset may also be `+02`, as PostgreSQL writes it, `+0200`, as
    /// `strftime` does, or absent.
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        // This turns other text away before any work is done on it.
        if text.get(4) != Some(&b'-') || text.get(16) != Some(&b':') {
            return None;
        }
        let parts: [&[u8]; 3] = match text {
            [.., b'Z' | b'z'] | [.., b'+' | b'-', _, _, b':', _, _] => [text, b"", b""],
            [.., b'+' | b'-', _, _] => [text, b":00", b""],
            [.., b'+' | b'-', _, _, _, _] => {
                let (up_to_hours, minutes) = text.split_at(text.len() - 2);
                [up_to_hours, b":", minutes]
            }
            _ => [text, b"Z", b""],
        };
        let instant = DateTime::parse_from_rfc3339(str::from_utf8(&parts.concat()).ok()?).ok()?;
        Some(Self { instant, is_local: parts[1] == b"Z" })
    }
}

/// Whether two texts, if they are times, have the same separator, precision and offset. Such times
/// sort as their bytes do, so the usual pair of rows needs no parsing.
pub(super) fn have_same_form(left: &[u8], right: &[u8]) -> bool {
    fn separator_and_offset(text: &[u8]) -> Option<(u8, &[u8])> {
        let after_seconds = text.get("2026-01-01T00:00:00".len()..)?;
        let fraction = after_seconds.iter().take_while(|&&it| it == b'.' || it.is_ascii_digit());
        Some((text["2026-01-01".len()], &after_seconds[fraction.count()..]))
    }
    left.len() == right.len() && separator_and_offset(left) == separator_and_offset(right)
}
