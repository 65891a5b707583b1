//! The scalars that JavaScript's fast paths leave to the core, and the errors about them.

use alloc::vec::Vec;

use tightwire::clickhouse::rows::{self, Scalar, Type, in_cell};
use tightwire::{Error, Result};

use super::buffers::{numbers, string_offsets};
use crate::{Value, record};

/// Stands in for a naive time until JavaScript has looked up its zone. Every type can store it.
const PLACEHOLDER_SECONDS: i64 = 0;

/// The stored bytes of one value that is not text.
pub fn encode_value<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    let (scalar, mut stored) = (scalar(args)?, Vec::new());
    let pushed = match (args.get::<&Value>("value")?, args.get_or("isDate", false)?) {
        (&Value::Number(milliseconds), true) => {
            let milliseconds = milliseconds as i64;
            let nanos = milliseconds.rem_euclid(1000) as u32 * 1_000_000;
            scalar.push_instant(milliseconds.div_euclid(1000), nanos, &mut stored)
        }
        (&Value::Number(number), _) => scalar.push_float(number, &mut stored),
        (&Value::BigInt(number), _) => scalar.push_int(number, &mut stored),
        (&Value::Bool(flag), _) => scalar.push_bool(flag, &mut stored),
        _ => scalar.push_bytes(args.get("value")?, &mut stored),
    };
    match pushed {
        Ok(()) => Ok(stored.into()),
        Err(error) => Err(in_cell(error, args.get("row")?, args.get("column")?)),
    }
}

/// The stored bytes of many texts of one column.
///
/// Only JavaScript knows the time zones. So the result lists the wall-clock seconds of any naive
/// times, and JavaScript then calls again with the Unix seconds of each in `resolved`.
pub fn encode_texts<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    let (scalar, texts) = (scalar(args)?, args.get::<&[u8]>("bytes")?);
    let offsets = string_offsets(args.get("lengths")?, texts)?;
    let rows = numbers(args.get("rows")?, f64::from_le_bytes);
    let mut resolved = numbers(args.get_or("resolved", &[][..])?, f64::from_le_bytes).into_iter();
    let (mut stored, mut naive) = (Vec::new(), Vec::new());
    let mut to_utc = |wall_clock: i64| {
        Ok(resolved.next().map(|seconds| seconds as i64).unwrap_or_else(|| {
            naive.extend((wall_clock as f64).to_le_bytes());
            PLACEHOLDER_SECONDS
        }))
    };
    let mut error = None;
    for (ends, row) in offsets.windows(2).zip(rows) {
        let text =
            texts.get(ends[0] as usize..ends[1] as usize).and_then(|it| str::from_utf8(it).ok());
        let text = text.ok_or_else(|| Error::invalid_argument("the texts are malformed"))?;
        if let Err(cause) = scalar.push_text(text, &mut to_utc, &mut stored) {
            error = Some(in_cell(cause, row as u64, args.get("column")?));
            break;
        }
    }
    match error {
        // A naive time before the bad text may turn out to be the first bad one.
        Some(error) if naive.is_empty() => Err(error),
        _ => Ok(record! { "stored": stored, "naive": naive }),
    }
}

/// The error for a value that a type cannot take.
pub fn misfit<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    let error = rows::misfit(args.get::<&str>("found")?, &args.get::<&str>("type")?);
    Ok(in_cell(error, args.get("row")?, args.get("column")?).into())
}

fn scalar<'a>(args: &'a Value<'a>) -> Result<Scalar> {
    let ty = Type::parse(args.get("type")?)?;
    ty.scalar().cloned().ok_or_else(|| Error::invalid_argument("the type is not a scalar"))
}
