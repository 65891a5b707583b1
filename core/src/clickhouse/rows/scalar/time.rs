//! Dates, times and durations. `jiff` does the calendar, and the caller knows the time zones.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use jiff::fmt::temporal::Pieces;

use super::number::Number;
use crate::Result;
use crate::clickhouse::rows::fault::{misfit, shown_text};
use crate::clickhouse::rows::types::Scalar;

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
const SECONDS_PER_DAY: i64 = 86_400;
const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// Turns the seconds of a naive [`Moment`] into Unix seconds, in the column's time zone or else
/// the server's. Of two readings it takes the earlier, as the server does.
pub type ToUtc<'a> = &'a mut dyn FnMut(i64) -> Result<i64>;

/// A date and a time of day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// Seconds since the start of 1970: in UTC, or on the wall clock if the moment is naive.
    pub seconds: i64,
    /// The fraction of a second.
    pub nanos: u32,
    /// Whether the text had no offset from UTC.
    pub is_naive: bool,
}

impl Moment {
    /// Reads ISO 8601, such as `2026-01-31`, `2026-01-31 12:00:00` or `2026-01-31T12:00:00.5+09:00`.
    pub fn parse(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        let offset = pieces.to_numeric_offset();
        if offset.is_none() && pieces.time_zone_annotation().is_some() {
            return None;
        }
        let time = pieces.time().unwrap_or(civil::Time::midnight());
        let whole = pieces.date().at(time.hour(), time.minute(), time.second(), 0);
        let wall_clock = whole.duration_since(EPOCH).as_secs();
        Some(Self {
            seconds: wall_clock - offset.map_or(0, |offset| i64::from(offset.seconds())),
            nanos: time.subsec_nanosecond() as u32,
            is_naive: offset.is_none(),
        })
    }

    /// Seconds since 1970 of a year, month, day, hour, minute and second, if there is such a time.
    #[inline]
    pub fn seconds_of(year: i16, [month, day, hour, minute, second]: [i8; 5]) -> Option<i64> {
        let time = DateTime::new(year, month, day, hour, minute, second, 0).ok()?;
        Some(time.duration_since(EPOCH).as_secs())
    }

    /// The reverse of [`seconds_of`](Self::seconds_of), for the years -9999 to 9999.
    #[inline]
    pub fn calendar_of(seconds: i64) -> Option<(i16, [i8; 5])> {
        let it = EPOCH.checked_add(SignedDuration::from_secs(seconds)).ok()?;
        Some((it.year(), [it.month(), it.day(), it.hour(), it.minute(), it.second()]))
    }
}

impl Scalar {
    #[inline]
    fn nanos_per_tick(&self) -> u32 {
        10_u32.pow(9 - u32::from(self.scale().min(9)))
    }

