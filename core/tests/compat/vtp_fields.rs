use tightwire::vtp::{self, Field, Key};
use tightwire::{ErrorCode, Result};

#[test]
fn fields_of_a_key_and_of_a_value() -> Result<()> {
    let mut fields: Vec<Field> = Vec::new();
    let key: Key = vtp::read_key(b"\x00user", &mut |field| fields.push(field))?;
    assert!(!key.is_control && !key.is_heartbeat && !key.is_dol_stamp);
    assert_eq!((fields[0].number, fields[0].meaning), (Some(0), Some("PUT or DELETE")));
    assert_eq!(fields[1].range, 1..5);

    let mut names: Vec<&str> = Vec::new();
    let error = vtp::read_value(b"\x17\x0e", &mut |field| names.push(field.name)).unwrap_err();
    assert_eq!((error.code(), names.len()), (ErrorCode::Truncated, 2));
    Ok(())
}
