//! Numbers into their stored bytes.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Display;
use core::ops::RangeInclusive;

use ethnum::{I256, U256};

use crate::clickhouse::rows::fault::{excerpt, invalid_row, misfit, shown_text};
use crate::clickhouse::rows::types::Scalar;
use crate::{Error, Result};

/// The days of the years 0 to 9999, counted from 1970.
const DAYS: RangeInclusive<i128> = -719_528..=2_932_896;
const SECONDS_PER_DAY: i128 = 86_400;
/// A Time stays below 1000 hours.
const TIME_LIMIT_SECONDS: i128 = 3_600_000;

impl Scalar {
    /// The values that the stored integer may have, as far as `i128` reaches. Gives `None` for a
    /// type that stores no integer, and for an Enum.
    #[inline]
    pub fn range(&self) -> Option<RangeInclusive<i128>> {
        let ticks = || 10_i128.pow(self.scale().into());
        Some(match *self {
            Self::Int { bytes: 16.., signed } => (if signed { i128::MIN } else { 0 })..=i128::MAX,
            Self::Int { bytes, signed: true } => {
                -(1 << (bytes * 8 - 1))..=(1 << (bytes * 8 - 1)) - 1
            }
            Self::Int { bytes, signed: false } => 0..=(1 << (bytes * 8)) - 1,
            Self::Decimal { precision, .. } => {
                let max = 10_i128.checked_pow(precision.into()).map_or(i128::MAX, |it| it - 1);
                -max..=max
            }
            Self::Bool => 0..=1,
            Self::Date => 0..=u16::MAX.into(),
            Self::Date32 => DAYS,
            Self::DateTime { .. } | Self::Ipv4 => 0..=u32::MAX.into(),
            Self::DateTime64 { .. } => {
                let day = SECONDS_PER_DAY * ticks();
                let (first, last) = (DAYS.start() * day, (DAYS.end() + 1) * day - 1);
                first.max(i64::MIN.into())..=last.min(i64::MAX.into())
            }
            Self::Time | Self::Time64 { .. } => {
                let max = TIME_LIMIT_SECONDS * ticks() - 1;
                -max..=max
            }
            _ => return None,
        })
    }

    fn is_signed(&self) -> bool {
        !matches!(
            self,
            Self::Int { signed: false, .. }
                | Self::Bool
                | Self::Date
                | Self::DateTime { .. }
                | Self::Ipv4
        )
    }

    /// The integer in the stored bytes of a type that is narrower than 16 bytes.
    #[inline]
    pub fn stored_int(&self, stored: &[u8]) -> i128 {
        i128::from_le_bytes(self.extended(stored))
    }

    #[inline]
    fn extended<const N: usize>(&self, stored: &[u8]) -> [u8; N] {
        let is_negative = self.is_signed() && stored.last().is_some_and(|&byte| byte >= 0x80);
        let mut wide = [if is_negative { 0xff } else { 0 }; N];
        wide.iter_mut().zip(stored).for_each(|(to, from)| *to = *from);
        wide
    }

    /// Appends the stored integer `value`, or gives `None` if it is out of range.
    #[inline]
    pub(super) fn push_in_range(&self, value: i128, out: &mut Vec<u8>) -> Option<()> {
        self.range().filter(|range| range.contains(&value))?;
        match self.width()? {
            4 => out.extend_from_slice(&(value as i32).to_le_bytes()),
            8 => out.extend_from_slice(&(value as i64).to_le_bytes()),
            width => out.extend_from_slice(&I256::from(value).to_le_bytes()[..width]),
        }
        Some(())
    }

    #[cold]
    pub(super) fn out_of_range(&self, found: impl Display) -> Error {
        invalid_row(format_args!("{} is out of the range of {}", excerpt(found), excerpt(self)))
    }

    /// Appends an integer. It means days for a date, Unix seconds for a DateTime or DateTime64,
    /// seconds for a Time, and a member's value for an Enum.
    ///
    /// # Errors
    /// `INVALID_ROW` if it is out of range, or the type takes no integers.
    pub fn push_int(&self, value: i128, out: &mut Vec<u8>) -> Result<()> {
        let stored = match self {
            Self::BFloat16 | Self::Float32 | Self::Float64 => {
                return self.push_float(value as f64, out);
            }
            Self::Decimal { .. } => return self.push_number(&value.to_string(), out),
            Self::Enum(members) => {
                let known = i16::try_from(value).ok().filter(|&it| members.index(it).is_ok());
                let bytes = known.ok_or_else(|| misfit(value, self))?.to_le_bytes();
                out.extend_from_slice(&bytes[..members.bytes().into()]);
                return Ok(());
            }
            Self::DateTime64 { scale, .. } => value.saturating_mul(10_i128.pow((*scale).into())),
            // The server takes a number for a Time64 as ticks, and most users would mean seconds.
            Self::Time64 { .. } => return Err(misfit("a number", self)),
            _ if self.range().is_some() => value,
            _ => return Err(misfit("a number", self)),
        };
        self.push_in_range(stored, out).ok_or_else(|| self.out_of_range(value))
    }

