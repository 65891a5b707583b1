//! The text of a number or a time, and the checks that the server leaves out.
//!
//! The server reads 300 as the UInt8 44 and 1960 as the Date 1970, without an error. A query would
//! then answer another question than the one that was asked, so such values are refused here.

use alloc::format;
use alloc::string::{String, ToString};

use super::type_name::TypeName;
use super::value::Param;

/// An error is the reason why a value does not fit.
pub(super) type Fit<T = ()> = Result<T, String>;

const OUT_OF_RANGE: &str = "the value is out of range";
const TWO_TO_THE_255: &str =
    "57896044618658097711785492504343953926634992332820282019728792003956564819968";
const MAX_UINT256: &str =
    "115792089237316195423570985008687907853269984665640564039457584007913129639935";

pub(super) fn float_text(number: f64, target: &TypeName<'_>) -> String {
    let is_exact = target.integer().is_some() || target.decimal_scale().is_some();
    match number {
        _ if number.is_nan() => "nan".into(),
        0.0 if is_exact => "0".into(),
        // Above 2^53, `Display` would write zeros in place of the last digits.
        _ if is_exact && number % 1.0 == 0.0 => format!("{number:.0}"),
        // `Display` never writes an exponent or ".0". `Debug` keeps very large and small ones short.
        _ if is_exact || number == 0.0 || (1e-5..1e16).contains(&number.abs()) => {
            number.to_string()
        }
        _ => format!("{number:?}"),
    }
}

/// Checks a text that will stand without quotes, where a comma or a bracket would add items.
pub(super) fn check_number(text: &str, target: &TypeName<'_>) -> Fit {
    let is_number_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
    if text.is_empty() || !text.bytes().all(is_number_byte) {
        return Err("expected a number".into());
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if let Some(scale) = target.decimal_scale()
        && fraction.trim_end_matches('0').len() > scale
    {
        return Err(format!("the value has more than {scale} digits after the point"));
    }
    let Some((is_signed, bits)) = target.integer() else { return Ok(()) };
    let is_negative = whole.starts_with('-');
    let digits = whole.strip_prefix(['-', '+']).unwrap_or(whole);
    if whole != text || digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err("expected a whole number".into());
    }
    let digits = digits.trim_start_matches('0');
    let compare = |limit: &str| (digits.len(), digits).cmp(&(limit.len(), limit));
    let fits = match (is_signed, bits) {
        (false, _) if is_negative => false,
        (false, 256) => compare(MAX_UINT256).is_le(),
        (false, _) => compare(&(u128::MAX >> (128 - bits)).to_string()).is_le(),
        (true, _) => {
            let half = if bits == 256 {
                TWO_TO_THE_255.into()
            } else {
                (1_u128 << (bits - 1)).to_string()
            };
            compare(&half).is_lt() || is_negative && compare(&half).is_eq()
        }
    };
    if fits { Ok(()) } else { Err(OUT_OF_RANGE.into()) }
}

/// The text of a whole number of seconds for a DateTime. It is `None` for other texts and types.
pub(super) fn unix_time_text(text: &str, target: &TypeName<'_>) -> Fit<Option<String>> {
    let is_whole = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if !is_whole || !target.is_datetime32() {
        return Ok(None);
    }
    let seconds: u32 = text.parse().map_err(|_| "expected Unix time in seconds, up to 2106")?;
    Ok(Some(format!("{seconds:010}")))
}

/// The server reads 30 February as a day in March, and any day of month 13 as its first day of all.
fn check_calendar(text: &str) -> Fit {
    if text.as_bytes().get(4) != Some(&b'-') {
        return Ok(());
    }
    // What is missing, or too long to be a field, is left to the server.
    let mut fields = text.split(['-', ' ', 'T', ':', '.']).map_while(|it| it.parse::<i16>().ok());
    let year = fields.next().unwrap_or(1970);
    let [month, day, hour, minute, second] = [1, 1, 0, 0, 0]
        .map(|absent| fields.next().map_or(absent, |it| it.try_into().unwrap_or(-1)));
    let moment = jiff::civil::DateTime::new(year, month, day, hour, minute, second, 0);
    moment.map(drop).map_err(|_| "there is no such day or time".into())
}

/// Checks a text that starts with `YYYY-MM-DD` against the days that its type can hold.
pub(super) fn check_date(text: &str, target: &TypeName<'_>) -> Fit {
    if target.has_day() {
        check_calendar(text)?;
    }
    let days = match target.family.as_str() {
        "date" => "1970-01-01"..="2149-06-06",
        _ if target.is_datetime32() => "1970-01-01"..="2106-02-07",
        _ => return Ok(()),
    };
    match text.get(..10) {
        Some(day) if day.as_bytes()[4] == b'-' && !days.contains(&day) => Err(OUT_OF_RANGE.into()),
        _ => Ok(()),
    }
}

/// A moment goes as Unix time, since the server takes no zone and a wall clock can be ambiguous.
pub(super) fn datetime_text(
    wall_clock: &str,
    nanos: u32,
    unix_seconds: Option<i64>,
    target: &TypeName<'_>,
) -> Fit<String> {
    const BILLION: u128 = 1_000_000_000;
    Ok(match unix_seconds {
        _ if matches!(target.family.as_str(), "date" | "date32") => {
            wall_clock.split(' ').next().unwrap_or_default().into()
        }
        // The server takes fewer than five digits for a year, hence the padding.
        Some(seconds) if target.is_datetime64() => {
            let total = i128::from(seconds) * BILLION as i128 + i128::from(nanos);
            let (sign, size) = (if total < 0 { "-" } else { "" }, total.unsigned_abs());
            format!("{sign}{:010}.{:09}", size / BILLION, size % BILLION)
        }
        Some(seconds) if target.is_datetime() => {
            format!("{:010}", u32::try_from(seconds).map_err(|_| OUT_OF_RANGE)?)
        }
        _ if nanos == 0 || target.is_datetime32() => wall_clock.into(),
        _ => format!("{wall_clock}.{nanos:09}").trim_end_matches('0').into(),
    })
}

/// Whether `value` is within the last second before 1970. The server reads "-0.5" as 0.5, unless
/// it stands in an array or the like, without quotes.
pub(super) fn loses_sign_in_quotes(value: &Param, target: &TypeName<'_>) -> bool {
    matches!(value, Param::DateTime { unix_seconds: Some(-1), nanos: 1.., .. })
        && target.is_datetime64()
}
