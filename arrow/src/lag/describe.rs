//! Shows values in error messages.

use arrow_array::temporal_conversions as convert;
use arrow_array::types::{Decimal256Type, DecimalType};
use arrow_buffer::i256;
use arrow_schema::{DataType, TimeUnit};

use super::types::members;
use crate::checked::{Cell, Scalar, float};

/// `data_type` is free of dictionaries and runs. `None` means that the cell is not valid Arrow.
pub(super) fn cell(cell: Cell, data_type: &DataType) -> Option<String> {
    let joined = |parts: Option<Vec<String>>| Some(parts?.join(", "));
    let types = members(data_type).iter().map(|member| member.data_type()).cycle();
    Some(match cell {
        Cell::Null => "NULL".into(),
        Cell::Boolean(value) => value.to_string(),
        Cell::Fixed(Scalar::Float, bytes) => format!("{:?}", float(bytes)),
        Cell::Fixed(scalar @ (Scalar::Signed | Scalar::Unsigned), bytes) => {
            count(scalar.integer(bytes), data_type)
        }
        Cell::Bytes(bytes) | Cell::Fixed(_, bytes) => match str::from_utf8(bytes) {
            Ok(text) => format!("{text:?}"),
            Err(_) => format!("b\"{}\"", bytes.escape_ascii()),
        },
        Cell::List(items, rows) => {
            let items = rows.zip(types).map(|(row, kind)| self::cell(items.get(row)?, kind));
            format!("[{}]", joined(items.collect())?)
        }
        Cell::Struct(fields, row) => {
            let fields = fields.iter().zip(types).map(|(it, kind)| self::cell(it.get(row)?, kind));
            format!("({})", joined(fields.collect())?)
        }
    })
}

/// An integer, or a date, time or decimal that is stored as a count of its units.
pub(super) fn count(count: i256, data_type: &DataType) -> String {
    use DataType as T;
    let narrow = count.as_i128() as i64;
    let moment = match *data_type {
        T::Timestamp(TimeUnit::Second, _) => convert::timestamp_s_to_datetime(narrow),
        T::Timestamp(TimeUnit::Millisecond, _) => convert::timestamp_ms_to_datetime(narrow),
        T::Timestamp(TimeUnit::Microsecond, _) => convert::timestamp_us_to_datetime(narrow),
        T::Timestamp(TimeUnit::Nanosecond, _) => convert::timestamp_ns_to_datetime(narrow),
        T::Date64 => convert::date64_to_datetime(narrow),
        T::Date32 => match convert::date32_to_datetime(narrow as i32) {
            Some(midnight) => return midnight.date().to_string(),
            None => None,
        },
        T::Decimal32(precision, scale)
        | T::Decimal64(precision, scale)
        | T::Decimal128(precision, scale)
        | T::Decimal256(precision, scale) => {
            return Decimal256Type::format_decimal(count, precision, scale);
        }
        _ => return count.as_i128().to_string(),
    };
    moment.map_or_else(|| narrow.to_string(), |moment| format!("{narrow} ({moment})"))
}
