//! The leading fields of a `KafkaMessageEnvelope`, which can be read without its schema.

use super::field::{Field, FieldReader, corrupt};
use super::key::{Key, read_guid, read_key};
use crate::{Error, ErrorCode, Result};

const MAGIC: u8 = 0x17;
/// The last version whose layout is known past the timestamp.
const LATEST_VERSION: u8 = 14;

const MESSAGE_TYPES: &[&str] = &["PUT", "DELETE", "CONTROL", "UPDATE", "GLOBAL_RT_DIV"];
const CONTROL_TYPES: &[&str] = &[
    "START_OF_PUSH",
    "END_OF_PUSH",
    "START_OF_SEGMENT",
    "END_OF_SEGMENT",
    "START_OF_BUFFER_REPLAY",
    "START_OF_INCREMENTAL_PUSH",
    "END_OF_INCREMENTAL_PUSH",
    "TOPIC_SWITCH",
    "VERSION_SWAP",
];

/// What a record says about itself before its payload begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Envelope {
    /// The protocol version, which names the schema.
    pub version: u8,
    /// 0 `PUT`, 1 `DELETE`, 2 `CONTROL`, 3 `UPDATE` or 4 `GLOBAL_RT_DIV`.
    pub message_type: i32,
    /// Such as 2 for `START_OF_SEGMENT`. `None` for data, and in versions after 14.
    pub control_type: Option<i32>,
    /// The producer.
    pub guid: [u8; 16],
    /// The producer's segment.
    pub segment: i32,
    /// The record's number in its segment.
    pub sequence: i32,
    /// Milliseconds since 1970, by the producer's clock.
    pub timestamp: i64,
    /// Whether the key is that of a control message.
    pub has_control_key: bool,
    /// Whether the key is that of a heartbeat.
    pub is_heartbeat: bool,
    /// Whether the key is that of a declaration of leadership.
    pub is_dol_stamp: bool,
}

/// Reads the leading fields of a record. Kafka allows a null key or value, which Venice does not.
///
/// An error's offset counts from the start of the key or the value, whichever its message names.
pub fn peek(key: Option<&[u8]>, value: Option<&[u8]>) -> Result<Envelope> {
    let null = |part| {
        Error::new(ErrorCode::Corrupt, format_args!("expected a Venice {part}, found a null one"))
    };
    let (key, value) = (key.ok_or_else(|| null("key"))?, value.ok_or_else(|| null("value"))?);
    // The value goes first: its magic byte is the better sign that this is not Venice at all.
    let envelope = read_value(value, &mut |_| ())?;
    let Key { is_control, is_heartbeat, is_dol_stamp } = read_key(key, &mut |_| ())?;
    Ok(Envelope { has_control_key: is_control, is_heartbeat, is_dol_stamp, ..envelope })
}

/// Reads a value alone, so the key's flags are false. `observer` sees each field before a fault.
pub fn read_value(value: &[u8], observer: &mut dyn FnMut(Field)) -> Result<Envelope> {
    let mut fields = FieldReader::new("value", value, observer);
    let version = read_version(&mut fields)?;
    let envelope = Envelope {
        version,
        message_type: fields.int("message type", MESSAGE_TYPES)?,
        guid: read_guid(&mut fields)?,
        segment: fields.int("segment", &[])?,
        sequence: fields.int("sequence", &[])?,
        timestamp: fields.long("timestamp")?,
        control_type: read_control_type(&mut fields, version)?,
        has_control_key: false,
        is_heartbeat: false,
        is_dol_stamp: false,
    };
    fields.rest("rest");
    Ok(envelope)
}

fn read_version(fields: &mut FieldReader<'_>) -> Result<u8> {
    let [magic] = fields.look("magic byte")?;
    if magic != MAGIC {
        let message =
            format_args!("expected the value's magic byte {MAGIC:#04x}, found {magic:#04x}");
        return Err(corrupt(0, message));
    }
    fields.accept("magic byte", 1, Some(magic.into()), None);
    let [version] = fields.look("protocol version")?;
    if version == 0 {
        let message =
            format_args!("expected the value's protocol version to be 1 or more, found 0");
        return Err(corrupt(1, message));
    }
    fields.accept("protocol version", 1, Some(version.into()), None);
    Ok(version)
}

fn read_control_type(fields: &mut FieldReader<'_>, version: u8) -> Result<Option<i32>> {
    let skipped: &[&str] = match version {
        ..=6 => &[],
        7..=8 => &["upstream offset"],
        9 => &["upstream offset", "logical timestamp"],
        10 => &["upstream offset", "logical timestamp", "target version"],
        11..=LATEST_VERSION => &["logical timestamp"],
        _ => return Ok(None),
    };
    for name in skipped {
        fields.long(name)?;
    }
    let branches: &[&str] = match version {
        ..=6 => &["Put", "Delete", "ControlMessage"],
        _ => &["Put", "Update", "Delete", "ControlMessage"],
    };
    let (start, control) = (fields.position(), branches.len() as i32 - 1);
    match fields.int("payload branch", branches)? {
        branch if branch == control => fields.int("control type", CONTROL_TYPES).map(Some),
        branch if (0..control).contains(&branch) => Ok(None),
        branch => Err(corrupt(
            start,
            format_args!(
                "expected the value's payload branch to be 0 to {control}, found {branch}"
            ),
        )),
    }
}
