//! Rows that the user has serialised.

use tightwire::Result;
use tightwire::clickhouse::rows::{RowFormat, in_row};

use super::{pairs, write};
use crate::{Value, record};

pub fn describe<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    let format = RowFormat::new(args.get("format")?)?;
    let statement =
        format.insert_statement(args.get("table")?, write::columns(args)?.as_deref())?;
    Ok(record! {
        "statement": statement,
        "settings": pairs(format.settings()),
        "isText": format.is_text(),
    })
}

/// The pieces that stand for a row in a body.
pub fn frame<'a>(args: &'a Value<'a>) -> Result<Value<'a>> {
    match RowFormat::new(args.get("format")?)?.frame(args.get("bytes")?) {
        Ok((content, line_end)) => Ok(Value::List(vec![content.into(), line_end.into()])),
        Err(error) => Err(in_row(error, args.get("row")?)),
    }
}
