//! Any bytes as Native, as RowBinary, and as the name of a type with the text of a value.

#![no_main]

use tightwire::clickhouse::rows::{Block, NativeReader, RowBinaryReader, Type, read_native};

const SHOWN_ROWS: usize = 20;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let whole = read_native(input);
    assert_eq!(in_chunks(input), whole);
    whole.into_iter().flatten().for_each(check);
    if let Ok(mut reader) = RowBinaryReader::with_names_and_types(input)
        && let Ok(Some(block)) = reader.next_block(100)
    {
        check(block);
    }
    if let Ok(text) = str::from_utf8(input) {
        let (name, value) = text.split_once('\n').unwrap_or((text, ""));
        check_text(name, value);
    }
});

fn in_chunks(input: &[u8]) -> tightwire::Result<Vec<Block>> {
    let (mut reader, mut blocks) = (NativeReader::new(usize::MAX), Vec::new());
    for chunk in input.chunks(7).map(Some).chain([None]) {
        match chunk {
            Some(chunk) => reader.push(chunk),
            None => reader.end(),
        }
        while let Some(block) = reader.next_block()? {
            blocks.push(block);
        }
    }
    Ok(blocks)
}

/// Whatever was read is valid, and can be shown and written.
fn check(block: Block) {
    let block = Block::new(block.fields, block.columns, block.rows).unwrap();
    for column in 0..block.columns.len() {
        for row in 0..block.rows.min(SHOWN_ROWS) {
            assert!(block.cell_text(row, column, 50).len() <= 50 + '…'.len_utf8());
        }
    }
    block.write_native(&mut Vec::new()).unwrap();
}

/// A type's name reads back as that type, and a value that it takes has the type's width.
fn check_text(name: &str, value: &str) {
    let Ok(ty) = Type::parse(name) else { return };
    assert_eq!(Type::parse(&ty.to_string()).unwrap(), ty);
    let mut stored = Vec::new();
    if let Type::Scalar(scalar) = ty
        && scalar.push_text(value, &mut Ok, &mut stored).is_ok()
    {
        assert_eq!(stored.len(), scalar.width().unwrap_or(value.len()));
        scalar.text(&stored);
    }
}
