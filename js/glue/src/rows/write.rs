//! A table, and the buffers that JavaScript has filled for it.

use alloc::borrow::ToOwned;
use alloc::string::String;
use alloc::vec::Vec;

use tightwire::clickhouse::rows::{
    Batch, Block, Field, INSERT_SETTINGS, NULL_AS_DEFAULT, Table, in_row,
};
use tightwire::{Error, Result, buffer};

use super::buffers::{Buffers, numbers};
use super::{pairs, types};
use crate::{Value, record};

pub fn table<'a>(args: &'a Value<'a>) -> Result<Table> {
    let Some(reply) = args.get("description")? else {
        return Table::from_structure(args.get("structure")?);
    };
    Table::from_description(args.get("table")?, reply, columns(args)?.as_deref())
}

pub fn columns<'a>(args: &'a Value<'a>) -> Result<Option<Vec<String>>> {
    let names = args.get::<Option<Vec<&str>>>("columns")?;
    Ok(names.map(|names| names.into_iter().map(str::to_owned).collect()))
}

pub fn describe(table: &Table) -> Value<'static> {
    let field = |field: &Field| {
        record! {
            "name": field.name.clone(),
            "type": types::to_value(&field.ty),
            "hasDefault": field.has_default,
        }
    };
    record! {
        "fields": table.fields().iter().map(field).collect::<Value>(),
        "positional": table.positional(),
        "usesServerZone": table.uses_server_zone(),
        "statement": table.insert_statement(),
        "settings": pairs(INSERT_SETTINGS),
        "nullAsDefaultSettings": pairs(&[NULL_AS_DEFAULT]),
    }
}

/// The error for a row with an unknown `key`, with `width` values, or else with no value at all.
pub fn bad_row<'a>(table: &Table, args: &'a Value<'a>) -> Result<Option<Error>> {
    let error = match (args.get("key")?, args.get("width")?) {
        (Some(key), _) => Some(table.unknown_key(key)),
        (_, Some(width)) => Some(table.wrong_width(width)),
        _ => {
            let mut batch = Batch::new(table.fields().to_vec());
            (0..table.fields().len()).try_for_each(|column| batch.omit(column))?;
            batch.finish_row().err()
        }
    };
    let row = args.get("row")?;
    Ok(error.map(|error| in_row(error, row)))
}

/// The Native blocks of the rows in `buffers`.
pub fn native<'a>(table: &Table, args: &'a Value<'a>) -> Result<Value<'a>> {
    let mut buffers = Buffers(args.get::<&[Value]>("buffers")?.iter());
    let columns = table.fields().iter().map(|field| buffers.column(&field.ty));
    let block =
        Block::new(table.fields().to_vec(), columns.collect::<Result<_>>()?, args.get("rows")?)?;
    let omitted = numbers(args.get("omitted")?, u32::from_le_bytes);
    let omitted = omitted.chunks_exact(2).map(|cell| (cell[0], cell[1])).collect();
    let mut native = Vec::new();
    buffer::reserve(&mut native, block.byte_size() + block.byte_size() / 16)?;
    let mut batch = Batch::from_block(block, omitted)?;
    let null_as_default =
        args.get::<Option<bool>>("nullAsDefault")?.unwrap_or_else(|| batch.is_irregular());
    if null_as_default {
        batch.use_null_as_default();
    }
    batch.write_native(&mut native)?;
    Ok(record! { "native": native, "nullAsDefault": null_as_default })
}
