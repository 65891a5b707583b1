use tightwire::clickhouse::rows::{RowFormat, Table};

#[test]
fn row_format() -> tightwire::Result<()> {
    let format = RowFormat::new("jsoneachrow")?;
    assert!(format.is_text() && format.settings().is_empty());
    assert_eq!(format.frame(b"{}")?, (&b"{}"[..], &b"\n"[..]));
    assert_eq!(
        format.insert_statement("t", Some(&["id".into()]))?,
        "INSERT INTO `t` (`id`) FORMAT JSONEachRow"
    );
    assert!(Table::from_structure("id UInt8")?.check_unchanged(b"").is_err());
    Ok(())
}
