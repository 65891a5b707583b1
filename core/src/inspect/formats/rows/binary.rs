//! Native and RowBinary, through the readers that the clients use.

use alloc::string::String;
use alloc::vec::Vec;

use super::columns::Rule;
use super::stream::Stream;
use super::table::{MAX_CELL_LEN, Table};
use crate::clickhouse::rows::{Block, Field, NativeReader, RowBinaryReader};
use crate::{Error, ErrorCode, Result};

const ROWS_AT_A_TIME: usize = 4096;

pub fn read_native(
    stream: &mut Stream<'_>,
    mut reader: NativeReader,
    table: &mut Table,
) -> Result<()> {
    let base = stream.offset();
    loop {
        reader.push(stream.data());
        stream.consume(stream.data().len());
        if stream.has_ended() {
            reader.end();
        }
        loop {
            match reader.next_block() {
                Ok(Some(block)) => {
                    table.compare_all(&block.fields, Rule::MayConvert, base);
                    add_block(&block, table);
                }
                Ok(None) => break,
                Err(error) => {
                    fail(&error, base, stream, table);
                    return Ok(());
                }
            }
        }
        if stream.has_ended() || table.is_done() {
            return Ok(());
        }
        stream.fetch()?;
    }
}

/// Without `fields`, the content must start with names and types.
pub fn read_row_binary(
    stream: &mut Stream<'_>,
    mut fields: Option<Vec<Field>>,
    table: &mut Table,
) -> Result<()> {
    loop {
        let reader = match fields.clone() {
            Some(fields) => Ok(RowBinaryReader::new(stream.data(), fields)),
            None => RowBinaryReader::with_names_and_types(stream.data()),
        };
        let (mut consumed, offset) = (0, stream.offset());
        let outcome = reader.and_then(|mut reader| {
            table.set_columns(reader.fields());
            table.compare_all(reader.fields(), Rule::Refuses, offset);
            fields = Some(reader.fields().to_vec());
            loop {
                consumed = reader.offset() as usize;
                match reader.next_block(ROWS_AT_A_TIME)? {
                    Some(block) if !table.is_done() => add_block(&block, table),
                    _ => return Ok(()),
                }
            }
        });
        match outcome {
            Err(error) if error.code() != ErrorCode::Truncated || stream.has_ended() => {
                fail(&error, stream.offset(), stream, table);
                return Ok(());
            }
            _ if stream.has_ended() || table.is_done() => return Ok(()),
            _ => stream.consume(consumed),
        }
        stream.fetch()?;
    }
}

/// Each Native block may have other columns, so cells are placed by name.
fn add_block(block: &Block, table: &mut Table) {
    if table.rows.columns.is_empty() {
        table.set_columns(&block.fields);
    }
    let is_shown = table.rows.count < table.window().end;
    let shown = table.rows.columns.iter().enumerate().filter(|_| is_shown);
    let places: Vec<Option<usize>> = shown
        .map(|(at, column)| match block.fields.get(at) {
            Some(field) if field.name == column.name => Some(at),
            _ => block.fields.iter().position(|field| field.name == column.name),
        })
        .collect();
    table.add(block.rows, |row| {
        let text = |place: &Option<usize>| {
            place.map_or_else(String::new, |at| block.cell_text(row, at, MAX_CELL_LEN))
        };
        places.iter().map(text).collect()
    });
}

/// `base` is the offset in the content from which the error's own offset counts.
fn fail(error: &Error, base: u64, stream: &Stream<'_>, table: &mut Table) {
    match error.code() {
        ErrorCode::Truncated if stream.ends_early() => {}
        ErrorCode::UnsupportedMethod | ErrorCode::LimitExceeded => {
            table.unread = Some(error.message().into())
        }
        // The reader's message counts rows from 0, and from the start of its piece.
        code => table.fail(error.column(), base + error.offset().unwrap_or(0), || {
            match (code, error.row()) {
                (ErrorCode::Truncated, _) => "the content ends before this value does".into(),
                (_, Some(_)) => "its bytes are no value of the column's type".into(),
                (_, None) => error.message().into(),
            }
        }),
    }
}
