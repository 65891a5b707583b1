//! Deltas of JSON numbers.
//!
//! JSON does not say whether a number is an integer, a decimal or a float, so the arithmetic is
//! decimal and exact. Only floats of very different sizes need more digits than it has, and those
//! are subtracted as floats.

use alloc::format;
use alloc::string::{String, ToString};

use crate::lag::Delta;

/// What a delta has to fit, for the message that says that it does not.
pub(super) const ROOM: &str = "38 digits";
/// A delta is written with an exponent if it would take more zeros than this.
const MAX_ZEROS: u32 = 38;
/// The most significant digits that a writer needs for a 64-bit float.
const FLOAT_DIGITS: u32 = 17;

/// A JSON number, or a string that holds one, as ClickHouse can write 64-bit integers.
pub(super) struct Number<'a> {
    text: &'a str,
    is_quoted: bool,
}

pub(super) struct NotANumber;

impl<'a> Number<'a> {
    /// Reads a valid JSON value. `null` gives `None`.
    pub(super) fn parse(json: &'a [u8]) -> Result<Option<Self>, NotANumber> {
        let json = str::from_utf8(json).map_err(|_| NotANumber)?;
        let unquoted = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let text = unquoted.unwrap_or(json);
        // The test of the first digit keeps out the words that Rust parses, such as `inf`.
        let has_digit = text.trim_start_matches('-').starts_with(|it: char| it.is_ascii_digit());
        match json {
            "null" => Ok(None),
            _ if has_digit && (unquoted.is_none() || text.parse::<f64>().is_ok()) => {
                Ok(Some(Self { text, is_quoted: unquoted.is_some() }))
            }
            _ => Err(NotANumber),
        }
    }

    fn exact(&self) -> Option<Decimal> {
        let (mantissa, exponent) = self.text.split_once(['e', 'E']).unwrap_or((self.text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let fraction = fraction.trim_end_matches('0');
        let sign = if whole.starts_with('-') { -1 } else { 1 };
        let mut digits = whole.bytes().chain(fraction.bytes()).filter(u8::is_ascii_digit);
        let append = |units: i128, digit| {
            units.checked_mul(10)?.checked_add(sign * i128::from(digit - b'0'))
        };
        let exponent =
            exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
        Some(Decimal { units: digits.try_fold(0, append)?, exponent })
    }

    /// The number, unless it has more significant digits than a float is written with.
    fn float(&self) -> Option<f64> {
        let mantissa = self.text.split(['e', 'E']).next()?.trim_matches(['-', '0', '.']);
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).count();
        self.text.parse().ok().filter(|it: &f64| it.is_finite() && digits <= FLOAT_DIGITS as usize)
    }

    fn is_written_as_integer(&self) -> bool {
        !self.text.contains(['.', 'e', 'E'])
    }
}

/// The delta as JSON, quoted if `current` is, or `None` if it overflows.
pub(super) fn between(kind: Delta, previous: &Number, current: &Number) -> Option<String> {
    let exactly = || {
        let (previous, current) = (previous.exact()?, current.exact()?);
        let nonzero = [previous, current].into_iter().filter(|number| number.units != 0);
        let exponent = nonzero.map(|number| number.exponent).min().unwrap_or(0);
        let [previous, current] = [previous, current].map(|number| number.units_at(exponent));
        let units = kind.between(previous?, current?, i128::checked_sub)?;
        Some(Decimal { units, exponent }.to_json())
    };
    let as_floats = || {
        if previous.is_written_as_integer() && current.is_written_as_integer() {
            return None;
        }
        let delta = kind.between(previous.float()?, current.float()?, |a, b| Some(a - b))?;
        Some(serde_json::Number::from_f64(delta)?.to_string())
    };
    let delta = exactly().or_else(as_floats)?;
    Some(if current.is_quoted { format!("\"{delta}\"") } else { delta })
}

/// `units` times ten to the power of `exponent`.
#[derive(Clone, Copy)]
struct Decimal {
    units: i128,
    exponent: i32,
}

impl Decimal {
    /// The units of the same number at an exponent that is no larger.
    fn units_at(self, exponent: i32) -> Option<i128> {
        match self.units {
            0 => Some(0),
            units => units.checked_mul(10i128.checked_pow(self.exponent.abs_diff(exponent))?),
        }
    }

    fn to_json(self) -> String {
        let Self { units, exponent } = self;
        let places = exponent.unsigned_abs() as usize;
        if units == 0 || exponent == 0 {
            units.to_string()
        } else if exponent.unsigned_abs() > MAX_ZEROS {
            format!("{units}e{exponent}")
        } else if exponent > 0 {
            format!("{units}{}", "0".repeat(places))
        } else {
            let mut digits = format!("{:01$}", units.unsigned_abs(), places + 1);
            digits.insert(digits.len() - places, '.');
            let sign = if units < 0 { "-" } else { "" };
            format!("{sign}{}", digits.trim_end_matches('0').trim_end_matches('.'))
        }
    }
}