    /// Appends a point in time, cut to the type's precision as the server cuts it. A date takes
    /// only midnight in UTC.
    ///
    /// # Errors
    /// `INVALID_ROW` if it is out of range, or the type takes no such value.
    #[inline]
    pub fn push_instant(&self, seconds: i64, nanos: u32, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::DateTime { .. } | Self::DateTime64 { .. } => {
                let whole = i128::from(seconds) * i128::from(10_u32.pow(self.scale().into()));
                self.push_in_range(whole + i128::from(nanos / self.nanos_per_tick()), out)
                    .ok_or_else(|| self.out_of_range(instant_text(seconds, "").unwrap_or_default()))
            }
            Self::Date | Self::Date32 if seconds % SECONDS_PER_DAY == 0 && nanos == 0 => {
                self.push_days(seconds / SECONDS_PER_DAY, out)
            }
            _ => Err(misfit("a date with a time of day", self)),
        }
    }

    /// Appends a date, counted from 1970.
    ///
    /// # Errors
    /// `INVALID_ROW` if it is out of range, or the type is not a date.
    pub fn push_days(&self, days: i64, out: &mut Vec<u8>) -> Result<()> {
        if !matches!(self, Self::Date | Self::Date32) {
            return Err(misfit("a date", self));
        }
        self.push_in_range(days.into(), out)
            .ok_or_else(|| self.out_of_range(date_text(days).unwrap_or_else(|| format!("{days}"))))
    }

    /// Appends a duration to a Time or Time64, cut to its precision.
    ///
    /// # Errors
    /// `INVALID_ROW` if it is out of range, or the type is another.
    pub fn push_duration(&self, nanos: i128, out: &mut Vec<u8>) -> Result<()> {
        if !matches!(self, Self::Time | Self::Time64 { .. }) {
            return Err(misfit("a duration", self));
        }
        self.push_in_range(nanos / i128::from(self.nanos_per_tick()), out)
            .ok_or_else(|| self.out_of_range(format_args!("{} s", nanos / NANOS_PER_SECOND)))
    }

    /// A stored DateTime, DateTime64, Time or Time64 as whole seconds, rounded down, and the
    /// nanoseconds after them.
    #[inline]
    pub fn stored_time(&self, stored: &[u8]) -> (i64, u32) {
        let (ticks, per_second) = (self.stored_int(stored) as i64, 10_i64.pow(self.scale().into()));
        (ticks.div_euclid(per_second), ticks.rem_euclid(per_second) as u32 * self.nanos_per_tick())
    }

    pub(super) fn push_moment_text(
        &self,
        text: &str,
        to_utc: ToUtc<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let is_date = matches!(self, Self::Date | Self::Date32);
        // Eight digits are a date without dashes. More are Unix seconds.
        let digits = text.trim_start_matches('-').bytes().take_while(u8::is_ascii_digit).count();
        if !is_date && digits > 8 && Number::parse(text).is_some() {
            return self.push_number(text, out);
        }
        let moment = Moment::parse(text).ok_or_else(|| misfit(shown_text(text), self))?;
        let seconds =
            if moment.is_naive && !is_date { to_utc(moment.seconds)? } else { moment.seconds };
        self.push_instant(seconds, moment.nanos, out)
    }

    pub(super) fn push_duration_text(&self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        self.push_duration(parse_duration(text).ok_or_else(|| misfit(shown_text(text), self))?, out)
    }

    /// The text of a stored date or time, or `None` if its year does not have four digits.
    pub(super) fn time_text(&self, stored: &[u8]) -> Option<String> {
        let (ticks, scale) = (self.stored_int(stored), usize::from(self.scale()));
        let per_second = 10_i128.pow(scale as u32);
        let fraction = |ticks: i128| match scale {
            0 => String::new(),
            _ => format!(".{:0scale$}", ticks.rem_euclid(per_second)),
        };
        match self {
            Self::Date | Self::Date32 => date_text(ticks as i64),
            Self::Time | Self::Time64 { .. } => {
                let (sign, seconds) = (if ticks < 0 { "-" } else { "" }, ticks.abs() / per_second);
                let (hours, minutes, seconds) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
                Some(format!("{sign}{hours:02}:{minutes:02}:{seconds:02}{}", fraction(ticks.abs())))
            }
            _ => instant_text(ticks.div_euclid(per_second) as i64, &fraction(ticks)),
        }
    }
}

fn date_text(days: i64) -> Option<String> {
    let (year, [month, day, ..]) = Moment::calendar_of(days.checked_mul(SECONDS_PER_DAY)?)?;
    (year >= 0).then(|| format!("{year:04}-{month:02}-{day:02}"))
}

fn instant_text(seconds: i64, fraction: &str) -> Option<String> {
    let date = date_text(seconds.div_euclid(SECONDS_PER_DAY))?;
    let (_, [.., hour, minute, second]) = Moment::calendar_of(seconds)?;
    Some(format!("{date}T{hour:02}:{minute:02}:{second:02}{fraction}Z"))
}

/// Reads `[-]H:MM:SS[.fraction]` as nanoseconds.
fn parse_duration(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (clock, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let number = |digits: &str| {
        digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse::<u32>().ok())?
    };
    let mut parts = clock.splitn(3, ':').map(number);
    let (hours, minutes, seconds) = (parts.next()??, parts.next()??, parts.next()??);
    let nanos =
        number(fraction)?.checked_mul(10_u32.pow(9_u32.checked_sub(fraction.len() as u32)?))?;
    let seconds = (minutes < 60 && seconds < 60)
        .then(|| i128::from(hours) * 3600 + i128::from(minutes * 60 + seconds))?;
    let total = seconds * NANOS_PER_SECOND + i128::from(nanos);
    Some(if text.starts_with('-') { -total } else { total })
}
