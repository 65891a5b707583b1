//! `columns.txt`, `columns_substreams.txt` and the files that hold one number.

use alloc::string::String;
use alloc::vec::Vec;

use super::cursor::{Cursor, Malformed, Parsed, as_name};

/// A column of a part.
pub struct Column {
    /// It need not be UTF-8.
    pub name: Vec<u8>,
    pub type_name: String,
    /// The names of its streams, in the order of a compact part's marks. Older servers list none.
    pub streams: Vec<String>,
}

/// Parses `columns.txt`.
pub fn parse(file: &[u8]) -> Parsed<Vec<Column>> {
    let (mut cursor, mut columns) = (Cursor(file), Vec::new());
    for _ in 0..heading(&mut cursor, b"columns format version: ")? {
        let name = quoted_name(&mut cursor)?;
        cursor.expect(b" ")?;
        let type_name = String::from_utf8_lossy(cursor.line()?).into_owned();
        if type_name.is_empty() || type_name.contains('\0') {
            return Err(Malformed::Damaged("a type in it is not text"));
        }
        columns.push(Column { name, type_name, streams: Vec::new() });
    }
    cursor.end().map(|()| columns)
}

/// Parses `columns_substreams.txt` into `columns`, which stay as they are if that fails.
pub fn add_streams(file: &[u8], columns: &mut [Column]) -> Parsed<()> {
    const OTHER_COLUMNS: Malformed = Malformed::Damaged("it has other columns than columns.txt");
    let (mut cursor, mut lists) = (Cursor(file), Vec::new());
    if heading(&mut cursor, b"columns substreams version: ")? != columns.len() as u64 {
        return Err(OTHER_COLUMNS);
    }
    for column in columns.iter() {
        let (count, mut streams) = (cursor.decimal()?, Vec::new());
        cursor.expect(b" substreams for column ")?;
        if quoted_name(&mut cursor)? != column.name {
            return Err(OTHER_COLUMNS);
        }
        cursor.expect(b":\n")?;
        for _ in 0..count {
            cursor.expect(b"\t")?;
            streams.push(as_name(cursor.line()?)?.into());
        }
        lists.push(streams);
    }
    cursor.end()?;
    columns.iter_mut().zip(lists).for_each(|(column, streams)| column.streams = streams);
    Ok(())
}

/// Parses `count.txt` or `metadata_version.txt`.
pub fn parse_number(file: &[u8]) -> Parsed<u64> {
    let mut cursor = Cursor(file);
    let number = cursor.decimal()?;
    cursor.end().map(|()| number)
}

/// Reads the version and the number of columns.
fn heading(cursor: &mut Cursor<'_>, before_version: &[u8]) -> Parsed<u64> {
    match cursor.version(before_version)? {
        1 => {}
        version => return Err(Malformed::Version(version)),
    }
    let count = cursor.decimal()?;
    cursor.expect(b" columns:\n").map(|()| count)
}

fn quoted_name(cursor: &mut Cursor<'_>) -> Parsed<Vec<u8>> {
    cursor.expect(b"`")?;
    let mut name = Vec::new();
    loop {
        name.push(match cursor.byte()? {
            b'`' => return Ok(name),
            b'\\' => match cursor.byte()? {
                b'0' => 0,
                b'b' => 0x08,
                b'f' => 0x0C,
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                byte => byte,
            },
            byte => byte,
        });
    }
}
