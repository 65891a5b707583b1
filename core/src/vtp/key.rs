//! A record's key: a type byte, then the user's key or the producer's position.

use super::field::{Field, FieldReader, corrupt, names};
use crate::Result;

const CONTROL: u8 = 0x02;
const HEARTBEAT_GUID: u128 = 0x81545f3c_bd093909_a467a583_ef39e468;
const DOL_STAMP_GUID: u128 = 0x4a5ead6e_f3a932f0_864e3b7c_324c9275;

/// What a key says about its record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Key {
    /// Whether it is a control message's key. Only then does a reader look at the `vtp` header.
    pub is_control: bool,
    /// Whether it has the GUID that all heartbeats share.
    pub is_heartbeat: bool,
    /// Whether it has the GUID that all declarations of leadership share.
    pub is_dol_stamp: bool,
}

/// Reads a key. `observer` sees each field that comes before a fault.
///
/// # Errors
///
/// `TRUNCATED` if the key ends early, and `CORRUPT` if its type is unknown.
pub fn read_key(key: &[u8], observer: &mut dyn FnMut(Field)) -> Result<Key> {
    let mut fields = FieldReader::new("key", key, observer);
    let [kind] = fields.peek(names::KEY_TYPE)?;
    let meaning = match kind {
        0x00 => "PUT or DELETE",
        CONTROL => "CONTROL",
        0x04 => "UPDATE",
        0x08 => "GLOBAL_RT_DIV",
        _ => {
            let message =
                format_args!("expected key type 0x00, 0x02, 0x04 or 0x08, found {kind:#04x}");
            return Err(corrupt(0, message));
        }
    };
    fields.accept(names::KEY_TYPE, 1, Some(kind.into()), Some(meaning));
    if kind != CONTROL {
        fields.take_rest("user key");
        return Ok(Key::default());
    }
    let guid = u128::from_be_bytes(read_guid(&mut fields)?);
    for name in ["segment", names::SEQUENCE] {
        let number = i32::from_be_bytes(fields.peek(name)?);
        fields.accept(name, 4, Some(number.into()), None);
    }
    fields.take_rest("rest");
    Ok(Key {
        is_control: true,
        is_heartbeat: guid == HEARTBEAT_GUID,
        is_dol_stamp: guid == DOL_STAMP_GUID,
    })
}

pub(super) fn read_guid(fields: &mut FieldReader<'_>) -> Result<[u8; 16]> {
    let guid = fields.peek(names::GUID)?;
    let meaning = match u128::from_be_bytes(guid) {
        HEARTBEAT_GUID => Some("heartbeat"),
        DOL_STAMP_GUID => Some("DoL stamp"),
        _ => None,
    };
    fields.accept(names::GUID, guid.len(), None, meaning);
    Ok(guid)
}