    /// Appends a float. A narrower float type rounds it. A decimal takes its shortest text, and a
    /// DateTime64 takes it as Unix seconds. Other types take only a whole number.
    ///
    /// # Errors
    /// `INVALID_ROW` if it is out of range, has a fraction that the type would lose, or is a whole
    /// number beyond 2^53, where a float may already have lost digits.
    pub fn push_float(&self, value: f64, out: &mut Vec<u8>) -> Result<()> {
        const MAX_SAFE_INTEGER: u128 = (1 << 53) - 1;
        let (single, whole) = (value as f32, value as i128);
        match self {
            Self::Float64 => out.extend_from_slice(&value.to_le_bytes()),
            Self::Float32 | Self::BFloat16 if single.is_infinite() && value.is_finite() => {
                return Err(self.out_of_range(format_args!("{value:e}")));
            }
            Self::Float32 => out.extend_from_slice(&single.to_le_bytes()),
            // The server cuts the lower half off, and does not round.
            Self::BFloat16 => out.extend_from_slice(&single.to_le_bytes()[2..]),
            _ if !value.is_finite() => return Err(misfit(value, self)),
            _ if whole.unsigned_abs() > MAX_SAFE_INTEGER => {
                let found = format_args!("the float {value:e}, which may have lost digits");
                return Err(misfit(found, self));
            }
            Self::Decimal { .. } | Self::DateTime64 { .. } => {
                return self.push_number(&value.to_string(), out);
            }
            _ if whole as f64 != value => return Err(misfit(value, self)),
            _ => return self.push_int(whole, out),
        }
        Ok(())
    }

    /// Appends a boolean to a Bool, or to an integer as 0 or 1.
    ///
    /// # Errors
    /// `INVALID_ROW` for any other type.
    pub fn push_bool(&self, value: bool, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Bool | Self::Int { .. } => self.push_int(value.into(), out),
            _ => Err(misfit("a boolean", self)),
        }
    }

    /// Appends the text of a number to an integer, a decimal, or a time as Unix seconds.
    pub(super) fn push_number(&self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        let number = Number::parse(text).ok_or_else(|| misfit(shown_text(text), self))?;
        let out_of_range = || self.out_of_range(text);
        let (magnitude, is_cut) = number.scaled(self.scale()).ok_or_else(out_of_range)?;
        let is_time = matches!(self, Self::DateTime { .. } | Self::DateTime64 { .. });
        if is_cut && !is_time {
            return Err(misfit(format_args!("{} without losing digits", excerpt(text)), self));
        }
        let is_negative = number.is_negative && magnitude != 0;
        let bits = if is_negative { magnitude.wrapping_neg() } else { magnitude };
        let fits = match *self {
            Self::Decimal { precision, .. } => magnitude < U256::new(10).pow(precision.into()),
            Self::Int { bytes, signed } => {
                let spare = if is_negative { !bits } else { bits }.leading_zeros();
                (signed || !is_negative) && 256 - spare + u32::from(signed) <= u32::from(bytes) * 8
            }
            _ => {
                let stored = (magnitude.leading_zeros() > 128).then(|| bits.as_i128());
                return stored.and_then(|it| self.push_in_range(it, out)).ok_or_else(out_of_range);
            }
        };
        let width = self.width().filter(|_| fits).ok_or_else(out_of_range)?;
        out.extend_from_slice(&bits.to_le_bytes()[..width]);
        Ok(())
    }

    /// The stored integer as text, with a point before its last [`scale`](Self::scale) digits.
    pub(super) fn number_text(&self, stored: &[u8]) -> String {
        let bits = U256::from_le_bytes(self.extended(stored));
        let is_negative = self.is_signed() && bits.leading_zeros() == 0;
        let (sign, magnitude) = if is_negative { ("-", bits.wrapping_neg()) } else { ("", bits) };
        let scale = usize::from(self.scale());
        let mut text = format!("{sign}{:0>1$}", magnitude.to_string(), scale + 1);
        if scale > 0 {
            text.insert(text.len() - scale, '.');
        }
        text
    }
}

/// A number in decimal notation: its digits, times ten to the power of `exponent`.
pub(in crate::clickhouse::rows) struct Number<'a> {
    is_negative: bool,
    whole: &'a str,
    fraction: &'a str,
    exponent: i64,
}

impl<'a> Number<'a> {
    pub(in crate::clickhouse::rows) fn parse(text: &'a str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (digits, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((digits, exponent)) => (digits, exponent.parse::<i32>().ok()?),
            None => (unsigned, 0),
        };
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let exponent = i64::from(exponent) - fraction.len() as i64;
        let number = Self { is_negative: text.starts_with('-'), whole, fraction, exponent };
        (number.len() > 0 && number.digits().all(|byte| byte.is_ascii_digit())).then_some(number)
    }

    fn len(&self) -> usize {
        self.whole.len() + self.fraction.len()
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole.bytes().chain(self.fraction.bytes())
    }

    /// The number of digits after the point.
    pub(in crate::clickhouse::rows) fn scale(&self) -> u64 {
        self.exponent.min(0).unsigned_abs()
    }

    /// The whole part of the magnitude times ten to the power of `scale`, and whether that leaves
    /// out a digit other than zero. Gives `None` beyond 256 bits.
    pub(in crate::clickhouse::rows) fn scaled(&self, scale: u8) -> Option<(U256, bool)> {
        let shift = self.exponent + i64::from(scale);
        let kept = (self.len() as i64 + shift.min(0)).max(0) as usize;
        // After a hundred zeros, anything but zero has overflowed.
        let zeros = core::iter::repeat_n(b'0', shift.clamp(0, 100) as usize);
        let magnitude =
            self.digits().take(kept).chain(zeros).try_fold(U256::ZERO, |sum, digit| {
                sum.checked_mul(U256::new(10))?.checked_add(U256::from(digit - b'0'))
            })?;
        Some((magnitude, self.digits().skip(kept).any(|digit| digit != b'0')))
    }
}
