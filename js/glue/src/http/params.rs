//! Reads a statement's parameters, as `js/src/clickhouse/client/params.ts` writes them.
//!
//! Parameters may nest deeper than a backend reads arguments, so they come as one flat list: each
//! name, and then its value. A list or a map is a record with its length, followed by its members.

use alloc::string::String;
use alloc::vec::Vec;
use core::slice::Iter;

use tightwire::clickhouse::http::Param;
use tightwire::{Error, Result};

use crate::Value;

pub fn read<'a>(tokens: &'a [Value<'a>]) -> Result<Vec<(String, Param)>> {
    let mut tokens = tokens.iter();
    let mut params = Vec::new();
    while let Some(token) = tokens.next() {
        let Value::Text(name) = token else { return Err(malformed()) };
        params.push((String::from(&**name), param(&mut tokens)?));
    }
    Ok(params)
}

/// TypeScript has limited the depth.
fn param<'a>(tokens: &mut Iter<'a, Value<'a>>) -> Result<Param> {
    let token = tokens.next().ok_or_else(malformed)?;
    Ok(match token {
        Value::Null => Param::Null,
        Value::Bool(flag) => Param::Bool(*flag),
        Value::Number(number) => Param::Float(*number),
        Value::Text(text) => Param::Text(String::from(&**text)),
        Value::Bytes(bytes) => Param::Bytes(bytes.to_vec()),
        _ => match token.get("type")? {
            "integer" => Param::Number(token.get::<&str>("digits")?.into()),
            "dateTime" => Param::DateTime {
                wall_clock: token.get::<&str>("wallClock")?.into(),
                nanos: token.get("nanos")?,
                unix_seconds: token.get("unixSeconds")?,
            },
            "list" => Param::List(repeat(token.get("length")?, || param(tokens))?),
            "map" => {
                Param::Map(repeat(token.get("length")?, || Ok((param(tokens)?, param(tokens)?)))?)
            }
            _ => return Err(malformed()),
        },
    })
}

fn repeat<T>(count: usize, mut next: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    (0..count).map(|_| next()).collect()
}

fn malformed() -> Error {
    Error::invalid_argument("the list of parameters is malformed")
}
