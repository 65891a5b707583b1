//! Times that are written as text.

use core::cmp::Ordering;

use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;

const UP_TO_SECONDS: usize = "2026-01-01T00:00:00".len();

#[derive(Clone, Copy)]
pub(super) struct Time<'a> {
    /// Counted from the year 0. A local time is read as if it were in UTC, which keeps its order
    /// among other local times.
    pub(super) seconds: i64,
    /// The second is the 60th, which jiff reads as the 59th.
    is_leap_second: bool,
    /// The fraction's digits without trailing zeros. These sort as bytes, however many they are.
    fraction: &'a [u8],
    /// Whether the text has no UTC offset.
    pub(super) is_local: bool,
}

impl<'a> Time<'a> {
    /// Parses an RFC 3339 time. The offset may also be `+02`, as PostgreSQL writes it, `+0200`, as
    /// `strftime` does, or absent. A zone's name may follow an offset, as Java writes it.
    pub(super) fn parse(text: &'a [u8]) -> Option<Self> {
        // This turns other text away before any work is done on it.
        if text.get(4) != Some(&b'-') || text.get(16) != Some(&b':') {
            return None;
        }
        let (whole, mut fraction, zone) = split(text)?;
        while let [digits @ .., b'0'] = fraction {
            fraction = digits;
        }
        let without_fraction = [whole, zone].concat();
        let pieces = Pieces::parse(&without_fraction).ok()?;
        let offset = pieces.to_numeric_offset().map(|offset| i64::from(offset.seconds()));
        if offset.is_none() && !zone.is_empty() {
            return None;
        }
        let on_the_clock = pieces.date().to_datetime(pieces.time()?).duration_since(DateTime::ZERO);
        Some(Self {
            seconds: on_the_clock.as_secs() - offset.unwrap_or(0),
            is_leap_second: whole.ends_with(b"60"),
            fraction,
            is_local: offset.is_none(),
        })
    }

    /// The order of two times, or `None` if only one of them has an offset.
    pub(super) fn compare(self, other: Self) -> Option<Ordering> {
        let instant = |time: Self| (time.seconds, time.is_leap_second, time.fraction);
        (self.is_local == other.is_local).then(|| instant(self).cmp(&instant(other)))
    }
}

/// A time's text up to its seconds, the digits of its fraction, and what follows them.
fn split(text: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let (whole, rest) = text.split_at_checked(UP_TO_SECONDS)?;
    // ISO 8601 allows a comma, and `date --iso-8601=ns` writes one.
    let [b'.' | b',', rest @ ..] = rest else { return Some((whole, &[], rest)) };
    let (fraction, zone) = rest.split_at(rest.iter().take_while(|it| it.is_ascii_digit()).count());
    Some((whole, fraction, zone))
}

/// Whether two texts, if they are times, have the same separators, precision and offset. Such times
/// sort as their bytes do, so the usual pair of rows needs no parsing.
pub(super) fn have_same_form(left: &[u8], right: &[u8]) -> bool {
    fn form(text: &[u8]) -> Option<(u8, Option<&u8>, &[u8])> {
        let (whole, _, zone) = split(text)?;
        Some((whole["2026-01-01".len()], text.get(UP_TO_SECONDS), zone))
    }
    left.len() == right.len() && form(left) == form(right)
}
