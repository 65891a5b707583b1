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
