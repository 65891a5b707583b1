use tightwire::clickhouse::rows::{
    Batch, Block, Column, NativeReader, RowBinaryReader, Table, Type, parse_structure, read_native,
};

#[test]
fn rows() -> tightwire::Result<()> {
    let table = Table::from_structure("id UInt16, note Nullable(String)")?;
    let mut batch = Batch::new(table.fields().to_vec());
    if let (Type::Scalar(scalar), Column::Fixed { bytes, .. }) =
        (Type::parse("UInt16")?, &mut batch.columns_mut()[0])
    {
        scalar.push_text("7", &mut Ok, bytes)?;
    }
    batch.omit(1)?;
    batch.finish_row()?;
    let mut native = Vec::new();
    batch.write_native(&mut native)?;

    let mut reader = NativeReader::new(1 << 20);
    reader.push(&native);
    reader.end();
    let block: Block = reader.next_block()?.unwrap();
    assert_eq!(block.cell_text(0, 0, 80), "7");
    assert_eq!(read_native(&native)?[0], block);

    let fields = parse_structure("id UInt16, note Nullable(String)")?;
    assert_eq!(RowBinaryReader::new(b"\x07\x00\x01", fields).next_block(10)?, Some(block));
    Ok(())
}
