//! One value with its own type, as an Arrow struct.
//!
//! `type` and `json` are for people and queries. `native` is a Native block of one cell, from which
//! a write restores the value exactly.

use arrow_schema::DataType;
use tightwire::Result;
use tightwire::clickhouse::rows::{Block, Column, Field, Type, misfit, read_native};

use super::copy::take;
use super::json::{Lossy, to_json};

pub(super) const NAMES: [&str; 3] = ["type", "json", "native"];
pub(super) const TYPES: [DataType; 3] = [DataType::Utf8, DataType::Utf8, DataType::Binary];

/// The three fields of a row of `column`.
pub(super) fn pack(ty: &Type, column: &Column, row: usize) -> Result<[Vec<u8>; 3]> {
    let field = Field { name: "value".into(), ty: ty.clone(), has_default: false };
    let cell = take(ty, column, [Some(row)].into_iter())?;
    let mut native = Vec::new();
    Block::new(vec![field], vec![cell], 1)?.write_native(&mut native)?;
    Ok([ty.to_string().into(), to_json(ty, column, row, Lossy::Allow)?.into(), native])
}

/// The type of a value, and a column that holds it.
pub(super) fn unpack([name, json, native]: [&[u8]; 3], target: &Type) -> Result<(Type, Column)> {
    let mut blocks = read_native(native).unwrap_or_default();
    let cell = blocks.pop().filter(|it| blocks.is_empty() && it.rows == 1 && it.fields.len() == 1);
    let mut cell =
        cell.ok_or_else(|| misfit("a struct whose `native` is not one value", target))?;
    let (ty, column) = (cell.fields.remove(0).ty, cell.columns.remove(0));
    // Someone who edited the readable fields would otherwise get the old value.
    if name != ty.to_string().as_bytes()
        || json != to_json(&ty, &column, 0, Lossy::Allow)?.as_bytes()
    {
        return Err(misfit("a struct whose `type` or `json` differs from its `native`", target));
    }
    Ok((ty, column))
}
