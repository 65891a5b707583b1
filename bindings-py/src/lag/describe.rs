//! Values as an error message shows them.

use arrow_schema::{DataType, TimeUnit};

use super::array::{Array, Cell, float, integer};
use super::layout::{Layout, Scalar, Shape};

const SECONDS_PER_DAY: i128 = 86_400;

pub fn value(array: &Array, row: usize) -> Option<String> {
    let joined = |parts: Option<Vec<String>>| Some(parts?.join(", "));
    Some(match array.get(row)? {
        Cell::Null => "NULL".into(),
        Cell::Boolean(value) => value.to_string(),
        Cell::Fixed(Scalar::Float, bytes) => format!("{:?}", float(bytes)),
        Cell::Fixed(Scalar::Unsigned, bytes) => integer(bytes, false).to_string(),
        Cell::Fixed(Scalar::Signed, bytes) => match narrowed(bytes) {
            Some(count) => units(count, array.layout),
            None => bytes.iter().rev().fold("0x".into(), |hex, byte| format!("{hex}{byte:02x}")),
        },
        Cell::Bytes(bytes) | Cell::Fixed(_, bytes) => match str::from_utf8(bytes) {
            Ok(text) => format!("{text:?}"),
            Err(_) => format!("b\"{}\"", bytes.escape_ascii()),
        },
        Cell::List(items, rows) => {
            format!("[{}]", joined(rows.map(|row| value(items, row)).collect())?)
        }
        Cell::Struct(fields, row) => {
            format!("({})", joined(fields.iter().map(|field| value(field, row)).collect())?)
        }
    })
}

/// A signed integer of any width, if it fits 128 bits.
fn narrowed(bytes: &[u8]) -> Option<i128> {
    let (low, high) = bytes.split_at(bytes.len().min(size_of::<i128>()));
    let count = integer(low, true);
    high.iter().all(|&byte| byte == (count >> 127) as u8).then_some(count)
}

fn units(count: i128, layout: &Layout) -> String {
    use DataType as T;
    let moment = |per_second| {
        let seconds = count.div_euclid(per_second);
        let (day, time) =
            (seconds.div_euclid(SECONDS_PER_DAY), seconds.rem_euclid(SECONDS_PER_DAY));
        let (hour, minute, second) = (time / 3600, time / 60 % 60, time % 60);
        format!("{count} ({} {hour:02}:{minute:02}:{second:02})", date(day))
    };
    if let (Shape::Dictionary { .. } | Shape::RunEnd, [.., values]) =
        (layout.shape, &*layout.children)
    {
        return units(count, values);
    }
    match layout.data_type {
        T::Date32 => date(count),
        T::Timestamp(TimeUnit::Second, _) => moment(1),
        T::Timestamp(TimeUnit::Millisecond, _) | T::Date64 => moment(1_000),
        T::Timestamp(TimeUnit::Microsecond, _) => moment(1_000_000),
        T::Timestamp(TimeUnit::Nanosecond, _) => moment(1_000_000_000),
        T::Decimal32(_, scale)
        | T::Decimal64(_, scale)
        | T::Decimal128(_, scale)
        | T::Decimal256(_, scale) => decimal(count, scale),
        _ => count.to_string(),
    }
}

fn decimal(count: i128, scale: i8) -> String {
    let places = scale.unsigned_abs().into();
    if scale <= 0 {
        return format!("{count}{}", "0".repeat(places));
    }
    let mut digits = format!("{:01$}", count.unsigned_abs(), places + 1);
    digits.insert(digits.len() - places, '.');
    if count < 0 { format!("-{digits}") } else { digits }
}

/// The date `days` after 1970-01-01, by Howard Hinnant's method: eras of 400 years from 1 March.
fn date(days: i128) -> String {
    let (era, day_of_era) =
        ((days + 719_468).div_euclid(146_097), (days + 719_468).rem_euclid(146_097));
    let year = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year + year / 4 - year / 100);
    let month = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * month + 2) / 5 + 1;
    format!("{:04}-{:02}-{day:02}", era * 400 + year + month / 10, (month + 2) % 12 + 1)
}
